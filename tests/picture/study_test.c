#include "tests/picture/figure.h"

#include <math.h>

typedef double (*Function)(const double *point);

static double bowl(const double *point) {
  return pow(point[0] - 0.3, 2);
}

/* Over the unit cube, the inputs cause 0%, 90% and 10% of its variance. */
static double slope(const double *point) {
  return 3 * point[1] + point[2];
}

static const TdTrial *ask(TdStudy *study) {
  g_autoptr(GError) error = NULL;
  const TdTrial *trial = NULL;
  size_t made = 0;
  REQUIRE(td_study_ask(study, 1, &trial, &made, &error) && made == 1, error);
  return trial;
}

static TdStudy *run_study(TdHost *host, const char *text, Function function, int trials) {
  g_autoptr(GError) error = NULL;
  TdStudy *study = td_study_parse(host, "test.study", text, NULL, &error);
  REQUIRE(study, error);
  for (int index = 0; index < trials; index++) {
    const TdTrial *trial = ask(study);
    TdResult result = {.trial = trial->number, .outputs = &(double){function(trial->point)}};
    REQUIRE(td_study_tell(study, 1, &result, NULL, &error), error);
  }
  return study;
}

TEST(study_pictures, progress_follows_only_feasible_trials) {
  g_autoptr(TdHost) host = td_host_new();
  g_autoptr(TdStudy) study = run_study(host, "input x in 0..1\noutput y\nmaximize y\nrequire y <= 5", NULL, 0);
  const TdResult results[] = {{.point = (double[]){0.1}, .outputs = (double[]){2}},
                              {.point = (double[]){0.2}, .outputs = (double[]){9}},
                              {.point = (double[]){0.3}, .failure = "broke"},
                              {.point = (double[]){0.4}, .outputs = (double[]){4}}};
  REQUIRE(td_study_tell(study, 4, results, NULL, NULL), NULL);
  g_autoptr(TdPlot) plot = td_plot_progress(study);
  const double *best = find_layer(plot, 0, TD_MARK_STEPS, NULL)->y;
  CHECK(best[0] == 2 && best[1] == 2 && best[2] == 2 && best[3] == 4);
  CHECK(find_layer(plot, 0, TD_MARK_POINTS, "misses")->y[1] == 9);
  CHECK(find_layer(plot, 0, TD_MARK_POINTS, "failed")->x[0] == 3);
  CHECK(find_layer(plot, 0, TD_MARK_POINTS, "best trial")->x[0] == 4);
}

TEST(study_pictures, effects_and_validation_recover_a_known_function) {
  g_autoptr(TdHost) host = td_host_new();
  g_autoptr(TdStudy) study = run_study(host, "input a, b, c in 0..1\noutput y\nminimize y\ninitial 30", slope, 30);
  g_autoptr(GError) error = NULL;
  g_autoptr(TdPlot) effects = td_plot_effects(study, &error);
  REQUIRE(effects, error);
  static const char *const titles[] = {"b: 90%", "c: 10%", "a: 0%"};
  for (size_t panel = 0; panel < G_N_ELEMENTS(titles); panel++)
    CHECK_CONTAINS(td_plot_figure(effects)->panels[panel].title, titles[panel]);
  const TdLayer *curve = find_layer(effects, 0, TD_MARK_LINE, NULL);
  CHECK_CLOSE(curve->y[curve->count - 1] - curve->y[0], 3, 0.01);
  g_autoptr(TdPlot) validation = td_plot_validation(study, &error);
  REQUIRE(validation, error);
  CHECK(td_plot_figure(validation)->panel_count == 1);
  CHECK_CONTAINS(td_plot_figure(validation)->panels[0].title, "y: R² 1.00");
}

TEST(study_pictures, a_step_shows_the_acquisition_that_chose_it_and_changes_nothing) {
  g_autoptr(TdHost) host = td_host_new();
  const char *text = "input x in 0..1\noutput y\nminimize y\nacquisition ucb";
  g_autoptr(TdStudy) study = run_study(host, text, bowl, 6);
  g_autoptr(TdStudy) twin = run_study(host, text, bowl, 6);
  const TdTrial *next = ask(study);
  g_autoptr(GError) error = NULL;
  g_autoptr(TdPlot) plot = td_plot_step(study, next->point, &error);
  REQUIRE(plot, error);
  CHECK(td_plot_figure(plot)->panel_count == 3 && !td_plot_figure(plot)->title);
  const TdLayer *scores = find_layer(plot, 1, TD_MARK_LINE, NULL);
  size_t peak = 0;
  for (size_t index = 0; index < scores->count; index++)
    peak = scores->y[index] > scores->y[peak] ? index : peak;
  CHECK_CLOSE(scores->x[peak], next->point[0], 0.005);
  ask(twin);
  CHECK(ask(study)->point[0] == ask(twin)->point[0]);
}

TEST(study_pictures, the_report_stands_alone_and_text_stays_text) {
  test_file("a.study", "input `<i>x` in 0..1\ninput s in {\"<script>\", \"b\"}\noutput y\nmaximize y\n");
  test_file("old.csv", "<i>x,s,y\n0.1,<script>,3\n0.5,b,1\n0.7,b,2\n0.9,<script>,1.5\n");
  g_auto(TestRun) empty =
      test_shell("tidings report a.study -o - && tidings ask a.study --plot first.png --db :memory:");
  CHECK(empty.status == 0);
  CHECK_CONTAINS(empty.output, "No trial is done yet");
  g_auto(TestRun) run = test_shell("tidings tell a.study old.csv >&2 && tidings ask a.study --plot step.svg >&2 && "
                                   "test -s step.svg && tidings report a.study && cat a.html");
  CHECK(run.status == 0);
  CHECK_CONTAINS(run.output, "The best is trial 1");
  CHECK_CONTAINS(run.output, "<td>&lt;script&gt;</td>");
  CHECK_CONTAINS(run.output, "alt=\"Predicted against observed\" src=\"data:image/svg+xml;base64,");
  CHECK(!strstr(run.output, "<script") && !strstr(run.output, "<i>") && !strstr(run.output, "http:"));
}

TEST(study_pictures, a_bad_picture_name_is_refused_before_a_trial_is_made) {
  test_file("a.study", "input x in 0..1\noutput y\nmaximize y\n");
  g_auto(TestRun) format = test_shell("tidings ask a.study --plot step.jpg");
  CHECK(format.status == 2);
  g_auto(TestRun) folder = test_shell("tidings ask a.study --plot none/step.png; ls");
  CHECK_CONTAINS(folder.errors, "none/step.png");
  CHECK(g_str_equal(folder.output, "a.study\n"));
}
