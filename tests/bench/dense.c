/* Times the gp surrogate for dense.py, and prints the best time and the answers as JSON.
 *
 * Usage: dense likelihood|fit|predict DATA INPUTS OUTPUTS SPEC THREADS
 * The inputs, which are separated by commas, lie in 0..1. Predictions are at the data's own rows. */
#include "plugins/gp/likelihood.h"

#include "study/spec.h"
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <tidings/regression.h>

#define LEAST_MICROSECONDS 300000
#define LEAST_ROUNDS 3

typedef struct {
  TdRegression *regression;
  GpWorkspace workspace;
  double *x, *gradient;
  double log_likelihood;
} Work;

static void require(bool held, GError *const *error) {
  if (held)
    return;
  fprintf(stderr, "%s\n", *error ? (*error)->message : "failed");
  exit(EXIT_FAILURE);
}

static double best_seconds(void (*run)(Work *work), Work *work) {
  double best = INFINITY;
  gint64 end = g_get_monotonic_time() + LEAST_MICROSECONDS;
  for (int round = 0; round < LEAST_ROUNDS || g_get_monotonic_time() < end; round++) {
    struct timespec before;
    struct timespec after;
    clock_gettime(CLOCK_MONOTONIC, &before);
    run(work);
    clock_gettime(CLOCK_MONOTONIC, &after);
    best = fmin(best, (double)(after.tv_sec - before.tv_sec) + 1e-9 * (double)(after.tv_nsec - before.tv_nsec));
  }
  return best;
}

static void run_likelihood(Work *work) {
  work->log_likelihood =
      -gp_objective(work->x, work->gradient, &work->workspace) * (double)work->regression->observations.count;
}

/* At lengths of 0.5 and a noise ratio of 0.01. */
static double time_likelihood(Work *work, TdWriter *writer) {
  const TdRegression *regression = work->regression;
  size_t size = regression->task.input_count + 1;
  g_autoptr(GError) error = NULL;
  g_autoptr(TdSpec) spec =
      td_spec_parse(regression->task.host, TD_KIND_SURROGATE, regression->options.surrogate, &error);
  TdFault fault;
  Gp *gp = spec ? gp_type.create(&regression->task, td_spec_settings(spec), &fault) : NULL;
  require(gp && gp_gather(gp, &regression->observations, &fault), &error);
  GpProblem problem;
  gp_problem_init(&problem, gp, gp->outputs, GP_NOISY, (GpForm){TD_RADIAL_MATERN52, false});
  gp_workspace_use(&work->workspace, &problem);
  g_autofree double *room = g_new(double, 2 * size);
  work->x = room;
  work->gradient = room + size;
  for (size_t axis = 0; axis < size; axis++)
    work->x[axis] = log(axis + 1 < size ? 0.5 : 0.01);
  double seconds = best_seconds(run_likelihood, work);
  td_json_key(writer, "gradient");
  td_json_array(writer, &(TdShape){1, {size}}, work->gradient);
  gp_workspace_clear(&work->workspace);
  gp_problem_clear(&problem);
  gp_type.destroy(gp);
  return seconds;
}

/* From nothing, each time. */
static void run_fit(Work *work) {
  const TdRegression *regression = work->regression;
  const TdObservations *rows = &regression->observations;
  g_autoptr(GError) error = NULL;
  g_autoptr(TdSurrogate) surrogate = td_surrogate_new(&regression->task, regression->options.surrogate, &error);
  require(surrogate, &error);
  for (size_t row = 0; row < rows->count; row++)
    td_surrogate_add(surrogate, rows->points + row * regression->task.input_count,
                     rows->values + row * regression->task.output_count);
  require(td_surrogate_fit(surrogate, TD_FIT_FULL, &error), &error);
  work->log_likelihood = td_surrogate_log_likelihood(surrogate);
}

static void run_predict(Work *work) {
  g_autoptr(GError) error = NULL;
  require(td_regression_predict(work->regression, &error), &error);
}

static double time_predict(Work *work, TdWriter *writer) {
  g_autoptr(GError) error = NULL;
  require(td_regression_fit(work->regression, &error), &error);
  work->log_likelihood = td_surrogate_log_likelihood(work->regression->surrogate);
  double seconds = best_seconds(run_predict, work);
  td_json_key(writer, "variance");
  td_json_array(writer, &(TdShape){1, {work->regression->points.count}}, work->regression->prediction.variance);
  return seconds;
}

int main(int count, char **arguments) {
  g_autoptr(GError) error = NULL;
  require(count == 7 || td_fail(&error, TD_ERROR_USAGE, "usage: dense WORK DATA INPUTS OUTPUTS SPEC THREADS"), &error);
  g_autoptr(TdHost) host = td_host_new();
  require(
      td_host_add(host, &(TdPlugin){TD_ABI_VERSION, (const TdDescriptor *[]){&gp_type.descriptor, NULL}}, "gp", &error),
      &error);
  td_host_set_threads(host, g_ascii_strtoull(arguments[6], NULL, 10));
  g_autoptr(TdTable) data = td_table_load(arguments[2], NULL, &error);
  require(data, &error);
  g_auto(GStrv) inputs = g_strsplit(arguments[3], ",", 0);
  g_auto(GStrv) outputs = g_strsplit(arguments[4], ",", 0);
  g_auto(GStrv) bounds = g_new0(char *, g_strv_length(inputs) + 1);
  for (size_t input = 0; inputs[input]; input++)
    bounds[input] = g_strconcat(inputs[input], "=0..1", NULL);
  TdRegressionOptions options = {(const char *const *)inputs, (const char *const *)outputs,
                                 .bounds = (const char *const *)bounds, .surrogate = arguments[5]};
  g_autoptr(TdRegression) regression = td_regression_new(host, data, data, &options, &error);
  require(regression, &error);
  Work work = {.regression = regression};
  g_autoptr(TdWriter) writer = td_writer_new_stdout();
  td_json_open(writer, '{');
  double seconds = g_str_equal(arguments[1], "likelihood") ? time_likelihood(&work, writer)
                   : g_str_equal(arguments[1], "predict")  ? time_predict(&work, writer)
                                                           : best_seconds(run_fit, &work);
  td_json_key(writer, "seconds");
  td_json_number(writer, seconds);
  td_json_key(writer, "log_likelihood");
  td_json_number(writer, work.log_likelihood);
  td_json_close(writer, '}');
  td_write_line_end(writer);
  require(td_writer_finish(writer, &error), &error);
  return EXIT_SUCCESS;
}
