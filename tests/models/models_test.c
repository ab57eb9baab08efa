/* The shipped models, used as a newcomer would: with nothing but their columns named. */
#include "tests/support/test.h"

#include <math.h>

/* Runs a command that prints CSV. */
static TdTable *run_for_table(const char *command) {
  g_auto(TestRun) run = test_shell("set -o pipefail; M=$TIDINGS_SOURCE/models; %s", command);
  test_check(run.status == 0 && !strstr(run.errors, "warning"), run.errors, __FILE__, __LINE__);
  g_autoptr(GError) error = NULL;
  TdTable *table = td_table_parse("output", run.output, strlen(run.output), NULL, &error);
  REQUIRE(table, error);
  return table;
}

static double cell(TdTable *table, size_t row, const char *name) {
  g_autoptr(GError) error = NULL;
  size_t column = 0;
  double value = NAN;
  REQUIRE(td_columns_find(td_table_columns(table), name, &column, &error) &&
              td_table_number(table, row, column, &value, &error),
          error);
  return value;
}

/* Over the rows from `first`, the mean square of the errors in the column `truth`, and of those errors in sds. */
static void check_predictions(TdTable *table, size_t first, size_t count, const char *stem, double most_error) {
  g_autofree char *mean = g_strconcat(stem, "_mean", NULL);
  g_autofree char *sd = g_strconcat(stem, "_sd", NULL);
  double squares = 0, scaled_squares = 0;
  for (size_t row = first; row < first + count; row++) {
    double error = cell(table, row, mean) - cell(table, row, "truth");
    squares += isnan(error) ? 0 : error * error;
    scaled_squares += isnan(error) ? 0 : pow(error / cell(table, row, sd), 2);
  }
  CHECK_CLOSE(sqrt(squares / count), 0, most_error);
  CHECK_CLOSE(log(sqrt(scaled_squares / count)), 0, log(2.5));
}

/* Copies a column to a new one, `truth`, and blanks it on some lines. */
#define HOLD_OUT(column, lines)                                                                                        \
  "awk -F, -v OFS=, '{truth = NR == 1 ? \"truth\" : $" #column "; if (" lines ") $" #column                            \
  " = \"\"; print $0, truth}' "

TEST(models, lmc_fills_half_a_day_from_the_other_sensors) {
  g_autoptr(TdTable) table = run_for_table(HOLD_OUT(
      3, "NR > 281 && NR <= 305") "\"$M/sensors.csv\" | "
                                  "tidings infer lmc - --bind t=time --bind y=roof,garden,cellar --fit --format rows");
  check_predictions(table, 280, 24, "garden", 0.5);
}

TEST(models, lmc_gives_the_same_answer_in_any_units) {
  g_autoptr(TdTable) plain =
      run_for_table("tidings infer lmc \"$M/track.csv\" --bind y=east,north --fit --format rows");
  g_autoptr(TdTable) scaled =
      run_for_table("awk -F, -v OFS=, 'NR > 1 {$1 = $1 \"e9\"; if ($2 != \"\") {$2 = $2 \"e-7\"; $3 = $3 \"e7\"}} 1' "
                    "\"$M/track.csv\" | tidings infer lmc - --bind y=east,north --fit --format rows");
  CHECK_CLOSE(1e7 * cell(scaled, 55, "east_mean"), cell(plain, 55, "east_mean"), 1e-3);
  CHECK_CLOSE(1e-7 * cell(scaled, 55, "north_sd"), cell(plain, 55, "north_sd"), 1e-2);
}

TEST(models, lmc_takes_empty_and_constant_columns) {
  g_autoptr(TdTable) table =
      run_for_table("printf 't,y1,y2,y3\\n1,5,,1\\n1,5,,2\\n2,,,\\n' | tidings infer lmc - --format rows");
  CHECK_CLOSE(cell(table, 2, "y1_mean"), 5, 0.1);
  CHECK(cell(table, 2, "y2_sd") > 0);
}

TEST(models, seasonal_forecasts_two_years) {
  g_autoptr(TdTable) table = run_for_table(
      HOLD_OUT(2, "NR > 97") "\"$M/sales.csv\" | "
                             "tidings infer seasonal - --bind t=month --bind y=sales --fit --format rows");
  check_predictions(table, 96, 24, "sales", 10);
}

TEST(models, regression_is_least_squares) {
  test_file("d.csv", "x1,y\n0,1\n1,3\n2,2\n3,6\n");
  g_autoptr(TdTable) table = run_for_table("tidings infer regression d.csv --fit --show w,intercept");
  CHECK_CLOSE(cell(table, 0, "mean"), 1.4, 1e-9);
  CHECK_CLOSE(cell(table, 0, "sd"), sqrt(4.2 / 2 / 5), 1e-4);
  CHECK_CLOSE(cell(table, 1, "mean"), 0.9, 1e-9);
}

/* Between two exact fixes, a random walk is a Brownian bridge. */
TEST(models, level_bridges_a_gap) {
  test_file("d.csv", "t,y\n0,0\n1,\n4,8\n");
  g_autoptr(TdTable) table = run_for_table("tidings infer level d.csv --set drift=2 --set noise=1e-12 --format rows");
  CHECK_CLOSE(cell(table, 1, "level_mean"), 2, 1e-9);
  CHECK_CLOSE(cell(table, 1, "level_sd"), sqrt(2 * 0.75), 1e-9);
}

/* Rows with no fix change nothing, if the steps are exact. */
TEST(models, tracking_steps_are_exact) {
  g_autoptr(TdTable) fitted = run_for_table(
      "tidings infer tracking \"$M/track.csv\" --bind y=east,north --fit --save-params p.json --format rows");
  g_autoptr(TdTable) fewer = run_for_table(
      "grep -v ,, \"$M/track.csv\" | tidings infer tracking - --bind y=east,north --params p.json --format rows");
  CHECK_CLOSE(cell(fewer, 49, "velocity1_mean"), cell(fitted, 49, "velocity1_mean"), 1e-8);
  CHECK_CLOSE(cell(fewer, 50, "position2_sd"), cell(fitted, 62, "position2_sd"), 1e-8);
}
