/* Turns cells into readings. Where a point has more cells than there are latents, they can be merged without loss:
 * with A = W / σ and r = (y - offset) / σ over its cells, and A = QR, the readings Qᵀr have the loadings R and noise 1,
 * and the rest of r does not depend on the latents. Half as many readings take an eighth of the work to factor. */
#include "plugins/dense_lmc/lmc.h"

#include <math.h>

/* With less of an output's variance as noise, the readings could need jitter, which is reported for each output. */
#define LEAST_NOISE_TO_MERGE 1e-8

typedef struct {
  const Lmc *lmc;
  const LmcSystem *system;
  size_t width;     /* Of a reading: its loadings, then its residual. */
  size_t count;     /* So far. */
  double *readings; /* [reading][width], not yet scaled. */
  double *noises;
  double *points;
  double *row;     /* Room for one reading. */
  double *merged;  /* [output]: how many of its cells have been. */
  double leftover; /* The sum of the squares that merging leaves. */
} Builder;

static double noise_of(const Builder *builder, size_t output) {
  return builder->system->parameters[builder->lmc->firsts[LMC_NOISE] + output];
}

static void write_cell(const Builder *builder, size_t cell, double scale, double *row) {
  const Lmc *lmc = builder->lmc;
  size_t output = lmc->cells.outputs[cell];
  for (size_t latent = 0; latent < lmc->latents; latent++)
    row[latent] = scale * builder->system->mixing[output * lmc->latents + latent];
  row[lmc->latents] = scale * (lmc->cells.values[cell] - builder->system->parameters[lmc->firsts[LMC_OFFSET] + output]);
}

/* Givens rotations take a row into an upper triangle, and leave only its last entry. */
static void rotate_in(size_t width, double *row, double *triangle) {
  for (size_t pivot = 0; pivot + 1 < width; pivot++, triangle += width) {
    double length = sqrt(triangle[pivot] * triangle[pivot] + row[pivot] * row[pivot]);
    if (length == 0)
      continue;
    double cosine = triangle[pivot] / length;
    double sine = row[pivot] / length;
    for (size_t column = pivot; column < width; column++) {
      double kept = cosine * triangle[column] + sine * row[column];
      row[column] = cosine * row[column] - sine * triangle[column];
      triangle[column] = kept;
    }
  }
}

/* Adds the readings for the cells from `first` up to `end`, which are all at `point`. */
static void add_point(Builder *builder, const double *point, size_t first, size_t end, bool merge) {
  const Lmc *lmc = builder->lmc;
  double *readings = builder->readings + builder->count * builder->width;
  for (size_t cell = first; cell < end; cell++) {
    size_t output = lmc->cells.outputs[cell];
    if (!merge) {
      write_cell(builder, cell, 1, readings + (cell - first) * builder->width);
      continue;
    }
    write_cell(builder, cell, 1 / sqrt(noise_of(builder, output)), builder->row);
    rotate_in(builder->width, builder->row, readings);
    builder->leftover += builder->row[lmc->latents] * builder->row[lmc->latents];
    builder->merged[output]++;
  }
  for (size_t index = 0; index < (merge ? lmc->latents : end - first); index++, builder->count++) {
    builder->noises[builder->count] = merge ? 1 : noise_of(builder, lmc->cells.outputs[first + index]);
    memcpy(builder->points + builder->count * lmc->task->input_count, point, lmc->task->input_count * sizeof *point);
  }
}

static void add_points(Builder *builder, bool may_merge) {
  const Lmc *lmc = builder->lmc;
  const TdSites *sites = &lmc->cells.sites;
  for (size_t output = 0; output < lmc->task->output_count; output++)
    may_merge &= noise_of(builder, output) * builder->system->scalings[output] * builder->system->scalings[output] >=
                 LEAST_NOISE_TO_MERGE;
  g_autofree double *point = g_new(double, lmc->task->input_count);
  for (size_t first = 0, end = 0; first < sites->count; first = end) {
    for (end = first + 1; end < sites->count && !dense_move_to_site(sites, end, lmc->task->input_count, point);)
      end++;
    dense_move_to_site(sites, first, lmc->task->input_count, point);
    add_point(builder, point, first, end, may_merge && end - first > lmc->latents);
  }
}

/* Scales each reading to variance 1. */
static LmcReadings finish(const Builder *builder) {
  const Lmc *lmc = builder->lmc;
  LmcReadings readings = {.log_rest = -0.5 * (builder->leftover + (double)lmc->cells.sites.count * TD_LOG_TWO_PI)};
  td_sites_set(&readings.sites, lmc->task->input_count, builder->count, builder->points, NULL);
  size_t stride = readings.sites.stride;
  readings.loadings = td_blocks_new((lmc->latents + 2) * stride);
  readings.residuals = readings.loadings + lmc->latents * stride;
  readings.noises = readings.residuals + stride;
  for (size_t reading = 0; reading < builder->count; reading++) {
    const double *row = builder->readings + reading * builder->width;
    double total = builder->noises[reading];
    for (size_t latent = 0; latent < lmc->latents; latent++)
      total += row[latent] * row[latent];
    double scaling = total > 0 ? 1 / sqrt(total) : 1;
    for (size_t column = 0; column < builder->width; column++)
      readings.loadings[column * stride + reading] = scaling * row[column];
    readings.noises[reading] = scaling * scaling * builder->noises[reading];
    readings.log_rest += td_portable_log(scaling);
  }
  for (size_t output = 0; output < lmc->task->output_count; output++)
    if (builder->merged[output] > 0)
      readings.log_rest -= 0.5 * builder->merged[output] * td_portable_log(noise_of(builder, output));
  return readings;
}

LmcReadings lmc_readings_new(const Lmc *lmc, const LmcSystem *system) {
  size_t most = lmc->cells.sites.count + 1;
  size_t width = lmc->latents + 1;
  g_autofree double *readings = g_new0(double, most *width);
  g_autofree double *noises = g_new(double, most);
  g_autofree double *points = g_new(double, most * lmc->task->input_count);
  g_autofree double *row = g_new(double, width);
  g_autofree double *merged = g_new0(double, lmc->task->output_count);
  Builder builder = {lmc, system, width, 0, readings, noises, points, row, merged, 0};
  add_points(&builder, system->merges);
  return finish(&builder);
}

void lmc_readings_clear(LmcReadings *readings) {
  td_sites_clear(&readings->sites);
  g_aligned_free(readings->loadings);
}

size_t lmc_readings_in_common(const Lmc *lmc, const LmcReadings *left, const LmcReadings *right) {
  size_t common = dense_common_sites(&left->sites, &right->sites, lmc->task->input_count);
  TdSites left_loadings = {common, left->sites.stride, left->loadings};
  TdSites right_loadings = {common, right->sites.stride, right->loadings};
  common = dense_common_sites(&left_loadings, &right_loadings, lmc->latents);
  size_t same = 0;
  while (same < common && left->noises[same] == right->noises[same])
    same++;
  return same;
}
