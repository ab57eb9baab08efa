#include "inference/rules/algebra.h"

#include "inference/linear/affine.h"
#include "inference/rules/observed.h"
#include <tidings/numerics/normal.h>

GArray *td_factor_arguments(const TdFactor *factor) {
  GArray *all = g_array_new(false, false, sizeof(TdTerm));
  for (size_t port = 0; port < TD_MOST_PORTS; port++)
    g_array_append_vals(all, factor->arguments[port], td_factor_argument_count(factor, port));
  return all;
}

const TdTerm *td_term_results(TdTerms *terms, const TdFunction *function, size_t count, const TdTerm *arguments) {
  TdTerm call = td_term_call(terms, function, count, arguments);
  TdTerm *results = td_terms_new_array(terms, TdTerm, function->result_count);
  for (size_t result = 0; result < function->result_count; result++)
    results[result] = td_term_result(terms, call, result);
  return results;
}

GArray *td_terms_elements(const TdTerms *terms, size_t count, const TdTerm *roots) {
  GArray *found = td_terms_reachable(terms, count, roots, TD_USES_ELEMENT);
  TdTerm *list = (TdTerm *)found->data;
  size_t kept = 0;
  for (size_t index = 0; index < found->len; index++)
    if (td_term_info(terms, list[index])->operation == TD_OP_ELEMENT)
      list[kept++] = list[index];
  return g_array_set_size(found, kept);
}

bool td_terms_use_elements(const TdTerms *terms, size_t count, const TdTerm *roots) {
  for (size_t index = 0; index < count; index++)
    if (td_term_info(terms, roots[index])->uses & TD_USES_ELEMENT)
      return true;
  return false;
}

TdTerm td_element_offset(TdTerms *terms, TdTerm element, const TdShape *shape, size_t first, size_t end) {
  TdTerm offset = TD_ZERO;
  for (size_t axis = first; axis < end; axis++) {
    TdTerm index = td_term_binary(terms, TD_OP_SUBTRACT, td_term_info(terms, element)->operands[axis], TD_ONE);
    offset = td_term_add_product(terms, index, offset, td_term_constant(terms, (double)shape->sizes[axis]));
  }
  return offset;
}

TdTerm td_term_present(TdGraph *graph, TdTerm observed) {
  if (td_terms_use_elements(graph->terms, 1, &observed) || !td_term_may_be_missing(graph, observed))
    return TD_ONE;
  return td_term_binary(graph->terms, TD_OP_EQUALS, observed, observed);
}

static TdTerm only_if(TdTerms *terms, TdTerm present, TdTerm term) {
  return term == TD_ZERO ? term : td_term_choose(terms, present, 2, (TdTerm[]){TD_ZERO, term});
}

/* Conditions the other elements on one value, and returns its log density. The covariance is held whole. */
static TdTerm observe(TdGraph *graph, size_t count, TdTerm *means, TdTerm *covariance, size_t element, TdTerm value) {
  TdTerms *terms = graph->terms;
  TdTerm present = td_term_present(graph, value);
  TdTerm variance = covariance[element * (count + 1)];
  TdTerm residual = only_if(terms, present, td_term_binary(terms, TD_OP_SUBTRACT, value, means[element]));
  TdTerm precision = td_term_binary(terms, TD_OP_DIVIDE, TD_ONE, variance);
  for (size_t row = 0; row < count; row++) {
    TdTerm shared = covariance[row * count + element];
    if (row == element || shared == TD_ZERO)
      continue;
    TdTerm gain = only_if(terms, present, td_term_binary(terms, TD_OP_MULTIPLY, shared, precision));
    means[row] = td_term_add_product(terms, means[row], gain, residual);
    for (size_t column = 0; column <= row; column++)
      if (column != element)
        covariance[row * count + column] = covariance[column * count + row] =
            td_term_binary(terms, TD_OP_SUBTRACT, covariance[row * count + column],
                           td_term_binary(terms, TD_OP_MULTIPLY, gain, covariance[column * count + element]));
  }
  for (size_t other = 0; other < count; other++)
    covariance[other * count + element] = covariance[element * count + other] = TD_ZERO;
  TdTerm half = td_term_constant(terms, -0.5);
  TdTerm constant = td_term_binary(terms, TD_OP_ADD, td_term_unary(terms, TD_OP_LOG, variance),
                                   td_term_constant(terms, TD_LOG_TWO_PI));
  return td_term_add_product(terms, only_if(terms, present, td_term_binary(terms, TD_OP_MULTIPLY, half, constant)),
                             only_if(terms, present, td_term_binary(terms, TD_OP_MULTIPLY, half, precision)),
                             td_term_binary(terms, TD_OP_MULTIPLY, residual, residual));
}

/* Observes every value but one, and returns their log density. */
static TdTerm observe_others(TdGraph *graph, TdGaussianTerms gaussian, const TdTerm *values, size_t kept, TdTerm *mean,
                             TdTerm *variance) {
  size_t count = gaussian.count;
  g_autofree TdTerm *means = g_memdup2(gaussian.means, count * sizeof(TdTerm));
  g_autofree TdTerm *covariance = g_new0(TdTerm, count * count);
  for (size_t row = 0; row < count; row++)
    for (size_t column = 0; column <= row; column++)
      covariance[row * count + column] = covariance[column * count + row] = gaussian.covariance[row * count + column];
  TdTerm total = TD_ZERO;
  for (size_t element = 0; values && element < count; element++)
    if (element != kept)
      total = td_term_binary(graph->terms, TD_OP_ADD, total,
                             observe(graph, count, means, covariance, element, values[element]));
  if (kept < count) {
    *mean = means[kept];
    *variance = covariance[kept * (count + 1)];
  }
  return total;
}

TdTerm td_gaussian_log_density(TdGraph *graph, TdGaussianTerms gaussian, const TdTerm *values) {
  return observe_others(graph, gaussian, values, gaussian.count, NULL, NULL);
}

void td_gaussian_predict(TdGraph *graph, TdGaussianTerms gaussian, const TdTerm *values, size_t element, TdTerm *mean,
                         TdTerm *variance) {
  observe_others(graph, gaussian, values, element, mean, variance);
}
