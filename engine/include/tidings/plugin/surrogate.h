/* Surrogates: models of a costly function with several outputs.
 *
 * The host keeps the observations. A surrogate's state is its hyperparameters, and its predictions must depend, to the
 * last bit, only on that state and the observations: not on the thread count, on how points are batched, or on the
 * calls that led there. That is what lets a study resume. Everything is in the caller's units. */
#pragma once

#include <tidings/plugin/option.h>

typedef struct {
  const char *name;
  double lower, upper; /* The usual range, which sets the scale. Points may lie outside it. */
  size_t categories;   /* If not 0, the values are the labels 0, 1, ..., which have no order. */
} TdSurrogateInput;

/* What is to be modelled. It lasts as long as the surrogate. */
typedef struct {
  TdHost *host;
  size_t input_count;
  const TdSurrogateInput *inputs;
  size_t output_count;
  const char *const *output_names;
  size_t candidate_count;   /* 0 if there is no pool. */
  const double *candidates; /* [candidate][input] */
  uint64_t seed;
  unsigned threads;
  bool priors; /* For a search: fit with priors on the hyperparameters, and not by likelihood alone. */
} TdSurrogateTask;

/* They stay in place until the next `condition` or `fit`. */
typedef struct {
  size_t count;
  const double *points; /* [row][input] */
  const double *values; /* [row][output], NaN where missing. */
  size_t unchanged;     /* This many leading rows are as in the last `condition` or `fit` that succeeded. */
} TdObservations;

typedef enum {
  TD_FIT_QUICK, /* Refines the present hyperparameters, if the surrogate thinks that due. With none yet, as below. */
  TD_FIT_FULL,  /* Also searches from fresh starts. */
} TdFitEffort;

/* Where to predict. A caller gives either member; a surrogate always gets `points`. */
typedef struct {
  size_t count;
  const double *points;     /* [point][input] */
  const size_t *candidates; /* [point]: places in the pool. */
} TdPoints;

/* The posterior of the outputs without noise. All but `mean` may be NULL. A gradient needs its value too.
 * The gradient in a categorical input is 0. */
typedef struct {
  double *mean;                /* [point][output] */
  double *variance;            /* [point][output] */
  double *covariance;          /* [point][output][output] */
  double *mean_gradient;       /* [point][output][input] */
  double *variance_gradient;   /* [point][output][input] */
  double *covariance_gradient; /* [point][output][output][input] */
} TdPrediction;

#define TD_ALL_OUTPUTS SIZE_MAX

typedef struct {
  size_t output; /* The one it belongs to, or TD_ALL_OUTPUTS. */
  const char *name;
  TdShape shape;
  const double *values;
} TdHyperparameter;

/* The hyperparameter need last only for the call. */
typedef void (*TdHyperparameterVisitor)(const TdHyperparameter *hyperparameter, void *user);

/* Callbacks on a const surrogate may run on several threads at once, and only after `condition` or `fit`.
 * Only `create`, `destroy`, `condition` and `predict` are required. */
typedef struct {
  TdDescriptor descriptor;
  const TdOption *options;
  bool open_options; /* Takes undeclared options too. */
  /* A coupled surrogate is asked for `covariance` and never for `variance`; any other, the reverse. The host derives
   * the one from the other, and likewise their gradients. */
  bool coupled;
  bool gradients;

  void *(*create)(const TdSurrogateTask *task, const TdSettings *settings, TdFault *fault);
  void (*destroy)(void *surrogate);

  /* Conditions on the observations, of which there may be none, and leaves the state alone. Before any fit it uses
   * start values, which may follow the data. */
  bool (*condition)(void *surrogate, const TdObservations *observations, TdFault *fault);
  /* Learns the hyperparameters, then conditions. */
  bool (*fit)(void *surrogate, const TdObservations *observations, TdFitEffort effort, TdFault *fault);

  /* The state as finite numbers. `save` returns their count, and writes them unless `state` is NULL.
   * `restore` refuses numbers that it cannot have saved, and is followed by `condition` or `fit`. */
  size_t (*save)(const void *surrogate, double *state);
  bool (*restore)(void *surrogate, size_t count, const double *state);

  bool (*predict)(const void *surrogate, const TdPoints *points, const TdPrediction *prediction, TdFault *fault);
  /* One draw from the joint posterior over all the points and outputs, as values[point][output]. */
  bool (*draw)(const void *surrogate, const TdPoints *points, uint64_t seed, double *values, TdFault *fault);

  double (*log_likelihood)(const void *surrogate);
  /* The variance of an output's observation noise. */
  double (*noise)(const void *surrogate, size_t output);
  void (*hyperparameters)(const void *surrogate, TdHyperparameterVisitor visit, void *user);
} TdSurrogateType;
