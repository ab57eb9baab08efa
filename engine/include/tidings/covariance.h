/* Factoring covariances that may be singular. */
#pragma once

#include <tidings/plugin/descriptor.h>

/* covariance = sum over k of variances[k] * g_k * g_k', where g_k is row k of `generators`.
 * g_k is 1 at pivots[k] and 0 at the earlier pivots. A variance at the level of rounding error is 0. */
typedef struct {
  size_t size;
  double *generators; /* size by size */
  double *variances;
  size_t *pivots;
  double *work;
} TdCovarianceFactor;

/* For matrices of at most `capacity` rows. */
TD_API TdCovarianceFactor *td_covariance_factor_new(size_t capacity);
TD_API void td_covariance_factor_free(TdCovarianceFactor *factor);

/* Reads a whole symmetric matrix whose rows are `stride` apart. False if it is not positive semi-definite. */
TD_API bool td_covariance_factor(TdCovarianceFactor *factor, size_t size, const double *matrix, size_t stride);

/* Overwrites `vector` with the inverse times it. Directions of variance 0 are left out. */
TD_API void td_covariance_solve(const TdCovarianceFactor *factor, double *vector);
