#include "experiment/truth.h"

static bool find_objective(TdTruth *truth, const TdSyntax *problem, GError **error) {
  g_autoptr(GError) cause = NULL;
  truth->objective = (const TdObjective *)td_host_find(truth->plan->host, TD_KIND_OBJECTIVE, problem->text, &cause);
  return truth->objective || td_fail_at(error, problem->span, "%s", cause->message);
}

static bool lower_arguments(TdPlan *plan, const TdSyntax *call, GArray *terms, GError **error) {
  for (size_t index = 0; index < call->count; index++) {
    TdTensor value;
    if (call->children[index]->label)
      return td_fail_at(error, call->children[index]->label->span,
                        "a problem takes its arguments in order, without names");
    if (!td_plan_lower(plan, call->children[index], &value, error))
      return false;
    g_array_append_vals(terms, td_tensor_keep_terms(plan->terms, &value), td_shape_count(&value.shape));
  }
  return true;
}

static bool prepare(TdTruth *truth, TdPlan *plan, const TdSyntax *problem, GError **error) {
  TdSpan outputs = td_study_statement(plan->statements, TD_STATEMENT_OUTPUT)->name->span;
  if (!problem == !plan->formulas)
    return td_fail_at(
        error, outputs,
        problem ? "these outputs have formulas, so the experiment needs no 'problem'"
                : "nothing computes these outputs\nGive them formulas, or add a line such as: problem branin");
  g_autoptr(GArray) terms = g_array_new(FALSE, FALSE, sizeof(TdTerm));
  if (!problem)
    g_array_append_vals(terms, plan->formulas, plan->space.cell_count);
  else if (!find_objective(truth, problem, error) || !lower_arguments(plan, problem, terms, error))
    return false;
  truth->count = terms->len;
  truth->arguments = g_new(double, terms->len);
  truth->evaluator = terms->len ? td_evaluator_new(plan, terms->len, (const TdTerm *)terms->data) : NULL;
  return true;
}

TdTruth *td_truth_new(TdPlan *plan, const TdSyntax *problem, GError **error) {
  TdTruth *truth = g_new0(TdTruth, 1);
  truth->plan = plan;
  if (!prepare(truth, plan, problem, error))
    g_clear_pointer(&truth, td_truth_free);
  return truth;
}

void td_truth_free(TdTruth *truth) {
  if (!truth)
    return;
  td_evaluator_free(truth->evaluator);
  g_free(truth->arguments);
  g_free(truth);
}

static void blank(size_t count, double *outputs) {
  for (size_t index = 0; index < count; index++)
    outputs[index] = NAN;
}

bool td_truth_evaluate(TdTruth *truth, const double *point, size_t candidate, uint64_t seed, double *outputs,
                       TdFault *fault) {
  const TdSpace *space = &truth->plan->space;
  TdEvaluation evaluation = {space->input_count, point, space->cell_count, outputs, seed};
  blank(space->cell_count, outputs);
  if (truth->evaluator) {
    g_autoptr(GError) cause = NULL;
    td_evaluator_set_point(truth->evaluator, 0, 1, point, candidate);
    td_evaluator_set_outputs(truth->evaluator, 0, NULL);
    if (!td_evaluator_run(truth->evaluator, 1, &cause))
      return td_fault(fault, "%s", cause->message);
    for (size_t root = 0; root < truth->count; root++)
      (truth->objective ? truth->arguments : outputs)[root] = td_evaluator_root(truth->evaluator, root, 0);
    evaluation.input_count = truth->count;
    evaluation.inputs = truth->arguments;
  }
  bool done = !truth->objective || truth->objective->evaluate(truth->objective, &evaluation, fault);
  for (size_t cell = 0; done && cell < space->cell_count; cell++)
    done =
        isfinite(outputs[cell]) || td_fault(fault, "the output '%s' is not a finite number", space->cell_names[cell]);
  if (!done)
    blank(space->cell_count, outputs);
  return done;
}
