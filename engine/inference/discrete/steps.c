#include "inference/discrete/steps.h"

#include <math.h>
#include <tidings/vector.h>

/* While every predicted probability is above this, what underflows is below 1e-100 of what remains. */
#define LEAST_PREDICTED 1e-100

/* Up to this size a step's vectors stay in registers. */
#define MOST_UNROLLED 8
#define MOST_SCALAR 4

#define EACH(state) _Pragma("GCC unroll 8") for (size_t state = 0; (state) < size; (state)++)

static void scale(TdStepBlock *block, size_t lanes) {
  double *restrict peaks = block->peaks;
  for (size_t lane = 0; lane < lanes; lane++)
    peaks[lane] = -INFINITY;
  for (size_t state = 0; state < block->size; state++) {
    const double *restrict logs = block->log_likelihoods + state * TD_STATE_STRIDE;
    for (size_t lane = 0; lane < lanes; lane++)
      peaks[lane] = logs[lane] > peaks[lane] ? logs[lane] : peaks[lane];
  }
  for (size_t state = 0; state < block->size; state++) {
    const double *restrict logs = block->log_likelihoods + state * TD_STATE_STRIDE;
    double *restrict likelihoods = block->likelihoods + state * TD_STATE_STRIDE;
    for (size_t lane = 0; lane < lanes; lane++)
      likelihoods[lane] = logs[lane] - peaks[lane];
    td_vector_exp(lanes, likelihoods, likelihoods);
  }
}

/* result = vector * matrix. Beyond a few states it goes by whole vectors, with two sums to halve the wait. */
TD_INLINE void multiply(size_t size, size_t stride, const double *restrict vector, const double *restrict matrix,
                        double *restrict result) {
  if (size <= MOST_SCALAR) {
    EACH(column) result[column] = vector[0] * matrix[column];
    for (size_t row = 1; row < size; row++)
      EACH(column) result[column] += vector[row] * matrix[row * stride + column];
    return;
  }
  for (size_t column = 0; column < size; column += TD_WIDTH) {
    const double *entries = matrix + column;
    TdVector even = {0};
    TdVector odd = {0};
    for (size_t row = 0; row + 1 < size; row += 2) {
      even += vector[row] * *(const TdVector *)(entries + row * stride);
      odd += vector[row + 1] * *(const TdVector *)(entries + (row + 1) * stride);
    }
    if (size % 2)
      even += vector[size - 1] * *(const TdVector *)(entries + (size - 1) * stride);
    *(TdVector *)(result + column) = even + odd;
  }
}

/* A row's message is normalised while the next one is predicted, which keeps the division off the critical path. */
TD_INLINE bool forward_sized(TdStepBlock *block, size_t first, size_t end, size_t size, double *restrict message,
                             double *restrict next) {
  const double *restrict transition = block->transition;
  const double *restrict likelihoods = block->likelihoods;
  double *restrict filtered = block->filtered;
  double *restrict predicted = block->predicted;
  double inverse = 1;
  bool sound = true;
  EACH(state) message[state] = filtered[state * TD_STATE_STRIDE + first];
  for (size_t lane = first; lane < end; lane++) {
    multiply(size, block->stride, message, transition, next);
    double total = 0;
    EACH(state) {
      double chance = next[state] * inverse;
      sound &= chance >= LEAST_PREDICTED;
      predicted[state * TD_STATE_STRIDE + lane] = chance;
      message[state] = chance * likelihoods[state * TD_STATE_STRIDE + lane];
      total += message[state];
    }
    block->inverses[lane] = inverse = 1 / total;
    EACH(state) filtered[state * TD_STATE_STRIDE + lane + 1] = message[state] * inverse;
  }
  return sound && inverse < INFINITY;
}

/* Only the ratios depend on each other: ratio = (filtered / predicted) * (transition * the next row's ratio), and that
 * quotient is the likelihood over the total. The smoothed messages follow from them afterwards. */
TD_INLINE void backward_sized(TdStepBlock *block, size_t first, size_t end, size_t size, double *restrict carried,
                              double *restrict ratio) {
  const double *restrict transposed = block->transition + size * block->stride;
  const double *restrict predicted = block->predicted;
  const double *restrict likelihoods = block->likelihoods;
  const double *restrict inverses = block->inverses;
  double *restrict smoothed = block->smoothed;
  double *restrict ratios = block->ratios;
  EACH(state) ratio[state] = smoothed[state * TD_STATE_STRIDE + end] / predicted[state * TD_STATE_STRIDE + end - 1];
  for (size_t lane = end - 1;; lane--) {
    EACH(state) ratios[state * TD_STATE_STRIDE + lane] = ratio[state];
    multiply(size, block->stride, ratio, transposed, carried);
    EACH(state) smoothed[state * TD_STATE_STRIDE + lane] = carried[state];
    if (lane == first)
      break;
    EACH(state) ratio[state] = carried[state] * (likelihoods[state * TD_STATE_STRIDE + lane - 1] * inverses[lane - 1]);
  }
  for (size_t state = 0; state < size; state++) {
    const double *restrict filtered = block->filtered + state * TD_STATE_STRIDE;
    double *restrict posterior = smoothed + state * TD_STATE_STRIDE;
    TD_INDEPENDENT
    for (size_t lane = first; lane < end; lane++)
      posterior[lane] *= filtered[lane];
  }
}

#define UNROLLED(step, size)                                                                                           \
  case size:                                                                                                           \
    return step(block, first, end, size, vectors[0], vectors[1]);

#define BY_SIZE(step)                                                                                                  \
  double vectors[2][MOST_UNROLLED] = {{0}};                                                                            \
  switch (block->size) {                                                                                               \
    UNROLLED(step, 2)                                                                                                  \
    UNROLLED(step, 3)                                                                                                  \
    UNROLLED(step, 4)                                                                                                  \
    UNROLLED(step, 5)                                                                                                  \
    UNROLLED(step, 6)                                                                                                  \
    UNROLLED(step, 7)                                                                                                  \
    UNROLLED(step, 8)                                                                                                  \
  default:                                                                                                             \
    return step(block, first, end, block->size, block->work, block->work + block->stride);                             \
  }

static bool forward(TdStepBlock *block, size_t first, size_t end) {
  BY_SIZE(forward_sized)
}

static void backward(TdStepBlock *block, size_t first, size_t end) {
  BY_SIZE(backward_sized)
}

static void add_products(size_t count, double weight, const double *left, const double *right, double *restrict sums) {
  for (size_t index = 0; index < count; index++)
    sums[index] += weight * left[index] * right[index];
}

static double sum(size_t count, const double *values) {
  TdVector sums = {0};
  size_t index = 0;
  for (; index + TD_WIDTH <= count; index += TD_WIDTH)
    sums += *(const TdVector *)(values + index);
  double total = 0;
  for (size_t part = 0; part < TD_WIDTH; part++)
    total += sums[part];
  for (; index < count; index++)
    total += values[index];
  return total;
}

static void add(size_t count, const double *values, double *restrict sums) {
  for (size_t index = 0; index < count; index++)
    sums[index] += values[index];
}

const TdDiscreteSteps TD_TARGETED(td_discrete_steps) = {scale, forward, backward, add_products, sum, add};
