#include "nodes/builtin.h"

#include "nodes/families.h"
#include <math.h>

enum { MEAN, VARIANCE, SD, PRECISION };

static size_t spread_port(const TdBinding *binding) {
  return binding->given[VARIANCE] ? VARIANCE : binding->given[SD] ? SD : PRECISION;
}

static bool bind(TdBinding *binding, TdFault *fault) {
  if (binding->given[VARIANCE] + binding->given[SD] + binding->given[PRECISION] != 1)
    return td_fault(fault, "normal needs exactly one of variance, sd and precision\nWrite normal(0, variance = 4).");
  size_t ports[] = {MEAN, spread_port(binding)};
  for (size_t index = 0; index < 2; index++)
    if (binding->shapes[ports[index]].rank > 0)
      return td_fault(fault, "normal's %s must be a scalar, not an array of %zu\nPick an element, or use mvnormal.",
                      td_normal_node.ports[ports[index]].name, td_shape_count(&binding->shapes[ports[index]]));
  return true;
}

static TdEntry structure(const TdBinding *binding, TdPart part, size_t row, size_t column) {
  (void)binding, (void)row, (void)column;
  return part == TD_PART_TRANSITION ? TD_ENTRY_ONE : part == TD_PART_OFFSET ? TD_ENTRY_ZERO : TD_ENTRY_ANY;
}

static bool evaluate(const TdBinding *binding, const TdLinearBlock *block, TdFault *fault) {
  size_t port = spread_port(binding);
  for (size_t lane = 0; lane < block->count; lane++) {
    double spread = block->arguments[port][0][lane];
    double variance = port == VARIANCE ? spread : port == SD ? spread * spread : 1 / spread;
    if (spread < 0 || isinf(variance)) {
      fault->lane = lane;
      return td_fault(fault, "normal's %s must be %s and finite, but is %g", td_normal_node.ports[port].name,
                      port == PRECISION ? "positive" : "at least 0", spread);
    }
    block->covariance[0][lane] = variance;
  }
  return true;
}

static void adjoint(const TdBinding *binding, const TdLinearBlock *block, const TdLinearBlock *adjoints) {
  size_t port = spread_port(binding);
  for (size_t lane = 0; lane < block->count; lane++) {
    double spread = block->arguments[port][0][lane];
    double slope = port == VARIANCE ? 1 : port == SD ? 2 * spread : -1 / (spread * spread);
    if (adjoints->covariance[0][lane] != 0)
      adjoints->arguments[port][0][lane] += adjoints->covariance[0][lane] * slope;
  }
}

static const TdLinearRules rules = {.structure = structure, .evaluate = evaluate, .adjoint = adjoint};

/* E log p = (E log precision - E precision * E r^2 - log 2 pi) / 2 */
static bool expected_log_density(const TdBinding *binding, const TdRuleBlock *block, double *results, TdFault *fault) {
  (void)binding, (void)fault;
  double *const *precision = block->arguments[PRECISION];
  for (size_t lane = 0; lane < block->count; lane++)
    results[lane] =
        (precision[TD_GAMMA_LOG][lane] - precision[TD_GAMMA_VALUE][lane] * block->output[0][lane] - TD_LOG_TWO_PI) / 2;
  return true;
}

static void messages(const TdBinding *binding, const TdRuleBlock *block, const TdRuleBlock *slopes) {
  (void)binding;
  for (size_t lane = 0; lane < block->count; lane++) {
    slopes->arguments[PRECISION][TD_GAMMA_LOG][lane] = 0.5;
    slopes->arguments[PRECISION][TD_GAMMA_VALUE][lane] = -block->output[0][lane] / 2;
    slopes->output[0][lane] = -block->arguments[PRECISION][TD_GAMMA_VALUE][lane] / 2;
  }
}

/* The variance is E[1 / precision] = rate / (shape - 1). */
static void predict(const TdBinding *binding, const TdRuleBlock *block, double *const *results) {
  (void)binding;
  double *const *natural = block->arguments[PRECISION];
  for (size_t lane = 0; lane < block->count; lane++) {
    results[0][lane] = 0;
    results[1][lane] = td_ratio_or_infinity(-natural[TD_GAMMA_VALUE][lane], natural[TD_GAMMA_LOG][lane]);
  }
}

const TdNode td_normal_node = {
    .descriptor = {sizeof(TdNode), TD_KIND_NODE, "normal", "A Gaussian scalar."},
    .ports = {{"mean", 0},
              {"variance", TD_PORT_OPTIONAL | TD_PORT_NAMED},
              {"sd", TD_PORT_OPTIONAL | TD_PORT_NAMED},
              {"precision", TD_PORT_OPTIONAL | TD_PORT_NAMED}},
    .bind = bind,
    .linear = &rules,
    .rules = (const TdRule[]){{TD_RESIDUAL, {[PRECISION] = "gamma"}, expected_log_density, messages, predict}, {0}},
};
