/* CSV cells. */
#include "io/writer.h"

#include <math.h>

static void start_cell(TdWriter *writer) {
  *td_writer_reserve(writer, 1 + TD_TEXT_SIZE) = writer->separator;
  writer->length += writer->after_item;
  writer->after_item = true;
}

bool td_csv_needs_guard(const char *text, size_t length) {
  const char *end = text + length;
  const char *first = text;
  while (first < end && *first == '\'')
    first++;
  if (first == end || !*first || !strchr("=+-@\t\r", *first))
    return false;
  if (*first != '+' && *first != '-')
    return true;
  /* A signed number, in any spelling, is no formula. */
  for (const char *at = first + 1; at < end; at++)
    if (!g_ascii_isdigit(*at) && *at != '.' && *at != ',' && *at != ' ' && (*at | 0x20) != 'e' &&
        !((*at == '+' || *at == '-') && (at[-1] | 0x20) == 'e'))
      return true;
  return first + 1 < end && (first[1] | 0x20) == 'e';
}

static bool needs_quotes(const char *text, size_t length, char separator) {
  for (const char *at = text; at < text + length; at++)
    if (*at == separator || *at == '"' || *at == '\n' || *at == '\r' || *at == ';' || *at == '\t')
      return true;
  return length > 0 && (*text == ' ' || *text == '#' || text[length - 1] == ' ');
}

void td_csv_cell(TdWriter *writer, const char *text, size_t length, bool guarded) {
  start_cell(writer);
  bool quoted = needs_quotes(text, length, writer->separator);
  char *place = td_writer_reserve(writer, 2 * length + 3);
  if (quoted)
    *place++ = '"';
  if (guarded)
    *place++ = '\'';
  for (const char *at = text; at < text + length; at++) {
    *place++ = *at;
    if (*at == '"')
      *place++ = '"';
  }
  if (quoted)
    *place++ = '"';
  writer->length = place - writer->buffer;
}

void td_csv_text(TdWriter *writer, const char *text) {
  size_t length = text ? strlen(text) : 0;
  td_csv_cell(writer, text ? text : "", length, length > 0 && td_csv_needs_guard(text, length));
}

void td_csv_number(TdWriter *writer, double value) {
  start_cell(writer);
  if (isnan(value))
    return;
  char *place = writer->buffer + writer->length;
  writer->length += td_number_format(value, place);
  char *point = writer->decimal_mark == '.' ? NULL : strchr(place, '.');
  if (point)
    *point = writer->decimal_mark;
}
