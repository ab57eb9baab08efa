#include "plugins/chain/hosted.h"

#include <math.h>

static bool give_data(TdSetup *setup, const char *name, const GArray *rows, size_t columns, GError **error) {
  g_autoptr(GBytes) bytes = g_bytes_new(rows->data, rows->len * columns * sizeof(double));
  return td_setup_data(setup, name, bytes, columns, error);
}

static bool give_values(const Hosted *hosted, TdSetup *setup, const double *values, GError **error) {
  for (const TdSetting *given = hosted->given; given < hosted->given + hosted->given_count; given++)
    if (!td_setup_set_values(setup, given->name, &given->shape, given->values, error))
      return false;
  for (size_t index = 0; values && index < td_inference_parameter_count(hosted->prototype); index++) {
    const TdParameter *parameter = td_inference_parameter(hosted->prototype, index);
    if (!td_setup_set_values(setup, parameter->name, &parameter->shape, values + parameter->offset, error))
      return false;
  }
  TdConstant constant;
  for (size_t index = 0, offset = hosted->parameter_elements;
       values && td_inference_statistic(hosted->prototype, index, &constant); index++) {
    if (!td_setup_set_values(setup, constant.name, &constant.shape, values + offset, error))
      return false;
    offset += td_shape_count(&constant.shape);
  }
  return true;
}

TdInference *hosted_plan(const Hosted *hosted, const Series *series, const double *values, Planning planning,
                         GError **error) {
  g_autoptr(TdSetup) setup = td_setup_new(hosted->model);
  if (planning & LIVE)
    td_setup_live(setup);
  if (!give_data(setup, "t", series->times, 1, error) ||
      !give_data(setup, "y", series->values, series->outputs, error) || !give_values(hosted, setup, values, error) ||
      (planning & SHOW_F && !td_setup_show(setup, "f", series->outputs > 1, error)) ||
      (planning & SHOW_Y && !td_setup_show(setup, "y", false, error)))
    return NULL;
  return td_inference_new(setup, error);
}

static TdInference *plan_start(const Hosted *hosted, const Series *series, GError **error) {
  g_auto(Series) spread = series_copy(series);
  series_unsettle_constants(&spread);
  series_invent_spread(&spread);
  return hosted_plan(hosted, &spread, NULL, SHOW_NOTHING, error);
}

static GArray *list_values(const TdInference *inference) {
  size_t count;
  const double *parameters = td_inference_values(inference, &count);
  GArray *values = g_array_append_vals(g_array_new(false, false, sizeof(double)), parameters, count);
  TdConstant constant;
  for (size_t index = 0; td_inference_statistic(inference, index, &constant); index++)
    g_array_append_vals(values, constant.values, td_shape_count(&constant.shape));
  return values;
}

static bool has_the_variables(const TdModel *model) {
  size_t found = 0;
  for (size_t index = 0; index < td_model_data_count(model); index++) {
    const TdDataDeclaration *data = td_model_data(model, index);
    found += g_str_equal(data->name, data->output ? "y" : "t");
  }
  return found == 2 && td_model_data_count(model) == 2 && g_strv_contains(td_model_unobserved(model), "f");
}

bool hosted_load(Hosted *hosted, TdHost *host, const char *folder, const char *name, const Series *series,
                 GError **error) {
  g_autofree char *beside = folder && !g_path_is_absolute(name) ? g_build_filename(folder, name, NULL) : NULL;
  bool is_path = beside && (g_file_test(beside, G_FILE_TEST_IS_REGULAR) || strpbrk(name, "./"));
  hosted->model = td_model_load(host, is_path ? beside : name, error);
  if (!hosted->model)
    return false;
  if (!has_the_variables(hosted->model))
    return td_fail(error, TD_ERROR_FAILED,
                   "the model %s needs the data t[N] and y[N, D] and no others, and f[i] for y[i] without its noise",
                   name);
  hosted->prototype = plan_start(hosted, series, error);
  if (!hosted->prototype)
    return false;
  td_inference_values(hosted->prototype, &hosted->parameter_elements);
  g_autoptr(GArray) values = list_values(hosted->prototype);
  hosted->value_count = values->len;
  return true;
}

void hosted_clear(Hosted *hosted) {
  g_clear_pointer(&hosted->prototype, td_inference_free);
  g_clear_pointer(&hosted->model, td_model_unref);
}

bool hosted_is_given(const Hosted *hosted, const char *name) {
  for (size_t index = 0; index < hosted->given_count; index++)
    if (g_str_equal(hosted->given[index].name, name))
      return true;
  return false;
}

bool hosted_allows(const Hosted *hosted, const double *values) {
  for (size_t index = 0; index < td_inference_parameter_count(hosted->prototype); index++) {
    const TdParameter *parameter = td_inference_parameter(hosted->prototype, index);
    for (size_t element = 0; element < td_shape_count(&parameter->shape); element++) {
      double value = values[parameter->offset + element];
      if (!(value > parameter->low && value < parameter->high))
        return false;
    }
  }
  return true;
}

static bool copy_values(const TdInference *inference, size_t count, double *values, GError **error) {
  g_autoptr(GArray) found = list_values(inference);
  if (found->len != count)
    return td_fail(error, TD_ERROR_FAILED, "the sizes of the model's parameters must not depend on its rows");
  for (size_t index = 0; index < count; index++)
    values[index] = g_array_index(found, double, index);
  return true;
}

bool hosted_start(const Hosted *hosted, const Series *series, double *values, GError **error) {
  g_autoptr(TdInference) inference = plan_start(hosted, series, error);
  return inference && copy_values(inference, hosted->value_count, values, error);
}

bool hosted_fit(const Hosted *hosted, const Series *series, const TdFitOptions *options, double *values,
                GError **error) {
  g_auto(Series) unsettled = series_copy(series);
  series_unsettle_constants(&unsettled);
  g_autoptr(TdInference) inference = hosted_plan(hosted, &unsettled, values, SHOW_NOTHING, error);
  TdFitResult result;
  return inference && td_inference_fit(inference, options, &result, error) &&
         copy_values(inference, hosted->parameter_elements, values, error);
}

bool hosted_noise(const Hosted *hosted, const Series *series, const double *values, double *variances, GError **error) {
  size_t row = series_count(series);
  g_auto(Series) extended = series_copy(series);
  series_append(&extended, series_time(series, row - 1), NULL);
  g_autoptr(TdInference) inference = hosted_plan(hosted, &extended, values, SHOW_F | SHOW_Y, error);
  TdPosterior f, y;
  if (!inference || !td_inference_posterior(inference, "f", &f, error) ||
      !td_inference_posterior(inference, "y", &y, error))
    return false;
  for (size_t output = 0, cell = row * series->outputs; output < series->outputs; output++, cell++)
    variances[output] = fmax((y.sd[cell] - f.sd[cell]) * (y.sd[cell] + f.sd[cell]), 0);
  return true;
}
