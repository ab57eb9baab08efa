#include "cli/cli.h"
#include "cli/names.h"

#include <stdio.h>

typedef struct {
  char **inputs, **outputs, **categorical, **bounds, **missing, **types;
  char *at, *surrogate, *format, *plot;
  gint64 seed;
  gboolean gradient;
  bool json;
  TdTable *data, *points;
  TdRegression *regression;
} Regress;

static void regress_clear(Regress *regress) {
  td_regression_free(regress->regression);
  td_table_free(regress->data);
  td_table_free(regress->points);
  char **lists[] = {regress->inputs, regress->outputs, regress->categorical,
                    regress->bounds, regress->missing, regress->types};
  for (size_t index = 0; index < G_N_ELEMENTS(lists); index++)
    g_strfreev(lists[index]);
  g_free(regress->at);
  g_free(regress->surrogate);
  g_free(regress->format);
  g_free(regress->plot);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Regress, regress_clear)

static bool parse(Regress *regress, Cli *cli, GError **error) {
  const GOptionEntry options[] = {
      OPTION_TEXTS("inputs", &regress->inputs, "A,B", "The columns to predict from"),
      OPTION_TEXTS("outputs", &regress->outputs, "Y,Z", "The columns to predict; cells may be missing"),
      OPTION_TEXT("at", &regress->at, "POINTS", "Predict at this file's rows (default: the data's)"),
      OPTION_TEXT("surrogate", &regress->surrogate, "SPEC", "Such as 'gp(kernel = matern32)' (default: gp)"),
      OPTION_TEXTS("categorical", &regress->categorical, "A,B", "The inputs that are labels, with no order"),
      OPTION_TEXTS("bounds", &regress->bounds, "A=0..7", "An input's range (default: the data's)"),
      {"seed", 0, 0, G_OPTION_ARG_INT64, &regress->seed, "The seed of the fit's random starts", "N"},
      OPTION_FLAG("gradient", &regress->gradient, "Also give the gradients of the mean and the variance"),
      OPTION_TEXT("format", &regress->format, "FORMAT", "rows (the default) or json"),
      OPTION_TEXT("plot", &regress->plot, "FILE", "Also draw the data and the fit, as PNG, SVG or PDF"),
      TABLE_OPTIONS(*regress),
      G_OPTION_ENTRY_NULL};
  if (!cli_parse(cli, options, 1, 1, error) || !cli_check_picture(regress->plot, error))
    return false;
  regress->json = g_strcmp0(regress->format, "json") == 0;
  if (regress->format && !regress->json && !g_str_equal(regress->format, "rows"))
    return td_fail(error, TD_ERROR_USAGE, "--format is rows or json, not '%s'", regress->format);
  if (!regress->inputs || !regress->outputs)
    return td_fail(error, TD_ERROR_USAGE, "name the columns with --inputs and --outputs");
  char ***lists[] = {&regress->inputs, &regress->outputs, &regress->categorical, &regress->bounds};
  for (size_t index = 0; index < G_N_ELEMENTS(lists); index++) {
    g_auto(GStrv) joined = *lists[index];
    *lists[index] = split_names(joined);
  }
  return true;
}

/* The points need not have the outputs' columns. */
static const char **types_of_inputs(const Regress *regress) {
  GPtrArray *types = g_ptr_array_new();
  for (char **type = regress->types; type && *type; type++) {
    g_autofree char *name = g_strndup(*type, strcspn(*type, "="));
    if (!g_strv_contains((const char *const *)regress->outputs, name))
      g_ptr_array_add(types, *type);
  }
  return (const char **)names_end(types);
}

static bool prepare(Regress *regress, Cli *cli, GError **error) {
  TdTableOptions reading = {(const char *const *)regress->missing, (const char *const *)regress->types,
                            (const char *const *)regress->inputs};
  regress->data = td_table_load(cli->arguments[0], &reading, error);
  g_autofree const char **types = types_of_inputs(regress);
  reading.types = types;
  if (!regress->data || (regress->at && !(regress->points = td_table_load(regress->at, &reading, error))))
    return false;
  TdRegressionOptions options = {.inputs = (const char *const *)regress->inputs,
                                 .outputs = (const char *const *)regress->outputs,
                                 .categorical = (const char *const *)regress->categorical,
                                 .bounds = (const char *const *)regress->bounds,
                                 .surrogate = regress->surrogate,
                                 .seed = regress->seed,
                                 .gradient = regress->gradient};
  regress->regression =
      td_regression_new(cli->host, regress->data, regress->at ? regress->points : regress->data, &options, error);
  return regress->regression;
}

static bool write_results(const Regress *regress, GError **error) {
  g_autoptr(TdWriter) writer = td_writer_new_stdout();
  if (regress->json) {
    td_regression_write_json(regress->regression, writer);
  } else {
    g_autoptr(TdWriter) notes = td_writer_new_memory();
    td_regression_write_notes(regress->regression, notes);
    fputs(td_writer_text(notes, NULL), stderr);
    td_regression_write_rows(regress->regression, writer);
  }
  return td_writer_finish(writer, error);
}

static bool run(Cli *cli, GError **error) {
  g_auto(Regress) regress = {0};
  if (!parse(&regress, cli, error) || !prepare(&regress, cli, error))
    return false;
  cli_stage_done(cli, STAGE_READ);
  if (!td_regression_fit(regress.regression, error))
    return false;
  cli_stage_done(cli, STAGE_FIT);
  if (!td_regression_predict(regress.regression, error))
    return false;
  cli_stage_done(cli, STAGE_INFER);
  bool written =
      write_results(&regress, error) &&
      (!regress.plot || cli_save_plot(cli, td_plot_regression(regress.regression, error), regress.plot, error));
  cli_stage_done(cli, STAGE_WRITE);
  return written;
}

const Command regress_command = {"regress", "DATA --inputs A,B --outputs Y [--at POINTS]",
                                 "Fit a surrogate by itself and predict",
                                 "tidings regress houses.csv --inputs area,age --outputs price --plot houses.png", run};
