#include "tests/support/test.h"

#define FIXED " --surrogate 'gp(length = 0.001, variance = 4, mean = 1, noise = none)'"

static void write_runs(void) {
  test_file("runs.csv", "x,solvent,y,z,note\n1,water,3,,a\n2,ethanol,5,7,b\n3,water,,9,c\n,,,,planned\n");
  test_file("points.csv", "id,solvent,x\nfirst,water,1\nsecond,acetone,2\n");
}

TEST(regress, rows_keep_their_cells_and_gain_predictions) {
  write_runs();
  g_auto(TestRun) run = test_shell(
      "tidings regress runs.csv --inputs x,solvent --categorical solvent --outputs y,z --at points.csv" FIXED);
  CHECK(run.status == 0);
  CHECK_CONTAINS(run.output, "id,solvent,x,y_mean,y_sd,z_mean,z_sd\nfirst,water,1,3,0,1,2\nsecond,acetone,2,1,2,1,2\n");
  CHECK_CONTAINS(run.errors, "z: variance = 4\n");
}

TEST(regress, json_names_the_hyperparameters) {
  write_runs();
  g_auto(TestRun) run =
      test_shell("tidings regress runs.csv --inputs x --outputs y --at points.csv --format json --gradient" FIXED
                 " && tidings regress runs.csv --inputs x --outputs y,z --at points.csv --format json"
                 " --bounds x=-1..9 --surrogate 'dense_lmc(W = [[1], [2]])'");
  CHECK(run.status == 0);
  CHECK_CONTAINS(run.output, "\"hyperparameters\": {\"y\": {\"mean\": 1, \"length\": [0.001], \"variance\": 4, ");
  CHECK_CONTAINS(run.output, "{\"y\": {\"mean\": [3, 5], \"sd\": [0, 0], \"mean_gradient\": [[0], [0]], ");
  CHECK_CONTAINS(run.output, "\"W\": [[1], [2]], \"offset\": [");
}

TEST(regress, faults_name_their_cause) {
  const struct {
    const char *arguments;
    int status;
    const char *message;
  } cases[] = {
      {"--inputs x", 2, "--outputs"},
      {"--inputs x --outputs x", 2, "both an input and an output"},
      {"--inputs x --outputs y --bounds x=3..1", 2, "lower first"},
      {"--inputs x --outputs y --bounds q=1..3", 2, "'q' has bounds, but is not one of the inputs"},
      {"--inputs x --outputs y --format xml", 2, "rows or json"},
      {"--inputs z --outputs y", 1, "runs.csv:2: error: column 'z' is an input, and cannot be missing"},
      {"--inputs solvent --outputs y", 1, "runs.csv:2: error: "},
      {"--inputs x --outputs yield", 1, "yield"},
      {"--inputs x --outputs y --missing 3 --missing 5", 1, "column 'y' has no values"},
  };
  write_runs();
  for (size_t index = 0; index < G_N_ELEMENTS(cases); index++) {
    g_auto(TestRun) run = test_shell("tidings regress runs.csv --at points.csv %s", cases[index].arguments);
    CHECK(run.status == cases[index].status && !*run.output);
    CHECK_CONTAINS(run.errors, cases[index].message);
  }
}
