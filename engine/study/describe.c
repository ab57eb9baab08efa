/* What `check` says of a study. */
#include "study/design.h"
#include "study/study.h"

static void describe_space(const TdPlan *plan, GString *text) {
  const TdSpace *space = &plan->space;
  for (const TdInput *input = space->inputs; input < space->inputs + space->input_count; input++) {
    g_autofree char *domain = td_input_describe(input);
    g_string_append_printf(text, "Input %s: %s%s.\n", input->name, domain, input->log ? ", on a log scale" : "");
  }
  if (isfinite(td_plan_size(plan)))
    g_string_append_printf(text, "The %s has %.0f distinct points; none is tried twice.\n",
                           plan->candidates ? "pool" : "space", td_plan_size(plan));
  g_string_append(text, space->output_count == 1 ? "Output: " : "Outputs: ");
  for (const TdOutput *output = space->outputs; output < space->outputs + space->output_count; output++) {
    g_string_append_printf(text, "%s%s", output > space->outputs ? ", " : "", output->name);
    if (output->vector)
      g_string_append_printf(text, "[%zu]", output->count);
  }
  g_string_append(text, ".\n");
}

static void describe_goal(const TdPlan *plan, GString *text) {
  const TdCriterion *objective = &plan->criteria[0];
  g_string_append_printf(text, "%s %s: %s.\n", plan->space.maximize ? "Maximise" : "Minimise", plan->space.objective,
                         !objective->modelled ? "computed from the inputs"
                         : objective->linear  ? "linear in the outputs, so its posterior is Gaussian"
                                              : "not linear in the outputs, so it is sampled from their posterior");
  for (size_t number = 0; number < plan->space.requirement_count; number++) {
    bool modelled = false;
    for (size_t index = 1; index < plan->criterion_count; index++)
      modelled |= plan->criteria[index].requirement == number && plan->criteria[index].modelled;
    g_string_append_printf(text, "Require %s: %s.\n", plan->space.requirements[number],
                           modelled ? "modelled" : "never broken");
  }
}

char *td_study_describe(const TdStudy *study) {
  const TdPlan *plan = study->plan;
  GString *text = g_string_new(NULL);
  describe_space(plan, text);
  describe_goal(plan, text);
  g_string_append_printf(
      text,
      "Method: %zu space-filling trials, then the acquisition %s on the surrogate %s%s; seed %" G_GUINT64_FORMAT ".\n",
      plan->method.initial, plan->method.acquisition_text, plan->method.surrogate_text,
      td_plan_refines(plan) ? ", with local refinement" : "", plan->method.seed);
  return g_string_free(text, false);
}

bool td_study_check(TdStudy *study, GError **error) {
  const TdPlan *plan = study->plan;
  g_autoptr(TdForecast) forecast = td_forecast_new(plan, plan->method.surrogate, NULL, error);
  if (!forecast)
    return false;
  TdLedger *none = td_ledger_new(plan);
  g_autoptr(TdChoices) choices = td_choices_new(none);
  td_ledger_free(none);
  g_auto(TdRegion) region = td_region_whole(&plan->space);
  TdRandom random = td_random_stream(plan->method.seed, 0, "check");
  bool whole = false;
  return td_choices_cover(choices, &region, TD_LANES, &random, &whole, error) &&
         (choices->points->len > 0 ||
          td_fail(error, TD_ERROR_FAILED, "no point of %s meets the requirements on its inputs", plan->name));
}
