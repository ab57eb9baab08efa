#include "tests/stream/fixture.h"

#include <math.h>

const char fixture_model_text[] = "data t[N] sorted\n"
                                  "data y[N, D]\n"
                                  "param length[2] > 0 = [1, 3.5]\n"
                                  "param W[D, 2] = [[1, 0.2], [-0.5, 0.8]]\n"
                                  "param noise > 0 = 0.2\n"
                                  "x[1] ~ matern32(length = length)\n"
                                  "for i in 2..N { x[i] ~ matern32(x[i-1], step = t[i] - t[i-1], length = length) }\n"
                                  "for i in 1..N {\n"
                                  "  f[i] = W * x[i, 1..2]\n"
                                  "  for d in 1..D { y[i, d] ~ normal(f[i, d], variance = noise) }\n"
                                  "}\n";

Fixture fixture_new(void) {
  Fixture fixture = {.host = td_host_new()};
  GError *error = NULL;
  fixture.model = td_model_parse(fixture.host, "fixture.model", fixture_model_text, &error);
  REQUIRE(fixture.model, error);
  return fixture;
}

void fixture_clear(Fixture *fixture) {
  td_model_unref(fixture->model);
  td_host_free(fixture->host);
}

TdSetup *fixture_setup(const Fixture *fixture) {
  TdSetup *setup = td_setup_new(fixture->model);
  GError *error = NULL;
  REQUIRE(td_setup_show(setup, "f", false, &error), error);
  return setup;
}

static GBytes *columns_of(const FixtureRow *rows, size_t count, size_t first, size_t width) {
  double *values = g_new(double, count *width);
  for (size_t row = 0; row < count; row++)
    memcpy(values + row * width, rows[row].cells + first, width * sizeof *values);
  return g_bytes_new_take(values, count * width * sizeof *values);
}

TdInference *fixture_inference(const Fixture *fixture, const FixtureRow *rows, size_t count, bool live) {
  g_autoptr(TdSetup) setup = fixture_setup(fixture);
  g_autoptr(GBytes) times = columns_of(rows, count, 0, 1);
  g_autoptr(GBytes) outputs = columns_of(rows, count, 1, FIXTURE_OUTPUTS);
  if (live)
    td_setup_live(setup);
  GError *error = NULL;
  REQUIRE(td_setup_data(setup, "t", times, 1, &error) && td_setup_data(setup, "y", outputs, FIXTURE_OUTPUTS, &error) &&
              td_setup_show(setup, "y", false, &error),
          error);
  TdInference *inference = td_inference_new(setup, &error);
  REQUIRE(inference, error);
  return inference;
}

FixtureRow fixture_draw_row(GRand *random, double time) {
  FixtureRow row = {{time}};
  for (size_t output = 1; output <= FIXTURE_OUTPUTS; output++)
    row.cells[output] = g_rand_int_range(random, 0, 4) ? g_rand_double_range(random, -2, 2) : NAN;
  return row;
}

double fixture_check_marginal(const Fixture *fixture, const FixtureRow *rows, size_t count, size_t index,
                              const char *name, const TdPosterior *marginal) {
  g_autoptr(TdInference) batch = fixture_inference(fixture, rows, count, false);
  GError *error = NULL;
  TdPosterior whole;
  double log_evidence = 0;
  REQUIRE(td_inference_posterior(batch, name, &whole, &error) && td_inference_evidence(batch, &log_evidence, &error),
          error);
  size_t position = 0;
  while (td_inference_given_row(batch, position) != index)
    position++;
  TdPosterior wanted = td_posterior_row(&whole, position);
  for (size_t output = 0; output < FIXTURE_OUTPUTS; output++) {
    CHECK_CLOSE(marginal->mean[output], wanted.mean[output], 1e-10);
    CHECK_CLOSE(marginal->sd[output], wanted.sd[output], 1e-10);
  }
  return log_evidence;
}
