/* Every command that writes a file leaves the old one whole, and nothing beside it, when the write fails. */
#include "tests/support/test.h"

#define WALK "walk.model walk.csv"

/* The file in the folder `out`, and a command that writes it. */
static const char *const writers[][2] = {
    {"fit.json", "infer " WALK " --save-params out/fit.json"},
    {"posterior.png", "infer " WALK " --plot out/posterior.png"},
    {"graph.dot", "graph " WALK " -o out/graph.dot"},
    {"graph.pdf", "graph " WALK " -o out/graph.pdf"},
    {"fit.svg", "regress walk.csv --inputs t --outputs y --plot out/fit.svg"},
    {"report.html", "report bowl.study -o out/report.html"},
    {"step.png", "ask bowl.study --db :memory: --plot out/step.png"},
    {"comparison.json", "compare bowl.experiment -o out"},
};

#define BOWL "input x in 0..1\noutput y = x ^ 2\nminimize y\n"
/* The limit on a file's size fails a write part of the way through, as a full disk does. */
#define FULL_DISK "trap '' XFSZ; prlimit --fsize=20"
#define READ_ONLY "chmod a-w out; $([ $(id -u) = 0 ] && echo setpriv --bounding-set=-dac_override)"

static void write_inputs(void) {
  test_file("walk.model", "data t[N] sorted\ndata y[N]\nparam noise > 0 = 1\nx[1] ~ normal(0, variance = 1)\n"
                          "for i in 2..N {\n  x[i] ~ normal(x[i-1], variance = t[i] - t[i-1])\n}\n"
                          "for i in 1..N {\n  y[i] ~ normal(x[i], variance = noise)\n}\n");
  test_file("walk.csv", "t,y\n1,2\n2,4\n3,3\n");
  test_file("bowl.study", BOWL);
  test_file("bowl.experiment", BOWL "seeds 1\nsteps 1\narm \"a\"\n");
}

static void check_writers(const char *fault, const char *cause) {
  write_inputs();
  for (size_t index = 0; index < G_N_ELEMENTS(writers); index++) {
    g_auto(TestRun) run = test_shell("rm -rf out; mkdir out; echo old > out/%s; %s tidings %s > /dev/null\n"
                                     "echo \"<$? $(ls -A out | wc -l) $(cat out/*)>\"; chmod u+w out",
                                     writers[index][0], fault, writers[index][1]);
    g_autofree char *message = g_strdup_printf("%s: %s%s", writers[index][1], run.output, run.errors);
    test_check(g_str_equal(run.output, "<1 1 old>\n") && strstr(run.errors, cause), message, __FILE__, __LINE__);
  }
}

TEST(faults, a_full_disk_leaves_every_output_as_it_was) {
  check_writers(FULL_DISK, "File too large");
}

TEST(faults, a_read_only_folder_is_named_and_left_as_it_was) {
  check_writers(READ_ONLY, "Permission denied");
}

static void check_stream(const char *fault, const char *cause) {
  write_inputs();
  g_auto(TestRun) run = test_shell("stream='tidings stream walk.model --state out/state'\n"
                                   "mkdir out; $stream < walk.csv > /dev/null; cp out/state before\n"
                                   "echo $'t,y\\n4,1' > next.csv; (%s $stream < next.csv > /dev/null)\n"
                                   "echo \"<$? $(ls -A out)>\"; chmod u+w out; cmp before out/state &&\n"
                                   "$stream < next.csv",
                                   fault);
  CHECK_CONTAINS(run.errors, cause);
  CHECK_CONTAINS(run.output, "<1 state>\n{\"row\": 4, \"t\": 4,");
}

TEST(faults, a_stream_resumes_after_a_full_disk) {
  check_stream(FULL_DISK, "File too large");
}

TEST(faults, a_stream_resumes_after_a_read_only_folder) {
  check_stream(READ_ONLY, "Permission denied");
}
