#include "study/json.h"

#include "language/suggest.h"

enum { SECONDS_A_DAY = 86400 };

json_t *td_json_parse(const char *text, size_t length, GError **error) {
  json_error_t fault;
  json_t *value = json_loadb(text, length, JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_REJECT_DUPLICATES, &fault);
  if (!value) {
    g_autofree char *cause = g_utf8_make_valid(fault.text, -1);
    td_fail(error, TD_ERROR_FAILED, "not valid JSON, at column %d: %s", fault.column, cause);
  }
  return value;
}

char *td_json_plain_text(const json_t *value) {
  if (json_is_number(value))
    return td_number_text(json_number_value(value));
  return json_is_string(value) ? g_strdup(json_string_value(value)) : json_dumps(value, JSON_ENCODE_ANY);
}

static bool fail_unknown(const char *kind, const char *name, GPtrArray *names, GError **error) {
  g_autofree char *nearest = td_suggest(name, names->len, (const char *const *)names->pdata);
  return td_fail(error, TD_ERROR_FAILED, "the study has no %s '%s'%s", kind, name, nearest);
}

static bool check_input_names(const TdSpace *space, json_t *object, GError **error) {
  g_autoptr(GPtrArray) names = g_ptr_array_new();
  for (size_t index = 0; index < space->input_count; index++)
    g_ptr_array_add(names, (void *)space->inputs[index].name);
  for (void *member = json_object_iter(object); member; member = json_object_iter_next(object, member))
    if (!g_ptr_array_find_with_equal_func(names, json_object_iter_key(member), g_str_equal, NULL))
      return fail_unknown("input", json_object_iter_key(member), names, error);
  return true;
}

static bool read_input(const TdInput *input, const json_t *given, double *value, GError **error) {
  if (input->kind == TD_INPUT_CATEGORY) {
    if (json_is_string(given) && td_input_find_label(input, json_string_value(given), value))
      return true;
  } else if (json_is_number(given)) {
    *value = json_number_value(given);
    if (!input->log || *value > 0)
      return true;
  }
  if (json_is_string(given) != (input->kind == TD_INPUT_CATEGORY))
    return td_fail(error, TD_ERROR_FAILED, "input '%s' must be a JSON %s", input->name,
                   input->kind == TD_INPUT_CATEGORY ? "string, which is one of its labels" : "number, with no quotes");
  g_autofree char *text = td_json_plain_text(given);
  return td_input_refuse(input, text, error);
}

bool td_json_read_point(const TdSpace *space, json_t *object, bool whole, double *point, GError **error) {
  if (!json_is_object(object))
    return td_fail(error, TD_ERROR_FAILED, "the inputs must be a JSON object, such as {\"%s\": ...}",
                   space->inputs[0].name);
  size_t found = 0;
  const char *lacking = NULL;
  for (size_t index = 0; index < space->input_count; index++) {
    const TdInput *input = &space->inputs[index];
    const json_t *given = json_object_get(object, input->name);
    point[index] = NAN;
    if (given && !read_input(input, given, &point[index], error))
      return false;
    found += given != NULL;
    lacking = given || lacking ? lacking : input->name;
  }
  if (found < json_object_size(object) && !check_input_names(space, object, error))
    return false;
  return !whole || !lacking || td_fail(error, TD_ERROR_FAILED, "input '%s' has no value", lacking);
}

const TdOutput *td_space_output(const TdSpace *space, const char *name) {
  for (size_t index = 0; index < space->output_count; index++)
    if (g_str_equal(space->outputs[index].name, name))
      return &space->outputs[index];
  return NULL;
}

static bool read_output(const TdOutput *output, const json_t *given, double *cells, GError **error) {
  if (json_is_null(given))
    return true;
  if (output->vector && json_array_size(given) != output->count)
    return td_fail(error, TD_ERROR_FAILED, "output '%s' must be an array of %zu numbers, with null where not measured",
                   output->name, output->count);
  for (size_t cell = 0; cell < output->count; cell++) {
    const json_t *value = output->vector ? json_array_get(given, cell) : given;
    if (json_is_number(value))
      cells[cell] = json_number_value(value);
    else if (!json_is_null(value))
      return td_fail(error, TD_ERROR_FAILED, "output '%s' must %s, or null where not measured", output->name,
                     output->vector ? "hold numbers" : "be a number");
  }
  return true;
}

bool td_json_read_outputs(const TdSpace *space, json_t *object, double *outputs, GError **error) {
  if (!json_is_object(object))
    return td_fail(error, TD_ERROR_FAILED, "the outputs must be a JSON object, such as {\"%s\": ...}",
                   space->outputs[0].name);
  for (size_t cell = 0; cell < space->cell_count; cell++)
    outputs[cell] = NAN;
  for (void *member = json_object_iter(object); member; member = json_object_iter_next(object, member)) {
    const TdOutput *output = td_space_output(space, json_object_iter_key(member));
    if (!output) {
      g_autoptr(GPtrArray) names = g_ptr_array_new();
      for (size_t index = 0; index < space->output_count; index++)
        g_ptr_array_add(names, (void *)space->outputs[index].name);
      return fail_unknown("output", json_object_iter_key(member), names, error);
    }
    if (!read_output(output, json_object_iter_value(member), outputs + output->first, error))
      return false;
  }
  return true;
}

void td_json_point(TdWriter *writer, const TdSpace *space, const double *point) {
  td_json_open(writer, '{');
  for (size_t index = 0; index < space->input_count; index++) {
    const TdInput *input = &space->inputs[index];
    g_autofree char *text = td_input_text(input, point[index]);
    td_json_key(writer, input->name);
    (input->kind == TD_INPUT_CATEGORY ? td_json_text : td_json_raw)(writer, text);
  }
  td_json_close(writer, '}');
}

void td_json_outputs(TdWriter *writer, const TdSpace *space, const double *outputs, bool measured) {
  td_json_open(writer, '{');
  for (const TdOutput *output = space->outputs; output < space->outputs + space->output_count; output++) {
    bool shown = !measured;
    for (size_t cell = 0; cell < output->count; cell++)
      shown |= !isnan(outputs[output->first + cell]);
    if (!shown)
      continue;
    td_json_key(writer, output->name);
    td_json_array(writer, &(TdShape){output->vector, {output->count}}, outputs + output->first);
  }
  td_json_close(writer, '}');
}

const char *td_time_format(double seconds, char text[TD_TEXT_SIZE]) {
  if (isnan(seconds))
    return NULL;
  td_date_format(floor(seconds) / SECONDS_A_DAY, TD_DATE_SECOND, text);
  g_strlcat(g_strdelimit(text, " ", 'T'), "Z", TD_TEXT_SIZE);
  return text;
}
