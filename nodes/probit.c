#include "nodes/builtin.h"

#include "nodes/families.h"

/* log p = log Φ(x) for a 1, and log Φ(-x) for a 0. */
static bool log_density(const TdBinding *binding, const TdRuleBlock *block, double *results, TdFault *fault) {
  (void)binding, (void)fault;
  for (size_t lane = 0; lane < block->count; lane++)
    results[lane] = td_normal_log_cdf((2 * block->output[0][lane] - 1) * block->arguments[0][0][lane], NULL);
  return true;
}

static void derivatives(const TdBinding *binding, const TdRuleBlock *block, const TdRuleBlock *slopes) {
  (void)binding;
  for (size_t lane = 0; lane < block->count; lane++) {
    double sign = 2 * block->output[0][lane] - 1;
    double slope;
    td_normal_log_cdf(sign * block->arguments[0][0][lane], &slope);
    slopes->arguments[0][0][lane] = sign * slope;
  }
}

const TdNode td_probit_node = {
    .descriptor = {sizeof(TdNode), TD_KIND_NODE, "probit", "1 if x plus standard normal noise is positive, else 0."},
    .ports = {{"x", 0}},
    .rules = (const TdRule[]){{.log_density = log_density, .derivatives = derivatives}, {0}},
    .support = TD_SUPPORT_BINARY,
};
