/* ask, tell, trials and best, by hand. */
#include "tests/study/studies.h"

#define REACTION "input t in 20..80\ninput s in {\"water\", \"NA\"}\noutput yield, purity\nmaximize yield\n"

static void tell_sheet(const char *text, const char *options, const char *expected) {
  test_file("b.csv", text);
  g_auto(TestRun) run = test_shell("tidings tell s.study b.csv %s", options);
  CHECK_CONTAINS(run.errors, expected);
  CHECK(run.status == (strstr(run.errors, "error") != NULL));
}

TEST(sheet, a_batch_goes_out_and_comes_back) {
  test_file("s.study", REACTION);
  g_auto(TestRun) run =
      test_shell("tidings ask s.study --count 4 > b.csv; head -n 1 b.csv\n"
                 "sed -i '1s/$/,who/; 2s/,,$/,50,0.9,Ann/; 3s/,,$/,failed,,/; 4s/,,$/,70,,/; 5s/$/,/' b.csv\n"
                 "tidings tell s.study b.csv; tidings tell s.study b.csv\n"
                 "tidings trials s.study | cut -d, -f1,2,5,12; tidings best s.study | cut -d, -f1\n"
                 "tidings trials s.study --pending | cut -d, -f1");
  CHECK_CONTAINS(run.output, "trial,t,s,yield,purity\n"
                             "trial,state,yield,who\n1,done,50,Ann\n2,failed,,\n3,done,70,\n4,pending,,\n"
                             "trial\n3\ntrial\n4\n");
  CHECK_CONTAINS(run.errors, "Stored the results of 3 trials; 1 row is blank.");
  CHECK_CONTAINS(run.errors, "Stored the results of 0 trials; 3 had been told before");
  g_auto(TestRun) again = test_shell("tidings trials s.study > all.csv; tidings tell s.study all.csv;"
                                     "tidings trials s.study | cmp - all.csv");
  CHECK(again.status == 0);
}

TEST(sheet, one_bad_row_stores_nothing) {
  g_auto(Trying) t = trying_stored(REACTION);
  tell_sheet("t,s,yield\n30,water,1\n300,water,2\n", "", "b.csv:3: error: input 't' must be a number from 20 to 80");
  tell_sheet("t,s,yield\n30,water,1\n40,wine,2\n", "", "b.csv:3: error: input 's' must be one of");
  tell_sheet("t,s,yield\n30,water,1\n40,water,2x\n", "", "b.csv:3");
  tell_sheet("t,s,yeild\n30,water,1\n", "", "yeild");
  tell_sheet("t,yield\n30,1\n", "", "'s'");
  tell_sheet("trial,yield\n1,1\n", "", "b.csv:2: error: there is no trial 1");
  CHECK(td_study_refresh(t.study, NULL) && td_study_trial_count(t.study) == 0);
}

TEST(sheet, old_experiments_are_added_once_with_their_replicates) {
  g_auto(Trying) t = trying_stored(REACTION);
  const char *old = "t,s,yield,purity\n30,NA,5,\n30,NA,5,\n30,NA,6,\n";
  tell_sheet(old, "", "of 3 trials");
  tell_sheet(old, "", "of 0 trials");
  tell_sheet("My log\n\nT;S;Yield;Purity\r\n30;NA;6;0,5\r\n30;NA;5;\r\n30;NA;5;\r\n40,5;Water;7;\r\n;;;\r\n", "",
             "of 2 trials; 2 had been told");
  REQUIRE(td_study_refresh(t.study, NULL) && td_study_trial_count(t.study) == 4, NULL);
  CHECK(td_study_trial(t.study, 3)->outputs[1] == 0.5 && td_study_trial(t.study, 4)->point[0] == 40.5);
}

TEST(sheet, a_rounded_input_is_taken_and_a_changed_one_needs_replace) {
  g_auto(Trying) t = trying_stored(REACTION);
  const TdTrial *trial = ask_one(&t);
  int tenths = (int)round(10 * trial->point[0]);
  g_autofree char *changed = g_strdup_printf("trial,t,yield\n1,%d,9\n", tenths > 500 ? 25 : 75);
  g_autofree char *rounded = g_strdup_printf("trial,t,yield\n1,%d.%d,9\n", tenths / 10, tenths % 10);
  tell_sheet(changed, "", "--replace");
  tell_sheet(rounded, "", "of 1 trial");
  CHECK(td_study_refresh(t.study, NULL) && trial->point[0] == tenths / 10.0);
  tell_sheet(changed, "--replace", "of 1 trial");
  CHECK(td_study_refresh(t.study, NULL) && trial->point[0] == (tenths > 500 ? 25 : 75));
}

TEST(sheet, one_trial_is_told_corrected_and_withdrawn) {
  test_file("s.study", "input x in 0..1\noutput y, c[2]\nminimize y\n");
  g_auto(TestRun) run =
      test_shell("tidings ask s.study > /dev/null\n"
                 "for words in '--trial 1 y=812 c=,2' '--trial 1 y=81.2' '--trial 1 y=81.2 --replace' \\\n"
                 "  'x=0.5 y=-3 c2=4' '--trial 2 --cancel' '--trial 1 why=1' '--trial 1'; do\n"
                 "  tidings tell s.study $words; printf $?; done; echo\n"
                 "tidings trials s.study | cut -d, -f1,2,4-6; tidings best s.study | cut -d, -f1");
  CHECK_CONTAINS(run.output, "0100012\ntrial,state,y,c1,c2\n1,done,81.2,,2\n2,cancelled,-3,,4\ntrial\n1\n");
}

TEST(sheet, hostile_names_stay_text) {
  test_file("s.study", "input `=cmd|x` in {\"=1+1\", \"$(touch hit); '\", \"a,b\"}\n"
                       "output `y'); DROP TABLE trials; --`\nminimize `y'); DROP TABLE trials; --`\n");
  g_auto(TestRun) run =
      test_shell("tidings ask s.study --count 3 | tee b.csv; sed -i '2,$s/$/1/' b.csv\n"
                 "tidings tell s.study b.csv && rm s.db &&"
                 "tidings optimize s.study --trials 3 -- sh -c 'echo \"$0\" >> seen; echo 1' '{=cmd|x}'\n"
                 "cat seen; ls");
  CHECK_CONTAINS(run.output, "trial,'=cmd|x,");
  CHECK_CONTAINS(run.output, ",'=1+1,");
  CHECK_CONTAINS(run.output, "\n$(touch hit); '\n");
  CHECK_CONTAINS(run.errors, "of 3 trials");
  CHECK(!strstr(run.output, "\nhit\n"));
}
