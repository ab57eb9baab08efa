#include "plugins/gp/likelihood.h"

#include <math.h>

static const GpRange length_range = {DENSE_LEAST_LENGTH, DENSE_MOST_LENGTH};
static const GpRange signal_range = {1e-3, 1e3};
static const GpRange share_odds_range = {1e-8, 1e8};
static const GpRange sharpness_range = {1e-2, 1e5};

/* A search allows longer lengths and a larger signal: an input can then drop out, and the GP be nearly a polynomial. */
#define SEARCH_LENGTH 1e4
#define SEARCH_SIGNAL 1e7

/* In a search, the signal variance has the prior that this many standardised observations would give. */
#define PRIOR_OBSERVATIONS 1

DensePrior gp_prior(const Gp *gp, size_t axis) {
  size_t inputs = gp->task->input_count;
  if (axis == inputs + GP_AXIS_SHARE)
    return (DensePrior){.centre = 0, .sd = 3};
  if (axis == inputs + GP_AXIS_SHARPNESS) /* One input alone spans 1 / inputs of a typical squared distance. */
    return (DensePrior){.centre = td_portable_log((double)inputs), .sd = 2};
  return axis == inputs + GP_AXIS_RATIO ? dense_noise_prior() : dense_length_prior(gp->task, axis);
}

static GpRange given_or(const GpProblem *problem, size_t option, GpRange range) {
  double sd = problem->output->scale.sd;
  double given = dense_given(&problem->gp->settings[option], 0, problem->output->index) / (sd * sd);
  return isnan(given) ? range : (GpRange){given, given};
}

static void set_bounds(GpProblem *problem, size_t axis, bool free, GpRange range) {
  problem->lower[axis] = free ? td_portable_log(range.lower) : 0;
  problem->upper[axis] = free ? td_portable_log(range.upper) : 0;
}

void gp_problem_init(GpProblem *problem, const Gp *gp, const GpOutput *output, GpHypothesis hypothesis, GpForm form) {
  size_t inputs = gp->task->input_count;
  size_t size = inputs + (form.additive ? GP_EXTRA_AXES : 1);
  *problem = (GpProblem){gp,
                         output,
                         form,
                         size,
                         .lower = g_new(double, size),
                         .upper = g_new(double, size),
                         .parameters = g_new0(double, gp->parameter_count)};
  /* The signal must be able to span the distance from a given mean to the data. */
  double offset = (dense_given(&gp->settings[GP_MEAN], 0, output->index) - output->scale.mean) / output->scale.sd;
  double reach = isnan(offset) ? 1 : 1 + offset * offset;
  problem->signal =
      given_or(problem, GP_VARIANCE,
               (GpRange){signal_range.lower, reach * (gp->task->priors ? SEARCH_SIGNAL : signal_range.upper)});
  if (hypothesis == GP_NOISY)
    problem->noise = given_or(problem, GP_NOISE, (GpRange){gp->settings[GP_LEAST_NOISE].values[0], 1});
  for (size_t input = 0; input < inputs; input++)
    set_bounds(problem, input, !gp->settings[GP_LENGTH].values && dense_input_width(&gp->task->inputs[input]) > 0,
               gp->task->priors ? (GpRange){length_range.lower, SEARCH_LENGTH} : length_range);
  set_bounds(problem, inputs, problem->noise.upper > 0,
             (GpRange){problem->noise.lower / problem->signal.upper, problem->noise.upper / problem->signal.lower});
  if (!form.additive)
    return;
  set_bounds(problem, inputs + GP_AXIS_SHARE, true, share_odds_range);
  set_bounds(problem, inputs + GP_AXIS_SHARPNESS, true, sharpness_range);
}

void gp_problem_clear(GpProblem *problem) {
  g_free(problem->lower);
  g_free(problem->upper);
  g_free(problem->parameters);
}

static void place_signal(GpProblem *problem, double signal) {
  double sd = problem->output->scale.sd;
  double given = dense_given(&problem->gp->settings[GP_VARIANCE], 0, problem->output->index);
  problem->parameters[GP_SIGNAL] = isnan(given) ? signal * sd * sd : given;
}

void gp_problem_place(GpProblem *problem, const double *x, double signal) {
  const Gp *gp = problem->gp;
  size_t inputs = gp->task->input_count;
  for (size_t input = 0; input < inputs; input++) {
    double length = dense_given(&gp->settings[GP_LENGTH], problem->output->index, input);
    if (isnan(length))
      length = dense_input_width(&gp->task->inputs[input]) * td_portable_exp(x[input]);
    problem->parameters[GP_WEIGHTS + input] = length > 0 ? 1 / (length * length) : 0;
  }
  /* Given values are used to the bit, so that the factor outlasts changes in the data's scale. */
  double given_ratio = dense_given(&gp->settings[GP_NOISE], 0, problem->output->index) /
                       dense_given(&gp->settings[GP_VARIANCE], 0, problem->output->index);
  problem->parameters[GP_RATIO] = problem->noise.upper == 0 ? 0
                                  : isnan(given_ratio)      ? td_portable_exp(x[inputs])
                                                            : given_ratio;
  problem->parameters[GP_KIND] = problem->form.kind;
  if (problem->form.additive) {
    problem->parameters[GP_SHARE] = 1 / (1 + td_portable_exp(-x[inputs + GP_AXIS_SHARE]));
    problem->parameters[GP_SHARPNESS] = td_portable_exp(x[inputs + GP_AXIS_SHARPNESS]);
  }
  place_signal(problem, signal);
}

void gp_workspace_use(GpWorkspace *workspace, GpProblem *problem) {
  workspace->problem = problem;
  workspace->factor.matrix.lapack = !problem->gp->settings[GP_PORTABLE].choice;
  g_aligned_free(workspace->vectors);
  workspace->vectors = td_blocks_new(2 * td_padded(problem->output->sites.count));
}

void gp_workspace_clear(GpWorkspace *workspace) {
  td_symmetric_clear(&workspace->factor.matrix);
  td_symmetric_clear(&workspace->slopes);
  g_aligned_free(workspace->vectors);
}

/* The signal variance nearest to `best` that keeps both it and the noise in range.
 * Sets `tied` if the noise's range holds it, so that it moves against the ratio. */
static double allowed_signal(const GpProblem *problem, double best, bool *tied) {
  const double slack = 1 + 1e-9; /* Where both ranges end together, only the noise's lets the ratio move. */
  double ratio = problem->parameters[GP_RATIO];
  GpRange signal = problem->signal;
  double untied = CLAMP(best, signal.lower, signal.upper);
  *tied = false;
  if (ratio == 0 || signal.lower == signal.upper)
    return untied;
  GpRange by_noise = {problem->noise.lower / ratio, problem->noise.upper / ratio};
  *tied = (best < by_noise.lower && signal.lower < by_noise.lower * slack) ||
          (best > by_noise.upper && by_noise.upper < signal.upper * slack);
  return *tied ? CLAMP(best, by_noise.lower, by_noise.upper) : untied;
}

/* ½ tr((K⁻¹ - aaᵀ / signal) ∂K), for the coefficients a, which this overwrites. */
static void differentiate(GpWorkspace *workspace, double signal, double *coefficients, double *gradient) {
  const GpProblem *problem = workspace->problem;
  const TdSites *sites = &problem->output->sites;
  TdSymmetric *matrix = &workspace->factor.matrix;
  size_t inputs = problem->gp->task->input_count;
  GpKernel kernel = gp_kernel(problem->gp, problem->parameters);
  double scale = 1 / sqrt(signal);
  for (size_t site = 0; site < sites->count; site++)
    coefficients[site] *= scale;
  td_cholesky_invert(matrix);
  td_symmetric_subtract_gram(matrix, 1, coefficients, 0);
  gp_kernel_gradient(&kernel, sites, &workspace->slopes, matrix, gradient, gradient + inputs + GP_AXIS_SHARE,
                     gradient + inputs + GP_AXIS_SHARPNESS);
  double trace = 0;
  for (size_t site = 0; site < sites->count; site++)
    trace += matrix->values[site * matrix->stride + site];
  gradient[inputs + GP_AXIS_RATIO] = 0.5 * problem->parameters[GP_RATIO] * trace;
}

static double add_priors(const GpProblem *problem, const double *x, double *gradient) {
  double penalty = 0;
  for (size_t axis = 0; axis < problem->size; axis++) {
    bool is_ratio = axis == problem->gp->task->input_count;
    if (is_ratio ? problem->noise.lower == problem->noise.upper : problem->lower[axis] == problem->upper[axis])
      continue;
    penalty += dense_penalty(gp_prior(problem->gp, axis), x[axis], gradient ? &gradient[axis] : NULL);
  }
  return penalty;
}

double gp_objective(const double *x, double *gradient, void *user) {
  GpWorkspace *workspace = user;
  GpProblem *problem = workspace->problem;
  const Gp *gp = problem->gp;
  size_t inputs = gp->task->input_count;
  size_t count = problem->output->sites.count;
  gp_problem_place(problem, x, 1);
  if (!gp_factor(gp, problem->output, problem->parameters, 0, &workspace->factor, gradient ? &workspace->slopes : NULL))
    return INFINITY;
  double *coefficients = workspace->vectors;
  GpSolution solution =
      gp_solve(gp, problem->output, &workspace->factor.matrix, coefficients, coefficients + td_padded(count));
  double pretended = gp->task->priors ? PRIOR_OBSERVATIONS : 0;
  double weight = (double)count + pretended;
  double quadratic = solution.quadratic + pretended;
  bool tied = false;
  double signal = allowed_signal(problem, quadratic / weight, &tied);
  place_signal(problem, signal);
  double value = 0.5 * (quadratic / signal + weight * td_portable_log(signal) +
                        td_cholesky_log_determinant(&workspace->factor.matrix) + (double)count * TD_LOG_TWO_PI);
  if (gradient) {
    differentiate(workspace, signal, coefficients, gradient);
    gradient[inputs] -= tied ? 0.5 * (weight - quadratic / signal) : 0;
  }
  if (gp->task->priors)
    value += add_priors(problem, x, gradient);
  for (size_t axis = 0; gradient && axis < problem->size; axis++)
    gradient[axis] = problem->lower[axis] < problem->upper[axis] ? gradient[axis] / (double)count : 0;
  return value / (double)count;
}
