/* The process: its exit status, its signals and its pipes. */
#include "tests/stream/fixture.h"

#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

TEST(stream_command, survives_bad_rows_and_exits_with_1) {
  test_file("a.model", fixture_model_text);
  test_file("a.csv", "t,y1,y2\n1,1,1\n2,1,1\n3,1,1\n0,1,1\n4,x,1\n5,1,1,1\n6,1,1\n");
  g_auto(TestRun) run = test_shell("tidings stream a.model --window 2 < a.csv");
  CHECK(run.status == 1);
  CHECK_CONTAINS(run.output, "{\"row\": 4, \"error\": \"the row is too late");
  CHECK_CONTAINS(run.output, "{\"row\": 5, \"error\": \"standard input:6: error: column 'y1'");
  CHECK_CONTAINS(run.output, "{\"row\": 7, \"t\": 6, ");
  CHECK_CONTAINS(run.errors, "3 of 7 rows were refused");
  g_auto(TestRun) rows = test_shell("tidings stream a.model --window 2 --format rows < a.csv");
  CHECK_CONTAINS(rows.errors, "row 4: the row is too late");
}

TEST(stream_command, refuses_wrong_usage_and_takes_no_input) {
  test_file("a.model", fixture_model_text);
  g_auto(TestRun) run = test_shell("for option in --lag=-1 --window=0 --input=xml --format=summary --lag=1; do "
                                   "tidings stream a.model $option < /dev/null; echo $?; done");
  CHECK(g_str_equal(run.output, "2\n2\n2\n2\n0\n"));
  g_auto(TestRun) closed = test_shell("tidings stream a.model <&-");
  CHECK_CONTAINS(closed.errors, "is closed");
}

TEST(stream_command, a_closed_pipe_ends_it_quietly) {
  test_file("a.model", fixture_model_text);
  g_auto(TestRun) run = test_shell("(echo t,y1,y2; yes 1,1,1 2> /dev/null) | "
                                   "(tidings stream a.model; echo status $? >&2) | head -n 1");
  CHECK(g_str_equal(run.errors, "status 0\n"));
  CHECK_CONTAINS(run.output, "{\"row\": 1, ");
}

/* Gives three rows, waits for the first one's line with the input still open, and sends a signal. */
static int interrupt(int number) {
  g_autofree char *program = g_build_filename(g_getenv("TIDINGS_BUILD"), "tidings", NULL);
  char *arguments[] = {program, "stream", "a.model", "--lag=2", "--state=state", NULL};
  GPid process;
  int input, output, status = -1;
  GError *error = NULL;
  REQUIRE(g_spawn_async_with_pipes(test_folder(), arguments, NULL,
                                   G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &process, &input,
                                   &output, NULL, &error),
          error);
  CHECK(dprintf(input, "t,y1,y2\n1,1,1\n2,1,1\n3,1,1\n") > 0);
  char line[1024] = "";
  CHECK(read(output, line, sizeof line - 1) > 0);
  CHECK_CONTAINS(line, "{\"row\": 1, ");
  kill(process, number);
  CHECK(read(output, line, sizeof line) == 0);
  waitpid(process, &status, 0);
  close(input);
  close(output);
  return status;
}

TEST(stream_command, resumes_after_a_signal_or_a_kill) {
  test_file("a.model", fixture_model_text);
  static const int numbers[] = {SIGTERM, SIGKILL};
  for (size_t index = 0; index < G_N_ELEMENTS(numbers); index++) {
    test_file("state", "");
    CHECK((interrupt(numbers[index]) == 0) == (numbers[index] == SIGTERM));
    g_auto(TestRun) run =
        test_shell("printf 't,y1,y2\\n4,1,1\\n' | tidings stream a.model --state state | cut -c 1-17");
    CHECK(g_str_equal(run.output, "{\"row\": 2, \"t\": 2\n{\"row\": 3, \"t\": 3\n{\"row\": 4, \"t\": 4\n"));
    CHECK_CONTAINS(run.errors, "resuming after row 3");
    CHECK_CONTAINS(run.errors, "state holds rows 1 to 4");
  }
  g_auto(TestRun) other =
      test_shell("sed s/0.8/0.9/ a.model > b.model; tidings stream b.model --state state < /dev/null");
  CHECK(other.status == 1);
  CHECK_CONTAINS(other.errors, "is of another model");
}

/* Each step spans its gap, but two half steps are not a whole one; in the second model a row's input moves the state.
 */
TEST(stream_command, keeps_blank_rows_that_matter) {
  static const char *const steps[] = {"x[i-1], sd = t[i] - t[i-1]",
                                      "x[i-1] + u[i] * (t[i] - t[i-1]), variance = t[i] - t[i-1]"};
  for (size_t index = 0; index < G_N_ELEMENTS(steps); index++) {
    g_autofree char *model = g_strdup_printf("data t[N] sorted\ndata u[N]\ndata y[N]\nx[1] ~ normal(0, sd = 1)\n"
                                             "for i in 2..N { x[i] ~ normal(%s) }\n"
                                             "for i in 1..N { y[i] ~ normal(x[i], sd = 1) }\n",
                                             steps[index]);
    test_file("a.model", model);
    g_auto(TestRun) run = test_shell(
        "(echo t,u,y; seq 200 | awk '{ print $1 \",\" $1 %% 7 \",\" ($1 %% 50 < 4 ? 1 : \"\") }') > a.csv\n"
        "(tidings stream a.model --window 2 < a.csv | tail -n 1; tidings infer a.model a.csv --format json) | "
        "sed 's/.*\"log_evidence\": \\([^,]*\\),.*/\\1/'");
    char *rest;
    double streamed = g_ascii_strtod(run.output, &rest);
    CHECK(streamed < 0);
    CHECK_CLOSE(streamed, g_ascii_strtod(rest, NULL), 1e-12);
  }
}
