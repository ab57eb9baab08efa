/* Running a model on a few numbers. */
#pragma once

#include "tests/support/test.h"
#include <math.h>
#include <tidings/numerics.h>

/* The model's last data variable gets `y`, and its first, if it has two, gets `t`. */
typedef struct {
  const char *model; /* Its text, or the name of a shipped one. */
  const char *show;  /* Names between commas. */
  size_t rows;
  const double *y;
  size_t columns; /* 0 stands for 1. */
  const double *t;
  const char *settings; /* NAME=EXPR, between semicolons. */
  bool live;            /* It then starts with no rows. */
} Example;

TdInference *example_plan(const Example *example, GError **error);
TdInference *example_run(const Example *example);

/* The error from planning the example, or else from computing its evidence. */
char *example_error(const Example *example);

/* Inserts the rows from `first` up to `end` into a live inference, reading the evidence after each. */
void example_feed(TdInference *inference, const Example *example, size_t first, size_t end);

double example_evidence(TdInference *inference);
TdPosterior example_posterior(TdInference *inference, const char *name);
TdPosterior example_posterior_at(TdInference *inference, const char *name, size_t position);
const char *example_method(TdInference *inference);

/* Holds the gradient against central differences of the evidence. */
void example_check_gradient(TdInference *inference, double tolerance);

/* The log integral and the moments of exp(log_density) from `low` to `high`, by the midpoint rule. */
typedef struct {
  double log_total;
  double mean;
  double sd;
} ExampleIntegral;
ExampleIntegral example_integrate(double (*log_density)(double), double low, double high);

static inline double example_log_normal(double value, double mean, double variance) {
  return -(log(2 * M_PI * variance) + (value - mean) * (value - mean) / variance) / 2;
}
