/* The forward and backward steps of a discrete chain, over the lanes of one block of rows.
 *
 * Forward: predicted = filtered * transition, and filtered is proportional to predicted * likelihood.
 * Backward: a pair of states has the posterior filtered[before] * transition * smoothed[after] / predicted[after]. */
#pragma once

#include "math/target.h"
#include <tidings/plugin/node.h>

/* Room for the row before a block, without every state's lanes falling into the same cache sets. */
#define TD_STATE_STRIDE (TD_LANES + TD_WIDEST)

/* The arrays with lanes are [state * TD_STATE_STRIDE + lane]. */
typedef struct {
  size_t size;
  size_t stride;          /* The size, padded with zeros to whole vectors. */
  double *transition;     /* [before * stride + after], at most 1; then its transpose. */
  double *log_transition; /* [before * size + after]; then as much room. */
  double *likelihoods;    /* At most 1. */
  double *log_likelihoods;
  double *filtered; /* Lane k + 1 is row k of the block, and lane 0 the row before it. */
  double *predicted;
  double *smoothed;          /* Laid out like `filtered`. */
  double *ratios;            /* smoothed / predicted */
  double *work;              /* Two vectors. */
  double inverses[TD_LANES]; /* What each row's filtered message was multiplied by. */
  double peaks[TD_LANES];    /* The logs of what its likelihoods were divided by. */
} TdStepBlock;

typedef struct {
  /* Turns the log likelihoods into likelihoods and peaks. */
  void (*scale)(TdStepBlock *block, size_t lanes);
  /* False where a state is so improbable that underflow could matter. */
  bool (*forward)(TdStepBlock *block, size_t first, size_t end);
  void (*backward)(TdStepBlock *block, size_t first, size_t end);
  /* sums += weight * left * right */
  void (*add_products)(size_t count, double weight, const double *left, const double *right, double *sums);
  double (*sum)(size_t count, const double *values);
  void (*add)(size_t count, const double *values, double *sums);
} TdDiscreteSteps;

TD_DECLARE_TARGETED(const TdDiscreteSteps, td_discrete_steps);
