#include "inference/mixed/bind.h"

#include "inference/linear/step.h"
#include "inference/rules/describe.h"
#include "inference/rules/observed.h"

static TdSort sort_of(const TdMixed *mixed, TdTerm element) {
  return mixed->variables[td_term_info(mixed->graph->terms, element)->number].sort;
}

bool td_element_is_gaussian(TdTerm element, void *mixed) {
  return sort_of(mixed, element) == TD_SORT_GAUSSIAN;
}

unsigned td_sorts_used(const TdMixed *mixed, size_t count, const TdTerm *terms) {
  g_autoptr(GArray) elements = td_terms_elements(mixed->graph->terms, count, terms);
  unsigned sorts = 0;
  for (size_t index = 0; index < elements->len; index++)
    sorts |= TD_SORT_BIT(sort_of(mixed, g_array_index(elements, TdTerm, index)));
  return sorts;
}

unsigned td_factor_sorts(const TdMixed *mixed, const TdFactor *factor) {
  g_autoptr(GArray) arguments = td_factor_arguments(factor);
  return td_sorts_used(mixed, arguments->len, (TdTerm *)arguments->data);
}

bool td_factor_has_one_input(const TdTerms *terms, const TdFactor *factor) {
  for (size_t port = 1; port < TD_MOST_PORTS; port++)
    if (td_terms_use_elements(terms, td_factor_argument_count(factor, port), factor->arguments[port]))
      return false;
  return true;
}

bool td_factor_is_linear(TdMixed *mixed, const TdFactor *factor) {
  for (size_t index = 0; index < td_factor_argument_count(factor, 0); index++)
    if (!td_affine_from_term(mixed->graph->terms, factor->arguments[0][index], &(TdAffine){0}))
      return false;
  return td_factor_has_one_input(mixed->graph->terms, factor) &&
         (td_factor_sorts(mixed, factor) & ~TD_SORT_BIT(TD_SORT_GAUSSIAN)) == 0;
}

bool td_rule_is_residual(const TdRule *rule) {
  return rule && g_strcmp0(rule->output, TD_RESIDUAL) == 0;
}

static void describe_port(TdMixed *mixed, const TdFactor *factor, size_t port, GString *text) {
  size_t count = td_factor_argument_count(factor, port);
  g_autoptr(GArray) elements = td_terms_elements(mixed->graph->terms, count, factor->arguments[port]);
  g_autoptr(GPtrArray) names = g_ptr_array_new();
  for (size_t index = 0; index < elements->len; index++) {
    const TdTreatment *used =
        &mixed->variables[td_term_info(mixed->graph->terms, g_array_index(elements, TdTerm, index))->number];
    const char *name = used->beliefs                    ? used->beliefs->family->descriptor.name
                       : used->sort == TD_SORT_DISCRETE ? "categorical"
                                                        : "Gaussian";
    if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
      g_ptr_array_add(names, (char *)name);
  }
  bool plain =
      names->len < 2 && (!(td_sorts_used(mixed, count, factor->arguments[port]) & TD_SORT_BIT(TD_SORT_BELIEF)) ||
                         td_reference_find(mixed, count, factor->arguments[port], &(TdReference){0}));
  g_ptr_array_add(names, NULL);
  g_autofree char *joined = g_strjoinv(" and ", (char **)names->pdata);
  g_string_append_printf(text, "%s%s: %s%s", text->len ? ", " : "",
                         factor->node ? factor->node->ports[port].name : "value", plain ? "" : "a function of ",
                         *joined ? joined : "known");
}

bool td_fail_no_rule(TdMixed *mixed, const TdFactor *factor, const char *reason, GError **error) {
  g_autoptr(GString) incoming = g_string_new("");
  for (size_t port = 0; port < TD_MOST_PORTS; port++)
    if (td_factor_argument_count(factor, port) > 0)
      describe_port(mixed, factor, port, incoming);
  g_autofree char *rules =
      factor->node ? td_node_describe_rules(factor->node, "\n  ") : g_strdup("\n  Gaussian values");
  return td_fail_at(error, factor->span, "there is no rule for %s(%s)%s%s\nThe rules are:%s",
                    factor->node ? factor->node->descriptor.name : "this function", incoming->str, reason ? ": " : "",
                    reason ? reason : "", rules);
}

static bool fits(const TdMixed *mixed, const TdBound *bound, const TdRule *rule) {
  for (size_t port = 0; port < TD_MOST_PORTS; port++) {
    const TdBeliefs *beliefs = bound->references[port].beliefs;
    if (g_strcmp0(rule->ports[port], beliefs ? beliefs->family->descriptor.name : NULL) != 0)
      return false;
  }
  const TdBeliefs *own = mixed->variables[bound->factor->variable].beliefs;
  return !own || g_strcmp0(rule->output, own->family->descriptor.name) == 0;
}

/* In a stream a belief that belongs to a row hears only from that row. */
static const char *find_obstacle(const TdMixed *mixed, const TdFactor *factor, const TdReference *reference) {
  if (reference->beliefs == mixed->variables[factor->variable].beliefs)
    return "the variable depends on its own earlier elements";
  if (reference->beliefs->attached &&
      reference->row != td_origin_of(mixed->graph, factor->plate, factor->span, factor->outputs[0]).row)
    return "in a stream, a variable of this family that belongs to a row can be used only in that row";
  return NULL;
}

bool td_bind(TdMixed *mixed, const TdFactor *factor, TdBound *bound, GError **error) {
  *bound = (TdBound){.factor = factor};
  bool any = false;
  for (size_t port = 0; port < TD_MOST_PORTS; port++) {
    size_t count = td_factor_argument_count(factor, port);
    if (!(td_sorts_used(mixed, count, factor->arguments[port]) & TD_SORT_BIT(TD_SORT_BELIEF)))
      continue;
    if (!td_reference_find(mixed, count, factor->arguments[port], &bound->references[port]))
      return td_fail_no_rule(mixed, factor, NULL, error);
    const char *obstacle = find_obstacle(mixed, factor, &bound->references[port]);
    if (obstacle)
      return td_fail_no_rule(mixed, factor, obstacle, error);
    any = true;
  }
  if (!any && (!factor->node || factor->node->linear))
    return true;
  for (bound->rule = factor->node ? factor->node->rules : NULL; bound->rule && bound->rule->log_density; bound->rule++)
    if (fits(mixed, bound, bound->rule))
      return bound->rule->derivatives || !(any || bound->rule->output) ||
             td_factor_fail_plugin(factor, "has a rule for a family, but not the derivatives that are its messages",
                                   error);
  return td_fail_no_rule(mixed, factor, NULL, error);
}

TdOperands td_bound_operands(TdMixed *mixed, const TdBound *bound, size_t part) {
  TdOperands operands = {0};
  for (size_t port = td_rule_is_residual(bound->rule); port < TD_MOST_PORTS; port++) {
    const TdReference *reference = &bound->references[port];
    operands.terms[port] =
        reference->beliefs ? td_reference_scaled(mixed->graph->terms, reference, part) : bound->factor->arguments[port];
    operands.counts[port] =
        reference->beliefs ? reference->beliefs->size : td_factor_argument_count(bound->factor, port);
  }
  return operands;
}

void td_bound_list(const TdBound *bound, GArray *references) {
  for (size_t port = 0; port < TD_MOST_PORTS; port++)
    if (bound->references[port].beliefs)
      g_array_append_val(references, bound->references[port]);
}

TdGaussianTerms td_factor_gaussian(TdTerms *terms, const TdFactor *factor) {
  size_t count = factor->count;
  TdTerm *means = td_terms_new_array(terms, TdTerm, count * (count + 1));
  if (factor->node)
    td_step_terms(terms, factor, means, means + count);
  return (TdGaussianTerms){count, factor->node ? means : factor->arguments[0], means + count};
}

/* r r', for r = values - port 0. */
static const TdTerm *residual_products(TdTerms *terms, const TdFactor *factor, const TdTerm *values) {
  size_t count = factor->count;
  TdTerm *products = td_terms_new_array(terms, TdTerm, count * count);
  for (size_t entry = 0; entry < count * count; entry++) {
    size_t row = entry / count;
    size_t column = entry % count;
    products[entry] = td_term_binary(
        terms, TD_OP_MULTIPLY, td_term_binary(terms, TD_OP_SUBTRACT, values[row], factor->arguments[0][row]),
        td_term_binary(terms, TD_OP_SUBTRACT, values[column], factor->arguments[0][column]));
  }
  return products;
}

/* Adds 0 to a log density; but NaN where the values are there and the residual is not. */
static TdTerm guard_residual(TdGraph *graph, TdTerm log_density, const TdFactor *factor, const TdTerm *values) {
  TdTerms *terms = graph->terms;
  TdTerm total = TD_ZERO;
  for (size_t output = 0; output < factor->count; output++)
    total = td_term_binary(terms, TD_OP_ADD, total, factor->arguments[0][output]);
  TdTerm options[] = {TD_ZERO, td_term_binary(terms, TD_OP_SUBTRACT, total, total)};
  return td_term_binary(terms, TD_OP_ADD, log_density,
                        td_term_choose(terms, td_term_present(graph, values[0]), 2, options));
}

bool td_bound_log_density(TdMixed *mixed, const TdBound *bound, const TdTerm *values, GArray *references,
                          TdTerm *result, GError **error) {
  TdGraph *graph = mixed->graph;
  const TdFactor *factor = bound->factor;
  const TdRule *rule = bound->rule;
  if (!rule) {
    *result = td_gaussian_log_density(graph, td_factor_gaussian(graph->terms, factor), values);
    return true;
  }
  bool residual = td_rule_is_residual(rule);
  const TdFamily *family = NULL;
  if (rule->output && !residual && !(family = td_node_family(graph->host, factor->node, rule->output, error)))
    return false;
  TdOperands operands = td_bound_operands(mixed, bound, TD_BELIEF_EXPECTED);
  TdReference own;
  if (!values && !td_reference_find(mixed, factor->count, factor->outputs, &own))
    return td_fail_no_rule(mixed, factor, "its output must be the whole of the variable's last indices", error);
  if (!values)
    g_array_append_val(references, own);
  const TdTerm *output = !values                      ? td_reference_loads(graph->terms, &own, TD_BELIEF_EXPECTED)
                         : values == factor->observed ? td_factor_observed(graph, factor, family)
                                                      : values;
  operands.terms[TD_OUTPUT] = residual ? residual_products(graph->terms, factor, output) : output;
  operands.counts[TD_OUTPUT] =
      family ? family->size(&factor->binding->output) : factor->count * (residual ? factor->count : 1);
  *result = td_rule_log_density(graph, factor, rule, &operands);
  if (residual && values)
    *result = guard_residual(graph, *result, factor, values);
  return true;
}
