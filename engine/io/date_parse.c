#include "io/date_parse.h"

#include "io/number.h"

#include <math.h>

#define SECONDS_A_DAY 86400.0

typedef struct {
  const char *at;
  const char *end;
} Cursor;

/* A number or a month's name. */
typedef struct {
  int value;
  int digits; /* 0 for a name. */
} Part;

static char peek(const Cursor *cursor) {
  return cursor->at < cursor->end ? *cursor->at : '\0';
}

static bool take(Cursor *cursor, char wanted) {
  bool found = peek(cursor) == wanted;
  cursor->at += found;
  return found;
}

static void skip_spaces(Cursor *cursor) {
  while (take(cursor, ' '))
    ;
}

static bool take_word(Cursor *cursor, const char *word) {
  size_t length = strlen(word);
  bool found = (size_t)(cursor->end - cursor->at) >= length && g_ascii_strncasecmp(cursor->at, word, length) == 0;
  cursor->at += found ? length : 0;
  return found;
}

/* Returns how many digits it took. */
static int take_digits(Cursor *cursor, int most, int *value) {
  int count = 0;
  for (*value = 0; count < most && g_ascii_isdigit(peek(cursor)); count++)
    *value = 10 * *value + (*cursor->at++ - '0');
  return count;
}

/* Takes one of the names, whole or cut to three letters or more, and returns its number from 1, or 0. */
static int take_name(Cursor *cursor, const char *const *names) {
  size_t length = 0;
  while (cursor->at + length < cursor->end && g_ascii_isalpha(cursor->at[length]))
    length++;
  for (int index = 0; length >= 3 && names[index]; index++)
    if (g_ascii_strncasecmp(cursor->at, names[index], length) == 0) {
      cursor->at += length;
      return index + 1;
    }
  return 0;
}

static bool take_part(Cursor *cursor, Part *part) {
  static const char *const months[] = {"january", "february",  "march",   "april",    "may",      "june", "july",
                                       "august",  "september", "october", "november", "december", NULL};
  part->digits = take_digits(cursor, 4, &part->value);
  return part->digits || (part->value = take_name(cursor, months));
}

/* Returns the mark between two parts of a date, or 0. */
static char take_divider(Cursor *cursor) {
  char mark = peek(cursor);
  if (mark != '-' && mark != '/' && mark != '.' && mark != ' ' && mark != ',')
    return 0;
  cursor->at++;
  skip_spaces(cursor);
  return mark;
}

static bool take_zone(Cursor *cursor, double *seconds) {
  skip_spaces(cursor);
  if (take(cursor, 'Z') || take_word(cursor, "UTC") || take_word(cursor, "GMT"))
    skip_spaces(cursor);
  int sign = take(cursor, '+') ? 1 : take(cursor, '-') ? -1 : 0;
  if (!sign)
    return true;
  int hours, minutes;
  if (!take_digits(cursor, 2, &hours))
    return false;
  take(cursor, ':');
  if (take_digits(cursor, 2, &minutes) == 1 || hours > 14 || minutes > 59)
    return false;
  *seconds -= sign * (3600 * hours + 60 * minutes);
  take_word(cursor, " UTC");
  return true;
}

static double take_fraction(Cursor *cursor) {
  const char *start = cursor->at;
  char mark = peek(cursor);
  if (!take(cursor, '.') && !take(cursor, ','))
    return 0;
  while (g_ascii_isdigit(peek(cursor)))
    cursor->at++;
  double fraction;
  return td_number_scan(start, cursor->at, mark, &fraction) ? fraction : NAN;
}

/* The rest of the text as hh:mm[:ss[.fff]] [AM|PM] [zone], or hhmm[ss], in seconds after midnight UTC; or NaN. */
static double take_time(Cursor *cursor) {
  int hours, minutes, whole = 0;
  int hour_digits = take_digits(cursor, 2, &hours);
  bool colons = take(cursor, ':');
  if (hour_digits < (colons ? 1 : 2) || take_digits(cursor, 2, &minutes) != 2)
    return NAN;
  bool has_seconds = colons ? take(cursor, ':') : g_ascii_isdigit(peek(cursor));
  if (has_seconds && take_digits(cursor, 2, &whole) != 2)
    return NAN;
  double seconds = 60 * minutes + whole + (has_seconds ? take_fraction(cursor) : 0);
  if (minutes > 59 || whole > 60 || hours > 24 || (hours == 24 && seconds > 0))
    return NAN;
  if (cursor->at == cursor->end)
    return 3600 * hours + seconds;
  if (!take_word(cursor, "\u202F")) /* The narrow space that some systems put before AM. */
    skip_spaces(cursor);
  bool afternoon = take_word(cursor, "PM");
  if (afternoon || take_word(cursor, "AM")) {
    if (hours > 12)
      return NAN;
    hours = hours % 12 + 12 * afternoon;
  }
  seconds += 3600 * hours;
  return take_zone(cursor, &seconds) && cursor->at == cursor->end ? seconds : NAN;
}

static double take_time_after_date(Cursor *cursor) {
  if (cursor->at == cursor->end)
    return 0;
  take(cursor, ',');
  if (!take(cursor, 'T') && !take(cursor, ' ') && !take(cursor, '_'))
    return NAN;
  skip_spaces(cursor);
  return take_time(cursor);
}

static double moment(Part year, Part month, Part day, double seconds) {
  int full_year = year.digits == 2 ? year.value + (year.value < 69 ? 2000 : 1900) : year.value;
  if ((year.digits != 2 && year.digits != 4) || month.digits > 2 || day.digits < 1 || day.digits > 2 ||
      !g_date_valid_dmy(day.value, month.value, full_year))
    return NAN;
  return (td_date_days(full_year, month.value, day.value) * SECONDS_A_DAY + seconds) / SECONDS_A_DAY;
}

/* 2025-03, 03/2025 or March 2025. */
static double whole_month(Part first, Part second, char divider) {
  const Part day = {1, 1};
  if (first.digits && second.digits && divider != '-' && divider != '/')
    return NAN;
  return first.digits == 4 ? moment(first, second, day, 0) : second.digits == 4 ? moment(second, first, day, 0) : NAN;
}

static void read_parts(const Part parts[3], char divider, double seconds, TdDateReading *reading) {
  if (parts[0].digits == 4) {
    reading->day_first = reading->month_first = moment(parts[0], parts[1], parts[2], seconds);
  } else if (!parts[0].digits) {
    reading->day_first = reading->month_first = moment(parts[2], parts[0], parts[1], seconds);
  } else if (!parts[1].digits || divider == '.') {
    reading->day_first = reading->month_first = moment(parts[2], parts[1], parts[0], seconds);
  } else {
    reading->day_first = moment(parts[2], parts[1], parts[0], seconds);
    reading->month_first = moment(parts[2], parts[0], parts[1], seconds);
    reading->short_year = parts[2].digits == 2;
  }
}

static void read_date(Cursor *cursor, TdDateReading *reading) {
  static const char *const weekdays[] = {"monday", "tuesday",  "wednesday", "thursday",
                                         "friday", "saturday", "sunday",    NULL};
  if (take_name(cursor, weekdays))
    take_divider(cursor);
  Part parts[3];
  if (!take_part(cursor, &parts[0]))
    return;
  char divider = take_divider(cursor);
  if (!divider || !take_part(cursor, &parts[1]))
    return;
  if (cursor->at == cursor->end) {
    reading->day_first = reading->month_first = whole_month(parts[0], parts[1], divider);
    return;
  }
  char second_divider = take_divider(cursor);
  bool named = !parts[0].digits || !parts[1].digits;
  if (second_divider && (named || (second_divider == divider && divider != ' ' && divider != ',')) &&
      take_part(cursor, &parts[2]))
    read_parts(parts, divider, take_time_after_date(cursor), reading);
}

bool td_date_parse_compact(const char *text, const char *end, double *days) {
  Cursor cursor = {text, end};
  Part year, month = {1, 2}, day = {1, 2};
  year.digits = take_digits(&cursor, 4, &year.value);
  if (year.digits != 4 || (cursor.at < end && take_digits(&cursor, 2, &month.value) != 2) ||
      (cursor.at < end && take_digits(&cursor, 2, &day.value) != 2))
    return false;
  double seconds = g_ascii_isdigit(peek(&cursor)) ? take_time(&cursor) : take_time_after_date(&cursor);
  *days = moment(year, month, day, seconds);
  return !isnan(*days);
}

bool td_date_parse(const char *text, const char *end, TdDateReading *reading) {
  *reading = (TdDateReading){.day_first = NAN, .month_first = NAN};
  Cursor cursor = {text, end};
  size_t length = end - text;
  if (length > 3 && (text[1] == ':' || text[2] == ':')) {
    reading->day_first = reading->month_first = take_time(&cursor) / SECONDS_A_DAY;
    reading->time_only = true;
  } else if (length > 9 && g_ascii_isdigit(text[4]) && text[8] == 'T' &&
             td_date_parse_compact(text, end, &reading->day_first)) {
    reading->month_first = reading->day_first;
  } else {
    read_date(&cursor, reading);
  }
  return !isnan(reading->day_first) || !isnan(reading->month_first);
}
