#include "experiment/run.h"

#include "language/lower.h"
#include "study/choices.h"

#include <time.h>

static void run_clear(TdRun *run) {
  td_truth_free(run->truth);
  td_study_free(run->study);
  g_free(run->positions);
  g_clear_pointer(&run->first, g_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TdRun, run_clear)

/* Processor time, which other runs and other programs do not lengthen. */
static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

void td_run_consider(const TdRun *run, const double *point, const double *outputs, double *best) {
  double objective = NAN;
  bool feasible = false;
  if (td_study_assess(run->study, point, outputs, NULL, &objective, &feasible, NULL) && feasible)
    *best = (td_study_space(run->study)->maximize ? fmax : fmin)(*best, objective);
}

/* Turns true outputs into what the arm sees. The draws are the same in every arm. */
static void observe(const TdRun *run, size_t trial, size_t candidate, double *outputs) {
  size_t cells = td_study_space(run->study)->cell_count;
  TdRandom random = td_random_stream(run->result->seed, trial, "observation");
  size_t position = run->positions ? run->positions[candidate] + 1 : trial;
  size_t surely_seen = td_random_below(&random, cells);
  for (size_t cell = 0; cell < cells; cell++) {
    outputs[cell] += run->noise * td_random_normal(&random);
    bool seen = td_random_uniform(&random) < run->arm->share || cell == surely_seen;
    if (run->arm->observation == TD_OBSERVE_ALTERNATING ? cells > 1 && (2 * cell < cells) != (position % 2 == 0)
                                                        : run->arm->observation == TD_OBSERVE_SHARE && !seen)
      outputs[cell] = NAN;
  }
}

/* Evaluates a point and tells the study, adding the time of telling to `*seconds`. `number` is 0 if it was not asked
 * for. `first`, unless NULL, gets the true outputs. */
static bool try_point(TdRun *run, size_t number, const double *point, GArray *first, double *seconds, TdFault *fault,
                      GError **error) {
  const TdPlan *plan = run->study->plan;
  size_t trial = number ? number : td_study_trial_count(run->study) + 1;
  size_t candidate = td_plan_find_candidate(plan, point);
  g_autofree double *outputs = g_new(double, plan->space.cell_count);
  TdRandom random = td_random_stream(run->result->seed, trial, "objective");
  TdResult result = {.trial = number, .point = number ? NULL : point, .outputs = outputs};
  if (td_truth_evaluate(run->truth, point, candidate, td_random_bits(&random), outputs, fault)) {
    td_run_consider(run, point, outputs, &run->best);
    if (first)
      g_array_append_vals(first, outputs, 1);
    observe(run, trial, candidate, outputs);
  } else {
    result.failure = fault->message;
    result.outputs = NULL;
  }
  double start = now();
  bool told = td_study_tell(run->study, 1, &result, NULL, error);
  *seconds += now() - start;
  return told;
}

/* Random candidates that meet the requirements on inputs. */
static GArray *draw_candidates(const TdRun *run, size_t count) {
  g_autoptr(TdChoices) choices = td_choices_new(run->study->ledger);
  TdRandom random = td_random_stream(run->result->seed, 0, "first trials");
  td_choices_list(choices, SIZE_MAX);
  td_choices_thin(choices, count, &random);
  return g_array_ref(choices->points);
}

/* They are the same in every arm: from a pool they are random, and otherwise they are the study's own design. */
static bool run_first_trials(TdRun *run, GError **error) {
  const TdPlan *plan = run->study->plan;
  size_t count = plan->method.initial;
  g_autoptr(GArray) drawn = run->positions ? draw_candidates(run, count) : NULL;
  g_autofree const TdTrial **asked = g_new(const TdTrial *, count);
  if (drawn)
    count = drawn->len;
  else if (count > 0 && !td_study_ask(run->study, count, asked, &count, error))
    return false;
  TdFault fault = {0};
  double seconds = 0;
  for (size_t index = 0; index < count; index++) {
    const double *point = drawn ? (double *)drawn->data + index * plan->space.input_count : asked[index]->point;
    if (!try_point(run, drawn ? 0 : asked[index]->number, point, run->first, &seconds, &fault, error))
      return false;
  }
  const TdSyntax *problem = run->experiment->script->problem;
  TdSpan place = problem ? problem->span : td_study_statement(plan->statements, TD_STATEMENT_OUTPUT)->name->span;
  return count == 0 || run->first->len > 0 ||
         td_fail_at(error, place, "all of the first trials failed: %s", fault.message);
}

static bool prepare(TdRun *run, GError **error) {
  const TdScript *script = run->experiment->script;
  if (!(run->study = td_study_new(td_experiment_plan(run->experiment, run->result->seed, error))))
    return false;
  TdPlan *plan = run->study->plan;
  plan->method.seed = run->result->seed;
  run->first = g_array_new(FALSE, FALSE, plan->space.cell_count * sizeof(double));
  if (!(run->truth = td_truth_new(plan, script->problem, error)) ||
      (script->noise && !td_lower_number(plan->scope, script->noise, "the noise's sd", &run->noise, error)))
    return false;
  if (script->noise && run->noise < 0)
    return td_fail_at(error, script->noise->span, "the noise's sd cannot be negative");
  if (plan->candidates)
    td_run_chain(run);
  return run_first_trials(run, error) && td_run_configure(run, error);
}

static bool take_step(TdRun *run, double *seconds, GError **error) {
  const TdTrial *trial = NULL;
  size_t made = 0;
  double start = now();
  if (!td_study_ask(run->study, 1, &trial, &made, error))
    return false;
  *seconds = made ? now() - start : NAN;
  return !made || try_point(run, trial->number, trial->point, NULL, seconds, &(TdFault){0}, error);
}

bool td_arm_run(const TdExperiment *experiment, const TdArm *arm, size_t steps, TdArmRun *result, TdStepDone done,
                void *user, GError **error) {
  g_auto(TdRun) run = {.experiment = experiment, .arm = arm, .result = result, .best = NAN};
  if (!prepare(&run, error))
    return false;
  result->best[0] = run.best;
  for (size_t step = 0; step < steps; step++) {
    if (!take_step(&run, &result->seconds[step], error) || !done(user))
      return false;
    result->best[step + 1] = run.best;
  }
  return td_run_judge(&run, steps, error);
}
