#include "graph/cells.h"

#include "language/bounds.h"
#include <math.h>

/* `row` counts from 0, in sorted order. The rows of a live graph have moved since they were given. */
static char *name_cell(const TdGraph *graph, const TdArray *array, size_t row, size_t column) {
  size_t given = graph->given_rows && !graph->live ? graph->given_rows[row] : row;
  if (graph->namer && !graph->live)
    return graph->namer(array->name, given, column, graph->namer_user);
  if (array->width == 1)
    return g_strdup_printf("%s[%zu]", array->name, given + 1);
  return g_strdup_printf("%s[%zu, %zu]", array->name, given + 1, column + 1);
}

static int compare_rows(const void *left, const void *right, void *keys) {
  double first = ((const double *)keys)[*(const size_t *)left];
  double second = ((const double *)keys)[*(const size_t *)right];
  return (first > second) - (first < second);
}

static void reorder(TdGraph *graph, size_t place) {
  TdArray *array = graph->data->pdata[place];
  double *values = g_new(double, array->rows * array->width);
  for (size_t row = 0; row < array->rows; row++)
    memcpy(values + row * array->width, array->values + graph->given_rows[row] * array->width,
           array->width * sizeof *values);
  array->values = values;
  g_bytes_unref(graph->kept->pdata[place]);
  graph->kept->pdata[place] = g_bytes_new_take(values, array->rows * array->width * sizeof *values);
}

static bool sort_rows(TdGraph *graph, GError **error) {
  const TdArray *keys = graph->data->pdata[graph->sorted];
  bool ordered = true;
  for (size_t row = 0; row < keys->rows; row++) {
    if (!isfinite(keys->values[row])) {
      g_autofree char *cell = name_cell(graph, keys, row, 0);
      return td_fail_at(error, td_model_name(graph->model, keys->name)->span,
                        "%s is %s, and the rows are sorted by it\nFill in the cell, or take the row out.", cell,
                        isnan(keys->values[row]) ? "missing" : "infinite");
    }
    ordered &= !row || keys->values[row - 1] <= keys->values[row];
  }
  if (ordered)
    return true;
  graph->given_rows = g_new(size_t, keys->rows);
  for (size_t row = 0; row < keys->rows; row++)
    graph->given_rows[row] = row;
  g_qsort_with_data(graph->given_rows, keys->rows, sizeof(size_t), compare_rows, keys->values); /* It is stable. */
  for (guint place = 0; place < graph->data->len; place++)
    reorder(graph, place);
  return true;
}

bool td_graph_take_data(TdGraph *graph, const TdSetup *setup, GError **error) {
  for (size_t place = 0; place < td_model_data_count(graph->model); place++) {
    const TdDataDeclaration *declaration = td_model_data(graph->model, place);
    const TdName *name = td_model_name(graph->model, declaration->name);
    const TdGiven *given = &setup->given[name->number];
    if (!given->values && !(graph->live && declaration->columns))
      return td_fail_at(error, name->span, "no data were given for '%s'", name->text);
    size_t rows = given->shape.sizes[0];
    size_t width = given->values ? given->shape.sizes[1] : declaration->columns;
    if (place && rows != graph->rows)
      return td_fail_at(error, name->span, "'%s' has %zu rows, but '%s' has %zu", name->text, rows,
                        td_model_data(graph->model, 0)->name, graph->rows);
    if (declaration->columns && width != declaration->columns)
      return td_fail_at(error, name->span, "'%s' is declared with %zu column%s, but was given %zu", name->text,
                        declaration->columns, declaration->columns == 1 ? "" : "s", width);
    if (rows > TD_MOST_SIZE)
      return td_fail_at(error, name->span, "'%s' has more rows than the limit of %d", name->text, TD_MOST_SIZE);
    TdArray *array = td_terms_new_array(graph->terms, TdArray, 1);
    *array = (TdArray){.name = name->text, .rows = rows, .width = width};
    array->values = rows ? (double *)g_bytes_get_data(given->values, NULL) : td_terms_allocate(graph->terms, 0);
    td_graph_variable(graph, name->number)->array = array;
    g_ptr_array_add(graph->data, array);
    g_ptr_array_add(graph->kept, rows ? g_bytes_ref(given->values) : g_bytes_new(NULL, 0));
    graph->rows = rows;
    graph->sorted = declaration->sorted ? (int)place : graph->sorted;
  }
  return graph->sorted < 0 || sort_rows(graph, error);
}

/* The cell that a load at constant indices reads, or NULL. `row` counts from 0. */
static const double *find_cell(const TdTerms *terms, TdTerm term, size_t *row, size_t *column) {
  const TdTermInfo *info = td_term_info(terms, term);
  double at[2];
  if (info->operation != TD_OP_LOAD || !td_term_is_constant(terms, info->operands[0], &at[0]) ||
      !td_term_is_constant(terms, info->operands[1], &at[1]))
    return NULL;
  const TdArray *array = info->array;
  if (!(at[0] >= 1 && at[0] <= array->rows && at[1] >= 0 && at[1] < array->width) || at[0] != floor(at[0]))
    return NULL;
  *row = (size_t)at[0] - 1;
  *column = at[1];
  if (*row >= array->dropped)
    return &array->values[(*row - array->dropped) * array->width + *column];
  return *row < array->head_rows ? &array->head[*row * array->width + *column] : NULL;
}

typedef struct {
  const TdGraph *graph; /* NULL if no name is wanted. */
  bool missing;
  char *name;
  bool output; /* The named cell is one of an output. */
} Search;

static TdTerm read_cell(TdTerms *terms, TdTerm term, void *user) {
  Search *search = user;
  size_t row = 0;
  size_t column = 0;
  const double *cell = find_cell(terms, term, &row, &column);
  if (!cell)
    return term;
  const TdArray *array = td_term_info(terms, term)->array;
  guint place = 0;
  if (search->graph && !search->name && (!search->missing || isnan(*cell)) &&
      g_ptr_array_find(search->graph->data, array, &place)) {
    search->name = name_cell(search->graph, array, row, column);
    search->output = td_model_data(search->graph->model, place)->output;
  }
  return td_term_constant(terms, *cell);
}

TdTerm td_term_read_cells(TdTerms *terms, TdTerm term) {
  if (td_term_info(terms, term)->uses & TD_USES_LOAD)
    td_terms_rewrite(terms, 1, &term, TD_USES_LOAD, read_cell, &(Search){0});
  return term;
}

/* The work is done in a pool of its own: the graph's is shared between threads, and must not grow with bad rows. */
static Search find_cell_read(const TdGraph *graph, size_t count, const TdTerm *terms, gint64 index, bool missing) {
  g_autoptr(TdTerms) pool = td_terms_new();
  g_autoptr(GArray) order = td_terms_reachable(graph->terms, count, terms, 0);
  g_autofree TdTerm *values = g_new0(TdTerm, order->len + 1);
  Search search = {graph, missing, NULL, false};
  for (guint place = 0; place < order->len && !search.name; place++) {
    const TdTermInfo *info = td_term_info(graph->terms, g_array_index(order, TdTerm, place));
    TdTerm operands[2] = {TD_ZERO, TD_ZERO};
    for (size_t operand = 0; operand < MIN(info->operand_count, 2); operand++)
      operands[operand] = values[td_terms_place(order, info->operands[operand])];
    if (info->operation == TD_OP_CONSTANT || info->operation == TD_OP_INDEX)
      values[place] = td_term_constant(pool, info->operation == TD_OP_INDEX ? index : info->constant);
    else if (info->operation == TD_OP_LOAD)
      values[place] = read_cell(pool, td_term_load(pool, info->array, operands[0], operands[1]), &search);
    else if (info->operation < TD_OP_ADD)
      values[place] = td_term_constant(pool, NAN);
    else
      values[place] = info->operand_count == 1 ? td_term_unary(pool, info->operation, operands[0])
                                               : td_term_binary(pool, info->operation, operands[0], operands[1]);
  }
  return search;
}

char *td_graph_name_cell_read(const TdGraph *graph, size_t count, const TdTerm *terms, gint64 index, bool missing) {
  return find_cell_read(graph, count, terms, index, missing).name;
}

bool td_graph_fail_not_finite(const TdGraph *graph, TdSpan span, size_t count, const TdTerm *terms, gint64 index,
                              GError **error) {
  Search missing = find_cell_read(graph, count, terms, index, true);
  g_autofree char *cell = missing.name;
  if (cell)
    return td_fail_at(error, span, "%s is missing, and this needs its value\n%s Fill it in, or take the row out.", cell,
                      missing.output
                          ? "It is an output, but here it is read as a known value, which cannot be inferred."
                          : "Only a cell on the left of '~' may be missing.");
  cell = td_graph_name_cell_read(graph, count, terms, index, false);
  g_autofree char *place = cell    ? g_strconcat(" for ", cell, NULL)
                           : index ? g_strdup_printf(" when the loop's index is %" G_GINT64_FORMAT, index)
                                   : g_strdup("");
  return td_fail_at(error, span, "this is not a finite number%s", place);
}

bool td_graph_terms_read_data(const TdGraph *graph, size_t count, const TdTerm *terms) {
  g_autoptr(GArray) order = td_terms_reachable(graph->terms, count, terms, TD_USES_LOAD);
  for (guint place = 0; place < order->len; place++) {
    const TdTermInfo *info = td_term_info(graph->terms, g_array_index(order, TdTerm, place));
    if (info->operation == TD_OP_LOAD && g_ptr_array_find(graph->data, info->array, NULL))
      return true;
  }
  return false;
}
