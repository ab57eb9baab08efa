/* A surrogate beside its data: a curve for one input, maps for two, and a slice along each input for more. */
#include "picture/curve.h"

#include <math.h>
#include <tidings/pictures.h>

#define MAP_POINTS 61
#define SLICE_POINTS 61

typedef struct {
  const TdRegression *regression;
  size_t width; /* The number of inputs. */
  size_t outputs;
  TdInput *inputs;
  double *centre; /* The median of each input, where slices hold it. */
  TdPlot *plot;
} Drawing;

/* [point][output] */
typedef struct {
  double *mean;
  double *sd;
} Beliefs;

static void beliefs_clear(Beliefs *beliefs) {
  g_free(beliefs->mean);
  g_free(beliefs->sd);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Beliefs, beliefs_clear)

static bool predict(const Drawing *drawing, size_t count, const double *points, bool with_sd, Beliefs *beliefs,
                    GError **error) {
  beliefs->mean = g_new(double, count * drawing->outputs);
  beliefs->sd = with_sd ? g_new(double, count * drawing->outputs) : NULL;
  if (!td_surrogate_predict(drawing->regression->surrogate, &(TdPoints){.count = count, .points = points},
                            &(TdPrediction){.mean = beliefs->mean, .variance = beliefs->sd}, error))
    return false;
  for (size_t index = 0; with_sd && index < count * drawing->outputs; index++)
    beliefs->sd[index] = sqrt(beliefs->sd[index]);
  return true;
}

static void describe_input(Drawing *drawing, size_t index) {
  const TdObservations *data = &drawing->regression->observations;
  const TdPoints *at = &drawing->regression->points;
  const TdSurrogateInput *given = &drawing->regression->task.inputs[index];
  TdInput input = {given->name, TD_INPUT_REAL, .low = given->lower, .high = given->upper};
  g_autofree double *values = td_numbers_gather(data->count, data->points + index, drawing->width);
  for (size_t row = 0; row < data->count + at->count; row++) {
    double value = row < data->count ? values[row] : at->points[(row - data->count) * drawing->width + index];
    input.low = fmin(input.low, value);
    input.high = fmax(input.high, value);
  }
  if (given->categories) {
    input.kind = TD_INPUT_CATEGORY;
    input.choice_count = given->categories;
    input.labels = td_regression_labels(drawing->regression, index);
  }
  g_autofree size_t *order = td_numbers_rank(data->count, values, false);
  drawing->centre[index] = values[order[data->count / 2]];
  drawing->inputs[index] = input;
}

static TdAxis axis_of(const Drawing *drawing, size_t input) {
  TdAxis axis = td_input_axis(&drawing->inputs[input]);
  const TdColumns *columns = td_table_columns(drawing->regression->at);
  size_t column = 0;
  if (td_columns_find(columns, axis.label, &column, NULL) && td_columns_is_date(columns, column))
    axis.scale = TD_SCALE_DATE;
  return axis;
}

/* One input's slice: the predictions along it, and each observation's partial residual. That is the observation, moved
 * by the change that the surrogate predicts between its point and the slice. */
typedef struct {
  TdInputGrid grid;
  Beliefs curve;
  double *moved; /* [row][output] */
} Slice;

static bool cut_slice(const Drawing *drawing, size_t input, const double *fitted, Slice *slice, GError **error) {
  const TdObservations *data = &drawing->regression->observations;
  slice->grid = td_input_grid(&drawing->inputs[input], fitted ? SLICE_POINTS : TD_MOST_GRID);
  slice->moved = g_memdup2(data->values, data->count * drawing->outputs * sizeof(double));
  g_autofree double *points = td_slice_points(drawing->width, drawing->centre, input, &slice->grid, 0, NULL);
  if (!predict(drawing, slice->grid.count, points, true, &slice->curve, error))
    return false;
  if (!fitted)
    return true;
  g_autofree double *projected = g_new(double, data->count * drawing->width);
  for (size_t index = 0; index < data->count * drawing->width; index++)
    projected[index] = index % drawing->width == input ? data->points[index] : drawing->centre[index % drawing->width];
  g_auto(Beliefs) on_slice = {0};
  if (!predict(drawing, data->count, projected, false, &on_slice, error))
    return false;
  for (size_t index = 0; index < data->count * drawing->outputs; index++)
    slice->moved[index] += on_slice.mean[index] - fitted[index];
  return true;
}

static void add_slice(const Drawing *drawing, const Slice *slice, size_t input, size_t output) {
  const TdObservations *data = &drawing->regression->observations;
  g_autofree double *x = td_numbers_gather(data->count, data->points + input, drawing->width);
  td_input_scatter(&drawing->inputs[input], data->count, x);
  td_plot_panel(drawing->plot,
                &(TdPanel){.x = axis_of(drawing, input), .y.label = drawing->regression->task.output_names[output]});
  td_plot_data(drawing->plot, drawing->width == 1 ? "data" : "data, less the other inputs' effect", data->count, x,
               slice->moved + output, drawing->outputs);
  td_plot_curve(drawing->plot,
                &(TdCurve){drawing->width == 1 ? TD_BAND_LABEL : TD_BAND_LABEL ", other inputs at their medians",
                           TD_COLOUR_BLUE, .discrete = slice->grid.discrete, .count = slice->grid.count,
                           .x = slice->grid.values, .mean = slice->curve.mean + output, .sd = slice->curve.sd + output,
                           .stride = drawing->outputs});
}

static bool draw_slices(Drawing *drawing, GError **error) {
  const TdObservations *data = &drawing->regression->observations;
  size_t panels = drawing->width * drawing->outputs;
  size_t count = MIN(drawing->width, TD_MOST_PANELS);
  g_auto(Beliefs) fitted = {0};
  bool cut = drawing->width == 1 || predict(drawing, data->count, data->points, false, &fitted, error);
  g_autofree Slice *slices = g_new0(Slice, count);
  for (size_t input = 0; cut && input < count; input++)
    cut = cut_slice(drawing, input, fitted.mean, &slices[input], error);
  drawing->plot = td_plot_new_grid(panels, drawing->width == 1 ? TD_SHARE_X : TD_SHARE_Y);
  for (size_t panel = 0; cut && panel < MIN(panels, TD_MOST_PANELS); panel++)
    add_slice(drawing, &slices[panel % drawing->width], panel % drawing->width, panel / drawing->width);
  for (size_t input = 0; input < count; input++) {
    beliefs_clear(&slices[input].curve);
    g_free(slices[input].moved);
  }
  return cut;
}

static bool draw_maps(Drawing *drawing, GError **error) {
  const TdObservations *data = &drawing->regression->observations;
  TdInputGrid columns = td_input_grid(&drawing->inputs[0], MAP_POINTS);
  TdInputGrid rows = td_input_grid(&drawing->inputs[1], MAP_POINTS);
  g_autofree double *points = td_slice_points(2, drawing->centre, 0, &columns, 1, &rows);
  g_auto(Beliefs) map = {0};
  if (!predict(drawing, columns.count * rows.count, points, true, &map, error))
    return false;
  drawing->plot = td_plot_new_pairs(drawing->outputs);
  g_autofree double *x = td_numbers_gather(data->count, data->points, 2);
  g_autofree double *y = g_new(double, data->count);
  for (size_t panel = 0; panel < MIN(2 * drawing->outputs, TD_MOST_PANELS); panel++) {
    size_t output = panel / 2;
    g_autofree char *title =
        g_strconcat(panel % 2 ? "Sd of " : "Mean of ", drawing->regression->task.output_names[output], NULL);
    td_plot_panel(drawing->plot, &(TdPanel){.title = title, .x = axis_of(drawing, 0), .y = axis_of(drawing, 1)});
    td_plot_map(drawing->plot, &columns, &rows, (panel % 2 ? map.sd : map.mean) + output, drawing->outputs);
    for (size_t row = 0; row < data->count; row++)
      y[row] = isnan(data->values[row * drawing->outputs + output]) ? NAN : data->points[2 * row + 1];
    td_plot_layer(drawing->plot,
                  &(TdLayer){TD_MARK_POINTS, "data", .symbol = TD_SYMBOL_RING, .count = data->count, .x = x, .y = y});
  }
  return true;
}

TdPlot *td_plot_regression(const TdRegression *regression, GError **error) {
  size_t width = regression->task.input_count;
  g_autofree TdInput *inputs = g_new0(TdInput, width);
  g_autofree double *centre = g_new(double, width);
  Drawing drawing = {regression, width, regression->task.output_count, inputs, centre, NULL};
  bool mapped = width == 2;
  for (size_t input = 0; input < width; input++) {
    describe_input(&drawing, input);
    mapped &= inputs[input].kind == TD_INPUT_REAL && inputs[input].low < inputs[input].high;
  }
  if (!(mapped ? draw_maps : draw_slices)(&drawing, error))
    g_clear_pointer(&drawing.plot, td_plot_free);
  for (size_t input = 0; input < width; input++)
    g_free((void *)inputs[input].labels);
  return drawing.plot;
}
