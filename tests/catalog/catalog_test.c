#include "tests/support/test.h"

#include <math.h>
#include <tidings/plugin.h>

TEST(catalog, everything_shipped_passes_its_check) {
  g_auto(TestRun) run = test_shell("tidings plugins --check");
  CHECK_CONTAINS(run.output, "node student_t(mean, scale =, df =)");
  CHECK_CONTAINS(run.output, "option kernel = ");
  CHECK_CONTAINS(run.output, "checked: matrices, adjoints, messages, rules for families");
  test_check(run.status == 0, run.errors, __FILE__, __LINE__);
}

static enum { RIGHT, NOT_A_NUMBER, UNNORMALISED, WRONG_SLOPE } flaw;

/* The exponential distribution. */
static bool log_density(const TdBinding *binding, const TdRuleBlock *block, double *results, TdFault *fault) {
  (void)binding, (void)fault;
  for (size_t lane = 0; lane < block->count; lane++) {
    double rate = block->arguments[0][0][lane];
    results[lane] = flaw == NOT_A_NUMBER ? NAN : log(rate) - rate * block->output[0][lane] + (flaw == UNNORMALISED);
  }
  return true;
}

static void derivatives(const TdBinding *binding, const TdRuleBlock *block, const TdRuleBlock *slopes) {
  (void)binding;
  for (size_t lane = 0; lane < block->count; lane++)
    slopes->arguments[0][0][lane] =
        (flaw == WRONG_SLOPE ? 2 : 1) / block->arguments[0][0][lane] - block->output[0][lane];
}

static const TdNode waiting = {
    .descriptor = {sizeof(TdNode), TD_KIND_NODE, "waiting", NULL},
    .ports = {{"rate", 0}},
    .rules = (const TdRule[]){{.log_density = log_density, .derivatives = derivatives}, {0}},
    .support = TD_SUPPORT_POSITIVE,
};

static TdHost *make_host(void) {
  static const TdDescriptor *const descriptors[] = {&waiting.descriptor, NULL};
  TdHost *host = td_host_new();
  CHECK(td_host_add(host, &(TdPlugin){TD_ABI_VERSION, descriptors}, "mine.so", NULL));
  return host;
}

TEST(catalog, a_flaw_is_found_and_names_the_plugin) {
  static const char *const wanted[] = {"derivatives, normalisation", "(mine.so) fails its check: rule 1 returned NaN",
                                       "the integral of its density is 2.718", "the derivative along number 1 of rate"};
  g_autoptr(TdHost) host = make_host();
  for (flaw = RIGHT; flaw <= WRONG_SLOPE; flaw++) {
    g_autoptr(GError) error = NULL;
    g_autofree char *report = td_descriptor_check(host, td_host_find(host, TD_KIND_NODE, "waiting", NULL), &error);
    CHECK_CONTAINS(report ? report : error->message, wanted[flaw]);
  }
}

TEST(catalog, a_rule_that_returns_nan_in_a_run_names_the_plugin) {
  g_autoptr(TdHost) host = make_host();
  g_autoptr(GError) error = NULL;
  g_autoptr(TdModel) model =
      td_model_parse(host, "a.model", "const y = 1\nx ~ normal(0, sd = 1)\ny ~ waiting(exp(x))", &error);
  REQUIRE(model, error);
  g_autoptr(TdSetup) setup = td_setup_new(model);
  g_autoptr(TdInference) inference = td_inference_new(setup, &error);
  REQUIRE(inference, error);
  flaw = NOT_A_NUMBER;
  REQUIRE(!td_inference_evidence(inference, &(double){0}, &error), NULL);
  CHECK_CONTAINS(error->message, "a.model:3:");
  CHECK_CONTAINS(error->message, "waiting (mine.so) returned NaN");
}
