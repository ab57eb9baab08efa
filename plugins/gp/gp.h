/* A Gaussian process for each output: y = mean + f + noise, with covariance variance · (R + ratio · I).
 * R is the kernel's correlation matrix, and `ratio` is the noise's variance over the signal's. */
#pragma once

#include "plugins/gp/kernel.h"

enum { GP_KERNEL, GP_NOISE, GP_LEAST_NOISE, GP_STARTS, GP_PORTABLE, GP_LENGTH, GP_VARIANCE, GP_MEAN };
/* The other words of `kernel` are in the order of TdRadialKind. */
enum { GP_KERNEL_AUTO = TD_RADIAL_SQUARED_EXPONENTIAL + 1 };
enum { GP_NOISE_AUTO, GP_NOISE_NONE, GP_NOISE_LEARNED };

/* A set of hyperparameters is an array, in the caller's units: these, then 1 / length² for each input. */
enum { GP_SIGNAL, GP_RATIO, GP_KIND, GP_SHARE, GP_SHARPNESS, GP_WEIGHTS };

/* `noise = auto` fits both, and keeps each as the start of its next fit. */
typedef enum { GP_EXACT, GP_NOISY, GP_HYPOTHESES } GpHypothesis;

typedef struct GpOutput GpOutput;
struct GpOutput {
  size_t index;

  /* The state: the hypothesis in use, or GP_HYPOTHESES before any fit, and the hyperparameters of each. */
  GpHypothesis chosen;
  double *fitted[GP_HYPOTHESES];

  /* The rows where this output was observed. */
  TdSites sites;
  DenseScale scale;
  double *values; /* Standardised. */

  /* The posterior. Outputs with the same sites and correlations share the first one's factor, and form a list. */
  double *parameters;
  DenseFactor factor;
  size_t factored; /* The leading sites that the factor is still right for. */
  const GpOutput *owner;
  GpOutput *next_sharer;
  double *coefficients; /* (R + ratio · I)⁻¹ (y - mean) */
  double mean;
  double log_likelihood;
};

typedef struct {
  const TdSurrogateTask *task;
  const TdSetting *settings;
  bool *labels;
  size_t parameter_count;
  GpOutput *outputs;
} Gp;

static inline GpKernel gp_kernel(const Gp *gp, const double *parameters) {
  TdRadial joint = {(TdRadialKind)parameters[GP_KIND], gp->task->input_count, parameters + GP_WEIGHTS, gp->labels};
  return (GpKernel){joint, parameters[GP_SHARE], parameters[GP_SHARPNESS]};
}

/* gp.c */
extern const TdSurrogateType gp_type;

/* posterior.c */

/* Gives each output its sites and values. */
bool gp_gather(Gp *gp, const TdObservations *observations, TdFault *fault);
/* Conditions each output on what was gathered. */
bool gp_update(Gp *gp, TdFault *fault);

/* Factors R + ratio · I at an output's sites. Unless `slopes` is NULL it gets the kernel's slopes. */
bool gp_factor(const Gp *gp, const GpOutput *output, const double *parameters, size_t kept, DenseFactor *factor,
               TdSymmetric *slopes);

/* In standardised units. */
typedef struct {
  double mean;      /* The given one, or else 1ᵀK⁻¹y / 1ᵀK⁻¹1. */
  double quadratic; /* (y - mean)ᵀ K⁻¹ (y - mean) */
} GpSolution;

/* Writes K⁻¹ (y - mean) for the factored K. `room` is another padded vector. */
GpSolution gp_solve(const Gp *gp, const GpOutput *output, const TdSymmetric *factor, double *coefficients,
                    double *room);

/* predict.c */
bool gp_predict(const void *surrogate, const TdPoints *points, const TdPrediction *prediction, TdFault *fault);
bool gp_draw(const void *surrogate, const TdPoints *points, uint64_t seed, double *values, TdFault *fault);

/* fit.c */

/* Writes an output's hyperparameters before any fit. */
void gp_start_parameters(const Gp *gp, const GpOutput *output, double *parameters);
/* Sets each output's state from what was gathered. */
void gp_learn(Gp *gp, TdFitEffort effort);
