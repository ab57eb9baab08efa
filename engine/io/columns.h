/* What tables and readers know about a file's columns. */
#pragma once

#include "io/date_parse.h"
#include "io/record.h"

#include <tidings/table.h>

#define TD_MOST_COLUMNS 100000

typedef enum { TD_HOLDS_UNKNOWN, TD_HOLDS_NUMBERS, TD_HOLDS_DATES, TD_HOLDS_TIMES } TdHolds;

typedef struct {
  char *name;
  TdHolds holds;
  bool declared; /* By the options, so bare digits may be a date, and a year may have two digits. */
  bool sorted;
  char mark;    /* The decimal mark, or 0 while unknown. */
  bool grouped; /* Commas are known to group thousands. */
  TdDateOrder order;
  double last_time;
  bool surveyed; /* All of a table's cells have been learned from. */
} TdColumn;

struct TdColumns {
  char *file;
  size_t line; /* Of the header. */
  char separator;
  size_t count;
  size_t width; /* The header's cells: the columns, then any blank ones. */
  TdColumn *items;
  GHashTable *by_name;
  GHashTable *by_loose_name;
  char **missing;
  GArray *missing_numbers;
  char file_mark;       /* The decimal mark seen in any column, or 0. */
  bool marks_surveyed;  /* A table has been searched for it. */
  bool keep_empty_rows; /* A row of bare separators is a row of missing readings, and not a spacer. */
};

/* A name without case, accents' encoding, or the difference between spaces and underscores, as a new string. */
char *td_loose_name(const char *name);

/* The columns' names for an error, as a new string. */
char *td_columns_list(const TdColumns *columns);

/* Sets a TD_ERROR_LOCATED and returns false. */
bool td_fail_at_line(GError **error, const char *file, size_t line, const char *format, ...) G_GNUC_PRINTF(4, 5);

/* Users' text for an error, shortened and with no control characters, as a new string. */
char *td_excerpt(const char *text, size_t length);

typedef enum {
  TD_RECORD_ROW,
  TD_RECORD_SKIPPED,
  TD_RECORD_BLANK_LINE,
  TD_RECORD_EMPTY_ROW,
  TD_RECORD_BAD
} TdRecordKind;

/* Sorts the records below the header. `error` is set for a bad one. */
TdRecordKind td_columns_classify(const TdColumns *columns, const TdRecord *record, size_t line, GError **error);

/* The error for a blank line between the rows of a file with one column. */
bool td_columns_refuse_blank_line(const TdColumns *columns, size_t line, GError **error);

/* Gives `writer` the file's separator and decimal mark. */
void td_columns_style(const TdColumns *columns, TdWriter *writer);

/* td_columns_new for a header on `line`. */
TdColumns *td_columns_new_at(const char *file, size_t line, const char *const *names, const TdTableOptions *options,
                             GError **error);

/* Whether any column goes by that name. */
bool td_columns_has(const TdColumns *columns, const char *name);

/* Styles the writer, and writes the names. */
void td_columns_write_header(const TdColumns *columns, TdWriter *writer);
