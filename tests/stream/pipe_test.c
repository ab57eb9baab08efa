#include "tests/stream/fixture.h"

#include <unistd.h>

static const char csv[] = "t,y1,y2\n0,1,\n1,0.5,-1\n3,,\n0.5,2,0.25\n2,oops,1\n4,1,1\n";

/* A run of a pipe, and what it wrote. */
typedef struct {
  Fixture fixture;
  TdSetup *setup;
  TdWriter *output;
  TdPipe *pipe;
  GError *error;
} Run;

static void run_clear(Run *run) {
  td_pipe_free(run->pipe);
  td_writer_free(run->output);
  td_setup_free(run->setup);
  fixture_clear(&run->fixture);
  g_clear_error(&run->error);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Run, run_clear)

static Run start(TdPipeOptions options) {
  static const char *const shown[] = {"f", NULL};
  Run run = {.fixture = fixture_new(), .output = td_writer_new_memory()};
  run.setup = fixture_setup(&run.fixture);
  options.output = run.output;
  options.stream.shown = shown;
  options.stream.predict = true;
  run.pipe = td_pipe_new(run.fixture.model, run.setup, &options, &run.error);
  return run;
}

static bool feed(Run *run, const char *text) {
  return run->pipe && td_pipe_feed(run->pipe, text, strlen(text), &run->error);
}

static const char *written(Run *run) {
  return td_writer_text(run->output, NULL);
}

/* Gives the text a few bytes at a time. */
static char *run_whole(TdPipeOptions options, const char *text) {
  g_auto(Run) run = start(options);
  for (size_t at = 0, length = strlen(text); at < length; at += 3)
    REQUIRE(run.pipe && td_pipe_feed(run.pipe, text + at, MIN(3, length - at), &run.error), run.error);
  REQUIRE(td_pipe_end(run.pipe, &run.error), run.error);
  return g_strdup(written(&run));
}

TEST(pipe, json_lines_give_what_csv_gives) {
  g_autofree char *wanted = run_whole((TdPipeOptions){0}, "t,y1,y2\n0,1,\n1,,\n2,0.5,-1\n");
  static const char *const inputs[] = {
      "{\"t\": 0, \"y\": [1, null]}\n{\"t\": 1}\n{\"t\": 2, \"y\": [0.5, -1]}\n",
      "{\"t\": 0, \"y1\": 1}\n{\"t\": 1, \"y\": null}\n{\"y2\": -1, \"y1\": 0.5, \"t\": 2, \"site\": \"roof\"}",
      ("\xEF\xBB\xBF{\"T\": \"0\", \"y1\": true, \"y2\": NaN}\r\n\r\n{\"t\": 1, \"y1\": \"NA\"}\r\n"
       "{\"t\": 2, \"y\": [0.5, -1], \"note\": \"\\\"NaN\"}\r\n")};
  for (size_t index = 0; index < G_N_ELEMENTS(inputs); index++) {
    g_autofree char *got = run_whole((TdPipeOptions){.json_input = true}, inputs[index]);
    test_check(g_str_equal(got, wanted), got, __FILE__, __LINE__);
  }
}

TEST(pipe, a_bad_json_line_names_its_fault) {
  g_autofree char *got = run_whole((TdPipeOptions){.json_input = true, .name = "in"},
                                   "{\"t\":\n{\"t\": 0, \"heat\": 1}\n{\"t\": 0, \"y\": [1]}\n{\"y1\": 1}\n[1]\n"
                                   "{\"t\": 1, \"y3\": 1}\n{\"t\": 1, \"y1\": {}}\n{\"t\": 1, \"y2\": 2}\n");
  CHECK_CONTAINS(got, "{\"row\": 1, \"error\": \"in:1: error: expected one JSON object");
  CHECK_CONTAINS(got, "in:2: error: no line has had an output yet, and 'heat' is not one");
  CHECK_CONTAINS(got, "in:3: error: 'y' has 1 values, and not 2");
  CHECK_CONTAINS(got, "in:4: error: column 't' is missing");
  CHECK_CONTAINS(got, "in:5: error: expected one JSON object");
  CHECK_CONTAINS(got, "in:6: error: 'y3' does not fit 'y'");
  CHECK_CONTAINS(got, "in:7: error: column 'y1': expected a number");
  CHECK_CONTAINS(got, "{\"row\": 8, \"t\": 1, \"log_evidence\": -");
}

TEST(pipe, csv_output_repeats_each_row_after_its_lag) {
  g_autofree char *got = run_whole((TdPipeOptions){.csv_output = true, .stream.lag = 1},
                                   "site;t;y1;y2\n=roof;2025-03-04;1,5;\nyard;2025-03-05;;2\n");
  CHECK_CONTAINS(got, "site;t;y1;y2;f1_mean;f1_sd;f2_mean;f2_sd;y1_predicted;y1_predicted_sd;y2_predicted;"
                      "y2_predicted_sd;log_evidence\n'=roof;2025-03-04;1,5;;");
  CHECK_CONTAINS(got, "\nyard;2025-03-05;;2;");
}

/* Numbers are cut to 9 decimals, as a restored stream need not round the same. Errors name other lines. */
static void check_same_lines(const char *got, const char *wanted) {
  g_autoptr(GRegex) digits = g_regex_new("(?<=\\.\\d{9})\\d+|\"error.*", 0, 0, NULL);
  g_autofree char *one = g_regex_replace_literal(digits, got, -1, 0, "", 0, NULL);
  g_autofree char *other = g_regex_replace_literal(digits, wanted, -1, 0, "", 0, NULL);
  test_check(g_str_equal(one, other), got, __FILE__, __LINE__);
}

/* Freeing a pipe without ending it leaves the file as a kill does. */
TEST(pipe, resumes_after_any_row) {
  g_autofree char *wanted = run_whole((TdPipeOptions){.stream.lag = 2}, csv);
  for (const char *cut = strchr(csv, '\n'); cut; cut = strchr(cut + 1, '\n'))
    for (int killed = 0; killed < 2; killed++) {
      TdPipeOptions options = {.stream.lag = 2, .state = test_file("state", "")};
      Run first = start(options);
      REQUIRE(first.pipe && td_pipe_feed(first.pipe, csv, cut + 1 - csv, &first.error) && feed(&first, "9,9") &&
                  (killed || td_pipe_stop(first.pipe, &first.error)),
              first.error);
      g_autofree char *before = g_strdup(written(&first));
      run_clear(&first);
      g_autofree char *rest = g_strconcat("t,y1,y2", cut, NULL);
      g_autofree char *after = run_whole(options, rest);
      g_autofree char *got = g_strconcat(before, after, NULL);
      check_same_lines(got, wanted);
    }
}

static gssize rows_held(const char *path, const char *bytes, size_t length) {
  unlink(path);
  CHECK(g_file_set_contents_full(path, bytes, (gssize)length, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
  g_auto(Run) run = start((TdPipeOptions){.state = path});
  return run.pipe ? (gssize)td_pipe_counts(run.pipe).resumed : -1;
}

TEST(pipe, a_torn_journal_loads_and_damage_is_refused) {
  const char *path = test_file("state", "");
  Run run = start((TdPipeOptions){.state = path});
  REQUIRE(feed(&run, "t,y1,y2\n0,1,1\n"), run.error);
  g_autofree char *shorter = NULL;
  g_autofree char *bytes = NULL;
  size_t kept, length;
  CHECK(g_file_get_contents(path, &shorter, &kept, NULL));
  CHECK(feed(&run, "1,1,1\n2,1,1\n"));
  CHECK(g_file_get_contents(path, &bytes, &length, NULL));
  run_clear(&run);
  CHECK(rows_held(path, bytes, length) == 3);
  for (size_t cut = kept; cut < length; cut += 5)
    CHECK(rows_held(path, bytes, cut) == 1);
  CHECK(rows_held(path, bytes, 60) == -1);
  for (size_t at = 0; at < length; at += 7) {
    bytes[at] ^= 4;
    CHECK(rows_held(path, bytes, length) == -1);
    bytes[at] ^= 4;
  }
}

static void check_refused(TdPipeOptions options, const char *text, const char *reason) {
  g_auto(Run) run = start(options);
  if (CHECK(!feed(&run, text)))
    CHECK_CONTAINS(run.error->message, reason);
}

TEST(pipe, a_state_is_not_misused) {
  TdPipeOptions options = {.state = test_file("state", "")};
  {
    g_auto(Run) run = start(options);
    CHECK(feed(&run, csv));
    check_refused(options, csv, "in use by another stream");
  }
  options.binds = (const char *[]){"y=y2,y1", NULL};
  check_refused(options, csv, "was fed the columns t, y1, y2, and not t, y2, y1");
  check_refused((TdPipeOptions){.state = test_file("newer", "tidings stream state 2\n")}, csv, "version 2");
  check_refused((TdPipeOptions){.state = test_file("data.csv", csv)}, csv, "is not a stream's state");
}

static void note_done(const GError *error, void *done) {
  *(bool *)done = CHECK(!error);
}

TEST(pipe, a_descriptor_feeds_it_from_a_main_loop) {
  g_autofree char *wanted = run_whole((TdPipeOptions){0}, csv);
  g_auto(Run) run = start((TdPipeOptions){0});
  int ends[2];
  REQUIRE(run.pipe && pipe(ends) == 0, run.error);
  bool done = false;
  g_autoptr(GMainContext) context = g_main_context_new();
  g_autoptr(GSource) source = td_pipe_source_new(run.pipe, ends[0], note_done, &done);
  g_source_attach(source, context);
  CHECK(!g_main_context_iteration(context, false));
  CHECK(write(ends[1], csv, sizeof csv - 1) == sizeof csv - 1);
  CHECK(g_main_context_iteration(context, false) && !done);
  CHECK(g_str_equal(written(&run), wanted));
  close(ends[1]);
  CHECK(g_main_context_iteration(context, false) && done);
  CHECK(td_pipe_counts(run.pipe).rows == 6 && td_pipe_counts(run.pipe).refused == 1);
  close(ends[0]);
}
