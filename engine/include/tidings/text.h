/* Numbers, dates and files as text. Nothing here depends on the locale, and all of it is safe from any thread. */
#pragma once

#include <tidings/error.h>

/* Room for any number or date that is formatted here, with its NUL. */
#define TD_TEXT_SIZE 40

/* Reads `length` bytes that are all one decimal number, such as -1.5e3, to the nearest double.
 * False for anything else: spaces, "inf", "nan", hexadecimal, or a number too large for a double. */
TD_API bool td_number_parse(const char *text, size_t length, double *value);

/* Writes the shortest text that reads back as `value`, or "nan", "inf" or "-inf". Returns its length. */
TD_API size_t td_number_format(double value, char text[TD_TEXT_SIZE]);

typedef enum { TD_DATE_YEAR, TD_DATE_MONTH, TD_DATE_DAY, TD_DATE_MINUTE, TD_DATE_SECOND, TD_DATE_EXACT } TdDateDetail;

/* Writes days since 1970-01-01 UTC as 2025-03-04 12:30:15.25, cut after `detail`. Returns the length.
 * A value outside the years 1 to 9999 is written as a number. */
TD_API size_t td_date_format(double days, TdDateDetail detail, char text[TD_TEXT_SIZE]);

/* The least detail, from TD_DATE_DAY on, that loses nothing of `days`. */
TD_API TdDateDetail td_date_detail(double days);

/* The days since 1970-01-01 of a Gregorian date. Months past 12 or below 1 carry into the year. */
TD_API double td_date_days(int year, int month, int day);
/* The date that `days` falls on. False outside the years 1 to 9999. */
TD_API bool td_date_split(double days, int *year, int *month, int *day);

/* Reads a file, or standard input for "-", as a new NUL-terminated string. A byte-order mark is dropped, and UTF-16
 * that has one becomes UTF-8. Refuses more than `most_bytes`. `length` may be NULL. */
TD_API char *td_text_load(const char *path, size_t most_bytes, size_t *length, GError **error);
