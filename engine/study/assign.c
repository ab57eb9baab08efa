/* NAME=VALUE, as typed on a command line. */
#include "language/suggest.h"
#include "study/input.h"
#include "study/json.h"

#include <tidings/study_io.h>

static bool check_unset(const char *name, double value, GError **error) {
  return isnan(value) || td_fail(error, TD_ERROR_FAILED, "'%s' is given twice", name);
}

static bool assign_number(const char *name, const char *text, double *value, GError **error) {
  return check_unset(name, *value, error) &&
         (td_number_parse(text, strlen(text), value) ||
          td_fail(error, TD_ERROR_FAILED, "'%s' must be a number, such as 81.2, not '%s'", name, text));
}

static bool assign_input(const TdInput *input, const char *text, double *value, GError **error) {
  if (input->kind != TD_INPUT_CATEGORY)
    return assign_number(input->name, text, value, error);
  return check_unset(input->name, *value, error) &&
         (td_input_find_label(input, text, value) || td_input_refuse(input, text, error));
}

static bool assign_vector(const TdSpace *space, const TdOutput *output, const char *text, double *outputs,
                          GError **error) {
  g_autofree char *bare = g_strdelimit(g_strdup(text), "[]", ' ');
  g_auto(GStrv) cells = g_strsplit(bare, ",", -1);
  if (g_strv_length(cells) != output->count)
    return td_fail(error, TD_ERROR_FAILED, "'%s' needs %zu numbers, separated by commas", output->name, output->count);
  for (size_t cell = output->first; cell < output->first + output->count; cell++) {
    const char *number = g_strstrip(cells[cell - output->first]);
    if (*number && !g_str_equal(number, "null") &&
        !assign_number(space->cell_names[cell], number, &outputs[cell], error))
      return false;
  }
  return true;
}

/* What follows `name=`, or NULL. A name may itself hold an equals sign. */
static const char *value_for(const char *assignment, const char *name, GPtrArray *tried) {
  g_ptr_array_add(tried, (void *)name);
  return g_str_has_prefix(assignment, name) && assignment[strlen(name)] == '=' ? assignment + strlen(name) + 1 : NULL;
}

bool td_space_assign(const TdSpace *space, const char *assignment, double *point, double *outputs, GError **error) {
  g_autoptr(GPtrArray) tried = g_ptr_array_new();
  const char *text = NULL;
  for (size_t index = 0; index < space->input_count; index++)
    if ((text = value_for(assignment, space->inputs[index].name, tried)))
      return assign_input(&space->inputs[index], text, &point[index], error);
  for (size_t cell = 0; cell < space->cell_count; cell++)
    if ((text = value_for(assignment, space->cell_names[cell], tried)))
      return assign_number(space->cell_names[cell], text, &outputs[cell], error);
  for (size_t index = 0; index < space->output_count; index++)
    if ((text = value_for(assignment, space->outputs[index].name, tried)))
      return assign_vector(space, &space->outputs[index], text, outputs, error);
  if (!strchr(assignment, '='))
    return td_fail(error, TD_ERROR_USAGE, "expected NAME=VALUE, but found '%s'", assignment);
  g_autofree char *name = g_strndup(assignment, strcspn(assignment, "="));
  g_autofree char *nearest = td_suggest(name, tried->len, (const char *const *)tried->pdata);
  return td_fail(error, TD_ERROR_FAILED, "the study has no input or output '%s'%s", name, nearest);
}
