#include <tidings/numerics/special.h>

#include <math.h>

double td_log_gamma(double x) {
  int sign;
  return lgamma_r(x, &sign);
}

/* ψ(x) = ψ(x + 1) - 1 / x carries x up to where the asymptotic series is exact to rounding. */
double td_digamma(double x) {
  static const double series[] = {1. / 12, -691. / 32760, 1. / 132, -1. / 240, 1. / 252, -1. / 120, 1. / 12};
  if (!(x > 0))
    return NAN;
  double steps = 0;
  while (x < 10) {
    steps += 1 / x;
    x += 1;
  }
  double tail = 0;
  for (size_t term = 0; term < sizeof series / sizeof *series; term++)
    tail = (tail + series[term]) / (x * x);
  return log(x) - 0.5 / x - tail - steps;
}
