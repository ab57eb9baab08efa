#include "exchange/layout.h"

#include "io/columns.h"

TdFeed *td_layout_feed(const TdLayout *layout, const char *name) {
  for (size_t variable = 0; variable < layout->count; variable++)
    if (g_str_equal(layout->feeds[variable].declaration->name, name))
      return &layout->feeds[variable];
  return NULL;
}

char **td_feed_split(const TdFeed *feed) {
  GPtrArray *names = g_ptr_array_new();
  const char *end = feed->bind + strlen(feed->bind);
  for (const char *at = feed->bind; at;)
    g_ptr_array_add(names, td_cell_text(td_cell_next(&at, end, ',')));
  g_ptr_array_add(names, NULL);
  return (char **)g_ptr_array_free(names, false);
}

static bool add_bind(TdLayout *layout, const char *bind, GError **error) {
  const char *equals = strchr(bind, '=');
  if (!equals || !equals[1])
    return td_fail(error, TD_ERROR_USAGE, "--bind %s: expected VARIABLE=COLUMN or VARIABLE=COLUMN,COLUMN...", bind);
  g_autofree char *name = g_strstrip(g_strndup(bind, equals - bind));
  TdFeed *feed = td_layout_feed(layout, name);
  if (!feed) {
    g_autoptr(GString) list = g_string_new(layout->count ? "its data are " : "it has no data");
    for (size_t variable = 0; variable < layout->count; variable++)
      g_string_append_printf(list, "%s%s", variable ? ", " : "", layout->feeds[variable].declaration->name);
    return td_fail(error, TD_ERROR_FAILED, "--bind %s: the model has no data '%s'; %s", bind, name, list->str);
  }
  if (feed->bind)
    return td_fail(error, TD_ERROR_USAGE, "'%s' is bound twice; list its columns once, as in --bind %s=a,b", name,
                   name);
  feed->bind = g_strdup(equals + 1);
  return true;
}

static void add_expected(GPtrArray *expected, const TdFeed *feed) {
  g_ptr_array_add(expected, g_strdup(feed->bind ? feed->bind : feed->declaration->name));
  g_auto(GStrv) names = feed->bind ? td_feed_split(feed) : NULL;
  for (char **name = names; name && *name; name++)
    g_ptr_array_add(expected, g_strdup(*name));
  if (!feed->bind && feed->declaration->matrix)
    g_ptr_array_add(expected, g_strconcat(feed->declaration->name, "1", NULL));
}

TdLayout *td_layout_new(TdModel *model, const char *const *binds, GError **error) {
  g_autoptr(TdLayout) layout = g_new0(TdLayout, 1);
  layout->model = td_model_ref(model);
  layout->count = td_model_data_count(model);
  layout->feeds = g_new(TdFeed, layout->count);
  layout->expected = g_ptr_array_new_with_free_func(g_free);
  for (size_t variable = 0; variable < layout->count; variable++)
    layout->feeds[variable] = (TdFeed){td_model_data(model, variable), NULL, g_array_new(false, false, sizeof(size_t))};
  for (const char *const *bind = binds; bind && *bind; bind++)
    if (!add_bind(layout, *bind, error))
      return NULL;
  for (size_t variable = 0; variable < layout->count; variable++)
    add_expected(layout->expected, &layout->feeds[variable]);
  g_ptr_array_add(layout->expected, NULL);
  return g_steal_pointer(&layout);
}

void td_layout_free(TdLayout *layout) {
  if (!layout)
    return;
  for (size_t variable = 0; variable < layout->count; variable++) {
    g_free(layout->feeds[variable].bind);
    g_array_unref(layout->feeds[variable].columns);
  }
  g_free(layout->feeds);
  g_ptr_array_unref(layout->expected);
  td_model_unref(layout->model);
  g_free(layout);
}

const char *const *td_layout_expected(const TdLayout *layout) {
  return (const char *const *)layout->expected->pdata;
}

static bool add_column(TdFeed *feed, const TdColumns *columns, const char *name, GError **error) {
  size_t column;
  if (!td_columns_find(columns, name, &column, error))
    return false;
  g_array_append_val(feed->columns, column);
  return true;
}

static bool resolve_bound(TdFeed *feed, const TdColumns *columns, GError **error) {
  if (td_columns_has(columns, feed->bind))
    return add_column(feed, columns, feed->bind, error);
  g_auto(GStrv) names = td_feed_split(feed);
  for (char **name = names; *name; name++)
    if (!add_column(feed, columns, *name, error))
      return false;
  return true;
}

/* The greatest K among the columns called NAME followed by K, so that a gap in the numbers is noticed. */
static size_t count_numbered(const TdColumns *columns, const char *name) {
  size_t length = strlen(name);
  guint64 most = 0;
  for (size_t column = 0; column < columns->count; column++) {
    const char *text = td_columns_name(columns, column);
    guint64 number;
    if (g_ascii_strncasecmp(text, name, length) == 0 &&
        g_ascii_string_to_unsigned(text + length, 10, 1, TD_MOST_COLUMNS, &number, NULL))
      most = MAX(most, number);
  }
  return most;
}

static bool resolve_by_name(TdFeed *feed, const TdColumns *columns, GError **error) {
  const TdDataDeclaration *data = feed->declaration;
  size_t numbered = data->matrix ? count_numbered(columns, data->name) : 0;
  bool plain = !data->matrix || (!numbered && data->columns <= 1 && td_columns_has(columns, data->name));
  size_t width = plain ? 1 : data->columns ? data->columns : MAX(numbered, 1);
  for (size_t element = 1; element <= width; element++) {
    g_autofree char *name = plain ? g_strdup(data->name) : g_strdup_printf("%s%zu", data->name, element);
    g_autoptr(GError) cause = NULL;
    if (!add_column(feed, columns, name, &cause))
      return td_fail(error, TD_ERROR_LOCATED, "%s\nName the column%s for '%s' with --bind %s=%s.", cause->message,
                     data->matrix ? "s" : "", data->name, data->name, data->matrix ? "A,B,..." : "COLUMN");
  }
  return true;
}

static bool resolve_feed(TdFeed *feed, TdColumns *columns, GError **error) {
  const TdDataDeclaration *data = feed->declaration;
  g_array_set_size(feed->columns, 0);
  if (!(feed->bind ? resolve_bound : resolve_by_name)(feed, columns, error))
    return false;
  size_t wanted = data->matrix ? data->columns : 1;
  if (wanted && feed->columns->len != wanted)
    return td_fail(error, TD_ERROR_FAILED, "--bind %s=%s: the model declares '%s' with %zu column%s, not %u",
                   data->name, feed->bind, data->name, wanted, wanted == 1 ? "" : "s", feed->columns->len);
  if (data->sorted)
    td_columns_mark_sorted(columns, g_array_index(feed->columns, size_t, 0));
  return true;
}

/* In a file of nothing but outputs, an empty row is a step at which nothing was read. */
static bool holds_only_outputs(const TdLayout *layout) {
  g_autofree bool *is_output = g_new0(bool, layout->columns->count);
  for (size_t variable = 0; variable < layout->count; variable++) {
    if (!layout->feeds[variable].declaration->output)
      return false;
    for (size_t element = 0; element < td_layout_width(layout, variable); element++)
      is_output[td_layout_column(layout, variable, element)] = true;
  }
  return !memchr(is_output, false, layout->columns->count);
}

bool td_layout_resolve(TdLayout *layout, TdColumns *columns, GError **error) {
  layout->columns = columns;
  for (size_t variable = 0; variable < layout->count; variable++)
    if (!resolve_feed(&layout->feeds[variable], columns, error))
      return false;
  columns->keep_empty_rows = holds_only_outputs(layout);
  return true;
}

size_t td_layout_width(const TdLayout *layout, size_t variable) {
  return layout->feeds[variable].columns->len;
}

size_t td_layout_column(const TdLayout *layout, size_t variable, size_t element) {
  return g_array_index(layout->feeds[variable].columns, size_t, element);
}

const char *td_layout_name(const TdLayout *layout, size_t variable, size_t element) {
  return td_columns_name(layout->columns, td_layout_column(layout, variable, element));
}

bool td_layout_read_row(const TdLayout *layout, TdReader *reader, double *row, GError **error) {
  for (size_t variable = 0; variable < layout->count; variable++)
    for (size_t element = 0; element < td_layout_width(layout, variable); element++)
      if (!td_reader_number(reader, td_layout_column(layout, variable, element), row++, error))
        return false;
  return true;
}
