#include "tests/inference/series.h"

#include <math.h>

GArray *series_draw(guint32 seed, size_t rows, size_t outputs, double step) {
  g_autoptr(GRand) random = g_rand_new_with_seed(seed);
  GArray *cells = g_array_new(false, false, sizeof(double));
  double time = 0;
  for (size_t row = 0; row < rows; row++) {
    time += g_rand_int_range(random, 0, 10) ? step * g_rand_double_range(random, 0.2, 1.8) : 0;
    g_array_append_val(cells, time);
    for (size_t output = 0; output < outputs; output++) {
      double value = sin(time / step / 4 + (double)output) + 0.3 * sin(1e4 * time / step * (double)(output + 1));
      g_array_append_vals(cells, &(double){g_rand_int_range(random, 0, 3) ? value : NAN}, 1);
    }
  }
  return cells;
}

static GBytes *take_columns(const GArray *rows, size_t width, size_t first, size_t count) {
  size_t size = rows->len / width * count;
  double *values = g_new(double, size + 1);
  for (size_t cell = 0; cell < size; cell++)
    values[cell] = g_array_index(rows, double, cell / count * width + first + cell % count);
  return g_bytes_new_take(values, size * sizeof(double));
}

TdInference *series_infer(TdHost *host, const char *text, const GArray *rows, size_t outputs, bool live) {
  g_autoptr(GError) error = NULL;
  g_autoptr(TdModel) model = td_model_parse(host, "series.model", text, &error);
  REQUIRE(model, error);
  g_autoptr(TdSetup) setup = td_setup_new(model);
  g_autoptr(GBytes) times = take_columns(rows, 1 + outputs, 0, 1);
  g_autoptr(GBytes) values = take_columns(rows, 1 + outputs, 1, outputs);
  if (live)
    td_setup_live(setup);
  REQUIRE(td_setup_data(setup, "t", times, 1, &error) && td_setup_data(setup, "y", values, outputs, &error) &&
              td_setup_show(setup, "f", false, &error),
          error);
  TdInference *inference = td_inference_new(setup, &error);
  REQUIRE(inference, error);
  return inference;
}

char *series_lmc(const char *node, size_t processes, double noise, bool tree) {
  const char *period = g_str_equal(node, "oscillator") ? ", period = 3 * length + 1" : "";
  char digits[G_ASCII_DTOSTR_BUF_SIZE];
  return g_strdup_printf("data t[N] sorted\ndata y[N, D]\nconst Q = %zu\n"
                         "param length[Q] > 0 = linspace(1.5, 3, Q)\nparam power[Q] > 0 = linspace(2, 1, Q)\n"
                         "param pace > 0 = 1\nparam noise > 0 = %s\nparam shift = 0.1\n"
                         "x[1] ~ %s(length = length, variance = power%s)\n"
                         "for i in 2..N {\n"
                         "  x[i] ~ %s(x[i-1], step = pace * (t[i] - t[i-1]), length = length, variance = power%s)\n}\n"
                         "for i in 1..N {\n  for d in 1..D {\n"
                         "    f[i, d] = shift + dot(cos(d * linspace(1, Q, Q) + shift), x[i, 1..Q])\n"
                         "    y[i, d] ~ normal(f[i, d], variance = noise)\n  }\n%s}\n",
                         processes, g_ascii_dtostr(digits, sizeof digits, noise), node, period, node, period,
                         tree ? "  idle[i] ~ normal(x[1, 1], sd = 1)\n" : "");
}

void series_check_same(TdInference *got, TdInference *want, double tolerance, bool gradient) {
  TdInference *both[] = {got, want};
  TdPosterior posteriors[2];
  double evidences[2];
  const double *gradients[2];
  size_t count = 0;
  for (size_t side = 0; side < 2; side++) {
    g_autoptr(GError) error = NULL;
    REQUIRE(td_inference_posterior(both[side], "f", &posteriors[side], &error), error);
    REQUIRE(td_inference_evidence(both[side], &evidences[side], &error), error);
    if (gradient) {
      td_inference_set_values(both[side], td_inference_values(both[side], &count));
      REQUIRE(td_inference_gradient(both[side], &gradients[side], &error), error);
    }
  }
  CHECK_CLOSE(evidences[0], evidences[1], tolerance);
  REQUIRE(td_shape_count(&posteriors[0].shape) == td_shape_count(&posteriors[1].shape), NULL);
  for (size_t index = 0; index < td_shape_count(&posteriors[0].shape); index++) {
    CHECK_CLOSE(posteriors[0].mean[index], posteriors[1].mean[index], tolerance);
    CHECK_CLOSE(posteriors[0].sd[index] / posteriors[1].sd[index], 1, tolerance);
  }
  for (size_t index = 0; index < count; index++)
    CHECK_CLOSE(gradients[0][index], gradients[1][index], 10 * tolerance);
}
