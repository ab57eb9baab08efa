/* The process nodes against their kernels, and their adjoints against finite differences. */
#include "tests/inference/dense.h"
#include "tests/inference/series.h"

#include <math.h>

enum { ROWS = 25 };

static const char *const nodes[] = {"matern12", "matern32", "matern52", "oscillator"};

static double kernel(size_t node, double gap, double length) {
  double z = sqrt(node == 3 ? 1 : 2.0 * (double)node + 1) * gap / length;
  double factors[] = {1, 1 + z, 1 + z + z * z / 3, cos(2 * M_PI * gap / (3 * length + 1))};
  return factors[node] * exp(-z);
}

/* series_lmc with two processes and one output, whose f are the variables 0 to ROWS - 1. */
static Dense *dense_process(size_t node, const GArray *rows) {
  Dense *dense = dense_new(2 * (size_t)ROWS);
  const double *cells = (double *)rows->data;
  for (size_t row = 0; row < ROWS; row++) {
    dense_add(dense, 0.1, 0, NULL, NULL, 0);
    for (size_t other = 0; other <= row; other++) {
      double gap = cells[2 * row] - cells[2 * other];
      dense->covariance[row * dense->capacity + other] = dense->covariance[other * dense->capacity + row] =
          2 * pow(cos(1.1), 2) * kernel(node, gap, 1.5) + pow(cos(2.1), 2) * kernel(node, gap, 3);
    }
  }
  for (size_t row = 0; row < ROWS; row++)
    dense->values[dense_add(dense, 0, 1, &row, &(Quad){1}, 0.05)] = cells[2 * row + 1];
  return dense;
}

TEST(process, each_node_is_its_kernel) {
  g_autoptr(TdHost) host = td_host_new();
  for (size_t trial = 0; trial < 3 * G_N_ELEMENTS(nodes); trial++) {
    size_t node = trial % G_N_ELEMENTS(nodes);
    g_autoptr(GArray) rows = series_draw(trial, ROWS, 1, (double[]){1e-4, 0.7, 400}[trial / G_N_ELEMENTS(nodes)]);
    g_autofree char *text = series_lmc(nodes[node], 2, 0.05, false);
    g_autoptr(TdInference) inference = series_infer(host, text, rows, 1, false);
    g_autoptr(Dense) dense = dense_process(node, rows);
    double means[2 * ROWS];
    double variances[2 * ROWS];
    double evidence;
    TdPosterior f;
    REQUIRE(td_inference_posterior(inference, "f", &f, NULL) && td_inference_evidence(inference, &evidence, NULL),
            NULL);
    CHECK_CLOSE(evidence, dense_condition(dense, means, variances), 1e-11);
    for (size_t row = 0; row < ROWS; row++) {
      CHECK_CLOSE(f.mean[row], means[row], 1e-11);
      CHECK_CLOSE(f.sd[row], sqrt(variances[row]), 1e-11);
    }
  }
}

static void check_gradient(TdHost *host, const char *text, size_t outputs) {
  g_autoptr(GArray) rows = series_draw(1, 90, outputs, 0.7);
  g_autoptr(TdInference) inference = series_infer(host, text, rows, outputs, false);
  size_t count;
  const double *given = td_inference_values(inference, &count);
  g_autofree double *values = g_memdup2(given, count * sizeof(double));
  g_autoptr(GError) error = NULL;
  REQUIRE(td_inference_gradient(inference, &given, &error), error);
  g_autofree double *gradient = g_memdup2(given, count * sizeof(double));
  for (size_t index = 0; index < count; index++) {
    double centre = values[index];
    double sides[2];
    for (int side = 0; side < 2; side++) {
      values[index] = centre + (side ? 1e-6 : -1e-6);
      td_inference_set_values(inference, values);
      REQUIRE(td_inference_evidence(inference, &sides[side], &error), error);
    }
    values[index] = centre;
    CHECK_CLOSE(gradient[index], (sides[1] - sides[0]) / 2e-6, 1e-6);
  }
}

TEST(process, adjoints_match_finite_differences) {
  g_autoptr(TdHost) host = td_host_new();
  for (size_t node = 0; node < G_N_ELEMENTS(nodes); node++) {
    g_autofree char *text = series_lmc(nodes[node], 2, 0.05, false);
    check_gradient(host, text, 2);
  }
}

TEST(process, every_spread_and_function_has_its_gradient) {
  g_autoptr(TdHost) host = td_host_new();
  check_gradient(host,
                 "data t[N] sorted\ndata y[N, 2]\nparam p[5] > 0 = [0.6, 0.4, 1.5, 0.8, 2]\n"
                 "level[1] ~ normal(log(p[1]), precision = p[5])\n"
                 "for i in 2..N {\n"
                 "  level[i] ~ normal(tanh(p[3]) * level[i-1] + sin(p[2] * t[i]) / p[5], sd = sqrt(p[4]) ^ p[1])\n}\n"
                 "for i in 1..N {\n  f[i] = [level[i], abs(p[1] - 1) * level[i] - exp(-p[2] * t[i])]\n"
                 "  y[i] ~ mvnormal(f[i], precision = [[p[3], p[2]], [p[2], p[5] + cos(p[4] * t[i])]])\n}\n",
                 2);
}

/* The state is certain at each block's end, where the messages change their form. */
TEST(process, readings_without_noise_have_their_gradient) {
  g_autoptr(TdHost) host = td_host_new();
  check_gradient(host,
                 "data t[N]\ndata y[N]\nparam a = 0.5\nparam b = 0.3\ne[1] ~ normal(0, sd = 1)\nf[1] = e[1]\n"
                 "for i in 2..N {\n  e[i] ~ normal(0, sd = 1)\n  f[i] = a * f[i-1] + e[i] + b * e[i-1]\n}\n"
                 "for i in 1..N {\n  y[i] ~ normal(f[i], sd = 0)\n}\n",
                 1);
}
