#include "tests/plugins/surrogates.h"

#include <math.h>

enum { SAMPLES = 8 };

static TdAcquisition *make(TdHost *host, const char *spec) {
  g_autoptr(GError) error = NULL;
  TdAcquisition *acquisition = td_acquisition_new(host, spec, &error);
  REQUIRE(acquisition, error);
  return acquisition;
}

/* x is the mean and the variance; the best is 1. */
static double score_gaussian(const double *x, double *gradient, void *acquisition) {
  double score = 0;
  TdBeliefs beliefs = {1, &x[0], &x[1], .best = 1, .resolution = 1e-9};
  td_acquisition_score(acquisition, &beliefs, &(TdScores){&score, &gradient[0], &gradient[1], NULL});
  return score;
}

static double score_samples(const double *x, double *gradient, void *acquisition) {
  double score = 0;
  TdBeliefs beliefs = {1, .sample_count = SAMPLES, .samples = x, .best = 1, .resolution = 0.05};
  td_acquisition_score(acquisition, &beliefs, &(TdScores){&score, .by_samples = gradient});
  return score;
}

TEST(acquisitions, derivatives_match_differences) {
  g_autoptr(TdHost) host = td_host_new();
  const char *const specs[] = {"logei", "ucb(beta = 1.5)", "variance", "thompson"};
  const double means[] = {3, 0.9, -2, -40};
  for (size_t index = 0; index < G_N_ELEMENTS(specs); index++) {
    g_autoptr(TdAcquisition) acquisition = make(host, specs[index]);
    for (size_t place = 0; place < G_N_ELEMENTS(means); place++) {
      check_gradient(score_gaussian, acquisition, 2, (double[]){means[place], 0.7});
      double samples[SAMPLES];
      for (int sample = 0; sample < SAMPLES; sample++)
        samples[sample] = means[place] + sin(3.0 * sample);
      check_gradient(score_samples, acquisition, SAMPLES, samples);
    }
  }
}

TEST(acquisitions, logei_is_the_log_of_the_mean_improvement) {
  enum { MANY = 20000 };
  g_autoptr(TdHost) host = td_host_new();
  g_autoptr(TdAcquisition) logei = make(host, "logei");
  g_autofree double *samples = g_new(double, MANY);
  double improvement = 0;
  for (int sample = 0; sample < MANY; sample++) {
    samples[sample] = 0.2 + 2 * td_normal_quantile((sample + 0.5) / MANY);
    improvement += fmax(samples[sample] - 1, 0) / MANY;
  }
  double gradient[2];
  CHECK_CLOSE(score_gaussian((double[]){0.2, 4}, gradient, logei), log(improvement), 1e-4);
  double score = 0;
  td_acquisition_score(logei, &(TdBeliefs){1, .sample_count = MANY, .samples = samples, .best = 1, .resolution = 1e-6},
                       &(TdScores){.score = &score});
  CHECK_CLOSE(score, log(improvement), 1e-9);
}

TEST(acquisitions, logei_still_ranks_far_into_the_tail) {
  g_autoptr(TdHost) host = td_host_new();
  g_autoptr(TdAcquisition) logei = make(host, "logei");
  double last = INFINITY;
  double gradient[2];
  for (int power = 0; power < 60; power++) {
    double score = score_gaussian((double[]){-pow(10, power), 1}, gradient, logei);
    CHECK(isfinite(score) && score < last && gradient[0] > 0 && gradient[1] > 0);
    last = score;
  }
  CHECK(isfinite(score_gaussian((double[]){0, 0}, gradient, logei)) && isfinite(gradient[0] + gradient[1]));
  CHECK_CLOSE(score_gaussian((double[]){3, 0}, gradient, logei), log(2), 1e-12);
}

TEST(acquisitions, each_asks_for_its_beliefs) {
  g_autoptr(TdHost) host = td_host_new();
  g_autoptr(TdAcquisition) full = make(host, "ucb");
  g_autoptr(TdAcquisition) diagonal = make(host, "ucb(covariance = diagonal, beta = 3)");
  g_autoptr(TdAcquisition) thompson = make(host, "thompson");
  g_autoptr(TdAcquisition) random = make(host, "random");
  CHECK(td_acquisition_needs(full) == TD_BELIEF_FULL && td_acquisition_needs(diagonal) == TD_BELIEF_DIAGONAL);
  CHECK(td_acquisition_needs(thompson) == TD_BELIEF_DRAW && td_acquisition_needs(random) == TD_BELIEF_NONE);
  double gradient[2];
  CHECK(score_gaussian((double[]){1, 4}, gradient, full) == 5 &&
        score_gaussian((double[]){1, 4}, gradient, diagonal) == 7);
  double scores[3][2];
  for (size_t turn = 0; turn < 3; turn++)
    td_acquisition_score(random, &(TdBeliefs){2, .seed = turn / 2}, &(TdScores){.score = scores[turn]});
  CHECK(same_numbers(2, scores[0], scores[1]) && scores[0][0] != scores[0][1] && scores[0][0] != scores[2][0]);
}
