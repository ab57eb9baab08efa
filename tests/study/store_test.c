#include "tests/study/studies.h"

#include <sqlite3.h>

#define MIXED "input a in 0..1\ninput b in 0..1\ninput c in {\"p\", \"q\"}\noutput y, z\nminimize y\n"

static void run_sql(const char *sql) {
  g_autofree char *path = g_build_filename(test_folder(), "s.db", NULL);
  sqlite3 *database = NULL;
  sqlite3_open(path, &database);
  CHECK(sqlite3_exec(database, sql, NULL, NULL, NULL) == SQLITE_OK);
  sqlite3_close(database);
}

static bool rugged(const double *point, double *outputs) {
  bowl(point, outputs);
  outputs[0] = exp(6 * outputs[0]) + 0.2 * point[2];
  outputs[1] = NAN;
  return point[0] < 0.9;
}

/* Long enough for warps, failures, refinement and a settled peak to be part of what is resumed. */
TEST(store, a_study_resumed_at_every_step_repeats_an_unbroken_one) {
  g_auto(Trying) unbroken = trying(MIXED);
  run_trials(&unbroken, rugged, 60);
  for (size_t number = 1; number <= 60; number++) {
    g_auto(Trying) resumed = trying_stored(MIXED);
    run_trials(&resumed, rugged, 1);
    for (size_t index = 0; index < 3; index++)
      CHECK(td_study_trial(resumed.study, number)->point[index] ==
            td_study_trial(unbroken.study, number)->point[index]);
  }
}

static void store_one_trial(void) {
  g_auto(Trying) t = trying_stored(MIXED);
  CHECK_CONTAINS(say(&t, "{'op':'tell','x':{'a':0.5,'b':0.25,'c':'q'},'y':{'y':1,'z':2}}"), "done");
}

TEST(store, edits_that_can_be_reconciled_keep_every_trial) {
  store_one_trial();
  g_auto(Trying) wider = trying_stored("input c in {\"q\", \"new\", \"p\"}\ninput b, a in -5..5\n"
                                       "output w, z, y\nmaximize y + z\n");
  CHECK_CONTAINS(say(&wider, "{'op':'best'}"),
                 "'x':{'c':'q','b':0.25,'a':0.5},'y':{'w':null,'z':2,'y':1},'objective':3");
  g_auto(Trying) narrower = trying_stored("input a, b in 0.6..1\ninput c in {\"q\"}\noutput y, z\nminimize y\n");
  CHECK(td_study_trial_count(narrower.study) == 1 && !td_study_best(narrower.study));
  CHECK(ask_one(&narrower)->point[0] >= 0.6);
}

TEST(store, other_edits_are_refused_by_name) {
  static const char *const cases[][2] = {{"s/input b/input beta/", "no input 'b'"},
                                         {"1i input d in 0..1", "input 'd' has no value"},
                                         {"s/\"q\"/\"r\"/", "input 'c' must be one of p, r, not 'q'"},
                                         {"s/y, z/y/", "no output 'z'"},
                                         {"s/y, z/y, z[2]/", "output 'z' must be an array"}};
  store_one_trial();
  for (size_t index = 0; index < G_N_ELEMENTS(cases); index++) {
    g_auto(TestRun) run = test_shell("sed '%s' s.study > t.study; tidings ask t.study --db s.db", cases[index][0]);
    CHECK(run.status == 1);
    CHECK_CONTAINS(run.errors, cases[index][1]);
  }
}

TEST(store, a_newer_or_foreign_file_is_refused_and_left_alone) {
  store_one_trial();
  run_sql("PRAGMA user_version = 2");
  g_auto(TestRun) newer = test_shell("tidings ask s.study");
  CHECK_CONTAINS(newer.errors, "s.db has format version 2, from a newer Tidings");
  run_sql("PRAGMA application_id = 0");
  g_auto(TestRun) foreign = test_shell("tidings ask s.study");
  CHECK_CONTAINS(foreign.errors, "another program's database");
  g_auto(TestRun) text = test_shell("cp s.study copy; tidings ask s.study --db s.study; cmp s.study copy");
  CHECK_CONTAINS(text.errors, "is not a database of trials");
  CHECK(text.status == 0);
}

#define ENDLESS_TELLS "yes '{\"op\": \"tell\", \"x\": {\"a\": 0.5, \"b\": 0.5}, \"y\": {\"y\": 1}}'"

static size_t count_lines(const char *text, const char *part) {
  size_t count = 0;
  for (; (text = strstr(text, part)); text++)
    count++;
  return count;
}

TEST(store, an_acknowledged_tell_survives_a_kill) {
  test_file("s.study", UNIT_SQUARE);
  size_t stored = 0;
  for (int round = 0; round < 5; round++) {
    g_auto(TestRun) run = test_shell(": > told; " ENDLESS_TELLS " | tidings serve s.study > told &\n"
                                     "until [ -s told ]; do sleep 0.01; done; sleep 0.00%d; kill -9 $!; wait; cat told",
                                     2 * round);
    size_t promised = stored + count_lines(run.output, "done");
    g_auto(Trying) t = trying_stored(UNIT_SQUARE);
    stored = td_study_trial_count(t.study);
    CHECK(stored == promised || stored == promised + 1);
  }
}

TEST(store, a_full_disk_is_an_error_that_loses_nothing) {
  test_file("s.study", UNIT_SQUARE);
  g_auto(TestRun) run = test_shell("trap '' XFSZ; (" ENDLESS_TELLS " | head -n 300; echo '{\"op\": \"trials\"}') |"
                                   " prlimit --fsize=24576 tidings serve s.study | cat");
  size_t acknowledged = count_lines(run.output, "\"done\"}");
  CHECK(acknowledged > 0 && acknowledged + count_lines(run.output, "cannot use the trials in s.db") == 300);
  CHECK(acknowledged < 300 && count_lines(run.output, "\"feasible\"") == acknowledged);
  g_auto(Trying) t = trying_stored(UNIT_SQUARE);
  CHECK(ask_one(&t)->number == acknowledged + 1);
}

TEST(store, a_read_only_folder_can_be_read_but_not_told) {
  store_one_trial();
  g_auto(TestRun) run = test_shell("[ $(id -u) = 0 ] && as='setpriv --bounding-set=-dac_override'\n"
                                   "chmod a-w . s.db; $as tidings best s.study; $as tidings ask s.study;"
                                   "$as tidings ask s.study --db new.db; chmod u+w . s.db");
  CHECK_CONTAINS(run.output, "1,done,0.5,0.25,q");
  CHECK_CONTAINS(run.errors, "s.db: attempt to write a readonly database");
  CHECK_CONTAINS(run.errors, "new.db: unable to open database file: Permission denied");
}

TEST(store, four_processes_share_a_study) {
  test_file("s.study", UNIT_SQUARE);
  g_auto(TestRun) run =
      test_shell("for i in 1 2 3 4; do tidings optimize s.study --trials 24 --quiet -- echo {a} & done; wait; ls");
  CHECK(!*run.errors && !strstr(run.output, "runner"));
  g_auto(Trying) t = trying_stored(UNIT_SQUARE);
  REQUIRE(td_study_trial_count(t.study) == 24, NULL);
  for (size_t number = 1; number <= 24; number++)
    CHECK(td_study_trial(t.study, number)->objective == td_study_trial(t.study, number)->point[0]);
  CHECK(least_distance(&t, 1) > 0);
}
