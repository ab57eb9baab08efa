/* The fit: a bounded search from each start, for each output and hypothesis about its noise, all in one parallel loop.
 */
#include "plugins/gp/likelihood.h"

#include <math.h>

#define FIRST_LENGTH 0.5
#define FIRST_RATIO 1e-4
/* `noise = auto` interpolates unless noise raises the log likelihood by this much. */
#define EVIDENCE_FOR_NOISE 1
/* Likewise for the kernels that a search may take in place of Matérn 5/2. */
#define EVIDENCE_FOR_SMOOTH 1
#define EVIDENCE_FOR_ADDITIVE 2
/* With fewer rows than this, some kernel would fit by chance. */
#define CHOICE_ROWS 7
#define CHOICE_ROWS_AN_INPUT 1
/* The smooth kernel's likelihood often has a second peak at long lengths, where it fits a polynomial. */
#define SMOOTH_LOG_STRETCH 2
/* A search that chooses its kernel refits many times, and each fit can be rough. */
#define ROUGH_GAIN 0.03
#define ROUGH_EVALUATIONS 20
/* Its quick fits try a rival hypothesis or kernel each time, and less often from this many rows on. */
#define RIVAL_ROWS 12
#define DRAWS_FOR_A_START 8
/* Start number 0 is the first start, and later ones are random. This one is the last fit's result. */
#define WARM_START SIZE_MAX

typedef struct {
  GpProblem problem;
  GpHypothesis hypothesis;
  size_t start;
  double value; /* Minus the log likelihood that was reached. */
} Job;

typedef struct {
  Job *jobs;
  GpWorkspace *workspaces;
} Fit;

static bool allows(const Gp *gp, const GpOutput *output, GpHypothesis hypothesis) {
  const TdSetting *noise = &gp->settings[GP_NOISE];
  if (noise->values)
    return (dense_given(noise, 0, output->index) > 0) == (hypothesis == GP_NOISY);
  return noise->choice != (hypothesis == GP_NOISY ? GP_NOISE_NONE : GP_NOISE_LEARNED);
}

/* With `kernel = auto` a search tries a rough and a smooth kernel, each with and without additive terms. */
static size_t count_forms(const Gp *gp, const GpOutput *output) {
  const TdSetting *settings = gp->settings;
  if (settings[GP_KERNEL].choice != GP_KERNEL_AUTO || !gp->task->priors || settings[GP_LENGTH].values ||
      settings[GP_VARIANCE].values || output->sites.count < CHOICE_ROWS + CHOICE_ROWS_AN_INPUT * gp->task->input_count)
    return 1;
  return gp->task->input_count > 1 ? 4 : 2;
}

static GpForm form_at(const Gp *gp, size_t index) {
  size_t choice = gp->settings[GP_KERNEL].choice;
  if (choice != GP_KERNEL_AUTO)
    return (GpForm){choice, false};
  return (GpForm){index % 2 ? TD_RADIAL_SQUARED_EXPONENTIAL : TD_RADIAL_MATERN52, index >= 2};
}

static size_t form_index(const double *parameters) {
  return (parameters[GP_KIND] == TD_RADIAL_SQUARED_EXPONENTIAL) + 2 * (parameters[GP_SHARE] > 0);
}

static void first_start(const GpProblem *problem, double *x) {
  size_t inputs = problem->gp->task->input_count;
  for (size_t input = 0; input < inputs; input++)
    x[input] = problem->gp->task->priors ? gp_prior(problem->gp, input).centre : td_portable_log(FIRST_LENGTH);
  double noise = CLAMP(FIRST_RATIO, problem->noise.lower, problem->noise.upper);
  x[inputs] = noise > 0 ? td_portable_log(noise / CLAMP(1, problem->signal.lower, problem->signal.upper)) : 0;
  for (size_t axis = inputs + GP_AXIS_SHARE; axis < problem->size; axis++)
    x[axis] = gp_prior(problem->gp, axis).centre;
}

static void warm_start(const GpProblem *problem, const double *parameters, double *x) {
  size_t inputs = problem->gp->task->input_count;
  first_start(problem, x);
  for (size_t input = 0; input < inputs; input++) {
    double width = dense_input_width(&problem->gp->task->inputs[input]);
    x[input] = -0.5 * td_portable_log(parameters[GP_WEIGHTS + input] * width * width);
  }
  x[inputs] = td_portable_log(parameters[GP_RATIO]);
  if (problem->form.additive && parameters[GP_SHARE] > 0) {
    x[inputs + GP_AXIS_SHARE] = td_portable_log(parameters[GP_SHARE] / (1 - parameters[GP_SHARE]));
    x[inputs + GP_AXIS_SHARPNESS] = td_portable_log(parameters[GP_SHARPNESS]);
  }
}

/* The best of a few draws from the priors, also in a plain fit: over most of the bounds the likelihood is flat, and a
 * start there is wasted. A search refits often, and tries other starts each time. */
static void random_start(GpWorkspace *workspace, size_t start, double *x) {
  const GpProblem *problem = workspace->problem;
  const TdSurrogateTask *task = problem->gp->task;
  size_t size = problem->size;
  TdRandom random = td_random_stream(task->seed, start + (task->priors ? problem->output->sites.count << 32 : 0), "gp");
  g_autofree double *drawn = g_new(double, size);
  double best = INFINITY;
  for (int draw = 0; draw < DRAWS_FOR_A_START; draw++) {
    for (size_t axis = 0; axis < size; axis++) {
      DensePrior prior = gp_prior(problem->gp, axis);
      double coordinate = prior.centre + prior.sd * td_random_normal(&random);
      drawn[axis] = CLAMP(coordinate, problem->lower[axis], problem->upper[axis]);
    }
    double value = gp_objective(drawn, NULL, workspace);
    if (draw == 0 || value < best) {
      best = value;
      memcpy(x, drawn, size * sizeof(double));
    }
  }
}

void gp_start_parameters(const Gp *gp, const GpOutput *output, double *parameters) {
  GpProblem problem;
  gp_problem_init(&problem, gp, output, allows(gp, output, GP_NOISY) ? GP_NOISY : GP_EXACT, form_at(gp, 0));
  g_autofree double *x = g_new0(double, problem.size);
  first_start(&problem, x);
  gp_problem_place(&problem, x, 1);
  memcpy(parameters, problem.parameters, gp->parameter_count * sizeof(double));
  gp_problem_clear(&problem);
}

static bool has_free_axis(const GpProblem *problem) {
  for (size_t axis = 0; axis < problem->size; axis++)
    if (problem->lower[axis] < problem->upper[axis])
      return true;
  return false;
}

static void run_job(size_t index, unsigned worker, void *user) {
  Job *job = &((Fit *)user)->jobs[index];
  GpWorkspace *workspace = &((Fit *)user)->workspaces[worker];
  GpProblem *problem = &job->problem;
  const TdSurrogateTask *task = problem->gp->task;
  g_autofree double *x = g_new0(double, problem->size);
  gp_workspace_use(workspace, problem);
  if (job->start == WARM_START)
    warm_start(problem, problem->output->fitted[job->hypothesis], x);
  else if (job->start)
    random_start(workspace, job->start, x);
  else
    first_start(problem, x);
  double count = (double)problem->output->sites.count;
  TdMinimization search = dense_search(task, problem->size, count);
  bool choosing = count_forms(problem->gp, problem->output) > 1;
  bool smooth = choosing && problem->form.kind == TD_RADIAL_SQUARED_EXPONENTIAL;
  if (choosing) {
    search.value_tolerance = ROUGH_GAIN / count;
    search.gradient_tolerance = sqrt(ROUGH_GAIN) / count;
    search.most_evaluations = (size_t)(job->start == WARM_START ? 1 : 2) * ROUGH_EVALUATIONS;
  }
  if (smooth && !problem->form.additive && job->start == 0 && job->hypothesis == GP_EXACT)
    for (size_t input = 0; input < task->input_count; input++)
      x[input] += SMOOTH_LOG_STRETCH;
  search.evaluate = gp_objective;
  search.user = workspace;
  search.lower = problem->lower;
  search.upper = problem->upper;
  if (has_free_axis(problem))
    td_minimize(&search, x);
  job->value = count * gp_objective(x, NULL, workspace) + smooth * EVIDENCE_FOR_SMOOTH +
               problem->form.additive * EVIDENCE_FOR_ADDITIVE;
}

/* By default, fewer where each is costly and the likelihood has fewer peaks. */
static size_t count_starts(const Gp *gp, const GpOutput *output) {
  const TdSetting *starts = &gp->settings[GP_STARTS];
  if (starts->values)
    return (size_t)starts->values[0];
  return count_forms(gp, output) > 1 ? 1 : CLAMP(2000 / output->sites.count, 2, gp->task->priors ? 5U : 10U);
}

static void add_job(GArray *jobs, const Gp *gp, const GpOutput *output, GpHypothesis hypothesis, size_t form,
                    size_t start) {
  Job job = {.hypothesis = hypothesis, .start = start};
  gp_problem_init(&job.problem, gp, output, hypothesis, form_at(gp, form));
  g_array_append_val(jobs, job);
}

static bool can_learn(const Gp *gp, const GpOutput *output) {
  const TdSetting *settings = gp->settings;
  bool noise_is_known = settings[GP_NOISE].values || settings[GP_NOISE].choice == GP_NOISE_NONE;
  if (settings[GP_LENGTH].values && settings[GP_VARIANCE].values && noise_is_known)
    return false;
  /* Equal values would tell a search that there is nothing left to find. */
  return output->sites.count > 1 && !(gp->task->priors && output->scale.constant);
}

/* Refines the hypothesis in use and the other one. Where kernels are chosen, the other hypothesis and each other kernel
 * take turns instead. The turn is drawn from the values, so it differs between fits but needs no state. */
static void add_warm_jobs(GArray *jobs, const Gp *gp, const GpOutput *output, TdFitEffort effort) {
  size_t forms = count_forms(gp, output);
  size_t form = form_index(output->fitted[output->chosen]) % forms;
  uint64_t bits = 0;
  memcpy(&bits, &output->scale.mean, sizeof bits);
  TdRandom random = td_random_stream(gp->task->seed, bits, "gp rival");
  size_t turn = forms > 1 ? td_random_below(&random, forms + output->sites.count / (size_t)RIVAL_ROWS) : 0;
  for (GpHypothesis hypothesis = 0; hypothesis < GP_HYPOTHESES; hypothesis++)
    if (allows(gp, output, hypothesis) && (hypothesis == output->chosen || turn == 0 || effort == TD_FIT_FULL))
      add_job(jobs, gp, output, hypothesis, form, WARM_START);
  if (turn > 0 && turn < forms)
    add_job(jobs, gp, output, output->chosen, (form + turn) % forms, WARM_START);
}

static void add_jobs(GArray *jobs, const Gp *gp, const GpOutput *output, TdFitEffort effort) {
  bool warm = output->chosen != GP_HYPOTHESES;
  if (warm)
    add_warm_jobs(jobs, gp, output, effort);
  size_t forms = count_forms(gp, output);
  size_t starts = warm && effort == TD_FIT_QUICK ? 0 : count_starts(gp, output);
  for (GpHypothesis hypothesis = 0; hypothesis < GP_HYPOTHESES; hypothesis++) {
    for (size_t start = 0; allows(gp, output, hypothesis) && start < starts * forms; start++) {
      add_job(jobs, gp, output, hypothesis, start % forms, start / forms);
      if (!has_free_axis(&g_array_index(jobs, Job, jobs->len - 1).problem))
        break;
    }
  }
}

/* The best job of each hypothesis wins, and the earlier on a tie. */
static void choose(const Gp *gp, GpOutput *output, const Job *jobs, size_t count) {
  double best[GP_HYPOTHESES] = {INFINITY, INFINITY};
  for (size_t index = 0; index < count; index++) {
    const Job *job = &jobs[index];
    if (!(job->value < best[job->hypothesis]))
      continue;
    best[job->hypothesis] = job->value;
    memcpy(output->fitted[job->hypothesis], job->problem.parameters, gp->parameter_count * sizeof(double));
  }
  if (best[GP_NOISY] + EVIDENCE_FOR_NOISE < best[GP_EXACT])
    output->chosen = GP_NOISY;
  else
    output->chosen = isfinite(best[GP_EXACT]) ? GP_EXACT : GP_HYPOTHESES;
}

void gp_learn(Gp *gp, TdFitEffort effort) {
  size_t outputs = gp->task->output_count;
  g_autoptr(GArray) jobs = g_array_new(FALSE, FALSE, sizeof(Job));
  g_autofree size_t *first_jobs = g_new0(size_t, outputs + 1);
  size_t largest = 0;
  for (size_t output = 0; output < outputs; output++) {
    if (can_learn(gp, &gp->outputs[output]))
      add_jobs(jobs, gp, &gp->outputs[output], effort);
    first_jobs[output + 1] = jobs->len;
    largest = MAX(largest, gp->outputs[output].sites.count);
  }
  unsigned threads = dense_threads(gp->task, largest, 10.0 * jobs->len, 2);
  Fit fit = {(Job *)(void *)jobs->data, g_new0(GpWorkspace, threads)};
  td_parallel_for(threads, jobs->len, run_job, &fit);
  for (size_t output = 0; output < outputs; output++) {
    size_t count = first_jobs[output + 1] - first_jobs[output];
    choose(gp, &gp->outputs[output], count ? fit.jobs + first_jobs[output] : NULL, count);
  }
  for (size_t job = 0; job < jobs->len; job++)
    gp_problem_clear(&fit.jobs[job].problem);
  for (unsigned worker = 0; worker < threads; worker++)
    gp_workspace_clear(&fit.workspaces[worker]);
  g_free(fit.workspaces);
}
