#include <tidings/regression.h>

#include <math.h>

static double sd_at(const TdRegression *regression, size_t cell) {
  return sqrt(fmax(regression->prediction.variance[cell], 0));
}

static void write_heading(TdWriter *writer, const char *output, const char *part, const char *input) {
  g_autofree char *heading = g_strconcat(output, part, input, NULL);
  td_csv_text(writer, heading);
}

void td_regression_write_rows(const TdRegression *regression, TdWriter *writer) {
  const TdSurrogateTask *task = &regression->task;
  const TdPrediction *prediction = &regression->prediction;
  size_t slopes = regression->options.gradient ? task->input_count : 0;
  td_table_write_header(regression->at, writer);
  for (size_t output = 0; output < task->output_count; output++) {
    write_heading(writer, task->output_names[output], "_mean", NULL);
    write_heading(writer, task->output_names[output], "_sd", NULL);
    for (size_t input = 0; input < slopes; input++) {
      write_heading(writer, task->output_names[output], "_mean_by_", task->inputs[input].name);
      write_heading(writer, task->output_names[output], "_variance_by_", task->inputs[input].name);
    }
  }
  td_write_line_end(writer);
  for (size_t row = 0; row < regression->points.count; row++) {
    td_table_write_row(regression->at, row, writer);
    for (size_t cell = row * task->output_count; cell < (row + 1) * task->output_count; cell++) {
      td_csv_number(writer, prediction->mean[cell]);
      td_csv_number(writer, sd_at(regression, cell));
      for (size_t slope = cell * slopes; slope < (cell + 1) * slopes; slope++) {
        td_csv_number(writer, prediction->mean_gradient[slope]);
        td_csv_number(writer, prediction->variance_gradient[slope]);
      }
    }
    td_write_line_end(writer);
  }
}

/* Picks out the hyperparameters of one output, or of TD_ALL_OUTPUTS. */
typedef struct {
  const TdRegression *regression;
  TdWriter *writer;
  size_t output;
  bool opened; /* The output's own object. */
} Listing;

static void list_json(const TdHyperparameter *hyperparameter, void *user) {
  Listing *listing = user;
  if (hyperparameter->output != listing->output)
    return;
  if (listing->output != TD_ALL_OUTPUTS && !listing->opened) {
    td_json_key(listing->writer, listing->regression->task.output_names[listing->output]);
    td_json_open(listing->writer, '{');
    listing->opened = true;
  }
  td_json_key(listing->writer, hyperparameter->name);
  td_json_array(listing->writer, &hyperparameter->shape, hyperparameter->values);
}

static void write_hyperparameters(const TdRegression *regression, TdWriter *writer) {
  size_t outputs = regression->task.output_count;
  td_json_open(writer, '{');
  for (size_t output = 0; output <= outputs; output++) {
    Listing listing = {regression, writer, output < outputs ? output : TD_ALL_OUTPUTS, false};
    td_surrogate_hyperparameters(regression->surrogate, list_json, &listing);
    if (listing.opened)
      td_json_close(writer, '}');
  }
  td_json_close(writer, '}');
}

/* One output's member of each point's prediction, which has this shape. NULL `values` stands for the sd. */
static void write_series(const TdRegression *regression, size_t output, const char *key, const double *values,
                         TdShape shape, TdWriter *writer) {
  td_json_key(writer, key);
  td_json_open(writer, '[');
  for (size_t point = 0; point < regression->points.count; point++) {
    size_t cell = point * regression->task.output_count + output;
    if (values)
      td_json_array(writer, &shape, values + cell * td_shape_count(&shape));
    else
      td_json_number(writer, sd_at(regression, cell));
  }
  td_json_close(writer, ']');
}

void td_regression_write_json(const TdRegression *regression, TdWriter *writer) {
  const TdPrediction *prediction = &regression->prediction;
  TdShape gradient = {1, {regression->task.input_count}};
  td_json_open(writer, '{');
  td_json_key(writer, "log_likelihood");
  td_json_number(writer, td_surrogate_log_likelihood(regression->surrogate));
  td_json_key(writer, "hyperparameters");
  write_hyperparameters(regression, writer);
  td_json_key(writer, "predictions");
  td_json_open(writer, '{');
  for (size_t output = 0; output < regression->task.output_count; output++) {
    td_json_key(writer, regression->task.output_names[output]);
    td_json_open(writer, '{');
    write_series(regression, output, "mean", prediction->mean, (TdShape){0}, writer);
    write_series(regression, output, "sd", NULL, (TdShape){0}, writer);
    if (regression->options.gradient) {
      write_series(regression, output, "mean_gradient", prediction->mean_gradient, gradient, writer);
      write_series(regression, output, "variance_gradient", prediction->variance_gradient, gradient, writer);
    }
    td_json_close(writer, '}');
  }
  td_json_close(writer, '}');
  td_json_close(writer, '}');
  td_write_line_end(writer);
}

static void list_text(const TdHyperparameter *hyperparameter, void *user) {
  Listing *listing = user;
  if (hyperparameter->output != TD_ALL_OUTPUTS) {
    td_write_text(listing->writer, listing->regression->task.output_names[hyperparameter->output]);
    td_write_text(listing->writer, ": ");
  }
  td_write_text(listing->writer, hyperparameter->name);
  td_write_text(listing->writer, " = ");
  td_json_array(listing->writer, &hyperparameter->shape, hyperparameter->values);
  td_write_line_end(listing->writer);
}

void td_regression_write_notes(const TdRegression *regression, TdWriter *writer) {
  td_write_text(writer, "log_likelihood = ");
  td_write_number(writer, td_surrogate_log_likelihood(regression->surrogate));
  td_write_line_end(writer);
  td_surrogate_hyperparameters(regression->surrogate, list_text,
                               &(Listing){.regression = regression, .writer = writer});
}
