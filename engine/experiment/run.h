/* One arm on one seed: a study, the true function, and what the arm is allowed to see of it. */
#pragma once

#include "experiment/experiment.h"
#include "experiment/truth.h"
#include "study/study.h"

typedef struct {
  const TdExperiment *experiment;
  const TdArm *arm;
  TdArmRun *result;
  TdStudy *study;
  TdTruth *truth;
  double noise;
  size_t *positions; /* Of each candidate along the chain, from 0; NULL without a pool. */
  double hop;        /* The chain's median. */
  GArray *first;     /* The true outputs of the first trials that did not fail. */
  double best;
} TdRun;

/* Puts the pool on the nearest-neighbour chain. */
void td_run_chain(TdRun *run);
/* Gives the names of the seed their values, and then gives the study the arm's method. */
bool td_run_configure(TdRun *run, GError **error);
/* Scores the run against the truth: the pool's best, and the errors of prediction. */
bool td_run_judge(TdRun *run, size_t steps, GError **error);

/* Improves `*best` by a point's true outputs, if they meet every requirement. */
void td_run_consider(const TdRun *run, const double *point, const double *outputs, double *best);
