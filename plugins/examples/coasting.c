/* A linear-Gaussian step: a position and a velocity, where the acceleration is white noise.
 *
 *   x[i] ~ coasting(x[i-1], step = t[i] - t[i-1], noise = 0.5)
 *
 * The transition is [[1, step], [0, 1]], and the covariance noise * [[step^3 / 3, step^2 / 2], [step^2 / 2, step]]. */
#include <tidings/plugin.h>

enum { PREVIOUS, STEP, NOISE };

static bool bind(TdBinding *binding, TdFault *fault) {
  binding->output = binding->shapes[PREVIOUS];
  if (binding->output.rank != 1 || binding->output.sizes[0] != 2)
    return td_fault(fault, "coasting's previous state must be a vector of 2");
  return binding->shapes[STEP].rank + binding->shapes[NOISE].rank == 0 ||
         td_fault(fault, "coasting's step and noise must be scalars");
}

static TdEntry structure(const TdBinding *binding, TdPart part, size_t row, size_t column) {
  (void)binding;
  if (part == TD_PART_COVARIANCE || (part == TD_PART_TRANSITION && row < column))
    return TD_ENTRY_ANY;
  return part == TD_PART_TRANSITION && row == column ? TD_ENTRY_ONE : TD_ENTRY_ZERO;
}

static bool evaluate(const TdBinding *binding, const TdLinearBlock *block, TdFault *fault) {
  (void)binding;
  for (size_t lane = 0; lane < block->count; lane++) {
    double step = block->arguments[STEP][0][lane];
    double noise = block->arguments[NOISE][0][lane];
    if (step < 0 || noise < 0) {
      fault->lane = lane;
      return td_fault(fault, "coasting's step and noise must be at least 0");
    }
    block->transition[1][lane] = step;
    block->covariance[0][lane] = noise * step * step * step / 3;
    block->covariance[2][lane] = noise * step * step / 2;
    block->covariance[3][lane] = noise * step;
  }
  return true;
}

static void adjoint(const TdBinding *binding, const TdLinearBlock *block, const TdLinearBlock *adjoints) {
  (void)binding;
  for (size_t lane = 0; lane < block->count; lane++) {
    double step = block->arguments[STEP][0][lane];
    double position = adjoints->covariance[0][lane];
    double both = adjoints->covariance[2][lane];
    double velocity = adjoints->covariance[3][lane];
    adjoints->arguments[STEP][0][lane] +=
        adjoints->transition[1][lane] + block->arguments[NOISE][0][lane] * ((position * step + both) * step + velocity);
    adjoints->arguments[NOISE][0][lane] += ((position * step / 3 + both / 2) * step + velocity) * step;
  }
}

static const TdLinearRules rules = {.structure = structure, .evaluate = evaluate, .adjoint = adjoint};

static const TdNode node = {
    .descriptor = {sizeof(TdNode), TD_KIND_NODE, "coasting", "A position and a velocity, under random acceleration."},
    .ports = {{"previous", 0}, {"step", TD_PORT_NAMED}, {"noise", TD_PORT_NAMED}},
    .bind = bind,
    .linear = &rules,
};

TD_PLUGIN(&node.descriptor);
