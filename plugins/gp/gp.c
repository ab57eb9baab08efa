/* The surrogate's descriptor: its options, its life and its state. */
#include "plugins/gp/gp.h"

#include <math.h>

static const TdOption options[] = {
    [GP_KERNEL] = {"kernel", .words = "matern52|matern32|squared_exponential|auto", .initial = "auto",
                   .help = "auto is matern52, except in a study's search, which takes the likeliest of several"},
    [GP_NOISE] = {"noise", TD_OPTION_NONNEGATIVE, 1, "auto|none|learned", "auto",
                  "The noise's variance; auto interpolates unless the data show noise"},
    [GP_LEAST_NOISE] = {"least_noise", TD_OPTION_POSITIVE, .initial = "1e-6",
                        .help = "The least noise that is learned, as a fraction of the output's variance"},
    [GP_STARTS] = {"starts", TD_OPTION_COUNT,
                   .help = "The starts of a fit: by default up to 10, and fewer for many rows"},
    [GP_PORTABLE] = {"portable", .words = "false|true", .initial = "false",
                     .help = "Give the same bits on every processor, by doing without OpenBLAS"},
    [GP_LENGTH] = {"length", TD_OPTION_POSITIVE, 2, .help = "Fixes the length of each input"},
    [GP_VARIANCE] = {"variance", TD_OPTION_POSITIVE, 1, .help = "Fixes the signal's variance"},
    [GP_MEAN] = {"mean", TD_OPTION_NUMBER, 1, .help = "Fixes the constant mean"},
    {0}};

static bool check_settings(const TdSurrogateTask *task, const TdSetting *settings, TdFault *fault) {
  if (settings[GP_LEAST_NOISE].values[0] >= 1)
    return td_fault(fault, "'least_noise' is a fraction of the output's variance, and must be under 1");
  return dense_check_starts(&settings[GP_STARTS], fault) &&
         dense_check_shape(&settings[GP_LENGTH], task->output_count, task->input_count,
                           settings[GP_LENGTH].shape.rank == 2 ? "outputs × inputs" : "one for each input", fault) &&
         dense_check_shape(&settings[GP_VARIANCE], 1, task->output_count, "one for each output", fault) &&
         dense_check_shape(&settings[GP_NOISE], 1, task->output_count, "one for each output", fault) &&
         dense_check_shape(&settings[GP_MEAN], 1, task->output_count, "one for each output", fault);
}

static void *create(const TdSurrogateTask *task, const TdSettings *settings, TdFault *fault) {
  if (!check_settings(task, settings->items, fault) || !dense_check_inputs(task, fault))
    return NULL;
  Gp *gp = g_new(Gp, 1);
  *gp = (Gp){task, settings->items, dense_labels(task), GP_WEIGHTS + task->input_count,
             g_new0(GpOutput, task->output_count)};
  for (size_t index = 0; index < task->output_count; index++) {
    double *fitted = g_new0(double, GP_HYPOTHESES * gp->parameter_count);
    gp->outputs[index] =
        (GpOutput){.index = index, .chosen = GP_HYPOTHESES, .fitted = {fitted, fitted + gp->parameter_count}};
  }
  return gp;
}

static void destroy(void *surrogate) {
  Gp *gp = surrogate;
  for (GpOutput *output = gp->outputs; output < gp->outputs + gp->task->output_count; output++) {
    g_free(output->fitted[0]);
    g_free(output->parameters);
    g_aligned_free(output->values);
    g_aligned_free(output->coefficients);
    td_sites_clear(&output->sites);
    td_symmetric_clear(&output->factor.matrix);
  }
  g_free(gp->outputs);
  g_free(gp->labels);
  g_free(gp);
}

static bool condition(void *gp, const TdObservations *observations, TdFault *fault) {
  return gp_gather(gp, observations, fault) && gp_update(gp, fault);
}

static bool fit(void *gp, const TdObservations *observations, TdFitEffort effort, TdFault *fault) {
  if (!gp_gather(gp, observations, fault))
    return false;
  gp_learn(gp, effort);
  return gp_update(gp, fault);
}

/* An output's state is its chosen hypothesis, then the hyperparameters of each. */
static size_t state_size(const Gp *gp) {
  return 1 + GP_HYPOTHESES * gp->parameter_count;
}

static size_t save(const void *surrogate, double *state) {
  const Gp *gp = surrogate;
  size_t size = state_size(gp);
  for (size_t index = 0; state && index < gp->task->output_count; index++) {
    state[index * size] = gp->outputs[index].chosen;
    memcpy(state + index * size + 1, gp->outputs[index].fitted[0], (size - 1) * sizeof(double));
  }
  return gp->task->output_count * size;
}

static bool is_state(const Gp *gp, const double *state) {
  for (size_t index = 0; index < state_size(gp); index++)
    if (state[index] < 0)
      return false;
  for (const double *fitted = state + 1; fitted < state + state_size(gp); fitted += gp->parameter_count)
    if (fitted[GP_KIND] >= GP_KERNEL_AUTO || fitted[GP_SHARE] >= 1)
      return false;
  return state[0] == GP_HYPOTHESES || ((state[0] == GP_EXACT || state[0] == GP_NOISY) &&
                                       state[1 + (size_t)state[0] * gp->parameter_count + GP_SIGNAL] > 0);
}

static bool restore(void *surrogate, size_t count, const double *state) {
  Gp *gp = surrogate;
  size_t size = state_size(gp);
  if (count != save(gp, NULL))
    return false;
  for (size_t index = 0; index < gp->task->output_count; index++)
    if (!is_state(gp, state + index * size))
      return false;
  for (size_t index = 0; index < gp->task->output_count; index++) {
    gp->outputs[index].chosen = (GpHypothesis)state[index * size];
    memcpy(gp->outputs[index].fitted[0], state + index * size + 1, (size - 1) * sizeof(double));
  }
  return true;
}

static double log_likelihood(const void *surrogate) {
  const Gp *gp = surrogate;
  double sum = 0;
  for (size_t index = 0; index < gp->task->output_count; index++)
    sum += gp->outputs[index].log_likelihood;
  return sum;
}

static double noise(const void *surrogate, size_t index) {
  const Gp *gp = surrogate;
  const double *parameters = gp->outputs[index].parameters;
  double given = dense_given(&gp->settings[GP_NOISE], 0, index);
  return isnan(given) ? parameters[GP_RATIO] * parameters[GP_SIGNAL] : given;
}

static void hyperparameters(const void *surrogate, TdHyperparameterVisitor visit, void *user) {
  const Gp *gp = surrogate;
  size_t inputs = gp->task->input_count;
  g_autofree double *lengths = g_new(double, inputs);
  for (size_t index = 0; index < gp->task->output_count; index++) {
    const GpOutput *output = &gp->outputs[index];
    for (size_t input = 0; input < inputs; input++) {
      double given = dense_given(&gp->settings[GP_LENGTH], index, input);
      lengths[input] = isnan(given) ? 1 / sqrt(output->parameters[GP_WEIGHTS + input]) : given;
    }
    double signal = output->parameters[GP_SIGNAL];
    visit(&(TdHyperparameter){index, "mean", {0}, &output->mean}, user);
    visit(&(TdHyperparameter){index, "length", {1, {inputs}}, lengths}, user);
    visit(&(TdHyperparameter){index, "variance", {0}, &signal}, user);
    visit(&(TdHyperparameter){index, "noise", {0}, &(double){noise(gp, index)}}, user);
    visit(&(TdHyperparameter){index, "jitter", {0}, &(double){signal * output->owner->factor.jitter}}, user);
  }
}

const TdSurrogateType gp_type = {
    .descriptor = {sizeof gp_type, TD_KIND_SURROGATE, "gp", "A dense Gaussian process for each output"},
    .options = options,
    .gradients = true,
    .create = create,
    .destroy = destroy,
    .condition = condition,
    .fit = fit,
    .save = save,
    .restore = restore,
    .predict = gp_predict,
    .draw = gp_draw,
    .log_likelihood = log_likelihood,
    .noise = noise,
    .hyperparameters = hyperparameters,
};
