#include "graph/setup.h"

TdSetup *td_setup_new(TdModel *model) {
  TdSetup *setup = g_new0(TdSetup, 1);
  setup->model = td_model_ref(model);
  setup->given = g_new0(TdGiven, model->names->len);
  setup->shown = g_array_new(false, false, sizeof(TdShown));
  setup->shown_places = g_new0(size_t, model->names->len);
  return setup;
}

static void replace_given(TdGiven *given, TdGiven replacement) {
  g_clear_pointer(&given->values, g_bytes_unref);
  td_parser_free(given->parser);
  *given = replacement;
}

void td_setup_free(TdSetup *setup) {
  if (!setup)
    return;
  for (guint number = 0; number < setup->model->names->len; number++)
    replace_given(&setup->given[number], (TdGiven){0});
  g_free(setup->given);
  g_free(setup->shown_places);
  g_array_unref(setup->shown);
  td_model_unref(setup->model);
  g_free(setup);
}

static bool is_data(const TdName *name) {
  return name->kind == TD_VARIABLE_DATA;
}

static bool is_settable(const TdName *name) {
  return name->kind == TD_VARIABLE_PARAMETER || (name->kind == TD_VARIABLE_CONSTANT && !name->size);
}

static bool has_posterior(const TdName *name) {
  return name->kind != TD_VARIABLE_PARAMETER && name->kind != TD_VARIABLE_CONSTANT;
}

/* Finds a name that `test` accepts. `wanted` says what those are, and the error lists a few. */
static const TdName *find(const TdSetup *setup, const char *text, bool (*test)(const TdName *name), const char *wanted,
                          GError **error) {
  const TdName *name = td_model_name(setup->model, text);
  if (name && test(name))
    return name;
  g_autoptr(GString) list = g_string_new("");
  for (guint number = 0; number < setup->model->names->len && list->len < 400; number++) {
    const TdName *other = setup->model->names->pdata[number];
    if (test(other))
      g_string_append_printf(list, "%s%s", list->len ? ", " : "; it has: ", other->text);
  }
  g_autofree char *suggestion =
      name ? g_strdup_printf("\n'%s' is %s.", text, td_name_role(name)) : td_model_suggest(setup->model, text, test);
  td_fail(error, TD_ERROR_FAILED, "the model has no %s '%s'%s%s%s", wanted, text, list->str,
          list->len < 400 ? "" : ", ...", suggestion);
  return NULL;
}

bool td_setup_data(TdSetup *setup, const char *name, GBytes *values, size_t columns, GError **error) {
  const TdName *data = find(setup, name, is_data, "data", error);
  if (!data)
    return false;
  size_t bytes = g_bytes_get_size(values);
  if (!columns || bytes % sizeof(double) || bytes / sizeof(double) % columns)
    return td_fail(error, TD_ERROR_USAGE, "the %zu bytes for '%s' are not whole rows of %zu doubles", bytes, name,
                   columns);
  replace_given(&setup->given[data->number],
                (TdGiven){.values = g_bytes_ref(values), .shape = {2, {bytes / sizeof(double) / columns, columns}}});
  return true;
}

void td_setup_name_cells(TdSetup *setup, TdCellNamer namer, void *user) {
  setup->namer = namer;
  setup->namer_user = user;
}

bool td_setup_set(TdSetup *setup, const char *name, const char *expression, GError **error) {
  const TdName *setting = find(setup, name, is_settable, "constant or parameter", error);
  if (!setting)
    return false;
  g_autofree char *origin = g_strconcat("--set ", name, NULL);
  g_autoptr(TdParser) parser = td_parser_new(td_source_new(origin, expression, -1, error), error);
  const TdSyntax *syntax = parser ? td_parse_sole_expression(parser, error) : NULL;
  if (syntax)
    replace_given(&setup->given[setting->number], (TdGiven){.parser = g_steal_pointer(&parser), .expression = syntax});
  return syntax != NULL;
}

bool td_setup_set_values(TdSetup *setup, const char *name, const TdShape *shape, const double *values, GError **error) {
  const TdName *setting = find(setup, name, is_settable, "constant or parameter", error);
  if (!setting)
    return false;
  if (shape->rank > TD_MOST_RANK)
    return td_fail(error, TD_ERROR_USAGE, "the value for '%s' has more than %d axes", name, TD_MOST_RANK);
  replace_given(&setup->given[setting->number],
                (TdGiven){.values = g_bytes_new(values, td_shape_count(shape) * sizeof *values), .shape = *shape});
  return true;
}

bool td_setup_show(TdSetup *setup, const char *name, bool covariance, GError **error) {
  const TdName *variable = find(setup, name, has_posterior, "variable", error);
  if (!variable)
    return false;
  size_t *place = &setup->shown_places[variable->number];
  if (!*place) {
    g_array_append_vals(setup->shown, &(TdShown){variable->number, false}, 1);
    *place = setup->shown->len;
  }
  g_array_index(setup->shown, TdShown, *place - 1).covariance |= covariance;
  return true;
}

void td_setup_show_signals(TdSetup *setup) {
  setup->signals = true;
  for (size_t index = 0; index < td_model_data_count(setup->model); index++)
    if (td_model_data(setup->model, index)->output)
      td_setup_show(setup, td_model_data(setup->model, index)->name, false, NULL);
}

void td_setup_live(TdSetup *setup) {
  setup->live = true;
}
