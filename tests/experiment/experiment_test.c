#include "tests/support/test.h"

#include <math.h>

#define BOWL "input x, z in -1..1\noutput y = x^2 + z^2\nminimize y\n"

typedef struct {
  TdHost *host;
  TdExperiment *experiment;
  TdComparison *comparison;
  GError *error;
} Outcome;

static void outcome_clear(Outcome *outcome) {
  td_comparison_free(outcome->comparison);
  td_experiment_free(outcome->experiment);
  td_host_free(outcome->host);
  g_clear_error(&outcome->error);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Outcome, outcome_clear)

static Outcome run_text(const char *text, unsigned threads) {
  Outcome outcome = {.host = td_host_new()};
  td_host_set_threads(outcome.host, threads);
  outcome.experiment = td_experiment_parse(outcome.host, "e", text, &outcome.error);
  outcome.comparison = outcome.experiment ? td_experiment_run(outcome.experiment, NULL, &outcome.error) : NULL;
  return outcome;
}

TEST(experiment, arms_share_their_first_trials_and_threads_change_nothing) {
  const char *text =
      BOWL "initial 5\nsteps 8\nseeds 3\nnoise 0.001\narm \"random\"\nacquisition random\narm \"default\"\n";
  g_auto(Outcome) one = run_text(text, 1);
  g_auto(Outcome) three = run_text(text, 3);
  REQUIRE(one.comparison && three.comparison, one.error);
  const TdArmResult *arms = one.comparison->arms;
  for (size_t seed = 0; seed < 3; seed++) {
    CHECK(arms[0].runs[seed].best[0] == arms[1].runs[seed].best[0]);
    CHECK(arms[0].runs[seed].best[0] != arms[0].runs[(seed + 1) % 3].best[0]);
    for (size_t arm = 0; arm < 2; arm++) {
      const TdArmRun *other = &three.comparison->arms[arm].runs[seed];
      CHECK(arms[arm].runs[seed].best[8] == other->best[8] && arms[arm].runs[seed].rmse == other->rmse);
    }
  }
  CHECK(arms[1].best[8].mean < 0.1 * arms[0].best[8].mean);
}

TEST(experiment, a_pool_is_exhausted_at_its_best) {
  g_auto(Outcome) outcome =
      run_text(BOWL "pool 9 uniform\ninitial 2\nsteps 9\nseeds 4\narm \"a\"\nacquisition random", 2);
  REQUIRE(outcome.comparison, outcome.error);
  const TdArmResult *arm = outcome.comparison->arms;
  double sum = 0, squares = 0;
  for (const TdArmRun *run = arm->runs; run < arm->runs + 4; run++) {
    size_t step = (size_t)run->found_at;
    CHECK(run->best[step] == run->pool_best && (step == 0 || run->best[step - 1] > run->pool_best));
    CHECK(run->seconds[6] >= 0 && isnan(run->seconds[7]) && isnan(run->rmse));
    sum += run->best[9];
    squares += run->best[9] * run->best[9];
  }
  CHECK(arm->found == 4);
  CHECK_CLOSE(arm->best[9].mean, sum / 4, 1e-14);
  CHECK_CLOSE(arm->best[9].sd, sqrt((squares - sum * sum / 4) / 3), 1e-12);
}

/* With so short a length, every untried point is predicted by the prior: mean 1 and sd 2, where the truth is 4. */
TEST(experiment, held_out_scores_follow_their_formulas) {
  g_auto(Outcome) outcome =
      run_text("input x in 0..1\noutput y = 4 + 0 * x\nmaximize y\npool 30 uniform\nsteps 2\nseeds 1\n"
               "let centre = max(first) - 3\narm \"a\"\n"
               "surrogate gp(length = 1e-9, variance = 4, mean = centre, noise = 0.1)",
               1);
  REQUIRE(outcome.comparison, outcome.error);
  CHECK_CLOSE(outcome.comparison->arms->rmse.mean, 3, 1e-9);
  CHECK_CLOSE(outcome.comparison->arms->log_loss.mean, 0.5 * log(8 * G_PI) + 9.0 / 8, 1e-9);
}

TEST(experiment, faults_name_their_place_and_cause) {
  static const char *const cases[][2] = {
      {BOWL, "the experiment has no arms"},
      {BOWL "arm \"a\"\narm \"a\"", "e:5:5: error: there is already an arm"},
      {BOWL "steps 1e9\n", "e:4:7: error: expected a whole number from 1 to 100000"},
      {BOWL "seeds 2\nseeds 3", "line 4 already has 'seeds'"},
      {BOWL "arm \"a\"\nobserve 2", "'all', 'alternating', or a share"},
      {BOWL "arm \"a\"\nsurogate gp", "Did you mean 'surrogate'?"},
      {BOWL "arm \"a\"\nacquisition ucb(beta = hop)", "e:5:24: error:"},
      {BOWL "pool 9 normal\narm \"a\"", "the inputs of a normal pool have no ranges"},
      {BOWL "problem branin\narm \"a\"", "needs no 'problem'"},
      {BOWL "draw W[100000, 100000]\narm \"a\"", "e:4:6: error:"},
      {BOWL "let x = 1\narm \"a\"", "'x' is defined twice"},
      {BOWL "seeds 10000\nsteps 100000\narm \"a\"", "steps in all its runs"},
      {"input x in 0..1\noutput y\nminimize y\narm \"a\"", "nothing computes these outputs"},
      {"input x in 0..1\noutput y\nminimize y\nproblem brainin\narm \"a\"", "there are: branin"},
      {"input x in 0..1\noutput y\nminimize y\nproblem branin\narm \"a\"", "branin has 2 inputs"},
  };
  for (size_t index = 0; index < G_N_ELEMENTS(cases); index++) {
    g_auto(Outcome) outcome = run_text(cases[index][0], 2);
    CHECK_CONTAINS(outcome.error ? outcome.error->message : "no error", cases[index][1]);
  }
}

TEST(experiment, check_finds_a_fault_that_waits_for_a_run) {
  test_file("bad.experiment", BOWL "arm \"a\"\narm \"b\"\nacquisition ucb(beta = hop)");
  g_auto(TestRun) run = test_shell("tidings check which-method && ! tidings check bad.experiment");
  CHECK(run.status == 0);
  CHECK_CONTAINS(run.output, "Seeds: 5\nFirst trials: 10\nSteps: 60\nArms: \"random\", \"default\", ");
  CHECK_CONTAINS(run.errors, "bad.experiment:6:24: error:");
}

TEST(experiment, the_command_writes_the_four_files) {
  test_file("bowl.experiment", BOWL "arm \"=1+1\"\narm \"other\"\n");
  g_auto(TestRun) run = test_shell("tidings compare bowl.experiment -o out/new --seeds 2 --steps 3 --arm =1+1 && "
                                   "ls out/new && cat out/new/*.json");
  CHECK(run.status == 0);
  CHECK_CONTAINS(run.output, "arm,best,best_sd,rmse,log_loss,run_seconds\n'=1+1,");
  CHECK_CONTAINS(run.output, "comparison.json\nconvergence.png\nmetrics.json\ntiming.png\n");
  CHECK_CONTAINS(run.output, "step_seconds");
  CHECK(!strstr(run.output, "other"));
  g_auto(TestRun) wrong = test_shell("tidings compare bowl.experiment --arm none");
  CHECK(wrong.status == 2);
  CHECK_CONTAINS(wrong.errors, "there are: \"=1+1\", \"other\"");
}

/* Odd trials show the second output. After n readings of 4, with prior and noise variances of 1, it is 4 n / (n + 1).
 */
TEST(experiment, alternating_trials_show_half_of_the_outputs_each) {
  const char *text = "input x in 0..1\noutput y[2] = [0 * x, 4 + 0 * x]\nmaximize x\ninitial 0\nsteps %d\nseeds 1\n"
                     "surrogate gp(length = 1e6, variance = 1, mean = 0, noise = 1)\nacquisition random\n"
                     "arm \"a\"\nobserve alternating";
  for (int steps = 2; steps <= 5; steps++) {
    g_autofree char *experiment = g_strdup_printf(text, steps);
    g_auto(Outcome) outcome = run_text(experiment, 1);
    REQUIRE(outcome.comparison, outcome.error);
    int seen = (steps + 1) / 2;
    CHECK_CLOSE(outcome.comparison->arms->rmse.mean, 4.0 / (seen + 1) / sqrt(2), 1e-6);
  }
}

TEST(experiment, on_the_shipped_problem_the_kernel_matrix_leads_the_chain) {
  g_autoptr(TdHost) host = td_host_new();
  g_autoptr(GError) error = NULL;
  g_autoptr(TdExperiment) experiment = td_experiment_load(host, "partial-obs", &error);
  REQUIRE(experiment, error);
  g_autoptr(TdComparison) comparison =
      td_experiment_run(experiment, &(TdCompareOptions){.seeds = 4, .steps = 12}, &error);
  REQUIRE(comparison && comparison->arm_count == 4, error);
  for (size_t arm = 0; arm < 2; arm++)
    CHECK(comparison->arms[arm + 2].best[12].mean > comparison->arms[arm].best[12].mean + 0.02);
  g_auto(TestRun) other = test_shell("tidings compare which-method --seeds 1 --steps 2");
  CHECK_CONTAINS(other.output, "\n\"tuned chain, partial\",");
}
