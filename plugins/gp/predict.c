/* With k the correlations between a point and the sites, and K = UᵀU:
 * mean = constant + kᵀ coefficients, and variance = signal · (1 - |U⁻ᵀk|²). */
#include "plugins/gp/gp.h"

#include <math.h>

#define BATCH 32

/* Some points' rows against the sites of outputs that share a factor. */
typedef struct {
  const GpOutput *owner;
  GpKernel kernel;
  size_t stride;
  const double *points;
  size_t first, count;
  double *rows, *slopes;
  double *room; /* For the kernel. */
} Batch;

static void predict_means(const Gp *gp, const Batch *batch, const TdPrediction *prediction) {
  size_t inputs = gp->task->input_count;
  const TdSites *sites = &batch->owner->sites;
  for (size_t index = 0; index < batch->count; index++) {
    const double *point = batch->points + (batch->first + index) * inputs;
    double *row = batch->rows + index * batch->stride;
    double *slopes = batch->slopes ? batch->slopes + index * batch->stride : NULL;
    gp_kernel_row(&batch->kernel, sites, point, row, slopes, batch->room);
    for (const GpOutput *output = batch->owner; output; output = output->next_sharer) {
      size_t cell = (batch->first + index) * gp->task->output_count + output->index;
      prediction->mean[cell] = output->mean + td_padded_dot(sites->count, row, output->coefficients);
      if (prediction->mean_gradient)
        gp_kernel_point_gradient(&batch->kernel, sites, point, slopes, output->coefficients,
                                 prediction->mean_gradient + cell * inputs, batch->room);
    }
  }
}

/* The gradient is -2 signal · (K⁻¹k)ᵀ ∂k. `slope` has room for it. */
static void predict_variances(const Gp *gp, const Batch *batch, const TdPrediction *prediction, double *slope) {
  size_t inputs = gp->task->input_count;
  const TdSymmetric *factor = &batch->owner->factor.matrix;
  td_cholesky_forward(factor, batch->count, batch->rows, batch->stride);
  for (size_t index = 0; index < batch->count; index++) {
    size_t point = batch->first + index;
    double *row = batch->rows + index * batch->stride;
    double unexplained = 1 - td_padded_dot(factor->size, row, row);
    if (prediction->variance_gradient) {
      td_cholesky_backward(factor, row);
      gp_kernel_point_gradient(&batch->kernel, &batch->owner->sites, batch->points + point * inputs,
                               batch->slopes + index * batch->stride, row, slope, batch->room);
    }
    for (const GpOutput *output = batch->owner; output; output = output->next_sharer) {
      size_t cell = point * gp->task->output_count + output->index;
      double signal = output->parameters[GP_SIGNAL];
      prediction->variance[cell] = unexplained > 0 ? signal * unexplained : 0;
      for (size_t input = 0; prediction->variance_gradient && input < inputs; input++)
        prediction->variance_gradient[cell * inputs + input] = 0 - 2 * signal * slope[input];
    }
  }
}

bool gp_predict(const void *surrogate, const TdPoints *points, const TdPrediction *prediction,
                G_GNUC_UNUSED TdFault *fault) {
  const Gp *gp = surrogate;
  const GpOutput *end = gp->outputs + gp->task->output_count;
  size_t stride = 0;
  for (const GpOutput *output = gp->outputs; output < end; output++)
    stride = MAX(stride, output->sites.stride);
  size_t area = MIN(points->count, BATCH) * stride;
  bool gradients = prediction->mean_gradient || prediction->variance_gradient;
  g_autoptr(Blocks) room = td_blocks_new((1 + gradients) * area + 2 * stride + gp->task->input_count);
  for (const GpOutput *owner = gp->outputs; owner < end; owner++) {
    if (owner->owner != owner)
      continue;
    Batch batch = {owner,
                   gp_kernel(gp, owner->parameters),
                   stride,
                   points->points,
                   .rows = room,
                   .slopes = gradients ? room + area : NULL,
                   .room = room + (1 + gradients) * area};
    for (; batch.first < points->count; batch.first += BATCH) {
      batch.count = MIN(BATCH, points->count - batch.first);
      predict_means(gp, &batch, prediction);
      if (prediction->variance)
        predict_variances(gp, &batch, prediction, batch.room + 2 * stride);
    }
  }
  return true;
}

/* The posterior correlation between targets is their prior one less VᵀV, where V = U⁻ᵀ k(sites, targets). */
typedef struct {
  GpKernel kernel;
  const TdSites *targets;
  size_t rows;
  const double *projection;
} Posterior;

static void fill_posterior(TdSymmetric *matrix, size_t first, const void *user) {
  const Posterior *posterior = user;
  gp_kernel_matrix(&posterior->kernel, posterior->targets, first, matrix, NULL);
  td_symmetric_subtract_gram(matrix, posterior->rows, posterior->projection, posterior->targets->stride);
}

static bool draw_output(const Gp *gp, const GpOutput *output, const TdSites *targets, TdRandom random, double *values,
                        TdFault *fault) {
  const TdSites *sites = &output->sites;
  GpKernel kernel = gp_kernel(gp, output->parameters);
  g_autoptr(Blocks) projection = td_blocks_new(td_padded(sites->count) * targets->stride);
  g_autoptr(Blocks) room = td_blocks_new(2 * targets->stride);
  g_autofree double *point = g_new(double, gp->task->input_count);
  for (size_t site = 0; site < sites->count; site++) {
    dense_move_to_site(sites, site, gp->task->input_count, point);
    gp_kernel_row(&kernel, targets, point, projection + site * targets->stride, NULL, room);
  }
  td_cholesky_forward_panel(&output->owner->factor.matrix, 0, targets->count, projection, targets->stride);
  return dense_draw(fill_posterior, &(Posterior){kernel, targets, sites->count, projection}, &random,
                    sqrt(output->parameters[GP_SIGNAL]), values + output->index, gp->task->output_count, fault);
}

bool gp_draw(const void *surrogate, const TdPoints *points, uint64_t seed, double *values, TdFault *fault) {
  const Gp *gp = surrogate;
  bool drawn =
      dense_check_draw_size(points->count, fault) && gp_predict(gp, points, &(TdPrediction){.mean = values}, fault);
  TdSites targets = {0};
  if (drawn)
    td_sites_set(&targets, gp->task->input_count, points->count, points->points, NULL);
  for (size_t output = 0; drawn && output < gp->task->output_count; output++)
    drawn = draw_output(gp, &gp->outputs[output], &targets, td_random_stream(seed, output, "gp draw"), values, fault);
  td_sites_clear(&targets);
  return drawn;
}
