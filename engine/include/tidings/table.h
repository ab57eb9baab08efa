/* CSV as people save it: whole (TdTable) or as it arrives (TdReader), by one set of rules (doc/data-files.md).
 * Rows and columns count from 0. Faults in the file are TD_ERROR_LOCATED, with the line and the column's name. */
#pragma once

#include <tidings/writer.h>

/* Each list ends with NULL, or is NULL. They are copied. */
typedef struct {
  const char *const *missing;  /* More marks of a missing cell. */
  const char *const *types;    /* "COLUMN=TYPE": number, date, dmy, mdy, decimal-point or decimal-comma. */
  const char *const *expected; /* Names that the header is likely to hold, which tell it from titles above it. */
} TdTableOptions;

/* ---- The header, and what is known so far of how each column is spelled. ---- */

typedef struct TdColumns TdColumns;

/* For cells that do not come from CSV. A table or a reader makes its own. `options` may be NULL, here and below. */
TD_API TdColumns *td_columns_new(const char *file, const char *const *names, const TdTableOptions *options,
                                 GError **error);
TD_API void td_columns_free(TdColumns *columns);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TdColumns, td_columns_free)

TD_API size_t td_columns_count(const TdColumns *columns);
TD_API const char *td_columns_name(const TdColumns *columns, size_t column);

/* Finds the column of that name, or else the one that differs only in case, or in spaces for underscores.
 * The error lists the columns there are. */
TD_API bool td_columns_find(const TdColumns *columns, const char *name, size_t *column, GError **error);

/* Says that a column orders the rows, so that values like 19580329 in it are refused until their type is given. */
TD_API void td_columns_mark_sorted(TdColumns *columns, size_t column);

/* Whether the cells that were read as numbers from this column were dates. */
TD_API bool td_columns_is_date(const TdColumns *columns, size_t column);

/* Reads one cell: a number, a date as days since 1970-01-01 UTC, or NaN if it is missing. `line` is for the error. */
TD_API bool td_columns_number(TdColumns *columns, size_t column, const char *text, size_t line, double *value,
                              GError **error);

/* ---- A whole file. It keeps the text, and converts only the columns that are asked for. ---- */

typedef struct TdTable TdTable;

/* "-" is standard input. */
TD_API TdTable *td_table_load(const char *path, const TdTableOptions *options, GError **error);
/* Copies `text`. `name` stands for the file in errors. */
TD_API TdTable *td_table_parse(const char *name, const char *text, size_t length, const TdTableOptions *options,
                               GError **error);
TD_API void td_table_free(TdTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TdTable, td_table_free)

TD_API const char *td_table_name(const TdTable *table);
TD_API TdColumns *td_table_columns(TdTable *table);
TD_API size_t td_table_rows(const TdTable *table);
/* The line of the file, from 1, on which a row starts. */
TD_API size_t td_table_line(const TdTable *table, size_t row);

/* Row r of `column` goes to values[r * stride]. */
typedef struct {
  size_t column;
  double *values;
  size_t stride;
} TdColumnTarget;

/* Reads whole columns as td_columns_number does, in one pass. Any cell of a column may settle the others' spelling. */
TD_API bool td_table_numbers(TdTable *table, const TdColumnTarget *targets, size_t count, GError **error);
/* The same for one cell. */
TD_API bool td_table_number(TdTable *table, size_t row, size_t column, double *value, GError **error);

/* A cell's text in UTF-8, without quotes or padding; "" if it is blank. It lasts as long as the table. */
TD_API const char *td_table_text(TdTable *table, size_t row, size_t column);
/* Whether a cell is blank or holds a mark of a missing value. */
TD_API bool td_table_is_missing(TdTable *table, size_t row, size_t column);

/* Writes the header's or a row's cells as they were, without ending the line. Numbers that are added to the line take
 * the file's separator and decimal mark. */
TD_API void td_table_write_header(TdTable *table, TdWriter *writer);
TD_API void td_table_write_row(TdTable *table, size_t row, TdWriter *writer);

/* Frees the text. Only the name, the columns, and the rows' count and lines may be asked for afterwards. */
TD_API void td_table_drop_text(TdTable *table);

/* ---- Rows as they arrive. A row is given as soon as its line has ended, and only earlier rows settle spellings. ----
 */

typedef struct TdReader TdReader;

typedef enum {
  TD_READ_MORE,   /* Feed more bytes, or end the input. */
  TD_READ_HEADER, /* Once, before any row: the columns are now known. */
  TD_READ_ROW,
  TD_READ_BAD_ROW, /* Sets the error. Reading may go on. */
  TD_READ_FAILED,  /* Sets the error: there is no usable header. */
  TD_READ_END,
} TdReadStatus;

TD_API TdReader *td_reader_new(const char *name, const TdTableOptions *options);
TD_API void td_reader_free(TdReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TdReader, td_reader_free)

/* Copies the bytes, which may stop anywhere. */
TD_API void td_reader_feed(TdReader *reader, const void *bytes, size_t length);
TD_API void td_reader_end(TdReader *reader);
TD_API TdReadStatus td_reader_next(TdReader *reader, GError **error);

/* NULL before TD_READ_HEADER. */
TD_API TdColumns *td_reader_columns(TdReader *reader);

/* These are about the current row, which lasts until the next feed or td_reader_next. */
TD_API size_t td_reader_line(const TdReader *reader);
TD_API bool td_reader_number(TdReader *reader, size_t column, double *value, GError **error);
/* As td_table_write_row; after TD_READ_HEADER it writes the header. */
TD_API void td_reader_write_row(TdReader *reader, TdWriter *writer);
/* Makes the cells that `writer` adds from now on match this input's separator and decimal mark. */
TD_API void td_reader_style(const TdReader *reader, TdWriter *writer);
