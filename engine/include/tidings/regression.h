/* A surrogate by itself: fitted to one table's rows, and predicting at another's. */
#pragma once

#include <tidings/surrogate.h>
#include <tidings/table.h>

/* Each list ends with NULL. The first two are required. */
typedef struct {
  const char *const *inputs;
  const char *const *outputs;
  const char *const *categorical; /* Inputs whose cells are labels. */
  const char *const *bounds;      /* "NAME=LOWER..UPPER". The default is the data's range. */
  const char *surrogate;          /* A spec; NULL for gp. */
  uint64_t seed;
  bool gradient;
} TdRegressionOptions;

/* For reading only. The options and the tables must outlive it. */
typedef struct {
  TdRegressionOptions options;
  TdSurrogateTask task;
  TdSurrogate *surrogate;
  TdObservations observations; /* The data's rows that have any output. */
  TdTable *at;
  TdPoints points;         /* Its rows. */
  TdPrediction prediction; /* The means and variances, and their gradients if they were asked for. */
} TdRegression;

/* Reads both tables, which may be the same one. */
TD_API TdRegression *td_regression_new(TdHost *host, TdTable *data, TdTable *at, const TdRegressionOptions *options,
                                       GError **error);
TD_API void td_regression_free(TdRegression *regression);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TdRegression, td_regression_free)

/* A categorical input's labels in the order of their numbers, in a new array that does not own them. */
TD_API const char **td_regression_labels(const TdRegression *regression, size_t input);

/* Call these in order. */
TD_API bool td_regression_fit(TdRegression *regression, GError **error);
TD_API bool td_regression_predict(TdRegression *regression, GError **error);

/* The points' rows as they were, with NAME_mean and NAME_sd added for each output, and any gradients. */
TD_API void td_regression_write_rows(const TdRegression *regression, TdWriter *writer);
/* The log likelihood, the hyperparameters and the predictions, on one line. */
TD_API void td_regression_write_json(const TdRegression *regression, TdWriter *writer);
/* The first two as lines of text, to go with the rows. */
TD_API void td_regression_write_notes(const TdRegression *regression, TdWriter *writer);
