/* What sites and displays ask of the Gaussian core: the joint posterior of a few affine forms, at each index. */
#pragma once

#include "inference/mixed/mixed.h"

typedef struct {
  TdOrigin origin;
  size_t count;
  bool shown; /* For a display, and not a site. */
  gint64 first;
  size_t capacity;
  double *means;
  double *covariances;
} TdMarginal;

TdMarginal *td_marginal_add(TdMixed *mixed, TdOrigin origin, size_t count, const TdTerm *forms, bool shown);
void td_marginal_free(void *marginal);

/* Computes the sites' moments; or, given answers for the shown variables, those and the displays' moments.
 * `row` is as in TdMethodClass. */
bool td_marginals_update(TdMixed *mixed, TdAnswer *shown, gint64 row, GError **error);

/* False while a stream still waits for the rows that will settle a flat start. */
bool td_marginal_is_proper(const TdMarginal *marginal, gint64 index);
bool td_marginals_are_proper(const TdMixed *mixed, TdRange range);

/* The rows that such a `row` stands for. */
TdRange td_range_of_row(gint64 row);

static inline const double *td_marginal_means(const TdMarginal *marginal, gint64 index) {
  return marginal->means + (size_t)(index - marginal->first) * marginal->count;
}

static inline const double *td_marginal_covariance(const TdMarginal *marginal, gint64 index) {
  return marginal->covariances + (size_t)(index - marginal->first) * marginal->count * marginal->count;
}
