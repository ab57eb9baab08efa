#include "inference/linear/piece.h"

#include <math.h>

void td_piece_terms(const TdPiece *piece, GArray *terms) {
  for (const TdAffine *form = piece->forms; form < piece->forms + piece->count; form++) {
    for (size_t index = 0; index < form->count; index++)
      g_array_append_val(terms, form->summands[index].coefficient);
    g_array_append_val(terms, form->offset);
  }
  g_array_append_vals(terms, piece->numbers, piece->number_count);
}

TdPiece td_piece_at(TdTerms *terms, const TdPiece *piece, TdTerm index) {
  g_autoptr(GArray) all = g_array_new(false, false, sizeof(TdTerm));
  td_piece_terms(piece, all);
  size_t known = all->len;
  for (const TdAffine *form = piece->forms; form < piece->forms + piece->count; form++)
    for (size_t summand = 0; summand < form->count; summand++)
      g_array_append_val(all, form->summands[summand].element);
  size_t outputs = all->len;
  g_array_append_vals(all, piece->outputs, piece->outputs ? piece->count : 0);
  g_array_append_vals(all, &piece->origin.row, piece->origin.row != TD_NO_TERM);
  TdTerm *moved = memcpy(td_terms_new_array(terms, TdTerm, all->len), all->data, all->len * sizeof(TdTerm));
  td_terms_substitute_index(terms, all->len, moved, index);

  TdPiece result = *piece;
  TdAffine *forms = td_terms_new_array(terms, TdAffine, piece->count);
  const TdTerm *number = moved;
  const TdTerm *element = moved + known;
  for (size_t form = 0; form < piece->count; form++) {
    TdSummand *summands = td_terms_new_array(terms, TdSummand, piece->forms[form].count);
    for (size_t summand = 0; summand < piece->forms[form].count; summand++)
      summands[summand] = (TdSummand){*element++, *number++};
    forms[form] = (TdAffine){piece->forms[form].count, summands, *number++};
  }
  result.forms = forms;
  result.numbers = number;
  result.outputs = piece->outputs ? moved + outputs : NULL;
  result.origin.row = piece->origin.row == TD_NO_TERM ? TD_NO_TERM : moved[all->len - 1];

  gint64 shift;
  if (td_term_is_shifted_index(terms, index, &shift)) {
    result.origin.plate.first -= shift;
    result.origin.plate.last -= shift;
  } else {
    shift = (gint64)td_term_info(terms, index)->constant;
    result.origin.plate = (TdPlate){0};
    result.step = 0;
  }
  result.place += piece->step * shift;
  return result;
}

void td_query_store(const TdPiece *query, TdAnswer *answers, gint64 index, size_t form, size_t other, double mean,
                    double covariance) {
  TdAnswer *answer = &answers[query->answer];
  if (!answer->means)
    return;
  gint64 place = td_query_place(query, answers, form, index);
  if (form == other) {
    answer->means[place] = mean;
    answer->deviations[place] = sqrt(covariance);
  }
  if (query->joint) {
    answer->covariances[place * query->count + other] = covariance;
    answer->covariances[td_query_place(query, answers, other, index) * query->count + form] = covariance;
  }
}

double td_linear_tolerance(const TdLinearSystem *system) {
  return system->flat ? 0x1p-40 : 0x1p-49;
}

bool td_linear_fail_improper(const TdLinearSystem *system, const char *variable, GError **error) {
  if (!system->flat)
    return td_fail(error, TD_ERROR_FAILED, "the variance of %s is too large to compute with",
                   variable ? variable : "a variable");
  return td_fail_at(error, system->flat->origin.span,
                    "the posterior is improper: the observations do not determine %s\n"
                    "Observe more, or give a proper prior in place of flat().",
                    variable ? variable : "every variable with a flat start");
}

bool td_piece_fail_degenerate(const TdPiece *piece, GError **error) {
  return td_fail_at(error, piece->origin.span,
                    "an observation has no density, as it has no noise and its value is already certain\n"
                    "Give it a variance above 0.");
}

bool td_piece_fail_indefinite(const TdPiece *piece, GError **error) {
  return td_fail_at(error, piece->origin.span, "this node's covariance is not positive semi-definite");
}

bool td_piece_fail_not_finite(const TdLinearSystem *system, const TdPiece *piece, gint64 index, GError **error) {
  g_autoptr(GArray) terms = g_array_new(false, false, sizeof(TdTerm));
  td_piece_terms(piece, terms);
  return td_graph_fail_not_finite(system->graph, piece->origin.span, terms->len, (TdTerm *)terms->data, index, error);
}
