#include "stream/json_lines.h"

#include "exchange/layout.h"
#include "io/cell.h"

#include <jansson.h>

#define PARSING (JSON_DECODE_INT_AS_REAL | JSON_REJECT_DUPLICATES)

struct TdJsonLines {
  const char *name;
  TdLayout *layout;
  const TdTableOptions *options;
  GString *buffer;
  size_t start;    /* Of what has not been taken. */
  size_t searched; /* No line end lies between `start` and here. */
  bool ended;
  bool discarding; /* The rest of a line that was too long. */
  size_t line;
  json_t *object; /* The current line, or NULL with `fault` set. */
  GError *fault;
  bool announced; /* TD_READ_HEADER has been given. */
  bool waiting;   /* The current line has not been given as a row. */
  TdColumns *columns;
  double *cells;    /* [column] */
  bool *is_output;  /* [column] */
  bool seen_output; /* Some line has named an output. */
};

TdJsonLines *td_json_lines_new(const char *name, TdLayout *layout, const TdTableOptions *options) {
  TdJsonLines *lines = g_new(TdJsonLines, 1);
  *lines = (TdJsonLines){.name = name, .layout = layout, .options = options, .buffer = g_string_new(NULL)};
  return lines;
}

static void clear_columns(TdJsonLines *lines) {
  g_clear_pointer(&lines->columns, td_columns_free);
  g_clear_pointer(&lines->cells, g_free);
  g_clear_pointer(&lines->is_output, g_free);
}

void td_json_lines_free(TdJsonLines *lines) {
  if (!lines)
    return;
  g_string_free(lines->buffer, true);
  json_decref(lines->object);
  g_clear_error(&lines->fault);
  clear_columns(lines);
  g_free(lines);
}

void td_json_lines_feed(TdJsonLines *lines, const void *bytes, size_t length) {
  g_string_erase(lines->buffer, 0, (gssize)lines->start);
  lines->searched -= lines->start;
  lines->start = 0;
  g_string_append_len(lines->buffer, bytes, (gssize)length);
}

void td_json_lines_end(TdJsonLines *lines) {
  lines->ended = true;
}

size_t td_json_lines_line(const TdJsonLines *lines) {
  return lines->line;
}

/* Python writes a missing number as NaN, which is not JSON. */
static json_t *parse_with_nan(const char *text, size_t length, json_error_t *fault) {
  g_autoptr(GString) mended = g_string_sized_new(length);
  bool quoted = false, escaped = false;
  for (size_t at = 0; at < length; at++) {
    if (!quoted && length - at >= 3 && memcmp(text + at, "NaN", 3) == 0) {
      g_string_append(mended, "null");
      at += 2;
      continue;
    }
    g_string_append_c(mended, text[at]);
    quoted ^= text[at] == '"' && !escaped;
    escaped = quoted && !escaped && text[at] == '\\';
  }
  return json_loadb(mended->str, mended->len, PARSING, fault);
}

static void parse(TdJsonLines *lines, const char *text, size_t length) {
  json_decref(g_steal_pointer(&lines->object));
  g_clear_error(&lines->fault);
  if (length > TD_MOST_LINE_BYTES) {
    td_fail_at_line(&lines->fault, lines->name, lines->line, "the line is longer than %d bytes", TD_MOST_LINE_BYTES);
    return;
  }
  json_error_t fault;
  json_t *value =
      memmem(text, length, "NaN", 3) ? parse_with_nan(text, length, &fault) : json_loadb(text, length, PARSING, &fault);
  if (json_is_object(value)) {
    lines->object = value;
    return;
  }
  td_fail_at_line(&lines->fault, lines->name, lines->line, "expected one JSON object on the line, but %s",
                  value ? "it holds a list" : fault.text);
  json_decref(value);
}

static bool is_blank(const char *text, size_t length) {
  while (length && g_ascii_isspace(text[length - 1]))
    length--;
  return length == 0;
}

/* Parses the next line that is not blank. A line that is too long counts as whole. */
static bool take_line(TdJsonLines *lines) {
  while (lines->start < lines->buffer->len) {
    const char *text = lines->buffer->str + lines->start, *end = lines->buffer->str + lines->buffer->len;
    const char *stop = memchr(lines->buffer->str + lines->searched, '\n', lines->buffer->len - lines->searched);
    size_t length = (stop ? stop : end) - text;
    lines->searched = stop ? lines->start + length + 1 : lines->buffer->len;
    bool discarded = lines->discarding;
    if (!stop && !lines->ended && !discarded && length <= TD_MOST_LINE_BYTES)
      return false;
    lines->start = lines->searched;
    lines->discarding = !stop;
    size_t mark = lines->line == 0 ? td_byte_order_mark_length(text, length) : 0;
    lines->line += !discarded;
    if (!discarded && !is_blank(text + mark, length - mark)) {
      parse(lines, text + mark, length - mark);
      return true;
    }
  }
  return false;
}

TdReadStatus td_json_lines_next(TdJsonLines *lines, GError **error) {
  if (!lines->waiting && !take_line(lines))
    return lines->ended ? TD_READ_END : TD_READ_MORE;
  lines->waiting = !lines->announced;
  lines->announced = true;
  if (lines->waiting)
    return TD_READ_HEADER;
  if (lines->object)
    return TD_READ_ROW;
  g_propagate_error(error, g_steal_pointer(&lines->fault));
  return TD_READ_BAD_ROW;
}

/* K for a key that is `name` followed by K, or else 0. */
static size_t number_in(const char *key, const char *name) {
  guint64 number = 0;
  if (g_ascii_strncasecmp(key, name, strlen(name)) == 0)
    g_ascii_string_to_unsigned(key + strlen(name), 10, 1, TD_MOST_COLUMNS, &number, NULL);
  return number;
}

/* How many numbered columns a variable without a bind has; 0 if it has the one of its own name. */
static size_t count_columns(const TdDataDeclaration *data, json_t *object, size_t extra, bool *guessed) {
  json_t *whole = json_object_get(object, data->name);
  if (!data->matrix || (whole && !json_is_array(whole) && !json_is_null(whole) && data->columns <= 1))
    return 0;
  if (data->columns || json_array_size(whole))
    return data->columns ? data->columns : MIN(json_array_size(whole), TD_MOST_COLUMNS);
  size_t most = 1;
  for (void *item = json_object_iter(object); item; item = json_object_iter_next(object, item))
    most = MAX(most, number_in(json_object_iter_key(item), data->name));
  *guessed = true;
  return most + extra;
}

static void add_name(GPtrArray *names, GHashTable *known, char *name) {
  if (g_hash_table_contains(known, name)) {
    g_free(name);
    return;
  }
  g_hash_table_add(known, name);
  g_ptr_array_add(names, name);
}

static GPtrArray *name_columns(const TdJsonLines *lines, size_t extra, bool *guessed) {
  GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
  for (const TdFeed *feed = lines->layout->feeds; feed < lines->layout->feeds + lines->layout->count; feed++) {
    g_auto(GStrv) bound = feed->bind ? td_feed_split(feed) : NULL;
    size_t count = bound ? g_strv_length(bound) : count_columns(feed->declaration, lines->object, extra, guessed);
    for (size_t element = 0; element < count; element++)
      add_name(names, known,
               bound ? g_strdup(bound[element]) : g_strdup_printf("%s%zu", feed->declaration->name, element + 1));
    if (count == 0)
      add_name(names, known, g_strdup(feed->declaration->name));
  }
  g_ptr_array_add(names, NULL);
  return names;
}

bool td_json_lines_resolve(TdJsonLines *lines, size_t extra, bool *guessed, GError **error) {
  TdLayout *layout = lines->layout;
  clear_columns(lines);
  g_autoptr(GPtrArray) names = name_columns(lines, extra, guessed);
  lines->columns = td_columns_new(lines->name, (const char *const *)names->pdata, lines->options, error);
  if (!lines->columns || !td_layout_resolve(layout, lines->columns, error))
    return false;
  lines->cells = g_new(double, lines->columns->count);
  lines->is_output = g_new0(bool, lines->columns->count);
  for (size_t variable = 0; variable < layout->count; variable++)
    for (size_t element = 0; element < td_layout_width(layout, variable); element++)
      lines->is_output[td_layout_column(layout, variable, element)] |= layout->feeds[variable].declaration->output;
  return true;
}

/* A number in the sorted column goes through its text, as it may be a date like 20250304. */
static bool read_cell(TdJsonLines *lines, size_t column, const json_t *value, GError **error) {
  double *cell = &lines->cells[column];
  const TdColumn *about = &lines->columns->items[column];
  lines->seen_output |= lines->is_output[column];
  if (json_is_number(value) && (about->sorted || about->holds > TD_HOLDS_NUMBERS)) {
    char text[TD_TEXT_SIZE];
    td_number_format(json_number_value(value), text);
    return td_columns_number(lines->columns, column, text, lines->line, cell, error);
  }
  if (json_is_string(value))
    return td_columns_number(lines->columns, column, json_string_value(value), lines->line, cell, error);
  if (json_is_array(value) || json_is_object(value))
    return td_fail_at_line(error, lines->name, lines->line, "column '%s': expected a number, a date or null",
                           about->name);
  *cell = json_is_number(value) ? td_cell_unless_missing(lines->columns, json_number_value(value))
          : json_is_null(value) ? NAN
                                : (double)json_is_true(value);
  return true;
}

static bool read_list(TdJsonLines *lines, const TdFeed *feed, const json_t *list, GError **error) {
  if (json_array_size(list) != feed->columns->len)
    return td_fail_at_line(error, lines->name, lines->line, "'%s' has %zu values, and not %u", feed->declaration->name,
                           json_array_size(list), feed->columns->len);
  for (size_t element = 0; element < feed->columns->len; element++)
    if (!read_cell(lines, g_array_index(feed->columns, size_t, element), json_array_get(list, element), error))
      return false;
  return true;
}

/* Other keys are ignored, like other columns, unless they look like cells that would then be lost. */
static bool check_other_key(const TdJsonLines *lines, const char *key, GError **error) {
  for (const TdFeed *feed = lines->layout->feeds; feed < lines->layout->feeds + lines->layout->count; feed++) {
    const TdDataDeclaration *data = feed->declaration;
    if (!feed->bind && data->matrix && (g_str_equal(key, data->name) || (!data->columns && number_in(key, data->name))))
      return td_fail_at_line(error, lines->name, lines->line,
                             "'%s' does not fit '%s', which the first line gave %u column%s; name them all with --bind",
                             key, data->name, feed->columns->len, feed->columns->len == 1 ? "" : "s");
  }
  return true;
}

static bool refuse_unknown_key(const TdJsonLines *lines, const char *key, GError **error) {
  g_autofree char *shown = td_excerpt(key, strlen(key));
  g_autofree char *list = td_columns_list(lines->columns);
  return td_fail_at_line(error, lines->name, lines->line,
                         "no line has had an output yet, and '%s' is not one; %s. Name others with --bind", shown,
                         list);
}

bool td_json_lines_read_row(TdJsonLines *lines, double *row, GError **error) {
  const TdLayout *layout = lines->layout;
  for (size_t column = 0; column < lines->columns->count; column++)
    lines->cells[column] = NAN;
  const char *key, *unknown = NULL;
  json_t *value;
  json_object_foreach(lines->object, key, value) {
    const TdFeed *feed = json_is_array(value) ? td_layout_feed(layout, key) : NULL;
    size_t column;
    bool read = true;
    if (feed) {
      read = read_list(lines, feed, value, error);
    } else if (td_columns_find(lines->columns, key, &column, NULL)) {
      read = read_cell(lines, column, value, error);
    } else if (!json_is_null(value)) {
      read = check_other_key(lines, key, error);
      unknown = unknown && !json_is_number(value) ? unknown : key;
    }
    if (!read)
      return false;
  }
  if (unknown && !lines->seen_output)
    return refuse_unknown_key(lines, unknown, error);
  for (size_t variable = 0; variable < layout->count; variable++)
    for (size_t element = 0; element < td_layout_width(layout, variable); element++)
      *row++ = lines->cells[td_layout_column(layout, variable, element)];
  return true;
}
