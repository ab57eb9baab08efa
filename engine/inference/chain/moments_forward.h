/* The forward pass of the fast form. */
#pragma once

#include "inference/chain/moments_algebra.h"

/* An update leaves a relative error of the rounding error times the ratio of the innovation's variance to the noise's.
 * Marginals of earlier rows have the square of that ratio. */
#define MOST_RATIO 1e5
#define MOST_RATIO_FOR_MARGINALS 1e3
/* The least share of its variance that a carried scalar may keep given the others, or given the later rows. */
#define LEAST_SHARE 1e-5

typedef struct {
  double squares;
  double product; /* Of the innovations' variances, since it was last moved to `logs`. */
  double logs;
  double least; /* Of scale / the innovation's variance. */
  double most;
  size_t count;
} Tally;

/* An update that the covariance has not had yet. Where rows are long, updates go in twos, to halve the traffic. */
typedef struct {
  double *cross;
  double precision; /* 0 if there is none. */
} Owed;

TD_INLINE void subtract_two(Shape shape, const Owed *owed, double precision, const double *cross, double *matrix) {
  EACH_STRIP(start, shape) {
    Vector first[MOST_VECTORS];
    Vector second[MOST_VECTORS];
    EACH_VECTOR(vector, shape.vectors) {
      first[vector] = owed->precision * AT(owed->cross + start, vector);
      second[vector] = precision * AT(cross + start, vector);
    }
    EACH(row, shape.size) {
      double weights[] = {owed->cross[row], cross[row]};
      double *target = matrix + row * shape.stride + start;
      EACH_VECTOR(vector, shape.vectors)
      AT(target, vector) = AT(target, vector) - weights[0] * first[vector] - weights[1] * second[vector];
    }
  }
}

TD_INLINE void subtract(Shape shape, Owed *owed, bool last, double precision, const double *cross, double *matrix) {
  if (owed->precision != 0) {
    subtract_two(shape, owed, precision, cross, matrix);
    owed->precision = 0;
  } else if (last || DENSE || shape.vectors == 1) {
    add_outer(shape, shape.size, -precision, cross, cross, matrix);
  } else {
    copy_rows(shape, 1, cross, owed->cross);
    owed->precision = precision;
  }
}

/* With k = P c and s = c . k + noise: m += k (y - c . m) / s, and P -= k k' / s. */
TD_INLINE void observe(Shape shape, const TdForm *form, const double *coefficients, size_t span, size_t lane,
                       double *state, double *cross, Owed *owed, bool last, Tally *tally, double *update) {
  combine_rows(shape, span, coefficients, row_of(shape, state, 0), shape.stride, cross);
  if (owed->precision != 0)
    add_scaled(shape, -owed->precision * dot(shape, span, coefficients, owed->cross), owed->cross, cross);
  double variance =
      add_dot(shape, td_register_get(&form->numbers[TD_OBSERVED_VARIANCE], lane), span, coefficients, cross);
  double innovation = td_register_get(&form->numbers[TD_OBSERVED_VALUE], lane) - td_register_get(&form->offset, lane) -
                      dot(shape, span, coefficients, state);
  double precision = 1 / variance;
  subtract(shape, owed, last, precision, cross, row_of(shape, state, 0));
  add_scaled(shape, innovation * precision, cross, state);
  if (update) {
    EACH_STRIP(start, shape)
    EACH_VECTOR(vector, shape.vectors) AT(update + start, vector) = precision * AT(cross + start, vector);
    ((TdInnovation *)(update + shape.stride))->precision = precision;
    ((TdInnovation *)(update + shape.stride))->weighted = innovation * precision;
  }
  double share = td_register_get(&form->numbers[TD_OBSERVED_SCALE], lane) * precision;
  tally->least = share < tally->least ? share : tally->least;
  tally->most = share > tally->most ? share : tally->most;
  tally->squares += innovation * innovation * precision;
  tally->product *= variance;
  if (G_UNLIKELY(tally->product > 1e150 || tally->product < 1e-150)) {
    tally->logs += log(tally->product);
    tally->product = 1;
  }
}

/* A missing cell's message is vague: it is left off the row's list, and costs nothing more. */
TD_INLINE size_t list_present(const TdForms *observed, size_t lane, guint32 *present) {
  size_t count = 0;
  for (size_t number = 0; number < observed->count; number++) {
    present[count] = number;
    count += !isnan(td_register_get(&observed->forms[number].numbers[TD_OBSERVED_VALUE], lane));
  }
  return count;
}

/* Eliminates the carried slots of a matrix in turn, and checks each pivot against `floors`, which it then holds. */
TD_INLINE bool check_pivots(Shape shape, const bool *carried, double *matrix, double *floors, double *pivot_row) {
  bool sound = true;
  EACH(slot, shape.size) {
    double pivot = matrix[slot * (shape.stride + 1)];
    if (!carried[slot] || (pivot == 0 && floors[slot] == 0))
      continue;
    sound &= pivot > 0 && pivot >= LEAST_SHARE * floors[slot] && pivot < INFINITY;
    floors[slot] = pivot;
    copy_rows(shape, 1, matrix + slot * shape.stride, pivot_row);
    add_outer(shape, shape.size - slot - 1, -1 / pivot, pivot_row + slot + 1, pivot_row,
              matrix + (slot + 1) * shape.stride);
  }
  return sound;
}

/* Destroys the state's matrix, and leaves its pivots in place of its vector. */
TD_INLINE bool check_state(Shape shape, const TdMoments *moments, double *state, double *work) {
  EACH(slot, shape.size) state[slot] = row_of(shape, state, slot)[slot];
  return check_pivots(shape, moments->carried, row_of(shape, state, 0), state, work);
}

TD_INLINE TdForwardResult forward(Shape shape, TdMoments *moments, const TdRowBlock *block, bool taped,
                                  TdMessage *outgoing) {
  ROOM(state, 0);
  ROOM(work, 1);
  ROOM(product, 2);
  ROOM(cross, 3);
  const TdSegment *segment = block->segment;
  const TdForms observed = segment->observed;
  Tally tally = {.product = 1, .least = 1, .most = 1};
  size_t states = 0;
  load_message(shape, block->incoming, state);
  if (taped)
    moments->update_ends[0] = 0;
  for (size_t lane = 0; lane < block->count; lane++) {
    for (const TdLayer *layer = segment->layers; layer < segment->layers + segment->layer_count; layer++) {
      if (taped)
        copy_rows(shape, shape.size + 1, state, taped_state(shape, moments, states++));
      if (!layer->identity)
        sandwich(shape, moments, layer->transition, layer, lane, state, work, product);
    }
    Owed owed = {cross + shape.stride, 0};
    size_t count = list_present(&observed, lane, moments->present);
    for (size_t index = 0; index < count; index++, tally.count++) {
      size_t number = moments->present[index];
      double *update = taped ? moments->updates + tally.count * td_update_size(shape.stride, WIDTH) : NULL;
      observe(shape, &observed.forms[number], moments->matrix + matrix_place(shape, &observed, lane, number),
              observed.span, lane, state, cross, &owed, index + 1 == count, &tally, update);
      if (taped)
        ((TdInnovation *)(update + shape.stride))->observation = number;
    }
    if (taped)
      moments->update_ends[lane + 1] = tally.count;
  }
  if (taped)
    copy_rows(shape, shape.size + 1, state, taped_state(shape, moments, states));
  TdForwardResult result = {0};
  if (!outgoing)
    return result;
  result.evidence = -0.5 * (tally.squares + tally.logs + log(tally.product) + (double)tally.count * log(2 * M_PI));
  result.trusted = store_message(shape, state, outgoing) && isfinite(result.evidence) &&
                   tally.least >= 1 / MOST_RATIO && tally.most <= MOST_RATIO &&
                   check_state(shape, moments, state, cross);
  result.sharp = tally.least < 1 / MOST_RATIO_FOR_MARGINALS || tally.most > MOST_RATIO_FOR_MARGINALS;
  return result;
}

TD_INLINE bool is_sound(Shape shape, TdMoments *moments, const TdMessage *forward, const TdMessage *duals) {
  ROOM(state, 0);
  ROOM(dual, 4);
  ROOM(posterior, 2);
  ROOM(work, 3);
  load_message(shape, forward, state);
  if (duals) {
    load_message(shape, duals, dual);
    EACH(row, shape.size) {
      double *result = row_of(shape, posterior, row);
      combine_rows(shape, shape.size, row_of(shape, state, row), row_of(shape, dual, 0), shape.stride, work);
      combine_rows(shape, shape.size, work, row_of(shape, state, 0), shape.stride, result);
      EACH(column, shape.size) result[column] = row_of(shape, state, row)[column] - result[column];
    }
  }
  return check_state(shape, moments, state, work) &&
         (!duals || check_pivots(shape, moments->carried, row_of(shape, posterior, 0), state, work));
}
