/* CSV as it arrives. A row ends with its line even inside quotes: a stray quote must not swallow the rows after it. */
#include "io/cell.h"
#include "io/header.h"

struct TdReader {
  char *name;
  char **missing;
  char **types;
  char **expected;
  GString *buffer;
  size_t start;    /* Of what has not been taken. */
  size_t searched; /* No line end lies between `start` and here. */
  bool ended;
  bool after_return; /* The last line ended with a CR, whose LF may be still to come. */
  bool discarding;   /* The rest of a line that was too long. */
  TdColumns *columns;
  bool at_header;
  size_t line;
  size_t blank_line; /* In a file of one column, one that has not been reported. */
  TdRecord record;
  const char *cursor; /* At the current row's cell `next_column`. */
  size_t next_column;
};

TdReader *td_reader_new(const char *name, const TdTableOptions *options) {
  TdReader *reader = g_new0(TdReader, 1);
  reader->name = g_strdup(name);
  reader->buffer = g_string_new(NULL);
  if (options) {
    reader->missing = g_strdupv((char **)options->missing);
    reader->types = g_strdupv((char **)options->types);
    reader->expected = g_strdupv((char **)options->expected);
  }
  return reader;
}

void td_reader_free(TdReader *reader) {
  if (!reader)
    return;
  g_free(reader->name);
  g_strfreev(reader->missing);
  g_strfreev(reader->types);
  g_strfreev(reader->expected);
  g_string_free(reader->buffer, true);
  td_columns_free(reader->columns);
  g_free(reader);
}

void td_reader_feed(TdReader *reader, const void *bytes, size_t length) {
  g_string_erase(reader->buffer, 0, (gssize)reader->start);
  reader->searched -= MIN(reader->searched, reader->start);
  reader->start = 0;
  g_string_append_len(reader->buffer, bytes, (gssize)length);
}

void td_reader_end(TdReader *reader) {
  reader->ended = true;
}

/* Takes the text up to `stop`, and the line end there. */
static void take_line(TdReader *reader, const char *stop) {
  const char *end = reader->buffer->str + reader->buffer->len;
  const char *next = td_line_next(stop, end);
  reader->after_return = next == end && next > stop && next[-1] == '\r';
  reader->searched = reader->start = next - reader->buffer->str;
}

static TdReadStatus read_header(TdReader *reader, GError **error) {
  const char *text = reader->buffer->str;
  const char *end = text + reader->buffer->len;
  const char *searched = text + reader->searched;
  reader->searched = reader->buffer->len;
  bool complete = reader->ended || reader->buffer->len > 2 * TD_MOST_LINE_BYTES;
  while (!complete && end > searched && end[-1] != '\n' && end[-1] != '\r')
    end--;
  if (!complete && end == searched)
    return TD_READ_MORE;
  TdTableOptions options = {(const char *const *)reader->missing, (const char *const *)reader->types,
                            (const char *const *)reader->expected};
  TdHeader header;
  text += td_byte_order_mark_length(text, end - text);
  if (!td_header_find(reader->name, text, end, complete, &options, &header, error))
    return TD_READ_FAILED;
  if (!header.columns)
    return TD_READ_MORE;
  reader->columns = header.columns;
  reader->line = header.columns->line + header.record.inner_lines;
  reader->at_header = true;
  take_line(reader, header.record.end);
  return TD_READ_HEADER;
}

/* Makes the next whole line the current record, without taking it. A line that is too long counts as whole. */
static bool find_record(TdReader *reader) {
  const char *text = reader->buffer->str;
  const char *end = text + reader->buffer->len;
  if (reader->discarding) {
    const char *stop = td_line_end(text + reader->start, end);
    reader->discarding = stop == end;
    take_line(reader, stop);
  }
  if (reader->after_return && text + reader->start < end) {
    reader->searched = reader->start += text[reader->start] == '\n';
    reader->after_return = false;
  }
  const char *start = text + reader->start;
  const char *stop = td_line_end(text + reader->searched, end);
  reader->searched = stop - text;
  if (start == end || (stop == end && !reader->ended && stop - start <= TD_MOST_LINE_BYTES))
    return false;
  reader->discarding = stop == end && !reader->ended;
  reader->record = td_record_scan(start, stop, reader->columns->separator);
  return true;
}

TdReadStatus td_reader_next(TdReader *reader, GError **error) {
  if (!reader->columns)
    return read_header(reader, error);
  reader->at_header = false;
  while (find_record(reader)) {
    TdRecordKind kind = td_columns_classify(reader->columns, &reader->record, reader->line + 1, error);
    if (kind == TD_RECORD_ROW && reader->blank_line) {
      td_columns_refuse_blank_line(reader->columns, reader->blank_line, error);
      reader->blank_line = 0;
      return TD_READ_BAD_ROW;
    }
    take_line(reader, reader->record.end);
    reader->line++;
    reader->cursor = reader->record.start;
    reader->next_column = 0;
    if (kind == TD_RECORD_ROW || kind == TD_RECORD_BAD)
      return kind == TD_RECORD_ROW ? TD_READ_ROW : TD_READ_BAD_ROW;
    if (kind == TD_RECORD_BLANK_LINE && reader->columns->count == 1 && !reader->blank_line)
      reader->blank_line = reader->line;
  }
  return reader->ended ? TD_READ_END : TD_READ_MORE;
}

TdColumns *td_reader_columns(TdReader *reader) {
  return reader->columns;
}

size_t td_reader_line(const TdReader *reader) {
  return reader->line;
}

bool td_reader_number(TdReader *reader, size_t column, double *value, GError **error) {
  TdColumns *columns = reader->columns;
  TdColumn *item = &columns->items[column];
  const TdRecord *record = &reader->record;
  if (column < reader->next_column) {
    reader->cursor = record->start;
    reader->next_column = 0;
  }
  while (reader->next_column++ < column)
    td_cell_next(&reader->cursor, record->end, columns->separator);
  if (td_cell_read_bare(columns, item, &reader->cursor, record->end, value))
    return true;
  TdCell cell = td_cell_next(&reader->cursor, record->end, columns->separator);
  TdCellStatus status = td_cell_read(columns, item, cell, value);
  if (status == TD_CELL_WHICH_MARK) {
    td_record_learn_mark(columns, record->start, record->end);
    status = td_cell_read_finally(columns, item, cell, value);
  }
  return td_cell_report(columns, item, cell, status, reader->line, error);
}

void td_reader_write_row(TdReader *reader, TdWriter *writer) {
  if (reader->at_header)
    td_columns_write_header(reader->columns, writer);
  else
    td_record_write(&reader->record, reader->columns->separator, reader->columns->width, writer);
}

void td_reader_style(const TdReader *reader, TdWriter *writer) {
  td_columns_style(reader->columns, writer);
}
