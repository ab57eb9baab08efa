/* Predicted against observed, where each trial is predicted from other trials only. */
#include "picture/trials.h"

#include <math.h>
#include <tidings/pictures.h>

/* With more trials than this, whiskers would hide the dots. */
#define MOST_WHISKERS 150

/* The quantity's name with the share of its variance that the predictions explain. */
static char *title_of(const char *name, const TdCurve *curve) {
  double count = 0, mean = 0, spread = 0, misfit = 0;
  for (size_t index = 0; index < curve->count; index++) {
    double observed = curve->x[index];
    double error = curve->mean[index * curve->stride] - observed;
    if (isnan(error))
      continue;
    double change = observed - mean;
    mean += change / ++count;
    spread += change * (observed - mean);
    misfit += error * error;
  }
  char explained[G_ASCII_DTOSTR_BUF_SIZE];
  if (!(spread > 0))
    return g_strdup(name);
  return g_strdup_printf("%s: R² %s", name, g_ascii_formatd(explained, sizeof explained, "%.2f", 1 - misfit / spread));
}

static void add_comparison(TdPlot *plot, const char *name, size_t count, const double *observed, const double *means,
                           const double *sds, size_t stride) {
  TdCurve curve = {.label = count > MOST_WHISKERS ? "trial" : "trial, with 95% interval",
                   .colour = TD_COLOUR_BLUE,
                   .discrete = true,
                   .count = count,
                   .x = observed,
                   .mean = means,
                   .sd = count > MOST_WHISKERS ? NULL : sds,
                   .stride = stride};
  g_autofree char *title = title_of(name, &curve);
  double ends[] = {NAN, NAN};
  for (size_t index = 0; index < count; index++) {
    ends[0] = fmin(ends[0], observed[index]);
    ends[1] = fmax(ends[1], observed[index]);
  }
  td_plot_panel(plot, &(TdPanel){.title = title, .x.label = "observed", .y.label = "predicted"});
  td_plot_layer(plot,
                &(TdLayer){TD_MARK_LINE, "perfect", TD_COLOUR_GREY, TD_DASH_LONG, .count = 2, .x = ends, .y = ends});
  td_plot_curve(plot, &curve);
}

TdPlot *td_plot_validation(TdStudy *study, GError **error) {
  const TdSpace *space = td_study_space(study);
  size_t count = td_study_trial_count(study);
  size_t cells = space->cell_count;
  g_autofree double *means = g_new(double, count *(cells + 1));
  g_autofree double *sds = g_new(double, count *(cells + 1));
  const TdStudyPrediction prediction = {means + count, sds + count, means, sds};
  if (!td_study_cross_validate(study, &prediction, error))
    return NULL;
  bool distinct = !td_objective_is_output(space);
  TdPlot *plot = td_plot_new_grid(cells + distinct, TD_SHARE_NOTHING);
  g_autofree double *observed = td_trials_objective(study);
  if (distinct)
    add_comparison(plot, "objective", count, observed, prediction.objective_means, prediction.objective_sds, 1);
  for (size_t cell = 0; cell < cells && cell + distinct < TD_MOST_PANELS; cell++) {
    for (size_t index = 0; index < count; index++)
      observed[index] = td_study_trial(study, index + 1)->outputs[cell];
    add_comparison(plot, space->cell_names[cell], count, observed, prediction.means + cell, prediction.sds + cell,
                   cells);
  }
  return plot;
}
