/* Duals in the root form.
 *
 * Extra right sides E ride along with the rows' values b. The residuals then give u = E' P b and W = E' P E, where
 * b' P b is the evidence's quadratic form; and the pivots give how the sources' posterior mean moves with each. With
 * the rows' own coefficients for E, these are the state's duals; with the identity, an observation's. */
#include "inference/chain/roots.h"

/* Absorbs the incoming row, whose `count` extra right sides are set. `whole` asks for all of W, not its diagonal. */
static void absorb(TdTriangle *triangle, double variance, size_t count, bool whole, double *duals, double *precisions) {
  TdAbsorbed absorbed = td_triangle_absorb(triangle, variance);
  if (absorbed.settled || absorbed.variance == 0)
    return;
  const double *sides = triangle->incoming + triangle->width;
  for (size_t side = 0; side < count; side++) {
    double weighted = sides[1 + side] / absorbed.variance;
    duals[side] += weighted * sides[0];
    for (size_t other = 0; whole && other < count; other++)
      precisions[side * count + other] += weighted * sides[1 + other];
    if (!whole)
      precisions[side] += weighted * sides[1 + side];
  }
}

/* Replaces each pivot's right sides by its source's solution for them. */
static void solve_sources(const TdTriangle *triangle, size_t sides) {
  for (size_t pivot = triangle->width; pivot-- > 0;) {
    double *row = td_triangle_row(triangle, pivot);
    for (size_t later = pivot + 1; later < triangle->width; later++)
      for (size_t side = triangle->width; row[later] != 0 && side < triangle->width + sides; side++)
        row[side] -= row[later] * td_triangle_row(triangle, later)[side];
  }
}

/* How one slot of a state, whose sources come first in the solved triangle, moves with one right side. */
static double response(const TdSpread *state, const TdTriangle *triangle, size_t slot, size_t side) {
  double sum = 0;
  for (size_t source = 0; source < state->count; source++)
    sum += state->generators[source * state->size + slot] * td_triangle_row(triangle, source)[triangle->width + side];
  return sum;
}

static double coefficient_adjoint(const TdSpread *state, const TdTriangle *triangle, size_t slot, size_t side,
                                  double dual) {
  return dual * (state->mean[slot] + response(state, triangle, slot, 0)) - response(state, triangle, slot, 1 + side);
}

static void find_duals(TdRoots *roots, const TdSpread *state, const TdMessage *rows, TdMessage *duals) {
  size_t size = roots->size;
  memset(duals->vector, 0, td_message_count(size) * sizeof(double));
  duals->form = TD_FORM_FAST;
  td_spread_begin(state, &roots->triangle, 1 + size);
  for (size_t index = 0; index < size; index++) {
    if (td_message_variances(rows)[index] == INFINITY)
      continue;
    const double *coefficients = td_message_matrix(rows) + index * size;
    double *row = td_spread_load_row(state, &roots->triangle, coefficients, rows->vector[index]);
    memcpy(row + state->count + 1, coefficients, size * sizeof(double));
    absorb(&roots->triangle, td_message_variances(rows)[index], size, true, duals->vector, td_message_matrix(duals));
  }
}

bool td_duals_from_rows(TdRoots *roots, const TdMessage *moments, const TdMessage *rows, TdMessage *result) {
  td_roots_from_moments(roots, moments, roots->posterior);
  TdSpread state = td_message_spread(roots->posterior);
  find_duals(roots, &state, rows, result);
  return isfinite(td_clean_dot(roots->size, result->vector, result->vector, 0));
}

void td_roots_differentiate_layer(TdRoots *roots, const TdLayer *layer, size_t lane, const TdMessage *before) {
  size_t size = roots->size;
  td_roots_widen(roots, layer, lane, before, &(const TdPiece *){NULL});
  find_duals(roots, &roots->wide, roots->backward, roots->posterior);
  solve_sources(&roots->triangle, 1 + size);
  TdSpread state = td_message_spread(before);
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
      if (entry->value.adjoints)
        td_register_add_adjoint(&entry->value, lane,
                                coefficient_adjoint(&state, &roots->triangle, entry->column, row, duals[row]));
    }
  }
}

void td_roots_differentiate_observations(TdRoots *roots, const TdForms *observed, size_t lane,
                                         const TdMessage *before) {
  size_t count = observed->count;
  g_autofree double *duals = g_new0(double, 2 * count + 1);
  double *precisions = duals + count;
  TdSpread state = td_message_spread(before);
  td_spread_begin(&state, &roots->triangle, 1 + count);
  td_roots_absorb_rows(roots, &state);
  for (size_t number = 0; number < count; number++) {
    const TdForm *form = &observed->forms[number];
    if (isnan(td_register_get(&form->numbers[TD_OBSERVED_VALUE], lane)))
      continue;
    td_spread_load_form(&state, &roots->triangle, form, lane)[state.count + 1 + number] = 1;
    absorb(&roots->triangle, td_register_get(&form->numbers[TD_OBSERVED_VARIANCE], lane), count, false, duals,
           precisions);
  }
  solve_sources(&roots->triangle, 1 + count);
  for (size_t number = 0; number < count; number++) {
    const TdForm *form = &observed->forms[number];
    td_register_add_adjoint(&form->offset, lane, duals[number]);
    td_register_add_adjoint(&form->numbers[TD_OBSERVED_VALUE], lane, -duals[number]);
    td_register_add_adjoint(&form->numbers[TD_OBSERVED_VARIANCE], lane,
                            (duals[number] * duals[number] - precisions[number]) / 2);
    for (const TdSparseEntry *entry = form->entries; entry < form->entries + form->count; entry++)
      if (entry->value.adjoints)
        td_register_add_adjoint(&entry->value, lane,
                                coefficient_adjoint(&state, &roots->triangle, entry->column, number, duals[number]));
  }
}
