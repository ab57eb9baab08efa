#include "nodes/builtin.h"

#include "nodes/families.h"
#include <math.h>

/* E log p = y E log rate - E rate - log y! */
static void combine(const TdRuleBlock *block, const double *log_rates, const double *rates, double *results) {
  const double *counts = block->output[0];
  td_log_gamma_lanes(block->count, counts, 1, results);
  for (size_t lane = 0; lane < block->count; lane++) {
    double gain = counts[lane] == 0 || isinf(rates[lane]) ? 0 : counts[lane] * log_rates[lane];
    results[lane] = gain - rates[lane] - results[lane];
  }
}

static bool log_density(const TdBinding *binding, const TdRuleBlock *block, double *results, TdFault *fault) {
  (void)binding;
  const double *rates = block->arguments[0][0];
  for (size_t lane = 0; lane < block->count; lane++)
    if (rates[lane] < 0) {
      fault->lane = lane;
      return td_fault(fault, "poisson's rate must be at least 0, but is %g\nFor a Gaussian x, write poisson(exp(x)).",
                      rates[lane]);
    }
  double log_rates[TD_LANES];
  td_vector_log(block->count, rates, log_rates);
  combine(block, log_rates, rates, results);
  return true;
}

static void derivatives(const TdBinding *binding, const TdRuleBlock *block, const TdRuleBlock *slopes) {
  (void)binding;
  for (size_t lane = 0; lane < block->count; lane++) {
    double count = block->output[0][lane];
    slopes->arguments[0][0][lane] = (count == 0 ? 0 : count / block->arguments[0][0][lane]) - 1;
  }
}

static void predict(const TdBinding *binding, const TdRuleBlock *block, double *const *results) {
  (void)binding;
  for (size_t lane = 0; lane < block->count; lane++)
    results[0][lane] = results[1][lane] = block->arguments[0][0][lane];
}

static bool gamma_log_density(const TdBinding *binding, const TdRuleBlock *block, double *results, TdFault *fault) {
  (void)binding, (void)fault;
  combine(block, block->arguments[0][TD_GAMMA_LOG], block->arguments[0][TD_GAMMA_VALUE], results);
  return true;
}

static void gamma_message(const TdBinding *binding, const TdRuleBlock *block, const TdRuleBlock *slopes) {
  (void)binding;
  for (size_t lane = 0; lane < block->count; lane++) {
    slopes->arguments[0][TD_GAMMA_LOG][lane] = block->output[0][lane];
    slopes->arguments[0][TD_GAMMA_VALUE][lane] = -1;
  }
}

/* A negative binomial distribution. */
static void gamma_predict(const TdBinding *binding, const TdRuleBlock *block, double *const *results) {
  (void)binding;
  for (size_t lane = 0; lane < block->count; lane++) {
    double rate = -block->arguments[0][TD_GAMMA_VALUE][lane];
    results[0][lane] = (block->arguments[0][TD_GAMMA_LOG][lane] + 1) / rate;
    results[1][lane] = results[0][lane] * (1 + 1 / rate);
  }
}

static const TdRule rules[] = {
    {NULL, {NULL}, log_density, derivatives, predict},
    {NULL, {"gamma"}, gamma_log_density, gamma_message, gamma_predict},
    {0},
};

const TdNode td_poisson_node = {
    .descriptor = {sizeof(TdNode), TD_KIND_NODE, "poisson", "A count, with mean `rate`."},
    .ports = {{"rate", 0}},
    .rules = rules,
    .support = TD_SUPPORT_COUNT,
};
