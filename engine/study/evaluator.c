#include "study/evaluator.h"

TdEvaluator *td_evaluator_new(const TdPlan *plan, size_t root_count, const TdTerm *roots) {
  TdEvaluator *evaluator = g_new0(TdEvaluator, 1);
  evaluator->plan = plan;
  evaluator->program = td_program_new(plan->terms, root_count, roots, plan->variable_count, plan->variables);
  evaluator->variables = g_new(TdRegister, plan->variable_count);
  for (size_t index = 0; index < plan->variable_count; index++)
    evaluator->variables[index] = td_program_register(evaluator->program, plan->variables[index]);
  evaluator->roots = g_new(TdRegister, root_count);
  for (size_t index = 0; index < root_count; index++)
    evaluator->roots[index] = td_program_register(evaluator->program, roots[index]);
  return evaluator;
}

TdEvaluator *td_evaluator_new_criteria(const TdPlan *plan, bool knowns) {
  size_t count = plan->criterion_count + (knowns ? plan->space.known_count : 0);
  g_autofree TdTerm *roots = g_new(TdTerm, count);
  for (size_t index = 0; index < count; index++)
    roots[index] =
        index < plan->criterion_count ? plan->criteria[index].term : plan->knowns[index - plan->criterion_count];
  return td_evaluator_new(plan, count, roots);
}

void td_evaluator_free(TdEvaluator *evaluator) {
  if (!evaluator)
    return;
  td_program_free(evaluator->program);
  g_free(evaluator->variables);
  g_free(evaluator->roots);
  g_free(evaluator);
}

void td_evaluator_set_point(TdEvaluator *evaluator, size_t lane, size_t lanes, const double *point, size_t candidate) {
  const TdPlan *plan = evaluator->plan;
  size_t inputs = plan->space.input_count;
  for (size_t index = 0; index < td_plan_first_cell(plan); index++) {
    double value = index < inputs             ? point[index]
                   : candidate == TD_NO_POINT ? NAN
                                              : plan->columns[candidate * plan->column_count + index - inputs];
    double *values = evaluator->variables[index].values + lane;
    for (size_t copy = 0; copy < lanes; copy++)
      values[copy] = value;
  }
}

void td_evaluator_set_outputs(TdEvaluator *evaluator, size_t lane, const double *outputs) {
  for (size_t cell = 0; cell < evaluator->plan->space.cell_count; cell++)
    td_evaluator_cell(evaluator, cell)->values[lane] = outputs ? outputs[cell] : NAN;
}

bool td_evaluator_run(TdEvaluator *evaluator, size_t lanes, GError **error) {
  evaluator->prepared = evaluator->prepared || td_program_prepare(evaluator->program, NULL, error);
  evaluator->failed = !evaluator->prepared || !td_program_run(evaluator->program, 0, lanes, error);
  return !evaluator->failed;
}

void td_evaluator_differentiate(TdEvaluator *evaluator, size_t root, size_t lanes, const double *weights) {
  td_program_begin_reverse(evaluator->program);
  if (evaluator->failed)
    return;
  for (size_t lane = 0; lane < lanes; lane++)
    td_register_add_adjoint(&evaluator->roots[root], lane, weights[lane]);
  td_program_reverse(evaluator->program, lanes);
}
