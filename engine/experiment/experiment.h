/* What the parts of an experiment share. */
#pragma once

#include "experiment/script.h"
#include "picture/statistics.h"
#include "study/plan.h"
#include <tidings/experiment.h>
#include <tidings/numerics/random.h>

/* It does not change once it is made, so every thread may read it. */
struct TdExperiment {
  TdHost *host;
  TdParser *parser;
  const TdSource *source;
  GArray *statements; /* Those of the study. */
  TdScript *script;
  TdPlan *ranges; /* The plan without its drawn pool, which a uniform pool is drawn from; or NULL. */
  TdPlan *plan;   /* With one such pool: for what all seeds have in common. */
};

/* A new plan, with the pool that a seed draws. */
TdPlan *td_experiment_plan(const TdExperiment *experiment, uint64_t seed, GError **error);

/* `count` new points, each input uniform over its values. */
double *td_space_sample(const TdSpace *space, size_t count, TdRandom *random);

/* Called after each step. Returns false to stop the run, which then fails with no error. */
typedef bool (*TdStepDone)(void *user);

/* Fills in `run`, whose seed and arrays are given. */
bool td_arm_run(const TdExperiment *experiment, const TdArm *arm, size_t steps, TdArmRun *run, TdStepDone done,
                void *user, GError **error);
