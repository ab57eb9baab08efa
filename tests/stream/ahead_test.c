/* Cells that only later rows read. */
#include "tests/support/test.h"

#define STATE(step)                                                                                                    \
  "data t[N] sorted\ndata u[N]\ndata y[N]\nconst c = [1, 2]\nx[1] ~ normal(0, sd = 1)\n"                               \
  "x[2] ~ normal(x[1], sd = 1)\nfor i in 3..N { x[i] ~ " step " }\nfor i in 1..N { y[i] ~ normal(x[i], sd = 1) }\n"
#define SERIES(statements) "data t[N] sorted\ndata u[N]\ndata y[N]\n" statements "\n"

typedef struct {
  const char *model;
  const char *row; /* It comes after the one at t = 3. */
  const char *key;
  const char *cause;
} Case;

static const Case cases[] = {
    {STATE("normal(x[i-1] + u[i-1], variance = t[i] - t[i-1])"), "4,,1", "error", "u[4] is missing"},
    {STATE("normal(x[i-1] + u[i-1], variance = t[i] - t[i-1])"), "9,,", "dropped", "u[4] is missing"},
    {STATE("normal(x[i-1] + u[i-2], sd = 1)"), "4,,1", "error", "u[4] is missing"},
    {STATE("normal(x[i-1] + u[i-2], sd = 1)"), "2.5,,1", "error", "u[3] is missing"},
    {STATE("normal(x[i-1] + u[i] * log(u[i-1]), sd = 1)"), "4,-1,1", "error", "not a finite number"},
    {STATE("normal(x[i-1] + c[u[i-1]], sd = 1)"), "4,3,1", "error", "outside 1..2"},
    {STATE("normal(x[i-1], variance = u[i-1])"), "4,-1,1", "error", "variance"},
    {STATE("normal(x[i-1], variance = u[i-2] * (t[i] - t[i-1]))"), "4,-1,1", "error", "variance"},
    {SERIES("for i in 2..N { y[i] ~ poisson(u[i-1]) }"), "4,-1,1", "error", "rate"},
    {SERIES("for i in 2..N { y[i] ~ poisson(1 + y[i-1]) }"), "4,1,", "dropped", "It is an output"},
    {SERIES("const T = [[0.1, 0.9], [1, 0]]\nfor i in 2..N { y[i] ~ categorical(T[y[i-1]]) }"), "4,1,", "dropped",
     "It is an output"},
    {SERIES("a ~ normal(0, sd = 1)\nfor i in 2..N { y[i] ~ normal(a * y[i-1], sd = 1) }"), "4,1,", "dropped",
     "It is an output"},
};

/* The last line, from its time on, after some rows and a restart. */
static TestRun run_around(const char *row) {
  return test_shell("rm -f a.state; printf 't,u,y\\n1,1,1\\n2,2,2\\n3,1,1\\n%s\\n' | "
                    "tidings stream a.model --state a.state >&2; printf 't,u,y\\n5,2,2\\n6,1,1\\n7,1,2\\n' | "
                    "tidings stream a.model --state a.state | tail -n 1 | cut -d, -f2-",
                    row);
}

TEST(stream_ahead, a_row_that_later_rows_cannot_use_leaves_no_trace) {
  for (const Case *each = cases; each < cases + G_N_ELEMENTS(cases); each++) {
    test_file("a.model", each->model);
    g_auto(TestRun) with = run_around(each->row);
    g_auto(TestRun) without = run_around("4,unreadable,1");
    g_autofree char *verdict = g_strdup_printf("\"%s\": \"later rows could not use this row: ", each->key);
    CHECK_CONTAINS(with.errors, verdict);
    CHECK_CONTAINS(with.errors, each->cause);
    CHECK_CONTAINS(without.output, "\"t\": 7, \"log_evidence\"");
    CHECK_CONTAINS(with.output, without.output);
  }
}

TEST(stream_ahead, a_dropped_row_has_the_answer_of_one_that_stays) {
  test_file("a.model", cases[0].model);
  g_auto(TestRun) run = test_shell("for u in '' 5; do printf 't,u,y\\n1,1,1\\n2,2,2\\n9,%%s,\\n' \"$u\" | "
                                   "tidings stream a.model --format rows | tail -n 1 | cut -d, -f1,3-; done | uniq -d");
  CHECK(g_str_has_prefix(run.output, "9,,3.4"));
  CHECK(g_str_equal(run.errors, ""));
  g_auto(TestRun) lagged =
      test_shell("printf 't,u,y\\n1,1,1\\n2,2,2\\n9,,\\n3,1,1\\n' | tidings stream a.model --lag 1");
  CHECK_CONTAINS(lagged.output, "{\"row\": 3, \"error\": \"later rows");
  CHECK_CONTAINS(lagged.errors, "1 of 4 rows");
}

TEST(stream_ahead, a_cell_that_every_row_reads_is_checked) {
  test_file("a.model", STATE("normal(x[i-1] + u[1], sd = 1)"));
  g_auto(TestRun) run = test_shell("printf 't,u,y\\n1,,1\\n2,2,2\\n3,,1\\n4,,1\\n5,,1\\n' | tidings stream a.model");
  CHECK_CONTAINS(run.output, "{\"row\": 1, \"error\": \"later rows");
  CHECK_CONTAINS(run.errors, "1 of 5 rows");
}

TEST(stream_ahead, rows_that_later_rows_can_use_stay) {
  static const char *const models[] = {
      STATE("normal(x[i-1] + 1 / (u[i] - u[i-1]), sd = 1)"),
      STATE("normal(x[i-1], variance = u[i-1] - (t[i] - t[i-1]))"),
      STATE("normal(x[i-1], variance = 9 * (t[i] - t[i-1]) - u[i-1])"),
      SERIES("y[1] ~ normal(0, sd = 1)\nfor i in 2..N { y[i] ~ normal(0.5 * y[i-1] + u[i-1], sd = 1) }"),
  };
  for (size_t index = 0; index < G_N_ELEMENTS(models); index++) {
    test_file("a.model", models[index]);
    g_auto(TestRun) run =
        test_shell("printf 't,u,y\\n0.1,0.2,1\\n0.2,0.3,2\\n0.3,0.4,\\n0.4,0.5,1\\n' | tidings stream a.model");
    CHECK(run.status == 0 && !strstr(run.output, "dropped"));
  }
}

TEST(stream_ahead, a_step_past_the_last_row_is_refused_with_advice) {
  test_file("a.model", "data y[N]\nx[1] ~ normal(0, sd = 1)\n"
                       "for i in 1..N {\ny[i] ~ normal(x[i], sd = 1)\nx[i+1] ~ normal(x[i], sd = 1)\n}\n");
  g_auto(TestRun) run = test_shell("printf 'y\\n1\\n' | tidings stream a.model");
  CHECK_CONTAINS(run.errors, "for i in 2..N { x[i] ~");
}
