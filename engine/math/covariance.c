#include <tidings/covariance.h>

#include <float.h>
#include <glib.h>
#include <math.h>
#include <tidings/vector.h>

/* A pivot is taken from the end unless it has kept less than this share of what the best one has kept of its
 * variance. From the end, because states list a value before its derivatives, and after a short step only the value
 * can be conditioned on the slope without a huge multiplier. */
#define PIVOT_THRESHOLD 0.02
/* What may be left, in units of correlation, of a matrix that is semi-definite but for rounding. */
#define INDEFINITE 1e-11

TdCovarianceFactor *td_covariance_factor_new(size_t capacity) {
  TdCovarianceFactor *factor = g_new0(TdCovarianceFactor, 1);
  factor->generators = g_new(double, capacity *capacity + 1);
  factor->work = g_new(double, capacity *(capacity + 1) + 1);
  factor->variances = g_new(double, capacity + 1);
  factor->pivots = g_new(size_t, capacity + 1);
  return factor;
}

void td_covariance_factor_free(TdCovarianceFactor *factor) {
  if (!factor)
    return;
  g_free(factor->generators);
  g_free(factor->work);
  g_free(factor->variances);
  g_free(factor->pivots);
  g_free(factor);
}

/* Moves the next pivot to place `step`, keeping the order of the others. False if only rounding error is left. */
static inline __attribute__((always_inline)) bool choose_pivot(TdCovarianceFactor *factor, size_t step,
                                                               const double *inverse_diagonal) {
  size_t size = factor->size;
  size_t *pivots = factor->pivots;
  double best = 0;
  for (size_t place = step; place < size; place++)
    best = MAX(best, factor->work[pivots[place] * (size + 1)] * inverse_diagonal[pivots[place]]);
  if (!(best > 4 * DBL_EPSILON * size))
    return false;
  size_t place = step;
  while (!(factor->work[pivots[place] * (size + 1)] * inverse_diagonal[pivots[place]] >= PIVOT_THRESHOLD * best))
    place++;
  size_t chosen = pivots[place];
  for (; place > step; place--)
    pivots[place] = pivots[place - 1];
  pivots[step] = chosen;
  return true;
}

/* Gives the rest zero variance, and checks that nothing but rounding error was left for it. */
static bool finish_singular(TdCovarianceFactor *factor, size_t rank, const double *matrix, size_t stride) {
  size_t size = factor->size;
  bool definite = true;
  for (size_t step = rank; step < size; step++) {
    size_t row = factor->pivots[step];
    memset(factor->generators + step * size, 0, size * sizeof(double));
    factor->generators[step * size + row] = 1;
    factor->variances[step] = 0;
    for (size_t other = rank; other <= step; other++) {
      size_t column = factor->pivots[other];
      double scale = sqrt(matrix[row * (stride + 1)]) * sqrt(matrix[column * (stride + 1)]);
      definite &= fabs(factor->work[row * size + column]) <= INDEFINITE * scale + DBL_MIN;
    }
  }
  return definite;
}

TD_VECTORIZED static bool factor_matrix(TdCovarianceFactor *factor, size_t size, const double *matrix, size_t stride) {
  double *work = factor->work;
  double *inverse_diagonal = work + size * size;
  factor->size = size;
  for (size_t row = 0; row < size; row++) {
    for (size_t column = 0; column < size; column++)
      work[row * size + column] = matrix[row * stride + column];
    inverse_diagonal[row] = matrix[row * (stride + 1)] >= DBL_MIN ? 1 / matrix[row * (stride + 1)] : 0;
    factor->pivots[row] = size - 1 - row;
  }
  for (size_t step = 0; step < size; step++) {
    if (!choose_pivot(factor, step, inverse_diagonal))
      return finish_singular(factor, step, matrix, stride);
    size_t pivot = factor->pivots[step];
    const double *restrict source = work + pivot * size;
    double *restrict generator = factor->generators + step * size;
    factor->variances[step] = source[pivot];
    for (size_t column = 0; column < size; column++)
      generator[column] = source[column] / source[pivot];
    for (size_t earlier = 0; earlier < step; earlier++)
      generator[factor->pivots[earlier]] = 0;
    for (size_t later = step + 1; later < size; later++) {
      double *restrict target = work + factor->pivots[later] * size;
      double weight = source[factor->pivots[later]];
      for (size_t column = 0; column < size; column++)
        target[column] -= weight * generator[column];
    }
  }
  return true;
}

bool td_covariance_factor(TdCovarianceFactor *factor, size_t size, const double *matrix, size_t stride) {
  return factor_matrix(factor, size, matrix, stride);
}

void td_covariance_solve(const TdCovarianceFactor *factor, double *vector) {
  size_t size = factor->size;
  for (size_t step = 0; step < size; step++) {
    double value = vector[factor->pivots[step]];
    for (size_t column = 0; column < size; column++)
      vector[column] -= value * factor->generators[step * size + column];
    vector[factor->pivots[step]] = factor->variances[step] > 0 ? value / factor->variances[step] : 0;
  }
  for (size_t step = size; step-- > 0;) {
    double value = vector[factor->pivots[step]];
    vector[factor->pivots[step]] = 0;
    for (size_t column = 0; column < size; column++)
      value -= factor->generators[step * size + column] * vector[column];
    vector[factor->pivots[step]] = value;
  }
}
