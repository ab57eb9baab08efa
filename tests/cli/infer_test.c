#include "tests/support/test.h"

/* y[i] = m + t[i] + noise, with m ~ N(0, 1). The data say y - t = 1, 2 and 3, so m is N(1.5, 1/4). */
static void write_files(void) {
  test_file("m.model", "data t[N] sorted\ndata y[N]\nconst prior = 1\nparam noise > 0 = 1\n"
                       "m ~ normal(0, variance = prior)\n"
                       "for i in 1..N {\n  f[i] = m + t[i]\n  y[i] ~ normal(f[i], variance = noise)\n}\n");
  test_file("d.csv", "t,y,note\n3,5,=a\n1,2.0,\"b, c\"\n2,,\n4,7,\n");
}

static void check_output(const char *command, const char *want) {
  g_auto(TestRun) run = test_shell("set -o pipefail; %s", command);
  test_check(run.status == 0, run.errors, __FILE__, __LINE__);
  g_autofree char *message = g_strdup_printf("`%s` gave:\n%s", command, run.output);
  test_check(test_text_matches(want, run.output), message, __FILE__, __LINE__);
}

static void check_failure(const char *command, int status, const char *words) {
  g_auto(TestRun) run = test_shell("%s", command);
  test_check(run.status == status && !*run.output, command, __FILE__, __LINE__);
  CHECK_CONTAINS(run.errors, words);
}

TEST(infer, summary_is_in_sorted_order) {
  write_files();
  check_output("tidings infer m.model - < d.csv",
               "variable,mean,sd\nm,1.500000,0.500000\nf[1],2.500000,0.500000\nf[2],3.500000,...");
  check_output("tidings infer m.model d.csv --show none 2>&1",
               "variable,mean,sd\nlog evidence -5.949963 (exact)\n...--fit learns...");
}

TEST(infer, rows_keep_the_files_order_and_fill_its_gaps) {
  write_files();
  check_output("tidings infer m.model d.csv --format rows",
               "t,y,note,y_mean,y_sd,f_mean,f_sd\n3,5,'=a,5,0,4.500000,0.500000\n1,2.0,\"b, c\",2,0,2.500000,0.500000\n"
               "2,,,3.500000,1.118034,3.500000,0.500000\n4,7,,7,0,5.500000,0.500000\n");
  check_output("sed 1s/y/f/ d.csv | tidings infer m.model - --bind y=f --format rows | sed -n 1p",
               "t,f,note,f_mean,f_sd,f_2_mean,f_2_sd\n");
}

TEST(infer, added_rows) {
  write_files();
  test_file("at.csv", "note;T;y\nhalf;2,5;99\n");
  check_output("tidings infer m.model d.csv --ahead 2 --at at.csv --show f --format rows | tail -3",
               "5,,,6.500000,0.500000\n6,,,7.500000,0.500000\n2.5,,half,4.000000,0.500000\n");
  const char *dates[][3] = {{"2024-11", "2024-12", "2025-01\n"},
                            {"2024-02-28T22:00:00+01:00", "2024-02-28T23:30:00+01:00", "2024-02-29T00:00:00Z\n"},
                            {"20241222", "20241229", "20250105\n"},
                            {"10:00:00", "10:00:05", "10:00:10\n"},
                            {"30.12.2024", "31.12.2024", "2025-01-01\n"}};
  for (size_t index = 0; index < G_N_ELEMENTS(dates); index++) {
    g_autofree char *command = g_strdup_printf(
        "printf 't,y\\n%s,1\\n%s,2\\n' | tidings infer m.model - %s --ahead 1 --format rows | tail -1 | cut -d, -f1",
        dates[index][0], dates[index][1],
        strlen(dates[index][0]) == 8 && !strchr(dates[index][0], ':') ? "--type t=date" : "");
    check_output(command, dates[index][2]);
  }
}

TEST(infer, covariances_in_each_format) {
  test_file("m.model", "data y[N, 2]\nfor i in 1..N {\n  y[i] ~ mvnormal([0, 0], covariance = [[4, 1], [1, 1]])\n}\n");
  test_file("d.csv", "y1,y2\n,\n2,\n");
  check_output("tidings infer m.model d.csv --covariance y --format rows",
               "y1,y2,y1_mean,y1_sd,y2_mean,y2_sd,y1_y2_cov\n,,0,2.000000,0,1.000000,1.000000\n"
               "2,,2,0,0.500000,0.866025,0.000000\n");
  check_output("tidings infer m.model d.csv --covariance y", "...\n\"cov(y[1,1],y[1,2])\",1.000000,\n...");
  check_output("tidings infer m.model d.csv --covariance y --format json",
               "...\"covariance\": [[[4.000000, 1.000000], [1.000000, 1.000000]], [[0, 0], [0, 0.750000]]]}}}\n");
}

TEST(infer, saved_parameters_restore_the_model) {
  write_files();
  check_output(
      "tidings infer m.model d.csv --set prior=2*3 --fit --save-params p.json --format json > fit.json && "
      "tidings infer m.model d.csv --params p.json --save-params again.json > a && cmp p.json again.json && "
      "tidings infer m.model d.csv --params fit.json > b && cmp a b && cat p.json",
      "{\"format\": \"tidings-params\", \"version\": 1, \"constants\": {\"prior\": 6}, \"params\": {\"noise\": ...");
  check_output("tidings infer m.model d.csv --params p.json --set noise=1 --set prior=1 --show m",
               "...m,1.500000,0.500000\n");
  check_output("tidings infer m.model d.csv --fit --fix noise --format json", "...\"params\": {\"noise\": 1}...");
  test_file("new.json", "{\"format\": \"tidings-params\", \"version\": 2}");
  check_failure("tidings infer m.model d.csv --params new.json", 1, "new.json is a parameter file of version 2");
  test_file("ragged.json", "{\"noise\": [[1], 2]}");
  check_failure("tidings infer m.model d.csv --params ragged.json", 1, "ragged.json: 'noise' must be");
  check_failure("tidings infer m.model d.csv --params d.csv", 1, "d.csv:1:");
}

TEST(infer, a_failed_run_leaves_saved_parameters_alone) {
  write_files();
  test_file("p.json", "old");
  check_failure("tidings infer m.model absent.csv --save-params p.json", 1, "absent.csv");
  check_failure("(trap '' XFSZ; ulimit -f 0; tidings infer m.model d.csv --save-params p.json)", 1,
                "cannot write to p.json");
  check_output("cat p.json*", "old");
  check_failure("tidings infer m.model d.csv > /dev/full", 1, "No space left");
}

TEST(infer, wrong_input_is_named) {
  write_files();
  check_failure("tidings infer m.model", 2, "needs data for 't'");
  check_failure("tidings infer m.model d.csv --format xml", 2, "summary, rows or json");
  check_failure("tidings infer m.model d.csv --type t=float", 2, "COLUMN=TYPE");
  check_failure("tidings infer m.model d.csv --bind z=y", 1, "its data are t, y");
  check_failure("tidings infer m.model d.csv --bind y=y,t", 1, "with 1 column, not 2");
  check_failure("echo t,y | tidings infer m.model -", 1, "no rows");
  check_failure("printf 't,y\\n1,1\\n\\n,2\\n' | tidings infer m.model -", 1, "standard input:4");
  check_failure("printf 't,y1,y3\\n1,1,1\\n' | tidings infer lmc -", 1, "no column 'y2'");
  check_failure("printf 'x1,y\\n1,1\\n2,3\\n' | tidings infer regression - --ahead 1", 1, "--at FILE");
}

TEST(check, a_model_needs_no_data) {
  test_file("m.model", "data y[N, D]\ndata group[N]\nconst W = [1, 2, 3, 4, 5]\n"
                       "for g in 1..2 {\n  u[g] ~ normal(0, sd = 1)\n}\n"
                       "for i in 1..N {\n  y[i] ~ mvnormal(W * u[group[i]], covariance = eye(D))\n}\n");
  check_output("tidings check m.model", "m.model: no faults found, with made-up rows...");
  check_failure("sed -i 's/eye(D)/eye(E)/' m.model; tidings check m.model", 1, "m.model:8:");
}
