/* The header is the first line of several names that holds an expected one. Failing that, it is the widest line before
 * the data begin, and a comment only if there is nothing else. */
#include "io/header.h"

#include "io/cell.h"

#define MOST_LINES_SEARCHED 200

typedef struct {
  TdRecord record;
  size_t number;
  char separator;
  size_t filled; /* Cells up to the last that is not blank. */
  size_t names;  /* Cells that are neither blank nor data. */
  bool has_data;
  bool expected;
  bool comment;
  bool after_blank;
} Line;

typedef struct {
  const char *end;
  GHashTable *expected;
  char separator; /* From a line such as `sep=;`, or 0. */
} Search;

static bool looks_like_data(TdCell cell) {
  TdDateReading date;
  size_t digits = 0;
  for (size_t index = 0; index < cell.length; index++) {
    if (!strchr("0123456789+-.,eE ", cell.text[index]))
      return td_cell_is_missing(NULL, cell) || td_date_parse(cell.text, cell.text + cell.length, &date);
    digits += g_ascii_isdigit(cell.text[index]);
  }
  return digits > 0 && !g_ascii_isalpha(*cell.text);
}

static bool is_expected(const Search *search, TdCell cell) {
  if (g_hash_table_size(search->expected) == 0)
    return false;
  g_autofree char *name = td_cell_text(cell);
  g_autofree char *loose = td_loose_name(name);
  return g_hash_table_contains(search->expected, loose);
}

static Line split_line(const Search *search, const char *text, char separator) {
  Line line = {.record = td_record_scan(text, search->end, separator), .separator = separator};
  if (line.record.unclosed)
    line.record = td_record_scan(text, td_line_end(text, search->end), separator);
  for (size_t index = 1; text && index <= TD_MOST_COLUMNS + 1; index++) {
    TdCell cell = td_cell_next(&text, line.record.end, separator);
    if (cell.length == 0)
      continue;
    bool data = looks_like_data(cell);
    line.filled = index;
    line.names += !data;
    line.has_data |= data;
    line.expected = line.expected || (!data && is_expected(search, cell));
  }
  return line;
}

/* Names often hold commas, so the other separators go first, unless a later one brings out an expected name. */
static Line read_line(const Search *search, const char *text) {
  if (search->separator)
    return split_line(search, text, search->separator);
  Line best = split_line(search, text, TD_NO_SEPARATOR);
  for (const char *separator = "\t;,|"; *separator; separator++) {
    if (td_record_scan(text, search->end, *separator).cells < 2)
      continue;
    Line line = split_line(search, text, *separator);
    if (best.separator == TD_NO_SEPARATOR || (!best.expected && line.expected) || (best.filled < 2 && line.filled > 1))
      best = line;
  }
  return best;
}

static bool is_better(const Line *line, const Line *best) {
  if (!best->filled || (best->comment && (line->comment || !line->has_data)))
    return true;
  if (line->comment || (line->has_data && !line->expected))
    return false;
  if (line->filled != best->filled)
    return line->filled > best->filled && (line->expected || !best->expected);
  return !best->expected && (line->expected || (line->after_blank && line->filled == 1));
}

/* Reads the line at `text`. One that says nothing about the table has no filled cells. */
static Line next_line(Search *search, const char *text) {
  size_t length = td_line_end(text, search->end) - text;
  bool hint = length == 5 && g_ascii_strncasecmp(text, "sep=", 4) == 0 && text[4] && strchr("\t;,|", text[4]);
  if (hint)
    search->separator = text[4];
  if (hint || (length >= 3 && memcmp(text, "```", 3) == 0) || length > TD_MOST_LINE_BYTES)
    return (Line){.record = {.start = text, .end = text + length}};
  bool comment = length > 0 && *text == '#' && (length == 1 || !strchr("\t;,|", text[1]));
  Line line = read_line(search, text + comment);
  line.comment = comment;
  return line;
}

/* Returns whether the choice is final. */
static bool choose_line(Search *search, const char *text, Line *best) {
  bool settled = false;
  bool after_blank = false;
  for (size_t number = 1; text < search->end; number++) {
    Line line = next_line(search, text);
    if (number > MOST_LINES_SEARCHED || line.record.end - text > TD_MOST_LINE_BYTES)
      return true;
    line.number = number;
    line.after_blank = after_blank;
    number += line.record.inner_lines;
    text = td_line_next(line.record.end, search->end);
    after_blank = !line.filled;
    if (!line.filled)
      continue;
    if (line.expected && line.names > 1 && !line.has_data && !line.comment) {
      *best = line;
      return true;
    }
    if (!settled && is_better(&line, best))
      *best = line;
    else if (!line.comment)
      settled |= line.has_data || best->expected;
    if (settled && (g_hash_table_size(search->expected) == 0 || (best->expected && !best->has_data)))
      return true;
  }
  return settled && (best->expected || !best->has_data);
}

static bool check_line(const char *file, const Line *line, GError **error) {
  const TdRecord *record = &line->record;
  if (memchr(record->start, '\0', record->end - record->start))
    return td_fail_at_line(error, file, line->number, "this is not UTF-8 text; save the file as CSV in UTF-8");
  if (record->unclosed)
    return td_fail_at_line(error, file, line->number, "a quote opens in the header and is never closed");
  if (record->cells > TD_MOST_COLUMNS)
    return td_fail_at_line(error, file, line->number, "there are more than %d columns", TD_MOST_COLUMNS);
  return true;
}

static TdColumns *make_columns(const char *file, const Line *line, const TdTableOptions *options, GError **error) {
  g_auto(GStrv) names = g_new0(char *, line->filled + 1);
  const char *at = line->record.start;
  for (size_t column = 0; column < line->filled; column++)
    names[column] = g_strstrip(td_cell_text(td_cell_next(&at, line->record.end, line->separator)));
  TdColumns *columns = td_columns_new_at(file, line->number, (const char *const *)names, options, error);
  if (columns) {
    columns->separator = line->separator;
    columns->width = line->record.cells;
  }
  return columns;
}

bool td_header_find(const char *file, const char *text, const char *end, bool complete, const TdTableOptions *options,
                    TdHeader *header, GError **error) {
  g_autoptr(GHashTable) expected = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  for (const char *const *name = options ? options->expected : NULL; name && *name; name++)
    g_hash_table_add(expected, td_loose_name(*name));
  Search search = {.end = end, .expected = expected};
  Line line = {0};
  bool final = choose_line(&search, text, &line);
  header->columns = NULL;
  if (!final && !complete)
    return true;
  if (!line.filled)
    return td_fail_at_line(error, file, 1, "%s",
                           final ? "there is no header in the first 200 lines, within the limit of 16 MiB a line"
                                 : "the file is empty; it needs a header that names its columns");
  if (!check_line(file, &line, error))
    return false;
  header->record = line.record;
  header->columns = make_columns(file, &line, options, error);
  return header->columns != NULL;
}
