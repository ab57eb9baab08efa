#include "plugins/dense_lmc/likelihood.h"

#include "plugins/dense_lmc/rows.h"
#include <math.h>

/* Bounds, for standardised outputs. */
#define MOST_LOADING 30
#define MOST_VARIANCE 1e6
#define LEAST_NOISE 1e-6

static const DensePrior vague_prior = {0, 3, false};

static void set_axis(LmcProblem *problem, size_t index, double given, LmcAxis axis, double lower, double upper) {
  bool fixed = !isnan(given);
  problem->axes[index] = fixed ? (LmcAxis){.fixed = true, .origin = given} : axis;
  problem->lower[index] = fixed ? 0 : axis.logarithmic ? log(lower) : lower;
  problem->upper[index] = fixed ? 0 : axis.logarithmic ? log(upper) : upper;
}

/* A vector of lengths has one for each latent, which serves all the inputs. */
static void set_length_axes(LmcProblem *problem, size_t latent) {
  const TdSurrogateTask *task = problem->lmc->task;
  const TdSetting *setting = &problem->lmc->settings[LMC_LENGTH];
  for (size_t input = 0; input < task->input_count; input++) {
    double width = dense_input_width(&task->inputs[input]);
    double given = dense_given(setting, latent, setting->shape.rank == 2 ? input : latent);
    set_axis(problem, latent * task->input_count + input, isnan(given) && width == 0 ? 0 : given,
             (LmcAxis){.logarithmic = true, .unit = width, .prior = dense_length_prior(task, input)},
             DENSE_LEAST_LENGTH, DENSE_MOST_LENGTH);
  }
}

/* Only W · √variance counts, so the variance is learned only if W is given. */
static void set_mixing_axes(LmcProblem *problem, size_t latent) {
  const Lmc *lmc = problem->lmc;
  double variance = dense_given(&lmc->settings[LMC_VARIANCE], 0, latent);
  if (isnan(variance) && !lmc->settings[LMC_W].values)
    variance = 1;
  double squares = 0;
  for (size_t output = 0; output < lmc->task->output_count; output++) {
    double sd = lmc->cells.scales[output].sd;
    double given = dense_given(&lmc->settings[LMC_W], output, latent);
    squares += given * given / (sd * sd);
    set_axis(problem, lmc->firsts[LMC_W] + output * lmc->latents + latent, given,
             (LmcAxis){.unit = sd / sqrt(variance), .prior = vague_prior}, -MOST_LOADING, MOST_LOADING);
  }
  set_axis(problem, lmc->firsts[LMC_VARIANCE] + latent, variance,
           (LmcAxis){.logarithmic = true, .unit = squares > 0 ? 1 / squares : 1, .prior = vague_prior},
           1 / MOST_VARIANCE, MOST_VARIANCE);
}

void lmc_problem_init(LmcProblem *problem, const Lmc *lmc) {
  size_t count = lmc->firsts[LMC_PARTS];
  *problem = (LmcProblem){lmc, g_new0(LmcAxis, count), g_new(double, count), g_new(double, count)};
  for (size_t latent = 0; latent < lmc->latents; latent++) {
    set_length_axes(problem, latent);
    set_mixing_axes(problem, latent);
  }
  for (size_t output = 0; output < lmc->task->output_count; output++) {
    DenseScale scale = lmc->cells.scales[output];
    set_axis(problem, lmc->firsts[LMC_OFFSET] + output, dense_given(&lmc->settings[LMC_OFFSET], 0, output),
             (LmcAxis){.origin = scale.mean, .unit = scale.sd, .prior = vague_prior}, -INFINITY, INFINITY);
    set_axis(problem, lmc->firsts[LMC_NOISE] + output, dense_given(&lmc->settings[LMC_NOISE], 0, output),
             (LmcAxis){.logarithmic = true, .unit = scale.sd * scale.sd, .prior = dense_noise_prior()}, LEAST_NOISE,
             MOST_VARIANCE);
  }
}

void lmc_problem_clear(LmcProblem *problem) {
  g_free(problem->axes);
  g_free(problem->lower);
  g_free(problem->upper);
}

void lmc_to_parameters(const LmcProblem *problem, const double *x, double *parameters) {
  for (size_t index = 0; index < problem->lmc->firsts[LMC_PARTS]; index++) {
    const LmcAxis *axis = &problem->axes[index];
    parameters[index] = axis->origin + axis->unit * (axis->logarithmic ? exp(x[index]) : x[index]);
  }
}

void lmc_to_coordinates(const LmcProblem *problem, const double *parameters, double *x) {
  for (size_t index = 0; index < problem->lmc->firsts[LMC_PARTS]; index++) {
    const LmcAxis *axis = &problem->axes[index];
    double scaled = axis->fixed ? 0 : (parameters[index] - axis->origin) / axis->unit;
    x[index] = axis->logarithmic ? log(scaled) : scaled;
  }
}

void lmc_workspace_clear(LmcWorkspace *workspace) {
  lmc_system_clear(&workspace->system);
  td_symmetric_clear(&workspace->correlations);
  td_symmetric_clear(&workspace->slopes);
}

/* With G = K⁻¹ - aaᵀ in place of the factor, the objective changes by ½ tr(G ∂K). This latent's part of K is b bᵀ ∘ R
 * for its loadings b, so the derivative in b is (G ∘ R) b. `slopes` are in the log lengths, and else the values. */
static void differentiate_latent(LmcWorkspace *workspace, size_t latent, double *slopes) {
  const Lmc *lmc = workspace->problem->lmc;
  const LmcSystem *system = &workspace->system;
  const TdSites *sites = &lmc->cells.sites;
  const TdSymmetric *adjoint = &system->factor.matrix;
  const double *loadings = system->readings.loadings + latent * sites->stride;
  TdRadial radial = lmc_radial(lmc, system, latent);
  td_radial_matrix(&radial, sites, 0, &workspace->correlations, &workspace->slopes);
  g_autoptr(Blocks) by_loadings = td_blocks_new(sites->count);
  for (size_t cell = 0; cell < sites->count; cell++) {
    size_t start = td_block_start(cell);
    size_t length = td_padded(sites->count) - start;
    double *products = workspace->correlations.values + cell * workspace->correlations.stride;
    memset(products + start, 0, (cell - start) * sizeof(double));
    products[cell] /= 2;
    row_multiply(length, 1, adjoint->values + cell * adjoint->stride + start, products + start);
    row_add_multiple(length, loadings[cell], products + start, by_loadings + start);
    by_loadings[cell] += td_padded_dot(length, products + start, loadings + start);
    row_multiply(length, loadings[cell], loadings + start,
                 workspace->slopes.values + cell * workspace->slopes.stride + start);
  }
  td_radial_length_gradient(&radial, sites, &workspace->slopes, adjoint, slopes + latent * radial.dimensions);
  double variance = system->parameters[lmc->firsts[LMC_VARIANCE] + latent];
  for (size_t cell = 0; cell < sites->count; cell++) {
    size_t output = lmc->cells.outputs[cell];
    slopes[lmc->firsts[LMC_W] + output * lmc->latents + latent] +=
        by_loadings[cell] * system->scalings[output] * sqrt(variance);
    slopes[lmc->firsts[LMC_VARIANCE] + latent] += by_loadings[cell] * loadings[cell] / (2 * variance);
  }
}

static void differentiate(LmcWorkspace *workspace, double *gradient) {
  const Lmc *lmc = workspace->problem->lmc;
  LmcSystem *system = &workspace->system;
  TdSymmetric *adjoint = &system->factor.matrix;
  memset(gradient, 0, lmc->firsts[LMC_PARTS] * sizeof(double));
  td_cholesky_invert(adjoint);
  td_symmetric_subtract_gram(adjoint, 1, system->coefficients, 0);
  for (size_t latent = 0; latent < lmc->latents; latent++)
    differentiate_latent(workspace, latent, gradient);
  for (size_t cell = 0; cell < adjoint->size; cell++) {
    size_t output = lmc->cells.outputs[cell];
    double scaling = system->scalings[output];
    gradient[lmc->firsts[LMC_OFFSET] + output] -= scaling * system->coefficients[cell];
    gradient[lmc->firsts[LMC_NOISE] + output] +=
        0.5 * scaling * scaling * adjoint->values[cell * adjoint->stride + cell];
  }
  for (size_t index = lmc->firsts[LMC_LENGTH + 1]; index < lmc->firsts[LMC_PARTS]; index++) {
    const LmcAxis *axis = &workspace->problem->axes[index];
    gradient[index] *= axis->logarithmic ? system->parameters[index] : axis->unit;
  }
}

double lmc_objective(const double *x, double *gradient, void *user) {
  LmcWorkspace *workspace = user;
  const LmcProblem *problem = workspace->problem;
  const Lmc *lmc = problem->lmc;
  g_autofree double *parameters = g_new(double, lmc->firsts[LMC_PARTS]);
  lmc_to_parameters(problem, x, parameters);
  workspace->system.factor.matrix.lapack = true;
  if (!lmc_solve(lmc, &workspace->system, parameters, NULL))
    return INFINITY;
  differentiate(workspace, gradient);
  /* That of the standardised outputs, so that tolerances do not depend on the units. */
  double value = -workspace->system.log_likelihood;
  for (size_t output = 0; output < lmc->task->output_count; output++)
    value -= (double)lmc->cells.scales[output].count * log(lmc->cells.scales[output].sd);
  double count = (double)lmc->cells.sites.count;
  for (size_t index = 0; index < lmc->firsts[LMC_PARTS]; index++) {
    const LmcAxis *axis = &problem->axes[index];
    if (lmc->task->priors && !axis->fixed)
      value += dense_penalty(axis->prior, x[index], &gradient[index]);
    gradient[index] = axis->fixed ? 0 : gradient[index] / count;
  }
  return value / count;
}
