/* The Gregorian calendar, and dates as ISO 8601 text. */
#include <tidings/text.h>

#include <math.h>

#define EPOCH_JULIAN_DAY 719163 /* GLib's number for 1970-01-01. */
#define MICROSECONDS_A_DAY INT64_C(86400000000)

double td_date_days(int year, int month, int day) {
  /* Years that start in March end with the leap day. The offset of whole cycles keeps the divisions positive. */
  const int64_t cycles = 1 << 24;
  int64_t months = 12 * (year + 400 * cycles) + month - 3;
  int64_t years = months / 12;
  int64_t days = 365 * years + years / 4 - years / 100 + years / 400 + (153 * (months % 12) + 2) / 5 + day;
  return (double)(days - 146097 * cycles - 719469);
}

bool td_date_split(double days, int *year, int *month, int *day) {
  if (!(days >= td_date_days(1, 1, 1) && days < td_date_days(10000, 1, 1)))
    return false;
  GDate date;
  g_date_clear(&date, 1);
  g_date_set_julian(&date, (guint32)(floor(days) + EPOCH_JULIAN_DAY));
  *year = g_date_get_year(&date);
  *month = g_date_get_month(&date);
  *day = g_date_get_day(&date);
  return true;
}

/* Rounds away the error of holding a time in days: to 10 microseconds, or more coarsely far from 1970. */
static int64_t microseconds_of_day(double *days) {
  int64_t grain = fabs(*days) < 65536 ? 10 : 1000;
  double whole = floor(*days);
  int64_t time = grain * llround((*days - whole) * (double)MICROSECONDS_A_DAY / (double)grain);
  *days = whole + (time == MICROSECONDS_A_DAY);
  return time % MICROSECONDS_A_DAY;
}

TdDateDetail td_date_detail(double days) {
  int64_t time = isfinite(days) ? microseconds_of_day(&days) : 0;
  return time % 1000000 ? TD_DATE_EXACT : time % 60000000 ? TD_DATE_SECOND : time ? TD_DATE_MINUTE : TD_DATE_DAY;
}

size_t td_date_format(double days, TdDateDetail detail, char text[TD_TEXT_SIZE]) {
  static const size_t lengths[] = {4, 7, 10, 16, 19, 26};
  double date = days;
  int64_t time = isfinite(days) ? microseconds_of_day(&date) : 0;
  int year, month, day;
  if (!td_date_split(date, &year, &month, &day))
    return td_number_format(days, text);
  int seconds = (int)(time / 1000000);
  g_snprintf(text, TD_TEXT_SIZE, "%04d-%02d-%02d %02d:%02d:%02d.%06d", year, month, day, seconds / 3600,
             seconds / 60 % 60, seconds % 60, (int)(time % 1000000));
  size_t length = lengths[detail == TD_DATE_EXACT && time % 1000000 == 0 ? TD_DATE_SECOND : detail];
  while (length > lengths[TD_DATE_SECOND] && text[length - 1] == '0')
    length--;
  text[length] = '\0';
  return length;
}
