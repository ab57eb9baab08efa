/* Message families: the forms that beliefs take besides Gaussians and tables.
 *
 * A family is exponential: p(x) = exp(natural · T(x) - A(natural)), for statistics T. A message is a vector of natural
 * parameters, so the product of messages is their sum. `shape` is that of x. Callbacks keep no state. */
#pragma once

#include <tidings/plugin/descriptor.h>

/* The values that each element of a variable can take. */
typedef enum {
  TD_SUPPORT_REAL,
  TD_SUPPORT_POSITIVE,
  TD_SUPPORT_UNIT,     /* Between 0 and 1. */
  TD_SUPPORT_COUNT,    /* 0, 1, 2 and so on. */
  TD_SUPPORT_BINARY,   /* 0 or 1. */
  TD_SUPPORT_CATEGORY, /* From 1 to the node's number of categories. */
} TdSupport;

/* How a statistic follows a positive factor c: T(c x) = c^power T(x) + logs * log(c). */
typedef struct {
  double power;
  double logs;
} TdScaling;

typedef struct {
  TdDescriptor descriptor;
  /* The number of statistics. */
  size_t (*size)(const TdShape *shape);
  /* Writes T(value). False if the family has no such value. */
  bool (*statistics)(const TdShape *shape, const double *value, double *statistics);
  /* Returns A(natural), and writes its gradient, which is the expectation of T. NaN if the density is improper. */
  double (*normalize)(const TdShape *shape, const double *natural, double *expected);
  /* Writes the mean and the variance of each element. */
  void (*moments)(const TdShape *shape, const double *natural, double *means, double *variances);
  /* Optional. With it, a known multiple of a variable, such as `rate * hours[i]`, is of the family too. */
  TdScaling (*scaling)(const TdShape *shape, size_t statistic);
} TdFamily;
