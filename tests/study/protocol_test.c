#include "tests/study/studies.h"

#define REACTION                                                                                                       \
  "input t in 20..80\ninput s in {\"water\", \"oil\"}\noutput yield, purity, c[2]\nmaximize yield\n"                   \
  "require purity >= 0.9\n"

TEST(serve, outputs_may_arrive_apart) {
  g_auto(Trying) t = trying(REACTION);
  CHECK_CONTAINS(say(&t, "{'op':'ask','count':2}"), "{'trials':[{'trial':1,'x':{'t':");
  CHECK_CONTAINS(say(&t, "{'op':'tell','trial':1,'y':{'yield':81.2,'purity':null,'c':[null,4]}}"),
                 "{'trial':1,'state':'done'}");
  CHECK_CONTAINS(say(&t, "{'op':'best'}"), "{'trial':null}");
  say(&t, "{'op':'tell','trial':1,'y':{'purity':0.95}}");
  CHECK_CONTAINS(say(&t, "{'op':'best'}"), "'y':{'yield':81.2,'purity':0.95,'c':[null, 4]},'objective':81.2");
  CHECK_CONTAINS(say(&t, "{'op':'tell','trial':2,'failed':'out of memory'}"), "'state':'failed'");
  CHECK_CONTAINS(say(&t, "{'op':'trials'}"), "'reason':'out of memory'");
}

TEST(serve, a_repeat_is_harmless_and_a_conflict_needs_replace) {
  g_auto(Trying) t = trying(REACTION);
  ask_one(&t);
  for (int repeat = 0; repeat < 2; repeat++)
    CHECK_CONTAINS(say(&t, "{'op':'tell','trial':1,'y':{'yield':812}}"), "done");
  CHECK_CONTAINS(say(&t, "{'op':'tell','trial':1,'y':{'purity':1,'yield':81.2}}"), "already has yield = 812, not 81.2");
  CHECK_CONTAINS(say(&t, "{'op':'tell','trial':1,'failed':'x'}"), "already done");
  CHECK(isnan(td_study_trial(t.study, 1)->outputs[1]));
  CHECK_CONTAINS(say(&t, "{'op':'tell','trial':1,'y':{'yield':81.2},'replace':true}"), "done");
  CHECK(td_study_trial(t.study, 1)->objective == 81.2);
}

TEST(serve, a_key_makes_a_new_trial_safe_to_repeat) {
  g_auto(Trying) t = trying(REACTION);
  for (int repeat = 0; repeat < 2; repeat++)
    CHECK_CONTAINS(say(&t, "{'op':'tell','x':{'t':30,'s':'oil'},'y':{'yield':1},'key':'k'}"), "'trial':1,");
  CHECK_CONTAINS(say(&t, "{'op':'tell','x':{'t':30,'s':'oil'},'y':{'yield':1}}"), "'trial':2,");
  CHECK_CONTAINS(say(&t, "{'op':'tell','x':{'t':40,'s':'oil'},'y':{'yield':1},'key':'k'}"), "has t = 30, not 40");
  CHECK_CONTAINS(say(&t, "{'op':'tell','x':{'t':99,'s':'oil'},'y':{'yield':1},'key':'j'}"), "error");
  CHECK_CONTAINS(say(&t, "{'op':'tell','x':{'t':50,'s':'oil'},'y':{'yield':1},'key':'j'}"), "'trial':3,");
}

TEST(serve, a_wrong_request_changes_nothing) {
  static const char *const cases[][2] = {
      {"", "not valid JSON"},
      {"[1]", "a request is an object"},
      {"{'op':'guess'}", "there is no op"},
      {"{'op':'ask','cuont':2}", "takes no key"},
      {"{'op':'ask','count':1e9}", "from 1 to 10000"},
      {"{'op':'ask','op':'ask'}", "duplicate"},
      {"{'op':'tell','trial':9,'y':{'yield':1}}", "there is no trial 9"},
      {"{'op':'tell','trial':1.5,'y':{'yield':1}}", "whole number"},
      {"{'op':'tell','trial':1}", "a tell needs"},
      {"{'op':'tell','y':{'yield':1}}", "number, or its inputs"},
      {"{'op':'tell','trial':1,'y':{'yeild':1}}", "Did you mean 'yield'"},
      {"{'op':'tell','trial':1,'y':{'yield':'1'}}", "must be a number"},
      {"{'op':'tell','trial':1,'y':{'yield':NaN}}", "not valid JSON"},
      {"{'op':'tell','trial':1,'y':{'yield':1e999}}", "not valid JSON"},
      {"{'op':'tell','trial':1,'y':{'c':[1]}}", "array of 2"},
      {"{'op':'tell','trial':1,'y':{'yield':1},'failed':'x'}", "cannot be given outputs"},
      {"{'op':'tell','trial':1,'y':{'yield':1},'notes':3}", "object of texts"},
      {"{'op':'tell','x':{'t':90,'s':'oil'},'y':{'yield':1}}", "from 20 to 80, not '90'"},
      {"{'op':'tell','x':{'t':30,'s':'gin'},'y':{'yield':1}}", "one of water, oil"},
      {"{'op':'tell','x':{'t':30},'y':{'yield':1}}", "input 's' has no value"},
      {"{'op':'predict','x':{'t':30,'s':'oil','u':1}}", "no input 'u'"},
  };
  g_auto(Trying) t = trying(REACTION);
  ask_one(&t);
  g_autofree char *before = g_strdup(say(&t, "{'op':'trials'}"));
  for (size_t index = 0; index < G_N_ELEMENTS(cases); index++) {
    const char *answer = say(&t, "%s", cases[index][0]);
    CHECK(g_str_has_prefix(answer, "{'error':"));
    CHECK_CONTAINS(answer, cases[index][1]);
  }
  CHECK_CONTAINS(say(&t, "{'op':'trials'}"), before);
}

TEST(serve, the_command_outlives_a_line_that_is_too_long_or_too_deep) {
  test_file("s.study", UNIT_SQUARE);
  g_auto(TestRun) run = test_shell("(head -c 17000000 /dev/zero; echo; head -c 100000 /dev/zero | tr '\\0' '['; echo;"
                                   " printf '{\"op\": \"ask\"}') | tidings serve s.study --db :memory:; ls");
  g_auto(GStrv) lines = g_strsplit(run.output, "\n", -1);
  REQUIRE(g_strv_length(lines) == 5, NULL);
  CHECK_CONTAINS(lines[0], "at most 16000000 bytes");
  CHECK_CONTAINS(lines[1], "depth");
  CHECK_CONTAINS(lines[2], "\"x\"");
  CHECK(g_str_equal(lines[3], "s.study"));
}
