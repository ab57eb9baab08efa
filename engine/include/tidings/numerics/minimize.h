/* Bounded minimisation by L-BFGS. */
#pragma once

#include <tidings/plugin/descriptor.h>

typedef struct {
  size_t size;
  /* Returns the value at x and writes its gradient. Where either is not finite, the search steps back. */
  double (*evaluate)(const double *x, double *gradient, void *user);
  /* Optional: called at each new best point. Returning false stops the search. */
  bool (*progress)(size_t iteration, const double *x, double value, void *user);
  void *user;
  const double *lower, *upper; /* NULL or infinite for no bound. Equal bounds fix a coordinate. */
  /* For the rest, 0 gives the default. */
  double first_step;         /* The most that the first step moves any coordinate: 1. */
  double gradient_tolerance; /* Converged when no free slope is larger than this: 1e-6. */
  double value_tolerance;    /* Or when steps gain less than this times max(1, |value|): 1e-12. */
  size_t most_evaluations;   /* 10,000. */
  bool rough;                /* Trust the first small gain, and do not confirm it by a restart. */
} TdMinimization;

typedef enum {
  TD_MINIMUM_CONVERGED,
  TD_MINIMUM_STALLED,   /* No step gains anything, though the gradient says that one should. */
  TD_MINIMUM_EXHAUSTED, /* Out of evaluations. */
  TD_MINIMUM_STOPPED,   /* By `progress`. */
  TD_MINIMUM_BAD_START, /* The value or gradient at the start is not finite. */
} TdMinimumStatus;

typedef struct {
  TdMinimumStatus status;
  double value;
  size_t iterations; /* The number of new best points. */
  size_t evaluations;
} TdMinimum;

/* Starts from x, moved into the bounds, and leaves the best point seen there. */
TD_API TdMinimum td_minimize(const TdMinimization *problem, double *x);
