/* The latents' posterior at many targets at once: for a pool, which is kept from step to step, and for draws. */
#include "plugins/dense_lmc/lmc.h"

#include "plugins/dense_lmc/rows.h"

/* A pool whose projection would be larger is predicted point by point. */
#define MOST_POOL_BYTES 1e9

void lmc_projection_clear(LmcProjection *projection) {
  td_sites_clear(&projection->targets);
  g_aligned_free(projection->panel);
  g_aligned_free(projection->sums);
  *projection = (LmcProjection){0};
}

static size_t count_sums(const Lmc *lmc) {
  return lmc->latents * (lmc->latents + 3) / 2;
}

static void set_targets(const Lmc *lmc, LmcProjection *projection, size_t count, const double *points) {
  td_sites_set(&projection->targets, lmc->task->input_count, count, points, NULL);
  projection->stride = td_stride(lmc->latents * td_padded(count));
  projection->sums = td_blocks_new(count_sums(lmc) * td_padded(count));
}

static void reserve(LmcProjection *projection, size_t kept, size_t rows) {
  if (projection->panel && rows <= projection->capacity)
    return;
  projection->capacity = kept ? 2 * rows : rows;
  double *panel =
      g_aligned_alloc(projection->capacity + 1, projection->stride * sizeof(double), TD_BLOCK * sizeof(double));
  if (projection->panel)
    memcpy(panel, projection->panel, kept * projection->stride * sizeof(double));
  g_aligned_free(projection->panel);
  projection->panel = panel;
}

/* Makes the panel's rows from `first`, the start of a block. */
static void project(const Lmc *lmc, LmcProjection *projection, size_t first) {
  const TdSites *sites = &lmc->system.readings.sites;
  size_t width = td_padded(projection->targets.count);
  reserve(projection, first, td_padded(sites->count));
  g_autofree double *point = g_new(double, lmc->task->input_count);
  g_autoptr(Blocks) correlations = td_blocks_new(lmc->latents * width);
  memset(projection->panel + first * projection->stride, 0,
         (td_padded(sites->count) - first) * projection->stride * sizeof(double));
  for (size_t cell = first; cell < sites->count; cell++) {
    bool moved = dense_move_to_site(sites, cell, lmc->task->input_count, point) || cell == first;
    for (size_t latent = 0; latent < lmc->latents; latent++) {
      TdRadial radial = lmc_radial(lmc, &lmc->system, latent);
      if (moved)
        td_radial_row(&radial, &projection->targets, point, correlations + latent * width, NULL);
      row_add_multiple(width, lmc->system.readings.loadings[latent * sites->stride + cell],
                       correlations + latent * width, projection->panel + cell * projection->stride + latent * width);
    }
  }
  td_cholesky_forward_panel(&lmc->system.factor.matrix, first, lmc->latents * width, projection->panel,
                            projection->stride);
}

/* Adds the panel's rows from `first` to the sums, or starts them afresh if that is 0. */
static void sum_rows(const Lmc *lmc, LmcProjection *projection, size_t first) {
  size_t width = td_padded(projection->targets.count);
  if (!first)
    memset(projection->sums, 0, count_sums(lmc) * width * sizeof(double));
  projection->rows = lmc->system.readings.sites.count;
  for (size_t cell = first; cell < projection->rows; cell++) {
    const double *row = projection->panel + cell * projection->stride;
    row_add_multiple(lmc->latents * width, lmc->system.whitened[cell], row, projection->sums);
    double *products = projection->sums + lmc->latents * width;
    for (size_t latent = 0; latent < lmc->latents; latent++)
      for (size_t other = 0; other <= latent; other++, products += width)
        row_add_product(width, 1, row + latent * width, row + other * width, products);
  }
}

void lmc_update_pool(Lmc *lmc, size_t kept, bool extended) {
  const TdSurrogateTask *task = lmc->task;
  LmcProjection *pool = &lmc->pool;
  double numbers =
      (double)task->candidate_count * (double)(lmc->latents * lmc->system.readings.sites.count + count_sums(lmc));
  if (!task->candidate_count || numbers * sizeof(double) > MOST_POOL_BYTES) {
    lmc_projection_clear(pool);
    return;
  }
  if (!pool->sums)
    set_targets(lmc, pool, task->candidate_count, task->candidates);
  project(lmc, pool, td_block_start(MIN(kept, pool->rows)));
  sum_rows(lmc, pool, extended ? pool->rows : 0);
}

void lmc_read_projection(const Lmc *lmc, const LmcProjection *projection, size_t target, double *mean,
                         double *covariance) {
  size_t latents = lmc->latents;
  size_t width = td_padded(projection->targets.count);
  const double *product = projection->sums + latents * width + target;
  for (size_t latent = 0; latent < latents; latent++) {
    mean[latent] = projection->sums[latent * width + target];
    for (size_t other = 0; other <= latent; other++, product += width)
      covariance[latent * latents + other] = covariance[other * latents + latent] = (latent == other) - *product;
  }
}

typedef struct {
  const Lmc *lmc;
  const LmcProjection *projection;
} Joint;

/* The latents' prior, a block for each, less VᵀV. */
static void fill_joint(TdSymmetric *matrix, G_GNUC_UNUSED size_t first, const void *user) {
  const Lmc *lmc = ((const Joint *)user)->lmc;
  const LmcProjection *projection = ((const Joint *)user)->projection;
  size_t width = td_padded(projection->targets.count);
  g_autofree double *point = g_new(double, lmc->task->input_count);
  td_symmetric_clear(matrix);
  td_symmetric_resize(matrix, lmc->latents * width);
  for (size_t target = 0; target < projection->targets.count; target++) {
    dense_move_to_site(&projection->targets, target, lmc->task->input_count, point);
    for (size_t latent = 0; latent < lmc->latents; latent++) {
      TdRadial radial = lmc_radial(lmc, &lmc->system, latent);
      td_radial_row(&radial, &projection->targets, point,
                    matrix->values + (latent * width + target) * matrix->stride + latent * width, NULL);
    }
  }
  td_symmetric_subtract_gram(matrix, projection->rows, projection->panel, projection->stride);
}

bool lmc_draw(const void *surrogate, const TdPoints *points, uint64_t seed, double *values, TdFault *fault) {
  const Lmc *lmc = surrogate;
  size_t outputs = lmc->task->output_count;
  size_t width = td_padded(points->count);
  if (!dense_check_draw_size(lmc->latents * points->count, fault))
    return false;
  LmcProjection projection = {0};
  set_targets(lmc, &projection, points->count, points->points);
  project(lmc, &projection, 0);
  sum_rows(lmc, &projection, 0);
  TdRandom random = td_random_stream(seed, 0, "dense_lmc draw");
  bool drawn = dense_draw(fill_joint, &(Joint){lmc, &projection}, &random, 1, projection.sums, 1, fault);
  for (size_t cell = 0; cell < points->count * outputs; cell++) {
    size_t output = cell % outputs;
    values[cell] = lmc->system.parameters[lmc->firsts[LMC_OFFSET] + output];
    for (size_t latent = 0; latent < lmc->latents; latent++)
      values[cell] +=
          lmc->system.mixing[output * lmc->latents + latent] * projection.sums[latent * width + cell / outputs];
  }
  lmc_projection_clear(&projection);
  return drawn;
}
