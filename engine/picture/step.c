/* One step of an optimisation, in three panels: the predicted objective, the acquisition, and the outputs. */
#include "picture/statistics.h"
#include "picture/trials.h"
#include "study/study.h"

#include <math.h>
#include <tidings/pictures.h>

#define LINE_POINTS 400
#define MAP_POINTS 51
#define MOST_OUTPUT_CURVES 12
/* The least depth below its peak to which the logarithm of an acquisition is shown. */
#define LEAST_LOG_DEPTH 8
#define PREDICTED_LABEL "predicted, with 95% interval"
#define NEXT_LABEL "next trial"

typedef enum {
  LAYOUT_LINE, /* Along the one input that varies. */
  LAYOUT_MAP,  /* Over the two that matter most, through the next trial. */
  LAYOUT_RANK, /* Along a pool, from the best prediction to the worst. */
} Layout;

typedef struct {
  TdStudy *study;
  const TdSpace *space;
  const double *next;
  Layout layout;
  size_t across, down;
  bool sliced; /* Other inputs vary too. */
  TdInputGrid columns, rows;
  size_t count;
  double *points;
  double *means, *sds, *scores;
  double least_score; /* That is worth showing. */
  bool at_peak;       /* No point has a higher score than the next trial. */
  TdPlot *plot;
} Step;

static void step_clear(Step *step) {
  g_free(step->points);
  g_free(step->means);
  g_free(step->sds);
  g_free(step->scores);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Step, step_clear)

static bool choose_layout(Step *step, GError **error) {
  const TdSpace *space = step->space;
  g_autofree double *weights = g_new(double, space->input_count);
  size_t varying = 0;
  for (size_t input = 0; input < space->input_count; input++)
    varying += (size_t)(weights[input] = space->inputs[input].low < space->inputs[input].high);
  step->layout = varying <= 1 ? LAYOUT_LINE : space->candidate_count ? LAYOUT_RANK : LAYOUT_MAP;
  step->sliced = step->layout == LAYOUT_MAP && varying > 2;
  g_autofree double *shares = step->sliced ? td_study_influence(step->study, error) : NULL;
  for (size_t input = 0; shares && input < space->input_count; input++)
    weights[input] += shares[input];
  g_autofree size_t *order = td_numbers_rank(space->input_count, weights, true);
  step->across = step->layout == LAYOUT_MAP ? MIN(order[0], order[1]) : order[0];
  step->down = step->layout == LAYOUT_MAP ? MAX(order[0], order[1]) : 0;
  return shares || !step->sliced;
}

static void choose_points(Step *step) {
  const TdSpace *space = step->space;
  bool map = step->layout == LAYOUT_MAP;
  step->columns = td_input_grid(&space->inputs[step->across], map ? MAP_POINTS : LINE_POINTS);
  step->rows = td_input_grid(&space->inputs[step->down], MAP_POINTS);
  step->count = space->candidate_count ? space->candidate_count : step->columns.count * (map ? step->rows.count : 1);
  step->points = space->candidate_count
                     ? g_memdup2(space->candidates, step->count * space->input_count * sizeof(double))
                     : td_slice_points(space->input_count, step->next, step->across, &step->columns, step->down,
                                       map ? &step->rows : NULL);
}

/* A logarithm falls far where nothing is to be gained, which would leave no contrast near the top. */
static void rank_scores(Step *step, double next_score) {
  double *scores = step->scores;
  size_t finite = 0;
  for (size_t index = 0; index < step->count; index++)
    finite += !isnan(scores[index] = fabs(scores[index]) < G_MAXDOUBLE ? scores[index] : NAN);
  g_autofree size_t *order = td_numbers_rank(step->count, scores, true);
  double lead = scores[order[0]] - scores[order[finite / 3]];
  const TdAcquisitionType *type = (const TdAcquisitionType *)td_spec_descriptor(step->study->plan->method.acquisition);
  step->least_score = type->logarithmic ? scores[order[0]] - fmax(2 * lead, LEAST_LOG_DEPTH) : -INFINITY;
  step->at_peak = !(next_score < scores[order[0]] - 0.02 * fmin(lead, type->logarithmic ? LEAST_LOG_DEPTH : lead));
}

static bool evaluate(Step *step, GError **error) {
  size_t width = step->space->input_count;
  step->points = g_renew(double, step->points, (step->count + 1) * width);
  memcpy(step->points + step->count * width, step->next, width * sizeof(double));
  step->means = g_new(double, step->count);
  step->sds = g_new(double, step->count);
  step->scores = g_new(double, step->count + 1);
  if (!td_study_predict(step->study, step->count, step->points,
                        &(TdStudyPrediction){.objective_means = step->means, .objective_sds = step->sds}, error) ||
      !td_study_score(step->study, step->count + 1, step->points, step->scores, error))
    return false;
  rank_scores(step, step->scores[step->count]);
  /* A map gives the lowest scores its darkest colour, and a line leaves them out. */
  for (size_t index = 0; index < step->count; index++)
    if (step->scores[index] < step->least_score)
      step->scores[index] = step->layout == LAYOUT_MAP ? step->least_score : NAN;
  return true;
}

static void add_map(const Step *step, const char *title, const double *values) {
  const TdInput *inputs = step->space->inputs;
  td_plot_panel(step->plot,
                &(TdPanel){title, td_input_axis(&inputs[step->across]), .y = td_input_axis(&inputs[step->down])});
  td_plot_map(step->plot, &step->columns, &step->rows, values, 1);
  g_autofree double *x = td_trials_input(step->study, step->across);
  g_autofree double *y = td_trials_input(step->study, step->down);
  size_t count = td_study_trial_count(step->study);
  for (size_t index = 0; index < count; index++)
    x[index] = td_study_trial(step->study, index + 1)->state == TD_TRIAL_DONE ? x[index] : NAN;
  td_plot_layer(step->plot,
                &(TdLayer){TD_MARK_POINTS, "trial", .symbol = TD_SYMBOL_RING, .count = count, .x = x, .y = y});
  td_plot_layer(step->plot, &(TdLayer){TD_MARK_POINTS, NEXT_LABEL, TD_COLOUR_VERMILION, .symbol = TD_SYMBOL_STAR,
                                       .count = 1, .x = &step->next[step->across], .y = &step->next[step->down]});
}

/* The points in the order in which they are drawn along x. */
typedef struct {
  TdAxis axis;
  size_t *order;
  double *x;
  double *trials; /* The x of each trial. */
  double next;
} Line;

static void line_clear(Line *line) {
  g_free(line->order);
  g_free(line->x);
  g_free(line->trials);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Line, line_clear)

static double *in_order(const Step *step, const Line *line, const double *values, size_t stride) {
  double *ordered = g_new(double, step->count);
  for (size_t index = 0; index < step->count; index++)
    ordered[index] = values[line->order[index] * stride];
  return ordered;
}

static Line line_along_input(const Step *step) {
  g_autofree double *x = td_numbers_gather(step->count, step->points + step->across, step->space->input_count);
  Line line = {td_input_axis(&step->space->inputs[step->across]), td_numbers_rank(step->count, x, false), NULL,
               td_trials_input(step->study, step->across), step->next[step->across]};
  line.x = in_order(step, &line, x, 1);
  return line;
}

static Line line_along_ranks(const Step *step) {
  size_t width = step->space->input_count;
  size_t trials = td_study_trial_count(step->study);
  Line line = {{.label = "candidates, from the best prediction to the worst", .scale = TD_SCALE_LOG},
               td_numbers_rank(step->count, step->means, step->space->maximize),
               td_numbers_count(step->count, 1),
               g_new(double, trials),
               NAN};
  g_autoptr(TdPointSet) ranks = td_point_set_new(width);
  for (size_t rank = 0; rank < step->count; rank++)
    td_point_set_add(ranks, step->points + line.order[rank] * width, rank + 1);
  for (size_t index = 0; index <= trials; index++) {
    size_t rank = td_point_set_find(ranks, index < trials ? td_study_trial(step->study, index + 1)->point : step->next);
    *(index < trials ? &line.trials[index] : &line.next) = rank == TD_NO_POINT ? NAN : (double)rank;
  }
  return line;
}

static void add_line_panel(const Step *step, const Line *line, const char *title, const char *label) {
  const TdLayer next = {TD_MARK_RULES, NEXT_LABEL, TD_COLOUR_BLACK, TD_DASH_LONG, .count = 1, .x = &line->next};
  td_plot_panel(step->plot, &(TdPanel){title, line->axis, .y.label = label, .layer_count = 1, .layers = &next});
}

/* `sds` may be NULL. */
static void add_curve(const Step *step, const Line *line, TdCurve curve, const double *means, const double *sds,
                      size_t stride) {
  g_autofree double *ordered_means = in_order(step, line, means, stride);
  g_autofree double *ordered_sds = sds ? in_order(step, line, sds, stride) : NULL;
  curve.discrete = step->layout == LAYOUT_RANK || step->columns.discrete;
  curve.count = step->count;
  curve.x = line->x;
  curve.mean = ordered_means;
  curve.sd = ordered_sds;
  td_plot_curve(step->plot, &curve);
}

static void add_lines(const Step *step, const Line *line, const char *acquisition) {
  g_autofree double *objectives = td_trials_objective(step->study);
  add_line_panel(step, line, "Predicted objective", NULL);
  add_curve(step, line, (TdCurve){PREDICTED_LABEL, .colour = TD_COLOUR_BLUE}, step->means, step->sds, 1);
  td_plot_data(step->plot, "trial", td_study_trial_count(step->study), line->trials, objectives, 1);
  add_line_panel(step, line, acquisition, NULL);
  add_curve(step, line, (TdCurve){.colour = TD_COLOUR_BLACK}, step->scores, NULL, 1);
}

/* Predictions and trials' values of the outputs: [point or trial][cell]. */
typedef struct {
  double *means, *sds, *seen;
  const char *unit;
} Outputs;

static void outputs_clear(Outputs *outputs) {
  g_free(outputs->means);
  g_free(outputs->sds);
  g_free(outputs->seen);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Outputs, outputs_clear)

/* Outputs of different names may have different units, so they are standardised. */
static bool predict_outputs(const Step *step, size_t count, const double *points, Outputs *outputs, GError **error) {
  size_t cells = step->space->cell_count;
  size_t trials = td_study_trial_count(step->study);
  *outputs = (Outputs){g_new(double, count *cells), g_new(double, count *cells), g_new(double, trials *cells),
                       step->space->output_count > 1 ? "sds from the mean" : NULL};
  if (!td_study_predict(step->study, count, points, &(TdStudyPrediction){.means = outputs->means, .sds = outputs->sds},
                        error))
    return false;
  for (size_t trial = 0; trial < trials; trial++)
    memcpy(outputs->seen + trial * cells, td_study_trial(step->study, trial + 1)->outputs, cells * sizeof(double));
  for (size_t cell = 0; outputs->unit && cell < cells; cell++) {
    TdSpread spread = td_spread_of(trials, outputs->seen + cell, cells);
    double unit = spread.sd > 0 ? spread.sd : 1;
    for (size_t index = cell; index < trials * cells; index += cells)
      outputs->seen[index] = (outputs->seen[index] - spread.mean) / unit;
    for (size_t index = cell; index < count * cells; index += cells) {
      outputs->means[index] = (outputs->means[index] - spread.mean) / unit;
      outputs->sds[index] /= unit;
    }
  }
  return true;
}

static bool add_output_curves(const Step *step, const Line *line, GError **error) {
  size_t cells = step->space->cell_count;
  size_t trials = td_study_trial_count(step->study);
  g_auto(Outputs) outputs = {0};
  if (!predict_outputs(step, step->count, step->points, &outputs, error))
    return false;
  add_line_panel(step, line, "Outputs", outputs.unit);
  for (size_t cell = 0; cell < cells; cell++) {
    TdCurve curve = {step->space->cell_names[cell], TD_COLOUR_VERMILION + cell, .dash = cell % TD_DASH_COUNT};
    add_curve(step, line, curve, outputs.means + cell, outputs.sds + cell, cells);
    g_autofree double *seen = td_numbers_gather(trials, outputs.seen + cell, cells);
    td_plot_layer(step->plot,
                  &(TdLayer){TD_MARK_POINTS, curve.label, curve.colour, .count = trials, .x = line->trials, .y = seen});
  }
  return true;
}

/* Every trial's outputs, beside those predicted for the next. */
static bool add_next_outputs(const Step *step, GError **error) {
  size_t cells = step->space->cell_count;
  size_t count = td_study_trial_count(step->study) * cells;
  g_auto(Outputs) outputs = {0};
  if (!predict_outputs(step, 1, step->next, &outputs, error))
    return false;
  g_autofree double *x = g_new(double, count);
  for (size_t index = 0; index < count; index++)
    x[index] = (double)(index % cells) + td_scatter_offset(index / cells);
  TdAxis names = {NULL, TD_SCALE_CATEGORY, .category_count = cells, .categories = step->space->cell_names};
  td_plot_panel(step->plot, &(TdPanel){"Outputs at the next trial", names, .y.label = outputs.unit});
  TdSymbol symbol = step->layout == LAYOUT_MAP ? TD_SYMBOL_RING : TD_SYMBOL_DOT;
  td_plot_layer(step->plot, &(TdLayer){TD_MARK_POINTS, "trial", TD_COLOUR_GREY, .symbol = symbol, .count = count,
                                       .x = x, .y = outputs.seen});
  g_autofree double *places = td_numbers_count(cells, 0);
  td_plot_curve(step->plot, &(TdCurve){PREDICTED_LABEL, TD_COLOUR_BLUE, .discrete = true, .count = cells, .x = places,
                                       .mean = outputs.means, .sd = outputs.sds});
  return true;
}

static char *caption_of(const Step *step) {
  const char *slice = step->sliced ? "The maps hold the other inputs as in the next trial." : "";
  const char *peak =
      step->at_peak ? "" : "The next trial is off the peak: it refines the best so far, or avoids pending ones.";
  return *slice || *peak ? g_strconcat(slice, *slice && *peak ? " " : "", peak, NULL) : NULL;
}

TdPlot *td_plot_step(TdStudy *study, const double *point, GError **error) {
  g_auto(Step) step = {.study = study, .space = td_study_space(study), .next = point};
  if (!choose_layout(&step, error))
    return NULL;
  choose_points(&step);
  if (!evaluate(&step, error))
    return NULL;
  bool map = step.layout == LAYOUT_MAP;
  bool curves = step.layout == LAYOUT_LINE && step.space->cell_count <= MOST_OUTPUT_CURVES;
  g_autofree char *caption = caption_of(&step);
  g_autofree char *acquisition =
      g_strconcat("Acquisition: ", td_spec_descriptor(study->plan->method.acquisition)->name, NULL);
  g_autoptr(TdPlot) plot = step.plot = td_plot_new(
      &(TdFigure){caption, map ? 3 : 1, map ? 225 : 0, .panel_height = map ? 150 : 100, .shared_x = curves});
  g_auto(Line) line = {0};
  if (map) {
    add_map(&step, "Predicted objective", step.means);
    add_map(&step, acquisition, step.scores);
  } else {
    line = step.layout == LAYOUT_RANK ? line_along_ranks(&step) : line_along_input(&step);
    add_lines(&step, &line, acquisition);
  }
  return (curves ? add_output_curves(&step, &line, error) : add_next_outputs(&step, error)) ? g_steal_pointer(&plot)
                                                                                            : NULL;
}
