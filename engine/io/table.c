/* A whole CSV file: its text, and where each row starts. */
#include "io/table.h"

#include "io/cell.h"
#include "io/header.h"

#define MOST_BYTES ((size_t)UINT32_MAX)
#define MOST_ROWS_FOR_MARK 1000

/* From this row on, rows follow line by line. */
typedef struct {
  uint32_t row;
  uint32_t line;
} Run;

struct TdTable {
  char *text;
  const char *end;
  TdColumns *columns;
  TdRecord header;
  size_t rows;
  uint32_t *starts;
  GArray *runs;
  bool skipped_empty_rows;
  /* The row that was last split, for access cell by cell. */
  size_t split_row;
  TdCell *cells;
  GStringChunk *texts;
};

static void add_row(TdTable *table, const char *start, size_t line, size_t *next_line) {
  if (table->rows == 0 || (table->rows >= 1024 && (table->rows & (table->rows - 1)) == 0))
    table->starts = g_renew(uint32_t, table->starts, MAX(1024, 2 * table->rows));
  if (line != *next_line) {
    Run run = {table->rows, line};
    g_array_append_val(table->runs, run);
  }
  table->starts[table->rows++] = start - table->text;
  *next_line = line + 1;
}

static const TdCell *split_row(TdTable *table, size_t row) {
  const char *at = table->text + table->starts[row];
  for (size_t column = 0; row != table->split_row && column < table->columns->count; column++)
    table->cells[column] = td_cell_next(&at, table->end, table->columns->separator);
  table->split_row = row;
  return table->cells;
}

static bool says_total(TdCell cell) {
  g_autofree char *text = g_ascii_strdown(cell.text, (gssize)cell.length);
  return g_strv_contains((const char *[]){"total", "totals", "total:", "grand total", NULL}, text);
}

/* The label may stand in a column that nobody reads, and the sums would then pass for data. */
static bool refuse_totals(TdTable *table, GError **error) {
  size_t last = table->rows - 1;
  for (size_t column = 0; table->rows > 1 && column < table->columns->count; column++) {
    bool label = says_total(split_row(table, last)[column]);
    for (size_t row = 0; label && row < last; row++)
      label = !says_total(split_row(table, row)[column]);
    if (label)
      return td_fail_at_line(error, table->columns->file, td_table_line(table, last),
                             "the last row holds totals, not data; remove it");
  }
  return true;
}

static bool index_rows(TdTable *table, GError **error) {
  const TdColumns *columns = table->columns;
  size_t line = columns->line + table->header.inner_lines + 1;
  size_t next_line = 0;
  size_t blank_line = 0;
  table->rows = 0;
  table->split_row = SIZE_MAX;
  g_array_set_size(table->runs, 0);
  for (const char *at = td_line_next(table->header.end, table->end); at < table->end;) {
    TdRecord record = td_record_scan(at, table->end, columns->separator);
    TdRecordKind kind = td_columns_classify(columns, &record, line, error);
    if (kind == TD_RECORD_BAD)
      return false;
    if (kind == TD_RECORD_ROW && blank_line)
      return td_columns_refuse_blank_line(columns, blank_line, error);
    if (kind == TD_RECORD_ROW)
      add_row(table, at, line, &next_line);
    if (kind == TD_RECORD_BLANK_LINE && columns->count == 1 && !blank_line)
      blank_line = line;
    table->skipped_empty_rows |= kind == TD_RECORD_EMPTY_ROW;
    line += 1 + record.inner_lines;
    at = td_line_next(record.end, table->end);
  }
  return refuse_totals(table, error);
}

bool td_table_restore_empty_rows(TdTable *table, GError **error) {
  return !table->skipped_empty_rows || !table->columns->keep_empty_rows || index_rows(table, error);
}

/* Takes `text`. */
static TdTable *table_new(const char *name, char *text, size_t length, const TdTableOptions *options, GError **error) {
  g_autoptr(TdTable) table = g_new0(TdTable, 1);
  table->text = text;
  table->end = text + length;
  table->runs = g_array_new(false, false, sizeof(Run));
  table->texts = g_string_chunk_new(4096);
  TdHeader header;
  if (!td_header_find(name, text, table->end, true, options, &header, error))
    return NULL;
  table->columns = header.columns;
  table->header = header.record;
  table->cells = g_new(TdCell, table->columns->count);
  return index_rows(table, error) ? g_steal_pointer(&table) : NULL;
}

TdTable *td_table_load(const char *path, const TdTableOptions *options, GError **error) {
  size_t length;
  char *text = td_text_load(path, MOST_BYTES, &length, error);
  return text ? table_new(g_str_equal(path, "-") ? "standard input" : path, text, length, options, error) : NULL;
}

TdTable *td_table_parse(const char *name, const char *text, size_t length, const TdTableOptions *options,
                        GError **error) {
  if (length > MOST_BYTES) {
    td_fail(error, TD_ERROR_FAILED, "%s is larger than the limit of 4 GiB", name);
    return NULL;
  }
  size_t mark = td_byte_order_mark_length(text, length);
  length -= mark;
  return table_new(name, length ? g_memdup2(text + mark, length) : g_strdup(""), length, options, error);
}

void td_table_drop_text(TdTable *table) {
  g_clear_pointer(&table->text, g_free);
  g_clear_pointer(&table->starts, g_free);
}

void td_table_free(TdTable *table) {
  if (!table)
    return;
  td_table_drop_text(table);
  td_columns_free(table->columns);
  g_array_unref(table->runs);
  g_string_chunk_free(table->texts);
  g_free(table->cells);
  g_free(table);
}

const char *td_table_name(const TdTable *table) {
  return table->columns->file;
}

TdColumns *td_table_columns(TdTable *table) {
  return table->columns;
}

size_t td_table_rows(const TdTable *table) {
  return table->rows;
}

size_t td_table_line(const TdTable *table, size_t row) {
  const Run *runs = (const Run *)(void *)table->runs->data;
  size_t low = 0;
  for (size_t high = table->runs->len; high - low > 1;) {
    size_t middle = (low + high) / 2;
    *(runs[middle].row <= row ? &low : &high) = middle;
  }
  return runs[low].line + (row - runs[low].row);
}

/* Learns what the rest of the file can tell about an ambiguous cell: its own column first. */
static void survey(TdTable *table, size_t column, TdCellStatus status) {
  TdColumns *columns = table->columns;
  TdColumn *item = &columns->items[column];
  double ignored;
  for (size_t row = 0; !item->surveyed && row < table->rows; row++) {
    TdCell cell = split_row(table, row)[column];
    TdColumn before = *item;
    char file_mark = columns->file_mark;
    td_cell_read(columns, item, cell, &ignored);
    if (item->mark != before.mark || item->grouped != before.grouped || item->order != before.order ||
        item->holds != before.holds || columns->file_mark != file_mark)
      return;
  }
  item->surveyed = true;
  if (status != TD_CELL_WHICH_MARK || columns->marks_surveyed)
    return;
  for (size_t row = 0; row < MIN(table->rows, MOST_ROWS_FOR_MARK); row++)
    td_record_learn_mark(columns, table->text + table->starts[row], table->end);
  columns->marks_surveyed = true;
}

static bool read_cell(TdTable *table, size_t row, size_t column, TdCell cell, double *value, GError **error) {
  TdColumns *columns = table->columns;
  TdColumn *item = &columns->items[column];
  TdCellStatus status = td_cell_read(columns, item, cell, value);
  while (td_cell_is_ambiguous(status) && !item->surveyed) {
    survey(table, column, status);
    status = (item->surveyed ? td_cell_read_finally : td_cell_read)(columns, item, cell, value);
  }
  return status == TD_CELL_READ || td_cell_report(columns, item, cell, status, td_table_line(table, row), error);
}

bool td_table_number(TdTable *table, size_t row, size_t column, double *value, GError **error) {
  return read_cell(table, row, column, split_row(table, row)[column], value, error);
}

/* `targets` are in order of their columns. */
static bool read_row(TdTable *table, size_t row, const TdColumnTarget *targets, size_t count, GError **error) {
  const TdColumns *columns = table->columns;
  const char *at = table->text + table->starts[row];
  size_t next = 0;
  double value = NAN;
  for (const TdColumnTarget *target = targets; target < targets + count; target++) {
    for (; next < target->column; next++)
      td_cell_next(&at, table->end, columns->separator);
    if (next == target->column) {
      if (!td_cell_read_bare(columns, &columns->items[next], &at, table->end, &value) &&
          !read_cell(table, row, next, td_cell_next(&at, table->end, columns->separator), &value, error))
        return false;
      next++;
    }
    target->values[row * target->stride] = value;
  }
  return true;
}

static int compare_targets(const void *first, const void *second) {
  size_t left = ((const TdColumnTarget *)first)->column;
  size_t right = ((const TdColumnTarget *)second)->column;
  return (left > right) - (left < right);
}

bool td_table_numbers(TdTable *table, const TdColumnTarget *targets, size_t count, GError **error) {
  if (count == 0)
    return true;
  g_autofree TdColumnTarget *ordered = g_memdup2(targets, count * sizeof *targets);
  qsort(ordered, count, sizeof *ordered, compare_targets);
  for (size_t row = 0; row < table->rows; row++)
    if (!read_row(table, row, ordered, count, error))
      return false;
  return true;
}

const char *td_table_text(TdTable *table, size_t row, size_t column) {
  g_autofree char *text = td_cell_text(split_row(table, row)[column]);
  g_autofree char *valid = g_utf8_make_valid(text, -1);
  return g_string_chunk_insert_const(table->texts, valid);
}

bool td_table_is_missing(TdTable *table, size_t row, size_t column) {
  TdCell cell = split_row(table, row)[column];
  double number;
  return td_cell_is_missing(table->columns, cell) ||
         (td_number_parse(cell.text, cell.length, &number) && isnan(td_cell_unless_missing(table->columns, number)));
}

void td_table_write_header(TdTable *table, TdWriter *writer) {
  td_columns_write_header(table->columns, writer);
}

void td_table_write_row(TdTable *table, size_t row, TdWriter *writer) {
  const TdColumns *columns = table->columns;
  TdRecord record = td_record_scan(table->text + table->starts[row], table->end, columns->separator);
  td_record_write(&record, columns->separator, columns->width, writer);
}
