#include "nodes/process.h"

#include <math.h>

const double td_process_ones[TD_LANES] = {[0 ... TD_LANES - 1] = 1};
const double td_process_endless[TD_LANES] = {[0 ... TD_LANES - 1] = INFINITY};

bool td_process_bind(const TdNode *node, size_t order, TdBinding *binding, TdFault *fault) {
  const char *name = node->descriptor.name;
  if (binding->given[PROCESS_PREVIOUS] != binding->given[PROCESS_STEP])
    return td_fault(fault,
                    "%s needs both the previous state and the step, or neither\n"
                    "Write %s(x[i-1], step = t[i] - t[i-1], ...).",
                    name, name);
  if (binding->shapes[PROCESS_STEP].rank > 0)
    return td_fault(fault, "%s's step must be a scalar", name);
  const TdShape *widest = NULL;
  for (size_t port = PROCESS_LENGTH; port <= PROCESS_PERIOD; port++) {
    const TdShape *shape = &binding->shapes[port];
    if (shape->rank > 1 || (shape->rank == 1 && widest && shape->sizes[0] != widest->sizes[0]))
      return td_fault(fault, "%s's %s must be a scalar, or a vector with one element for each process", name,
                      node->ports[port].name);
    widest = shape->rank == 1 ? shape : widest;
  }
  size_t processes = widest ? widest->sizes[0] : 1;
  binding->output = (TdShape){1, {order * processes}};
  const TdShape *previous = &binding->shapes[PROCESS_PREVIOUS];
  if (binding->given[PROCESS_PREVIOUS] && (previous->rank > 1 || td_shape_count(previous) != order * processes))
    return td_fault(fault, "%s's previous state must be a vector of %zu, %zu for each process, but has %zu elements",
                    name, order * processes, order, td_shape_count(previous));
  return true;
}

static inline __attribute__((always_inline)) bool is_allowed(double value, bool may_be_zero) {
  return (!(value < 0)) & (may_be_zero | (value != 0)) & (value != INFINITY);
}

TD_VECTORIZED static bool all_allowed(size_t count, const double *values, bool may_be_zero) {
  size_t refused = 0;
  for (size_t lane = 0; lane < count; lane++)
    refused += !is_allowed(values[lane], may_be_zero);
  return refused == 0;
}

bool td_process_check(const TdNode *node, const TdBinding *binding, const TdLinearBlock *block, TdFault *fault) {
  for (size_t port = PROCESS_STEP; port <= PROCESS_PERIOD; port++) {
    bool may_be_zero = port == PROCESS_STEP || port == PROCESS_VARIANCE;
    size_t elements = binding->given[port] ? td_shape_count(&binding->shapes[port]) : 0;
    for (size_t element = 0; element < elements; element++) {
      const double *values = block->arguments[port][element];
      if (block->count == 1 ? is_allowed(values[0], may_be_zero) : all_allowed(block->count, values, may_be_zero))
        continue;
      for (fault->lane = 0; is_allowed(values[fault->lane], may_be_zero);)
        fault->lane++;
      return td_fault(fault, "%s's %s must be %s and finite, but is %g%s", node->descriptor.name,
                      node->ports[port].name, may_be_zero ? "at least 0" : "positive", values[fault->lane],
                      port == PROCESS_STEP ? "\nIf the rows are out of order, declare `data t[N] sorted`." : "");
    }
  }
  return true;
}
