/* The inside of a writer, for the formats built on it. */
#pragma once

#include <tidings/writer.h>

struct TdWriter {
  char *buffer;
  size_t length;
  size_t size;
  int file; /* Where the buffer drains to, or -1 if it grows instead. */
  bool owns_file;
  char *name;     /* For errors. */
  char *replaced; /* The file that finishing replaces, or NULL. */
  int failure;
  bool after_item; /* The next cell or value needs a separator before it. */
  char separator;
  char decimal_mark;
};

void td_writer_make_room(TdWriter *writer, size_t length);

/* Where `length` more bytes may be put. The caller adds what it used to `writer->length`. */
static inline char *td_writer_reserve(TdWriter *writer, size_t length) {
  if (writer->size - writer->length <= length)
    td_writer_make_room(writer, length);
  return writer->buffer + writer->length;
}

/* Whether text needs an apostrophe before it to stay text in a spreadsheet, or to keep the ones it starts with. */
bool td_csv_needs_guard(const char *text, size_t length);

/* Writes a cell, quoted if need be. */
void td_csv_cell(TdWriter *writer, const char *text, size_t length, bool guarded);
