/* The surrogate's descriptor: its options, its life and its state. */
#include "plugins/dense_lmc/lmc.h"

#include <math.h>

#define USUAL_LATENTS 4
#define MOST_LATENTS 100

static const TdOption options[] = {
    [LMC_LENGTH] = {"length", TD_OPTION_POSITIVE, 2, .help = "Fixes each latent's length, or its length in each input"},
    [LMC_VARIANCE] = {"variance", TD_OPTION_POSITIVE, 1, .help = "Fixes each latent's variance"},
    [LMC_W] = {"W", TD_OPTION_NUMBER, 2, .help = "Fixes the mixing matrix, outputs by latents"},
    [LMC_OFFSET] = {"offset", TD_OPTION_NUMBER, 1, .help = "Fixes each output's constant mean"},
    [LMC_NOISE] = {"noise", TD_OPTION_NONNEGATIVE, 1, .help = "Fixes each output's noise variance"},
    [LMC_LATENTS] = {"latents", TD_OPTION_COUNT,
                     .help = "The hidden processes: by default one for each output, up to 4"},
    [LMC_KERNEL] = DENSE_KERNEL_OPTION("matern32"),
    [LMC_STARTS] = {"starts", TD_OPTION_COUNT, .help = "The starts of a fit: by default 3, or fewer past 400 cells"},
    {0}};

/* Unless it is given, from the first hyperparameter that shows it. */
static size_t count_latents(const TdSurrogateTask *task, const TdSetting *settings) {
  if (settings[LMC_LATENTS].values)
    return (size_t)settings[LMC_LATENTS].values[0];
  for (size_t part = LMC_LENGTH; part <= LMC_W; part++) {
    const TdShape *shape = &settings[part].shape;
    if (shape->rank)
      return shape->sizes[part == LMC_W ? shape->rank - 1 : 0];
  }
  return MIN(task->output_count, USUAL_LATENTS);
}

static bool check_settings(const TdSurrogateTask *task, const TdSetting *settings, size_t latents, TdFault *fault) {
  if (latents < 1 || latents > MOST_LATENTS)
    return td_fault(fault, "'latents' must be from 1 to %d", MOST_LATENTS);
  if (task->output_count > DENSE_MOST_SIZE)
    return td_fault(fault, "there are %zu outputs, and the limit is %d", task->output_count, DENSE_MOST_SIZE);
  const TdSetting *length = &settings[LMC_LENGTH];
  return (length->shape.rank == 2 ? dense_check_shape(length, latents, task->input_count, "latents × inputs", fault)
                                  : dense_check_shape(length, 1, latents, "one for each latent", fault)) &&
         dense_check_shape(&settings[LMC_VARIANCE], 1, latents, "one for each latent", fault) &&
         dense_check_shape(&settings[LMC_W], task->output_count, latents, "outputs × latents", fault) &&
         dense_check_shape(&settings[LMC_OFFSET], 1, task->output_count, "one for each output", fault) &&
         dense_check_shape(&settings[LMC_NOISE], 1, task->output_count, "one for each output", fault) &&
         dense_check_starts(&settings[LMC_STARTS], fault);
}

static TdShape part_shape(const Lmc *lmc, size_t part) {
  size_t inputs = lmc->task->input_count;
  size_t outputs = lmc->task->output_count;
  const TdShape shapes[LMC_PARTS] = {{inputs > 1 ? 2 : 1, {lmc->latents, inputs}},
                                     {1, {lmc->latents}},
                                     {2, {outputs, lmc->latents}},
                                     {1, {outputs}},
                                     {1, {outputs}}};
  return shapes[part];
}

static void *create(const TdSurrogateTask *task, const TdSettings *settings, TdFault *fault) {
  size_t latents = count_latents(task, settings->items);
  if (!check_settings(task, settings->items, latents, fault) || !dense_check_inputs(task, fault))
    return NULL;
  Lmc *lmc = g_new(Lmc, 1);
  *lmc = (Lmc){task, settings->items, dense_labels(task), .latents = latents, .system.merges = true};
  for (size_t part = 0; part < LMC_PARTS; part++) {
    TdShape shape = part_shape(lmc, part);
    lmc->firsts[part + 1] = lmc->firsts[part] + td_shape_count(&shape);
  }
  lmc->state = g_new0(double, 1 + lmc->firsts[LMC_PARTS]);
  return lmc;
}

static void destroy(void *surrogate) {
  Lmc *lmc = surrogate;
  lmc_cells_clear(&lmc->cells);
  lmc_system_clear(&lmc->system);
  lmc_projection_clear(&lmc->pool);
  g_free(lmc->state);
  g_free(lmc->labels);
  g_free(lmc);
}

/* Conditions on the gathered cells. */
static bool update(Lmc *lmc, const TdObservations *observations, bool changed, TdFault *fault) {
  LmcSystem *system = &lmc->system;
  size_t bytes = lmc->firsts[LMC_PARTS] * sizeof(double);
  g_autofree double *parameters = g_memdup2(lmc->state + 1, bytes);
  if (lmc->state[0] == 0)
    lmc_start_parameters(lmc, observations, parameters);
  bool extends = lmc->conditioned && memcmp(parameters, system->parameters, bytes) == 0;
  if (extends && !changed)
    return true;
  size_t kept = 0;
  double jitter = system->factor.jitter;
  g_autofree double *whitened = g_memdup2(system->whitened, system->readings.sites.count * sizeof(double));
  lmc->conditioned = lmc_solve(lmc, system, parameters, extends ? &kept : NULL);
  if (!lmc->conditioned)
    return td_fault(fault, "the likelihood is not finite; check the scale of any given hyperparameters");
  if (system->factor.jitter != jitter)
    kept = 0;
  lmc_update_pool(lmc, kept,
                  kept && kept == lmc->pool.rows && memcmp(whitened, system->whitened, kept * sizeof(double)) == 0);
  return true;
}

static bool condition(void *lmc, const TdObservations *observations, TdFault *fault) {
  bool changed = false;
  return lmc_gather(lmc, observations, &changed, fault) && update(lmc, observations, changed, fault);
}

static bool fit(void *lmc, const TdObservations *observations, TdFitEffort effort, TdFault *fault) {
  bool changed = false;
  if (!lmc_gather(lmc, observations, &changed, fault))
    return false;
  lmc_learn(lmc, observations, effort);
  return update(lmc, observations, changed, fault);
}

static size_t save(const void *surrogate, double *state) {
  const Lmc *lmc = surrogate;
  size_t count = 1 + lmc->firsts[LMC_PARTS];
  if (state)
    memcpy(state, lmc->state, count * sizeof(double));
  return count;
}

static bool restore(void *surrogate, size_t count, const double *state) {
  Lmc *lmc = surrogate;
  if (count != save(lmc, NULL) || state[0] < 0)
    return false;
  for (size_t index = 0; index < lmc->firsts[LMC_PARTS]; index++)
    if (state[1 + index] < 0 && (index < lmc->firsts[LMC_W] || index >= lmc->firsts[LMC_NOISE]))
      return false;
  memcpy(lmc->state, state, count * sizeof(double));
  return true;
}

static double log_likelihood(const void *lmc) {
  return ((const Lmc *)lmc)->system.log_likelihood;
}

static double noise(const void *surrogate, size_t output) {
  const Lmc *lmc = surrogate;
  return lmc->system.parameters[lmc->firsts[LMC_NOISE] + output];
}

static void hyperparameters(const void *surrogate, TdHyperparameterVisitor visit, void *user) {
  const Lmc *lmc = surrogate;
  g_autofree double *values = g_memdup2(lmc->system.parameters, lmc->firsts[LMC_PARTS] * sizeof(double));
  for (size_t index = 0; index < lmc->firsts[LMC_LENGTH + 1]; index++)
    values[index] = values[index] > 0 ? values[index] : INFINITY;
  for (size_t part = 0; part < LMC_PARTS; part++)
    visit(&(TdHyperparameter){TD_ALL_OUTPUTS, options[part].name, part_shape(lmc, part), values + lmc->firsts[part]},
          user);
  for (size_t output = 0; output < lmc->task->output_count; output++)
    values[output] = lmc->system.factor.jitter / (lmc->system.scalings[output] * lmc->system.scalings[output]);
  visit(&(TdHyperparameter){TD_ALL_OUTPUTS, "jitter", part_shape(lmc, LMC_NOISE), values}, user);
}

const TdSurrogateType lmc_type = {
    .descriptor = {sizeof lmc_type, TD_KIND_SURROGATE, "dense_lmc",
                   "Correlated outputs, mixed from a few hidden processes"},
    .options = options,
    .coupled = true,
    .gradients = true,
    .create = create,
    .destroy = destroy,
    .condition = condition,
    .fit = fit,
    .save = save,
    .restore = restore,
    .predict = lmc_predict,
    .draw = lmc_draw,
    .log_likelihood = log_likelihood,
    .noise = noise,
    .hyperparameters = hyperparameters,
};
