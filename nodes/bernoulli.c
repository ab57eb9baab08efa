#include "nodes/builtin.h"

#include "nodes/families.h"
#include <math.h>

static bool log_density(const TdBinding *binding, const TdRuleBlock *block, double *results, TdFault *fault) {
  (void)binding;
  for (size_t lane = 0; lane < block->count; lane++) {
    double chance = block->arguments[0][0][lane];
    if (chance < 0 || chance > 1) {
      fault->lane = lane;
      return td_fault(fault,
                      "bernoulli's p must be from 0 to 1, but is %g\n"
                      "For a Gaussian x, write probit(x) or bernoulli(1 / (1 + exp(-x))).",
                      chance);
    }
    results[lane] = block->output[0][lane] == 1 ? chance : 1 - chance;
  }
  td_vector_log(block->count, results, results);
  return true;
}

static void derivatives(const TdBinding *binding, const TdRuleBlock *block, const TdRuleBlock *slopes) {
  (void)binding;
  for (size_t lane = 0; lane < block->count; lane++)
    slopes->arguments[0][0][lane] = 1 / (block->arguments[0][0][lane] - (1 - block->output[0][lane]));
}

static size_t statistic(const TdRuleBlock *block, size_t lane) {
  return block->output[0][lane] == 1 ? TD_BETA_LOG : TD_BETA_LOG_REST;
}

static bool beta_log_density(const TdBinding *binding, const TdRuleBlock *block, double *results, TdFault *fault) {
  (void)binding, (void)fault;
  for (size_t lane = 0; lane < block->count; lane++)
    results[lane] = block->arguments[0][statistic(block, lane)][lane];
  return true;
}

static void beta_message(const TdBinding *binding, const TdRuleBlock *block, const TdRuleBlock *slopes) {
  (void)binding;
  for (size_t lane = 0; lane < block->count; lane++)
    slopes->arguments[0][statistic(block, lane)][lane] = 1;
}

static void beta_predict(const TdBinding *binding, const TdRuleBlock *block, double *const *results) {
  (void)binding;
  for (size_t lane = 0; lane < block->count; lane++) {
    double ones = block->arguments[0][TD_BETA_LOG][lane] + 1;
    double zeros = block->arguments[0][TD_BETA_LOG_REST][lane] + 1;
    results[0][lane] = zeros / (zeros + ones);
    results[1][lane] = ones / (zeros + ones);
  }
}

static const TdRule rules[] = {
    {NULL, {NULL}, log_density, derivatives, NULL},
    {NULL, {"beta"}, beta_log_density, beta_message, beta_predict},
    {0},
};

const TdNode td_bernoulli_node = {
    .descriptor = {sizeof(TdNode), TD_KIND_NODE, "bernoulli", "1 with probability p, and otherwise 0."},
    .ports = {{"p", 0}},
    .rules = rules,
    .support = TD_SUPPORT_BINARY,
};
