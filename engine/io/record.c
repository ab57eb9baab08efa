#include "io/record.h"

#include "io/number.h"
#include "io/writer.h"

static bool is_line_end(char c) {
  return c == '\n' || c == '\r';
}

static bool is_padding(char c, char separator) {
  return (c == ' ' || c == '\t') && c != separator;
}

static const char *skip_padding(const char *at, const char *end, char separator) {
  while (at < end && is_padding(*at, separator))
    at++;
  return at;
}

const char *td_line_end(const char *text, const char *end) {
  while (text < end && !is_line_end(*text))
    text++;
  return text;
}

static const char *find_closing_quote(const char *at, const char *end) {
  while ((at = memchr(at, '"', end - at)) && at + 1 < end && at[1] == '"')
    at += 2;
  return at;
}

/* Returns where the cell stops, or NULL if its quote never closes. A quote counts only at the start of a cell, and a
 * cell with more text after its closing quote is taken as it stands. */
static const char *scan_cell(const char *at, const char *end, char separator, TdCell *cell) {
  const char *start = at = skip_padding(at, end, separator);
  const char *closing = NULL;
  *cell = (TdCell){start, end - start, false};
  if (at < end && *at == '"' && !(at = closing = find_closing_quote(at + 1, end)))
    return NULL;
  while (at < end && *at != separator && !is_line_end(*at))
    at++;
  const char *last = at;
  while (last > start && is_padding(last[-1], separator))
    last--;
  *cell = closing == last - 1 ? (TdCell){start + 1, closing - start - 1, true} : (TdCell){start, last - start, false};
  return at;
}

static bool ends_record(const char *stop, const char *end) {
  return !stop || stop == end || is_line_end(*stop);
}

TdCell td_cell_next(const char **at, const char *end, char separator) {
  TdCell cell = {"", 0, false};
  const char *stop = *at ? scan_cell(*at, end, separator, &cell) : NULL;
  *at = ends_record(stop, end) ? NULL : stop + 1;
  return cell;
}

static TdRecord scan_quoted_record(const char *text, const char *end, char separator) {
  TdRecord record = {.start = text, .cells = 1, .wordy = true};
  TdCell cell;
  const char *stop = scan_cell(text, end, separator, &cell);
  for (; !ends_record(stop, end); record.cells++)
    stop = scan_cell(stop + 1, end, separator, &cell);
  record.unclosed = !stop;
  record.end = stop ? stop : end;
  for (const char *at = text; (at = td_line_end(at, record.end)) < record.end; at = td_line_next(at, record.end))
    record.inner_lines++;
  return record;
}

/* Passes over digits, the characters + , - . / : and separators, eight bytes at a time, and counts the separators. */
static inline const char *skip_numeric(const char *at, const char *end, char separator, size_t *cells) {
  const uint64_t high = TD_EACH_BYTE(0x80);
  for (; end - at >= 8; at += 8) {
    uint64_t bytes = td_load_eight(at);
    uint64_t low = bytes & ~high;
    uint64_t separators = ~(((low ^ TD_EACH_BYTE(separator)) + ~high) | bytes) & high;
    uint64_t numeric = (low + TD_EACH_BYTE(0x80 - '+')) & ~(low + TD_EACH_BYTE(0x7F - ':')) & ~bytes;
    uint64_t others = ~(numeric | separators) & high;
    *cells += ((separators & (others - 1) & ~others) >> 7) * TD_EACH_BYTE(1) >> 56;
    if (others)
      return at + __builtin_ctzll(others) / 8;
  }
  return at;
}

TdRecord td_record_scan(const char *text, const char *end, char separator) {
  TdRecord record = {.start = text, .cells = 1};
  char counted = separator == TD_NO_SEPARATOR ? ',' : separator;
  const char *at = text;
  for (; (at = skip_numeric(at, end, counted, &record.cells)) < end && !is_line_end(*at); at++) {
    if (*at == '"')
      return scan_quoted_record(text, end, separator);
    if (*at == counted)
      record.cells++;
    else
      record.wordy |= (*at < '+' || *at > ':') && *at != ' ' && *at != 'e';
  }
  record.end = at;
  if (separator == TD_NO_SEPARATOR)
    record.cells = 1;
  return record;
}

/* Returns the length. `text` has room for the cell. */
static size_t copy_undoubled(TdCell cell, char *text) {
  size_t length = 0;
  for (size_t index = 0; index < cell.length; index++) {
    text[length++] = cell.text[index];
    index += cell.quoted && cell.text[index] == '"';
  }
  return length;
}

char *td_cell_text(TdCell cell) {
  if (cell.length > 0 && *cell.text == '\'' && td_csv_needs_guard(cell.text, cell.length))
    cell = (TdCell){cell.text + 1, cell.length - 1, cell.quoted};
  char *text = g_malloc(cell.length + 1);
  text[copy_undoubled(cell, text)] = '\0';
  return text;
}

static void write_cell(TdCell cell, TdWriter *writer) {
  g_autofree char *undoubled = cell.quoted ? g_malloc(cell.length + 1) : NULL;
  if (undoubled)
    cell = (TdCell){undoubled, copy_undoubled(cell, undoubled), false};
  td_csv_cell(writer, cell.text, cell.length,
              cell.length > 0 && *cell.text != '\'' && td_csv_needs_guard(cell.text, cell.length));
}

void td_record_write(const TdRecord *record, char separator, size_t width, TdWriter *writer) {
  size_t length = record->end - record->start;
  bool verbatim = separator == writer->separator || !memchr(record->start, writer->separator, length);
  if (verbatim && !record->wordy && record->cells == width && !writer->after_item) {
    td_write_bytes(writer, record->start, length);
    writer->after_item = true;
    return;
  }
  const char *at = record->start;
  for (size_t column = 0; column < width; column++)
    write_cell(td_cell_next(&at, record->end, separator), writer);
}
