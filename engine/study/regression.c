#include <tidings/regression.h>

#include <math.h>

typedef struct {
  TdRegression regression;
  TdSurrogateInput *inputs;
  GHashTable **labels; /* For each categorical input, its labels' numbers from 1; else NULL. */
  double *data_points, *data_values, *at_points;
} Whole;

static size_t count_names(const char *const *names) {
  return names ? g_strv_length((char **)names) : 0;
}

static bool find_input(const Whole *whole, const char *name, const char *role, size_t *input, GError **error) {
  for (*input = 0; whole->regression.options.inputs[*input]; ++*input)
    if (g_str_equal(whole->regression.options.inputs[*input], name))
      return true;
  return td_fail(error, TD_ERROR_USAGE, "'%s' %s, but is not one of the inputs", name, role);
}

static bool declare_inputs(Whole *whole, GError **error) {
  const TdRegressionOptions *options = &whole->regression.options;
  for (size_t input = 0; options->inputs[input]; input++) {
    whole->inputs[input] = (TdSurrogateInput){options->inputs[input], INFINITY, -INFINITY, 0};
    if (g_strv_contains(options->outputs, options->inputs[input]))
      return td_fail(error, TD_ERROR_USAGE, "'%s' cannot be both an input and an output", options->inputs[input]);
  }
  for (size_t index = 0, input = 0; index < count_names(options->categorical); index++) {
    if (!find_input(whole, options->categorical[index], "is categorical", &input, error))
      return false;
    if (!whole->labels[input])
      whole->labels[input] = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  }
  return true;
}

/* Numbers labels in the order that they are first seen. */
static void read_labels(TdTable *table, size_t column, GHashTable *labels, double *values, size_t stride) {
  for (size_t row = 0; row < td_table_rows(table); row++) {
    const char *label = td_table_text(table, row, column);
    if (!g_hash_table_contains(labels, label))
      g_hash_table_insert(labels, g_strdup(label), GSIZE_TO_POINTER(g_hash_table_size(labels) + 1));
    size_t number = GPOINTER_TO_SIZE(g_hash_table_lookup(labels, label));
    values[row * stride] = td_table_is_missing(table, row, column) ? NAN : (double)(number - 1);
  }
}

/* Makes `*values`, as [row][name]. `labels` may be NULL. */
static bool read_columns(TdTable *table, const char *const *names, GHashTable **labels, double **values,
                         GError **error) {
  size_t width = count_names(names);
  *values = g_new0(double, td_table_rows(table) * width + width);
  g_autofree TdColumnTarget *targets = g_new(TdColumnTarget, width);
  size_t count = 0;
  for (size_t index = 0, column = 0; index < width; index++) {
    if (!td_columns_find(td_table_columns(table), names[index], &column, error))
      return false;
    if (labels && labels[index])
      read_labels(table, column, labels[index], *values + index, width);
    else
      targets[count++] = (TdColumnTarget){column, *values + index, width};
  }
  return td_table_numbers(table, targets, count, error);
}

static bool check_point(const Whole *whole, const TdTable *table, size_t row, const double *points, GError **error) {
  size_t inputs = whole->regression.task.input_count;
  for (size_t input = 0; input < inputs; input++)
    if (isnan(points[row * inputs + input]))
      return td_fail(error, TD_ERROR_LOCATED, "%s:%zu: error: column '%s' is an input, and cannot be missing",
                     td_table_name(table), td_table_line(table, row), whole->inputs[input].name);
  return true;
}

/* Keeps the rows that have any output, and takes the inputs' ranges from them. */
static bool select_rows(Whole *whole, const TdTable *data, GError **error) {
  size_t inputs = whole->regression.task.input_count;
  size_t outputs = whole->regression.task.output_count;
  g_autofree bool *observed = g_new0(bool, outputs);
  size_t count = 0;
  for (size_t row = 0; row < td_table_rows(data); row++) {
    bool any = false;
    for (size_t output = 0; output < outputs; output++)
      if (!isnan(whole->data_values[row * outputs + output]))
        any = observed[output] = true;
    if (!any)
      continue;
    if (!check_point(whole, data, row, whole->data_points, error))
      return false;
    for (size_t input = 0; input < inputs; input++) {
      double value = whole->data_points[count * inputs + input] = whole->data_points[row * inputs + input];
      whole->inputs[input].lower = fmin(whole->inputs[input].lower, value);
      whole->inputs[input].upper = fmax(whole->inputs[input].upper, value);
    }
    memmove(whole->data_values + count++ * outputs, whole->data_values + row * outputs, outputs * sizeof(double));
  }
  for (size_t output = 0; output < outputs; output++)
    if (!observed[output])
      return td_fail(error, TD_ERROR_FAILED, "%s: column '%s' has no values to learn from", td_table_name(data),
                     whole->regression.options.outputs[output]);
  whole->regression.observations = (TdObservations){count, whole->data_points, whole->data_values, 0};
  return true;
}

/* A number, or a date as the column spells them. NaN for anything else. */
static double read_bound(TdTable *data, const char *name, char *text) {
  double value = 0;
  size_t column = 0;
  g_strstrip(text);
  bool read = td_number_parse(text, strlen(text), &value) ||
              (td_columns_find(td_table_columns(data), name, &column, NULL) &&
               td_columns_number(td_table_columns(data), column, text, 0, &value, NULL));
  return read ? value : NAN;
}

static bool set_bounds(Whole *whole, TdTable *data, const char *text, GError **error) {
  g_autofree char *name = g_strdup(text);
  char *equals = strrchr(name, '=');
  char *dots = equals ? strstr(equals, "..") : NULL;
  size_t input = 0;
  if (dots) {
    *equals = *dots = '\0';
    if (!find_input(whole, g_strstrip(name), "has bounds", &input, error))
      return false;
    whole->inputs[input].lower = read_bound(data, name, equals + 1);
    whole->inputs[input].upper = read_bound(data, name, dots + 2);
  }
  return (dots && whole->inputs[input].lower <= whole->inputs[input].upper) ||
         td_fail(error, TD_ERROR_USAGE, "bounds read NAME=LOWER..UPPER, with the lower first, not '%s'", text);
}

static bool read_tables(Whole *whole, TdTable *data, TdTable *at, GError **error) {
  const TdRegressionOptions *options = &whole->regression.options;
  if (!declare_inputs(whole, error) ||
      !read_columns(data, options->inputs, whole->labels, &whole->data_points, error) ||
      !read_columns(data, options->outputs, NULL, &whole->data_values, error) || !select_rows(whole, data, error) ||
      !read_columns(at, options->inputs, whole->labels, &whole->at_points, error))
    return false;
  for (size_t row = 0; row < td_table_rows(at); row++)
    if (!check_point(whole, at, row, whole->at_points, error))
      return false;
  whole->regression.points = (TdPoints){.count = td_table_rows(at), .points = whole->at_points};
  for (size_t input = 0; options->inputs[input]; input++)
    whole->inputs[input].categories = whole->labels[input] ? g_hash_table_size(whole->labels[input]) : 0;
  for (size_t index = 0; index < count_names(options->bounds); index++)
    if (!set_bounds(whole, data, options->bounds[index], error))
      return false;
  return true;
}

TdRegression *td_regression_new(TdHost *host, TdTable *data, TdTable *at, const TdRegressionOptions *options,
                                GError **error) {
  size_t inputs = count_names(options->inputs);
  size_t outputs = count_names(options->outputs);
  if (!inputs || !outputs) {
    td_fail(error, TD_ERROR_USAGE, "name the columns of the inputs and of the outputs");
    return NULL;
  }
  Whole *whole = g_new0(Whole, 1);
  g_autoptr(TdRegression) regression = &whole->regression;
  whole->inputs = g_new0(TdSurrogateInput, inputs);
  whole->labels = g_new0(GHashTable *, inputs);
  regression->options = *options;
  regression->at = at;
  regression->task = (TdSurrogateTask){host, inputs, whole->inputs, outputs, options->outputs, .seed = options->seed};
  if (!read_tables(whole, data, at, error))
    return NULL;
  regression->surrogate = td_surrogate_new(&regression->task, options->surrogate ? options->surrogate : "gp", error);
  if (!regression->surrogate)
    return NULL;
  for (size_t row = 0; row < regression->observations.count; row++)
    td_surrogate_add(regression->surrogate, whole->data_points + row * inputs, whole->data_values + row * outputs);
  return g_steal_pointer(&regression);
}

void td_regression_free(TdRegression *regression) {
  Whole *whole = (Whole *)regression;
  if (!whole)
    return;
  td_surrogate_free(regression->surrogate);
  for (size_t input = 0; input < regression->task.input_count; input++)
    g_clear_pointer(&whole->labels[input], g_hash_table_unref);
  void *arrays[] = {whole->inputs,      whole->labels,    whole->data_points,
                    whole->data_values, whole->at_points, regression->prediction.mean};
  for (size_t index = 0; index < G_N_ELEMENTS(arrays); index++)
    g_free(arrays[index]);
  g_free(whole);
}

const char **td_regression_labels(const TdRegression *regression, size_t input) {
  GHashTable *numbers = ((const Whole *)regression)->labels[input];
  const char **labels = g_new(const char *, g_hash_table_size(numbers));
  GHashTableIter each;
  g_hash_table_iter_init(&each, numbers);
  for (void *label, *number; g_hash_table_iter_next(&each, &label, &number);)
    labels[GPOINTER_TO_SIZE(number) - 1] = label;
  return labels;
}

bool td_regression_fit(TdRegression *regression, GError **error) {
  return td_surrogate_fit(regression->surrogate, TD_FIT_FULL, error);
}

bool td_regression_predict(TdRegression *regression, GError **error) {
  size_t cells = regression->points.count * regression->task.output_count;
  size_t slopes = regression->options.gradient ? cells * regression->task.input_count : 0;
  g_free(regression->prediction.mean);
  double *room = g_new(double, 2 * (cells + slopes) + 1);
  regression->prediction = (TdPrediction){.mean = room, .variance = room + cells};
  if (regression->options.gradient) {
    regression->prediction.mean_gradient = room + 2 * cells;
    regression->prediction.variance_gradient = room + 2 * cells + slopes;
  }
  return td_surrogate_predict(regression->surrogate, &regression->points, &regression->prediction, error);
}
