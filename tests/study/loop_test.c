/* The command optimize. */
#include "study/command.h"
#include "tests/study/studies.h"

#define TWO_OUTPUTS "input a in 0..1\ninput n in 1..9 integer\nknown twice = 2 * n\noutput y, z\nminimize y\n"

TEST(optimize, braces_are_replaced_only_around_names) {
  g_auto(Trying) t = trying(TWO_OUTPUTS);
  tell_one(&t, &(TdResult){.point = (double[]){0.25, 3}, .outputs = (double[]){1, 2}});
  const char *const command[] = {"-a={a},{n}{twice}", "{trial}",     "{{a}", "{{\"y\": {a}}}",
                                 "{ print $1 }",      "{\"p\": {}}", NULL};
  g_auto(GStrv) arguments = td_command_expand(td_study_space(t.study), command, td_study_trial(t.study, 1), NULL);
  g_autofree char *joined = g_strjoinv("|", arguments);
  CHECK_CONTAINS(joined, "-a=0.25,36|1|{a}|{\"y\": 0.25}|{ print $1 }|{\"p\": {}}");
}

TEST(optimize, each_way_of_answering_or_failing_is_recorded) {
  test_file("run", "case $1 in\n"
                   "1) cat > input; echo chatter; echo '1.5, 2'; echo;;\n"
                   "2) echo '{\"z\": null, \"y\": 3, \"host\": \"n7\"}';;\n"
                   "3) yes | head -c 3000000 >&2; echo out of memory >&2; exit 3;;\n"
                   "4) echo 1;;\n5) echo '{\"y\": 1, \"zz\": 2}';;\n6) kill -SEGV $$;;\n7) echo nan nan;;\n8) ;;\n"
                   "9) sleep 30 & echo $! > left; wait;;\n*) echo 4 5;;\nesac\n");
  test_file("s.study", TWO_OUTPUTS);
  g_auto(TestRun) run = test_shell("tidings optimize s.study --trials 3 --timeout 3 -- sh run {trial} && cat input &&"
                                   "! grep -qs 'sleep) [RS]' /proc/$(cat left)/stat");
  CHECK(run.status == 0);
  CHECK_CONTAINS(run.output, "\n{\"a\":");
  g_auto(Trying) t = trying_stored(TWO_OUTPUTS);
  REQUIRE(td_study_trial_count(t.study) == 10, NULL);
  CHECK(td_study_trial(t.study, 1)->outputs[1] == 2 && td_study_best(t.study)->number == 1);
  CHECK_CONTAINS(td_study_trial(t.study, 2)->notes, "n7");
  static const char *const reasons[] = {"y\nout of memory", "the study needs 2",  "no output 'zz'", "signal 11",
                                        "no output is",     "printed no outputs", "timed out"};
  for (size_t index = 0; index < G_N_ELEMENTS(reasons); index++)
    CHECK_CONTAINS(td_study_trial(t.study, index + 3)->reason, reasons[index]);
}

TEST(optimize, a_wrong_command_costs_no_trial_and_failures_stop_the_loop) {
  test_file("s.study", UNIT_SQUARE);
  g_auto(TestRun) run = test_shell("for words in '-- ./absent' '-- echo {c}' '' '--max-failures 3 -- false'; do\n"
                                   "  tidings optimize s.study --trials 5 $words; printf $?; done\n"
                                   "tidings trials s.study | grep -c -v ^trial");
  CHECK_CONTAINS(run.output, "12213\n");
  CHECK_CONTAINS(run.errors, "stopped after 3 failures in a row");
}

TEST(optimize, a_result_that_cannot_be_stored_is_shown) {
  test_file("s.study", UNIT_SQUARE);
  g_auto(TestRun) run = test_shell("tidings optimize s.study --trials 1 -- sh -c 'rm s.db; echo 42.5'");
  CHECK(run.status == 1);
  CHECK_CONTAINS(run.errors, "trial 1 gave {\"y\": 42.5}, which is not stored");
}

TEST(optimize, jobs_run_at_once_on_threads) {
  test_file("s.study", UNIT_SQUARE);
  g_auto(TestRun) run = test_shell("tidings optimize s.study --trials 3 --jobs 8 --timeout 20 -- sh -c"
                                   " 'touch {trial}; until [ -e 1 -a -e 2 -a -e 3 ]; do sleep 0.01; done; echo 1'\n"
                                   "tidings trials s.study | cut -d, -f2");
  CHECK(g_str_has_suffix(run.output, "state\ndone\ndone\ndone\n"));
}

TEST(optimize, an_interrupted_or_killed_run_is_resumed_with_the_same_trials) {
  static const char *const signals[] = {"INT", "TERM", "KILL"};
  test_file("s.study", UNIT_SQUARE);
  g_auto(TestRun) unbroken = test_shell("tidings optimize s.study --db whole.db --trials 12 -- echo {a};"
                                        "tidings trials s.study --db whole.db | cut -d, -f1-5 > whole");
  CHECK(unbroken.status == 0);
  for (size_t index = 0; index < G_N_ELEMENTS(signals); index++) {
    g_auto(TestRun) run =
        test_shell("rm -f s.db; tidings optimize s.study --trials 12 -- sh -c"
                   " '[ {trial} = 9 ] && kill -%s $PPID && exec sleep 30; echo {a}'; echo status $?\n"
                   "tidings optimize s.study --trials 12 -- echo {a} && tidings trials s.study | cut -d, -f1-5 |"
                   " cmp - whole && ! ls | grep runner",
                   signals[index]);
    CHECK(run.status == 0);
    CHECK_CONTAINS(run.output, index < 2 ? "status 1\n" : "status 137");
  }
}

TEST(optimize, a_trial_asked_by_hand_is_left_alone) {
  test_file("s.study", "input n in 1..3 integer\noutput y\nminimize y\n");
  g_auto(TestRun) run = test_shell("tidings ask s.study; tidings optimize s.study --trials 9 -- echo {n} &&"
                                   "tidings trials s.study | cut -d, -f2");
  CHECK_CONTAINS(run.output, "state\npending\ndone\ndone\n");
  CHECK_CONTAINS(run.errors, "exhausted, with 2 trials done");
}

TEST(optimize, the_objective_may_be_a_plugin_or_a_linked_function) {
  test_file("s.study", "input a in -5..10\ninput b in 0..15\noutput y\nminimize y\n");
  test_file("t.study", "extern hypot(real, real) -> real\ninput a, b in -1..2\nminimize hypot(a - 1, 3) + b^2\n");
  g_auto(TestRun) run = test_shell("tidings optimize s.study --trials 45 --jobs 1 --objective branin | cut -d, -f5\n"
                                   "tidings optimize t.study --trials 30 --link libm.so.6 | cut -d, -f5");
  CHECK_CONTAINS(run.output, "y\n0.3978");
  CHECK_CONTAINS(run.output, "value\n3.0000");
}
