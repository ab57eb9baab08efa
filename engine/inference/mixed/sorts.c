/* Decides how each variable is treated, from the nodes that define it and the factors that read it. */
#include "inference/mixed/bind.h"
#include "inference/rules/describe.h"
#include "inference/rules/observed.h"

static const char *output_family(const TdNode *node) {
  for (const TdRule *rule = node ? node->rules : NULL; rule && rule->log_density; rule++)
    if (rule->output)
      return rule->output;
  return NULL;
}

/* TD_SORT_LEAF stands for a variable that can be nothing else. */
static TdSort natural_sort(const TdFactor *factor) {
  const char *family = output_family(factor->node);
  if (factor->observed && !factor->outputs_used)
    return TD_SORT_KNOWN;
  if (!factor->node || factor->node->linear || g_strcmp0(family, TD_RESIDUAL) == 0)
    return TD_SORT_GAUSSIAN;
  if (td_factor_categories(factor) > 0 && factor->count == 1)
    return TD_SORT_DISCRETE;
  if (factor->observed)
    return TD_SORT_KNOWN;
  if (family)
    return TD_SORT_BELIEF;
  return factor->node->support == TD_SUPPORT_REAL && factor->count == 1 ? TD_SORT_GAUSSIAN : TD_SORT_LEAF;
}

static bool is_empty(const TdFactor *factor) {
  return factor->count == 0 || factor->plate.last < factor->plate.first;
}

static bool are_alike(const TdFactor *first, const TdFactor *factor) {
  TdSort sort = natural_sort(first);
  if (sort != natural_sort(factor))
    return false;
  if (sort == TD_SORT_BELIEF)
    return g_str_equal(output_family(first->node), output_family(factor->node)) && first->count == factor->count;
  return sort != TD_SORT_DISCRETE || (td_factor_categories(first) == td_factor_categories(factor) &&
                                      td_factor_first_category(first) == td_factor_first_category(factor));
}

static bool note_definition(TdMixed *mixed, const TdFactor *factor, const TdFactor **firsts, GError **error) {
  const TdFactor *first = firsts[factor->variable];
  TdTreatment *treatment = &mixed->variables[factor->variable];
  size_t categories = td_factor_categories(factor);
  if (factor->node && !factor->node->linear && !factor->node->rules)
    return td_factor_fail_plugin(factor, "has no rules", error);
  if (first && !are_alike(first, factor))
    return td_fail_at(error, factor->span,
                      "the elements of '%s' must be of one family and size, but line %zu gives it another\n"
                      "Use a variable for each.",
                      td_graph_variable(mixed->graph, factor->variable)->name, td_span_line(first->span));
  if (first) {
    treatment->categories = treatment->categories == categories ? categories : 0;
    return true;
  }
  firsts[factor->variable] = factor;
  *treatment = (TdTreatment){natural_sort(factor), categories, categories ? td_factor_first_category(factor) : 0, NULL};
  return true;
}

static void mark_read(const TdGraph *graph, size_t count, const TdTerm *terms, bool *read) {
  g_autoptr(GArray) elements = td_terms_elements(graph->terms, count, terms);
  for (size_t index = 0; index < elements->len; index++)
    read[td_term_info(graph->terms, g_array_index(elements, TdTerm, index))->number] = true;
}

/* Whether the factor's output is exact, and no slower, in a core or as a belief. */
static bool is_at_home(TdMixed *mixed, const TdFactor *factor) {
  TdSort sort = mixed->variables[factor->variable].sort;
  unsigned sorts = td_factor_sorts(mixed, factor) & ~TD_SORT_BIT(TD_SORT_KNOWN);
  if (sort == TD_SORT_DISCRETE)
    return (sorts & ~TD_SORT_BIT(sort)) == 0;
  if (sort != TD_SORT_GAUSSIAN)
    return sort == TD_SORT_KNOWN || (sort == TD_SORT_BELIEF && sorts == 0);
  return !factor->node || (factor->node->linear && td_factor_is_linear(mixed, factor));
}

/* Marks the variables that must be inferred: those that something reads, and those that are at home. */
static void mark_needed(TdMixed *mixed, bool *needed) {
  const TdGraph *graph = mixed->graph;
  for (size_t number = 0; number < graph->factors->len; number++) {
    TdFactor factor = td_mixed_factor(mixed, number);
    if (is_empty(&factor))
      continue;
    g_autoptr(GArray) arguments = td_factor_arguments(&factor);
    mark_read(graph, arguments->len, (TdTerm *)arguments->data, needed);
    needed[factor.variable] = needed[factor.variable] || factor.observed || is_at_home(mixed, &factor);
  }
  for (size_t shown = 0; shown < graph->shown->len; shown++) {
    const TdVariable *variable = td_graph_variable(graph, g_array_index(graph->shown, TdShown, shown).variable);
    for (size_t index = 0; variable->kind == TD_VARIABLE_FUNCTION && index < variable->definitions->len; index++) {
      const TdDefinition *definition = &g_array_index(variable->definitions, TdDefinition, index);
      mark_read(graph, definition->count, definition->values, needed);
    }
  }
}

static bool settle_sort(TdMixed *mixed, const TdFactor *factor, bool needed, GError **error) {
  TdTreatment *treatment = &mixed->variables[factor->variable];
  if (!needed)
    treatment->sort = TD_SORT_LEAF;
  else if (treatment->sort == TD_SORT_LEAF)
    return td_fail_at(error, factor->span,
                      "there is no rule for the posterior of '%s', as %s's output has no message family\n"
                      "It can be data, or a prediction that no other statement reads.",
                      td_graph_variable(mixed->graph, factor->variable)->name, factor->node->descriptor.name);
  if (treatment->sort != TD_SORT_BELIEF)
    return true;
  const TdFamily *family = td_node_family(mixed->graph->host, factor->node, output_family(factor->node), error);
  treatment->beliefs = family ? td_beliefs_new(mixed, factor, family) : NULL;
  return family != NULL;
}

bool td_mixed_sort(TdMixed *mixed, GError **error) {
  const TdGraph *graph = mixed->graph;
  g_autofree const TdFactor **firsts = g_new0(const TdFactor *, graph->variables->len);
  g_autofree bool *needed = g_new0(bool, graph->variables->len);
  for (size_t number = 0; number < graph->factors->len; number++)
    if (!is_empty(td_graph_factor(graph, number)) &&
        !note_definition(mixed, td_graph_factor(graph, number), firsts, error))
      return false;
  mark_needed(mixed, needed);
  for (size_t variable = 0; variable < graph->variables->len; variable++)
    if (firsts[variable] && !settle_sort(mixed, firsts[variable], needed[variable], error))
      return false;
  return true;
}

static TdTerm read_cell(TdTerms *terms, TdTerm term, void *user) {
  const TdMixed *mixed = user;
  const TdTermInfo *info = td_term_info(terms, term);
  if (info->operation != TD_OP_ELEMENT || mixed->variables[info->number].sort != TD_SORT_KNOWN)
    return term;
  const TdVariable *variable = td_graph_variable(mixed->graph, info->number);
  if (!variable->array)
    return term;
  return td_term_load(terms, variable->array, info->operand_count ? info->operands[0] : TD_ONE,
                      td_element_offset(terms, term, &variable->shape, 1, info->operand_count));
}

void td_mixed_read_data(TdMixed *mixed, size_t count, TdTerm *terms) {
  if (td_sorts_used(mixed, count, terms) & TD_SORT_BIT(TD_SORT_KNOWN))
    td_terms_rewrite(mixed->graph->terms, count, terms, TD_USES_ELEMENT, read_cell, mixed);
}

TdFactor td_mixed_factor(TdMixed *mixed, size_t number) {
  TdFactor factor = *td_graph_factor(mixed->graph, number);
  factor.outputs_used &= mixed->variables[factor.variable].sort != TD_SORT_KNOWN;
  for (size_t port = 0; port < TD_MOST_PORTS; port++) {
    size_t count = td_factor_argument_count(&factor, port);
    if (!(td_sorts_used(mixed, count, factor.arguments[port]) & TD_SORT_BIT(TD_SORT_KNOWN)))
      continue;
    TdTerm *copy =
        memcpy(td_terms_new_array(mixed->graph->terms, TdTerm, count), factor.arguments[port], count * sizeof(TdTerm));
    td_mixed_read_data(mixed, count, copy);
    factor.arguments[port] = copy;
  }
  return factor;
}
