/* An inference's answers as JSON, as a CSV summary, or beside the data's rows. */
#pragma once

#include <tidings/dataset.h>
#include <tidings/overrides.h>

typedef struct {
  TdInference *inference;
  double log_evidence;
  TdStatus status;
  const double *gradient; /* Or NULL. */
  const TdFitResult *fit; /* Or NULL. */
  size_t count;
  const char *const *names; /* Of the variables to write. */
  TdPosterior *posteriors;
} TdResults;

/* Computes the posteriors of `names` (shown variables; ends with NULL), the evidence and, if asked, its gradient.
 * The results borrow the names, and hold until the inference changes. */
TD_API bool td_results_compute(TdResults *results, TdInference *inference, const char *const *names, bool gradient,
                               GError **error);
TD_API void td_results_clear(TdResults *results);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TdResults, td_results_clear)

/* `overrides` may be NULL. */
TD_API void td_results_write_json(const TdResults *results, const TdOverrides *overrides, TdWriter *writer);
/* CSV of variable,mean,sd: a line for each element. */
TD_API void td_results_write_summary(const TdResults *results, TdWriter *writer);
/* The data's rows, each with its part of the variables that run over the rows. */
TD_API void td_results_write_rows(const TdResults *results, TdDataset *dataset, TdWriter *writer);
/* For people: the method, the evidence, the parameters and their gradient. */
TD_API void td_results_write_notes(const TdResults *results, TdWriter *writer);

/* ---- The pieces, for output that is written a row at a time. ---- */

/* {"mean": ..., "sd": ...}, with the covariance and the probabilities where there are any. */
TD_API void td_posterior_write_json(const TdPosterior *posterior, TdWriter *writer);

/* One row of a posterior that is `by_row`, without the row's index, as td_inference_posterior_at gives it. */
TD_API TdPosterior td_posterior_row(const TdPosterior *posterior, size_t position);

/* Adds the CSV cells for one row of a variable. */
TD_API void td_posterior_write_cells(const TdPosterior *row, TdWriter *writer);

/* Adds the names of those cells, for `count` variables: after its column for a data variable, and numbered for
 * another. A name that the file or an earlier variable has taken gets _2, _3 and so on before its _mean. */
TD_API void td_posterior_write_names(const TdLayout *layout, size_t count, const char *const *names,
                                     const TdPosterior *rows, TdWriter *writer);
