#include "nodes/builtin.h"

#include "nodes/families.h"
#include <math.h>

static size_t categories(const TdBinding *binding) {
  return binding->shapes[0].sizes[0];
}

static bool bind(TdBinding *binding, TdFault *fault) {
  return (binding->shapes[0].rank == 1 && categories(binding) > 0) ||
         td_fault(fault, "categorical's p must be a vector of probabilities\nFor 0 or 1, use bernoulli.");
}

static size_t chosen(const TdRuleBlock *block, size_t lane) {
  return (size_t)block->output[0][lane] - 1;
}

static bool log_density(const TdBinding *binding, const TdRuleBlock *block, double *results, TdFault *fault) {
  for (size_t lane = 0; lane < block->count; lane++) {
    double total = 0;
    fault->lane = lane;
    for (size_t category = 0; category < categories(binding); category++) {
      double chance = block->arguments[0][category][lane];
      if (chance < 0)
        return td_fault(fault, "categorical's p[%zu] is %g, which is negative", category + 1, chance);
      total += chance;
    }
    if (fabs(total - 1) > TD_SUM_TOLERANCE)
      return td_fault(fault, "categorical's p must sum to 1, but sums to %.9g\nFor weights w, write w / sum(w).",
                      total);
    results[lane] = block->arguments[0][chosen(block, lane)][lane];
  }
  td_vector_log(block->count, results, results);
  return true;
}

static void derivatives(const TdBinding *binding, const TdRuleBlock *block, const TdRuleBlock *slopes) {
  (void)binding;
  for (size_t lane = 0; lane < block->count; lane++)
    slopes->arguments[0][chosen(block, lane)][lane] = 1 / block->arguments[0][chosen(block, lane)][lane];
}

static bool dirichlet_log_density(const TdBinding *binding, const TdRuleBlock *block, double *results, TdFault *fault) {
  (void)binding, (void)fault;
  for (size_t lane = 0; lane < block->count; lane++)
    results[lane] = block->arguments[0][chosen(block, lane)][lane];
  return true;
}

static void dirichlet_message(const TdBinding *binding, const TdRuleBlock *block, const TdRuleBlock *slopes) {
  (void)binding;
  for (size_t lane = 0; lane < block->count; lane++)
    slopes->arguments[0][chosen(block, lane)][lane] = 1;
}

static void dirichlet_predict(const TdBinding *binding, const TdRuleBlock *block, double *const *results) {
  for (size_t lane = 0; lane < block->count; lane++) {
    double total = 0;
    for (size_t category = 0; category < categories(binding); category++)
      total += block->arguments[0][category][lane] + 1;
    for (size_t category = 0; category < categories(binding); category++)
      results[category][lane] = (block->arguments[0][category][lane] + 1) / total;
  }
}

static const TdRule rules[] = {
    {NULL, {NULL}, log_density, derivatives, NULL},
    {NULL, {"dirichlet"}, dirichlet_log_density, dirichlet_message, dirichlet_predict},
    {0},
};

const TdNode td_categorical_node = {
    .descriptor = {sizeof(TdNode), TD_KIND_NODE, "categorical", "The category k, from 1, with probability p[k]."},
    .ports = {{"p", 0}},
    .bind = bind,
    .rules = rules,
    .support = TD_SUPPORT_CATEGORY,
    .categories = categories,
};
