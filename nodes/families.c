#include "nodes/families.h"

#include <math.h>

void td_log_gamma_lanes(size_t count, const double *values, double shift, double *results) {
  for (size_t lane = 0; lane < count; lane++)
    results[lane] =
        lane > 0 && values[lane] == values[lane - 1] ? results[lane - 1] : td_log_gamma(values[lane] + shift);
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
