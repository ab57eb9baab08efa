/* A user's library, for `extern`. */
#include <math.h>
#include <tidings/plugin/descriptor.h>

TD_API double scaled(double value, int exponent) {
  return ldexp(value, exponent);
}

TD_API double total(const double *values, int count) {
  double sum = 0;
  for (int index = 0; index < count; index++)
    sum += values[index];
  return sum;
}

TD_API int difference(const int *pair) {
  return pair[0] - pair[1];
}

TD_API void turn(const double *point, double *turned) {
  turned[0] = -point[1];
  turned[1] = point[0];
}
