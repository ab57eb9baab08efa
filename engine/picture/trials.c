#include "picture/trials.h"

#include <math.h>
#include <tidings/pictures.h>

#define LOG_AXIS_RATIO 300

double *td_trials_input(const TdStudy *study, size_t input) {
  double *values = g_new0(double, td_study_trial_count(study));
  for (size_t index = 0; index < td_study_trial_count(study); index++)
    values[index] = td_study_trial(study, index + 1)->point[input];
  return values;
}

double *td_trials_objective(const TdStudy *study) {
  double *values = g_new0(double, td_study_trial_count(study));
  for (size_t index = 0; index < td_study_trial_count(study); index++)
    values[index] = td_study_trial(study, index + 1)->objective;
  return values;
}

bool td_objective_is_output(const TdSpace *space) {
  bool same = false;
  for (size_t cell = 0; cell < space->cell_count; cell++)
    same |= g_str_equal(space->cell_names[cell], space->objective);
  return same;
}

TdAxis td_objective_axis(const TdStudy *study) {
  double least = INFINITY;
  double greatest = -INFINITY;
  for (size_t number = 1; number <= td_study_trial_count(study); number++) {
    least = fmin(least, td_study_trial(study, number)->objective);
    greatest = fmax(greatest, td_study_trial(study, number)->objective);
  }
  bool wide = !td_study_space(study)->maximize && least > 0 && greatest > LOG_AXIS_RATIO * least;
  return (TdAxis){.label = "objective", .scale = wide ? TD_SCALE_LOG : TD_SCALE_LINEAR};
}

void td_plot_trials(TdPlot *plot, const TdStudy *study, const double *x, const double *y, unsigned colour) {
  size_t count = td_study_trial_count(study);
  g_autofree double *chosen = g_new(double, count);
  for (int feasible = 0; feasible <= 1; feasible++) {
    bool any = false;
    for (size_t index = 0; index < count; index++) {
      const TdTrial *trial = td_study_trial(study, index + 1);
      chosen[index] = trial->feasible == feasible && !isnan(trial->objective) ? y[index] : NAN;
      any |= !isnan(chosen[index]);
    }
    td_plot_layer(plot, &(TdLayer){TD_MARK_POINTS, feasible ? "trial" : "misses a requirement", colour,
                                   .symbol = feasible ? TD_SYMBOL_DOT : TD_SYMBOL_RING, .count = any ? count : 0,
                                   .x = x, .y = chosen});
  }
  const TdTrial *best = td_study_best(study);
  if (best)
    td_plot_layer(plot, &(TdLayer){TD_MARK_POINTS, "best trial", TD_COLOUR_VERMILION, .symbol = TD_SYMBOL_STAR,
                                   .count = 1, .x = x + best->number - 1, .y = y + best->number - 1});
}

/* Failures have no objective, so their crosses go in a row just past the worst one. */
static void add_failures(TdPlot *plot, const TdStudy *study, TdScale scale, const double *objectives) {
  double least = NAN;
  double greatest = NAN;
  g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(double));
  for (size_t index = 0; index < td_study_trial_count(study); index++) {
    least = fmin(least, objectives[index]);
    greatest = fmax(greatest, objectives[index]);
    if (td_study_trial(study, index + 1)->state == TD_TRIAL_FAILED)
      g_array_append_vals(numbers, &(double){index + 1}, 1);
  }
  double beyond = 0.1 * (greatest > least ? greatest - least : fabs(least));
  double level = td_study_space(study)->maximize ? least - beyond
                 : scale == TD_SCALE_LOG         ? greatest * pow(greatest / least, 0.1)
                                                 : greatest + beyond;
  g_autofree double *levels = td_numbers_count(numbers->len, 0);
  for (guint index = 0; index < numbers->len; index++)
    levels[index] = isnan(level) ? 0 : level;
  td_plot_layer(plot, &(TdLayer){TD_MARK_POINTS, "failed", TD_COLOUR_BLACK, .symbol = TD_SYMBOL_CROSS,
                                 .count = numbers->len, .x = (const double *)numbers->data, .y = levels});
}

TdPlot *td_plot_progress(const TdStudy *study) {
  size_t count = td_study_trial_count(study);
  g_autofree double *numbers = td_numbers_count(count, 1);
  g_autofree double *objectives = td_trials_objective(study);
  g_autofree double *records = g_new(double, count);
  double record = NAN;
  for (size_t index = 0; index < count; index++) {
    if (td_study_trial(study, index + 1)->feasible)
      record = (td_study_space(study)->maximize ? fmax : fmin)(record, objectives[index]);
    records[index] = record;
  }
  TdPlot *plot = td_plot_new(&(TdFigure){.panel_height = 170});
  TdAxis axis = td_objective_axis(study);
  td_plot_panel(plot, &(TdPanel){.x = {.label = "trial", .scale = TD_SCALE_WHOLE}, .y = axis});
  if (!isnan(record))
    td_plot_layer(plot,
                  &(TdLayer){TD_MARK_STEPS, "best so far", TD_COLOUR_BLUE, .count = count, .x = numbers, .y = records});
  td_plot_trials(plot, study, numbers, objectives, TD_COLOUR_GREY);
  add_failures(plot, study, axis.scale, objectives);
  return plot;
}
