/* The displays for a shown variable: its own posterior, that of a function, or a prediction. */
#include "inference/mixed/display.h"
#include "inference/mixed/domain.h"
#include "inference/mixed/site.h"
#include "inference/rules/observed.h"
#include <math.h>

static const TdShown *shown_at(const TdMixed *mixed, size_t shown) {
  return &g_array_index(mixed->graph->shown, TdShown, shown);
}

static size_t width_of(const TdMixed *mixed, size_t shown) {
  return TD_DISPLAY_CHANCES + td_shown_categories(mixed, shown);
}

static bool finish(TdMixed *mixed, const TdDisplayPlan *plan, GError **error) {
  const char *name = td_graph_variable(mixed->graph, shown_at(mixed, plan->shown)->variable)->name;
  if (shown_at(mixed, plan->shown)->covariance)
    return td_fail_at(
        error, plan->origin.span,
        "there is no rule for the covariance of '%s'\nIt must be an affine function of Gaussian variables.", name);
  return td_display_add(mixed, plan) ||
         td_fail_at(
             error, plan->origin.span,
             "there is no rule for the posterior of '%s'\nThere are rules for functions of categorical variables; for "
             "sums of independent beliefs; and for functions of up to 200 Gaussian values and 3 independent scalar "
             "beliefs. Leave it out with --show.",
             name);
}

static TdDisplayPlan begin(TdMixed *mixed, size_t shown, TdPlate plate, TdSpan span, TdTerm element) {
  TdTerm missing = td_term_constant(mixed->graph->terms, NAN);
  return (TdDisplayPlan){td_origin_of(mixed->graph, plate, span, element), shown, element, missing, .terms = NULL};
}

static bool add_value(TdMixed *mixed, TdDisplayPlan plan, TdTerm value, GError **error) {
  TdTerms *terms = mixed->graph->terms;
  size_t width = width_of(mixed, plan.shown);
  td_mixed_read_data(mixed, 1, &value);
  g_autoptr(GArray) used = g_array_append_val(g_array_new(false, false, sizeof(TdTerm)), value);
  if (!td_domain_find(mixed, used, plan.origin.span, &plan.domain, error))
    return false;
  g_autofree TdTerm *entries = plan.terms = g_new0(TdTerm, width * plan.domain.assignments);
  for (size_t assignment = 0; assignment < plan.domain.assignments; assignment++) {
    TdTerm *entry = entries + assignment * width;
    *entry = value;
    if (!td_domain_assign(mixed, &plan.domain, assignment, 1, entry, plan.origin.span, error))
      return false;
    for (size_t category = 0; category < width - TD_DISPLAY_CHANCES; category++)
      entry[TD_DISPLAY_CHANCES + category] =
          td_term_binary(terms, TD_OP_EQUALS, *entry, td_term_constant(terms, (double)category + 1));
  }
  return finish(mixed, &plan, error);
}

static bool add_definitions(TdMixed *mixed, size_t shown, const GArray *definitions, GError **error) {
  unsigned sorts = 0;
  for (size_t index = 0; index < definitions->len; index++) {
    const TdDefinition *definition = &g_array_index(definitions, TdDefinition, index);
    sorts |= td_sorts_used(mixed, definition->count, definition->values);
  }
  if ((sorts & ~TD_SORT_BIT(TD_SORT_GAUSSIAN)) == 0 && td_linear_add_shown(mixed->system, shown))
    return true;
  for (size_t index = 0; index < definitions->len; index++) {
    const TdDefinition *definition = &g_array_index(definitions, TdDefinition, index);
    for (size_t place = 0; place < definition->count && definition->plate.first <= definition->plate.last; place++)
      if (!add_value(mixed, begin(mixed, shown, definition->plate, definition->span, definition->elements[place]),
                     definition->values[place], error))
        return false;
  }
  return true;
}

/* `entry` has room for the probabilities if `keep` is set. */
static bool predict_category(TdMixed *mixed, const TdBound *bound, bool keep, TdTerm *entry, GError **error) {
  TdTerms *terms = mixed->graph->terms;
  size_t count = td_factor_categories(bound->factor);
  double first = td_factor_first_category(bound->factor);
  TdOperands operands = td_bound_operands(mixed, bound, TD_BELIEF_NATURAL);
  const TdTerm *given =
      bound->rule->predict ? td_rule_predict(mixed->graph, bound->factor, bound->rule, &operands, count) : NULL;
  g_autofree TdTerm *chances = g_new0(TdTerm, count);
  for (size_t category = 0; category < count; category++) {
    TdTerm value = td_term_constant(terms, first + (double)category);
    if (!given && !td_bound_log_density(mixed, bound, &value, NULL, &chances[category], error))
      return false;
    chances[category] = given ? given[category] : td_term_unary(terms, TD_OP_EXP, chances[category]);
    entry[TD_DISPLAY_VALUE] = td_term_add_product(terms, entry[TD_DISPLAY_VALUE], value, chances[category]);
  }
  for (size_t category = 0; category < count; category++) {
    TdTerm offset = td_term_binary(terms, TD_OP_SUBTRACT, td_term_constant(terms, first + (double)category),
                                   entry[TD_DISPLAY_VALUE]);
    entry[TD_DISPLAY_NOISE] = td_term_add_product(terms, entry[TD_DISPLAY_NOISE], chances[category],
                                                  td_term_binary(terms, TD_OP_MULTIPLY, offset, offset));
    if (keep)
      entry[TD_DISPLAY_CHANCES + category] = chances[category];
  }
  return true;
}

static bool predict(TdMixed *mixed, const TdFactor *factor, size_t output, bool keep, TdTerm *entry, GError **error) {
  TdGraph *graph = mixed->graph;
  TdBound bound;
  if (!td_bind(mixed, factor, &bound, error))
    return false;
  if (!bound.rule) {
    td_gaussian_predict(graph, td_factor_gaussian(graph->terms, factor), factor->observed, output,
                        &entry[TD_DISPLAY_VALUE], &entry[TD_DISPLAY_NOISE]);
    return true;
  }
  if (!bound.rule->predict && (factor->count > 1 || (td_factor_sorts(mixed, factor) & TD_SORT_BIT(TD_SORT_BELIEF)) ||
                               (bound.rule->output && !td_rule_is_residual(bound.rule))))
    return td_factor_fail_plugin(factor, "has no `predict` in this rule, so its output cannot be shown", error);
  if (td_factor_categories(factor) > 0)
    return predict_category(mixed, &bound, keep, entry, error);
  TdOperands operands = td_bound_operands(mixed, &bound, TD_BELIEF_NATURAL);
  const TdTerm *moments = td_rule_predict(graph, factor, bound.rule, &operands, 2 * factor->count);
  TdTerm location = td_rule_is_residual(bound.rule) ? factor->arguments[0][output] : TD_ZERO;
  entry[TD_DISPLAY_VALUE] = td_term_binary(graph->terms, TD_OP_ADD, location, moments[output]);
  entry[TD_DISPLAY_NOISE] = moments[factor->count + output];
  return true;
}

/* The Gaussian core predicts the rest of a vector that it has seen a part of. */
static bool add_prediction(TdMixed *mixed, size_t shown, const TdFactor *factor, TdHandling handling, size_t output,
                           GError **error) {
  TdDisplayPlan plan = begin(mixed, shown, factor->plate, factor->span, factor->outputs[output]);
  size_t width = width_of(mixed, shown);
  if (factor->observed)
    plan.gate = handling == TD_AS_CURVED || handling == TD_AS_RESIDUAL ? td_factor_gate(mixed->graph, factor)
                                                                       : factor->observed[output];
  g_autoptr(GArray) arguments = td_factor_arguments(factor);
  if (!td_domain_find(mixed, arguments, factor->span, &plan.domain, error))
    return false;
  g_autofree TdTerm *entries = plan.terms = g_new0(TdTerm, width * plan.domain.assignments);
  for (size_t assignment = 0; assignment < plan.domain.assignments; assignment++) {
    TdFactor assigned = *factor;
    if (!td_domain_assign_factor(mixed, &plan.domain, assignment, &assigned, error) ||
        !predict(mixed, &assigned, output, width > TD_DISPLAY_CHANCES, entries + assignment * width, error))
      return false;
  }
  return finish(mixed, &plan, error);
}

bool td_displays_add(TdMixed *mixed, size_t shown, GError **error) {
  size_t number = shown_at(mixed, shown)->variable;
  const TdVariable *variable = td_graph_variable(mixed->graph, number);
  TdSort sort = mixed->variables[number].sort;
  if (variable->kind == TD_VARIABLE_FUNCTION || (sort != TD_SORT_KNOWN && sort != TD_SORT_LEAF))
    return add_definitions(mixed, shown, variable->definitions, error);
  if (variable->kind == TD_VARIABLE_DATA)
    td_linear_add_shown(mixed->system, shown);
  for (size_t index = 0; index < mixed->graph->factors->len; index++) {
    if (td_graph_factor(mixed->graph, index)->variable != number || mixed->handlings[index] == TD_AS_LINEAR)
      continue;
    TdFactor factor = td_mixed_factor(mixed, index);
    for (size_t output = 0; output < factor.count && factor.plate.first <= factor.plate.last; output++)
      if (!add_prediction(mixed, shown, &factor, mixed->handlings[index], output, error))
        return false;
  }
  return true;
}
