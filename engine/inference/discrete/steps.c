#include "inference/discrete/steps.h"

#include <math.h>
#include <tidings/vector.h>

/* While every predicted probability is above this, what underflows is below 1e-100 of what remains. */
#define LEAST_PREDICTED 1e-100

/* Up to this size a step's vectors stay in registers. */
#define MOST_UNROLLED 8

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

/* A row's message is normalised while the next one is predicted, which keeps the division off the critical path. */
TD_INLINE bool forward_sized(TdStepBlock *block, size_t first, size_t end, size_t size, double *restrict message,
                             double *restrict next) {
  const double *restrict transition = block->transition;
  const double *restrict likelihoods = block->likelihoods;
  double *restrict filtered = block->filtered;
  double *restrict predicted = block->predicted;
  double inverse = 1;
  double least = 1;
  EACH(state) message[state] = filtered[state * TD_STATE_STRIDE + first];
  for (size_t lane = first; lane < end; lane++) {
    EACH(after) next[after] = message[0] * transition[after];
    for (size_t before = 1; before < size; before++)
      EACH(after) next[after] += message[before] * transition[before * size + after];
    double total = 0;
    EACH(state) {
      double chance = next[state] * inverse;
      least = chance < least ? chance : least;
      predicted[state * TD_STATE_STRIDE + lane] = chance;
      message[state] = chance * likelihoods[state * TD_STATE_STRIDE + lane];
      total += message[state];
    }
    block->totals[lane] = total;
    inverse = 1 / total;
    EACH(state) filtered[state * TD_STATE_STRIDE + lane + 1] = message[state] * inverse;
  }
  return least >= LEAST_PREDICTED && inverse < INFINITY;
}

TD_INLINE void backward_sized(TdStepBlock *block, size_t first, size_t end, size_t size, double *restrict posterior,
                              double *restrict ratio) {
  const double *restrict transposed = block->transition + size * size;
  const double *restrict filtered = block->filtered;
  double *restrict smoothed = block->smoothed;
  double *restrict ratios = block->ratios;
  for (size_t state = 0; state < size; state++)
    for (size_t lane = first; lane < end; lane++)
      ratios[state * TD_STATE_STRIDE + lane] = 1 / block->predicted[state * TD_STATE_STRIDE + lane];
  EACH(state) posterior[state] = smoothed[state * TD_STATE_STRIDE + end];
  for (size_t lane = end; lane-- > first;) {
    EACH(state) ratio[state] = ratios[state * TD_STATE_STRIDE + lane] *= posterior[state];
    EACH(before) posterior[before] = ratio[0] * transposed[before];
    for (size_t after = 1; after < size; after++)
      EACH(before) posterior[before] += ratio[after] * transposed[after * size + before];
    EACH(state) smoothed[state * TD_STATE_STRIDE + lane] = posterior[state] *= filtered[state * TD_STATE_STRIDE + lane];
  }
}

#define UNROLLED(step, size)                                                                                           \
  case size:                                                                                                           \
    return step(block, first, end, size, vectors[0], vectors[1]);

#define BY_SIZE(step)                                                                                                  \
  double vectors[2][MOST_UNROLLED];                                                                                    \
  switch (block->size) {                                                                                               \
    UNROLLED(step, 2)                                                                                                  \
    UNROLLED(step, 3)                                                                                                  \
    UNROLLED(step, 4)                                                                                                  \
    UNROLLED(step, 5)                                                                                                  \
    UNROLLED(step, 6)                                                                                                  \
    UNROLLED(step, 7)                                                                                                  \
    UNROLLED(step, 8)                                                                                                  \
  default:                                                                                                             \
    return step(block, first, end, block->size, block->work, block->work + block->size);                               \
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

static void add(size_t count, const double *values, double *restrict sums) {
  for (size_t index = 0; index < count; index++)
    sums[index] += values[index];
}

const TdDiscreteSteps TD_TARGETED(td_discrete_steps) = {scale, forward, backward, add_products, add};
