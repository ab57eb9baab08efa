/* The shipped non-Gaussian models, in batch and live, against integration or a long sampling run. */
#include "tests/inference/mixed/example.h"

#include <tidings/covariance.h>

enum { MOST = 40, SWEEPS = 30000 };

/* A Gaussian prior on `size` numbers, and the log likelihood of the part that one of them is in. */
typedef struct {
  size_t size;
  double means[MOST];
  double covariance[MOST * MOST];
  double (*log_likelihood)(const double *values, size_t index);
  double stride; /* Of a proposal. */
} Target;

static double times[MOST];
static double readings[3 * MOST];

/* Metropolis steps on one number at a time, from `values`, which end as the means. */
static void sample(const Target *target, double *values, double *deviations) {
  size_t size = target->size;
  TdRandom random = td_random_stream(7, 0, "sampler");
  TdCovarianceFactor *factor = td_covariance_factor_new(size);
  g_autofree double *precision = g_new0(double, size *size);
  CHECK(td_covariance_factor(factor, size, target->covariance, size));
  for (size_t row = 0; row < size; row++) {
    precision[row * (size + 1)] = 1;
    td_covariance_solve(factor, precision + row * size);
  }
  td_covariance_factor_free(factor);
  double sums[2][MOST] = {{0}};
  for (int sweep = -SWEEPS / 10; sweep < SWEEPS; sweep++)
    for (size_t index = 0; index < size; index++) {
      double move = target->stride * td_random_normal(&random);
      double gain = -precision[index * (size + 1)] * move * move / 2 - target->log_likelihood(values, index);
      for (size_t other = 0; other < size; other++)
        gain -= move * precision[index * size + other] * (values[other] - target->means[other]);
      values[index] += move;
      if (log(td_random_uniform(&random)) > gain + target->log_likelihood(values, index))
        values[index] -= move;
      sums[0][index] += sweep >= 0 ? values[index] / SWEEPS : 0;
      sums[1][index] += sweep >= 0 ? values[index] * values[index] / SWEEPS : 0;
    }
  for (size_t index = 0; index < size; index++) {
    values[index] = sums[0][index];
    deviations[index] = sqrt(sums[1][index] - values[index] * values[index]);
  }
}

/* The tolerances are in posterior standard deviations, and as a share of them. */
static void compare(Example example, const Target *target, double *values, double mean_tolerance, double sd_tolerance) {
  double deviations[MOST];
  sample(target, values, deviations);
  for (int live = 0; live < 2; live++) {
    example.live = live;
    g_autoptr(TdInference) inference = example_run(&example);
    TdPosterior found = example_posterior(inference, example.show);
    CHECK(td_inference_status(inference).converged);
    for (size_t index = 0; index < target->size; index++) {
      CHECK_CLOSE((found.mean[index] - values[index]) / deviations[index], 0, mean_tolerance);
      CHECK_CLOSE(found.sd[index] / deviations[index], 1, sd_tolerance);
    }
  }
}

static double student_likelihood(const double *values, size_t index) {
  return isnan(readings[index]) ? 0 : -2.5 * log1p(pow((readings[index] - values[index]) / 0.2, 2) / 4);
}

/* A variational bound is narrower than the truth, most of all at a reading that may or may not be an outlier. */
TEST(shipped, robust_shrugs_off_outliers) {
  TdRandom random = td_random_stream(8, 0, "robust");
  Target target = {.size = 30, .log_likelihood = student_likelihood, .stride = 0.15};
  double values[MOST];
  for (size_t row = 0; row < 30; row++) {
    times[row] = 0.5 * (double)row;
    values[row] = sin(times[row] / 1.5);
    readings[row] = row == 20 ? NAN
                              : values[row] + 0.2 * td_random_normal(&random) +
                                    (row == 6    ? 30
                                     : row == 14 ? -8
                                                 : 0);
    for (size_t other = 0; other < 30; other++) {
      double gap = sqrt(3) * 0.5 * fabs((double)row - (double)other) / 3;
      target.covariance[row * 30 + other] = (1 + gap) * exp(-gap);
    }
  }
  compare((Example){"robust", "f", 30, readings, 1, times, "length=3;variance=1;offset=0;scale=0.2", false}, &target,
          values, 0.3, 0.3);
}

static const double beacons[3][2] = {{0, 0}, {100, 0}, {40, 90}};

static double range_likelihood(const double *values, size_t index) {
  const double *place = values + index / 2 * 2;
  double total = 0;
  for (size_t beacon = 0; beacon < 3; beacon++) {
    double east = place[0] - beacons[beacon][0];
    double north = place[1] - beacons[beacon][1];
    double error = readings[index / 2 * 3 + beacon] - sqrt(east * east + north * north);
    total -= isnan(error) ? 0 : error * error / 2;
  }
  return total;
}

TEST(shipped, beacons_tracks_from_ranges) {
  enum { FIXES = 12 };
  TdRandom random = td_random_stream(9, 0, "beacons");
  Target target = {.size = (size_t)2 * FIXES, .log_likelihood = range_likelihood, .stride = 1};
  double values[MOST];
  for (size_t row = 0; row < FIXES; row++) {
    double time = times[row] = 3 * (double)row;
    values[2 * row] = 8 + 2 * time;
    values[2 * row + 1] = 6 + 10 * sin(time / 10);
    for (size_t beacon = 0; beacon < 3; beacon++)
      readings[3 * row + beacon] =
          row == 4 || (row > 7 && beacon == 1)
              ? NAN
              : hypot(values[2 * row] - beacons[beacon][0], values[2 * row + 1] - beacons[beacon][1]) +
                    td_random_normal(&random);
    for (size_t cell = 0; cell < target.size; cell++) {
      size_t other = cell / 2;
      double early = fmin(time, 3 * (double)other);
      double late = fmax(time, 3 * (double)other);
      target.means[cell] = cell % 2 ? 30 : 140. / 3;
      target.covariance[(2 * row + cell % 2) * target.size + cell] =
          2500 + 25 * early * late + 0.1 * early * early * (3 * late - early) / 6;
    }
  }
  compare((Example){"beacons", "position", FIXES, readings, 3, times, .live = false}, &target, values, 0.1, 0.06);
}

enum { ROWS = 300, GRID = 31 };
#define SETTINGS "Q=1;length=4;W=[[1], [0.7]];offset=0;"

/* Sums the exact model `lmc` over a grid of the two log precisions: the evidence, their means, and f's last moments. */
static void integrate_noise(Example example, double *moments) {
  example.model = "lmc";
  g_autoptr(TdInference) exact = example_run(&example);
  size_t count;
  const double *start = td_inference_values(exact, &count);
  g_autofree double *values = g_memdup2(start, count * sizeof(double));
  for (int point = 0; point < GRID * GRID; point++) {
    int steps[] = {point / GRID - GRID / 2, point % GRID - GRID / 2};
    double precisions[] = {25 * exp(0.04 * steps[0]), 4 * exp(0.04 * steps[1])};
    double weight = 300;
    for (size_t output = 0; output < 2; output++) {
      values[count - 2 + output] = 1 / precisions[output];
      weight += 1.5 * log(0.15 * precisions[output]) - 0.15 * precisions[output] - lgamma(1.5) + log(0.04);
    }
    td_inference_set_values(exact, values);
    TdPosterior f = example_posterior(exact, "f");
    size_t last = (size_t)2 * ROWS - 2;
    double terms[] = {1, precisions[0], precisions[1], f.mean[last],
                      f.mean[last] * f.mean[last] + f.sd[last] * f.sd[last]};
    for (size_t term = 0; term < G_N_ELEMENTS(terms); term++)
      moments[term] += exp(weight + example_evidence(exact)) * terms[term];
  }
  for (size_t term = 1; term < 5; term++)
    moments[term] /= moments[0];
  moments[0] = log(moments[0]) - 300;
  moments[4] = sqrt(moments[4] - moments[3] * moments[3]);
}

TEST(shipped, adaptive_learns_each_noise) {
  TdRandom random = td_random_stream(10, 0, "adaptive");
  double t[ROWS];
  double y[2 * ROWS];
  for (size_t row = 0; row < ROWS; row++) {
    t[row] = 0.25 * (double)row;
    double level = sin(t[row] / 2) + cos(t[row] / 5);
    y[2 * row] = level + 0.2 * td_random_normal(&random);
    y[2 * row + 1] = row % 7 == 3 ? NAN : 0.7 * level + 0.5 * td_random_normal(&random);
  }
  Example example = {"adaptive", "f", ROWS, y, 2, t, SETTINGS "noise=0.1", false};
  double wanted[5] = {0};
  integrate_noise(example, wanted);
  example.show = "f,precision";
  for (int live = 0; live < 2; live++) {
    example.live = live;
    g_autoptr(TdInference) inference = example_run(&example);
    TdPosterior precision = example_posterior(inference, "precision");
    for (size_t output = 0; output < 2; output++)
      CHECK_CLOSE((precision.mean[output] - wanted[1 + output]) / precision.sd[output], 0, live ? 0.15 : 0.03);
    TdPosterior f = example_posterior(inference, "f");
    CHECK_CLOSE((f.mean[2 * ROWS - 2] - wanted[3]) / wanted[4], 0, 0.02);
    CHECK_CLOSE(f.sd[2 * ROWS - 2] / wanted[4], 1, 0.02);
    CHECK(example_evidence(inference) < wanted[0] && example_evidence(inference) > wanted[0] - 0.3);
  }
}

TEST(shipped, chain_hosts_adaptive_and_robust) {
  const char *const names[] = {"adaptive", "robust"};
  test_file("at.csv", "t\n5.1\n");
  for (size_t index = 0; index < G_N_ELEMENTS(names); index++) {
    g_auto(TestRun) run =
        test_shell("tidings regress \"$TIDINGS_SOURCE/models/spikes.csv\" --inputs t --outputs y1 --at at.csv "
                   "--surrogate 'chain(model = %s)' | tail -1 | cut -d, -f2",
                   names[index]);
    CHECK_CLOSE(g_ascii_strtod(run.output, NULL) - (20 + 2 * sin(2.55) + 0.6 * sin(5.1 / 0.9 + 1)), 0,
                index ? 0.2 : 1.5);
  }
}
