#include "study/learner.h"
#include "study/standing.h"
#include "study/study.h"
#include "tests/study/studies.h"

static bool waves(const double *point, double *outputs) {
  outputs[0] = 2 + sin(5 * point[0]) * cos(log(point[1]));
  outputs[1] = 3 + cos(7 * point[0]) + sin(3 * point[1]);
  return true;
}

/* Every term of the score at once, for a linear and a sampled objective. */
TEST(score, the_gradient_matches_differences) {
  static const char *const objectives[] = {"2 * p - q + a * b", "p * q / (1 + b)"};
  for (size_t index = 0; index < G_N_ELEMENTS(objectives); index++) {
    g_autofree char *text = g_strdup_printf("input a in 0..2\ninput b in 0.1..3 log\noutput p, q\nmaximize %s\n"
                                            "require q >= 3\nrequire p * p <= 7\nrequire a + b <= 4.5\ninitial 9\n",
                                            objectives[index]);
    g_auto(Trying) t = trying(text);
    run_trials(&t, waves, 9);
    const TdPlan *plan = t.study->plan;
    g_auto(TdTrialRows) rows = td_trial_rows_of_done(t.study->ledger, true);
    g_auto(TdLearner) outputs = {.forecast = td_forecast_new(plan, plan->method.surrogate, NULL, NULL)};
    g_auto(TdTrialRows) labels = td_trial_rows_new(&plan->space, rows.count, 1);
    for (size_t row = 0; row < rows.count; row++)
      td_trial_rows_add(&labels, rows.records[row], &(double){row % 3 ? 1 : -1});
    g_auto(TdLearner) success = {.forecast = td_forecast_new_single(plan, "success", NULL)};
    REQUIRE(td_learner_learn(&outputs, &rows, NULL) && td_learner_learn(&success, &labels, NULL), NULL);
    g_autoptr(TdAcquisition) acquisition = td_acquisition_new(t.host, "logei", NULL);
    g_auto(TdRegion) region = td_region_whole(&plan->space);
    TdOutlook outlook = {outputs.forecast,
                         success.forecast,
                         acquisition,
                         &region,
                         .best = 2,
                         .spread = 1,
                         .resolution = 0.05,
                         .pending_count = 1,
                         .pending = (double[]){0.75, 0.52},
                         .inward = 0.3,
                         .least_success = -5};
    g_autoptr(TdScorer) scorer = td_scorer_new(&outlook);
    double gradient[2];
    double unused[2];
    const double step = 1e-5;
    td_scorer_slope(scorer, (double[]){0.7, 0.5}, gradient);
    double by_a = td_scorer_slope(scorer, (double[]){0.7 + step, 0.5}, unused) -
                  td_scorer_slope(scorer, (double[]){0.7 - step, 0.5}, unused);
    double by_log_b = td_scorer_slope(scorer, (double[]){0.7, 0.5 * exp(step)}, unused) -
                      td_scorer_slope(scorer, (double[]){0.7, 0.5 * exp(-step)}, unused);
    CHECK_CLOSE(gradient[0], by_a / (2 * step), 1e-5);
    CHECK_CLOSE(gradient[1], by_log_b / (2 * step), 1e-5);
  }
}

/* One exact observation at 0 of a GP with known hyperparameters: at distance 1 the mean is k y, the variance 1 - k². */
TEST(score, predictions_match_the_closed_form) {
  g_auto(Trying) t =
      trying("input x in 0..5\noutput p, q\nminimize p^2\n"
             "surrogate gp(kernel = squared_exponential, length = 1, variance = 1, mean = 0, noise = none)\n");
  tell_one(&t, &(TdResult){.point = &(double){0}, .outputs = (double[]){2, NAN}});
  double means[2];
  double sds[2];
  double objective = 0;
  REQUIRE(td_study_predict(t.study, 1, &(double){1}, &(TdStudyPrediction){means, sds, &objective, NULL}, NULL), NULL);
  double k = exp(-0.5);
  CHECK_CLOSE(means[0], 2 * k, 1e-9);
  CHECK_CLOSE(sds[0], sqrt(1 - k * k), 1e-9);
  CHECK_CLOSE(objective, 4 * k * k + 1 - k * k, 1e-9); /* E p² = mean² + variance */
  CHECK(isnan(means[1]) && isnan(sds[1]));
}
