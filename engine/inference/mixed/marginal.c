#include "inference/mixed/marginal.h"

TdMarginal *td_marginal_add(TdMixed *mixed, TdOrigin origin, size_t count, const TdTerm *forms, bool shown) {
  TdMarginal *marginal = g_new0(TdMarginal, 1);
  *marginal = (TdMarginal){.origin = origin, .count = count, .shown = shown};
  TdQuery query = {.origin = origin,
                   .count = count,
                   .joint = true,
                   .answer = mixed->graph->shown->len + mixed->marginals->len,
                   .step = (gint64)count};
  td_linear_add_query(mixed->system, query, forms);
  g_ptr_array_add(mixed->marginals, marginal);
  return marginal;
}

void td_marginal_free(void *marginal) {
  g_free(((TdMarginal *)marginal)->means);
  g_free(marginal);
}

TdRange td_range_of_row(gint64 row) {
  return row < 0 ? TD_WHOLE_RANGE : (TdRange){MAX(row, 1), row, row == TD_STATIC_ONLY};
}

static TdAnswer make_room(TdMarginal *marginal, TdIndices indices) {
  size_t places = td_indices_count(indices) * marginal->count;
  if (places == 0)
    return (TdAnswer){0};
  if (places > marginal->capacity) {
    g_free(marginal->means);
    marginal->means = g_new0(double, places *(marginal->count + 2));
    marginal->capacity = places;
  }
  marginal->first = indices.first;
  marginal->covariances = marginal->means + 2 * places;
  return (TdAnswer){marginal->means, marginal->means + places, marginal->covariances, NULL,
                    indices.first * (gint64)marginal->count};
}

bool td_marginals_update(TdMixed *mixed, TdAnswer *shown, gint64 row, GError **error) {
  size_t count = mixed->graph->shown->len;
  bool wanted = shown && count > 0;
  for (size_t number = 0; number < count; number++)
    mixed->answers[number] = shown ? shown[number] : (TdAnswer){0};
  for (size_t number = 0; number < mixed->marginals->len; number++) {
    TdMarginal *marginal = mixed->marginals->pdata[number];
    TdIndices indices =
        td_mixed_indices(mixed, &marginal->origin, mixed->graph->live ? td_range_of_row(row) : TD_WHOLE_RANGE);
    mixed->answers[count + number] = marginal->shown == (shown != NULL) ? make_room(marginal, indices) : (TdAnswer){0};
    wanted |= mixed->answers[count + number].means != NULL;
  }
  return !mixed->core || !wanted || mixed->core->class->answer(mixed->core, mixed->answers, row, error);
}

bool td_marginal_is_proper(const TdMarginal *marginal, gint64 index) {
  for (size_t form = 0; form < marginal->count; form++)
    if (td_marginal_covariance(marginal, index)[form * (marginal->count + 1)] > G_MAXDOUBLE)
      return false;
  return true;
}

bool td_marginals_are_proper(const TdMixed *mixed, TdRange range) {
  for (size_t number = 0; mixed->graph->live && number < mixed->marginals->len; number++) {
    const TdMarginal *marginal = mixed->marginals->pdata[number];
    TdIndices indices = td_mixed_indices(mixed, &marginal->origin, range);
    for (gint64 index = indices.first; !marginal->shown && index <= indices.last; index++)
      if (!td_marginal_is_proper(marginal, index))
        return false;
  }
  return true;
}
