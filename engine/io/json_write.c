/* JSON values. */
#include "io/writer.h"

#include <math.h>

/* Returns room for a number. */
static char *start_value(TdWriter *writer) {
  char *place = td_writer_reserve(writer, 2 + TD_TEXT_SIZE);
  place[0] = ',';
  place[1] = ' ';
  writer->length += writer->after_item ? 2 : 0;
  writer->after_item = true;
  return writer->buffer + writer->length;
}

void td_json_open(TdWriter *writer, char bracket) {
  *start_value(writer) = bracket;
  writer->length++;
  writer->after_item = false;
}

void td_json_close(TdWriter *writer, char bracket) {
  *td_writer_reserve(writer, 1) = bracket;
  writer->length++;
  writer->after_item = true;
}

static void write_escape(TdWriter *writer, unsigned char byte) {
  char escape[8];
  if (byte == '"' || byte == '\\' || byte == '\n')
    g_snprintf(escape, sizeof escape, "\\%c", byte == '\n' ? 'n' : byte);
  else
    g_snprintf(escape, sizeof escape, "\\u%04x", byte < 0x80 ? byte : 0xFFFD);
  td_write_text(writer, escape);
}

/* Bytes that are not UTF-8 become the replacement character. */
void td_json_text(TdWriter *writer, const char *text) {
  if (!text) {
    td_json_raw(writer, "null");
    return;
  }
  td_json_open(writer, '"');
  const char *run = text;
  while (*text) {
    unsigned char byte = *text;
    if (byte < 0x80 ? byte >= ' ' && byte != '"' && byte != '\\' : (gint32)g_utf8_get_char_validated(text, -1) >= 0) {
      text = g_utf8_next_char(text);
      continue;
    }
    td_write_bytes(writer, run, text - run);
    write_escape(writer, byte);
    run = ++text;
  }
  td_write_bytes(writer, run, text - run);
  td_json_close(writer, '"');
}

void td_json_key(TdWriter *writer, const char *key) {
  td_json_text(writer, key);
  td_write_bytes(writer, ": ", 2);
  writer->after_item = false;
}

void td_json_number(TdWriter *writer, double value) {
  if (!isfinite(value)) {
    td_json_raw(writer, "null");
    return;
  }
  char *place = start_value(writer);
  writer->length += td_number_format(value, place);
}

void td_json_bool(TdWriter *writer, bool value) {
  td_json_raw(writer, value ? "true" : "false");
}

void td_json_raw(TdWriter *writer, const char *json) {
  start_value(writer);
  td_write_text(writer, json);
}

/* Returns the values after those that it wrote. */
static const double *write_nested(TdWriter *writer, const size_t *sizes, size_t rank, const double *values) {
  if (rank == 0) {
    td_json_number(writer, *values);
    return values + 1;
  }
  td_json_open(writer, '[');
  for (size_t index = 0; index < *sizes; index++)
    values = write_nested(writer, sizes + 1, rank - 1, values);
  td_json_close(writer, ']');
  return values;
}

void td_json_array(TdWriter *writer, const TdShape *shape, const double *values) {
  write_nested(writer, shape->sizes, shape->rank, values);
}
