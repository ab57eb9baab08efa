#include "exchange/dataset.h"

#include "base/memory.h"
#include "exchange/spacing.h"
#include "io/table.h"

#include <math.h>

#define MOST_AHEAD 100000000

static double *values_of(const TdDataset *dataset, size_t variable) {
  return (double *)g_bytes_get_data(dataset->values->pdata[variable], NULL);
}

/* The added rows start out missing. */
static bool allocate_values(TdDataset *dataset, GError **error) {
  for (size_t variable = 0; variable < dataset->layout->count; variable++) {
    size_t width = td_layout_width(dataset->layout, variable);
    size_t cells = dataset->rows * width;
    double *values = td_try_allocate_large(MAX(cells, 1) * sizeof(double));
    if (!values)
      return td_fail(error, TD_ERROR_FAILED, "there is not enough memory for %zu rows", dataset->rows);
    for (size_t cell = td_table_rows(dataset->table) * width; cell < cells; cell++)
      values[cell] = NAN;
    g_ptr_array_add(dataset->values, g_bytes_new_take(values, cells * sizeof(double)));
  }
  return true;
}

static bool read_own_rows(TdDataset *dataset, GError **error) {
  const TdLayout *layout = dataset->layout;
  g_autoptr(GArray) targets = g_array_new(false, false, sizeof(TdColumnTarget));
  for (size_t variable = 0; variable < layout->count; variable++)
    for (size_t element = 0, width = td_layout_width(layout, variable); element < width; element++) {
      TdColumnTarget target = {td_layout_column(layout, variable, element), values_of(dataset, variable) + element,
                               width};
      g_array_append_val(targets, target);
    }
  return td_table_numbers(dataset->table, (TdColumnTarget *)(void *)targets->data, targets->len, error);
}

/* The file of added rows is held to the data's kind of value, and to its order of day and month. */
static bool read_at_column(TdDataset *dataset, size_t variable, size_t element, GError **error) {
  const TdLayout *layout = dataset->layout;
  const TdColumn *own = &layout->columns->items[td_layout_column(layout, variable, element)];
  size_t width = td_layout_width(layout, variable);
  size_t first_row = dataset->rows - td_table_rows(dataset->at);
  TdColumnTarget target = {0, values_of(dataset, variable) + first_row * width + element, width};
  TdColumns *columns = td_table_columns(dataset->at);
  if (!td_columns_find(columns, own->name, &target.column, error))
    return false;
  TdColumn *added = &columns->items[target.column];
  added->holds = own->holds;
  added->declared = own->declared;
  added->order = own->order;
  if (own->declared && own->holds == TD_HOLDS_NUMBERS) {
    added->mark = own->mark;
    added->grouped = own->grouped;
  }
  return td_table_numbers(dataset->at, &target, 1, error);
}

static bool read_at_rows(TdDataset *dataset, GError **error) {
  const TdLayout *layout = dataset->layout;
  for (size_t variable = 0; variable < layout->count; variable++)
    for (size_t element = 0; element < td_layout_width(layout, variable); element++)
      if (!layout->feeds[variable].declaration->output && !read_at_column(dataset, variable, element, error))
        return false;
  return true;
}

static bool rises(const double *values, size_t count) {
  for (size_t index = 1; index < count; index++)
    if (!(values[index] > values[index - 1]))
      return false;
  return true;
}

/* Time is the sorted variable or, where there is none, a sole input that rises. */
static bool add_rows_ahead(TdDataset *dataset, GError **error) {
  const TdLayout *layout = dataset->layout;
  size_t rows = td_table_rows(dataset->table);
  size_t inputs = 0;
  for (size_t variable = 0; variable < layout->count; variable++)
    inputs += !layout->feeds[variable].declaration->output;
  for (size_t variable = 0; variable < layout->count; variable++) {
    const TdDataDeclaration *data = layout->feeds[variable].declaration;
    double *values = values_of(dataset, variable);
    if (data->output && !data->sorted)
      continue;
    if (!data->sorted && (inputs > 1 || data->matrix || !rises(values, rows)))
      return td_fail(error, TD_ERROR_FAILED, "--ahead cannot tell what '%s' will be; give the rows with --at FILE",
                     data->name);
    bool dates = td_columns_is_date(layout->columns, td_layout_column(layout, variable, 0));
    if (!td_times_extend(values, rows, dataset->ahead, dates))
      return td_fail(error, TD_ERROR_FAILED, "--ahead needs two different values of '%s' to find their spacing",
                     data->name);
  }
  return true;
}

static bool load_tables(TdDataset *dataset, const char *path, const TdDatasetOptions *options, GError **error) {
  TdTableOptions reading = {options->missing, options->types, td_layout_expected(dataset->layout)};
  dataset->table = td_table_load(path, &reading, error);
  if (!dataset->table || !td_layout_resolve(dataset->layout, td_table_columns(dataset->table), error) ||
      !td_table_restore_empty_rows(dataset->table, error))
    return false;
  reading.types = NULL;
  if (options->at && !(dataset->at = td_table_load(options->at, &reading, error)))
    return false;
  dataset->ahead = options->ahead;
  dataset->rows = td_table_rows(dataset->table) + dataset->ahead + (dataset->at ? td_table_rows(dataset->at) : 0);
  if (dataset->rows == 0)
    return td_fail_at_line(error, td_table_name(dataset->table), dataset->layout->columns->line,
                           "there are no rows below the header");
  return true;
}

TdDataset *td_dataset_load(TdModel *model, const char *path, const TdDatasetOptions *options, GError **error) {
  const TdDatasetOptions given = options ? *options : (TdDatasetOptions){0};
  if (given.ahead > MOST_AHEAD) {
    td_fail(error, TD_ERROR_USAGE, "--ahead takes at most %d rows", MOST_AHEAD);
    return NULL;
  }
  g_autoptr(TdDataset) dataset = g_new0(TdDataset, 1);
  dataset->values = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
  dataset->layout = td_layout_new(model, given.binds, error);
  if (!dataset->layout || !load_tables(dataset, path, &given, error) || !allocate_values(dataset, error) ||
      !read_own_rows(dataset, error) || (dataset->ahead && !add_rows_ahead(dataset, error)) ||
      (dataset->at && !read_at_rows(dataset, error)))
    return NULL;
  if (!given.keep_text)
    td_table_drop_text(dataset->table);
  return g_steal_pointer(&dataset);
}

void td_dataset_free(TdDataset *dataset) {
  if (!dataset)
    return;
  td_layout_free(dataset->layout);
  td_table_free(dataset->table);
  td_table_free(dataset->at);
  g_ptr_array_unref(dataset->values);
  g_free(dataset);
}

static char *name_cell(const char *variable, size_t row, size_t element, void *user) {
  const TdDataset *dataset = user;
  const TdLayout *layout = dataset->layout;
  const char *column = td_layout_name(layout, td_layout_feed(layout, variable) - layout->feeds, element);
  size_t own_rows = td_table_rows(dataset->table);
  if (row >= own_rows && row < own_rows + dataset->ahead)
    return g_strdup_printf("row %zu of --ahead: column '%s'", row - own_rows + 1, column);
  const TdTable *table = row < own_rows ? dataset->table : dataset->at;
  size_t line = td_table_line(table, row < own_rows ? row : row - own_rows - dataset->ahead);
  return g_strdup_printf("%s:%zu: column '%s'", td_table_name(table), line, column);
}

bool td_dataset_apply(TdDataset *dataset, TdSetup *setup, GError **error) {
  const TdLayout *layout = dataset->layout;
  td_setup_name_cells(setup, name_cell, dataset);
  for (size_t variable = 0; variable < layout->count; variable++)
    if (!td_setup_data(setup, layout->feeds[variable].declaration->name, dataset->values->pdata[variable],
                       td_layout_width(layout, variable), error))
      return false;
  return true;
}

TdModel *td_dataset_model(const TdDataset *dataset) {
  return dataset->layout->model;
}

const TdLayout *td_dataset_layout(const TdDataset *dataset) {
  return dataset->layout;
}

const TdColumns *td_dataset_columns(const TdDataset *dataset) {
  return dataset->layout->columns;
}

size_t td_dataset_rows(const TdDataset *dataset) {
  return dataset->rows;
}

const double *td_dataset_values(const TdDataset *dataset, size_t variable) {
  return values_of(dataset, variable);
}
