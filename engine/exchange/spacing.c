#include "exchange/spacing.h"

#include <math.h>
#include <tidings/numerics/compare.h>
#include <tidings/text.h>

#define MILLISECONDS_A_DAY 86400000.0
#define LAST_DAY 31
/* Gaps this near the median are the same gap, seen through rounding or jitter. */
#define SAME_GAP 0.05
/* The spacing is taken from at most this many of the latest times. */
#define MOST_GAPS 10000

static void sort_numbers(double *numbers, size_t count) {
  for (size_t index = 1; index < count; index++)
    if (numbers[index] < numbers[index - 1]) {
      qsort(numbers, count, sizeof *numbers, td_compare_numbers);
      return;
    }
}

/* `times` rise strictly. */
static double usual_gap(const double *times, size_t count) {
  size_t gap_count = MIN(count - 1, MOST_GAPS);
  g_autofree double *gaps = g_new(double, gap_count);
  for (size_t index = 0; index < gap_count; index++)
    gaps[index] = times[count - 1 - index] - times[count - 2 - index];
  sort_numbers(gaps, gap_count);
  double median = gaps[(gap_count - 1) / 2];
  double sum = 0, near = 0;
  for (size_t index = 0; index < gap_count; index++)
    if (fabs(gaps[index] - median) <= SAME_GAP * median) {
      sum += gaps[index] - median;
      near++;
    }
  return median + sum / near;
}

/* A short month ends before `day`. Months count from January of the year 0. */
static double day_in_month(double months, int day) {
  int month = (int)fmin(months, 1e9) + 1;
  return fmin(td_date_days(0, month, day), td_date_days(0, month + 1, 0));
}

static bool extend_by_months(const double *times, size_t count, double *added, size_t added_count) {
  g_autofree double *months = g_new(double, count);
  int usual_day = 0;
  bool month_ends = true;
  for (size_t index = 0; index < count; index++) {
    int year, month, day;
    if (!td_date_split(times[index], &year, &month, &day))
      return false;
    months[index] = 12.0 * year + month - 1;
    if (index > 0 && months[index] == months[index - 1])
      return false;
    usual_day = MAX(usual_day, day);
    month_ends &= floor(times[index]) == day_in_month(months[index], LAST_DAY);
  }
  usual_day = month_ends ? LAST_DAY : usual_day;
  for (size_t index = 0; index < count; index++)
    if (floor(times[index]) != day_in_month(months[index], usual_day))
      return false;
  double step = round(usual_gap(months, count));
  double time_of_day = times[count - 1] - floor(times[count - 1]);
  for (size_t index = 0; index < added_count; index++)
    added[index] = day_in_month(months[count - 1] + step * (double)(index + 1), usual_day) + time_of_day;
  return true;
}

/* Removes the rounding error of the sum, so that 0.1 and 0.2 are followed by 0.3. */
static double tidy(double time, double gap, bool dates) {
  if (dates)
    return gap * MILLISECONDS_A_DAY < 1 ? time : round(time * MILLISECONDS_A_DAY) / MILLISECONDS_A_DAY;
  char text[G_ASCII_DTOSTR_BUF_SIZE];
  double short_time = g_ascii_strtod(g_ascii_formatd(text, sizeof text, "%.13g", time), NULL);
  return fabs(time) < 1e-9 * gap ? 0 : fabs(short_time - time) < 1e-4 * gap ? short_time : time;
}

bool td_times_extend(double *times, size_t count, size_t added, bool dates) {
  g_autofree double *known = g_new(double, count);
  size_t kept = 0;
  for (size_t index = 0; index < count; index++)
    if (!isnan(times[index]))
      known[kept++] = times[index];
  sort_numbers(known, kept);
  size_t distinct = 0;
  for (size_t index = 0; index < kept; index++)
    if (distinct == 0 || known[index] > known[distinct - 1])
      known[distinct++] = known[index];
  if (distinct < 2)
    return false;
  if (dates && extend_by_months(known, distinct, times + count, added))
    return true;
  double gap = usual_gap(known, distinct);
  if (dates && gap * MILLISECONDS_A_DAY >= 1000)
    gap = round(gap * MILLISECONDS_A_DAY) / MILLISECONDS_A_DAY;
  for (size_t index = 0; index < added; index++)
    times[count + index] = tidy(known[distinct - 1] + gap * (double)(index + 1), gap, dates);
  return true;
}
