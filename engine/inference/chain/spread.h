/* A Gaussian as mean + the sum of generator * source, over independent sources. No variance is ever a difference. */
#pragma once

#include "inference/chain/pass.h"
#include "math/triangle.h"

#include <tidings/covariance.h>

/* A source's variance may be 0, or infinite for a flat direction. */
typedef struct {
  size_t size;
  size_t count;
  double *mean;
  double *generators; /* count by size */
  double *variances;
} TdSpread;

static inline TdSpread td_message_spread(const TdMessage *message) {
  return (TdSpread){message->size, message->size, (double *)message->vector, td_message_matrix(message),
                    td_message_variances(message)};
}

/* A dot product that is 0 where its terms cancel to `tolerance` of their size. */
TD_INLINE double td_clean_dot(size_t size, const double *left, const double *right, double tolerance) {
  double sum = 0;
  double magnitude = 0;
  for (size_t index = 0; index < size; index++) {
    sum += left[index] * right[index];
    magnitude += fabs(left[index] * right[index]);
  }
  return fabs(sum) < tolerance * magnitude ? 0 : sum;
}

/* The same with sparse coefficients, at one lane. */
TD_INLINE double td_sparse_dot(const TdSparseEntry *entries, size_t count, size_t lane, const double *values,
                               double tolerance) {
  double sum = 0;
  double magnitude = 0;
  for (const TdSparseEntry *entry = entries; entry < entries + count; entry++) {
    double term = td_register_get(&entry->value, lane) * values[entry->column];
    sum += term;
    magnitude += fabs(term);
  }
  return fabs(sum) < tolerance * magnitude ? 0 : sum;
}

TD_INLINE double td_sparse_row_dot(TdSparse sparse, size_t row, size_t lane, const double *values, double tolerance) {
  return td_sparse_dot(sparse.entries + sparse.starts[row], sparse.starts[row + 1] - sparse.starts[row], lane, values,
                       tolerance);
}

typedef struct {
  double innovation; /* The value less its mean before. */
  double variance;   /* Of that. Infinite where a flat direction took the observation. */
  double loading;    /* On that direction. */
} TdSurprise;

/* Conditions on `form = value + noise` in place, and writes the gain: the mean's change for a unit of innovation. */
TdSurprise td_spread_observe(const TdSpread *spread, const TdForm *form, size_t lane, double tolerance, double *gain);

/* The same for a row of coefficients on the first `count` slots. */
TdSurprise td_spread_observe_row(const TdSpread *spread, size_t count, const double *coefficients, double value,
                                 double variance, double tolerance, double *gain);

/* Rotates any number of sources into `size`. Adds to `evidence` the change of measure of the flat ones, and is false
 * if one of those is lost. */
bool td_spread_compress(const TdSpread *spread, TdTriangle *triangle, const TdSpread *result, double *evidence);

bool td_spread_is_proper(const TdSpread *spread);

/* Stores the answers of some forms at one lane. A form that is still flat has no mean and an infinite variance.
 * `work` has room for `count` numbers for each form of the largest query. */
void td_spread_answer(const TdSpread *spread, const TdForms *asked, size_t lane, gint64 row, double tolerance,
                      TdAnswer *answers, double *work);
