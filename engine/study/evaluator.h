/* Some of a plan's terms, compiled, with the plan's variables free. Each thread needs its own. */
#pragma once

#include "language/program.h"
#include "study/plan.h"

typedef struct {
  const TdPlan *plan;
  TdProgram *program;
  TdRegister *variables;
  TdRegister *roots;
  bool prepared;
  bool failed; /* In the last run. */
} TdEvaluator;

TdEvaluator *td_evaluator_new(const TdPlan *plan, size_t root_count, const TdTerm *roots);
/* The roots are the plan's criteria, and then its knowns if `knowns` is set. */
TdEvaluator *td_evaluator_new_criteria(const TdPlan *plan, bool knowns);
void td_evaluator_free(TdEvaluator *evaluator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TdEvaluator, td_evaluator_free)

/* Fills `lanes` lanes from `lane` on with a point and its candidate's columns, which are NaN for TD_NO_POINT. */
void td_evaluator_set_point(TdEvaluator *evaluator, size_t lane, size_t lanes, const double *point, size_t candidate);
/* `outputs` may be NULL, for all missing. */
void td_evaluator_set_outputs(TdEvaluator *evaluator, size_t lane, const double *outputs);

static inline const TdRegister *td_evaluator_cell(const TdEvaluator *evaluator, size_t cell) {
  return &evaluator->variables[td_plan_first_cell(evaluator->plan) + cell];
}

/* After a failure every root is NaN. */
bool td_evaluator_run(TdEvaluator *evaluator, size_t lanes, GError **error);

static inline double td_evaluator_root(const TdEvaluator *evaluator, size_t root, size_t lane) {
  return evaluator->failed ? NAN : td_register_get(&evaluator->roots[root], lane);
}

/* After a run, sets the variables' adjoints to the derivatives of weights[lane] times a root. */
void td_evaluator_differentiate(TdEvaluator *evaluator, size_t root, size_t lanes, const double *weights);

/* From an array of candidates that may be NULL. */
static inline size_t td_candidate_at(const size_t *candidates, size_t index) {
  return candidates ? candidates[index] : TD_NO_POINT;
}
