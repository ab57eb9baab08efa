#include "tests/study/studies.h"

#define GOAL "output y\nminimize y\n"

TEST(study_file, every_kind_of_input_is_read) {
  g_auto(Trying) t = trying("const top = 80\n"
                            "input temperature in 20..top\ninput rate in 1e-4..0.1 log\ninput layers in 1..8 integer\n"
                            "input solvent in {\"water\",\n \"ethanol\"}\ninput speed in {120, 90, 105}\n"
                            "const price = [1, 10]\nknown cost = 2 * layers + price[solvent]\n"
                            "output yield, c[2]\nmaximize yield - 0.1 * temperature\n"
                            "require c >= 0.9\nrequire 3 <= cost < 14\n");
  const TdSpace *space = td_study_space(t.study);
  REQUIRE(space->input_count == 5 && space->cell_count == 3 && space->requirement_count == 3, NULL);
  CHECK(space->inputs[0].high == 80 && space->inputs[1].log && space->inputs[2].kind == TD_INPUT_INTEGER);
  CHECK(g_str_equal(space->inputs[3].labels[1], "ethanol") && space->inputs[4].levels[0] == 90);
  CHECK(g_str_equal(space->cell_names[2], "c2"));
  double cost = 0;
  double objective = 0;
  bool feasible = false;
  td_study_assess(t.study, (double[]){50, 0.01, 1, 1, 90}, (double[]){70, 1, 0.9}, &cost, &objective, &feasible, NULL);
  CHECK(cost == 12 && objective == 65 && feasible);
  td_study_assess(t.study, (double[]){50, 0.01, 2, 1, 90}, (double[]){70, 1, 0.9}, &cost, NULL, &feasible, NULL);
  CHECK(cost == 14 && !feasible);
  td_study_assess(t.study, (double[]){50, 0.01, 1, 1, 90}, (double[]){NAN, 1, NAN}, NULL, &objective, &feasible, NULL);
  CHECK(isnan(objective) && !feasible);
  g_autofree char *description = td_study_describe(t.study);
  CHECK_CONTAINS(description, "c >= 0.9: modelled");
  CHECK_CONTAINS(description, "cost < 14: never broken");
}

TEST(study_file, faults_name_their_place_and_cause) {
  static const char *const cases[][2] = {
      {"input x in 0..1 log\n" GOAL, "s:1:12: error: a log range must lie above 0"},
      {"input x in 2..1\n" GOAL, "s:1:12: error: the range of 'x' is empty"},
      {"input x in 0..1.5 integer\n" GOAL, "whole numbers"},
      {"input x 0..1\n" GOAL, "expected 'in'"},
      {"input x in {water, oil}\n" GOAL, "A label goes in quotes"},
      {"input x in {\"a\", 1}\n" GOAL, "either labels or numbers"},
      {"input x in {\"a\", \"a\"}\n" GOAL, "twice"},
      {"input x\n" GOAL, "'x' needs a range or a list"},
      {"input x, x in 0..1\n" GOAL, "'x' is defined twice"},
      {"input trial in 0..1\n" GOAL, "Choose another name"},
      {"input y1 in 0..1\noutput y[2]\nminimize y1\n", "two columns would be named 'y1'"},
      {"input x in 0..1\noutput y\nminimise y\n", "Did you mean 'minimize'?"},
      {"input x in 0..1\noutput y\n", "the study has no objective"},
      {"input x in 0..1\n" GOAL "maximize x\n", "s:4:1: error: line 3 already has 'minimize'"},
      {"input x in 0..1\noutput y[3]\nminimize y\n", "must be one number"},
      {"input x in 0..1\noutput yield\nminimize yeild\n", "Did you mean 'yield'?"},
      {"input x in 0..1\noutput y\nminimize 3\n", "depends on no output"},
      {"input s in {\"a\", \"b\"}\noutput y\nminimize y + s\n", "'s' is a category"},
      {"input s in {\"a\", \"b\"}\nconst p = [1, 2, 3]\nknown k = p[s]\n" GOAL, "has 2 labels"},
      {"input a, b in 0..1\nrequire a + b == 1\n" GOAL, "known c = 1 - a - b"},
      {"input x in 0..1\nrequire x\n" GOAL, "expected a comparison"},
      {"input x in 0..1\noutput y[1e9]\nminimize x\n", "at most 10000"},
      {"input x in 0..1\nsurrogate gq\n" GOAL, "s:2:11: error"},
      {"input x in 0..1\nseed -1\n" GOAL, "the seed must be"},
      {"candidates \"absent.csv\"\ninput x\n" GOAL, "s:1:12: error"},
  };
  g_autoptr(TdHost) host = td_host_new();
  for (size_t index = 0; index < G_N_ELEMENTS(cases); index++) {
    g_autoptr(GError) error = NULL;
    g_autoptr(TdStudy) study = td_study_parse(host, "s", cases[index][0], NULL, &error);
    CHECK_CONTAINS(study ? "accepted" : error->message, cases[index][1]);
  }
}

TEST(study_file, a_pool_gives_inputs_their_kinds_and_drops_repeats) {
  test_file("pool.csv", "Screen 4\n\nid;Base;T;cost\n1;KOAc;90,5;1\n2;CsOAc;105;2\n3;KOAc;90,5;1\n4;KOAc;500;3\n");
  g_auto(Trying) t = trying("candidates \"pool.csv\"\ninput base\ninput T in 0..200\nknown cost\n" GOAL);
  const TdSpace *space = td_study_space(t.study);
  CHECK(space->candidate_count == 2 && space->candidates[1] == 90.5 && space->inputs[0].choice_count == 2);
  CHECK_CONTAINS(say(&t, "{'op':'tell','x':{'base':'CsOAc','T':105.00000000004},'y':{'y':1}}"), "done");
  CHECK(td_study_trial(t.study, 1)->point[1] == 105 && td_study_trial(t.study, 1)->knowns[0] == 2);
  CHECK_CONTAINS(say(&t, "{'op':'tell','x':{'base':'CsOAc','T':90.5},'y':{'y':1}}"), "match no row");
}

TEST(study_file, a_typo_in_a_pool_does_not_turn_numbers_into_labels) {
  test_file("pool.csv", "x\n1\n2\n3o\n");
  test_file("s.study", "candidates \"pool.csv\"\ninput x\n" GOAL);
  g_auto(TestRun) run = test_shell("tidings check s.study");
  CHECK(run.status == 1);
  CHECK_CONTAINS(run.errors, "pool.csv:4");
}

TEST(study_file, check_finds_requirements_that_nothing_meets) {
  test_file("s.study", UNIT_SQUARE "require a + b >= 3\n");
  g_auto(TestRun) run = test_shell("tidings check s.study");
  CHECK(run.status == 1);
  CHECK_CONTAINS(run.errors, "requirements");
}
