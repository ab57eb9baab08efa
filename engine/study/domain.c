/* What follows `in`: a range, a list of numbers, or a list of labels. */
#include "language/lower.h"
#include "study/plan.h"

#include <stdlib.h>
#include <tidings/numerics/compare.h>

/* Whole numbers are exact, and spans and their squares finite, well within these. */
#define LARGEST_INTEGER 1e15
#define LARGEST_REAL 1e100

static bool read_bound(TdPlan *plan, const TdSyntax *syntax, bool integer, double *bound, GError **error) {
  if (!td_lower_number(plan->scope, syntax, "an input's value", bound, error))
    return false;
  if (fabs(*bound) > (integer ? LARGEST_INTEGER : LARGEST_REAL))
    return td_fail_at(error, syntax->span, "%s",
                      integer ? "an integer input must lie within -1e15..1e15"
                              : "an input must lie within -1e100..1e100");
  return !integer || *bound == round(*bound) ||
         td_fail_at(error, syntax->span, "an integer input needs whole numbers here");
}

static bool read_range(TdPlan *plan, const TdSyntax *range, TdInput *input, GError **error) {
  bool integer = input->kind == TD_INPUT_INTEGER;
  if (!read_bound(plan, range->children[0], integer, &input->low, error) ||
      !read_bound(plan, range->children[1], integer, &input->high, error))
    return false;
  return input->low <= input->high ||
         td_fail_at(error, range->span, "the range of '%s' is empty\nPut the smaller number first.", input->name);
}

static bool read_levels(TdPlan *plan, const TdSyntax *list, TdInput *input, GError **error) {
  double *levels = td_terms_new_array(plan->terms, double, list->count);
  for (size_t index = 0; index < list->count; index++)
    if (!read_bound(plan, list->children[index], input->kind == TD_INPUT_INTEGER, &levels[index], error))
      return false;
  qsort(levels, list->count, sizeof(double), td_compare_numbers);
  for (size_t index = 1; index < list->count; index++)
    if (td_same_number(levels[index - 1], levels[index]))
      return td_fail_at(error, list->span, "the list of '%s' has the same number twice", input->name);
  input->kind = TD_INPUT_ORDERED;
  input->levels = levels;
  input->low = levels[0];
  input->high = levels[list->count - 1];
  return true;
}

static bool read_labels(TdPlan *plan, const TdSyntax *list, TdInput *input, GError **error) {
  const char **labels = td_terms_new_array(plan->terms, const char *, list->count);
  g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
  for (size_t index = 0; index < list->count; index++) {
    const TdSyntax *item = list->children[index];
    const char *label = labels[index] = item->text;
    if (!*label || g_ascii_isspace(label[0]) || g_ascii_isspace(label[strlen(label) - 1]))
      return td_fail_at(error, item->span, "a label cannot be empty, or start or end with a space");
    if (!g_hash_table_add(seen, (void *)label))
      return td_fail_at(error, item->span, "the list of '%s' has \"%s\" twice", input->name, label);
  }
  input->kind = TD_INPUT_CATEGORY;
  input->labels = labels;
  input->high = (double)list->count - 1;
  return true;
}

static bool read_list(TdPlan *plan, const TdStudyStatement *statement, TdInput *input, GError **error) {
  const TdSyntax *list = statement->value;
  if (list->count == 0 || list->count > TD_MOST_CHOICES)
    return td_fail_at(error, list->span, "a list needs from 1 to %d values", TD_MOST_CHOICES);
  bool labels = list->children[0]->kind == TD_SYNTAX_STRING;
  for (size_t index = 0; index < list->count; index++) {
    const TdSyntax *item = list->children[index];
    if (item->kind == TD_SYNTAX_NAME && !td_scope_find(plan->scope, item->text) && !g_str_equal(item->text, "pi"))
      return td_fail_at(error, item->span, "'%s' is not a constant\nA label goes in quotes: \"%s\".", item->text,
                        item->text);
    if ((item->kind == TD_SYNTAX_STRING) != labels)
      return td_fail_at(error, item->span, "a list holds either labels or numbers, not both");
  }
  const TdToken *flag = statement->log ? statement->log : statement->integer;
  if (labels && flag)
    return td_fail_at(error, flag->span, "'%s' is for numbers, and '%s' has labels", flag->text, input->name);
  input->choice_count = list->count;
  return labels ? read_labels(plan, list, input, error) : read_levels(plan, list, input, error);
}

bool td_plan_read_domain(TdPlan *plan, const TdStudyStatement *statement, TdInput *input, GError **error) {
  *input = (TdInput){.name = statement->name->text,
                     .kind = statement->integer ? TD_INPUT_INTEGER : TD_INPUT_REAL,
                     .log = statement->log};
  const TdSyntax *domain = statement->value;
  if (!domain)
    return true;
  if (domain->kind != TD_SYNTAX_RANGE && domain->kind != TD_SYNTAX_LIST)
    return td_fail_at(error, domain->span,
                      "expected a range or a list\nWrite them as 20..80, {90, 105, 120} or {\"water\", \"ethanol\"}.");
  if (!(domain->kind == TD_SYNTAX_RANGE ? read_range(plan, domain, input, error)
                                        : read_list(plan, statement, input, error)))
    return false;
  return !input->log || input->low > 0 ||
         td_fail_at(error, domain->span, "a log range must lie above 0\nStart '%s' at its smallest useful value.",
                    input->name);
}
