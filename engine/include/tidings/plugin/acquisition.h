/* Acquisitions: how much a point is worth trying, given the posterior of the objective there.
 * The objective and the score are both maximised. Callbacks keep no state, and may run on several threads at once. */
#pragma once

#include <tidings/plugin/option.h>

/* What the host must supply as beliefs. */
typedef enum {
  TD_BELIEF_FULL,     /* Each point's posterior, from the outputs' joint covariance. */
  TD_BELIEF_DIAGONAL, /* The same as if the outputs were independent. */
  TD_BELIEF_DRAW,     /* One sample for each point, all from one joint draw. There is no gradient to follow. */
  TD_BELIEF_NONE,     /* Only `count` and `seed`. There is no gradient to follow. */
} TdBeliefKind;

/* The objective's posterior at `count` points: Gaussian if it is linear in the outputs, and else samples. */
typedef struct {
  size_t count;
  const double *mean;     /* [point] */
  const double *variance; /* [point] */
  size_t sample_count;    /* 0 for a Gaussian. */
  const double *samples;  /* [point][sample], finite, from the same quasi-random normals at every point. */
  double best;            /* The objective to improve on. */
  double resolution;      /* Above 0: a difference in the objective too small to matter. It smooths the samples. */
  uint64_t seed;          /* For an acquisition that is random. */
} TdBeliefs;

/* The scores, and their derivatives in the beliefs' members of the same names. A derivative may be NULL. */
typedef struct {
  double *score; /* [point], finite. */
  double *by_mean;
  double *by_variance;
  double *by_samples;
} TdScores;

typedef struct {
  TdDescriptor descriptor;
  const TdOption *options;
  /* The score is the log of a gain, so the log of the chance that requirements hold can be added to it.
   * Any other score is in the objective's units. */
  bool logarithmic;
  /* NULL: TD_BELIEF_FULL. */
  TdBeliefKind (*needs)(const TdSettings *settings);
  void (*score)(const TdSettings *settings, const TdBeliefs *beliefs, const TdScores *scores);
} TdAcquisitionType;
