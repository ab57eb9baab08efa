#include "inference/rules/observed.h"

#include "inference/rules/algebra.h"
#include <math.h>
#include <tidings/vector.h>

typedef struct {
  TdFunction function;
  const TdGraph *graph;
  TdFactor factor;
  const TdFamily *family;
} Check;

size_t td_factor_categories(const TdFactor *factor) {
  const TdNode *node = factor->node;
  if (node && node->support == TD_SUPPORT_BINARY)
    return 2;
  return node && node->support == TD_SUPPORT_CATEGORY && node->categories ? node->categories(factor->binding) : 0;
}

double td_factor_first_category(const TdFactor *factor) {
  return factor->node->support == TD_SUPPORT_CATEGORY;
}

static bool is_supported(TdSupport support, double categories, double value) {
  switch (support) {
  case TD_SUPPORT_POSITIVE:
    return value > 0 && value < INFINITY;
  case TD_SUPPORT_UNIT:
    return value > 0 && value < 1;
  case TD_SUPPORT_COUNT:
    return value >= 0 && value < 0x1p53 && value == (double)(gint64)value;
  case TD_SUPPORT_BINARY:
    return value == 0 || value == 1;
  case TD_SUPPORT_CATEGORY:
    return value >= 1 && value <= categories && value == (double)(gint64)value;
  default:
    return isfinite(value);
  }
}

/* The first cell of the output's column that has this value, as a line of an error; or nothing. */
static char *find_cell(const Check *check, size_t output, double value) {
  const TdGraph *graph = check->graph;
  const TdTermInfo *load = td_term_info(graph->terms, check->factor.observed[output]);
  const TdVariable *variable = td_graph_variable(graph, check->factor.variable);
  double column;
  if (!graph->namer || graph->live || load->operation != TD_OP_LOAD || load->array != variable->array ||
      !td_term_is_constant(graph->terms, load->operands[1], &column))
    return g_strdup("");
  for (size_t row = 0; row < load->array->rows; row++)
    if (load->array->values[row * load->array->width + (size_t)column] == value) {
      g_autofree char *cell = graph->namer(variable->name, graph->given_rows ? graph->given_rows[row] : row,
                                           (size_t)column, graph->namer_user);
      return g_strdup_printf("\nSee %s.", cell);
    }
  return g_strdup("");
}

static bool fail_unsupported(const Check *check, size_t output, double value, GError **error) {
  static const char *const kinds[] = {
      "a finite number", "a positive number",        "a number between 0 and 1", "a whole number from 0",
      "0 or 1",          "a whole number from 1 to "};
  const TdFactor *factor = &check->factor;
  g_autofree char *cell = find_cell(check, output, value);
  return td_fail_at(error, factor->span, "%s gives %s%.0zu, but '%s' has the value %g%s", factor->node->descriptor.name,
                    kinds[factor->node->support],
                    factor->node->support == TD_SUPPORT_CATEGORY ? td_factor_categories(factor) : 0,
                    td_graph_variable(check->graph, factor->variable)->name, value, cell);
}

/* Gives one lane's statistics, or its values again. `work` has room for both. */
static bool convert(const Check *check, size_t lane, double *const *values, double *const *results, double *work,
                    GError **error) {
  const TdFactor *factor = &check->factor;
  size_t missing = 0;
  for (size_t output = 0; output < factor->count; output++) {
    work[output] = values[output][lane];
    missing += isnan(work[output]) != 0;
  }
  const char *name = factor->node->descriptor.name;
  if (missing > 0 && missing < factor->count)
    return td_fail_at(error, factor->span, "only some of these cells are missing, and %s has no rule for that", name);
  double *converted = check->family ? work + factor->count : work;
  if (check->family && !missing && !check->family->statistics(&factor->binding->output, work, converted))
    return td_fail_at(error, factor->span, "%s cannot give the value that is observed here", name);
  for (size_t result = 0; result < check->function.result_count; result++)
    results[result][lane] = missing ? NAN : converted[result];
  return true;
}

static bool evaluate(const TdFunction *function, size_t lanes, double *const *arguments, double *const *results,
                     GError **error, size_t *failed_lane) {
  const Check *check = (const Check *)function;
  TdSupport support = check->factor.node->support;
  double categories = (double)td_factor_categories(&check->factor);
  for (size_t output = 0; output < check->factor.count; output++)
    for (size_t lane = 0; lane < lanes; lane++)
      if (!is_supported(support, categories, arguments[output][lane]) && !isnan(arguments[output][lane])) {
        *failed_lane = lane;
        return fail_unsupported(check, output, arguments[output][lane], error);
      }
  if (!check->family && check->factor.count == 1) {
    memcpy(results[0], arguments[0], lanes * sizeof(double));
    return true;
  }
  g_autofree double *work = g_new0(double, check->factor.count + function->result_count);
  for (*failed_lane = 0; *failed_lane < lanes; ++*failed_lane)
    if (!convert(check, *failed_lane, arguments, results, work, error))
      return false;
  return true;
}

const TdTerm *td_factor_observed(TdGraph *graph, const TdFactor *factor, const TdFamily *family) {
  Check *check = td_terms_new_array(graph->terms, Check, 1);
  size_t count = family ? family->size(&factor->binding->output) : factor->count;
  *check = (Check){{count, NULL, evaluate, NULL}, graph, *factor, family};
  return td_term_results(graph->terms, &check->function, factor->count, factor->observed);
}

TD_VECTORIZED static bool has_nan(size_t count, const double *values) {
  size_t found = 0;
  for (size_t index = 0; index < count; index++)
    found += isnan(values[index]) ? 1 : 0;
  return found > 0;
}

bool td_term_may_be_missing(const TdGraph *graph, TdTerm observed) {
  const TdTermInfo *info = td_term_info(graph->terms, observed);
  if (info->operation == TD_OP_CONSTANT)
    return isnan(info->constant);
  if (graph->live || info->operation != TD_OP_LOAD)
    return true;
  return has_nan(info->array->rows * info->array->width, info->array->values);
}
