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

/* What the kernel matrix is over: linear functions of the latents at a point, with noise, each scaled to variance 1.
 * A reading is one cell, unless a point's cells are merged into fewer. */
typedef struct {
  TdSites sites;
  double *loadings; /* [latent][reading], with the stride of the sites. */
  double *residuals;
  double *noises;
  double log_rest; /* The cells' log likelihood, less the terms that need the kernel matrix. */
} LmcReadings;

/* The kernel matrix for one set of hyperparameters. Starts zeroed. */
typedef struct {
  bool merges; /* Gradients of the likelihood need a reading for each cell, and predictions do not. */
  double *parameters;
  double *weights;  /* [latent][input]: 1 / length² */
  double *mixing;   /* [output][latent]: W · √variance */
  double *scalings; /* [output]: 1 / its sd. */
  LmcReadings readings;
  DenseFactor factor;
  double *whitened;     /* U⁻ᵀ times the scaled residuals. */
  double *coefficients; /* K⁻¹ times them. */
  double log_likelihood;
} LmcSystem;

/* V = U⁻ᵀ cov(readings, latents at some targets), and the latents' posterior from it. Starts zeroed. */
typedef struct {
  TdSites targets;
  size_t rows, capacity;
  size_t stride;
  double *panel; /* [reading][latent][target], with the targets padded. */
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

/* readings.c */

/* Of the cells, under the system's parameters. */
LmcReadings lmc_readings_new(const Lmc *lmc, const LmcSystem *system);
void lmc_readings_clear(LmcReadings *readings);
/* How many leading readings are the same in both, their residuals aside. */
size_t lmc_readings_in_common(const Lmc *lmc, const LmcReadings *left, const LmcReadings *right);

/* system.c */

/* Replaces the cells. `changed` gets whether they differ from those before. */
bool lmc_gather(Lmc *lmc, const TdObservations *observations, bool *changed, TdFault *fault);
void lmc_cells_clear(LmcCells *cells);

/* Factors and solves. Unless `kept` is NULL, the parameters are as in the last solve, whose work is reused, and it gets
 * how many leading rows of the factor still stand. */
bool lmc_solve(const Lmc *lmc, LmcSystem *system, const double *parameters, size_t *kept);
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
