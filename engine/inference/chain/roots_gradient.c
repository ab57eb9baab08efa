/* Duals in the root form.
 *
 * The filter is linear in the observed values b, so it can run on further columns E at once, each from a mean of 0.
 * Its innovations then give u = E' P b and W = E' P E, where b' P b is the evidence's quadratic form, and its means
 * give how the posterior mean responds to each column. With the rows' own coefficients for E these are the state's
 * duals; with the identity, an observation's. */
#include "inference/chain/roots.h"

typedef struct {
  size_t count;
  double *innovations;
  double *responses; /* count by the state's size */
  double *duals;
  double *precisions; /* count by count if `whole`, and otherwise the diagonal. */
  bool whole;
} Columns;

/* Follows an update of the state, given the columns' innovations. */
static void follow(const Columns *columns, size_t size, TdSurprise surprise, const double *gain) {
  for (size_t column = 0; column < columns->count; column++) {
    double innovation = columns->innovations[column];
    if (innovation == 0 || surprise.variance == 0)
      continue;
    for (size_t slot = 0; slot < size; slot++)
      columns->responses[column * size + slot] += gain[slot] * innovation;
    double weighted = innovation / surprise.variance;
    columns->duals[column] += weighted * surprise.innovation;
    for (size_t other = 0; columns->whole && other < columns->count; other++)
      columns->precisions[column * columns->count + other] += weighted * columns->innovations[other];
    if (!columns->whole)
      columns->precisions[column] += weighted * innovation;
  }
}

/* Conditions a state on rows about its first slots, and finds those slots' duals. */
static void find_duals(TdRoots *roots, const TdSpread *state, const TdMessage *rows, TdMessage *duals,
                       double *responses) {
  size_t size = roots->size;
  memset(duals->vector, 0, td_message_count(size) * sizeof(double));
  memset(responses, 0, size * state->size * sizeof(double));
  duals->form = TD_FORM_FAST;
  Columns columns = {size, roots->work + 2 * size, responses, duals->vector, td_message_matrix(duals), true};
  for (size_t row = 0; row < size; row++) {
    if (td_message_variances(rows)[row] == INFINITY)
      continue;
    const double *coefficients = td_message_matrix(rows) + row * size;
    for (size_t column = 0; column < size; column++)
      columns.innovations[column] =
          coefficients[column] - td_clean_dot(size, coefficients, responses + column * state->size, 0);
    follow(&columns, state->size,
           td_spread_observe_row(state, size, coefficients, rows->vector[row], td_message_variances(rows)[row],
                                 roots->triangle.tolerance, roots->work),
           roots->work);
  }
}

bool td_duals_from_rows(TdRoots *roots, const TdMessage *moments, const TdMessage *rows, TdMessage *result) {
  td_roots_from_moments(roots, moments, roots->posterior);
  TdSpread state = td_message_spread(roots->posterior);
  find_duals(roots, &state, rows, result, roots->squares);
  return isfinite(td_clean_dot(roots->size, result->vector, result->vector, 0));
}

/* The state after a layer, beside the state before it. */
static TdSpread join(TdRoots *roots, const TdMessage *before) {
  size_t size = roots->size;
  const TdSpread *wide = &roots->wide;
  TdSpread joint = {2 * size, wide->count, roots->squares, roots->squares + 2 * size, wide->variances};
  memcpy(joint.mean, wide->mean, size * sizeof(double));
  memcpy(joint.mean + size, before->vector, size * sizeof(double));
  for (size_t source = 0; source < wide->count; source++)
    for (size_t slot = 0; slot < size; slot++) {
      joint.generators[2 * source * size + slot] = wide->generators[source * size + slot];
      joint.generators[(2 * source + 1) * size + slot] =
          source < size ? td_message_matrix(before)[source * size + slot] : 0;
    }
  return joint;
}

void td_roots_differentiate_layer(TdRoots *roots, const TdLayer *layer, size_t lane, const TdMessage *before) {
  size_t size = roots->size;
  td_roots_widen(roots, layer, lane, before, &(const TdPiece *){NULL});
  TdSpread joint = join(roots, before);
  double *responses = joint.generators + 4 * size * size;
  find_duals(roots, &joint, roots->backward, roots->posterior, responses);
  const double *duals = roots->posterior->vector;
  for (size_t row = 0; row < size; row++) {
    td_register_add_adjoint(&layer->offsets[row], lane, duals[row]);
    for (size_t index = layer->covariance.starts[row]; index < layer->covariance.starts[row + 1]; index++) {
      const TdSparseEntry *entry = &layer->covariance.entries[index];
      td_register_add_adjoint(
          &entry->value, lane,
          (duals[row] * duals[entry->column] - td_message_matrix(roots->posterior)[row * size + entry->column]) / 2);
    }
    for (size_t index = layer->transition.starts[row]; index < layer->transition.starts[row + 1]; index++) {
      const TdSparseEntry *entry = &layer->transition.entries[index];
      size_t slot = size + entry->column;
      td_register_add_adjoint(&entry->value, lane, duals[row] * joint.mean[slot] - responses[row * joint.size + slot]);
    }
  }
}

void td_roots_differentiate_observations(TdRoots *roots, const TdForms *observed, size_t lane,
                                         const TdMessage *before) {
  size_t size = roots->size;
  size_t count = observed->count;
  g_autofree double *room = g_new0(double, (3 + size) * count + 1);
  Columns columns = {0, room, room + 3 * count, room + count, room + 2 * count, false};
  TdSpread state = td_roots_smooth(roots, before);
  for (const TdForm *form = observed->forms; form < observed->forms + count; form++) {
    columns.count++;
    if (isnan(td_register_get(&form->numbers[TD_OBSERVED_VALUE], lane)))
      continue;
    for (size_t column = 0; column < columns.count; column++)
      columns.innovations[column] = (column + 1 == columns.count) - td_sparse_dot(form->entries, form->count, lane,
                                                                                  columns.responses + column * size, 0);
    follow(&columns, size, td_spread_observe(&state, form, lane, roots->triangle.tolerance, roots->work), roots->work);
  }
  for (size_t number = 0; number < count; number++) {
    const TdForm *form = &observed->forms[number];
    double dual = columns.duals[number];
    td_register_add_adjoint(&form->offset, lane, dual);
    td_register_add_adjoint(&form->numbers[TD_OBSERVED_VALUE], lane, -dual);
    td_register_add_adjoint(&form->numbers[TD_OBSERVED_VARIANCE], lane, (dual * dual - columns.precisions[number]) / 2);
    for (const TdSparseEntry *entry = form->entries; entry < form->entries + form->count; entry++)
      td_register_add_adjoint(&entry->value, lane,
                              dual * state.mean[entry->column] - columns.responses[number * size + entry->column]);
  }
}
