/* Formulas as terms. */
#pragma once

#include "graph/graph.h"

static inline size_t td_factor_argument_count(const TdFactor *factor, size_t port) {
  if (!factor->node)
    return port == 0 ? factor->count : 0;
  return factor->binding->given[port] ? td_shape_count(&factor->binding->shapes[port]) : 0;
}

/* Every argument's terms, port by port. */
GArray *td_factor_arguments(const TdFactor *factor);

/* Every result of a call, in memory that lasts as long as the pool. */
const TdTerm *td_term_results(TdTerms *terms, const TdFunction *function, size_t count, const TdTerm *arguments);

/* The elements that some terms use, those in other elements' indices included. */
GArray *td_terms_elements(const TdTerms *terms, size_t count, const TdTerm *roots);
bool td_terms_use_elements(const TdTerms *terms, size_t count, const TdTerm *roots);

/* An element's place, from 0, among those that differ from it only on the axes from `first` up to `end`. */
TdTerm td_element_offset(TdTerms *terms, TdTerm element, const TdShape *shape, size_t first, size_t end);

/* 1 where an observed cell is there, and 0 where it is missing. */
TdTerm td_term_present(TdGraph *graph, TdTerm observed);

/* mean + noise, for noise whose covariance is `count` by `count`, of which column <= row is set. */
typedef struct {
  size_t count;
  const TdTerm *means;
  const TdTerm *covariance;
} TdGaussianTerms;

/* The log density of the values that are not missing. */
TdTerm td_gaussian_log_density(TdGraph *graph, TdGaussianTerms gaussian, const TdTerm *values);

/* The mean and variance of one element, given those other values that are not missing. `values` may be NULL. */
void td_gaussian_predict(TdGraph *graph, TdGaussianTerms gaussian, const TdTerm *values, size_t element, TdTerm *mean,
                         TdTerm *variance);
