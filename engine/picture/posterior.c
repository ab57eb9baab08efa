/* An inference's data, means and bands. */
#include "inference/inference.h"
#include "picture/curve.h"

#include <math.h>
#include <tidings/pictures.h>

/* Shorter gaps are not set apart, as they would only be slivers. */
#define SHORTEST_GAP 4
/* A matrix with more columns is a heat map, and a vector with more elements is a line. */
#define MOST_COLUMNS 12
#define MOST_WHISKERS 40
#define INTERVAL_LABEL "mean and 95% interval"

typedef enum { VIEW_OUTPUT, VIEW_COLUMN, VIEW_MEAN_MAP, VIEW_SD_MAP } ViewKind;

/* What one panel shows. */
typedef struct {
  ViewKind kind;
  const char *name;
  TdPosterior posterior;
  size_t column;
  size_t variable; /* Of an output, among the data. */
} View;

typedef struct {
  TdInference *inference;
  const TdDataset *dataset;
  TdPlot *plot;
  size_t rows;
  TdAxis axis;
  bool discrete; /* The rows have no order that a line could follow. */
  double *x;     /* Rising. */
  size_t *order; /* The position of the row at each x. */
} Drawing;

static size_t length_of(const TdPosterior *posterior) {
  return posterior->shape.rank ? posterior->shape.sizes[0] : 1;
}

static size_t width_of(const TdPosterior *posterior) {
  return td_shape_count(&posterior->shape) / MAX(length_of(posterior), 1);
}

/* The variable to put along x: the sorted one, or else the only input if the model is `static_model`. */
static bool find_x(TdModel *model, bool static_model, size_t *variable) {
  size_t inputs = 0;
  for (size_t index = 0; index < td_model_data_count(model); index++) {
    const TdDataDeclaration *data = td_model_data(model, index);
    if (data->output)
      continue;
    *variable = index;
    if (data->sorted)
      return true;
    inputs += data->matrix ? 2 : 1;
  }
  return static_model && inputs == 1;
}

/* Whether any unobserved variable follows the rows, whose order then matters. */
static bool has_states(const TdGraph *graph) {
  bool any = false;
  for (guint number = 0; number < graph->variables->len; number++)
    any |= td_graph_variable(graph, number)->kind == TD_VARIABLE_LATENT && td_graph_variable(graph, number)->by_row;
  return any;
}

static void choose_x(Drawing *drawing) {
  g_autofree double *x = td_numbers_count(drawing->rows, 1);
  drawing->axis = (TdAxis){.label = "row", .scale = TD_SCALE_WHOLE};
  size_t variable = 0;
  drawing->discrete = !has_states(drawing->inference->graph);
  if (drawing->dataset && find_x(td_dataset_model(drawing->dataset), drawing->discrete, &variable)) {
    drawing->discrete = false;
    const TdLayout *layout = td_dataset_layout(drawing->dataset);
    bool date = td_columns_is_date(td_dataset_columns(drawing->dataset), td_layout_column(layout, variable, 0));
    drawing->axis =
        (TdAxis){.label = td_layout_name(layout, variable, 0), .scale = date ? TD_SCALE_DATE : TD_SCALE_LINEAR};
    const double *values = td_dataset_values(drawing->dataset, variable);
    for (size_t row = 0; row < drawing->rows; row++)
      x[row] = values[td_inference_given_row(drawing->inference, row)];
  }
  drawing->order = td_numbers_rank(drawing->rows, x, false);
  drawing->x = g_new(double, drawing->rows);
  for (size_t index = 0; index < drawing->rows; index++)
    drawing->x[index] = x[drawing->order[index]];
}

/* One of `width` columns in the order of x, as a new array. Rows past `length` are NaN. */
static double *along_x(const Drawing *drawing, const double *values, size_t length, size_t width, size_t column) {
  double *ordered = g_new(double, drawing->rows);
  for (size_t index = 0; index < drawing->rows; index++)
    ordered[index] = drawing->order[index] < length ? values[drawing->order[index] * width + column] : NAN;
  return ordered;
}

static double *column_along_x(const Drawing *drawing, const TdPosterior *posterior, const double *values,
                              size_t column) {
  return along_x(drawing, values, length_of(posterior), width_of(posterior), column);
}

/* Unless `gaps` is NULL, the curve leaves out what lies between its numbers. */
static void add_row_curve(const Drawing *drawing, const TdPosterior *posterior, size_t column, const double *gaps) {
  g_autofree double *mean = column_along_x(drawing, posterior, posterior->mean, column);
  g_autofree double *sd = column_along_x(drawing, posterior, posterior->sd, column);
  for (size_t index = 0; gaps && index < drawing->rows; index++)
    if (!isnan(gaps[index]) &&
        (drawing->discrete || !isnan(gaps[index - (index > 0)] + gaps[index + (index + 1 < drawing->rows)])))
      mean[index] = NAN;
  td_plot_curve(drawing->plot, &(TdCurve){drawing->discrete ? INTERVAL_LABEL : TD_BAND_LABEL, TD_COLOUR_BLUE,
                                          .discrete = drawing->discrete, .count = drawing->rows, .x = drawing->x,
                                          .mean = mean, .sd = sd});
}

/* Blanks every mean outside a run of at least `shortest` missing cells. Returns whether any is left. */
static bool keep_gaps(size_t count, const double *observed, size_t shortest, double *mean) {
  bool any = false;
  for (size_t start = 0, end = 0; start < count; start = end) {
    for (end = start + 1; end < count && isnan(observed[start]) && isnan(observed[end]);)
      end++;
    bool kept = isnan(observed[start]) && end - start >= shortest;
    for (size_t index = start; !kept && index < end; index++)
      mean[index] = NAN;
    any |= kept;
  }
  return any;
}

static void add_output(const Drawing *drawing, const View *view) {
  const TdLayout *layout = td_dataset_layout(drawing->dataset);
  size_t width = td_layout_width(layout, view->variable);
  const double *cells = td_dataset_values(drawing->dataset, view->variable) + view->column;
  g_autofree double *observed = g_new(double, drawing->rows);
  for (size_t index = 0; index < drawing->rows; index++)
    observed[index] = cells[td_inference_given_row(drawing->inference, drawing->order[index]) * width];
  td_plot_panel(drawing->plot,
                &(TdPanel){.x = drawing->axis, .y.label = td_layout_name(layout, view->variable, view->column)});
  TdPosterior signal;
  g_autofree char *name = td_signal_name(view->name);
  bool has_signal = td_inference_posterior(drawing->inference, name, &signal, NULL) && view->column < width_of(&signal);
  g_autofree double *mean = column_along_x(drawing, &view->posterior, view->posterior.mean, view->column);
  g_autofree double *sd = column_along_x(drawing, &view->posterior, view->posterior.sd, view->column);
  bool discrete = drawing->discrete || !has_signal;
  bool has_gaps = keep_gaps(drawing->rows, observed, discrete ? 1 : SHORTEST_GAP, mean);
  td_plot_data(drawing->plot, "data", drawing->rows, drawing->x, observed, 1);
  if (has_signal)
    add_row_curve(drawing, &signal, view->column, mean);
  if (has_gaps)
    td_plot_curve(drawing->plot,
                  &(TdCurve){"filled in, with 95% of readings", TD_COLOUR_VERMILION, .discrete = discrete,
                             .count = drawing->rows, .x = drawing->x, .mean = mean, .sd = sd});
}

/* `x[·, 2]` for a column of x, with an index for each axis after the first. */
static char *column_name(const View *view) {
  const TdShape *shape = &view->posterior.shape;
  GString *name = g_string_new(view->name);
  size_t below = width_of(&view->posterior);
  for (size_t axis = 1; axis < shape->rank; axis++) {
    below /= shape->sizes[axis];
    g_string_append_printf(name, "%s%zu", axis == 1 ? "[·, " : ", ", view->column / below % shape->sizes[axis] + 1);
  }
  return g_string_free(g_string_append(name, shape->rank > 1 ? "]" : ""), FALSE);
}

static void add_probabilities(const Drawing *drawing, const View *view, size_t count, const double *x) {
  const TdPosterior *posterior = &view->posterior;
  size_t width = width_of(posterior) * posterior->categories;
  for (size_t category = 0; category < posterior->categories; category++) {
    size_t column = view->column * posterior->categories + category;
    g_autofree char *label = g_strdup_printf("probability of category %zu", category + 1);
    g_autofree double *chances = x == drawing->x
                                     ? along_x(drawing, posterior->probabilities, length_of(posterior), width, column)
                                     : td_numbers_gather(count, posterior->probabilities + column, width);
    td_plot_curve(drawing->plot, &(TdCurve){label, TD_COLOUR_BLUE + category, category % TD_DASH_COUNT,
                                            .discrete = count == 1, .count = count, .x = x, .mean = chances});
  }
}

static void add_column(const Drawing *drawing, const View *view) {
  const TdPosterior *posterior = &view->posterior;
  g_autofree char *name = column_name(view);
  TdAxis axis = posterior->shape.rank
                    ? (TdAxis){"index", TD_SCALE_WHOLE, .low = 0.5, .high = (double)length_of(posterior) + 0.5}
                    : (TdAxis){.scale = TD_SCALE_CATEGORY};
  td_plot_panel(drawing->plot, &(TdPanel){.x = posterior->by_row ? drawing->axis : axis, .y.label = name});
  size_t count = posterior->by_row ? drawing->rows : length_of(posterior);
  g_autofree double *indices = posterior->by_row ? NULL : td_numbers_count(count, posterior->shape.rank > 0);
  if (posterior->categories)
    add_probabilities(drawing, view, count, indices ? indices : drawing->x);
  else if (posterior->by_row)
    add_row_curve(drawing, posterior, view->column, NULL);
  else
    td_plot_curve(drawing->plot, &(TdCurve){count > MOST_WHISKERS ? TD_BAND_LABEL : INTERVAL_LABEL, TD_COLOUR_BLUE,
                                            .discrete = count <= MOST_WHISKERS, .count = count, .x = indices,
                                            .mean = posterior->mean + view->column, .sd = posterior->sd + view->column,
                                            .stride = width_of(posterior)});
}

static void add_map(const Drawing *drawing, const View *view) {
  const TdPosterior *posterior = &view->posterior;
  g_autofree char *title = g_strdup_printf("%s of %s", view->kind == VIEW_MEAN_MAP ? "Mean" : "Sd", view->name);
  g_autofree double *x = td_numbers_count(width_of(posterior), 1);
  g_autofree double *y = td_numbers_count(length_of(posterior), 1);
  td_plot_panel(drawing->plot, &(TdPanel){.title = title,
                                          .x = {.label = "second index", .scale = TD_SCALE_WHOLE},
                                          .y = {.label = "first index", .scale = TD_SCALE_WHOLE}});
  td_plot_layer(drawing->plot,
                &(TdLayer){TD_MARK_HEAT_MAP, .count = width_of(posterior), .x = x, .y = y, .rows = length_of(posterior),
                           .values = view->kind == VIEW_MEAN_MAP ? posterior->mean : posterior->sd});
}

static bool add_views(GArray *views, TdInference *inference, View view, GError **error) {
  if (!td_inference_posterior(inference, view.name, &view.posterior, error))
    return false;
  size_t width = width_of(&view.posterior);
  if (view.posterior.shape.rank == 2 && width > (view.kind == VIEW_OUTPUT ? TD_MOST_PANELS : MOST_COLUMNS)) {
    for (view.kind = VIEW_MEAN_MAP; view.kind <= VIEW_SD_MAP; view.kind++)
      g_array_append_val(views, view);
    return true;
  }
  for (view.column = 0; view.column < width; view.column++)
    g_array_append_val(views, view);
  return true;
}

static GArray *list_views(TdInference *inference, const TdDataset *dataset, const char *const *names, GError **error) {
  g_autoptr(GArray) views = g_array_new(FALSE, FALSE, sizeof(View));
  g_autoptr(GHashTable) outputs = g_hash_table_new(g_str_hash, g_str_equal);
  for (size_t index = 0; dataset && index < td_model_data_count(td_dataset_model(dataset)); index++) {
    const TdDataDeclaration *data = td_model_data(td_dataset_model(dataset), index);
    g_hash_table_add(outputs, (char *)data->name);
    if (data->output && !add_views(views, inference, (View){VIEW_OUTPUT, data->name, .variable = index}, error))
      return NULL;
  }
  for (const char *const *name = names; name && *name; name++)
    if (!g_hash_table_contains(outputs, *name) &&
        !add_views(views, inference, (View){VIEW_COLUMN, .name = *name}, error))
      return NULL;
  if (views->len == 0)
    td_fail(error, TD_ERROR_FAILED,
            "there is nothing to plot: the model has no observed data, and no variable is shown");
  return views->len ? g_steal_pointer(&views) : NULL;
}

TdPlot *td_plot_posterior(TdInference *inference, const TdDataset *dataset, const char *const *names, GError **error) {
  g_autoptr(GArray) list = list_views(inference, dataset, names, error);
  if (!list)
    return NULL;
  const View *views = (const View *)list->data;
  size_t count = MIN(list->len, TD_MOST_PANELS);
  bool all_along_x = true;
  for (size_t index = 0; index < count; index++)
    all_along_x &=
        views[index].kind == VIEW_OUTPUT || (views[index].kind == VIEW_COLUMN && views[index].posterior.by_row);
  Drawing drawing = {inference, dataset, td_plot_new_grid(list->len, all_along_x ? TD_SHARE_X : TD_SHARE_NOTHING),
                     .rows = td_inference_rows(inference)};
  choose_x(&drawing);
  for (const View *view = views; view < views + count; view++)
    (view->kind == VIEW_OUTPUT ? add_output : view->kind == VIEW_COLUMN ? add_column : add_map)(&drawing, view);
  g_free(drawing.x);
  g_free(drawing.order);
  return drawing.plot;
}
