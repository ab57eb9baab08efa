/* A Gaussian as mean + the sum of generator * source, over independent sources. No variance is ever a difference. */
#pragma once

#include "inference/chain/pass.h"
#include "math/triangle.h"

#include <tidings/covariance.h>

/* A source's variance may be 0, or infinite for a flat direction. Flat sources come first. */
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
static inline double td_clean_dot(size_t size, const double *left, const double *right, double tolerance) {
  double sum = 0;
  double magnitude = 0;
  for (size_t index = 0; index < size; index++) {
    sum += left[index] * right[index];
    magnitude += fabs(left[index] * right[index]);
  }
  return fabs(sum) < tolerance * magnitude ? 0 : sum;
}

/* The same with sparse coefficients, at one lane. */
static inline double td_sparse_dot(const TdSparseEntry *entries, size_t count, size_t lane, const double *values,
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

static inline double td_sparse_row_dot(TdSparse sparse, size_t row, size_t lane, const double *values,
                                       double tolerance) {
  return td_sparse_dot(sparse.entries + sparse.starts[row], sparse.starts[row + 1] - sparse.starts[row], lane, values,
                       tolerance);
}

/* Conditioning is least squares on the sources. Begin with their priors; absorb rows, each of which loads on the
 * sources as its coefficients times the generators; and finish, for the posterior with as many sources. */
void td_spread_begin(const TdSpread *spread, TdTriangle *triangle, size_t right_sides);
double *td_spread_load_row(const TdSpread *spread, TdTriangle *triangle, const double *coefficients, double value);
double *td_spread_load_form(const TdSpread *spread, TdTriangle *triangle, const TdForm *form, size_t lane);
void td_spread_finish(const TdSpread *spread, const TdTriangle *triangle, const TdSpread *posterior);

/* Rotates any number of sources into `size`. Adds to `evidence` the change of measure of the flat ones, and is false
 * if one of those is lost. */
bool td_spread_compress(const TdSpread *spread, TdTriangle *triangle, const TdSpread *result, double *evidence);

bool td_spread_is_proper(const TdSpread *spread);

/* Stores the answers of some forms at one lane. A form that is still flat has no mean and an infinite variance.
 * `work` has room for `count` numbers for each form of the largest query. */
void td_spread_answer(const TdSpread *spread, const TdForms *asked, size_t lane, gint64 row, double tolerance,
                      TdAnswer *answers, double *work);
