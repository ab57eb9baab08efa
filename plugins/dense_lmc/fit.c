#include "plugins/dense_lmc/likelihood.h"

#include <math.h>
#include <tidings/components.h>

#define FIRST_NOISE 0.05
/* A search with more cells than this refits only when they have grown by this factor, as each fit is O(cells³). */
#define FEW_CELLS 100
#define REFIT_GROWTH 1.2

static bool learns(const LmcProblem *problem, size_t first, size_t end) {
  while (first < end && problem->axes[first].fixed)
    first++;
  return first < end;
}

/* W starts at the principal loadings. The lengths run from long for the first latent to short for the last. */
static void first_start(const LmcProblem *problem, const TdObservations *observations, double *x) {
  const Lmc *lmc = problem->lmc;
  size_t inputs = lmc->task->input_count;
  size_t outputs = lmc->task->output_count;
  memset(x, 0, lmc->firsts[LMC_PARTS] * sizeof(double));
  for (size_t index = 0; index < lmc->latents * inputs; index++) {
    size_t latent = index / inputs;
    x[index] = problem->axes[index].prior.centre + 0.5 - ((double)latent + 0.5) / (double)lmc->latents;
  }
  double *loadings = x + lmc->firsts[LMC_W];
  if (learns(problem, lmc->firsts[LMC_W], lmc->firsts[LMC_W + 1])) {
    g_autofree double *square = g_new0(double, outputs *outputs);
    g_autofree double *standardised = g_new(double, observations->count *outputs + 1);
    for (size_t cell = 0; cell < observations->count * outputs; cell++) {
      const DenseScale *scale = &lmc->cells.scales[cell % outputs];
      standardised[cell] = (observations->values[cell] - scale->mean) / scale->sd;
    }
    td_components(standardised, observations->count, outputs, lmc->latents, square, loadings);
  }
  for (size_t output = 0; output < outputs; output++)
    x[lmc->firsts[LMC_NOISE] + output] = log(FIRST_NOISE);
}

void lmc_start_parameters(const Lmc *lmc, const TdObservations *observations, double *parameters) {
  LmcProblem problem;
  lmc_problem_init(&problem, lmc);
  first_start(&problem, observations, parameters);
  lmc_to_parameters(&problem, parameters, parameters);
  lmc_problem_clear(&problem);
}

typedef struct {
  LmcProblem problem;
  double *points; /* [start][coordinate] */
  double *values;
} Fit;

static void run_start(size_t start, G_GNUC_UNUSED unsigned worker, void *user) {
  Fit *fit = user;
  const Lmc *lmc = fit->problem.lmc;
  LmcWorkspace workspace = {.problem = &fit->problem};
  TdMinimization search = dense_search(lmc->task, lmc->firsts[LMC_PARTS], (double)lmc->cells.sites.count);
  search.evaluate = lmc_objective;
  search.user = &workspace;
  search.lower = fit->problem.lower;
  search.upper = fit->problem.upper;
  fit->values[start] = td_minimize(&search, fit->points + start * search.size).value;
  lmc_workspace_clear(&workspace);
}

/* The first start, then others like it with random lengths, then the last fit's result if there is one. */
static void place_starts(const Fit *fit, const TdObservations *observations, size_t fresh) {
  const Lmc *lmc = fit->problem.lmc;
  size_t size = lmc->firsts[LMC_PARTS];
  if (fresh)
    first_start(&fit->problem, observations, fit->points);
  for (size_t start = 1; start < fresh; start++) {
    double *x = memcpy(fit->points + start * size, fit->points, size * sizeof(double));
    TdRandom random = td_random_stream(lmc->task->seed, start, "dense_lmc");
    for (size_t index = 0; index < lmc->firsts[LMC_LENGTH + 1]; index++)
      x[index] += td_random_normal(&random);
  }
  if (lmc->state[0] > 0)
    lmc_to_coordinates(&fit->problem, lmc->state + 1, fit->points + fresh * size);
}

static bool is_due(const Lmc *lmc) {
  double cells = (double)lmc->cells.sites.count;
  double last = lmc->state[0];
  return cells > 1 && (!lmc->task->priors || cells <= FEW_CELLS || cells < last || cells >= REFIT_GROWTH * last);
}

static void search_starts(Lmc *lmc, Fit *fit, const TdObservations *observations, TdFitEffort effort) {
  size_t size = lmc->firsts[LMC_PARTS];
  size_t cells = lmc->cells.sites.count;
  bool warm = lmc->state[0] > 0;
  const double *given = lmc->settings[LMC_STARTS].values;
  size_t fresh = warm && effort == TD_FIT_QUICK ? 0 : given ? (size_t)*given : CLAMP(1200 / cells, 1, 3);
  size_t starts = fresh + warm;
  g_autofree double *room = g_new0(double, starts *(size + 1));
  fit->points = room;
  fit->values = room + starts * size;
  place_starts(fit, observations, fresh);
  td_parallel_for(dense_threads(lmc->task, cells, 10.0 * (double)starts, 3), starts, run_start, fit);
  double best = INFINITY;
  for (size_t start = 0; start < starts; start++) {
    if (!(fit->values[start] < best))
      continue;
    best = fit->values[start];
    lmc->state[0] = (double)cells;
    lmc_to_parameters(&fit->problem, fit->points + start * size, lmc->state + 1);
  }
}

void lmc_learn(Lmc *lmc, const TdObservations *observations, TdFitEffort effort) {
  Fit fit = {0};
  lmc_problem_init(&fit.problem, lmc);
  if (is_due(lmc) && learns(&fit.problem, 0, lmc->firsts[LMC_PARTS]))
    search_starts(lmc, &fit, observations, effort);
  lmc_problem_clear(&fit.problem);
}
