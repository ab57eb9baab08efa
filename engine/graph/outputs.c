/* Observed outputs that are used on a right side, as in y[i] ~ normal(a * y[i-1], ...). */
#include "graph/builder.h"

static bool is_output(const TdBuilder *builder, const TdTermInfo *info) {
  return info->operation == TD_OP_ELEMENT && td_graph_variable(builder->graph, info->number)->kind == TD_VARIABLE_DATA;
}

static bool is_random(const TdTerms *terms, TdTerm term) {
  return td_term_info(terms, term)->uses & TD_USES_ELEMENT;
}

/* Whether a term that uses elements is an affine function of its operands that do, with known coefficients. */
static bool is_affine_step(const TdTerms *terms, const TdTermInfo *info) {
  switch (info->operation) {
  case TD_OP_ADD:
  case TD_OP_SUBTRACT:
  case TD_OP_NEGATE:
    return true;
  case TD_OP_MULTIPLY:
    return !is_random(terms, info->operands[0]) || !is_random(terms, info->operands[1]);
  case TD_OP_DIVIDE:
    return !is_random(terms, info->operands[1]);
  case TD_OP_ELEMENT:
    for (size_t axis = 0; axis < info->operand_count; axis++)
      if (is_random(terms, info->operands[axis]))
        return false;
    return true;
  default:
    return false;
  }
}

static TdTerm load_output(TdTerms *terms, TdTerm term, void *builder) {
  const TdTermInfo *info = td_term_info(terms, term);
  return is_output(builder, info) ? td_build_load(builder, info->number, info->operands) : term;
}

void td_build_settle_outputs(TdBuilder *builder, size_t count, TdTerm *roots, bool linear_input) {
  g_autoptr(GArray) order = td_terms_reachable(builder->terms, count, roots, TD_USES_ELEMENT);
  builder->scope->work += 100.0 * order->len;
  bool affine = linear_input;
  for (guint place = 0; place < order->len; place++)
    affine =
        affine && is_affine_step(builder->terms, td_term_info(builder->terms, g_array_index(order, TdTerm, place)));
  if (builder->graph->live && !affine) {
    td_terms_rewrite(builder->terms, count, roots, TD_USES_ELEMENT, load_output, builder);
    return;
  }
  for (guint place = 0; place < order->len; place++) {
    const TdTermInfo *info = td_term_info(builder->terms, g_array_index(order, TdTerm, place));
    if (is_output(builder, info))
      builder->progress[info->number].outputs_used = true;
  }
}
