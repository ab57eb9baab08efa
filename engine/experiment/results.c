/* A comparison as JSON, CSV and pictures. */
#include "experiment/experiment.h"
#include "picture/curve.h"

#define FORMAT_VERSION 1

static bool has_pool(const TdComparison *comparison) {
  return comparison->experiment->plan->space.candidate_count > 0;
}

static void write_number(TdWriter *writer, const char *key, double value) {
  td_json_key(writer, key);
  td_json_number(writer, value);
}

static void write_numbers(TdWriter *writer, const char *key, size_t count, const double *values, size_t stride) {
  td_json_key(writer, key);
  td_json_open(writer, '[');
  for (size_t index = 0; index < count; index++)
    td_json_number(writer, values[index * stride]);
  td_json_close(writer, ']');
}

static void write_spread(TdWriter *writer, const char *key, TdSpread spread) {
  td_json_key(writer, key);
  td_json_open(writer, '{');
  write_number(writer, "mean", spread.mean);
  write_number(writer, "sd", spread.sd);
  td_json_close(writer, '}');
}

static void write_arms(const TdComparison *comparison, TdWriter *writer,
                       void (*write_arm)(const TdComparison *, const TdArmResult *, TdWriter *)) {
  const TdSpace *space = &comparison->experiment->plan->space;
  td_json_open(writer, '{');
  write_number(writer, "version", FORMAT_VERSION);
  td_json_key(writer, space->maximize ? "maximize" : "minimize");
  td_json_text(writer, space->objective);
  write_number(writer, "seeds", (double)comparison->seeds);
  write_number(writer, "steps", (double)comparison->steps);
  td_json_key(writer, "arms");
  td_json_open(writer, '[');
  for (const TdArmResult *arm = comparison->arms; arm < comparison->arms + comparison->arm_count; arm++) {
    td_json_open(writer, '{');
    td_json_key(writer, "name");
    td_json_text(writer, arm->name);
    write_arm(comparison, arm, writer);
    td_json_close(writer, '}');
  }
  td_json_close(writer, ']');
  td_json_close(writer, '}');
  td_write_line_end(writer);
}

static void write_runs(const TdComparison *comparison, const TdArmResult *arm, TdWriter *writer) {
  td_json_key(writer, "runs");
  td_json_open(writer, '[');
  for (const TdArmRun *run = arm->runs; run < arm->runs + comparison->seeds; run++) {
    td_json_open(writer, '{');
    write_number(writer, "seed", (double)run->seed);
    write_number(writer, "rmse", run->rmse);
    write_number(writer, "log_loss", run->log_loss);
    write_number(writer, "pool_best", run->pool_best);
    write_number(writer, "steps_to_pool_best", run->found_at);
    write_numbers(writer, "best", comparison->steps + 1, run->best, 1);
    write_numbers(writer, "step_seconds", comparison->steps, run->seconds, 1);
    td_json_close(writer, '}');
  }
  td_json_close(writer, ']');
}

static void write_metrics(const TdComparison *comparison, const TdArmResult *arm, TdWriter *writer) {
  write_spread(writer, "best", arm->best[comparison->steps]);
  write_spread(writer, "rmse", arm->rmse);
  write_spread(writer, "log_loss", arm->log_loss);
  write_spread(writer, "run_seconds", arm->seconds);
  write_number(writer, "found_pool_best", has_pool(comparison) ? (double)arm->found : NAN);
  write_number(writer, "median_steps_to_pool_best", arm->median_found_at);
  write_numbers(writer, "best_mean", comparison->steps + 1, &arm->best->mean, 2);
  write_numbers(writer, "best_sd", comparison->steps + 1, &arm->best->sd, 2);
  write_numbers(writer, "median_step_seconds", comparison->steps, arm->median_seconds, 1);
}

void td_comparison_write_runs(const TdComparison *comparison, TdWriter *writer) {
  write_arms(comparison, writer, write_runs);
}

void td_comparison_write_metrics(const TdComparison *comparison, TdWriter *writer) {
  write_arms(comparison, writer, write_metrics);
}

/* The table is for reading, and the JSON has every digit. */
static double rounded(double value, const char *format) {
  char text[G_ASCII_DTOSTR_BUF_SIZE];
  return isfinite(value) ? g_ascii_strtod(g_ascii_formatd(text, sizeof text, format, value), NULL) : NAN;
}

void td_comparison_write_table(const TdComparison *comparison, TdWriter *writer) {
  td_write_text(writer, "arm,best,best_sd,rmse,log_loss,run_seconds");
  td_write_text(writer, has_pool(comparison) ? ",found_pool_best,median_steps" : "");
  td_write_line_end(writer);
  for (const TdArmResult *arm = comparison->arms; arm < comparison->arms + comparison->arm_count; arm++) {
    td_csv_text(writer, arm->name);
    td_csv_number(writer, rounded(arm->best[comparison->steps].mean, "%.6g"));
    const double brief[] = {arm->best[comparison->steps].sd, arm->rmse.mean, arm->log_loss.mean, arm->seconds.mean};
    for (size_t index = 0; index < G_N_ELEMENTS(brief); index++)
      td_csv_number(writer, rounded(brief[index], "%.3g"));
    if (has_pool(comparison)) {
      td_csv_number(writer, (double)arm->found);
      td_csv_number(writer, rounded(arm->median_found_at, "%.7g"));
    }
    td_write_line_end(writer);
  }
}

/* Arms differ in both colour and dashes, so that they can be told apart in grey too. */
static TdLayer layer_of(const TdComparison *comparison, size_t arm, TdMark mark, size_t count, const double *x) {
  return (TdLayer){
      mark, comparison->arms[arm].name, TD_COLOUR_BLUE + arm, (arm + arm / 12) % TD_DASH_COUNT, .count = count, .x = x};
}

TdPlot *td_plot_convergence(const TdComparison *comparison) {
  size_t count = comparison->steps + 1;
  g_autofree double *x = td_numbers_count(count, 0);
  g_autofree double *values = g_new(double, 2 * count);
  TdPlot *plot = td_plot_new(&(TdFigure){.panel_width = 400, .panel_height = 210});
  g_autofree char *label = comparison->seeds > 1
                               ? g_strdup_printf("best value, mean ± sd of %zu seeds", comparison->seeds)
                               : g_strdup("best value");
  td_plot_panel(plot, &(TdPanel){.x = {.label = "step", .scale = TD_SCALE_WHOLE, .high = (double)comparison->steps},
                                 .y = {.label = label}});
  for (size_t arm = 0; comparison->seeds > 1 && arm < comparison->arm_count; arm++) {
    const TdSpread *best = comparison->arms[arm].best;
    for (size_t step = 0; step < count; step++) {
      values[step] = best[step].mean - best[step].sd;
      values[count + step] = best[step].mean + best[step].sd;
    }
    TdLayer band = layer_of(comparison, arm, TD_MARK_BAND, count, x);
    band.low = values;
    band.high = values + count;
    td_plot_layer(plot, &band);
  }
  for (size_t arm = 0; arm < comparison->arm_count; arm++) {
    g_autofree double *means = td_numbers_gather(count, &comparison->arms[arm].best->mean, 2);
    TdLayer line = layer_of(comparison, arm, TD_MARK_LINE, count, x);
    line.y = means;
    td_plot_layer(plot, &line);
  }
  return plot;
}

TdPlot *td_plot_timing(const TdComparison *comparison) {
  g_autofree double *x = td_numbers_count(comparison->steps, 1);
  TdPlot *plot = td_plot_new(&(TdFigure){.panel_width = 400, .panel_height = 210});
  td_plot_panel(plot, &(TdPanel){.x = {.label = "step", .scale = TD_SCALE_WHOLE},
                                 .y = {.label = "median seconds for the step", .scale = TD_SCALE_LOG}});
  for (size_t arm = 0; arm < comparison->arm_count; arm++) {
    TdLayer line = layer_of(comparison, arm, TD_MARK_LINE, comparison->steps, x);
    line.y = comparison->arms[arm].median_seconds;
    td_plot_layer(plot, &line);
  }
  return plot;
}

static bool save_json(const TdComparison *comparison, void (*write)(const TdComparison *, TdWriter *),
                      const char *folder, const char *name, GError **error) {
  g_autofree char *path = g_build_filename(folder, name, NULL);
  g_autoptr(TdWriter) writer = td_writer_new_file(path, error);
  if (writer)
    write(comparison, writer);
  return writer && td_writer_finish(writer, error);
}

static bool save_plot(const TdComparison *comparison, TdPlot *(*draw)(const TdComparison *), const char *folder,
                      const char *name, TdPictureFormat format, GError **error) {
  g_autofree char *file = g_strconcat(name, td_picture_extension(format), NULL);
  g_autofree char *path = g_build_filename(folder, file, NULL);
  g_autoptr(TdPlot) plot = draw(comparison);
  return td_plot_save(plot, comparison->experiment->host, path, error);
}

bool td_comparison_save(const TdComparison *comparison, const char *folder, TdPictureFormat format, GError **error) {
  return save_json(comparison, td_comparison_write_runs, folder, "comparison.json", error) &&
         save_json(comparison, td_comparison_write_metrics, folder, "metrics.json", error) &&
         save_plot(comparison, td_plot_convergence, folder, "convergence", format, error) &&
         save_plot(comparison, td_plot_timing, folder, "timing", format, error);
}
