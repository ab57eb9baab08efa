/* The search on problems whose answers are known, and on the inputs that break other optimisers. */
#include "tests/study/studies.h"

static bool flat(G_GNUC_UNUSED const double *point, double *outputs) {
  outputs[0] = 5;
  return true;
}

TEST(search, equal_outputs_give_new_points) {
  g_auto(Trying) t = trying(UNIT_SQUARE);
  run_trials(&t, flat, 25);
  CHECK(least_distance(&t, 1) > 0.02);
}

static double gain, offset;

static bool scaled_bowl(const double *point, double *outputs) {
  bowl(point, outputs);
  outputs[0] = gain * outputs[0] + offset;
  return true;
}

TEST(search, the_outputs_scale_and_offset_do_not_matter) {
  static const double scales[][2] = {{1, 0}, {1e9, 0}, {1e-9, 0}, {1, 1e9}};
  double plain_sd = 0;
  for (size_t index = 0; index < G_N_ELEMENTS(scales); index++) {
    gain = scales[index][0];
    offset = scales[index][1];
    g_auto(Trying) t = trying(UNIT_SQUARE);
    run_trials(&t, scaled_bowl, 5);
    double sd = 0;
    CHECK(td_study_predict(t.study, 1, (double[]){0.5, 0.5}, &(TdStudyPrediction){.sds = &sd}, NULL));
    plain_sd = index == 0 ? sd : plain_sd;
    CHECK_CLOSE(sd / gain / plain_sd, 1, 1e-3);
    run_trials(&t, scaled_bowl, 20);
    CHECK((best_objective(&t) - offset) / gain < 1e-5);
  }
}

TEST(search, one_point_told_sixty_times_shows_the_noise) {
  for (int noisy = 0; noisy <= 1; noisy++) {
    g_auto(Trying) t = trying(UNIT_SQUARE);
    for (int index = 0; index < 60; index++)
      tell_one(&t, &(TdResult){.point = (double[]){0.5, 0.5}, .outputs = &(double){3 + noisy * (index % 2 - 0.5)}});
    double mean = 0;
    double sd = 0;
    CHECK(td_study_predict(t.study, 1, (double[]){0.5, 0.5}, &(TdStudyPrediction){.means = &mean, .sds = &sd}, NULL));
    CHECK_CLOSE(mean, 3, 1e-3);
    CHECK(noisy ? sd > 0.02 && sd < 0.1 : sd < 0.005); /* With noise, the mean of 60 has an sd of 0.065. */
    const TdTrial *trial = ask_one(&t);
    CHECK(hypot(trial->point[0] - 0.5, trial->point[1] - 0.5) > 0.01);
  }
}

static bool slope(const double *point, double *outputs) {
  outputs[0] = point[0];
  return true;
}

TEST(search, an_optimum_on_the_edge_is_found_and_never_repeated) {
  g_auto(Trying) t = trying("input x in 0..1\noutput y\nminimize y\n");
  tell_one(&t, &(TdResult){.point = &(double){0.25}, .outputs = &(double){0.25}});
  tell_one(&t, &(TdResult){.point = &(double){0.25 + 1e-16}, .outputs = &(double){0.25}});
  run_trials(&t, slope, 100);
  CHECK(best_objective(&t) == 0);
  CHECK(least_distance(&t, 1) > 0);
}

TEST(search, three_categories_give_three_answers) {
  g_auto(Trying) t = trying("input c in {\"a\", \"b\", \"c\"}\noutput y\nminimize y\n");
  for (int index = 0; index < 3; index++)
    ask_one(&t);
  CHECK(least_distance(&t, 1) == 1);
  CHECK_CONTAINS(say(&t, "{'op':'ask'}"), "{'exhausted':true}");
  say(&t, "{'op':'tell','trial':2,'cancel':true}");
  CHECK(ask_one(&t)->point[0] == td_study_trial(t.study, 2)->point[0]);
}

TEST(search, a_large_finite_space_is_exhausted_exactly) {
  g_auto(Trying) t = trying("input a, b, c in 0..99 integer\nrequire a + b + c == 3\noutput y\nminimize y\n");
  run_trials(&t, slope, 10);
  CHECK(least_distance(&t, 1) > 1);
  CHECK_CONTAINS(say(&t, "{'op':'ask'}"), "exhausted");
}

TEST(search, pending_trials_spread_out_and_may_be_told_in_any_order) {
  g_auto(Trying) t = trying(UNIT_SQUARE);
  run_trials(&t, bowl, 10);
  double before = best_objective(&t);
  for (int index = 0; index < 4; index++)
    ask_one(&t);
  CHECK(least_distance(&t, 11) > 0.005);
  for (size_t number = 14; number >= 11; number--) {
    double y = 0;
    bowl(td_study_trial(t.study, number)->point, &y);
    tell_one(&t, &(TdResult){number, .outputs = &y});
  }
  CHECK(best_objective(&t) < before);
}

/* The slope leads into the part that fails. */
static bool fragile(const double *point, double *outputs) {
  outputs[0] = pow(point[0] - 0.5, 2) + pow(point[1] - 0.7, 2) - 0.1 * point[0];
  return point[0] < 0.6;
}

TEST(search, a_part_that_fails_is_seldom_tried_again) {
  size_t failures = 0;
  for (int seed = 0; seed < 4; seed++) {
    g_autofree char *text = g_strdup_printf(UNIT_SQUARE "seed %d\n", seed);
    g_auto(Trying) t = trying(text);
    run_trials(&t, fragile, 40);
    for (size_t number = 11; number <= 40; number++) {
      const TdTrial *trial = td_study_trial(t.study, number);
      failures += trial->state == TD_TRIAL_FAILED;
      CHECK(isnan(trial->outputs[0]) == (trial->state == TD_TRIAL_FAILED));
    }
    CHECK_CLOSE(best_objective(&t), -0.0525, 1e-3);
  }
  CHECK(failures <= 4 * 30 / 8); /* Random points would fail 4 times in 10. */
}

TEST(search, suggestions_lie_in_bounds_and_their_text_is_accepted_back) {
  g_auto(Trying) t = trying("input r in 1e-4..0.2 log\ninput n in 1..15 integer\ninput fixed in 1..1\n"
                            "input far in 1e9..1e9 + 1\noutput y\nmaximize y\n");
  for (size_t number = 1; number <= 30; number++) {
    g_autofree char *answer = g_strdup(say(&t, "{'op':'ask'}"));
    const double *point = td_study_trial(t.study, number)->point;
    CHECK(point[0] >= 1e-4 && point[0] <= 0.2 && point[1] == round(point[1]) && point[2] == 1);
    CHECK(point[1] >= 1 && point[1] <= 15 && point[3] >= 1e9 && point[3] <= 1e9 + 1);
    g_autofree char *y = td_input_text(td_study_space(t.study)->inputs, log(point[0]) - point[1]);
    CHECK_CONTAINS(say(&t, "{'op':'tell','y':{'y':%s},%s", y, answer + 1), "done");
  }
  CHECK_CLOSE(best_objective(&t), log(0.2) - 1, 1e-12);
}

TEST(search, old_trials_are_used) {
  g_auto(Trying) t = trying(UNIT_SQUARE);
  for (int index = 0; index < 15; index++) {
    double point[] = {index / 14.0, fmod(0.618 * index, 1)};
    double y = 0;
    bowl(point, &y);
    tell_one(&t, &(TdResult){.point = point, .outputs = &y});
  }
  const double *next = ask_one(&t)->point;
  CHECK(hypot(next[0] - 0.3, next[1] - 0.7) < 0.1 && least_distance(&t, 1) > 0);
}

TEST(search, requirements_on_inputs_are_never_broken) {
  g_auto(Trying) t = trying(UNIT_SQUARE "input c, d, e, f, g in 0..1\nrequire a + b + c + d + e + f + g <= 0.7\n");
  run_trials(&t, bowl, 45);
  for (size_t number = 1; number <= 45; number++)
    CHECK(td_study_trial(t.study, number)->feasible);
  CHECK_CLOSE(best_objective(&t), 0.06, 3e-3); /* At a = 0.1, b = 0.6. */
}

static bool cliff(const double *point, double *outputs) {
  bowl(point, outputs);
  outputs[0] = point[0] > 0.7 ? 1e30 : outputs[0];
  return true;
}

TEST(search, a_huge_penalty_does_not_hide_the_rest) {
  g_auto(Trying) t = trying(UNIT_SQUARE);
  run_trials(&t, cliff, 36);
  CHECK(best_objective(&t) < 1e-5);
}

static bool disc(const double *point, double *outputs) {
  outputs[0] = hypot(point[0] - 0.7, point[1] - 0.7);
  return true;
}

TEST(search, a_known_objective_is_pushed_to_a_modelled_requirement) {
  g_auto(Trying) t = trying("input a, b in 0..1\noutput r\nminimize a + b\nrequire r <= 0.1\n");
  run_trials(&t, disc, 35);
  CHECK_CLOSE(best_objective(&t), 1.4 - 0.1 * G_SQRT2, 1e-3);
}

/* The yield goes on rising beyond the limit on purity, so the best point lies on it. */
static bool impure(const double *point, double *outputs) {
  outputs[0] = exp(-2 * pow(point[0] - 0.8, 2) - 3 * pow(point[1] - 0.6, 2));
  outputs[1] = 1 - 0.2 * point[0] * point[0] - 0.1 * point[1] * point[1];
  return true;
}

TEST(search, late_trials_seldom_break_a_requirement_that_is_well_known) {
  size_t breaches = 0;
  for (int seed = 0; seed < 6; seed++) {
    g_autofree char *text =
        g_strdup_printf("input a, b in 0..1\noutput y, purity\nmaximize y\nrequire purity >= 0.9\nseed %d\n", seed);
    g_auto(Trying) t = trying(text);
    run_trials(&t, impure, 40);
    for (size_t number = 26; number <= 40; number++)
      breaches += td_study_trial(t.study, number)->outputs[1] < 0.9 - 1e-6;
  }
  CHECK(breaches <= 6 * 15 / 20);
}

static bool decay(const double *point, double *outputs) {
  for (int time = 0; time < 3; time++)
    outputs[time] = point[0] * exp(-point[1] * time);
  return true;
}

TEST(search, a_misfit_of_several_outputs_is_solved_in_few_trials) {
  g_auto(Trying) t = trying("input a, k in 0..3\noutput c[3]\nminimize sum((c - 2 * exp(-0.5 * [0, 1, 2]))^2)\n");
  run_trials(&t, decay, 16);
  CHECK(best_objective(&t) < 1e-5);
}

static bool mixed(const double *point, double *outputs) {
  outputs[0] = (point[0] != 2) + pow(point[1] - 37, 2) / 400 + fabs(log2(point[2] / 32)) / 2 + pow(point[3] - 0.2, 2);
  return true;
}

TEST(search, discrete_inputs_reach_their_best_values) {
  g_auto(Trying) t = trying("input c in {\"p\", \"q\", \"r\", \"s\"}\ninput n in 1..100 integer\n"
                            "input size in {8, 16, 32, 64} log\ninput x in 0..1\noutput y\nminimize y\n");
  run_trials(&t, mixed, 50);
  CHECK(best_objective(&t) < 1e-3);
}

TEST(search, every_method_beats_its_first_trials) {
  static const char *const methods[] = {"acquisition ucb(beta = 2)", "acquisition thompson",
                                        "surrogate dense_lmc",       "surrogate gp(noise = 1e-6, kernel = matern32)",
                                        "acquisition random",        "acquisition variance"};
  for (size_t index = 0; index < G_N_ELEMENTS(methods); index++) {
    g_auto(Trying) t = trying(UNIT_SQUARE);
    REQUIRE(td_study_configure(t.study, methods[index], NULL), NULL);
    run_trials(&t, bowl, 20);
    CHECK(best_objective(&t) < (index < 4 ? 2e-3 : 0.1));
    CHECK(least_distance(&t, 1) > 0);
  }
}

TEST(search, neither_threads_nor_predictions_change_the_trials) {
  g_auto(Trying) one = trying(UNIT_SQUARE);
  g_auto(Trying) other = trying(UNIT_SQUARE);
  td_host_set_threads(other.host, 3);
  for (size_t number = 1; number <= 70; number++) {
    run_trials(&one, bowl, 1);
    run_trials(&other, bowl, 1);
    if (number % 10 == 0)
      CHECK_CONTAINS(say(&other, "{'op':'predict','x':{'a':0.1,'b':0.2}}"), "mean");
    CHECK(td_study_trial(one.study, number)->objective == td_study_trial(other.study, number)->objective);
  }
}
