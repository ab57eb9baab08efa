/* The independent answer: a joint Gaussian written out in full, and conditioned in quadruple precision. */
#pragma once

#include <glib.h>

#ifdef __SIZEOF_FLOAT128__
typedef __float128 Quad;
#else
typedef long double Quad;
#endif

typedef struct {
  size_t capacity;
  size_t count;
  Quad *means;
  Quad *covariance; /* capacity by capacity */
  double *values;   /* NaN unless it is observed. */
} Dense;

Dense *dense_new(size_t capacity);
void dense_free(Dense *dense);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dense, dense_free)

/* Adds offset + the sum of weights[k] * variable parents[k] + noise of this variance, and returns its number. */
size_t dense_add(Dense *dense, Quad offset, size_t count, const size_t *parents, const Quad *weights, Quad variance);

/* The log density of the observed values. If `means` is not NULL, also each variable's posterior. */
double dense_condition(const Dense *dense, double *means, double *variances);
