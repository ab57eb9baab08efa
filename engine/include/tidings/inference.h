/* Inference on a model with its data. Everything is computed when it is first asked for, and then kept. */
#pragma once

#include <tidings/model.h>

typedef struct TdInference TdInference;

/* Checks the model against the data, and plans. The setup is not needed afterwards. */
TD_API TdInference *td_inference_new(const TdSetup *setup, GError **error);
TD_API void td_inference_free(TdInference *inference);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TdInference, td_inference_free)

/* The plan in words, as a new string. */
TD_API char *td_inference_explain(TdInference *inference);

/* Variables that are treated jointly. */
typedef struct {
  char *title;     /* Such as "rows 2 to 100", or "". */
  GStrv variables; /* Such as "x[i-1, 2]". */
  gssize parent;   /* The cluster that it sends its message to, or -1. */
  bool repeated;   /* It stands for several rows, each of which sends its message to the next. */
} TdCluster;

/* The plan's first `most` clusters, in the order of their messages. The array frees them. */
TD_API GPtrArray *td_inference_clusters(TdInference *inference, size_t most);

typedef struct {
  const char *method; /* "exact", or the name of the approximation. */
  size_t iterations;  /* 0 for a method that does not iterate. */
  bool converged;
} TdStatus;

/* Describes the latest computation. */
TD_API TdStatus td_inference_status(const TdInference *inference);

/* The number of rows, and where the row at `position` (counted from 0, in sorted order) stood in the data given. */
TD_API size_t td_inference_rows(const TdInference *inference);
TD_API size_t td_inference_given_row(const TdInference *inference, size_t position);

/* One forward pass, or nothing if posteriors or the gradient were asked for first. */
TD_API bool td_inference_evidence(TdInference *inference, double *log_evidence, GError **error);

/* The arrays belong to the inference, and hold until it changes. Elements that no statement defines are NaN. */
typedef struct {
  TdShape shape;
  bool by_row; /* The first index is the row, in sorted order. */
  const double *mean;
  const double *sd;
  const double *covariance;    /* If asked for: the shape with its last size repeated. */
  size_t categories;           /* For a categorical variable, else 0. */
  const double *probabilities; /* The shape, then the categories. */
} TdPosterior;

/* The posterior of a shown variable. The first call computes those of all the shown variables. */
TD_API bool td_inference_posterior(TdInference *inference, const char *name, TdPosterior *posterior, GError **error);

typedef struct {
  const char *name;
  TdShape shape;
  size_t offset; /* Of its first element, among the elements of all the parameters. */
  double low;    /* Open bounds, which may be infinite. */
  double high;
} TdParameter;

TD_API size_t td_inference_parameter_count(const TdInference *inference);
TD_API const TdParameter *td_inference_parameter(const TdInference *inference, size_t index);

/* The elements of all the parameters, in order. `count` may be NULL. */
TD_API const double *td_inference_values(const TdInference *inference, size_t *count);
TD_API void td_inference_set_values(TdInference *inference, const double *values);

typedef struct {
  const char *name;
  TdShape shape;
  const double *values;
} TdConstant;

/* The constants that are statistics of the data, such as `const centre = mean(y)`. False past the last. */
TD_API bool td_inference_statistic(const TdInference *inference, size_t index, TdConstant *constant);

/* The gradient of the log evidence in each element of the parameters, at about the cost of smoothing. */
TD_API bool td_inference_gradient(TdInference *inference, const double **gradient, GError **error);

typedef struct {
  const char *const *fixed; /* Parameters to leave alone; ends with NULL. May be NULL. */
  size_t most_iterations;   /* 0: the default. */
  void (*progress)(size_t iteration, double log_evidence, void *user);
  void *user;
} TdFitOptions;

typedef struct {
  size_t iterations;
  bool converged;
} TdFitResult;

/* Moves the parameters to the maximum of the evidence, or to the best point found. `options` may be NULL. */
TD_API bool td_inference_fit(TdInference *inference, const TdFitOptions *options, TdFitResult *result, GError **error);
