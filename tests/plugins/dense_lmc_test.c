#include "plugins/dense_lmc/likelihood.h"

#include "study/spec.h"
#include "tests/plugins/surrogates.h"
#include <math.h>

#define GIVEN_W "W = [[1, 0], [2.5, -1], [0.2, 0.7]]"

TEST(dense_lmc, likelihood_gradient_matches_differences) {
  const char *const specs[] = {"dense_lmc", "dense_lmc(kernel = matern52, variance = [2, 0.5])",
                               "dense_lmc(kernel = squared_exponential, " GIVEN_W ")",
                               "dense_lmc(length = [2, 5], noise = 0.1, offset = [0, 20, 1])"};
  for (size_t index = 0; index < 2 * G_N_ELEMENTS(specs); index++) {
    g_autoptr(Sample) sample = sample_new(false);
    sample->task.priors = index % 2;
    g_autoptr(TdSpec) spec = td_spec_parse(sample->host, TD_KIND_SURROGATE, specs[index / 2], NULL);
    TdFault fault;
    bool changed = false;
    Lmc *lmc = lmc_type.create(&sample->task, td_spec_settings(spec), &fault);
    CHECK(lmc_gather(lmc, &(TdObservations){13, sample->points[0], sample->values[0], 0}, &changed, &fault));
    LmcProblem problem;
    lmc_problem_init(&problem, lmc);
    LmcWorkspace workspace = {.problem = &problem};
    g_autofree double *x = g_new(double, lmc->firsts[LMC_PARTS]);
    for (size_t axis = 0; axis < lmc->firsts[LMC_PARTS]; axis++)
      x[axis] = sin(2.0 * (double)axis) - 0.5;
    check_gradient(lmc_objective, &workspace, lmc->firsts[LMC_PARTS], x);
    lmc_workspace_clear(&workspace);
    lmc_problem_clear(&problem);
    lmc_type.destroy(lmc);
  }
}

enum { OUTPUTS = SAMPLE_OUTPUTS, ROWS = 12, SIZE = (ROWS + 1) * OUTPUTS };

static double prior_covariance(const Sample *sample, size_t cell, size_t other) {
  static const double mixing[OUTPUTS][2] = {{1, 0}, {2.5, -1}, {0.2, 0.7}};
  static const double variances[] = {2, 0.5};
  static const double lengths[2][2] = {{4, 2}, {9, 0.5}};
  const double *left = sample->points[cell / OUTPUTS];
  const double *right = sample->points[other / OUTPUTS];
  double sum = 0;
  for (size_t latent = 0; latent < 2; latent++) {
    double s = sqrt(3) * hypot((left[0] - right[0]) / lengths[latent][0], (left[1] - right[1]) / lengths[latent][1]);
    sum += mixing[cell % OUTPUTS][latent] * mixing[other % OUTPUTS][latent] * variances[latent] * (1 + s) * exp(-s);
  }
  return sum;
}

/* The reference conditions the joint distribution of all the cells on one of them at a time. */
TEST(dense_lmc, matches_plain_conditioning) {
  g_autoptr(Sample) sample = sample_new(true);
  const double noise[] = {0.01, 0.2, 0.05};
  double mean[SIZE];
  double covariance[SIZE][SIZE];
  for (size_t cell = 0; cell < SIZE; cell++) {
    mean[cell] = cell % OUTPUTS == 1 ? 20 : 0;
    for (size_t other = 0; other < SIZE; other++)
      covariance[cell][other] = prior_covariance(sample, cell, other);
  }
  double log_likelihood = 0;
  for (size_t seen = 0; seen < ROWS * OUTPUTS; seen++) {
    double surprise = sample->values[seen / OUTPUTS][seen % OUTPUTS] - mean[seen];
    double variance = covariance[seen][seen] + noise[seen % OUTPUTS];
    if (isnan(surprise))
      continue;
    log_likelihood -= 0.5 * (surprise * surprise / variance + log(2 * G_PI * variance));
    for (size_t cell = seen + 1; cell < SIZE; cell++) {
      mean[cell] += covariance[seen][cell] * surprise / variance;
      for (size_t other = seen + 1; other < SIZE; other++)
        covariance[cell][other] -= covariance[seen][cell] * covariance[seen][other] / variance;
    }
  }
  g_autoptr(TdSurrogate) surrogate = sample_surrogate(sample,
                                                      "dense_lmc(length = [[4, 2], [9, 0.5]], variance = [2, 0.5], "
                                                      "offset = [0, 20, 0], noise = [0.01, 0.2, 0.05], " GIVEN_W ")",
                                                      ROWS);
  must_fit(surrogate, TD_FIT_FULL);
  CHECK_CLOSE(td_surrogate_log_likelihood(surrogate), log_likelihood, 1e-11);
  double got_mean[OUTPUTS];
  double got_covariance[OUTPUTS][OUTPUTS];
  must_predict(surrogate, (TdPoints){1, NULL, &(size_t){ROWS}},
               (TdPrediction){got_mean, .covariance = got_covariance[0]});
  for (size_t output = 0; output < OUTPUTS; output++) {
    CHECK_CLOSE(got_mean[output], mean[ROWS * OUTPUTS + output], 1e-11);
    for (size_t other = 0; other < OUTPUTS; other++)
      CHECK_CLOSE(got_covariance[output][other], covariance[ROWS * OUTPUTS + output][ROWS * OUTPUTS + other], 1e-11);
  }
}

/* One output is seen only on the left, where it is a multiple of the other. */
TEST(dense_lmc, fills_a_gap_from_another_output) {
  g_autoptr(TdHost) host = td_host_new();
  g_autoptr(TdSurrogate) surrogate =
      must_make(&(TdSurrogateTask){host, 1, &(TdSurrogateInput){"t", 0, 1, 0}, .output_count = 2}, "dense_lmc");
  for (int row = 0; row <= 40; row++) {
    double t = row / 40.0;
    td_surrogate_add(surrogate, &t, (double[]){sin(15 * t), t < 0.5 ? 100 - 30 * sin(15 * t) : NAN});
  }
  must_fit(surrogate, TD_FIT_FULL);
  double mean[2];
  must_predict(surrogate, (TdPoints){1, &(double){0.94}, NULL}, (TdPrediction){.mean = mean});
  CHECK_CLOSE(mean[1], 100 - 30 * sin(15 * 0.94), 0.01);
}
