#include "exchange/overrides.h"

#include "inference/inference.h"

#include <jansson.h>

#define FORMAT_NAME "tidings-params"
#define FORMAT_VERSION 1
#define MOST_BYTES ((size_t)256 << 20)

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

typedef struct {
  char *name;
  char *file;       /* Where it came from, or NULL. */
  char *expression; /* NULL if there are values. */
  TdShape shape;
  GArray *values;
} Override;

struct TdOverrides {
  GPtrArray *items;
};

static void free_override(void *item) {
  Override *override = item;
  g_free(override->name);
  g_free(override->file);
  g_free(override->expression);
  g_array_unref(override->values);
  g_free(override);
}

TdOverrides *td_overrides_new(void) {
  TdOverrides *overrides = g_new(TdOverrides, 1);
  overrides->items = g_ptr_array_new_with_free_func(free_override);
  return overrides;
}

void td_overrides_free(TdOverrides *overrides) {
  if (overrides)
    g_ptr_array_unref(overrides->items);
  g_free(overrides);
}

static bool find_override(const TdOverrides *overrides, const char *name, guint *index) {
  for (*index = 0; overrides && *index < overrides->items->len; ++*index)
    if (g_str_equal(((const Override *)overrides->items->pdata[*index])->name, name))
      return true;
  return false;
}

static Override *add_override(TdOverrides *overrides, const char *name, const char *file) {
  guint index;
  if (find_override(overrides, name, &index))
    g_ptr_array_remove_index(overrides->items, index);
  Override *override = g_new(Override, 1);
  *override =
      (Override){.name = g_strdup(name), .file = g_strdup(file), .values = g_array_new(false, false, sizeof(double))};
  g_ptr_array_add(overrides->items, override);
  return override;
}

bool td_overrides_add(TdOverrides *overrides, const char *assignment, GError **error) {
  const char *equals = strchr(assignment, '=');
  if (!equals || equals == assignment)
    return td_fail(error, TD_ERROR_USAGE, "--set %s: expected NAME=EXPRESSION", assignment);
  g_autofree char *name = g_strstrip(g_strndup(assignment, equals - assignment));
  add_override(overrides, name, NULL)->expression = g_strdup(equals + 1);
  return true;
}

static bool gather_values(const json_t *value, Override *override, size_t axis) {
  if (axis == override->shape.rank) {
    double number = json_number_value(value);
    g_array_append_val(override->values, number);
    return json_is_number(value);
  }
  if (!json_is_array(value) || json_array_size(value) != override->shape.sizes[axis])
    return false;
  for (size_t index = 0; index < json_array_size(value); index++)
    if (!gather_values(json_array_get(value, index), override, axis + 1))
      return false;
  return true;
}

static bool read_value(const json_t *value, Override *override) {
  if (json_is_string(value)) {
    override->expression = g_strdup(json_string_value(value));
    return true;
  }
  for (const json_t *part = value; json_is_array(part) && override->shape.rank < TD_MOST_RANK;
       part = json_array_get(part, 0))
    override->shape.sizes[override->shape.rank++] = json_array_size(part);
  return gather_values(value, override, 0);
}

static bool read_object(TdOverrides *overrides, json_t *object, const char *path, GError **error) {
  if (!json_is_object(object))
    return td_fail(error, TD_ERROR_FAILED, "%s: expected a JSON object of names and their values", path);
  const char *name;
  json_t *value;
  json_object_foreach(object, name, value) {
    if (!read_value(value, add_override(overrides, name, path)))
      return td_fail(error, TD_ERROR_FAILED,
                     "%s: '%s' must be a number, or an array of numbers with rows of one length", path, name);
  }
  return true;
}

static bool check_format(const json_t *root, const char *path, GError **error) {
  const char *format = json_string_value(json_object_get(root, "format"));
  double version = json_number_value(json_object_get(root, "version"));
  if (format && !g_str_equal(format, FORMAT_NAME))
    return td_fail(error, TD_ERROR_FAILED, "%s is not a parameter file: its format is '%s'", path, format);
  if ((format || json_object_get(root, "params")) && version > FORMAT_VERSION)
    return td_fail(error, TD_ERROR_FAILED,
                   "%s is a parameter file of version %g, which is newer than version %d; upgrade Tidings to read it",
                   path, version, FORMAT_VERSION);
  return true;
}

bool td_overrides_load(TdOverrides *overrides, const char *path, GError **error) {
  size_t length;
  g_autofree char *text = td_text_load(path, MOST_BYTES, &length, error);
  if (!text)
    return false;
  json_error_t cause;
  g_autoptr(json_t) root = json_loadb(text, length, JSON_DECODE_INT_AS_REAL | JSON_REJECT_DUPLICATES, &cause);
  if (!root)
    return td_fail(error, TD_ERROR_LOCATED, "%s:%d:%d: error: this is not a parameter file in JSON: %s", path,
                   cause.line, MAX(cause.column, 1), cause.text);
  if (!check_format(root, path, error))
    return false;
  json_t *constants = json_object_get(root, "constants");
  json_t *parameters = json_object_get(root, "params");
  if (!parameters)
    return read_object(overrides, root, path, error);
  return (!constants || read_object(overrides, constants, path, error)) &&
         read_object(overrides, parameters, path, error);
}

bool td_overrides_apply(const TdOverrides *overrides, TdSetup *setup, GError **error) {
  for (guint index = 0; index < overrides->items->len; index++) {
    const Override *override = overrides->items->pdata[index];
    const double *values = (const double *)(void *) override->values->data;
    g_autoptr(GError) cause = NULL;
    if (override->expression ? td_setup_set(setup, override->name, override->expression, &cause)
                             : td_setup_set_values(setup, override->name, &override->shape, values, &cause))
      continue;
    if (override->file)
      return td_fail(error, TD_ERROR_FAILED, "%s: %s", override->file, cause->message);
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
  }
  return true;
}

void td_parameters_write_json(const TdInference *inference, const double *values, TdWriter *writer) {
  td_json_open(writer, '{');
  for (size_t index = 0; index < td_inference_parameter_count(inference); index++) {
    const TdParameter *parameter = td_inference_parameter(inference, index);
    td_json_key(writer, parameter->name);
    td_json_array(writer, &parameter->shape, values + parameter->offset);
  }
  td_json_close(writer, '}');
}

void td_overrides_write_members(const TdOverrides *overrides, const TdInference *inference, TdWriter *writer) {
  size_t written = 0;
  for (guint number = 0, index; number < inference->graph->variables->len; number++) {
    const TdVariable *variable = td_graph_variable(inference->graph, number);
    if (variable->kind != TD_VARIABLE_CONSTANT ||
        !(variable->statistic || find_override(overrides, variable->name, &index)))
      continue;
    if (written++ == 0) {
      td_json_key(writer, "constants");
      td_json_open(writer, '{');
    }
    td_json_key(writer, variable->name);
    td_json_array(writer, &variable->shape, variable->array->values);
  }
  if (written)
    td_json_close(writer, '}');
  td_json_key(writer, "params");
  td_parameters_write_json(inference, td_inference_values(inference, NULL), writer);
}

void td_overrides_write(const TdOverrides *overrides, const TdInference *inference, TdWriter *writer) {
  td_json_open(writer, '{');
  td_json_key(writer, "format");
  td_json_text(writer, FORMAT_NAME);
  td_json_key(writer, "version");
  td_json_number(writer, FORMAT_VERSION);
  td_overrides_write_members(overrides, inference, writer);
  td_json_close(writer, '}');
  td_write_line_end(writer);
}
