#include "cli/problem.h"

#include <stdio.h>
#include <unistd.h>

#define PROGRESS_MICROSECONDS 100000

typedef enum { FORMAT_SUMMARY, FORMAT_ROWS, FORMAT_JSON } Format;

typedef struct {
  Problem problem;
  gboolean fit;
  gboolean gradient;
  char **fixes;
  char *save_params;
  char *at;
  char *plot;
  char *format_name;
  gint64 ahead;
  Format format;
  TdWriter *params_writer;
  TdFitResult fit_result;
} Infer;

static void infer_clear(Infer *infer) {
  problem_clear(&infer->problem);
  td_writer_free(infer->params_writer);
  g_strfreev(infer->fixes);
  g_free(infer->save_params);
  g_free(infer->at);
  g_free(infer->plot);
  g_free(infer->format_name);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Infer, infer_clear)

static bool parse(Infer *infer, Cli *cli, GError **error) {
  const GOptionEntry options[] = {
      PROBLEM_OPTIONS(infer->problem),
      OPTION_FLAG("fit", &infer->fit, "Learn the parameters, by maximising the evidence"),
      OPTION_TEXTS("fix", &infer->fixes, "A,B", "Keep these parameters out of the fit"),
      OPTION_TEXT("save-params", &infer->save_params, "FILE", "Save the parameters, for --params"),
      OPTION_FLAG("gradient", &infer->gradient, "Also give the gradient of the log evidence"),
      SHOW_OPTIONS(infer->problem),
      {"ahead", 0, 0, G_OPTION_ARG_INT64, &infer->ahead, "Forecast K more rows, at the usual spacing", "K"},
      OPTION_TEXT("at", &infer->at, "FILE", "Also predict at this file's rows"),
      OPTION_TEXT("plot", &infer->plot, "FILE", "Also draw the data with their mean and band, as PNG, SVG or PDF"),
      OPTION_TEXT("format", &infer->format_name, "FORMAT", "summary (the default), rows or json"),
      G_OPTION_ENTRY_NULL};
  if (!cli_parse(cli, options, 1, 2, error) || !cli_check_picture(infer->plot, error))
    return false;
  const char *format = infer->format_name ? infer->format_name : "summary";
  infer->format = g_str_equal(format, "json")   ? FORMAT_JSON
                  : g_str_equal(format, "rows") ? FORMAT_ROWS
                                                : FORMAT_SUMMARY;
  if (infer->format == FORMAT_SUMMARY && !g_str_equal(format, "summary"))
    return td_fail(error, TD_ERROR_USAGE, "--format is summary, rows or json, not '%s'", format);
  if (infer->ahead < 0)
    return td_fail(error, TD_ERROR_USAGE, "--ahead cannot be negative");
  if (cli->count == 1 && (infer->format == FORMAT_ROWS || infer->ahead || infer->at))
    return td_fail(error, TD_ERROR_USAGE, "--format rows, --ahead and --at need a DATA file");
  return true;
}

static bool prepare(Infer *infer, Cli *cli, GError **error) {
  Problem *problem = &infer->problem;
  bool rows = infer->format == FORMAT_ROWS;
  if (!problem_load(problem, cli, cli->arguments[0], error) || !problem_show(problem, rows, error))
    return false;
  if (cli->count == 1 && td_model_data_count(problem->model) > 0)
    return td_fail(error, TD_ERROR_USAGE, "the model needs data for '%s': give a CSV file, or - for standard input",
                   td_model_data(problem->model, 0)->name);
  if (infer->plot)
    td_setup_show_signals(problem->setup);
  if (infer->save_params && !(infer->params_writer = td_writer_new_file(infer->save_params, error)))
    return false;
  TdDatasetOptions options = {.at = infer->at, .ahead = infer->ahead, .keep_text = rows};
  return (cli->count == 1 || problem_read(problem, cli, cli->arguments[1], options, error)) &&
         problem_plan(problem, cli, error);
}

static void show_progress(size_t iteration, double log_evidence, void *user) {
  gint64 *last_shown = user;
  if (g_get_monotonic_time() - *last_shown < PROGRESS_MICROSECONDS)
    return;
  *last_shown = g_get_monotonic_time();
  fprintf(stderr, "\rfitting: iteration %zu, log evidence %.4f\033[K", iteration, log_evidence);
}

static bool fit(Infer *infer, GError **error) {
  g_auto(GStrv) fixed = split_names(infer->fixes);
  gint64 last_shown = g_get_monotonic_time();
  TdFitOptions options = {.fixed = (const char *const *)fixed, .user = &last_shown};
  if (isatty(STDERR_FILENO))
    options.progress = show_progress;
  bool done = td_inference_fit(infer->problem.inference, &options, &infer->fit_result, error);
  if (options.progress)
    fputs("\r\033[K", stderr);
  return done;
}

static bool save_parameters(const Infer *infer, GError **error) {
  td_overrides_write(infer->problem.overrides, infer->problem.inference, infer->params_writer);
  return td_writer_finish(infer->params_writer, error);
}

static bool write_results(const Infer *infer, const TdResults *results, GError **error) {
  g_autoptr(TdWriter) writer = td_writer_new_stdout();
  if (infer->format == FORMAT_JSON)
    td_results_write_json(results, infer->problem.overrides, writer);
  else if (infer->format == FORMAT_ROWS)
    td_results_write_rows(results, infer->problem.dataset, writer);
  else
    td_results_write_summary(results, writer);
  return td_writer_finish(writer, error);
}

/* What the CSV formats have no place for, and warnings. */
static void print_notes(const Infer *infer, const TdResults *results) {
  if (infer->format != FORMAT_JSON) {
    g_autoptr(TdWriter) notes = td_writer_new_memory();
    td_results_write_notes(results, notes);
    fputs(td_writer_text(notes, NULL), stderr);
    if (!infer->fit && !infer->problem.params && td_inference_parameter_count(results->inference) > 0)
      fputs("The parameters were not fitted; --fit learns them from the data.\n", stderr);
  }
  for (size_t index = 0; infer->format == FORMAT_ROWS && infer->problem.shows && index < results->count; index++)
    if (!results->posteriors[index].by_row)
      fprintf(stderr, "tidings: note: '%s' has no value for each row; see it with --format summary\n",
              results->names[index]);
  if (results->fit && !results->fit->converged)
    fprintf(stderr,
            "tidings: warning: the fit did not converge in %zu iterations; these are the best parameters found\n",
            results->fit->iterations);
  if (results->status.iterations && !results->status.converged)
    fprintf(stderr, "tidings: warning: %s did not converge in %zu iterations\n", results->status.method,
            results->status.iterations);
}

/* Where the data have a mean to show, only variables that were named join them: hidden states would crowd them out. */
static bool plot(const Infer *infer, Cli *cli, GError **error) {
  const Problem *problem = &infer->problem;
  bool has_mean = false;
  for (size_t index = 0; index < td_model_data_count(problem->model); index++) {
    g_autofree char *name = td_signal_name(td_model_data(problem->model, index)->name);
    has_mean |= td_inference_posterior(problem->inference, name, &(TdPosterior){0}, NULL);
  }
  const char *const *names = problem->shows || !has_mean ? (const char *const *)problem->shown : NULL;
  return cli_save_plot(cli, td_plot_posterior(problem->inference, problem->dataset, names, error), infer->plot, error);
}

static bool run(Cli *cli, GError **error) {
  g_auto(Infer) infer = {0};
  if (!parse(&infer, cli, error) || !prepare(&infer, cli, error))
    return false;
  if (infer.fit) {
    if (!fit(&infer, error))
      return false;
    cli_stage_done(cli, STAGE_FIT);
  }
  g_auto(TdResults) results = {0};
  if (!td_results_compute(&results, infer.problem.inference, (const char *const *)infer.problem.shown, infer.gradient,
                          error))
    return false;
  results.fit = infer.fit ? &infer.fit_result : NULL;
  cli_stage_done(cli, STAGE_INFER);
  if ((infer.params_writer && !save_parameters(&infer, error)) || !write_results(&infer, &results, error))
    return false;
  print_notes(&infer, &results);
  if (infer.plot && !plot(&infer, cli, error))
    return false;
  cli_stage_done(cli, STAGE_WRITE);
  return true;
}

const Command infer_command = {
    "infer", "MODEL [DATA]", "Compute a model's posteriors and evidence",
    "tidings infer lmc sensors.csv --bind t=time --bind y=roof,garden,cellar --fit --format rows", run};
