#include "io/columns.h"

#include "io/writer.h"

#define MOST_LISTED 40
#define MOST_QUOTED 60
#define SEVERAL SIZE_MAX

bool td_fail_at_line(GError **error, const char *file, size_t line, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *message = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  return td_fail(error, TD_ERROR_LOCATED, "%s:%zu: error: %s", file, line, message);
}

char *td_excerpt(const char *text, size_t length) {
  g_autofree char *valid = g_utf8_make_valid(text, (gssize)MIN(length, MOST_QUOTED));
  for (char *at = valid; *at; at++)
    if (g_ascii_iscntrl(*at))
      *at = '?';
  return g_strconcat(valid, length > MOST_QUOTED ? "..." : "", NULL);
}

char *td_loose_name(const char *name) {
  g_autofree char *valid = g_utf8_make_valid(name, -1);
  g_autofree char *folded = g_utf8_casefold(valid, -1);
  return g_strdelimit(g_strstrip(g_utf8_normalize(folded, -1, G_NORMALIZE_ALL)), " -", '_');
}

/* The tables hold the column plus 1, or SEVERAL. Takes `name`. */
static void index_name(GHashTable *table, char *name, size_t column) {
  size_t entry = g_hash_table_contains(table, name) ? SEVERAL : column + 1;
  g_hash_table_insert(table, name, GSIZE_TO_POINTER(entry));
}

static bool declare_type(TdColumns *columns, const char *declaration, GError **error) {
  static const struct {
    const char *name;
    TdHolds holds;
    TdDateOrder order;
    char mark;
  } types[] = {{"number", TD_HOLDS_NUMBERS, 0, 0},
               {"decimal-point", TD_HOLDS_NUMBERS, 0, '.'},
               {"decimal-comma", TD_HOLDS_NUMBERS, 0, ','},
               {"date", TD_HOLDS_DATES, 0, 0},
               {"dmy", TD_HOLDS_DATES, TD_ORDER_DAY_FIRST, 0},
               {"mdy", TD_HOLDS_DATES, TD_ORDER_MONTH_FIRST, 0}};
  const char *equals = strrchr(declaration, '=');
  for (size_t type = 0; equals && type < G_N_ELEMENTS(types); type++) {
    if (!g_str_equal(equals + 1, types[type].name))
      continue;
    g_autofree char *name = g_strndup(declaration, equals - declaration);
    size_t index = 0;
    if (!td_columns_find(columns, name, &index, error))
      return false;
    TdColumn *column = &columns->items[index];
    column->declared = true;
    column->holds = types[type].holds;
    column->order = types[type].order;
    column->mark = types[type].mark;
    column->grouped = column->mark == '.';
    return true;
  }
  return td_fail(
      error, TD_ERROR_USAGE,
      "--type %s: expected COLUMN=TYPE, where TYPE is number, date, dmy, mdy, decimal-point or decimal-comma",
      declaration);
}

static void add_missing_marks(TdColumns *columns, const char *const *marks) {
  columns->missing = g_strdupv((char **)marks);
  columns->missing_numbers = g_array_new(false, false, sizeof(double));
  for (char **mark = columns->missing; mark && *mark; mark++) {
    double number;
    g_strstrip(*mark);
    if (td_number_parse(*mark, strlen(*mark), &number))
      g_array_append_val(columns->missing_numbers, number);
  }
}

TdColumns *td_columns_new_at(const char *file, size_t line, const char *const *names, const TdTableOptions *options,
                             GError **error) {
  g_autoptr(TdColumns) columns = g_new0(TdColumns, 1);
  columns->file = g_strdup(file);
  columns->line = line;
  columns->separator = ',';
  columns->width = columns->count = g_strv_length((char **)names);
  columns->items = g_new0(TdColumn, columns->count);
  columns->by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  columns->by_loose_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  for (size_t column = 0; column < columns->count; column++) {
    columns->items[column].name = g_strdup(names[column]);
    index_name(columns->by_name, g_strdup(names[column]), column);
    index_name(columns->by_loose_name, td_loose_name(names[column]), column);
  }
  add_missing_marks(columns, options ? options->missing : NULL);
  for (const char *const *type = options ? options->types : NULL; type && *type; type++)
    if (!declare_type(columns, *type, error))
      return NULL;
  return g_steal_pointer(&columns);
}

TdColumns *td_columns_new(const char *file, const char *const *names, const TdTableOptions *options, GError **error) {
  return td_columns_new_at(file, 1, names, options, error);
}

void td_columns_free(TdColumns *columns) {
  if (!columns)
    return;
  for (size_t column = 0; column < columns->count; column++)
    g_free(columns->items[column].name);
  g_free(columns->items);
  g_free(columns->file);
  g_hash_table_unref(columns->by_name);
  g_hash_table_unref(columns->by_loose_name);
  g_strfreev(columns->missing);
  g_array_unref(columns->missing_numbers);
  g_free(columns);
}

size_t td_columns_count(const TdColumns *columns) {
  return columns->count;
}

const char *td_columns_name(const TdColumns *columns, size_t column) {
  return columns->items[column].name;
}

void td_columns_mark_sorted(TdColumns *columns, size_t column) {
  columns->items[column].sorted = true;
}

bool td_columns_is_date(const TdColumns *columns, size_t column) {
  return columns->items[column].holds >= TD_HOLDS_DATES;
}

char *td_columns_list(const TdColumns *columns) {
  GString *list = g_string_new("the columns are ");
  bool valid = true;
  bool numbers = true;
  for (size_t column = 0; column < MIN(columns->count, MOST_LISTED); column++) {
    const char *name = columns->items[column].name;
    g_autofree char *shown = td_excerpt(name, strlen(name));
    g_string_append_printf(list, "%s'%s'", column ? ", " : "", shown);
    valid &= g_utf8_validate(name, -1, NULL);
    numbers &= !*name || g_ascii_isdigit(name[*name == '-']);
  }
  if (columns->count > MOST_LISTED)
    g_string_append_printf(list, " and %zu more", columns->count - MOST_LISTED);
  if (!valid)
    g_string_append(list, "\nThe header is not UTF-8; save the file as UTF-8.");
  else if (numbers)
    g_string_append(list, "\nThat line looks like data; the file needs a header that names its columns.");
  else if (columns->count == 1 && strchr(columns->items[0].name, ' '))
    g_string_append(list, "\nColumns are separated by commas, semicolons, tabs or bars, and not by spaces.");
  return g_string_free(list, false);
}

static size_t look_up(const TdColumns *columns, const char *name) {
  size_t entry = GPOINTER_TO_SIZE(g_hash_table_lookup(columns->by_name, name));
  g_autofree char *loose = entry ? NULL : td_loose_name(name);
  return entry ? entry : GPOINTER_TO_SIZE(g_hash_table_lookup(columns->by_loose_name, loose));
}

bool td_columns_has(const TdColumns *columns, const char *name) {
  return look_up(columns, name) != 0;
}

bool td_columns_find(const TdColumns *columns, const char *name, size_t *column, GError **error) {
  size_t entry = look_up(columns, name);
  if (entry && entry != SEVERAL) {
    *column = entry - 1;
    return true;
  }
  g_autofree char *list = error ? td_columns_list(columns) : NULL;
  return error && td_fail_at_line(error, columns->file, columns->line, "there is %s column '%s'; %s",
                                  entry ? "more than one" : "no", name, list);
}

/* The number of cells up to the last that is not blank. */
static size_t count_filled(const TdRecord *record, char separator) {
  size_t filled = 0;
  const char *at = record->start;
  for (size_t cell = 1; at; cell++)
    if (td_cell_next(&at, record->end, separator).length > 0)
      filled = cell;
  return filled;
}

static TdRecordKind refuse_width(const TdColumns *columns, size_t cells, size_t line, GError **error) {
  bool commas = cells > columns->count && columns->separator == ',';
  td_fail_at_line(error, columns->file, line, "this row has %zu cell%s, but the header has %zu%s", cells,
                  cells == 1 ? "" : "s", columns->count,
                  commas ? "\nA cell that holds a comma, such as 1,234 or 1,5, needs quotes around it." : "");
  return TD_RECORD_BAD;
}

TdRecordKind td_columns_classify(const TdColumns *columns, const TdRecord *record, size_t line, GError **error) {
  size_t length = record->end - record->start;
  if (record->unclosed || length > TD_MOST_LINE_BYTES) {
    td_fail_at_line(error, columns->file, line, "%s",
                    record->unclosed ? "a quote opens in this row and is never closed"
                                     : "this row is longer than the limit of 16 MiB");
    return TD_RECORD_BAD;
  }
  char first = length ? *record->start : ' ';
  if (record->cells == columns->width && first >= '-' && first <= '9')
    return TD_RECORD_ROW;
  size_t filled = count_filled(record, columns->separator);
  if (!filled && record->cells == 1 && !memchr(record->start, '"', length))
    return TD_RECORD_BLANK_LINE;
  if (!filled)
    return columns->count == 1 || columns->keep_empty_rows ? TD_RECORD_ROW : TD_RECORD_EMPTY_ROW;
  bool fits = record->cells >= columns->count && filled <= columns->width;
  bool comment = first == '#' && (!fits || length == 1 || record->start[1] == ' ');
  bool fence = length == 3 && memcmp(record->start, "```", 3) == 0;
  if (comment || fence || (length == 1 && first == '\x1A'))
    return TD_RECORD_SKIPPED;
  return fits ? TD_RECORD_ROW : refuse_width(columns, record->cells, line, error);
}

bool td_columns_refuse_blank_line(const TdColumns *columns, size_t line, GError **error) {
  return td_fail_at_line(error, columns->file, line,
                         "a blank line in column '%s' is ambiguous: it may be a missing value or only spacing\n"
                         "Write NA for a missing value, or remove the line.",
                         columns->items[0].name);
}

void td_columns_style(const TdColumns *columns, TdWriter *writer) {
  bool commas = columns->file_mark == ',' && columns->separator != ',';
  writer->decimal_mark = commas ? ',' : '.';
  writer->separator = (char)(columns->separator != TD_NO_SEPARATOR ? columns->separator : commas ? ';' : ',');
}

void td_columns_write_header(const TdColumns *columns, TdWriter *writer) {
  td_columns_style(columns, writer);
  for (size_t column = 0; column < columns->width; column++)
    td_csv_text(writer, column < columns->count ? columns->items[column].name : NULL);
}
