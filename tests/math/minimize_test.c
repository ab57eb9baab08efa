#include "tests/support/test.h"
#include <math.h>

static double rosenbrock(const double *x, double *gradient, G_GNUC_UNUSED void *user) {
  double valley = x[1] - x[0] * x[0];
  gradient[0] = -400 * x[0] * valley - 2 * (1 - x[0]);
  gradient[1] = 200 * valley;
  return 100 * valley * valley + (1 - x[0]) * (1 - x[0]);
}

TEST(minimize, finds_a_free_and_a_bounded_minimum) {
  double x[] = {-1.2, 1};
  TdMinimization problem = {.size = 2, .evaluate = rosenbrock};
  TdMinimum minimum = td_minimize(&problem, x);
  CHECK(minimum.status == TD_MINIMUM_CONVERGED && minimum.evaluations < 80);
  CHECK_CLOSE(x[0], 1, 1e-5);
  problem.upper = (double[]){0.5, INFINITY};
  CHECK(td_minimize(&problem, x).status == TD_MINIMUM_CONVERGED);
  CHECK(x[0] == 0.5);
  CHECK_CLOSE(x[1], 0.25, 1e-6);
  problem.lower = problem.upper = (double[]){0, 2};
  CHECK_CLOSE(td_minimize(&problem, x).value, 401, 0);
}

/* Minus the log likelihood of a log variance, from far above: a step of minus the gradient would leave for -1e5. */
static double log_variance(const double *x, double *gradient, void *lowest) {
  *(double *)lowest = fmin(*(double *)lowest, x[0]);
  gradient[0] = 1e5 * (1 - exp(-x[0]));
  return 1e5 * (x[0] + exp(-x[0]));
}

TEST(minimize, takes_no_wild_first_step) {
  double x = 8;
  double lowest = x;
  TdMinimum minimum = td_minimize(&(TdMinimization){.size = 1, .evaluate = log_variance, .user = &lowest}, &x);
  CHECK(minimum.status == TD_MINIMUM_CONVERGED && lowest > -100);
  CHECK_CLOSE(x, 0, 1e-5);
}

/* A parabola about `*centre` that fails past 1. */
static double walled(const double *x, double *gradient, void *centre) {
  gradient[0] = 2 * (x[0] - *(double *)centre);
  return x[0] > 1 ? INFINITY : gradient[0] * gradient[0] / 4;
}

TEST(minimize, steps_back_from_failures_and_says_when_it_cannot) {
  double centre = 0.99;
  double x = 0.5;
  TdMinimization problem = {.size = 1, .evaluate = walled, .user = &centre};
  CHECK(td_minimize(&problem, &x).status == TD_MINIMUM_CONVERGED);
  CHECK_CLOSE(x, 0.99, 1e-6);
  centre = 3;
  CHECK(td_minimize(&problem, &x).status == TD_MINIMUM_STALLED);
  CHECK_CLOSE(x, 1, 1e-6);
  x = 2;
  CHECK(td_minimize(&problem, &x).status == TD_MINIMUM_BAD_START);
}

static bool stop_at_three(size_t iteration, G_GNUC_UNUSED const double *x, G_GNUC_UNUSED double value,
                          G_GNUC_UNUSED void *user) {
  return iteration < 3;
}

TEST(minimize, stops_on_request_and_at_the_limit) {
  TdMinimization problem = {.size = 2, .evaluate = rosenbrock, .most_evaluations = 7};
  TdMinimum minimum = td_minimize(&problem, (double[]){-1.2, 1});
  CHECK(minimum.status == TD_MINIMUM_EXHAUSTED && minimum.evaluations == 7);
  problem = (TdMinimization){.size = 2, .evaluate = rosenbrock, .progress = stop_at_three};
  minimum = td_minimize(&problem, (double[]){-1.2, 1});
  CHECK(minimum.status == TD_MINIMUM_STOPPED && minimum.iterations == 3);
}
