/* What every surrogate must do. To test another, add a line at the end. */
#include "tests/plugins/surrogates.h"

#include <math.h>

enum { INPUTS = SAMPLE_INPUTS, OUTPUTS = SAMPLE_OUTPUTS, POINTS = SAMPLE_CANDIDATES, CELLS = POINTS * OUTPUTS };

typedef struct {
  double mean[POINTS][OUTPUTS];
  double variance[POINTS][OUTPUTS];
  double covariance[POINTS][OUTPUTS][OUTPUTS];
} Posterior;

/* Asks by candidate if there is a pool. */
static void predict_all(const Sample *sample, const TdSurrogate *surrogate, Posterior *posterior) {
  size_t candidates[POINTS];
  for (size_t point = 0; point < POINTS; point++)
    candidates[point] = point;
  TdPoints points = {POINTS, sample->points[0], NULL};
  if (sample->task.candidate_count)
    points = (TdPoints){POINTS, NULL, candidates};
  must_predict(surrogate, points,
               (TdPrediction){posterior->mean[0], posterior->variance[0], .covariance = posterior->covariance[0][0]});
}

static bool predict_alike(const Sample *sample, const TdSurrogate *left, const TdSurrogate *right) {
  Posterior first;
  Posterior second;
  predict_all(sample, left, &first);
  predict_all(sample, right, &second);
  return same_numbers(CELLS, first.mean[0], second.mean[0]) &&
         same_numbers(CELLS * OUTPUTS, first.covariance[0][0], second.covariance[0][0]);
}

static void copy_state(const TdSurrogate *from, TdSurrogate *to) {
  size_t count = 0;
  g_autofree double *state = td_surrogate_save(from, &count);
  CHECK(!td_surrogate_restore(to, count + 1, state));
  CHECK(td_surrogate_restore(to, count, state));
}

/* It beats the outputs' means, seldom misses by more than its sd and the data's noise allow, and its covariances are
 * covariances. */
static void learns(Sample *sample, const char *spec) {
  g_autoptr(TdSurrogate) surrogate = sample_surrogate(sample, spec, SAMPLE_ROWS);
  must_fit(surrogate, TD_FIT_FULL);
  CHECK(isfinite(td_surrogate_log_likelihood(surrogate)));
  Posterior posterior;
  predict_all(sample, surrogate, &posterior);
  size_t surprises = 0;
  double squares = 0;
  for (size_t point = 0; point < POINTS; point++) {
    for (size_t output = 0; output < OUTPUTS; output++) {
      double miss = posterior.mean[point][output] - sample->truth[point][output];
      double variance = posterior.variance[point][output];
      squares += miss * miss / CELLS;
      surprises += miss * miss > 9 * (variance + SAMPLE_NOISE * SAMPLE_NOISE);
      CHECK(variance >= 0 && variance == posterior.covariance[point][output][output]);
      for (size_t other = 0; other < output; other++) {
        double covariance = posterior.covariance[point][output][other];
        CHECK_CLOSE(covariance, posterior.covariance[point][other][output], 1e-12);
        CHECK(covariance * covariance <= variance * posterior.variance[point][other] * (1 + 1e-9));
      }
    }
  }
  CHECK(squares < 0.2 && surprises <= CELLS / 20);
}

/* With no rows, one row, a whole output missing, and then every value equal. */
static void bears_scant_data(Sample *sample, const char *spec) {
  g_autoptr(TdSurrogate) surrogate = sample_surrogate(sample, spec, 0);
  sample->task.priors = true;
  g_autoptr(TdSurrogate) searching = sample_surrogate(sample, spec, 0);
  for (size_t row = 0; row < 12; row++) {
    TdSurrogate *each[] = {surrogate, searching};
    for (size_t index = 0; index < 2; index++) {
      must_fit(each[index], TD_FIT_QUICK);
      Posterior posterior;
      predict_all(sample, each[index], &posterior);
      for (size_t output = 0; output < OUTPUTS; output++)
        CHECK(isfinite(posterior.mean[POINTS - 1][output]) && posterior.variance[POINTS - 1][output] >= 0);
      if (row)
        CHECK_CLOSE(posterior.mean[0][0], 5, 1e-3);
      td_surrogate_add(each[index], sample->points[row / 2], (double[]){5, NAN, row % 2 ? -1e9 : NAN});
    }
  }
}

/* Rows added one by one, amended, fantasised and dropped leave the bits that the final rows alone give. */
static void forgets_its_history(Sample *sample, const char *spec) {
  g_autoptr(TdSurrogate) worn = sample_surrogate(sample, spec, 10);
  must_fit(worn, TD_FIT_FULL);
  for (size_t row = 10; row < SAMPLE_ROWS; row++) {
    td_surrogate_add(worn, sample->points[row], row == 14 ? (double[]){NAN, 0, NAN} : sample->values[row]);
    must_condition(worn);
    if (row == 20)
      td_surrogate_amend(worn, 14, sample->values[14]);
    if (row % 4 == 0) {
      CHECK(td_surrogate_fantasize(worn, sample->points[POINTS - 1], NULL));
      CHECK(td_surrogate_fantasize(worn, sample->points[row], NULL));
      td_surrogate_truncate(worn, row + 1);
    }
    must_condition(worn);
    g_autoptr(TdSurrogate) fresh = sample_surrogate(sample, spec, row + 1);
    copy_state(worn, fresh);
    must_condition(fresh);
    CHECK(predict_alike(sample, worn, fresh) == (row < 14 || row >= 20));
  }
}

static void resumes_on_any_threads(Sample *sample, const char *spec) {
  sample->task.priors = true;
  g_autoptr(TdSurrogate) unbroken = sample_surrogate(sample, spec, 20);
  must_fit(unbroken, TD_FIT_FULL);
  sample->task.threads = 3;
  g_autoptr(TdSurrogate) resumed = sample_surrogate(sample, spec, SAMPLE_ROWS);
  copy_state(unbroken, resumed);
  for (size_t row = 20; row < SAMPLE_ROWS; row++)
    td_surrogate_add(unbroken, sample->points[row], sample->values[row]);
  for (TdFitEffort effort = TD_FIT_QUICK; effort <= TD_FIT_FULL; effort++) {
    must_fit(unbroken, effort);
    must_fit(resumed, effort);
    CHECK(predict_alike(sample, unbroken, resumed));
  }
}

static void takes_fantasies(Sample *sample, const char *spec) {
  g_autoptr(TdSurrogate) surrogate = sample_surrogate(sample, spec, SAMPLE_ROWS);
  must_fit(surrogate, TD_FIT_FULL);
  Posterior before;
  Posterior after;
  predict_all(sample, surrogate, &before);
  CHECK(td_surrogate_fantasize(surrogate, sample->points[POINTS - 1], NULL));
  predict_all(sample, surrogate, &after);
  for (size_t output = 0; output < OUTPUTS; output++) {
    CHECK(after.variance[POINTS - 1][output] < before.variance[POINTS - 1][output]);
    CHECK_CLOSE(after.mean[POINTS - 1][output], before.mean[POINTS - 1][output], 1e-7);
  }
}

/* A point's prediction does not depend on its batch, and hardly on whether it is named as a candidate. */
static void predicts_points_alone(Sample *sample, const char *spec) {
  g_autoptr(TdSurrogate) surrogate = sample_surrogate(sample, spec, SAMPLE_ROWS);
  must_fit(surrogate, TD_FIT_FULL);
  Posterior all;
  predict_all(sample, surrogate, &all);
  double tolerance = sample->task.candidate_count ? 1e-9 : 0;
  for (size_t point = 0; point < POINTS; point++) {
    double mean[OUTPUTS];
    double variance[OUTPUTS];
    must_predict(surrogate, (TdPoints){1, sample->points[point], NULL}, (TdPrediction){mean, .variance = variance});
    for (size_t output = 0; output < OUTPUTS; output++) {
      CHECK_CLOSE(mean[output], all.mean[point][output], tolerance);
      CHECK_CLOSE(variance[output], all.variance[point][output], tolerance);
    }
  }
}

static void has_true_gradients(Sample *sample, const char *spec) {
  g_autoptr(TdSurrogate) surrogate = sample_surrogate(sample, spec, 12);
  must_condition(surrogate);
  if (!td_surrogate_type(surrogate)->gradients) {
    TdPrediction prediction = {(double[OUTPUTS]){0}, .mean_gradient = (double[OUTPUTS * INPUTS]){0}};
    CHECK(!td_surrogate_predict(surrogate, &(TdPoints){1, sample->points[0], NULL}, &prediction, NULL));
    return;
  }
  const double step = 1e-5;
  enum { PAIRS = OUTPUTS * OUTPUTS };
  double mean[2][OUTPUTS];
  double covariance[2][PAIRS];
  double by_mean[OUTPUTS][INPUTS];
  double by_covariance[PAIRS][INPUTS];
  for (size_t point = 10; point < 20; point++) {
    const double *x = sample->points[point];
    must_predict(surrogate, (TdPoints){1, x, NULL},
                 (TdPrediction){mean[0], NULL, covariance[0], by_mean[0], NULL, by_covariance[0]});
    for (size_t input = 0; input < INPUTS; input++) {
      double moved[2][INPUTS] = {{x[0], x[1]}, {x[0], x[1]}};
      moved[0][input] += step;
      moved[1][input] -= step;
      must_predict(surrogate, (TdPoints){2, moved[0], NULL}, (TdPrediction){mean[0], .covariance = covariance[0]});
      for (size_t output = 0; output < OUTPUTS; output++)
        CHECK_CLOSE(by_mean[output][input], (mean[0][output] - mean[1][output]) / (2 * step), 1e-6);
      for (size_t pair = 0; pair < PAIRS; pair++)
        CHECK_CLOSE(by_covariance[pair][input], (covariance[0][pair] - covariance[1][pair]) / (2 * step), 1e-6);
    }
  }
}

/* Draws have the predicted moments, and are joint: a point that is named twice gets one value. */
static void draws_jointly(Sample *sample, const char *spec) {
  enum { DRAWS = 1500, POINT = POINTS - 1 };
  g_autoptr(TdSurrogate) surrogate = sample_surrogate(sample, spec, 6);
  must_condition(surrogate);
  if (!td_surrogate_type(surrogate)->draw) {
    CHECK(!td_surrogate_draw(surrogate, &(TdPoints){1, sample->points[0], NULL}, 0, (double[OUTPUTS]){0}, NULL));
    return;
  }
  Posterior posterior;
  predict_all(sample, surrogate, &posterior);
  const double *x = sample->points[POINT];
  double points[3][INPUTS] = {{x[0], x[1]}, {sample->points[7][0], sample->points[7][1]}, {x[0], x[1]}};
  double products[OUTPUTS][OUTPUTS] = {{0}};
  double worst_gap = 0;
  for (size_t draw = 0; draw < DRAWS; draw++) {
    double values[3][OUTPUTS];
    REQUIRE(td_surrogate_draw(surrogate, &(TdPoints){3, points[0], NULL}, draw, values[0], NULL), NULL);
    for (size_t output = 0; output < OUTPUTS; output++) {
      worst_gap = fmax(worst_gap, fabs(values[0][output] - values[2][output]));
      for (size_t other = 0; other < OUTPUTS; other++)
        products[output][other] += (values[2][output] - posterior.mean[POINT][output]) *
                                   (values[2][other] - posterior.mean[POINT][other]) / DRAWS;
    }
  }
  CHECK(worst_gap < 1e-3);
  for (size_t output = 0; output < OUTPUTS; output++)
    for (size_t other = 0; other < OUTPUTS; other++)
      CHECK(fabs(products[output][other] - posterior.covariance[POINT][output][other]) <
            0.15 * sqrt(posterior.variance[POINT][output] * posterior.variance[POINT][other]));
}

/* Outputs times 1e9, times 1e-9 and plus 1e9 give the same fit in other units. */
static void ignores_units(Sample *sample, const char *spec) {
  const double scales[OUTPUTS] = {1e9, 1e-9, 1};
  const double shifts[OUTPUTS] = {0, 0, 1e9};
  Posterior posteriors[2];
  for (size_t turn = 0; turn < 2; turn++) {
    g_autoptr(TdSurrogate) surrogate = sample_surrogate(sample, spec, SAMPLE_ROWS);
    must_fit(surrogate, TD_FIT_FULL);
    predict_all(sample, surrogate, &posteriors[turn]);
    for (size_t row = 0; row < SAMPLE_ROWS; row++)
      for (size_t output = 0; output < OUTPUTS; output++)
        sample->values[row][output] = scales[output] * sample->values[row][output] + shifts[output];
  }
  for (size_t point = SAMPLE_ROWS; point < POINTS; point++) {
    for (size_t output = 0; output < OUTPUTS; output++) {
      double sd = sqrt(posteriors[0].variance[point][output]);
      double mean = (posteriors[1].mean[point][output] - shifts[output]) / scales[output];
      CHECK(fabs(mean - posteriors[0].mean[point][output]) < 0.05 * sd);
      CHECK_CLOSE(sqrt(posteriors[1].variance[point][output]) / scales[output] / sd, 1, 0.05);
    }
  }
}

static void check_with_and_without_pool(void (*check)(Sample *sample, const char *spec), const char *spec) {
  for (int pool = 0; pool < 2; pool++) {
    g_autoptr(Sample) sample = sample_new(pool);
    check(sample, spec);
  }
}

#define CONFORMS(suite, check, spec)                                                                                   \
  TEST(suite, check) {                                                                                                 \
    check_with_and_without_pool(check, spec);                                                                          \
  }

#define CONFORMANCE_BUT_FANTASIES(suite, spec)                                                                         \
  CONFORMS(suite, learns, spec)                                                                                        \
  CONFORMS(suite, bears_scant_data, spec)                                                                              \
  CONFORMS(suite, forgets_its_history, spec)                                                                           \
  CONFORMS(suite, resumes_on_any_threads, spec)                                                                        \
  CONFORMS(suite, predicts_points_alone, spec)                                                                         \
  CONFORMS(suite, has_true_gradients, spec)                                                                            \
  CONFORMS(suite, draws_jointly, spec)                                                                                 \
  CONFORMS(suite, ignores_units, spec)

#define CONFORMANCE(suite, spec) CONFORMANCE_BUT_FANTASIES(suite, spec) CONFORMS(suite, takes_fantasies, spec)

CONFORMANCE(conformance_gp, "gp")
CONFORMANCE(conformance_gp_exact, "gp(kernel = matern32, noise = none)")
CONFORMANCE(conformance_dense_lmc, "dense_lmc(latents = 2, kernel = matern52)")
CONFORMANCE_BUT_FANTASIES(conformance_chain, "chain(Q = 2)")

/* Without a pool, a fantasy is a new site that reroutes the chain, so the means do move. */
TEST(conformance_chain, takes_fantasies) {
  g_autoptr(Sample) sample = sample_new(true);
  takes_fantasies(sample, "chain(Q = 2)");
}
