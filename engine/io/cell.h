/* The value of a cell. Each column learns its spelling (numbers or dates, the decimal mark, the order of day and month)
 * from the cells that can be read in only one way, and then holds the others to it. */
#pragma once

#include "io/columns.h"
#include "io/number.h"

#include <math.h>

typedef enum {
  TD_CELL_READ,
  /* Other cells may settle these. */
  TD_CELL_WHICH_MARK,
  TD_CELL_WHICH_ORDER,
  TD_CELL_DATE_OR_NUMBER,
  /* These are final. */
  TD_CELL_SHORT_YEAR,
  TD_CELL_UNREADABLE,
  TD_CELL_OTHER_MARK,
  TD_CELL_OTHER_ORDER,
  TD_CELL_OTHER_KIND,
  TD_CELL_PAST_MIDNIGHT,
} TdCellStatus;

static inline bool td_cell_is_ambiguous(TdCellStatus status) {
  return status >= TD_CELL_WHICH_MARK && status <= TD_CELL_DATE_OR_NUMBER;
}

bool td_cell_is_missing(const TdColumns *columns, TdCell cell);

TdCellStatus td_cell_read(TdColumns *columns, TdColumn *column, TdCell cell, double *value);

/* Learns the file's decimal mark from any cell of a record. */
void td_record_learn_mark(TdColumns *columns, const char *start, const char *end);

/* Says that no more cells will come to help: where custom leaves one reading, it is then taken. */
TdCellStatus td_cell_read_finally(TdColumns *columns, TdColumn *column, TdCell cell, double *value);

/* Sets the error for a status, and returns whether the cell was read. */
bool td_cell_report(const TdColumns *columns, const TdColumn *column, TdCell cell, TdCellStatus status, size_t line,
                    GError **error);

/* NaN if the number is one of the marks of a missing cell. */
static inline double td_cell_unless_missing(const TdColumns *columns, double value) {
  for (guint mark = 0; mark < columns->missing_numbers->len; mark++)
    if (value == g_array_index(columns->missing_numbers, double, mark))
      return NAN;
  return value;
}

/* The common case, with no splitting first: a bare number in a column's known spelling. Steps as td_cell_next does. */
static inline bool td_cell_read_bare(const TdColumns *columns, const TdColumn *column, const char **at, const char *end,
                                     double *value) {
  if (column->holds != TD_HOLDS_NUMBERS || !*at || column->mark == columns->separator)
    return false;
  /* While the mark is unknown only whole numbers pass: a digit can never be taken for the mark. */
  const char *stop = td_number_scan(*at, end, (char)(column->mark ? column->mark : '0'), value);
  if (!stop)
    return false;
  if (stop == end || *stop == '\n' || *stop == '\r')
    *at = NULL;
  else if (*stop == columns->separator)
    *at = stop + 1;
  else
    return false;
  *value = td_cell_unless_missing(columns, *value);
  return true;
}
