/* Experiments: several methods, called arms, run on one problem over several seeds. doc/experiments.md has the
 * language. */
#pragma once

#include <tidings/plot.h>
#include <tidings/writer.h>

typedef struct TdExperiment TdExperiment;

/* Loads a path, or a shipped experiment by name. */
TD_API TdExperiment *td_experiment_load(TdHost *host, const char *name, GError **error);
/* `name` stands for the file in errors, and paths in the text are relative to it. */
TD_API TdExperiment *td_experiment_parse(TdHost *host, const char *name, const char *text, GError **error);
TD_API void td_experiment_free(TdExperiment *experiment);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TdExperiment, td_experiment_free)

/* Finds the faults that would otherwise wait for a run, by taking each arm one step on the first seed. */
TD_API bool td_experiment_check(const TdExperiment *experiment, GError **error);
/* Some lines that say what would be run. */
TD_API char *td_experiment_describe(const TdExperiment *experiment);

/* Members left zero keep what the file says. */
typedef struct {
  size_t seeds;
  size_t steps;
  const char *const *arms; /* The names of those to run. Ends with NULL. */
  /* Called after each step, from any thread, but never from two at once. */
  void (*progress)(size_t steps_done, size_t steps_in_all, void *user);
  void *user;
} TdCompareOptions;

/* One arm on one seed. */
typedef struct {
  uint64_t seed;
  double *best;     /* steps + 1: the best true objective after the first trials, then after each step. NaN if none. */
  double *seconds;  /* For each step, one thread's time to ask and tell. NaN once the space is exhausted. */
  double pool_best; /* NaN without a pool. */
  double found_at;  /* The step that reached `pool_best`: 0 for the first trials, and infinite for none. */
  double rmse;      /* Of the outputs' predictions after the last step, at points that were not tried. */
  double log_loss;  /* Their mean negative log density there. */
} TdArmRun;

/* Over the seeds at which the value is a number. The sd is that of a sample. */
typedef struct {
  double mean;
  double sd;
} TdSpread;

typedef struct {
  const char *name;
  TdArmRun *runs;         /* One for each seed. */
  TdSpread *best;         /* steps + 1 */
  double *median_seconds; /* For each step. */
  TdSpread rmse;
  TdSpread log_loss;
  TdSpread seconds; /* Of all the steps of a run. */
  size_t found;     /* The runs that reached the pool's best. */
  double median_found_at;
} TdArmResult;

/* It refers to its experiment, which must outlive it. */
typedef struct {
  const TdExperiment *experiment;
  size_t seeds;
  size_t steps;
  size_t arm_count;
  TdArmResult *arms;
} TdComparison;

/* Runs arms and seeds in parallel, on the host's threads. Only the seconds depend on their number.
 * `options` may be NULL. */
TD_API TdComparison *td_experiment_run(const TdExperiment *experiment, const TdCompareOptions *options, GError **error);
TD_API void td_comparison_free(TdComparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TdComparison, td_comparison_free)

/* As JSON: every run, and each arm's aggregates. As CSV: a row for each arm. */
TD_API void td_comparison_write_runs(const TdComparison *comparison, TdWriter *writer);
TD_API void td_comparison_write_metrics(const TdComparison *comparison, TdWriter *writer);
TD_API void td_comparison_write_table(const TdComparison *comparison, TdWriter *writer);

/* The best value by step, as a mean and sd over seeds; and the median time of each step. */
TD_API TdPlot *td_plot_convergence(const TdComparison *comparison);
TD_API TdPlot *td_plot_timing(const TdComparison *comparison);

/* Writes comparison.json, metrics.json, and convergence and timing as pictures, in a folder that exists. */
TD_API bool td_comparison_save(const TdComparison *comparison, const char *folder, TdPictureFormat format,
                               GError **error);
