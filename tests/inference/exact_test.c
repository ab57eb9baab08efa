/* Random models against dense algebra in quadruple precision. */
#include "tests/inference/random_model.h"
#include "tests/support/test.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

#define TOLERANCE 1e-7

/* Means are held to a share of their standard deviation, and of the rounding of the data; variances to a share of
 * themselves, however small. */
static bool check_posteriors(TdInference *inference, const RandomAnswer *want) {
  bool agreed = true;
  GHashTableIter iterator;
  g_hash_table_iter_init(&iterator, want->places);
  for (void *name, *value; g_hash_table_iter_next(&iterator, &name, &value);) {
    const GArray *places = value;
    g_autoptr(GError) error = NULL;
    TdPosterior got;
    REQUIRE(td_inference_posterior(inference, name, &got, &error), error);
    REQUIRE(td_shape_count(&got.shape) == places->len, NULL);
    for (guint index = 0; agreed && index < places->len; index++) {
      size_t place = g_array_index(places, size_t, index);
      double sd = sqrt(MAX(want->variances[place], 0));
      agreed = CHECK_CLOSE((got.mean[index] - want->means[place]) / (sd + 0.01), 0, TOLERANCE) &&
               CHECK_CLOSE((got.sd[index] - sd) / (sd + 0.5), 0, TOLERANCE) &&
               (sd < 1e-7 || CHECK_CLOSE(got.sd[index] / sd, 1, sd < 1e-4 ? 1e-4 : TOLERANCE));
      if (!agreed)
        printf("\n%s element %u\n", (char *)name, index);
    }
  }
  return agreed;
}

/* The curvature is 1 / the noise's variance, so with tiny noise the rounding of a coefficient alone moves the slope. */
static bool check_gradient(TdInference *inference, const RandomModel *model, const GArray *rows, size_t parameter) {
  const double *gradient;
  g_autoptr(GError) error = NULL;
  REQUIRE(td_inference_gradient(inference, &gradient, &error), error);
  double values[RANDOM_PARAMETERS];
  double slope = 0;
  for (int sign = -1; sign <= 1; sign += 2) {
    memcpy(values, td_inference_values(inference, NULL), sizeof values);
    values[parameter] += sign * 0x1p-24;
    g_auto(RandomAnswer) moved = random_model_solve(model, rows, values, false);
    slope += sign * moved.evidence * 0x1p23;
  }
  return CHECK_CLOSE(gradient[parameter], slope, 1e-5 + 10 * DBL_EPSILON / random_model_least_noise(model));
}

static void check_models(unsigned traits, guint32 count, const char *plan) {
  g_autoptr(TdHost) host = td_host_new();
  guint32 checked = 0;
  for (guint32 seed = 1; seed <= count; seed++) {
    g_autoptr(RandomModel) model = random_model_new(1000 * traits + seed, traits);
    g_autoptr(GArray) rows = random_model_draw(model, seed % 40 == 20 ? 70 : 4 + seed % 11);
    g_autoptr(GError) error = NULL;
    g_autoptr(TdInference) inference = random_model_infer(model, host, rows, false, &error);
    REQUIRE(inference, error);
    g_autofree char *explained = td_inference_explain(inference);
    g_auto(RandomAnswer) want = random_model_solve(model, rows, td_inference_values(inference, NULL), true);
    if (want.improper)
      continue;
    double evidence = NAN;
    REQUIRE(td_inference_evidence(inference, &evidence, &error), error);
    if (!(CHECK_CONTAINS(explained, plan) && CHECK_CLOSE(evidence, want.evidence, TOLERANCE) &&
          check_posteriors(inference, &want) && check_gradient(inference, model, rows, seed % RANDOM_PARAMETERS)))
      printf("\nseed %u:\n%s", seed, random_model_text(model));
    checked++;
  }
  CHECK(checked > count / 2);
}

TEST(exact, trees_along_the_rows) {
  check_models(0, 40, "sweep");
}

TEST(exact, branching_trees) {
  check_models(RANDOM_IRREGULAR, 40, "junction tree");
}

TEST(exact, loops_along_the_rows) {
  check_models(RANDOM_LOOPS, 60, "sweep");
}

TEST(exact, irregular_loops) {
  check_models(RANDOM_LOOPS | RANDOM_IRREGULAR, 60, "junction tree");
}

TEST(exact, tiny_noise) {
  check_models(RANDOM_LOOPS | RANDOM_SHARP, 20, "sweep");
  check_models(RANDOM_LOOPS | RANDOM_SHARP | RANDOM_IRREGULAR, 20, "junction tree");
}

TEST(exact, wide_priors) {
  check_models(RANDOM_LOOPS | RANDOM_WIDE, 20, "sweep");
  check_models(RANDOM_LOOPS | RANDOM_WIDE | RANDOM_IRREGULAR, 20, "junction tree");
}

TEST(exact, flat_starts) {
  check_models(RANDOM_LOOPS | RANDOM_FLAT, 20, "sweep");
  check_models(RANDOM_LOOPS | RANDOM_FLAT | RANDOM_IRREGULAR, 20, "junction tree");
}

TEST(exact, readings_without_noise) {
  check_models(RANDOM_LOOPS | RANDOM_EXACT, 20, "sweep");
  check_models(RANDOM_LOOPS | RANDOM_EXACT | RANDOM_IRREGULAR, 20, "junction tree");
}
