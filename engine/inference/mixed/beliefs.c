#include "inference/mixed/beliefs.h"

#include "inference/rules/algebra.h"
#include <math.h>

TdBeliefs *td_beliefs_new(TdMixed *mixed, const TdFactor *factor, const TdFamily *family) {
  TdShape shape = factor->binding->output;
  TdBeliefs *beliefs = td_terms_new_array(mixed->graph->terms, TdBeliefs, 1);
  const TdVariable *whole = td_graph_variable(mixed->graph, factor->variable);
  *beliefs = (TdBeliefs){.family = family, .variable = whole, .shape = shape, .size = family->size(&shape)};
  beliefs->support = factor->node->support;
  beliefs->leading = whole->shape.rank - shape.rank;
  beliefs->stride = TD_BELIEF_PARTS * beliefs->size + TD_BELIEF_SINGLES;
  beliefs->attached = mixed->graph->live && whole->by_row;
  size_t width = beliefs->stride;
  for (size_t axis = 1; axis < beliefs->leading; axis++)
    width *= whole->shape.sizes[axis];
  beliefs->array = td_mixed_array(mixed, beliefs->attached, beliefs->leading ? whole->shape.sizes[0] : 1, width);
  g_ptr_array_add(mixed->beliefs, beliefs);
  return beliefs;
}

bool td_reference_of_element(TdMixed *mixed, TdTerm element, TdReference *reference, size_t *place) {
  TdTerms *terms = mixed->graph->terms;
  const TdTermInfo *info = td_term_info(terms, element);
  TdBeliefs *beliefs = mixed->variables[info->number].beliefs;
  if (!beliefs)
    return false;
  const TdShape *shape = &beliefs->variable->shape;
  double offset;
  if (!td_term_is_constant(terms, td_element_offset(terms, element, shape, beliefs->leading, shape->rank), &offset))
    return false;
  TdTerm column = td_term_binary(terms, TD_OP_MULTIPLY, td_element_offset(terms, element, shape, 1, beliefs->leading),
                                 td_term_constant(terms, (double)beliefs->stride));
  *reference = (TdReference){beliefs, beliefs->leading ? info->operands[0] : TD_ONE, column, TD_ONE};
  *place = (size_t)offset;
  return true;
}

bool td_reference_find(TdMixed *mixed, size_t count, const TdTerm *terms, TdReference *reference) {
  for (size_t index = 0; index < count; index++) {
    TdAffine affine;
    TdReference found;
    size_t place;
    if (!td_affine_from_term(mixed->graph->terms, terms[index], &affine) || affine.count != 1 ||
        affine.offset != TD_ZERO || !td_reference_of_element(mixed, affine.summands[0].element, &found, &place) ||
        place != index)
      return false;
    found.scale = affine.summands[0].coefficient;
    if (index > 0 && (found.beliefs != reference->beliefs || found.row != reference->row ||
                      found.column != reference->column || found.scale != reference->scale))
      return false;
    *reference = found;
  }
  return count > 0 && count == td_shape_count(&reference->beliefs->shape) &&
         (reference->scale == TD_ONE || reference->beliefs->family->scaling);
}

const TdTerm *td_reference_loads(TdTerms *terms, const TdReference *reference, size_t part) {
  const TdBeliefs *beliefs = reference->beliefs;
  TdTerm *loads = td_terms_new_array(terms, TdTerm, beliefs->size);
  for (size_t statistic = 0; statistic < beliefs->size; statistic++) {
    TdTerm offset = td_term_constant(terms, (double)(part * beliefs->size + statistic));
    loads[statistic] = td_term_load(terms, beliefs->array, reference->row,
                                    td_term_binary(terms, TD_OP_ADD, reference->column, offset));
  }
  return loads;
}

const TdTerm *td_reference_scaled(TdTerms *terms, const TdReference *reference, size_t part) {
  const TdBeliefs *beliefs = reference->beliefs;
  TdTerm *scaled = (TdTerm *)td_reference_loads(terms, reference, part);
  for (size_t statistic = 0; reference->scale != TD_ONE && statistic < beliefs->size; statistic++) {
    TdScaling scaling = beliefs->family->scaling(&beliefs->shape, statistic);
    TdTerm factor = td_term_binary(terms, TD_OP_POWER, reference->scale, td_term_constant(terms, scaling.power));
    TdTerm shift = td_term_binary(terms, TD_OP_MULTIPLY, td_term_constant(terms, scaling.logs),
                                  td_term_unary(terms, TD_OP_LOG, reference->scale));
    scaled[statistic] = part == TD_BELIEF_NATURAL ? td_term_binary(terms, TD_OP_DIVIDE, scaled[statistic], factor)
                                                  : td_term_add_product(terms, shift, factor, scaled[statistic]);
  }
  return scaled;
}

typedef struct {
  TdFunction function;
  const TdBeliefs *beliefs;
} MomentsCall;

static bool evaluate_moments(const TdFunction *function, size_t lanes, double *const *arguments, double *const *results,
                             GError **error G_GNUC_UNUSED, size_t *failed_lane G_GNUC_UNUSED) {
  const TdBeliefs *beliefs = ((const MomentsCall *)function)->beliefs;
  g_autofree double *natural = g_new0(double, beliefs->size + function->result_count);
  double *moments = natural + beliefs->size;
  for (size_t lane = 0; lane < lanes; lane++) {
    for (size_t statistic = 0; statistic < beliefs->size; statistic++)
      natural[statistic] = arguments[statistic][lane];
    beliefs->family->moments(&beliefs->shape, natural, moments, moments + function->result_count / 2);
    for (size_t result = 0; result < function->result_count; result++)
      results[result][lane] = moments[result];
  }
  return true;
}

const TdTerm *td_reference_moments(TdTerms *terms, const TdReference *reference) {
  const TdBeliefs *beliefs = reference->beliefs;
  MomentsCall *call = td_terms_new_array(terms, MomentsCall, 1);
  *call = (MomentsCall){{2 * td_shape_count(&beliefs->shape), NULL, evaluate_moments, NULL}, beliefs};
  return td_term_results(terms, &call->function, beliefs->size,
                         td_reference_loads(terms, reference, TD_BELIEF_NATURAL));
}

void td_beliefs_clear(TdBeliefs *beliefs) {
  const TdArray *array = beliefs->array;
  for (size_t cell = 0; cell < (array->rows - array->dropped) * array->width; cell += beliefs->stride)
    memset(array->values + cell, 0, beliefs->size * sizeof(TdSum));
}

/* The move is the root of the symmetric divergence, (change of natural) · (change of expected). */
bool td_belief_move(TdMixed *mixed, const TdBeliefs *beliefs, double *belief, const double *natural, double *work,
                    double *change) {
  double partition = beliefs->family->normalize(&beliefs->shape, natural, work);
  if (!isfinite(partition))
    return false;
  double *old_natural = td_belief_part(beliefs, belief, TD_BELIEF_NATURAL);
  double *old_expected = td_belief_part(beliefs, belief, TD_BELIEF_EXPECTED);
  double divergence = 0;
  for (size_t statistic = 0; statistic < beliefs->size; statistic++) {
    divergence += (natural[statistic] - old_natural[statistic]) * (work[statistic] - old_expected[statistic]);
    old_natural[statistic] = natural[statistic];
    old_expected[statistic] = work[statistic];
  }
  *change = fmax(*change, sqrt(fabs(divergence)));
  double *singles = td_belief_part(beliefs, belief, TD_BELIEF_PARTS);
  td_sum_add(&mixed->tally.evidence, -singles[TD_BELIEF_PARTITION]);
  td_sum_add(&mixed->tally.evidence, partition);
  singles[TD_BELIEF_PARTITION] = partition;
  return true;
}

bool td_beliefs_update(TdMixed *mixed, TdBeliefs *beliefs, TdRange range, double *change, GError **error) {
  const TdArray *array = beliefs->array;
  gint64 first = beliefs->attached ? MAX(range.first, mixed->folded + 1) : 1;
  gint64 last = beliefs->attached ? MIN(range.last, (gint64)array->rows) : (gint64)array->rows;
  if (last < first)
    return true;
  g_autofree double *natural = g_new(double, 2 * beliefs->size);
  const double *end = td_array_row(array, (size_t)last + 1);
  for (double *belief = td_array_row(array, (size_t)first); belief < end; belief += beliefs->stride) {
    double *stale = td_belief_part(beliefs, belief, TD_BELIEF_PARTS) + TD_BELIEF_STALE;
    if (*stale == 0)
      continue;
    for (size_t statistic = 0; statistic < beliefs->size; statistic++)
      natural[statistic] = ((TdSum *)belief)[statistic].high + ((TdSum *)belief)[statistic].low;
    const TdDescriptor *family = &beliefs->family->descriptor;
    if (!td_belief_move(mixed, beliefs, belief, natural, natural + beliefs->size, change))
      return td_fail_at(error, beliefs->variable->span,
                        "the posterior of '%s' is not a proper density of the family %s (%s)", beliefs->variable->name,
                        family->name, td_descriptor_origin(family));
    *stale = 0;
  }
  return true;
}

void td_beliefs_forget(TdMixed *mixed, TdBeliefs *beliefs, gint64 row) {
  double *cells = td_array_row(beliefs->array, (size_t)row);
  for (double *belief = cells; belief < cells + beliefs->array->width; belief += beliefs->stride)
    td_sum_add(&mixed->tally.evidence, -td_belief_part(beliefs, belief, TD_BELIEF_PARTS)[TD_BELIEF_PARTITION]);
  memset(cells, 0, beliefs->array->width * sizeof(double));
}
