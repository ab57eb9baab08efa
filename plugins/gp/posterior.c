/* Conditioning: from the observations and the hyperparameters to each output's factor and coefficients. */
#include "plugins/gp/gp.h"

#include <math.h>

/* A search piles points up near the optimum. Jitter that came and went would put cliffs in the likelihood there. */
#define SEARCH_JITTER 1e-12

static void gather_output(const Gp *gp, const TdObservations *observations, GpOutput *output) {
  size_t count = 0;
  g_autofree size_t *rows = g_new(size_t, output->scale.count + 1);
  g_aligned_free(output->values);
  output->values = td_blocks_new(output->scale.count);
  for (size_t row = 0; row < observations->count; row++) {
    double value = observations->values[row * gp->task->output_count + output->index];
    if (isnan(value))
      continue;
    output->values[count] = (value - output->scale.mean) / output->scale.sd;
    rows[count++] = row;
  }
  TdSites sites = {0};
  td_sites_set(&sites, gp->task->input_count, count, observations->points, rows);
  size_t common = dense_common_sites(&sites, &output->sites, gp->task->input_count);
  output->factored = MIN(output->factored, common);
  td_sites_clear(&output->sites);
  output->sites = sites;
}

bool gp_gather(Gp *gp, const TdObservations *observations, TdFault *fault) {
  const TdSurrogateTask *task = gp->task;
  double bytes = 0;
  for (GpOutput *output = gp->outputs; output < gp->outputs + task->output_count; output++) {
    if (!dense_scale(task, observations, output->index, &output->scale, fault))
      return false;
    size_t count = output->scale.count;
    if (count > DENSE_MOST_SIZE)
      return td_fault(fault, "'%s' has %zu observations, and the limit is %d; " DENSE_ALTERNATIVE,
                      task->output_names[output->index], count, DENSE_MOST_SIZE);
    bytes += (double)(count * count * sizeof(double));
  }
  if (bytes > DENSE_MOST_BYTES)
    return td_fault(fault,
                    "the outputs' kernel matrices would take %.0f MB, and the limit is %.0f MB; " DENSE_ALTERNATIVE,
                    bytes / 1e6, DENSE_MOST_BYTES / 1e6);
  for (size_t output = 0; output < task->output_count; output++)
    gather_output(gp, observations, &gp->outputs[output]);
  return true;
}

typedef struct {
  GpKernel kernel;
  const TdSites *sites;
  double ratio;
  TdSymmetric *slopes;
} Correlations;

static void fill_correlations(TdSymmetric *matrix, size_t first, const void *user) {
  const Correlations *correlations = user;
  gp_kernel_matrix(&correlations->kernel, correlations->sites, first, matrix, correlations->slopes);
  for (size_t row = first; row < matrix->size; row++)
    matrix->values[row * matrix->stride + row] = 1 + correlations->ratio;
}

bool gp_factor(const Gp *gp, const GpOutput *output, const double *parameters, size_t kept, DenseFactor *factor,
               TdSymmetric *slopes) {
  Correlations correlations = {gp_kernel(gp, parameters), &output->sites, parameters[GP_RATIO], slopes};
  return dense_factor(factor, kept, gp->task->priors ? SEARCH_JITTER : 0, fill_correlations, &correlations);
}

GpSolution gp_solve(const Gp *gp, const GpOutput *output, const TdSymmetric *factor, double *coefficients,
                    double *room) {
  size_t count = output->sites.count;
  double *ones = room;
  for (size_t site = 0; site < count; site++) {
    coefficients[site] = output->values[site];
    ones[site] = 1;
  }
  td_cholesky_forward(factor, 1, coefficients, 0);
  td_cholesky_forward(factor, 1, ones, 0);
  double mean = (dense_given(&gp->settings[GP_MEAN], 0, output->index) - output->scale.mean) / output->scale.sd;
  if (isnan(mean))
    mean = count ? td_padded_dot(count, ones, coefficients) / td_padded_dot(count, ones, ones) : 0;
  for (size_t site = 0; site < count; site++)
    coefficients[site] -= mean * ones[site];
  double quadratic = td_padded_dot(count, coefficients, coefficients);
  td_cholesky_backward(factor, coefficients);
  return (GpSolution){mean, quadratic};
}

static void solve_output(const Gp *gp, GpOutput *output) {
  size_t count = output->sites.count;
  const TdSymmetric *factor = &output->owner->factor.matrix;
  g_autoptr(Blocks) room = td_blocks_new(count);
  g_aligned_free(output->coefficients);
  output->coefficients = td_blocks_new(count);
  GpSolution solution = gp_solve(gp, output, factor, output->coefficients, room);
  double sd = output->scale.sd;
  for (size_t site = 0; site < count; site++)
    output->coefficients[site] *= sd;
  double given_mean = dense_given(&gp->settings[GP_MEAN], 0, output->index);
  output->mean = isnan(given_mean) ? output->scale.mean + sd * solution.mean : given_mean;
  double signal = output->parameters[GP_SIGNAL];
  output->log_likelihood = -0.5 * (solution.quadratic * (sd * sd / signal) + td_cholesky_log_determinant(factor) +
                                   (double)count * (td_portable_log(signal) + TD_LOG_TWO_PI));
}

/* Leaves a NaN likelihood if the matrix cannot be factored. */
static void update_sharers(size_t index, G_GNUC_UNUSED unsigned worker, void *user) {
  const Gp *gp = user;
  GpOutput *owner = &gp->outputs[index];
  if (owner->owner != owner)
    return;
  bool factored = gp_factor(gp, owner, owner->parameters, owner->factored, &owner->factor, NULL);
  owner->factored = factored ? owner->sites.count : 0;
  owner->log_likelihood = NAN;
  for (GpOutput *output = owner; factored && output; output = output->next_sharer)
    solve_output(gp, output);
}

static bool same_correlations(const Gp *gp, const double *left, const double *right) {
  size_t index = GP_RATIO;
  while (index < gp->parameter_count && left[index] == right[index])
    index++;
  return index == gp->parameter_count;
}

static void choose_parameters(const Gp *gp, GpOutput *output) {
  g_autofree double *before = output->parameters;
  output->parameters = g_new(double, gp->parameter_count);
  if (output->chosen == GP_HYPOTHESES)
    gp_start_parameters(gp, output, output->parameters);
  else
    memcpy(output->parameters, output->fitted[output->chosen], gp->parameter_count * sizeof(double));
  if (!before || !same_correlations(gp, before, output->parameters))
    output->factored = 0;
}

static void find_owner(const Gp *gp, GpOutput *output) {
  output->owner = output;
  output->next_sharer = NULL;
  for (GpOutput *other = gp->outputs; other < output; other++) {
    if (other->sites.count != output->sites.count || !same_correlations(gp, other->parameters, output->parameters) ||
        dense_common_sites(&other->sites, &output->sites, gp->task->input_count) != output->sites.count)
      continue;
    output->owner = other;
    output->next_sharer = other->next_sharer;
    other->next_sharer = output;
    output->factored = 0;
    td_symmetric_clear(&output->factor.matrix);
    return;
  }
}

bool gp_update(Gp *gp, TdFault *fault) {
  size_t outputs = gp->task->output_count;
  size_t largest = 0;
  for (GpOutput *output = gp->outputs; output < gp->outputs + outputs; output++) {
    choose_parameters(gp, output);
    find_owner(gp, output);
    largest = MAX(largest, output->sites.count - output->factored);
  }
  td_parallel_for(dense_threads(gp->task, largest, (double)outputs / 4, 1), outputs, update_sharers, gp);
  for (size_t output = 0; output < outputs; output++)
    if (!isfinite(gp->outputs[output].log_likelihood))
      return td_fault(fault, "the likelihood of '%s' is not finite; check the scale of any given hyperparameters",
                      gp->task->output_names[output]);
  return true;
}
