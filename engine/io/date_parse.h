/* The spellings of dates and times. */
#pragma once

#include <tidings/text.h>

typedef enum { TD_ORDER_UNKNOWN, TD_ORDER_DAY_FIRST, TD_ORDER_MONTH_FIRST } TdDateOrder;

typedef struct {
  /* What the text means, in days since 1970-01-01 UTC, in each order; NaN where that is no date. Where the order does
   * not matter, the two are the same. */
  double day_first;
  double month_first;
  bool short_year; /* As in 03/04/25, where the year might as well come first. */
  bool time_only;
} TdDateReading;

/* False if the text is not a date or a time in either order. */
bool td_date_parse(const char *text, const char *end, TdDateReading *reading);

/* Reads bare digits: YYYY, YYYYMM, YYYYMMDD, YYYYMMDDhhmm or YYYYMMDDhhmmss. */
bool td_date_parse_compact(const char *text, const char *end, double *days);
