#include "io/cell.h"

#define MOST_SPELLED_BYTES 400

static bool starts(const char *text, const char *end, const char *prefix) {
  return (size_t)(end - text) >= strlen(prefix) && memcmp(text, prefix, strlen(prefix)) == 0;
}

/* Drops the padding that quotes kept, and no-break spaces. */
static TdCell trim(TdCell cell) {
  const char *text = cell.text;
  const char *end = text + cell.length;
  while (text < end && (*text == ' ' || *text == '\t' || starts(text, end, "\u00A0")))
    text += *text == '\xC2' ? 2 : 1;
  while (text < end && (end[-1] == ' ' || end[-1] == '\t' || (end - text >= 2 && starts(end - 2, end, "\u00A0"))))
    end -= end[-1] == '\xA0' ? 2 : 1;
  return (TdCell){text, end - text, cell.quoted};
}

bool td_cell_is_missing(const TdColumns *columns, TdCell cell) {
  static const char *const marks[] = {"NA",   "na",   "N/A",  "n/a",  "NaN",  "nan",  "NAN",
                                      "-nan", "null", "NULL", "Null", "#N/A", "<NA>", "NaT"};
  cell = trim(cell);
  if (cell.length == 0)
    return true;
  for (size_t mark = 0; cell.length <= 4 && mark < G_N_ELEMENTS(marks); mark++)
    if (*marks[mark] == *cell.text && strlen(marks[mark]) == cell.length &&
        !memcmp(cell.text, marks[mark], cell.length))
      return true;
  for (char **mark = columns ? columns->missing : NULL; mark && *mark; mark++)
    if (strlen(*mark) == cell.length && memcmp(cell.text, *mark, cell.length) == 0)
      return true;
  return false;
}

/* The length of the mark between thousands at `text`, or 0. */
static size_t group_mark_length(const char *text, const char *end, char mark) {
  static const char *const marks[] = {" ", "'", "\u00A0", "\u202F", "\u2009", "\u2019"};
  if (text < end && *text == (mark == '.' ? ',' : '.'))
    return 1;
  for (size_t index = 0; index < G_N_ELEMENTS(marks); index++)
    if (starts(text, end, marks[index]))
      return strlen(marks[index]);
  return 0;
}

static size_t count_digits(const char *text, const char *end) {
  const char *at = text;
  while (at < end && g_ascii_isdigit(*at))
    at++;
  return at - text;
}

/* Reads a number with this decimal mark, allowing groups of thousands and a typographic minus; or gives NaN. */
static double read_spelled(TdCell cell, char mark) {
  const char *at = cell.text;
  const char *end = at + cell.length;
  double value;
  if (td_number_scan(at, end, mark, &value) == end)
    return value;
  if (cell.length > MOST_SPELLED_BYTES)
    return NAN;
  char bare[MOST_SPELLED_BYTES];
  char *next = bare;
  bool typographic = starts(at, end, "\u2212");
  if (typographic || *at == '-' || *at == '+') {
    *next++ = *at == '+' ? '+' : '-';
    at += typographic ? 3 : 1;
  }
  size_t digits = count_digits(at, end);
  bool may_group = digits >= 1 && digits <= 3 && *at != '0';
  next = mempcpy(next, at, digits);
  at += digits;
  const char *first_gap = at;
  size_t gap = may_group ? group_mark_length(at, end, mark) : 0;
  for (; gap && (size_t)(end - at) > gap && !memcmp(at, first_gap, gap) && count_digits(at + gap, end) == 3;
       at += gap + 3)
    next = mempcpy(next, at + gap, 3);
  next = mempcpy(next, at, end - at);
  return td_number_scan(bare, next, mark, &value) == next ? value : NAN;
}

/* A number under each decimal mark; NaN where it is none. */
typedef struct {
  double point;
  double comma;
} Readings;

static Readings read_both(TdCell cell) {
  return (Readings){read_spelled(cell, '.'), read_spelled(cell, ',')};
}

static bool has_comma(TdCell cell) {
  return memchr(cell.text, ',', cell.length) != NULL;
}

static void learn_mark(TdColumns *columns, TdColumn *column, char mark) {
  column->mark = mark;
  if (!columns->file_mark || mark == ',')
    columns->file_mark = mark;
}

/* The mark of a cell like 1,234 or 1.234, or 0. Other columns count only where the file's separator leaves room for
 * decimal commas, and a decimal point elsewhere does not prove that a comma groups thousands. */
static char choose_mark(const TdColumns *columns, const TdColumn *column, TdCell cell) {
  char mark = (char)(column->mark ? column->mark : columns->separator == ',' ? '.' : columns->file_mark);
  return (char)(mark == '.' && has_comma(cell) && !column->grouped ? 0 : mark);
}

static TdCellStatus settle_number(TdColumns *columns, TdColumn *column, TdCell cell, Readings readings, double *value) {
  *value = readings.point;
  if (readings.point == readings.comma)
    return TD_CELL_READ;
  char mark = (char)(isnan(readings.comma) ? '.' : isnan(readings.point) ? ',' : choose_mark(columns, column, cell));
  if (!mark)
    return TD_CELL_WHICH_MARK;
  if (column->mark && column->mark != mark)
    return TD_CELL_OTHER_MARK;
  learn_mark(columns, column, mark);
  column->grouped |= mark == '.' && has_comma(cell);
  *value = mark == '.' ? readings.point : readings.comma;
  return TD_CELL_READ;
}

/* Like 19580329. The day is not checked, so that a slip in one date does not turn the whole column into numbers. */
static bool looks_like_compact_date(TdCell cell) {
  double days;
  return (cell.length == 8 || cell.length == 12 || cell.length == 14) &&
         count_digits(cell.text, cell.text + cell.length) == cell.length &&
         td_date_parse_compact(cell.text, cell.text + 6, &days) && days >= td_date_days(1800, 1, 1) &&
         days < td_date_days(2200, 1, 1);
}

static TdCellStatus read_number(TdColumns *columns, TdColumn *column, TdCell cell, double *value) {
  Readings readings = read_both(cell);
  if (isnan(readings.point) && isnan(readings.comma))
    return TD_CELL_UNREADABLE;
  if (column->holds >= TD_HOLDS_DATES)
    return TD_CELL_OTHER_KIND;
  if (column->holds == TD_HOLDS_UNKNOWN && column->sorted && looks_like_compact_date(cell))
    return TD_CELL_DATE_OR_NUMBER;
  column->holds = TD_HOLDS_NUMBERS;
  TdCellStatus status = settle_number(columns, column, cell, readings, value);
  *value = td_cell_unless_missing(columns, *value);
  return status;
}

static TdCellStatus settle_order(TdColumn *column, const TdDateReading *reading, double *value) {
  if (reading->short_year && !(column->declared && column->order))
    return TD_CELL_SHORT_YEAR;
  *value = reading->day_first;
  if (reading->day_first == reading->month_first)
    return TD_CELL_READ;
  if (!column->order && !isnan(reading->day_first) && !isnan(reading->month_first))
    return TD_CELL_WHICH_ORDER;
  if (!column->order)
    column->order = isnan(reading->month_first) ? TD_ORDER_DAY_FIRST : TD_ORDER_MONTH_FIRST;
  *value = column->order == TD_ORDER_DAY_FIRST ? reading->day_first : reading->month_first;
  return isnan(*value) ? TD_CELL_OTHER_ORDER : TD_CELL_READ;
}

static TdCellStatus read_date(TdColumn *column, TdCell cell, double *value) {
  const char *end = cell.text + cell.length;
  TdDateReading reading;
  if (!td_date_parse(cell.text, end, &reading)) {
    bool compact = column->declared && column->holds == TD_HOLDS_DATES && td_date_parse_compact(cell.text, end, value);
    return compact ? TD_CELL_READ : TD_CELL_UNREADABLE;
  }
  TdHolds holds = reading.time_only && !column->declared ? TD_HOLDS_TIMES : TD_HOLDS_DATES;
  if (column->holds != TD_HOLDS_UNKNOWN && column->holds != holds)
    return TD_CELL_OTHER_KIND;
  column->holds = holds;
  if (holds == TD_HOLDS_TIMES && column->sorted) {
    if (reading.day_first < column->last_time - 0.5)
      return TD_CELL_PAST_MIDNIGHT;
    column->last_time = reading.day_first;
  }
  return settle_order(column, &reading, value);
}

TdCellStatus td_cell_read(TdColumns *columns, TdColumn *column, TdCell cell, double *value) {
  *value = NAN;
  if (td_cell_is_missing(columns, cell))
    return TD_CELL_READ;
  cell = trim(cell);
  bool dates = column->holds >= TD_HOLDS_DATES;
  TdCellStatus status = dates ? read_date(column, cell, value) : read_number(columns, column, cell, value);
  if (status != TD_CELL_UNREADABLE)
    return status;
  return dates ? read_number(columns, column, cell, value) : read_date(column, cell, value);
}

void td_record_learn_mark(TdColumns *columns, const char *start, const char *end) {
  while (start) {
    TdCell cell = trim(td_cell_next(&start, end, columns->separator));
    Readings readings = cell.length ? read_both(cell) : (Readings){0, 0};
    if (isnan(readings.point) != isnan(readings.comma))
      learn_mark(columns, &(TdColumn){0}, isnan(readings.point) ? ',' : '.');
  }
}

/* Only semicolons suggest a writer that groups thousands with points. */
TdCellStatus td_cell_read_finally(TdColumns *columns, TdColumn *column, TdCell cell, double *value) {
  TdCellStatus status = td_cell_read(columns, column, cell, value);
  if (status != TD_CELL_WHICH_MARK || has_comma(cell) || columns->separator == ';')
    return status;
  learn_mark(columns, column, '.');
  return td_cell_read(columns, column, cell, value);
}

/* What is wrong, with @ for the column's name. */
static const char *explain(const TdColumn *column, TdCellStatus status) {
  switch (status) {
  case TD_CELL_WHICH_MARK:
    return "is ambiguous: the mark may be a decimal one or group thousands\n"
           "Say which with --type @=decimal-point or --type @=decimal-comma.";
  case TD_CELL_WHICH_ORDER:
    return "is an ambiguous date: the day or the month may come first\nSay which with --type @=dmy or --type @=mdy.";
  case TD_CELL_DATE_OR_NUMBER:
    return "is ambiguous: it may be a date or a number\nSay which with --type @=date or --type @=number.";
  case TD_CELL_SHORT_YEAR:
    return "is an ambiguous date, as its year has two digits\nGive the order with --type @=dmy or --type @=mdy.";
  case TD_CELL_OTHER_MARK:
    return column->mark == '.' ? "has a decimal comma, but the column has decimal points"
                               : "has a decimal point, but the column has decimal commas";
  case TD_CELL_OTHER_ORDER:
    return column->order == TD_ORDER_DAY_FIRST ? "is not a date with the day first, as the column's others are"
                                               : "is not a date with the month first, as the column's others are";
  case TD_CELL_PAST_MIDNIGHT:
    return "is ambiguous: it may be earlier on the same day, or past midnight\n"
           "Add the dates, or keep all the times in one day with --type @=date.";
  case TD_CELL_OTHER_KIND:
    return column->holds == TD_HOLDS_NUMBERS ? "is a date or a time, but the column holds numbers"
           : column->holds == TD_HOLDS_DATES ? "is not a date, but the column holds dates"
                                             : "is not a time of day, but the column holds those";
  default:
    return column->holds == TD_HOLDS_UNKNOWN   ? "is not a number or a date"
           : column->holds == TD_HOLDS_NUMBERS ? "is not a number"
                                               : "is not a date";
  }
}

static const char *advise_on_unreadable(const TdColumns *columns, TdCell cell, size_t line) {
  size_t sign = *cell.text == '-' || *cell.text == '+';
  if (cell.length >= sign + 3 && g_ascii_strncasecmp(cell.text + sign, "inf", 3) == 0)
    return "\nValues must be finite. To take it as a missing value, name it with --missing.";
  for (size_t index = 0; index < cell.length; index++)
    if (g_ascii_isdigit(cell.text[index]))
      return "";
  return line == columns->line + 1
             ? "\nIf this row holds units, remove it. If that marks a missing value, name it with --missing."
             : "\nIf that marks a missing value, name it with --missing.";
}

bool td_cell_report(const TdColumns *columns, const TdColumn *column, TdCell cell, TdCellStatus status, size_t line,
                    GError **error) {
  if (status == TD_CELL_READ)
    return true;
  g_autofree char *text = td_excerpt(cell.text, cell.length);
  g_autofree char *name = td_excerpt(column->name, strlen(column->name));
  g_autofree char *argument = strpbrk(name, " ()[]$&;'\"*<>|") ? g_shell_quote(name) : g_strdup(name);
  g_auto(GStrv) pieces = g_strsplit(explain(column, status), "@", -1);
  g_autofree char *cause = g_strjoinv(argument, pieces);
  return td_fail_at_line(error, columns->file, line, "column '%s': '%s' %s%s", name, text, cause,
                         status == TD_CELL_UNREADABLE ? advise_on_unreadable(columns, cell, line) : "");
}

bool td_columns_number(TdColumns *columns, size_t column, const char *text, size_t line, double *value,
                       GError **error) {
  TdColumn *item = &columns->items[column];
  TdCell cell = {text, strlen(text), false};
  return td_cell_report(columns, item, cell, td_cell_read_finally(columns, item, cell, value), line, error);
}
