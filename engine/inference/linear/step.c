#include "inference/linear/step.h"

#include "inference/linear/affine.h"

/* The node's callbacks as one function. Its arguments are the ports after the input; its results are the transition,
 * the offset and the covariance. */
typedef struct {
  TdFunction function;
  const TdNode *node;
  const TdBinding *binding;
  TdSpan span;
  size_t inputs;
  size_t outputs;
  size_t port_starts[TD_MOST_PORTS];
} Step;

static inline TdLinearBlock make_block(const Step *step, size_t lanes, double *const *arguments,
                                       double *const *results) {
  TdLinearBlock block;
  block.count = lanes;
  block.transition = results;
  block.offset = results + step->outputs * step->inputs;
  block.covariance = block.offset + step->outputs;
  block.arguments[0] = NULL;
  for (size_t port = 1; port < TD_MOST_PORTS; port++)
    block.arguments[port] = step->binding->given[port] ? arguments + step->port_starts[port] : NULL;
  return block;
}

static bool evaluate(const TdFunction *function, size_t lanes, double *const *arguments, double *const *results,
                     GError **error, size_t *failed_lane) {
  const Step *step = (const Step *)function;
  TdLinearBlock block = make_block(step, lanes, arguments, results);
  TdFault fault;
  fault.lane = 0;
  fault.message[0] = '\0';
  if (step->node->linear->evaluate(step->binding, &block, &fault))
    return true;
  *failed_lane = fault.lane;
  return td_fail_at(error, step->span, "%s", fault.message[0] ? fault.message : "the node refused its arguments");
}

static void adjoint(const TdFunction *function, size_t lanes, double *const *arguments, double *const *results,
                    double *const *argument_adjoints, double *const *result_adjoints) {
  const Step *step = (const Step *)function;
  TdLinearBlock block = make_block(step, lanes, arguments, results);
  TdLinearBlock adjoints = make_block(step, lanes, argument_adjoints, result_adjoints);
  step->node->linear->adjoint(step->binding, &block, &adjoints);
}

static TdTerm entry(TdTerms *terms, TdTerm call, TdPart part, size_t row, size_t column) {
  const Step *step = (const Step *)td_term_info(terms, call)->function;
  const TdLinearRules *rules = step->node->linear;
  TdEntry kind = rules->structure ? rules->structure(step->binding, part, row, column) : TD_ENTRY_ANY;
  if (kind != TD_ENTRY_ANY)
    return kind == TD_ENTRY_ONE ? TD_ONE : TD_ZERO;
  size_t result = part == TD_PART_TRANSITION ? row * step->inputs + column
                  : part == TD_PART_OFFSET   ? step->outputs * step->inputs + row
                                             : step->outputs * (step->inputs + 1 + row) + column;
  ((bool *)step->function.written)[result] = true;
  return td_term_result(terms, call, result);
}

static TdTerm make_call(TdTerms *terms, const TdFactor *factor) {
  const TdBinding *binding = factor->binding;
  Step *step = td_terms_new_array(terms, Step, 1);
  *step = (Step){.node = factor->node, .binding = binding, .span = factor->span, .outputs = factor->count};
  step->inputs = binding->given[0] ? td_shape_count(&binding->shapes[0]) : 0;
  size_t results = step->outputs * (step->inputs + 1 + step->outputs);
  step->function = (TdFunction){.result_count = results,
                                .written = td_terms_new_array(terms, bool, results),
                                .evaluate = evaluate,
                                .adjoint = factor->node->linear->adjoint ? adjoint : NULL};
  g_autoptr(GArray) arguments = g_array_new(false, false, sizeof(TdTerm));
  for (size_t port = 1; port < TD_MOST_PORTS; port++) {
    step->port_starts[port] = arguments->len;
    if (binding->given[port])
      g_array_append_vals(arguments, factor->arguments[port], td_shape_count(&binding->shapes[port]));
  }
  return td_term_call(terms, &step->function, arguments->len, (TdTerm *)arguments->data);
}

bool td_step_terms(TdTerms *terms, const TdFactor *factor, TdTerm *means, TdTerm *covariance) {
  TdTerm call = make_call(terms, factor);
  const Step *step = (const Step *)td_term_info(terms, call)->function;
  for (size_t row = 0; row < step->outputs; row++) {
    means[row] = entry(terms, call, TD_PART_OFFSET, row, 0);
    for (size_t column = 0; column < step->inputs; column++)
      means[row] = td_term_add_product(terms, means[row], entry(terms, call, TD_PART_TRANSITION, row, column),
                                       factor->arguments[0][column]);
    for (size_t column = 0; column <= row; column++)
      covariance[row * step->outputs + column] = covariance[column * step->outputs + row] =
          entry(terms, call, TD_PART_COVARIANCE, row, column);
  }
  return !(td_term_info(terms, call)->uses & TD_USES_ELEMENT);
}
