/* Predicts the latents, and mixes them into the outputs. With k[q] the covariances between the cells and latent q at
 * the point, and v = U⁻ᵀk, the latents have the means k[q]ᵀ coefficients and the covariances δ - v[q]ᵀv[r]. */
#include "plugins/dense_lmc/lmc.h"

#define BATCH 16

typedef struct {
  double *mean;                /* [latent] */
  double *covariance;          /* [latent][latent] */
  double *mean_gradient;       /* [input][latent] */
  double *covariance_gradient; /* [input][latent][latent] */
  double *half_mixed;          /* [latent] */
  double *slope;               /* [input] */
} Latents;

/* Writes mixing · mean, with entries `step` apart. */
static void mix_mean(const Lmc *lmc, const double *mean, double *mixed, size_t step) {
  for (size_t output = 0; output < lmc->task->output_count; output++) {
    double sum = 0;
    for (size_t latent = 0; latent < lmc->latents; latent++)
      sum += lmc->system.mixing[output * lmc->latents + latent] * mean[latent];
    mixed[output * step] = sum;
  }
}

/* Likewise mixing · covariance · mixingᵀ. */
static void mix_covariance(const Lmc *lmc, const double *covariance, double *half_mixed, double *mixed, size_t step) {
  size_t outputs = lmc->task->output_count;
  size_t latents = lmc->latents;
  const double *mixing = lmc->system.mixing;
  for (size_t output = 0; output < outputs; output++) {
    for (size_t latent = 0; latent < latents; latent++) {
      double sum = 0;
      for (size_t other = 0; other < latents; other++)
        sum += mixing[output * latents + other] * covariance[latent * latents + other];
      half_mixed[latent] = sum;
    }
    for (size_t other = 0; other <= output; other++) {
      double sum = 0;
      for (size_t latent = 0; latent < latents; latent++)
        sum += mixing[other * latents + latent] * half_mixed[latent];
      mixed[(output * outputs + other) * step] = mixed[(other * outputs + output) * step] = sum;
    }
  }
}

static void mix(const Lmc *lmc, const Latents *latents, size_t point, const TdPrediction *prediction) {
  size_t inputs = lmc->task->input_count;
  size_t outputs = lmc->task->output_count;
  size_t cell = point * outputs;
  mix_mean(lmc, latents->mean, prediction->mean + cell, 1);
  if (prediction->covariance)
    mix_covariance(lmc, latents->covariance, latents->half_mixed, prediction->covariance + cell * outputs, 1);
  for (size_t output = 0; output < outputs; output++) {
    prediction->mean[cell + output] += lmc->system.parameters[lmc->firsts[LMC_OFFSET] + output];
    if (prediction->covariance && prediction->covariance[(cell + output) * outputs + output] < 0)
      prediction->covariance[(cell + output) * outputs + output] = 0;
  }
  for (size_t input = 0; input < inputs; input++) {
    if (prediction->mean_gradient)
      mix_mean(lmc, latents->mean_gradient + input * lmc->latents, prediction->mean_gradient + cell * inputs + input,
               inputs);
    if (prediction->covariance_gradient)
      mix_covariance(lmc, latents->covariance_gradient + input * lmc->latents * lmc->latents, latents->half_mixed,
                     prediction->covariance_gradient + cell * outputs * inputs + input, inputs);
  }
}

/* Writes k[q] for each latent, and unless `slopes` is NULL its derivative in the squared distance. */
static void write_rows(const Lmc *lmc, const double *point, double *rows, double *slopes) {
  const TdSites *sites = &lmc->system.readings.sites;
  for (size_t latent = 0; latent < lmc->latents; latent++) {
    TdRadial radial = lmc_radial(lmc, &lmc->system, latent);
    size_t first = latent * sites->stride;
    td_radial_row(&radial, sites, point, rows + first, slopes ? slopes + first : NULL);
    for (size_t entry = first; entry < first + sites->count; entry++) {
      rows[entry] *= lmc->system.readings.loadings[entry];
      if (slopes)
        slopes[entry] *= lmc->system.readings.loadings[entry];
    }
  }
}

/* The covariance's gradient is -(K⁻¹k[r])ᵀ ∂k[q], plus its mirror image. `rows` hold v, and are overwritten. */
static void differentiate(const Lmc *lmc, const double *point, double *rows, const double *slopes, bool covariance,
                          const Latents *latents) {
  const TdSites *sites = &lmc->system.readings.sites;
  size_t inputs = lmc->task->input_count;
  size_t count = lmc->latents;
  memset(latents->covariance_gradient, 0, inputs * count * count * sizeof(double));
  for (size_t latent = 0; covariance && latent < count; latent++)
    td_cholesky_backward(&lmc->system.factor.matrix, rows + latent * sites->stride);
  for (size_t latent = 0; latent < count; latent++) {
    TdRadial radial = lmc_radial(lmc, &lmc->system, latent);
    const double *own = slopes + latent * sites->stride;
    td_radial_point_gradient(&radial, sites, point, own, lmc->system.coefficients, latents->slope);
    for (size_t input = 0; input < inputs; input++)
      latents->mean_gradient[input * count + latent] = latents->slope[input];
    for (size_t other = 0; covariance && other < count; other++) {
      td_radial_point_gradient(&radial, sites, point, own, rows + other * sites->stride, latents->slope);
      for (size_t input = 0; input < inputs; input++) {
        latents->covariance_gradient[(input * count + latent) * count + other] -= latents->slope[input];
        latents->covariance_gradient[(input * count + other) * count + latent] -= latents->slope[input];
      }
    }
  }
}

static void read_covariance(const Lmc *lmc, const double *rows, const Latents *latents) {
  const TdSites *sites = &lmc->system.readings.sites;
  for (size_t latent = 0; latent < lmc->latents; latent++)
    for (size_t other = 0; other < lmc->latents; other++)
      latents->covariance[latent * lmc->latents + other] =
          (latent == other) - td_padded_dot(sites->count, rows + latent * sites->stride, rows + other * sites->stride);
}

static void predict_points(const Lmc *lmc, const TdPoints *points, const TdPrediction *prediction, bool gradients,
                           const Latents *latents) {
  size_t inputs = lmc->task->input_count;
  const TdSites *sites = &lmc->system.readings.sites;
  size_t area = lmc->latents * sites->stride;
  g_autofree double *means = g_new(double, BATCH * lmc->latents);
  g_autoptr(Blocks) rows = td_blocks_new((1 + gradients) * MIN(points->count, BATCH) * area);
  double *slopes = rows + MIN(points->count, BATCH) * area;
  for (size_t first = 0; first < points->count; first += BATCH) {
    size_t count = MIN(BATCH, points->count - first);
    const double *batch = points->points + first * inputs;
    for (size_t index = 0; index < count; index++)
      write_rows(lmc, batch + index * inputs, rows + index * area, gradients ? slopes + index * area : NULL);
    for (size_t row = 0; row < count * lmc->latents; row++)
      means[row] = td_padded_dot(sites->count, rows + row * sites->stride, lmc->system.coefficients);
    if (prediction->covariance)
      td_cholesky_forward(&lmc->system.factor.matrix, count * lmc->latents, rows, sites->stride);
    for (size_t index = 0; index < count; index++) {
      memcpy(latents->mean, means + index * lmc->latents, lmc->latents * sizeof(double));
      if (prediction->covariance)
        read_covariance(lmc, rows + index * area, latents);
      if (gradients)
        differentiate(lmc, batch + index * inputs, rows + index * area, slopes + index * area,
                      prediction->covariance_gradient, latents);
      mix(lmc, latents, first + index, prediction);
    }
  }
}

bool lmc_predict(const void *surrogate, const TdPoints *points, const TdPrediction *prediction,
                 G_GNUC_UNUSED TdFault *fault) {
  const Lmc *lmc = surrogate;
  size_t inputs = lmc->task->input_count;
  size_t count = lmc->latents;
  g_autofree double *room = g_new0(double, (1 + inputs) * (count + count * count) + count + inputs);
  Latents latents = {.mean = room, .covariance = room + count, .mean_gradient = room + count + count * count};
  latents.covariance_gradient = latents.mean_gradient + inputs * count;
  latents.half_mixed = latents.covariance_gradient + inputs * count * count;
  latents.slope = latents.half_mixed + count;
  bool gradients = prediction->mean_gradient || prediction->covariance_gradient;
  if (gradients || !points->candidates || !lmc->pool.sums) {
    predict_points(lmc, points, prediction, gradients, &latents);
    return true;
  }
  for (size_t point = 0; point < points->count; point++) {
    lmc_read_projection(lmc, &lmc->pool, points->candidates[point], latents.mean, latents.covariance);
    mix(lmc, &latents, point, prediction);
  }
  return true;
}
