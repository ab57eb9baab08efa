/* The true function of an experiment: an objective from a plugin, or the outputs' own formulas. */
#pragma once

#include "study/evaluator.h"
#include <tidings/plugin/objective.h>

typedef struct {
  const TdPlan *plan;
  const TdObjective *objective; /* NULL for formulas. */
  TdEvaluator *evaluator;       /* Of the formulas, or of the objective's arguments. NULL if those are the inputs. */
  size_t count;                 /* Of what it evaluates. */
  double *arguments;
} TdTruth;

/* `problem` is a name, a call, or NULL. The plan must outlive the result. */
TdTruth *td_truth_new(TdPlan *plan, const TdSyntax *problem, GError **error);
void td_truth_free(TdTruth *truth);

/* After a failure the outputs are NaN. `candidate` may be TD_NO_POINT. */
bool td_truth_evaluate(TdTruth *truth, const double *point, size_t candidate, uint64_t seed, double *outputs,
                       TdFault *fault);
