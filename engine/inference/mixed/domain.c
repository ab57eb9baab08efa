#include "inference/mixed/domain.h"

#include "inference/rules/algebra.h"
#include <math.h>

/* Each assignment has its own terms, so one statement may have fewer than a cluster. */
#define MOST_SPELLED_OUT 100000

static const TdTreatment *treatment_of(const TdMixed *mixed, TdTerm element) {
  return &mixed->variables[td_term_info(mixed->graph->terms, element)->number];
}

bool td_domain_find(TdMixed *mixed, const GArray *terms, TdSpan span, TdDomain *domain, GError **error) {
  TdTerms *pool = mixed->graph->terms;
  g_autoptr(GArray) used = td_terms_elements(pool, terms->len, (TdTerm *)terms->data);
  TdTerm *elements = td_terms_new_array(pool, TdTerm, used->len);
  size_t *sizes = td_terms_new_array(pool, size_t, used->len);
  *domain = (TdDomain){.elements = elements, .sizes = sizes, .assignments = 1};
  for (size_t index = 0; index < used->len; index++) {
    TdTerm element = g_array_index(used, TdTerm, index);
    const TdTermInfo *info = td_term_info(pool, element);
    if (treatment_of(mixed, element)->sort != TD_SORT_DISCRETE)
      continue;
    if (td_terms_use_elements(pool, info->operand_count, info->operands))
      return td_fail_at(error, span, "one categorical variable cannot be an index of another");
    elements[domain->count] = element;
    sizes[domain->count++] = treatment_of(mixed, element)->categories;
    domain->assignments *= treatment_of(mixed, element)->categories;
    if (domain->assignments > MOST_SPELLED_OUT)
      return td_fail_at(error, span, "the categorical variables in this statement have more than %d joint values",
                        MOST_SPELLED_OUT);
  }
  return true;
}

double td_domain_value(const TdMixed *mixed, const TdDomain *domain, size_t assignment, TdTerm element) {
  for (size_t member = domain->count; member-- > 0; assignment /= domain->sizes[member])
    if (domain->elements[member] == element)
      return treatment_of(mixed, element)->first_category + (double)(assignment % domain->sizes[member]);
  return NAN;
}

typedef struct {
  const TdMixed *mixed;
  const TdDomain *domain;
  size_t assignment;
  bool outside;
} Assignment;

static bool is_outside(const TdTerms *terms, TdTerm index, double first, size_t size) {
  double value;
  return td_term_is_constant(terms, index, &value) &&
         !(value >= first && value < first + (double)size && value == floor(value));
}

static TdTerm assign(TdTerms *terms, TdTerm term, void *user) {
  Assignment *assignment = user;
  const TdTermInfo *info = td_term_info(terms, term);
  const TdMixed *mixed = assignment->mixed;
  if (info->operation == TD_OP_CONSTANT)
    assignment->outside |= isnan(info->constant) != 0;
  if (info->operation == TD_OP_LOAD)
    assignment->outside |= is_outside(terms, info->operands[1], 0, info->array->width) ||
                           (!mixed->graph->live && is_outside(terms, info->operands[0], 1, info->array->rows));
  if (info->operation != TD_OP_ELEMENT)
    return term;
  for (size_t axis = 0; axis < info->operand_count; axis++)
    assignment->outside |=
        is_outside(terms, info->operands[axis], 1, td_graph_variable(mixed->graph, info->number)->shape.sizes[axis]);
  double value = td_domain_value(mixed, assignment->domain, assignment->assignment, term);
  return isnan(value) ? term : td_term_constant(terms, value);
}

bool td_domain_assign(TdMixed *mixed, const TdDomain *domain, size_t assignment, size_t count, TdTerm *terms,
                      TdSpan span, GError **error) {
  Assignment state = {mixed, domain, assignment, false};
  if (domain->count > 0)
    td_terms_rewrite(mixed->graph->terms, count, terms, TD_USES_ELEMENT, assign, &state);
  if (!state.outside)
    return true;
  g_autoptr(GString) values = g_string_new("");
  for (size_t member = 0; member < domain->count; member++) {
    size_t variable = td_term_info(mixed->graph->terms, domain->elements[member])->number;
    g_string_append_printf(values, "%s'%s' is %g", member ? " and " : "",
                           td_graph_variable(mixed->graph, variable)->name,
                           td_domain_value(mixed, domain, assignment, domain->elements[member]));
  }
  return td_fail_at(error, span,
                    "this is out of range, or not a number, where %s\n"
                    "Categories count from 1. To index with a variable z that is 0 or 1, write z + 1.",
                    values->str);
}

bool td_domain_assign_factor(TdMixed *mixed, const TdDomain *domain, size_t assignment, TdFactor *factor,
                             GError **error) {
  for (size_t port = 0; domain->count > 0 && port < TD_MOST_PORTS; port++) {
    size_t count = td_factor_argument_count(factor, port);
    if (!td_terms_use_elements(mixed->graph->terms, count, factor->arguments[port]))
      continue;
    TdTerm *copy =
        memcpy(td_terms_new_array(mixed->graph->terms, TdTerm, count), factor->arguments[port], count * sizeof(TdTerm));
    factor->arguments[port] = copy;
    if (!td_domain_assign(mixed, domain, assignment, count, copy, factor->argument_spans[port], error))
      return false;
  }
  return true;
}
