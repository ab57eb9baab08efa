#include "math/vector_kernels.h"

#include <tidings/vector.h>

void td_vector_exp(size_t count, const double *values, double *results) {
  TD_BEST(td_vector_kernels)->exp(count, values, results);
}

void td_vector_log(size_t count, const double *values, double *results) {
  TD_BEST(td_vector_kernels)->log(count, values, results);
}

void td_vector_sin(size_t count, const double *values, double *results) {
  TD_BEST(td_vector_kernels)->sin(count, values, results);
}

void td_vector_cos(size_t count, const double *values, double *results) {
  TD_BEST(td_vector_kernels)->cos(count, values, results);
}
