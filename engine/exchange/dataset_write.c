/* A dataset's rows as CSV: the file's own as they were, and added ones to match. */
#include "exchange/dataset.h"

#include "io/columns.h"

#include <math.h>

static void keep_digits(char *text) {
  char *next = text;
  for (; *text; text++)
    if (g_ascii_isdigit(*text))
      *next++ = *text;
  *next = '\0';
}

/* The detail of an ISO date whose digits, before any zone, are `length` long. */
static TdDateDetail detail_of(size_t length) {
  return length <= 4    ? TD_DATE_YEAR
         : length <= 7  ? TD_DATE_MONTH
         : length <= 10 ? TD_DATE_DAY
         : length <= 16 ? TD_DATE_MINUTE
                        : TD_DATE_SECOND;
}

/* Follows `sample` if that is ISO 8601, as far as that loses nothing; otherwise plain ISO 8601, which always reads
 * back. */
static void write_date(double days, const char *sample, TdWriter *writer) {
  size_t digits = strspn(sample, "0123456789");
  bool compact = digits > 0 && !sample[digits];
  bool iso = digits == 4 && sample[4] == '-';
  size_t length = compact                                    ? digits + (digits - 4) / 2
                  : !iso                                     ? 10
                  : strlen(sample) > 16 && sample[16] != ':' ? 16
                                                             : strlen(sample);
  TdDateDetail needed = td_date_detail(days);
  int year, month, day;
  if (needed == TD_DATE_DAY && td_date_split(round(days), &year, &month, &day) && day == 1)
    needed = month == 1 ? TD_DATE_YEAR : TD_DATE_MONTH;
  char text[TD_TEXT_SIZE];
  size_t written = td_date_format(days, MAX(needed, detail_of(length)), text);
  if (compact && needed != TD_DATE_EXACT)
    keep_digits(text);
  if (iso && written > 10 && strlen(sample) > 10) {
    text[10] = sample[10];
    if (strpbrk(sample + 10, "ZU+-"))
      g_strlcat(text, "Z", sizeof text);
  }
  td_csv_text(writer, text);
}

static void write_value(TdDataset *dataset, size_t column, double value, TdWriter *writer) {
  TdHolds holds = dataset->layout->columns->items[column].holds;
  size_t rows = td_table_rows(dataset->table);
  char text[TD_TEXT_SIZE];
  if (holds < TD_HOLDS_DATES || isnan(value)) {
    td_csv_number(writer, value);
  } else if (holds == TD_HOLDS_TIMES && value >= 0 && value < 1) {
    td_date_format(value, TD_DATE_EXACT, text);
    td_csv_text(writer, strchr(text, ' ') + 1);
  } else {
    write_date(value, td_table_text(dataset->table, rows - 1, column), writer);
  }
}

/* The value that the model was given from a column, or NULL if it does not read that column. */
static const double *find_value(const TdDataset *dataset, size_t row, size_t column) {
  const TdLayout *layout = dataset->layout;
  for (size_t variable = 0; variable < layout->count; variable++)
    for (size_t element = 0, width = td_layout_width(layout, variable); element < width; element++)
      if (td_layout_column(layout, variable, element) == column)
        return td_dataset_values(dataset, variable) + row * width + element;
  return NULL;
}

void td_dataset_write_header(TdDataset *dataset, TdWriter *writer) {
  td_table_write_header(dataset->table, writer);
}

void td_dataset_write_row(TdDataset *dataset, size_t row, TdWriter *writer) {
  const TdColumns *columns = dataset->layout->columns;
  size_t first_at = td_table_rows(dataset->table) + dataset->ahead;
  if (row < td_table_rows(dataset->table)) {
    td_table_write_row(dataset->table, row, writer);
    return;
  }
  for (size_t column = 0, at_column; column < columns->width; column++) {
    const double *value = find_value(dataset, row, column);
    if (value)
      write_value(dataset, column, *value, writer);
    else if (row >= first_at && column < columns->count &&
             td_columns_find(td_table_columns(dataset->at), td_columns_name(columns, column), &at_column, NULL))
      td_csv_text(writer, td_table_text(dataset->at, row - first_at, at_column));
    else
      td_csv_text(writer, NULL);
  }
}
