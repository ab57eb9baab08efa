/* The fit: a bounded search from each start, for each output and hypothesis about its noise, all in one parallel loop.
 */
#include "plugins/gp/likelihood.h"

#include <math.h>

#define FIRST_LENGTH 0.5
#define FIRST_RATIO 1e-4
/* `noise = auto` interpolates unless noise raises the log likelihood by this much. */
#define EVIDENCE_FOR_NOISE 1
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

static void first_start(const GpProblem *problem, double *x) {
  size_t inputs = problem->gp->task->input_count;
  for (size_t input = 0; input < inputs; input++)
    x[input] = problem->gp->task->priors ? gp_prior(problem->gp, input).centre : td_portable_log(FIRST_LENGTH);
  double noise = CLAMP(FIRST_RATIO, problem->noise.lower, problem->noise.upper);
  x[inputs] = noise > 0 ? td_portable_log(noise / CLAMP(1, problem->signal.lower, problem->signal.upper)) : 0;
}

static void warm_start(const GpProblem *problem, const double *parameters, double *x) {
  size_t inputs = problem->gp->task->input_count;
  for (size_t input = 0; input < inputs; input++) {
    double width = dense_input_width(&problem->gp->task->inputs[input]);
    x[input] = -0.5 * td_portable_log(parameters[GP_WEIGHTS + input] * width * width);
  }
  x[inputs] = td_portable_log(parameters[GP_RATIO]);
}

/* The best of a few draws from the priors, also in a plain fit: over most of the bounds the likelihood is flat, and a
 * start there is wasted. A search refits often, and tries other starts each time. */
static void random_start(GpWorkspace *workspace, size_t start, double *x) {
  const GpProblem *problem = workspace->problem;
  const TdSurrogateTask *task = problem->gp->task;
  size_t size = task->input_count + 1;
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
  gp_problem_init(&problem, gp, output, allows(gp, output, GP_NOISY) ? GP_NOISY : GP_EXACT);
  g_autofree double *x = g_new(double, gp->task->input_count + 1);
  first_start(&problem, x);
  gp_problem_place(&problem, x, 1);
  memcpy(parameters, problem.parameters, gp->parameter_count * sizeof(double));
  gp_problem_clear(&problem);
}

static bool has_free_axis(const GpProblem *problem) {
  for (size_t axis = 0; axis <= problem->gp->task->input_count; axis++)
    if (problem->lower[axis] < problem->upper[axis])
      return true;
  return false;
}

static void run_job(size_t index, unsigned worker, void *user) {
  Job *job = &((Fit *)user)->jobs[index];
  GpWorkspace *workspace = &((Fit *)user)->workspaces[worker];
  GpProblem *problem = &job->problem;
  const TdSurrogateTask *task = problem->gp->task;
  g_autofree double *x = g_new(double, task->input_count + 1);
  gp_workspace_use(workspace, problem);
  if (job->start == WARM_START)
    warm_start(problem, problem->output->fitted[job->hypothesis], x);
  else if (job->start)
    random_start(workspace, job->start, x);
  else
    first_start(problem, x);
  double count = (double)problem->output->sites.count;
  TdMinimization search = dense_search(task, task->input_count + 1, count);
  search.evaluate = gp_objective;
  search.user = workspace;
  search.lower = problem->lower;
  search.upper = problem->upper;
  if (has_free_axis(problem))
    td_minimize(&search, x);
  job->value = count * gp_objective(x, NULL, workspace);
}

/* By default, fewer where each is costly and the likelihood has fewer peaks. */
static size_t count_starts(const Gp *gp, const GpOutput *output) {
  const TdSetting *starts = &gp->settings[GP_STARTS];
  return starts->values ? (size_t)starts->values[0] : CLAMP(2000 / output->sites.count, 2, gp->task->priors ? 5U : 10U);
}

static void add_job(GArray *jobs, const Gp *gp, const GpOutput *output, GpHypothesis hypothesis, size_t start) {
  Job job = {.hypothesis = hypothesis, .start = start};
  gp_problem_init(&job.problem, gp, output, hypothesis);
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

static void add_jobs(GArray *jobs, const Gp *gp, const GpOutput *output, TdFitEffort effort) {
  bool warm = output->chosen != GP_HYPOTHESES;
  size_t starts = warm && effort == TD_FIT_QUICK ? 0 : count_starts(gp, output);
  for (GpHypothesis hypothesis = 0; hypothesis < GP_HYPOTHESES; hypothesis++) {
    if (!allows(gp, output, hypothesis))
      continue;
    if (warm)
      add_job(jobs, gp, output, hypothesis, WARM_START);
    for (size_t start = 0; start < starts; start++) {
      add_job(jobs, gp, output, hypothesis, start);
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
