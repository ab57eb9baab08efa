/* Reads the candidates: a file's rows, or numbers given by the caller. */
#include "study/plan.h"

#include <tidings/table.h>

#define MOST_POOL_NUMBERS 100000000

typedef struct {
  TdPlan *plan;
  const TdPool *given;
  TdTable *table;
  TdSpan place; /* For faults of the whole pool. */
  size_t rows;
  size_t width;   /* The inputs, then the knowns that are columns. */
  double *values; /* [row][width]. NaN for a label that the study does not list. */
} Reading;

static bool is_column(const TdStudyStatement *statement) {
  return statement->kind == TD_STATEMENT_INPUT || (statement->kind == TD_STATEMENT_KNOWN && !statement->value);
}

static TdTable *load_table(TdPlan *plan, const TdSyntax *file, GError **error) {
  if (file->kind != TD_SYNTAX_STRING) {
    td_fail_at(error, file->span, "expected a file's name in quotes, as in: candidates \"pool.csv\"");
    return NULL;
  }
  g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(1, NULL, true);
  for (size_t index = 0; index < plan->statements->len; index++) {
    const TdStudyStatement *statement = &g_array_index(plan->statements, TdStudyStatement, index);
    if (is_column(statement))
      g_ptr_array_add(names, (void *)statement->name->text);
  }
  bool as_written = g_path_is_absolute(file->text) || (g_str_equal(plan->folder, ".") && !g_str_equal(file->text, "-"));
  g_autofree char *path = as_written ? g_strdup(file->text) : g_build_filename(plan->folder, file->text, NULL);
  g_autoptr(GError) cause = NULL;
  TdTable *table = td_table_load(path, &(TdTableOptions){.expected = (const char *const *)names->pdata}, &cause);
  if (!table && cause->code == TD_ERROR_LOCATED)
    g_propagate_error(error, g_steal_pointer(&cause));
  else if (!table)
    td_fail_at(error, file->span, "%s", cause->message);
  return table;
}

static bool fail_in_row(const Reading *reading, size_t row, const char *name, const char *fault, GError **error) {
  if (!reading->table)
    return td_fail(error, TD_ERROR_FAILED, "row %zu of the pool: column '%s' %s", row + 1, name, fault);
  return td_fail(error, TD_ERROR_LOCATED, "%s:%zu: error: column '%s' %s", td_table_name(reading->table),
                 td_table_line(reading->table, row), name, fault);
}

/* An input that has no list yet takes its labels from the column, in the order in which they first come. */
static bool read_labels(Reading *reading, size_t column, TdInput *input, double *values, GError **error) {
  g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal);
  g_autoptr(GPtrArray) labels = g_ptr_array_new();
  for (size_t row = 0; row < reading->rows; row++) {
    const char *text = td_table_text(reading->table, row, column);
    double *value = &values[row * reading->width];
    if (!*text)
      return fail_in_row(reading, row, input->name, "is blank", error);
    if (input->labels) {
      if (!td_input_find_label(input, text, value))
        *value = NAN;
      continue;
    }
    if (!g_hash_table_contains(places, text)) {
      g_hash_table_insert(places, (void *)text, GSIZE_TO_POINTER(labels->len));
      g_ptr_array_add(labels, (void *)td_plan_keep_text(reading->plan, text));
    }
    *value = (double)GPOINTER_TO_SIZE(g_hash_table_lookup(places, text));
  }
  if (!input->labels)
    *input = (TdInput){.name = input->name,
                       .kind = TD_INPUT_CATEGORY,
                       .high = labels->len - 1.0,
                       .choice_count = labels->len,
                       .labels = td_plan_keep(reading->plan, labels->pdata, labels->len * sizeof(char *))};
  return true;
}

/* A column holds labels unless most of its cells start as numbers do, so that a typo in a number is an error. */
static bool holds_labels(const Reading *reading, size_t column) {
  size_t numbers = 0;
  for (size_t row = 0; row < reading->rows; row++) {
    const char *text = td_table_text(reading->table, row, column);
    size_t numeric = strspn(text, "0123456789+-.,eE ");
    numbers += td_table_is_missing(reading->table, row, column) || (strpbrk(text, "0123456789") && !text[numeric]);
  }
  return 2 * numbers <= reading->rows;
}

static bool read_table_column(Reading *reading, const TdStudyStatement *statement, TdInput *input, double *values,
                              GError **error) {
  size_t column = 0;
  if (!td_columns_find(td_table_columns(reading->table), statement->name->text, &column, error))
    return false;
  if (input && input->labels)
    return read_labels(reading, column, input, values, error);
  g_autoptr(GError) cause = NULL;
  if (td_table_numbers(reading->table, &(TdColumnTarget){column, values, reading->width}, 1, &cause))
    return true;
  if (input && !statement->value && !statement->log && !statement->integer && holds_labels(reading, column))
    return read_labels(reading, column, input, values, error);
  g_propagate_error(error, g_steal_pointer(&cause));
  return false;
}

static bool read_given_column(const Reading *reading, const TdToken *name, double *values, GError **error) {
  const TdPool *pool = reading->given;
  for (size_t column = 0; column < pool->columns; column++) {
    if (!g_str_equal(pool->names[column], name->text))
      continue;
    for (size_t row = 0; row < pool->rows; row++)
      values[row * reading->width] = pool->values[row * pool->columns + column];
    return true;
  }
  return td_fail_at(error, name->span, "the pool has no column '%s'", name->text);
}

static bool take_range(const Reading *reading, TdInput *input, const double *values, GError **error) {
  input->low = input->high = values[0];
  for (size_t row = 0; row < reading->rows; row++) {
    double value = values[row * reading->width];
    if (input->log && value <= 0)
      return fail_in_row(reading, row, input->name, "must be above 0, as the input is 'log'", error);
    if (input->kind == TD_INPUT_INTEGER && value != round(value))
      return fail_in_row(reading, row, input->name, "must be a whole number, as the input is 'integer'", error);
    input->low = fmin(input->low, value);
    input->high = fmax(input->high, value);
  }
  return true;
}

/* `input` is NULL for a known. */
static bool read_column(Reading *reading, const TdStudyStatement *statement, TdInput *input, double *values,
                        GError **error) {
  if (!(reading->table ? read_table_column(reading, statement, input, values, error)
                       : read_given_column(reading, statement->name, values, error)))
    return false;
  if (input && input->labels)
    return true;
  for (size_t row = 0; row < reading->rows; row++)
    if (!isfinite(values[row * reading->width]))
      return fail_in_row(reading, row, statement->name->text, "has no value", error);
  return !input || statement->value || take_range(reading, input, values, error);
}

static bool admit_row(const TdSpace *space, double *row) {
  for (size_t index = 0; index < space->input_count; index++)
    if (!td_input_admit(&space->inputs[index], &row[index]))
      return false;
  return true;
}

/* Keeps each distinct point that lies within the inputs' domains. */
static bool keep_candidates(Reading *reading, const char *const *column_names, GError **error) {
  TdPlan *plan = reading->plan;
  size_t inputs = plan->space.input_count;
  double *points = td_terms_new_array(plan->terms, double, reading->rows *inputs);
  double *columns = td_terms_new_array(plan->terms, double, reading->rows * plan->column_count);
  plan->candidates = td_point_set_new(inputs);
  size_t count = 0;
  for (size_t row = 0; row < reading->rows; row++) {
    double *values = &reading->values[row * reading->width];
    if (!admit_row(&plan->space, values))
      continue;
    size_t twin = td_point_set_find(plan->candidates, values);
    for (size_t column = 0; twin != TD_NO_POINT && column < plan->column_count; column++)
      /* NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): every value of the rows has been read. */
      if (!td_same_number(columns[twin * plan->column_count + column], values[inputs + column]))
        return fail_in_row(reading, row, column_names[column], "differs from an earlier row with the same inputs",
                           error);
    if (twin != TD_NO_POINT)
      continue;
    td_point_set_add(plan->candidates, values, count);
    memcpy(&points[count * inputs], values, inputs * sizeof(double));
    memcpy(&columns[count++ * plan->column_count], &values[inputs], plan->column_count * sizeof(double));
  }
  plan->space.candidate_count = count;
  plan->space.candidates = points;
  plan->columns = columns;
  return count > 0 || td_fail_at(error, reading->place, "no candidate lies within the inputs' ranges and lists");
}

static bool read_rows(Reading *reading, TdInput *inputs, GError **error) {
  TdPlan *plan = reading->plan;
  if (reading->rows == 0 || reading->rows > MOST_POOL_NUMBERS / reading->width)
    return td_fail_at(error, reading->place, "a pool needs at least one row, and at most %d cells", MOST_POOL_NUMBERS);
  g_autofree double *values = reading->values = g_new0(double, reading->rows * reading->width);
  g_autofree const char **column_names = g_new0(const char *, reading->width);
  size_t input_count = 0;
  size_t column_count = 0;
  for (size_t index = 0; index < plan->statements->len; index++) {
    const TdStudyStatement *statement = &g_array_index(plan->statements, TdStudyStatement, index);
    if (!is_column(statement))
      continue;
    bool input = statement->kind == TD_STATEMENT_INPUT;
    if (!input)
      column_names[column_count] = statement->name->text;
    size_t slot = input ? input_count++ : plan->space.input_count + column_count++;
    if (!read_column(reading, statement, input ? &inputs[slot] : NULL, &values[slot], error))
      return false;
  }
  return keep_candidates(reading, column_names, error);
}

static bool check_without_pool(const TdPlan *plan, GError **error) {
  for (size_t index = 0; index < plan->statements->len; index++) {
    const TdStudyStatement *statement = &g_array_index(plan->statements, TdStudyStatement, index);
    if (is_column(statement) && !statement->value)
      return td_fail_at(
          error, statement->name->span, "'%s' needs %s\nA name alone takes its column from a file of 'candidates'.",
          statement->name->text,
          statement->kind == TD_STATEMENT_INPUT ? "a range or a list, as in 'in 0..1'" : "'=' and an expression");
  }
  return true;
}

bool td_plan_read_pool(TdPlan *plan, const TdPool *pool, TdInput *inputs, GError **error) {
  const TdStudyStatement *statement = td_study_statement(plan->statements, TD_STATEMENT_CANDIDATES);
  Reading reading = {.plan = plan, .given = pool, .width = td_plan_first_cell(plan)};
  if (pool) {
    reading.rows = pool->rows;
    reading.place = td_study_statement(plan->statements, TD_STATEMENT_INPUT)->word->span;
    return read_rows(&reading, inputs, error);
  }
  if (!statement)
    return check_without_pool(plan, error);
  g_autoptr(TdTable) table = reading.table = load_table(plan, statement->value, error);
  if (!table)
    return false;
  reading.rows = td_table_rows(table);
  reading.place = statement->value->span;
  return read_rows(&reading, inputs, error);
}

size_t td_plan_find_candidate(const TdPlan *plan, const double *point) {
  const TdSpace *space = &plan->space;
  size_t found = plan->candidates ? td_point_set_find(plan->candidates, point) : TD_NO_POINT;
  for (size_t candidate = 0; found == TD_NO_POINT && candidate < space->candidate_count; candidate++) {
    const double *row = &space->candidates[candidate * space->input_count];
    size_t index = 0;
    while (index < space->input_count && td_same_number(row[index], point[index]))
      index++;
    if (index == space->input_count)
      found = candidate;
  }
  return found;
}
