/* Reads any bytes as CSV, whole and in pieces, through every call that takes cells out. */
#include <stdlib.h>
#include <tidings/table.h>

static const TdTableOptions plain = {0};
static const TdTableOptions hinted = {.missing = (const char *const[]){"-999", "?", NULL},
                                      .expected = (const char *const[]){"t", "y1", NULL}};

/* Whatever is read as a number must print and read back as itself. */
static void check_round_trip(double value) {
  char text[TD_TEXT_SIZE];
  double again;
  if (td_number_parse(text, td_number_format(value, text), &again) && again != value)
    abort();
  td_date_format(value, td_date_detail(value), text);
}

static void read_whole(const char *text, size_t length, const TdTableOptions *options, TdWriter *writer) {
  g_autoptr(GError) error = NULL;
  g_autoptr(TdTable) table = td_table_parse("fuzz", text, length, options, &error);
  if (!table)
    return;
  TdColumns *columns = td_table_columns(table);
  size_t rows = td_table_rows(table);
  g_autofree double *values = g_new0(double, rows);
  td_columns_mark_sorted(columns, 0);
  for (size_t column = 0; column < td_columns_count(columns); column++) {
    g_clear_error(&error);
    td_table_numbers(table, &(TdColumnTarget){column, values, 1}, 1, &error);
    for (size_t row = 0; row < rows; row++) {
      check_round_trip(values[row]);
      if (!td_table_is_missing(table, row, column))
        td_json_text(writer, td_table_text(table, row, column));
    }
  }
  size_t column;
  g_clear_error(&error);
  td_columns_find(columns, "y", &column, &error);
  td_table_write_header(table, writer);
  for (size_t row = 0; row < rows; row++) {
    td_write_line_end(writer);
    td_table_write_row(table, row, writer);
  }
}

static void read_in_pieces(const char *text, size_t length, const TdTableOptions *options, TdWriter *writer) {
  g_autoptr(TdReader) reader = td_reader_new("fuzz", options);
  size_t piece = 1 + length % 61;
  for (TdReadStatus status = TD_READ_MORE; status != TD_READ_END && status != TD_READ_FAILED;) {
    g_autoptr(GError) error = NULL;
    status = td_reader_next(reader, &error);
    if (status == TD_READ_MORE) {
      piece = MIN(piece, length);
      td_reader_feed(reader, text, piece);
      text += piece;
      length -= piece;
      if (length == 0)
        td_reader_end(reader);
    }
    if (status == TD_READ_ROW || status == TD_READ_HEADER)
      td_reader_write_row(reader, writer);
    double value;
    for (size_t column = 0; status == TD_READ_ROW && column < td_columns_count(td_reader_columns(reader)); column++)
      td_reader_number(reader, column, &value, NULL);
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
  g_autoptr(TdWriter) writer = td_writer_new_memory();
  const TdTableOptions *options = length % 2 ? &hinted : &plain;
  read_whole((const char *)bytes, length, options, writer);
  read_in_pieces((const char *)bytes, length, options, writer);
  return 0;
}
