#include "tests/support/test.h"

#include <math.h>

static double read_cell(const char *text, const char *type) {
  TdTableOptions options = {.types = (const char *[]){type, NULL}};
  g_autoptr(TdColumns) columns = td_columns_new("file", (const char *[]){"t", NULL}, &options, NULL);
  double value;
  return td_columns_number(columns, 0, text, 1, &value, NULL) ? value : NAN;
}

TEST(date, spellings_of_one_moment) {
  const double want = 1706710500 / 86400.0;
  const char *texts[] = {"2024-01-31 14:15",          "2024-01-31T14:15:00Z",       "2024-01-31T15:45:00.000+01:30",
                         "2024-01-31 09:15:00 -0500", "2024/1/31 2:15 PM",          "31/01/2024 14:15",
                         "1/31/2024, 2:15:00 pm",     "31.01.2024 14:15:00,0",      "31 Jan 2024 14:15",
                         "31-JAN-24 14:15",           "January 31, 2024 14:15 UTC", "Wed, 31 Jan 2024 14:15:00 GMT",
                         "20240131T141500Z"};
  for (size_t index = 0; index < G_N_ELEMENTS(texts); index++)
    test_check(read_cell(texts[index], NULL) == want, texts[index], __FILE__, __LINE__);
  CHECK(read_cell("202401311415", "t=date") == want);
  CHECK(read_cell("31/01/24 14:15", "t=dmy") == want);
  CHECK(read_cell("1970-02", NULL) == 31 && read_cell("Feb 1970", NULL) == 31 && read_cell("1971", "t=date") == 365);
  CHECK(read_cell("06:00:00", NULL) == 0.25 && read_cell("1970-01-01 12:00 AM", NULL) == 0);
  CHECK(read_cell("02/01/1970", "t=dmy") == 1 && read_cell("02/01/1970", "t=mdy") == 31);
}

TEST(date, what_is_not_a_date) {
  const char *texts[] = {
      "2023-02-29", "2024-13-01", "2024-01-31 25:00", "2024-01-31 10:00 CET", "03/04/2025", "31/01/24", "1.2.3",
      "2024-01/31", "12:60",      "Mayhem 2024",      "2024-01-31x"};
  for (size_t index = 0; index < G_N_ELEMENTS(texts); index++)
    test_check(isnan(read_cell(texts[index], NULL)), texts[index], __FILE__, __LINE__);
}

TEST(date, random_moments_agree_with_glib) {
  g_autoptr(GRand) random = g_rand_new_with_seed(3);
  for (int trial = 0; trial < 2000; trial++) {
    double seconds = floor(g_rand_double_range(random, -3e10, 2e11));
    g_autoptr(GDateTime) moment = g_date_time_new_from_unix_utc((gint64)seconds);
    g_autofree char *want = g_date_time_format(moment, "%Y-%m-%d %H:%M:%S");
    char text[TD_TEXT_SIZE];
    td_date_format(seconds / 86400, TD_DATE_EXACT, text);
    test_check(g_str_equal(text, want) && read_cell(want, NULL) == seconds / 86400, want, __FILE__, __LINE__);
  }
}

TEST(date, detail) {
  char text[TD_TEXT_SIZE];
  double days = read_cell("2024-01-31 14:15:01.25", NULL);
  td_date_format(days, td_date_detail(days), text);
  CHECK(g_str_equal(text, "2024-01-31 14:15:01.25"));
  td_date_format(days, TD_DATE_MONTH, text);
  CHECK(g_str_equal(text, "2024-01"));
  CHECK(td_date_detail(19000 - 4e-12) == TD_DATE_DAY && td_date_detail(19000.5) == TD_DATE_MINUTE);
  CHECK(td_date_days(1969, 14, 1) == 31 && td_date_days(1970, 0, 31) == -1);
}
