#include "plugins/dense_lmc/lmc.h"

#include "plugins/dense_lmc/rows.h"
#include <math.h>

void lmc_cells_clear(LmcCells *cells) {
  td_sites_clear(&cells->sites);
  g_free(cells->outputs);
  g_free(cells->values);
  g_free(cells->scales);
}

bool lmc_gather(Lmc *lmc, const TdObservations *observations, bool *changed, TdFault *fault) {
  const TdSurrogateTask *task = lmc->task;
  g_autofree DenseScale *scales = g_new(DenseScale, task->output_count);
  size_t count = 0;
  for (size_t output = 0; output < task->output_count; output++) {
    if (!dense_scale(task, observations, output, &scales[output], fault))
      return false;
    count += scales[output].count;
  }
  if (count > DENSE_MOST_SIZE)
    return td_fault(fault, "there are %zu observed cells, and the limit is %d; " DENSE_ALTERNATIVE, count,
                    DENSE_MOST_SIZE);
  LmcCells cells = {
      .outputs = g_new0(size_t, count + 1), .values = g_new(double, count + 1), .scales = g_steal_pointer(&scales)};
  g_autofree size_t *rows = g_new(size_t, count + 1);
  for (size_t index = 0, cell = 0; cell < count; index++) {
    rows[cell] = index / task->output_count;
    cells.outputs[cell] = index % task->output_count;
    cells.values[cell] = observations->values[index];
    cell += !isnan(observations->values[index]);
  }
  td_sites_set(&cells.sites, task->input_count, count, observations->points, rows);
  *changed = count == 0 || count != lmc->cells.sites.count ||
             dense_common_sites(&cells.sites, &lmc->cells.sites, task->input_count) < count ||
             memcmp(cells.outputs, lmc->cells.outputs, count * sizeof(size_t)) != 0 ||
             memcmp(cells.values, lmc->cells.values, count * sizeof(double)) != 0;
  lmc_cells_clear(&lmc->cells);
  lmc->cells = cells;
  return true;
}

void lmc_system_clear(LmcSystem *system) {
  g_free(system->parameters);
  lmc_readings_clear(&system->readings);
  g_aligned_free(system->whitened);
  td_symmetric_clear(&system->factor.matrix);
}

static void set_parameters(const Lmc *lmc, LmcSystem *system, const double *parameters) {
  size_t latents = lmc->latents;
  size_t outputs = lmc->task->output_count;
  size_t count = lmc->firsts[LMC_PARTS];
  size_t lengths = lmc->firsts[LMC_LENGTH + 1];
  if (!system->parameters) {
    system->parameters = g_new(double, count + lengths + outputs * latents + outputs);
    system->weights = system->parameters + count;
    system->mixing = system->weights + lengths;
    system->scalings = system->mixing + outputs * latents;
  }
  memcpy(system->parameters, parameters, count * sizeof(double));
  for (size_t index = 0; index < lengths; index++)
    system->weights[index] = parameters[index] > 0 ? 1 / (parameters[index] * parameters[index]) : 0;
  for (size_t output = 0; output < outputs; output++) {
    double total = parameters[lmc->firsts[LMC_NOISE] + output];
    for (size_t latent = 0, entry = output * latents; latent < latents; latent++, entry++) {
      system->mixing[entry] =
          parameters[lmc->firsts[LMC_W] + entry] * sqrt(parameters[lmc->firsts[LMC_VARIANCE] + latent]);
      total += system->mixing[entry] * system->mixing[entry];
    }
    system->scalings[output] = total > 0 ? 1 / sqrt(total) : 1;
  }
}

typedef struct {
  const Lmc *lmc;
  const LmcSystem *system;
} Kernel;

/* The readings of one point are neighbours, and share their correlations. */
static void fill_kernel(TdSymmetric *matrix, size_t first, const void *user) {
  const Lmc *lmc = ((const Kernel *)user)->lmc;
  const LmcSystem *system = ((const Kernel *)user)->system;
  const TdSites *sites = &system->readings.sites;
  size_t end = td_padded(sites->count);
  g_autoptr(Blocks) correlations = td_blocks_new(lmc->latents * sites->stride);
  g_autofree double *point = g_new(double, lmc->task->input_count);
  td_symmetric_resize(matrix, sites->count);
  for (size_t cell = 0; cell < sites->count; cell++) {
    size_t start = MAX(first, td_block_start(cell));
    TdSites rest = {sites->count - start, sites->stride, sites->values + start};
    bool moved = dense_move_to_site(sites, cell, lmc->task->input_count, point);
    double *row = matrix->values + cell * matrix->stride;
    memset(row + start, 0, (end - start) * sizeof(double));
    for (size_t latent = 0; latent < lmc->latents; latent++) {
      TdRadial radial = lmc_radial(lmc, system, latent);
      const double *loadings = system->readings.loadings + latent * sites->stride;
      if (moved)
        td_radial_row(&radial, &rest, point, correlations + latent * sites->stride + start, NULL);
      row_add_product(end - start, loadings[cell], loadings + start, correlations + latent * sites->stride + start,
                      row + start);
    }
    if (cell >= first)
      row[cell] += system->readings.noises[cell];
  }
}

bool lmc_solve(const Lmc *lmc, LmcSystem *system, const double *parameters, size_t *kept) {
  set_parameters(lmc, system, parameters);
  LmcReadings readings = lmc_readings_new(lmc, system);
  if (kept)
    *kept = lmc_readings_in_common(lmc, &readings, &system->readings);
  lmc_readings_clear(&system->readings);
  system->readings = readings;
  g_aligned_free(system->whitened);
  system->whitened = td_blocks_new(2 * readings.sites.stride);
  system->coefficients = system->whitened + readings.sites.stride;
  if (!dense_factor(&system->factor, kept ? *kept : 0, 0, fill_kernel, &(Kernel){lmc, system}))
    return false;
  const TdSymmetric *factor = &system->factor.matrix;
  memcpy(system->whitened, readings.residuals, factor->size * sizeof(double));
  td_cholesky_forward(factor, 1, system->whitened, 0);
  memcpy(system->coefficients, system->whitened, factor->size * sizeof(double));
  td_cholesky_backward(factor, system->coefficients);
  system->log_likelihood = readings.log_rest - 0.5 * (td_padded_dot(factor->size, system->whitened, system->whitened) +
                                                      td_cholesky_log_determinant(factor));
  return isfinite(system->log_likelihood);
}
