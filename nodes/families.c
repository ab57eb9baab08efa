#include "nodes/families.h"

#include <math.h>

void td_log_gamma_lanes(size_t count, const double *values, double shift, double *results) {
  double value = NAN;
  double result = NAN;
  for (size_t lane = 0; lane < count; lane++) {
    if (values[lane] != value) {
      value = values[lane];
      result = td_log_gamma(value + shift);
    }
    results[lane] = result;
  }
}

double td_ratio_or_infinity(double numerator, double denominator) {
  return denominator > 0 ? numerator / denominator : INFINITY;
}

bool td_require_positive(size_t count, const double *values, const char *name, TdFault *fault) {
  for (size_t lane = 0; lane < count; lane++)
    if (values[lane] <= 0 || isinf(values[lane])) {
      fault->lane = lane;
      return td_fault(fault, "%s must be positive and finite, but is %g", name, values[lane]);
    }
  return true;
}
