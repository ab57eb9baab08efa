#include "exchange/spacing.h"
#include "tests/support/test.h"

#include <math.h>

TEST(spacing, gaps_repeats_and_disorder_do_not_change_it) {
  double times[9] = {0.2, 0.1, 0.1, NAN, 0.3, 0.9, 1.0};
  REQUIRE(td_times_extend(times, 7, 2, false), NULL);
  CHECK(times[7] == 1.1 && times[8] == 1.2);
  double huge[4] = {1.7e15, 1.7e15 + 1, 1.7e15 + 2};
  CHECK(td_times_extend(huge, 3, 1, false) && huge[3] == 1.7e15 + 3);
  CHECK(!td_times_extend((double[]){5, 5, 0}, 2, 1, false));
}

TEST(spacing, calendar_months) {
  double ends[4] = {td_date_days(2023, 9, 30), td_date_days(2023, 11, 30)};
  CHECK(td_times_extend(ends, 2, 2, true) && ends[2] == td_date_days(2024, 1, 31));
  double years[3] = {td_date_days(2022, 3, 15), td_date_days(2023, 3, 15)};
  CHECK(td_times_extend(years, 2, 1, true) && years[2] == td_date_days(2024, 3, 15));
  double weeks[4] = {td_date_days(2023, 1, 4), td_date_days(2023, 2, 1), td_date_days(2023, 3, 1)};
  CHECK(td_times_extend(weeks, 3, 1, true) && weeks[3] == td_date_days(2023, 3, 29));
}
