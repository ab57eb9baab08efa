/* How each input moves the objective, as the surrogate sees it. */
#include "picture/statistics.h"
#include "picture/trials.h"

#include <math.h>
#include <tidings/pictures.h>

#define SWEEP_POINTS 81
#define INFLUENCE_POINTS 9
#define INFLUENCE_TRIALS 32

/* Sobol's total effect: the variance that one input causes with the others held, averaged over where they are held.
 * They are held at trials, spread evenly through the study. */
double *td_study_influence(TdStudy *study, GError **error) {
  const TdSpace *space = td_study_space(study);
  size_t count = td_study_trial_count(study);
  size_t bases = MIN(count, INFLUENCE_TRIALS);
  g_autofree double *shares = g_new0(double, space->input_count);
  double total = 0;
  for (size_t input = 0; input < space->input_count; input++) {
    TdInputGrid grid = td_input_grid(&space->inputs[input], INFLUENCE_POINTS);
    g_autoptr(GArray) points = g_array_new(FALSE, FALSE, space->input_count * sizeof(double));
    for (size_t base = 0; base < bases; base++) {
      const double *held = td_study_trial(study, 1 + base * count / bases)->point;
      g_autofree double *sweep = td_slice_points(space->input_count, held, input, &grid, 0, NULL);
      g_array_append_vals(points, sweep, grid.count);
    }
    g_autofree double *means = g_new(double, points->len);
    if (!td_study_predict(study, points->len, (const double *)points->data,
                          &(TdStudyPrediction){.objective_means = means}, error))
      return NULL;
    for (size_t base = 0; base < bases; base++)
      shares[input] += fmax(pow(td_spread_of(grid.count, means + base * grid.count, 1).sd, 2), 0) *
                       (double)(grid.count - 1) / (double)grid.count;
    total += shares[input];
  }
  for (size_t input = 0; total > 0 && input < space->input_count; input++)
    shares[input] /= total;
  return g_steal_pointer(&shares);
}

/* The best trial, or failing that, the last. */
static const TdTrial *centre_of(const TdStudy *study) {
  const TdTrial *best = td_study_best(study);
  return best ? best : td_study_trial(study, td_study_trial_count(study));
}

static bool add_effect(TdPlot *plot, TdStudy *study, size_t input, double share, GError **error) {
  const TdSpace *space = td_study_space(study);
  TdInputGrid grid = td_input_grid(&space->inputs[input], SWEEP_POINTS);
  g_autofree double *points = td_slice_points(space->input_count, centre_of(study)->point, input, &grid, 0, NULL);
  double means[TD_MOST_GRID], sds[TD_MOST_GRID];
  if (!td_study_predict(study, grid.count, points, &(TdStudyPrediction){.objective_means = means, .objective_sds = sds},
                        error))
    return false;
  g_autofree char *title = g_strdup_printf("%s: %.0f%%", space->inputs[input].name, 100 * share);
  TdPanel panel = {.title = title, .x = td_input_axis(&space->inputs[input]), .y.label = "objective"};
  panel.x.label = NULL;
  td_plot_panel(plot, &panel);
  g_autofree double *x = td_trials_input(study, input);
  td_input_scatter(&space->inputs[input], td_study_trial_count(study), x);
  g_autofree double *y = td_trials_objective(study);
  td_plot_trials(plot, study, x, y, TD_COLOUR_GREY);
  td_plot_curve(plot, &(TdCurve){"predicted, with 95% band", TD_COLOUR_BLUE, .discrete = grid.discrete,
                                 .count = grid.count, .x = grid.values, .mean = means, .sd = sds});
  return true;
}

TdPlot *td_plot_effects(TdStudy *study, GError **error) {
  if (td_study_trial_count(study) == 0) {
    td_fail(error, TD_ERROR_FAILED, "the study has no trials yet");
    return NULL;
  }
  size_t inputs = td_study_space(study)->input_count;
  g_autofree double *shares = td_study_influence(study, error);
  if (!shares)
    return NULL;
  g_autoptr(TdPlot) plot = td_plot_new_grid(inputs, TD_SHARE_Y);
  g_autofree size_t *order = td_numbers_rank(inputs, shares, true);
  for (size_t panel = 0; panel < MIN(inputs, TD_MOST_PANELS); panel++)
    if (!add_effect(plot, study, order[panel], shares[order[panel]], error))
      return NULL;
  return g_steal_pointer(&plot);
}
