/* Changes between the fast form and the root form. Fast messages have passed TdMomentKernels.is_sound. */
#include "inference/chain/roots.h"

#include <float.h>

/* Copies a covariance, with 0 in the slots that are not carried, where rounding may have left anything. */
static void copy_carried(const TdRoots *roots, const double *covariance, double *copy) {
  const bool *carried = roots->plan->carried;
  for (size_t row = 0; row < roots->size; row++)
    for (size_t column = 0; column < roots->size; column++)
      copy[row * roots->size + column] = carried[row] && carried[column] ? covariance[row * roots->size + column] : 0;
}

void td_roots_from_moments(TdRoots *roots, const TdMessage *moments, TdMessage *result) {
  size_t size = roots->size;
  copy_carried(roots, td_message_matrix(moments), roots->squares);
  td_covariance_factor(roots->factor, size, roots->squares, size);
  memcpy(result->vector, moments->vector, size * sizeof(double));
  memcpy(td_message_matrix(result), roots->factor->generators, size * size * sizeof(double));
  memcpy(td_message_variances(result), roots->factor->variances, size * sizeof(double));
  result->form = TD_FORM_ROOTS;
}

bool td_moments_from_roots(const TdMessage *spread, TdMessage *result) {
  TdSpread state = td_message_spread(spread);
  if (!td_spread_is_proper(&state))
    return false;
  size_t size = state.size;
  double *covariance = td_message_matrix(result);
  memcpy(result->vector, state.mean, size * sizeof(double));
  for (size_t row = 0; row < size; row++)
    for (size_t column = 0; column <= row; column++) {
      double sum = 0;
      for (size_t source = 0; source < size; source++)
        sum +=
            state.generators[source * size + row] * state.variances[source] * state.generators[source * size + column];
      covariance[row * size + column] = covariance[column * size + row] = sum;
    }
  result->form = TD_FORM_FAST;
  return true;
}

/* The later rows' precision is J = (W^-1 - P)^-1 = W + (W P) S^-1 (P W), where S = P - P W P is the posterior. */
static void find_precision(TdRoots *roots, const double *covariance, const double *dual, double *precision) {
  size_t size = roots->size;
  double *product = precision + size * size; /* W P */
  double *posterior = product + size * size;
  for (size_t row = 0; row < size; row++)
    for (size_t column = 0; column < size; column++)
      product[row * size + column] = td_clean_dot(size, dual + row * size, covariance + column * size, 0);
  for (size_t row = 0; row < size; row++)
    for (size_t column = 0; column <= row; column++) {
      double sum = covariance[row * size + column];
      for (size_t inner = 0; inner < size; inner++)
        sum -= covariance[row * size + inner] * product[inner * size + column];
      posterior[row * size + column] = posterior[column * size + row] = sum;
    }
  td_covariance_factor(roots->factor, size, posterior, size);
  for (size_t row = 0; row < size; row++) {
    td_covariance_solve(roots->factor, memcpy(roots->work, product + row * size, size * sizeof(double)));
    for (size_t column = 0; column <= row; column++)
      precision[row * size + column] = precision[column * size + row] =
          dual[row * size + column] + td_clean_dot(size, roots->work, product + column * size, 0);
  }
}

/* Where the later rows say nothing, J is only rounding error, of either sign. Its diagonal is raised just past that
 * error, so that it has a root; but never so far that the rounding of a mean would show in the duals. */
static void factor_precision(TdRoots *roots, const double *mean, const double *covariance, double *precision) {
  size_t size = roots->size;
  for (int power = -50; power < 0; power += 3) {
    size_t rank = 0;
    for (size_t slot = 0; slot < size; slot++) {
      double variance = covariance[slot * (size + 1)] + DBL_EPSILON * mean[slot] * mean[slot];
      double *entry = &precision[slot * (size + 1)];
      if (td_clean_dot(size, precision + slot * size, precision + slot * size, 0) == 0)
        continue;
      *entry += ldexp(MAX(fabs(*entry), variance >= DBL_MIN ? 1 / variance : 0), power);
      rank++;
    }
    td_covariance_factor(roots->factor, size, precision, size);
    if (rank == 0 || roots->factor->variances[rank - 1] > 0)
      return;
  }
}

/* The rows are J's root. Their values make the message's slope at the posterior mean equal u, as it must be. */
void td_rows_from_duals(TdRoots *roots, const TdMessage *moments, const TdMessage *duals, TdMessage *result) {
  size_t size = roots->size;
  double *covariance = roots->squares;
  copy_carried(roots, td_message_matrix(moments), covariance);
  find_precision(roots, covariance, td_message_matrix(duals), covariance + size * size);
  factor_precision(roots, moments->vector, covariance, covariance + size * size);
  double *smoothed = roots->work;
  double *slope = memcpy(roots->work + size, duals->vector, size * sizeof(double));
  for (size_t slot = 0; slot < size; slot++)
    smoothed[slot] = moments->vector[slot] + td_clean_dot(size, covariance + slot * size, duals->vector, 0);
  const TdCovarianceFactor *factor = roots->factor;
  memcpy(td_message_matrix(result), factor->generators, size * size * sizeof(double));
  for (size_t row = 0; row < size; row++) {
    const double *coefficients = factor->generators + row * size;
    double share = slope[factor->pivots[row]];
    for (size_t slot = 0; slot < size; slot++)
      slope[slot] -= share * coefficients[slot];
    bool present = factor->variances[row] > 0;
    td_message_variances(result)[row] = present ? 1 / factor->variances[row] : INFINITY;
    result->vector[row] = present ? td_clean_dot(size, coefficients, smoothed, 0) + share / factor->variances[row] : 0;
  }
  result->form = TD_FORM_ROOTS;
}
