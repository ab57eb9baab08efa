#include "tests/support/test.h"

#include <math.h>
#include <tidings/plugin.h>

static bool evaluate(const char *name, size_t input_count, const double *inputs, size_t output_count, double *outputs,
                     TdFault *fault) {
  g_autoptr(TdHost) host = td_host_new();
  g_autoptr(GError) error = NULL;
  const TdObjective *objective = (const TdObjective *)td_host_find(host, TD_KIND_OBJECTIVE, name, &error);
  REQUIRE(objective, error);
  return objective->evaluate(objective, &(TdEvaluation){input_count, inputs, output_count, outputs, 0}, fault);
}

TEST(objectives, the_published_minima_are_reached) {
  static const double minima[][2] = {{-G_PI, 12.275}, {G_PI, 2.275}, {3 * G_PI, 2.475}};
  TdFault fault;
  double value = NAN;
  for (size_t index = 0; index < G_N_ELEMENTS(minima); index++) {
    CHECK(evaluate("branin", 2, minima[index], 1, &value, &fault));
    CHECK_CLOSE(value, 5 / (4 * G_PI), 1e-14);
  }
  CHECK(
      evaluate("hartmann6", 6, (double[]){0.20169, 0.150011, 0.476874, 0.275332, 0.311652, 0.6573}, 1, &value, &fault));
  CHECK_CLOSE(value, -3.322368, 1e-7);
}

TEST(objectives, a_mix_lies_between_its_permuted_parts) {
  const double circle[] = {0.2, 0.1, 0.5, 0.3, 0.4, 0.7, 0.2};
  TdFault fault;
  double parts[2], mixes[4];
  for (int shift = 0; shift < 2; shift++)
    CHECK(evaluate("hartmann6", 6, circle + shift, 1, &parts[shift], &fault));
  CHECK(evaluate("hartmann6_mix", 7, (double[]){0.2, 0.1, 0.5, 0.3, 0.4, 0.7, 2}, 4, mixes, &fault));
  for (int output = 0; output < 4; output++)
    CHECK(mixes[output] > parts[0] && mixes[output] < parts[1] && mixes[output] != mixes[(output + 1) % 4]);
  CHECK(!evaluate("hartmann6_mix", 7, circle, 4, mixes, &fault));
  CHECK_CONTAINS(fault.message, "must be 1 to 6");
}

TEST(objectives, the_pollutants_follow_their_formulas) {
  TdFault fault;
  double outputs[12];
  CHECK(evaluate("environmental", 4, (double[]){10, 0.05, 1, 30}, 12, outputs, &fault));
  CHECK_CLOSE(outputs[5], 10 * (exp(-4.0 / 6) + exp(-16.0 / 6)) / sqrt(6 * G_PI) * exp(-1), 1e-14);
  CHECK(evaluate("spill", 4, (double[]){10, 0.05, 1, 35}, 12, outputs, &fault));
  CHECK_CLOSE(outputs[1], 10 / sqrt(6 * G_PI), 1e-14);
  CHECK_CLOSE(outputs[6], 10 * exp(-1.0 / 9) / sqrt(9 * G_PI) + 10 / sqrt(2 * G_PI), 1e-14);
  CHECK(!evaluate("spill", 3, outputs, 12, outputs, &fault));
  CHECK_CONTAINS(fault.message, "spill has 4 inputs and 12 outputs, but the study has 3 and 12");
}
