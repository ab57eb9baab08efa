/* Inputs at the edges: very long, very wide, empty, or far from their answer. */
#include "tests/support/test.h"

#include <math.h>

#define SMALL_STACK "ulimit -s 256\n"
#define CONSTANT_ROWS(count) "awk 'BEGIN { print \"t,y\"; for (i = 1; i <= " #count "; i++) print i \",3\" }'"

static void write_walk(void) {
  test_file("walk.model", "data t[N] sorted\ndata y[N]\nx[1] ~ normal(3, variance = 1)\n"
                          "for i in 2..N {\n  x[i] ~ normal(x[i-1], variance = t[i] - t[i-1])\n}\n"
                          "for i in 1..N {\n  y[i] ~ normal(x[i], variance = 1)\n}\n");
}

static TestRun run_well(const char *command) {
  TestRun run = test_shell("set -e -o pipefail; %s", command);
  test_check(run.status == 0, run.errors, __FILE__, __LINE__);
  return run;
}

static double number_after(const char *text, const char *label) {
  return CHECK_CONTAINS(text, label) ? g_ascii_strtod(strstr(text, label) + strlen(label), NULL) : NAN;
}

/* The walk's filter on readings that equal its mean. Its variance tends to the golden ratio less one. */
static double walk_evidence(size_t rows) {
  long double evidence = 0;
  double variance = 0;
  for (size_t row = 0; row < rows; row++) {
    evidence -= 0.5 * log(2 * G_PI * (variance + 2));
    variance = (variance + 1) / (variance + 2);
  }
  return (double)evidence;
}

TEST(extremes, a_million_steps_fit_a_small_stack) {
  write_walk();
  g_auto(TestRun) run = run_well(SMALL_STACK CONSTANT_ROWS(1e6) " | tidings infer walk.model - | sed -n '500001p;$p'");
  CHECK_CLOSE(number_after(run.errors, "log evidence "), walk_evidence(1000000), 1e-9); /* The note has ten digits. */
  CHECK(test_text_matches("x[500000],3.0000000,0.6687403\nx[1000000],3.0000000,0.7861514\n", run.output));
}

TEST(extremes, a_million_rows_one_at_a_time_give_the_batch_result) {
  write_walk();
  g_auto(TestRun) run = run_well(SMALL_STACK CONSTANT_ROWS(1e6) " | tidings stream walk.model | tail -n 1");
  CHECK(number_after(run.output, "\"row\": ") == 1e6);
  CHECK_CLOSE(number_after(run.output, "\"log_evidence\": "), walk_evidence(1000000), 1e-10);
  CHECK_CLOSE(number_after(strstr(run.output, "posterior"), "\"sd\": "), sqrt((sqrt(5) - 1) / 2), 1e-12);
}

/* Each reading says 3 about m with variance 2, through a variable of its own: over the rows, or written out. */
TEST(extremes, a_variable_with_1e5_neighbours_fits_a_small_stack) {
  test_file("rows.model",
            "data y[N]\nm ~ normal(0, variance = 1)\n"
            "for i in 1..N {\n  u[i] ~ normal(m, variance = 1)\n  y[i] ~ normal(u[i], variance = 1)\n}\n");
  test_file("star.model", "data y[N]\nm ~ normal(0, variance = 1)\n"
                          "for i in 1..N {\n  u[i] ~ normal(m, variance = 1)\n}\n"
                          "for i in 1..N {\n  y[i] ~ normal(u[N + 1 - i], variance = 1)\n}\n");
  const char *commands[] = {SMALL_STACK CONSTANT_ROWS(1e5) " | tidings infer rows.model - --show m --format json",
                            SMALL_STACK CONSTANT_ROWS(1e5) " | tidings infer star.model - --show m --format json"};
  for (size_t index = 0; index < G_N_ELEMENTS(commands); index++) {
    g_auto(TestRun) run = run_well(commands[index]);
    CHECK_CLOSE(number_after(run.output, "\"mean\": "), 3 * 5e4 / (5e4 + 1), 1e-10);
    CHECK_CLOSE(number_after(run.output, "\"sd\": "), 1 / sqrt(5e4 + 1), 1e-12);
  }
}

TEST(extremes, with_every_cell_missing_the_answer_is_the_prior) {
  write_walk();
  g_auto(TestRun) run = run_well("printf 't,y\\n1,\\n4,NA\\n9,\\n' | tidings infer walk.model - --show x,y");
  CHECK(test_text_matches("variable,mean,sd\nx[1],3.000000,1.000000\nx[2],3.000000,2.000000\nx[3],3.000000,3.000000\n"
                          "y[1],3.000000,1.414214\ny[2],3.000000,2.236068\ny[3],3.000000,3.162278\n",
                          run.output));
  CHECK_CLOSE(number_after(run.errors, "log evidence "), 0, 1e-12);
}

TEST(extremes, a_missing_column_is_predicted_from_the_other) {
  test_file("pair.model", "data y[N, 2]\nfor i in 1..N {\n"
                          "  y[i] ~ mvnormal([0, 0], covariance = [[1, 0.6], [0.6, 1]])\n}\n");
  g_auto(TestRun) run = run_well("printf 'y1,y2\\n1,\\n2,\\n' | tidings infer pair.model - --format rows");
  CHECK(test_text_matches("...\n1,,1,0,0.600000,0.800000\n2,,2,0,1.200000,0.800000\n", run.output));
  CHECK_CLOSE(number_after(run.errors, "log evidence "), -log(2 * G_PI) - 2.5, 1e-6);
}

/* The first start is where the readings were drawn from. */
TEST(extremes, a_fit_reaches_one_maximum_from_poor_starts) {
  test_file("level.model", "data y[N]\nparam noise > 0 = 15000\nparam drift > 0 = 1500\nlevel[1] ~ flat()\n"
                           "for i in 2..N {\n  level[i] ~ normal(level[i-1], variance = drift)\n}\n"
                           "for i in 1..N {\n  y[i] ~ normal(level[i], variance = noise)\n}\n");
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  g_autoptr(GString) data = g_string_new("y\n");
  for (int row = 0, level = 1000; row < 100; row++, level += g_rand_int_range(random, -67, 68))
    g_string_append_printf(data, "%d\n", level + g_rand_int_range(random, -212, 213));
  test_file("d.csv", data->str);
  g_auto(TestRun) good = run_well("tidings infer level.model d.csv --fit --show none --format json");
  const char *starts[][2] = {{"10", "10"}, {"1e-3", "1e-3"}, {"1e9", "1e9"}, {"1", "1e7"}, {"1e7", "1"}};
  for (size_t index = 0; index < G_N_ELEMENTS(starts); index++) {
    g_auto(TestRun) run =
        test_shell("tidings infer level.model d.csv --fit --show none --format json --set noise=%s --set drift=%s",
                   starts[index][0], starts[index][1]);
    CHECK_CLOSE(number_after(run.output, "\"noise\": "), number_after(good.output, "\"noise\": "), 0.005);
    CHECK_CLOSE(number_after(run.output, "\"drift\": "), number_after(good.output, "\"drift\": "), 0.005);
  }
}
