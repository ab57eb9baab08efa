#include "inference/chain/roots.h"

TdRoots *td_roots_new(const TdLinearSystem *system, const TdChainPlan *plan) {
  size_t size = plan->size;
  size_t most_forms = 1;
  for (const TdSegment *segment = plan->segments; segment <= plan->segments + plan->segment_count; segment++)
    for (size_t form = 0; form < segment->asked.count; form++)
      most_forms = MAX(most_forms, segment->asked.forms[form].piece->count);
  TdRoots *roots = g_new0(TdRoots, 1);
  *roots = (TdRoots){.system = system, .plan = plan, .size = size, .factor = td_covariance_factor_new(size)};
  td_triangle_init(&roots->triangle, td_linear_tolerance(system));
  td_triangle_init(&roots->rows, td_linear_tolerance(system));
  double *wide = g_new0(double, size *(2 * size + 3));
  roots->wide = (TdSpread){size, 0, wide, wide + 3 * size, wide + size};
  roots->last = td_message_new(size);
  roots->posterior = td_message_new(size);
  roots->backward = td_message_new(size);
  roots->squares = g_new(double, 6 * size * (size + 1));
  roots->work = g_new(double, (most_forms + 3) * size);
  return roots;
}

void td_roots_free(TdRoots *roots) {
  if (!roots)
    return;
  td_triangle_clear(&roots->triangle);
  td_triangle_clear(&roots->rows);
  td_covariance_factor_free(roots->factor);
  for (size_t index = 0; index < roots->tape_length; index++)
    g_free(roots->tape[index]);
  void *blocks[] = {roots->tape,     roots->wide.mean, roots->last, roots->posterior,
                    roots->backward, roots->squares,   roots->work};
  for (size_t index = 0; index < G_N_ELEMENTS(blocks); index++)
    g_free(blocks[index]);
  g_free(roots);
}

/* The last source moves one output only. It goes first, so that an exact row never pivots on a small correlation. */
static bool add_noise(TdRoots *roots, const TdNoise *noise, size_t lane) {
  TdSpread *wide = &roots->wide;
  TdCovarianceFactor *factor = roots->factor;
  size_t count = noise->piece->count;
  for (size_t entry = 0; noise->covariance && entry < count * count; entry++)
    if (!isfinite(roots->squares[entry] = td_register_get(&noise->covariance[entry], lane)))
      return false;
  if (count > 1 ? !td_covariance_factor(factor, count, roots->squares, count)
                : noise->covariance && roots->squares[0] < 0)
    return false;
  for (size_t source = count; source-- > 0;) {
    double variance = count > 1 ? factor->variances[source] : noise->covariance ? roots->squares[0] : INFINITY;
    if (variance == 0)
      continue;
    double *generator = memset(wide->generators + wide->count * wide->size, 0, wide->size * sizeof(double));
    for (size_t output = 0; output < count; output++)
      generator[noise->slots[output]] = count > 1 ? factor->generators[source * count + output] : 1;
    wide->variances[wide->count++] = variance;
  }
  return true;
}

/* Appends the sources of a layer's noise to `wide`. */
static bool add_noises(TdRoots *roots, const TdLayer *layer, size_t lane, const TdPiece **fault) {
  for (const TdNoise *noise = layer->noises; noise < layer->noises + layer->noise_count; noise++) {
    *fault = noise->piece;
    for (size_t output = 0; output < noise->piece->count; output++)
      if (!isfinite(roots->wide.mean[noise->slots[output]]))
        return false;
    if (!add_noise(roots, noise, lane))
      return false;
  }
  return true;
}

bool td_roots_widen(TdRoots *roots, const TdLayer *layer, size_t lane, const TdMessage *before, const TdPiece **fault) {
  TdSpread state = td_message_spread(before);
  TdSpread *wide = &roots->wide;
  size_t size = roots->size;
  wide->count = size;
  for (size_t slot = 0; slot < size; slot++) {
    wide->mean[slot] =
        td_register_get(&layer->offsets[slot], lane) + td_sparse_row_dot(layer->transition, slot, lane, state.mean, 0);
    wide->variances[slot] = state.variances[slot];
    for (size_t source = 0; source < size; source++)
      wide->generators[source * size + slot] =
          td_sparse_row_dot(layer->transition, slot, lane, state.generators + source * size,
                            state.variances[source] == INFINITY ? roots->triangle.tolerance : 0);
  }
  return add_noises(roots, layer, lane, fault);
}

static TdMessage *taped(TdRoots *roots, size_t number) {
  if (number >= roots->tape_length) {
    roots->tape = g_renew(TdMessage *, roots->tape, number + 1);
    for (; roots->tape_length <= number; roots->tape_length++)
      roots->tape[roots->tape_length] = td_message_new(roots->size);
  }
  return roots->tape[number];
}

static bool fail_noise(const TdRoots *roots, const TdPiece *piece, gint64 row, GError **error) {
  for (size_t slot = 0; slot < roots->size; slot++)
    if (!isfinite(roots->wide.mean[slot]))
      return td_piece_fail_not_finite(roots->system, piece, row, error);
  for (size_t entry = 0; entry < piece->number_count; entry++)
    if (!isfinite(roots->squares[entry]))
      return td_piece_fail_not_finite(roots->system, piece, row, error);
  return td_piece_fail_indefinite(piece, error);
}

static bool step(TdRoots *roots, const TdRowBlock *block, const TdLayer *layer, size_t lane, size_t number,
                 double *evidence, GError **error) {
  TdMessage *after = taped(roots, number + 1);
  if (layer->identity) {
    td_message_copy(roots->tape[number], after);
    return true;
  }
  const TdPiece *fault = NULL;
  if (!td_roots_widen(roots, layer, lane, roots->tape[number], &fault))
    return fail_noise(roots, fault, block->first + (gint64)lane, error);
  TdSpread result = td_message_spread(after);
  return td_spread_compress(&roots->wide, &roots->triangle, &result, evidence) ||
         td_linear_fail_improper(roots->system, NULL, error);
}

static bool observe(TdRoots *roots, const TdRowBlock *block, size_t lane, TdMessage *message, double *evidence,
                    GError **error) {
  const TdForms *observed = &block->segment->observed;
  TdSpread state = td_message_spread(message);
  for (const TdForm *form = observed->forms; form < observed->forms + observed->count; form++) {
    if (isnan(td_register_get(&form->numbers[TD_OBSERVED_VALUE], lane)))
      continue;
    double variance = td_register_get(&form->numbers[TD_OBSERVED_VARIANCE], lane);
    TdSurprise surprise = td_spread_observe(&state, form, lane, roots->triangle.tolerance, roots->work);
    if (!isfinite(surprise.innovation + variance))
      return td_piece_fail_not_finite(roots->system, form->piece, block->first + (gint64)lane, error);
    if (variance < 0)
      return td_piece_fail_indefinite(form->piece, error);
    if (surprise.variance == 0)
      return td_piece_fail_degenerate(form->piece, error);
    *evidence -=
        surprise.variance == INFINITY
            ? log(fabs(surprise.loading))
            : (log(2 * M_PI * surprise.variance) + surprise.innovation * surprise.innovation / surprise.variance) / 2;
  }
  return true;
}

/* Drops the slots that the next row does not read. */
static bool send_on(TdRoots *roots, const TdMessage *state, TdMessage *outgoing, double *evidence, GError **error) {
  td_message_copy(state, roots->last);
  TdSpread carried = td_message_spread(roots->last);
  for (size_t slot = 0; slot < roots->size; slot++)
    for (size_t source = 0; !roots->plan->carried[slot] && source < roots->size; source++)
      carried.generators[source * roots->size + slot] = 0;
  TdSpread result = td_message_spread(outgoing);
  outgoing->form = TD_FORM_ROOTS;
  return td_spread_compress(&carried, &roots->triangle, &result, evidence) ||
         td_linear_fail_improper(roots->system, NULL, error);
}

bool td_roots_forward(TdRoots *roots, const TdRowBlock *block, double *evidence, TdMessage *outgoing, GError **error) {
  const TdSegment *segment = block->segment;
  if (block->incoming->form == TD_FORM_FAST)
    td_roots_from_moments(roots, block->incoming, taped(roots, 0));
  else
    td_message_copy(block->incoming, taped(roots, 0));
  size_t number = 0;
  *evidence = 0;
  for (size_t lane = 0; lane < block->count; lane++, number++) {
    for (size_t layer = 0; layer < segment->layer_count; layer++, number++)
      if (!step(roots, block, &segment->layers[layer], lane, number, evidence, error))
        return false;
    TdMessage *after = taped(roots, number + 1);
    td_message_copy(roots->tape[number], after);
    if (!observe(roots, block, lane, after, evidence, error))
      return false;
  }
  return !outgoing || send_on(roots, roots->tape[number], outgoing, evidence, error);
}

/* Reads the last `size` rows and columns of the rows' triangle as the backward message. */
static void read_rows(TdRoots *roots) {
  size_t size = roots->size;
  size_t skipped = roots->rows.width - size;
  double *matrix = td_message_matrix(roots->backward);
  for (size_t pivot = 0; pivot < size; pivot++) {
    const double *row = td_triangle_row(&roots->rows, skipped + pivot) + skipped;
    memcpy(matrix + pivot * size, row, size * sizeof(double));
    matrix[pivot * (size + 1)] = 1;
    roots->backward->vector[pivot] = row[size];
    td_message_variances(roots->backward)[pivot] = roots->rows.variances[skipped + pivot];
  }
  roots->backward->form = TD_FORM_ROOTS;
}

TdSpread td_roots_smooth(TdRoots *roots, const TdMessage *filtered) {
  td_message_copy(filtered, roots->posterior);
  TdSpread state = td_message_spread(roots->posterior);
  const TdMessage *rows = roots->backward;
  for (size_t row = 0; row < roots->size; row++)
    if (td_message_variances(rows)[row] < INFINITY)
      td_spread_observe_row(&state, roots->size, td_message_matrix(rows) + row * roots->size, rows->vector[row],
                            td_message_variances(rows)[row], roots->triangle.tolerance, roots->work);
  return state;
}

static void unobserve(TdRoots *roots, const TdForms *observed, size_t lane) {
  size_t size = roots->size;
  td_triangle_reset(&roots->rows, size, 1);
  for (size_t index = 0; index < size; index++)
    if (td_message_variances(roots->backward)[index] < INFINITY) {
      double *row = memcpy(td_triangle_next(&roots->rows), td_message_matrix(roots->backward) + index * size,
                           size * sizeof(double));
      row[size] = roots->backward->vector[index];
      td_triangle_absorb(&roots->rows, td_message_variances(roots->backward)[index]);
    }
  for (const TdForm *form = observed->forms; form < observed->forms + observed->count; form++) {
    double value = td_register_get(&form->numbers[TD_OBSERVED_VALUE], lane);
    if (isnan(value))
      continue;
    double *row = td_triangle_next(&roots->rows);
    for (const TdSparseEntry *entry = form->entries; entry < form->entries + form->count; entry++)
      row[entry->column] = td_register_get(&entry->value, lane);
    row[size] = value - td_register_get(&form->offset, lane);
    td_triangle_absorb(&roots->rows, td_register_get(&form->numbers[TD_OBSERVED_VARIANCE], lane));
  }
  read_rows(roots);
}

/* Puts x' = A x + b + noise into the rows, and eliminates the noise's sources. */
static void unstep(TdRoots *roots, const TdLayer *layer, size_t lane) {
  size_t size = roots->size;
  TdSpread *noise = &roots->wide;
  noise->count = 0;
  for (size_t slot = 0; slot < size; slot++)
    noise->mean[slot] = td_register_get(&layer->offsets[slot], lane);
  add_noises(roots, layer, lane, &(const TdPiece *){NULL});
  td_triangle_reset(&roots->rows, noise->count + size, 1);
  memcpy(roots->rows.variances, noise->variances, noise->count * sizeof(double));
  for (size_t index = size; index-- > 0;) {
    if (td_message_variances(roots->backward)[index] == INFINITY)
      continue;
    const double *coefficients = td_message_matrix(roots->backward) + index * size;
    double *row = td_triangle_next(&roots->rows);
    for (size_t source = 0; source < noise->count; source++)
      row[source] = td_clean_dot(size, coefficients, noise->generators + source * size, roots->rows.tolerance);
    row[noise->count + size] = roots->backward->vector[index] - td_clean_dot(size, coefficients, noise->mean, 0);
    for (size_t slot = 0; slot < size; slot++)
      row[noise->count + slot] = td_sparse_row_dot(layer->transposed, slot, lane, coefficients, roots->rows.tolerance);
    td_triangle_absorb(&roots->rows, td_message_variances(roots->backward)[index]);
  }
  read_rows(roots);
}

void td_roots_backward(TdRoots *roots, const TdRowBlock *block, const TdBackwardJob *job, const TdMessage *forward) {
  const TdSegment *segment = block->segment;
  if (job->later->form == TD_FORM_FAST)
    td_rows_from_duals(roots, forward, job->later, roots->backward);
  else
    td_message_copy(job->later, roots->backward);
  for (size_t lane = block->count; lane-- > 0;) {
    TdMessage **states = roots->tape + lane * (segment->layer_count + 1);
    if (job->answers && lane >= job->lowest && lane <= job->highest) {
      TdSpread posterior = td_roots_smooth(roots, states[segment->layer_count + 1]);
      td_spread_answer(&posterior, &segment->asked, lane, block->first + (gint64)lane, roots->triangle.tolerance,
                       job->answers, roots->work);
      if (lane == job->lowest && !job->earlier)
        return;
    }
    if (job->gradient)
      td_roots_differentiate_observations(roots, &segment->observed, lane, states[segment->layer_count]);
    unobserve(roots, &segment->observed, lane);
    for (size_t layer = segment->layer_count; layer-- > 0;) {
      if (segment->layers[layer].identity)
        continue;
      if (job->gradient)
        td_roots_differentiate_layer(roots, &segment->layers[layer], lane, states[layer]);
      unstep(roots, &segment->layers[layer], lane);
    }
  }
  if (job->earlier)
    td_message_copy(roots->backward, job->earlier);
}
