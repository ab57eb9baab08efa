/* Splitting CSV text into records and cells. */
#pragma once

#include <tidings/writer.h>

#define TD_MOST_LINE_BYTES (16 << 20)

/* The separator of a file with one column. It never occurs inside a line. */
#define TD_NO_SEPARATOR '\n'

/* Without its padding and its quotes. */
typedef struct {
  const char *text;
  size_t length;
  bool quoted; /* Quotes inside it are still doubled. */
} TdCell;

typedef struct {
  const char *start;
  const char *end; /* At its line end, or the end of the text. */
  size_t cells;
  size_t inner_lines; /* Line ends inside quotes. */
  bool unclosed;      /* A quote is still open at the end of the text. */
  bool wordy;         /* It has characters that bare numbers and dates lack. */
} TdRecord;

TdRecord td_record_scan(const char *text, const char *end, char separator);

/* The first line end, whatever the quotes, or `end`. */
const char *td_line_end(const char *text, const char *end);

/* Steps over the line end at `text`, if there is one: LF, CRLF or CR. */
static inline const char *td_line_next(const char *text, const char *end) {
  text += text < end && *text == '\r';
  return text + (text < end && *text == '\n');
}

/* Takes the cell at `*at`, and steps past its separator. After the record's last cell, `*at` is NULL, and further
 * cells are blank. `end` may lie past the record. */
TdCell td_cell_next(const char **at, const char *end, char separator);

/* The cell's text as a new string, without a formula guard. */
char *td_cell_text(TdCell cell);

/* Writes `width` cells as they were, but with formulas guarded. */
void td_record_write(const TdRecord *record, char separator, size_t width, TdWriter *writer);

/* 3 if the text starts with UTF-8's byte-order mark, else 0. */
static inline size_t td_byte_order_mark_length(const char *text, size_t length) {
  return length >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
}
