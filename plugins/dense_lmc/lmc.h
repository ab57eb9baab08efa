/* The linear model of coregionalisation, by one kernel matrix over the observed cells:
 * y[d] = offset[d] + Σ W[d][q] · √variance[q] · u[q] + noise, where the latents u have variance 1. */
#pragma once

#include "plugins/dense/dense.h"

/* The options. The hyperparameters come first, and make up one array in this order, in the caller's units:
 * length[latent][input] (0 for an input that drops out), variance[latent], W[output][latent], offset and noise. */
enum { LMC_LENGTH, LMC_VARIANCE, LMC_W, LMC_OFFSET, LMC_NOISE, LMC_PARTS };
enum { LMC_LATENTS = LMC_PARTS, LMC_KERNEL, LMC_STARTS };

/* The observed cells, row by row. */
typedef struct {
  TdSites sites; /* One for each cell. */
  size_t *outputs;
  double *values;
  DenseScale *scales; /* For each output. */
} LmcCells;

/* The kernel matrix for one set of hyperparameters. Each cell is scaled to variance 1. Starts zeroed. */
typedef struct {
  double *parameters;
  double *weights;  /* [latent][input]: 1 / length² */
  double *mixing;   /* [output][latent]: W · √variance */
  double *scalings; /* [output] */
  double *loadings; /* [latent][cell], with the stride of the sites: mixing · scaling */
  DenseFactor factor;
  double *whitened;     /* U⁻ᵀ times the scaled residuals. */
  double *coefficients; /* K⁻¹ times them. */
  double log_likelihood;
} LmcSystem;

/* V = U⁻ᵀ cov(cells, latents at some targets), and the latents' posterior from it. Starts zeroed. */
typedef struct {
  TdSites targets;
  size_t rows, capacity;
  size_t stride;
  double *panel; /* [cell][latent][target], with the targets padded. */
  double *sums;  /* [latent][target]: the means; then [latent][other ≤ latent][target]: VᵀV. */
} LmcProjection;

typedef struct {
  const TdSurrogateTask *task;
  const TdSetting *settings;
  bool *labels;
  size_t latents;
  size_t firsts[LMC_PARTS + 1]; /* Where each part of the hyperparameters starts, and their count. */
  double *state;                /* The cells at the last fit, 0 before any, then the hyperparameters. */
  LmcCells cells;
  LmcSystem system;
  bool conditioned;
  LmcProjection pool; /* Kept up to date if it has targets, so that a step costs O(cells) for each candidate. */
} Lmc;

static inline TdRadial lmc_radial(const Lmc *lmc, const LmcSystem *system, size_t latent) {
  size_t inputs = lmc->task->input_count;
  return (TdRadial){lmc->settings[LMC_KERNEL].choice, inputs, system->weights + latent * inputs, lmc->labels};
}

/* lmc.c */
extern const TdSurrogateType lmc_type;

/* system.c */

/* Replaces the cells. `kept` gets how many leading ones have the same place and output as before. */
bool lmc_gather(Lmc *lmc, const TdObservations *observations, size_t *kept, TdFault *fault);
void lmc_cells_clear(LmcCells *cells);

/* Factors and solves. The first `kept` cells, and if there are any the parameters, are as last time. */
bool lmc_solve(const Lmc *lmc, LmcSystem *system, const double *parameters, size_t kept);
void lmc_system_clear(LmcSystem *system);

/* projection.c */

/* Brings the pool's projection up to date: its first `kept` rows stand, and so do its sums if `extended`. */
void lmc_update_pool(Lmc *lmc, size_t kept, bool extended);
/* Writes the latents' means and covariance at a target. */
void lmc_read_projection(const Lmc *lmc, const LmcProjection *projection, size_t target, double *mean,
                         double *covariance);
void lmc_projection_clear(LmcProjection *projection);
bool lmc_draw(const void *surrogate, const TdPoints *points, uint64_t seed, double *values, TdFault *fault);

/* predict.c */
bool lmc_predict(const void *surrogate, const TdPoints *points, const TdPrediction *prediction, TdFault *fault);

/* fit.c */

/* Writes the hyperparameters before any fit. */
void lmc_start_parameters(const Lmc *lmc, const TdObservations *observations, double *parameters);
/* Sets the state from the cells. */
void lmc_learn(Lmc *lmc, const TdObservations *observations, TdFitEffort effort);
