#include <tidings/numerics/portable.h>

#include <math.h>
#include <tidings/numerics.h>

/* Below -TAIL, a continued fraction takes over from erfc. */
#define TAIL 6

double td_normal_log_density(double z) {
  return -0.5 * (z * z + TD_LOG_TWO_PI);
}

double td_normal_cdf(double z) {
  return 0.5 * erfc(-z * M_SQRT1_2);
}

/* c = 1 / (t + 2 / (t + 3 / (t + ...))), so that Φ(-t) = φ(t) / (t + c). */
static double tail_fraction(double t) {
  double inverse_square = 1 / (t * t);
  double numerator = 0;
  double denominator = 1;
  for (int term = 5 + (int)(120 / t); term > 1; term--) {
    double sum = numerator + denominator;
    numerator = term * inverse_square * denominator;
    denominator = sum;
  }
  return denominator / (t * (numerator + denominator));
}

double td_normal_log_cdf(double z, double *slope) {
  if (z < -TAIL) {
    double hazard = tail_fraction(-z) - z;
    if (slope)
      *slope = hazard;
    return td_normal_log_density(z) - log(hazard);
  }
  double smaller = td_normal_cdf(-fabs(z));
  if (slope)
    *slope = exp(td_normal_log_density(z)) / (z < 0 ? smaller : 1 - smaller);
  return z < 0 ? log(smaller) : log1p(-smaller);
}

double td_normal_log_improvement(double z, double *slope) {
  if (z < -TAIL) {
    double fraction = tail_fraction(-z);
    if (slope)
      *slope = 1 / fraction;
    return td_normal_log_density(z) + log(fraction / (fraction - z));
  }
  double chance = td_normal_cdf(z);
  double improvement = exp(td_normal_log_density(z)) + z * chance;
  if (slope)
    *slope = chance / improvement;
  return log(improvement);
}

/* The rational approximations of Wichura (1988), good to 1e-16: numerator and denominator, highest power first. */
typedef double Rational[2][8];

static const Rational centre = {
    {2509.0809287301226727, 33430.575583588128105, 67265.770927008700853, 45921.953931549871457, 13731.693765509461125,
     1971.5909503065514427, 133.14166789178437745, 3.387132872796366608},
    {5226.495278852545925, 28729.085735721942674, 39307.89580009271061, 21213.794301586595867, 5394.1960214247511077,
     687.1870074920579083, 42.313330701600911252, 1}};
static const Rational near_tail = {
    {7.7454501427834140764e-4, 0.0227238449892691845833, 0.24178072517745061177, 1.27045825245236838258,
     3.64784832476320460504, 5.7694972214606914055, 4.6303378461565452959, 1.42343711074968357734},
    {1.05075007164441684324e-9, 5.475938084995344946e-4, 0.0151986665636164571966, 0.14810397642748007459,
     0.68976733498510000455, 1.6763848301838038494, 2.05319162663775882187, 1}};
static const Rational far_tail = {
    {2.01033439929228813265e-7, 2.71155556874348757815e-5, 0.0012426609473880784386, 0.026532189526576123093,
     0.29656057182850489123, 1.7848265399172913358, 5.4637849111641143699, 6.6579046435011037772},
    {2.04426310338993978564e-15, 1.4215117583164458887e-7, 1.8463183175100546818e-5, 7.868691311456132591e-4,
     0.0148753612908506148525, 0.13692988092273580531, 0.59983220655588793769, 1}};

static double rational_at(const Rational rational, double x) {
  double numerator = 0;
  double denominator = 0;
  for (int power = 0; power < 8; power++) {
    numerator = numerator * x + rational[0][power];
    denominator = denominator * x + rational[1][power];
  }
  return numerator / denominator;
}

double td_normal_quantile(double probability) {
  double offset = probability - 0.5;
  if (fabs(offset) <= 0.425)
    return offset * rational_at(centre, 0.180625 - offset * offset);
  double depth = sqrt(-td_portable_log(offset < 0 ? probability : 1 - probability));
  return copysign(depth <= 5 ? rational_at(near_tail, depth - 1.6) : rational_at(far_tail, depth - 5), offset);
}
