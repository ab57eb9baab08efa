#include "tests/inference/series.h"

#include <math.h>

static const char process[] = "data t[N] sorted\ndata y[N]\n"
                              "param length > 0 = 1\nparam signal > 0 = 1\nparam noise > 0 = 1\n"
                              "x[1] ~ matern52(length = length, variance = signal)\n"
                              "for i in 2..N {\n"
                              "  x[i] ~ matern52(x[i-1], step = t[i] - t[i-1], length = length, variance = signal)\n}\n"
                              "for i in 1..N {\n  f[i] = x[i, 1]\n  y[i] ~ normal(f[i], variance = noise)\n}\n";

static const char constant[] = "data t[N]\ndata y[N]\nparam centre = 0\nparam spread > 0 = 1\nf = centre\n"
                               "for i in 1..N {\n  y[i] ~ normal(centre, sd = spread)\n}\n";

static GArray *draw(double time_unit, double unit, double shift) {
  GArray *rows = series_draw(5, 120, 1, time_unit);
  g_autoptr(GRand) random = g_rand_new_with_seed(6);
  for (guint cell = 1; cell < rows->len; cell += 2)
    g_array_index(rows, double, cell) =
        unit * (g_array_index(rows, double, cell) + shift + g_rand_double_range(random, -0.2, 0.2));
  return rows;
}

static TdInference *fit(TdHost *host, const char *text, const GArray *rows, const TdFitOptions *options,
                        bool converges) {
  TdInference *inference = series_infer(host, text, rows, 1, false);
  g_autoptr(GError) error = NULL;
  TdFitResult result;
  REQUIRE(td_inference_fit(inference, options, &result, &error), error);
  CHECK(result.converged == converges);
  return inference;
}

TEST(fit, reaches_the_closed_form_from_afar) {
  g_autoptr(TdHost) host = td_host_new();
  for (int trial = 0; trial < 6; trial++) {
    g_autoptr(GArray) rows = draw(1, pow(1e9, trial % 3 - 1), trial < 3 ? 0 : 1e5);
    double count = 0;
    double mean = 0;
    double squares = 0;
    for (guint cell = 1; cell < rows->len; cell += 2) {
      double change = g_array_index(rows, double, cell) - mean;
      if (isnan(change))
        continue;
      mean += change / ++count;
      squares += change * change * (1 - 1 / count);
    }
    g_autoptr(TdInference) inference = fit(host, constant, rows, NULL, true);
    const double *values = td_inference_values(inference, NULL);
    CHECK_CLOSE((values[0] - mean) / values[1], 0, 1e-4);
    CHECK_CLOSE(values[1] / sqrt(squares / count), 1, 1e-4);
  }
}

TEST(fit, the_units_do_not_matter) {
  g_autoptr(TdHost) host = td_host_new();
  g_autoptr(GArray) plain = draw(1, 1, 0);
  g_autoptr(TdInference) reference = fit(host, process, plain, NULL, true);
  const double *want = td_inference_values(reference, NULL);
  CHECK(want[0] > 4 && want[2] < 0.1);
  for (int trial = 0; trial < 15; trial++) {
    double time_unit = (double[]){1e-6, 1e-2, 1, 1e3, 1e7}[trial % 5];
    double unit = (double[]){1e-9, 1, 1e9}[trial / 5];
    g_autoptr(GArray) rows = draw(time_unit, unit, 0);
    g_autoptr(TdInference) inference = fit(host, process, rows, NULL, true);
    const double *got = td_inference_values(inference, NULL);
    CHECK_CLOSE(got[0] / time_unit / want[0], 1, 1e-3);
    CHECK_CLOSE(got[2] / unit / unit / want[2], 1, 1e-3);
  }
}

TEST(fit, follows_the_ridge_of_a_distant_covariate) {
  static const char line[] = "data t[N]\ndata y[N]\nparam a = 0\nparam b = 0\nparam s > 0 = 1\nf = b\n"
                             "for i in 1..N {\n  y[i] ~ normal(a + b * t[i], sd = s)\n}\n";
  g_autoptr(TdHost) host = td_host_new();
  g_autoptr(GArray) rows = draw(60, 1, 0);
  for (guint cell = 0; cell < rows->len; cell += 2)
    g_array_index(rows, double, cell + 1) += 1e-3 * g_array_index(rows, double, cell);
  g_autoptr(TdInference) near = fit(host, line, rows, NULL, true);
  for (guint cell = 0; cell < rows->len; cell += 2)
    g_array_index(rows, double, cell) += 1.7e9;
  g_autoptr(TdInference) far = fit(host, line, rows, NULL, true);
  CHECK_CLOSE(td_inference_values(near, NULL)[1] / 1e-3, 1, 0.2);
  CHECK_CLOSE(td_inference_values(far, NULL)[1] / td_inference_values(near, NULL)[1], 1, 1e-3);
}

TEST(fit, leaves_fixed_parameters_and_admits_failure) {
  g_autoptr(TdHost) host = td_host_new();
  g_autoptr(GArray) rows = draw(1, 1, 0);
  g_autoptr(TdInference) held =
      fit(host, process, rows, &(TdFitOptions){.fixed = (const char *[]){"signal", NULL}}, true);
  CHECK(td_inference_values(held, NULL)[1] == 1);
  td_inference_free(fit(host, process, rows, &(TdFitOptions){.most_iterations = 2}, false));
  g_autoptr(GArray) zeros = draw(1, 0, 0);
  td_inference_free(fit(host, constant, zeros, NULL, false));
}
