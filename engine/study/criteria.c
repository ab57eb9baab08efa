/* The objective and the requirements, as scalars to keep high, and how each depends on the outputs. */
#include "study/evaluator.h"

#include <stdlib.h>

/* `==` allows this much of the sides' size, for rounding. */
#define EQUALITY_TOLERANCE 1e-12

typedef enum { DEGREE_NONE, DEGREE_LINEAR, DEGREE_HIGHER } Degree;

static Degree degree_of(const TdTerms *terms, const TdTermInfo *info, const GArray *order, const Degree *degrees) {
  Degree highest = DEGREE_NONE;
  for (size_t index = 0; index < info->operand_count; index++)
    highest = MAX(highest, degrees[td_terms_place(order, info->operands[index])]);
  if (highest == DEGREE_NONE || info->operation == TD_OP_ADD || info->operation == TD_OP_SUBTRACT ||
      info->operation == TD_OP_NEGATE)
    return highest;
  double factor = 0;
  bool product = info->operation == TD_OP_MULTIPLY;
  bool scaled =
      (product && td_term_is_constant(terms, info->operands[0], &factor)) ||
      ((product || info->operation == TD_OP_DIVIDE) && td_term_is_constant(terms, info->operands[1], &factor));
  return scaled ? highest : DEGREE_HIGHER;
}

static int compare_cells(const void *left, const void *right) {
  return (*(const size_t *)left > *(const size_t *)right) - (*(const size_t *)left < *(const size_t *)right);
}

typedef struct {
  size_t terms;
  bool continuous; /* It depends on a real range. */
} Extent;

static TdCriterion analyse(TdPlan *plan, TdTerm term, Extent *extent) {
  TdCriterion criterion = {.term = term};
  g_autoptr(GArray) order = td_terms_reachable(plan->terms, 1, &term, 0);
  g_autofree Degree *degrees = g_new0(Degree, order->len);
  g_autofree size_t *cells = g_new(size_t, order->len);
  *extent = (Extent){.terms = order->len};
  for (size_t place = 0; place < order->len; place++) {
    const TdTermInfo *info = td_term_info(plan->terms, g_array_index(order, TdTerm, place));
    if (info->operation != TD_OP_INPUT) {
      degrees[place] = degree_of(plan->terms, info, order, degrees);
    } else if (info->number >= td_plan_first_cell(plan)) {
      degrees[place] = DEGREE_LINEAR;
      cells[criterion.cell_count++] = info->number - td_plan_first_cell(plan);
    } else {
      criterion.by_inputs = true;
      extent->continuous |= !plan->candidates && isinf(td_input_size(&plan->space.inputs[info->number]));
    }
  }
  qsort(cells, criterion.cell_count, sizeof(size_t), compare_cells);
  criterion.cells = td_plan_keep(plan, cells, criterion.cell_count * sizeof(size_t));
  criterion.modelled = criterion.cell_count > 0;
  criterion.linear = degrees[order->len - 1] != DEGREE_HIGHER;
  return criterion;
}

static bool read_objective(TdPlan *plan, GArray *criteria, GError **error) {
  const TdStudyStatement *statement = td_study_statement(plan->statements, TD_STATEMENT_OBJECTIVE);
  TdSpan span = statement->value->span;
  TdTensor value;
  if (!td_plan_lower(plan, statement->value, &value, error))
    return false;
  if (td_shape_count(&value.shape) != 1)
    return td_fail_at(error, span, "the objective must be one number, and this is %s\nCombine them, as with sum().",
                      td_shape_words(&value.shape).text);
  plan->space.maximize = td_token_is_word(statement->word, "maximize");
  plan->space.objective = td_plan_keep_span(plan, span);
  TdTerm term = td_tensor_term(plan->terms, &value, 0);
  Extent extent;
  TdCriterion objective =
      analyse(plan, plan->space.maximize ? term : td_term_unary(plan->terms, TD_OP_NEGATE, term), &extent);
  g_array_append_val(criteria, objective);
  return objective.modelled || objective.by_inputs ||
         td_fail_at(error, span, "the objective depends on no output and no input");
}

static TdTerm margin_of(TdTerms *terms, TdTokenKind comparison, TdTerm left, TdTerm right) {
  if (comparison == TD_TOKEN_LESS || comparison == TD_TOKEN_LESS_EQUAL)
    return td_term_binary(terms, TD_OP_SUBTRACT, right, left);
  TdTerm excess = td_term_binary(terms, TD_OP_SUBTRACT, left, right);
  if (comparison != TD_TOKEN_EQUAL_EQUAL)
    return excess;
  TdTerm slack = td_term_binary(terms, TD_OP_MULTIPLY, td_term_constant(terms, EQUALITY_TOLERANCE),
                                td_term_unary(terms, TD_OP_ABS, right));
  return td_term_binary(terms, TD_OP_SUBTRACT, slack, td_term_unary(terms, TD_OP_ABS, excess));
}

/* A requirement on arrays holds for each element. */
static bool read_requirement(TdPlan *plan, const TdStudyStatement *statement, TdSpan span, GArray *criteria,
                             GError **error) {
  TdTensor left;
  TdTensor right;
  if (!td_plan_lower(plan, statement->value, &left, error) || !td_plan_lower(plan, statement->right, &right, error))
    return false;
  if (left.shape.rank && right.shape.rank && !td_shape_equal(&left.shape, &right.shape))
    return td_fail_at(error, span, "cannot compare %s with %s", td_shape_words(&left.shape).text,
                      td_shape_words(&right.shape).text);
  size_t count = td_shape_count(left.shape.rank ? &left.shape : &right.shape);
  if (criteria->len + count > TD_MOST_CELLS)
    return td_fail_at(error, span, "a study may have at most %d requirements", TD_MOST_CELLS);
  TdTokenKind comparison = statement->comparison->kind;
  for (size_t index = 0; index < count; index++) {
    TdTerm margin = margin_of(plan->terms, comparison, td_tensor_term(plan->terms, &left, left.shape.rank ? index : 0),
                              td_tensor_term(plan->terms, &right, right.shape.rank ? index : 0));
    Extent extent;
    TdCriterion requirement = analyse(plan, margin, &extent);
    if (!td_scope_spend(plan->scope, 0, (double)extent.terms, span, error))
      return false;
    requirement.requirement = plan->space.requirement_count;
    requirement.strict = comparison == TD_TOKEN_LESS || comparison == TD_TOKEN_GREATER;
    double constant = 0;
    if (td_term_is_constant(plan->terms, margin, &constant) && !td_criterion_holds(&requirement, constant))
      return td_fail_at(error, span, "this requirement can never be met");
    if (comparison == TD_TOKEN_EQUAL_EQUAL && (extent.continuous || requirement.modelled))
      return td_fail_at(error, statement->comparison->span,
                        "'==' cannot be met exactly by outputs or real inputs\nGive a band with '<=' and '>=', or let "
                        "one amount follow from the others, as in: known c = 1 - a - b");
    g_array_append_val(criteria, requirement);
  }
  return true;
}

/* The weights of a linear criterion are its derivatives, which are the same everywhere. */
static void find_weights(TdPlan *plan, TdCriterion *criteria) {
  g_autoptr(TdEvaluator) evaluator = td_evaluator_new_criteria(plan, false);
  td_evaluator_run(evaluator, 1, NULL);
  for (size_t index = 0; index < plan->criterion_count; index++) {
    TdCriterion *criterion = &criteria[index];
    criterion->linear &= !criterion->modelled || !evaluator->failed;
    if (!criterion->modelled || !criterion->linear)
      continue;
    td_evaluator_differentiate(evaluator, index, 1, &(double){1});
    double *weights = td_terms_new_array(plan->terms, double, criterion->cell_count);
    for (size_t place = 0; place < criterion->cell_count; place++)
      weights[place] = td_evaluator_cell(evaluator, criterion->cells[place])->adjoints[0];
    criterion->weights = weights;
  }
}

bool td_plan_read_criteria(TdPlan *plan, GError **error) {
  g_autoptr(GArray) criteria = g_array_new(false, false, sizeof(TdCriterion));
  g_autoptr(GPtrArray) texts = g_ptr_array_new();
  if (!read_objective(plan, criteria, error))
    return false;
  for (size_t index = 0; index < plan->statements->len; index++) {
    const TdStudyStatement *statement = &g_array_index(plan->statements, TdStudyStatement, index);
    if (statement->kind != TD_STATEMENT_REQUIRE)
      continue;
    TdSpan span = td_span_join(statement->value->span, statement->right->span);
    if (!read_requirement(plan, statement, span, criteria, error))
      return false;
    g_ptr_array_add(texts, (void *)td_plan_keep_span(plan, span));
    plan->space.requirement_count++;
    td_scope_release(plan->scope);
  }
  plan->criterion_count = criteria->len;
  TdCriterion *kept = td_plan_keep(plan, criteria->data, criteria->len * sizeof(TdCriterion));
  plan->criteria = kept;
  find_weights(plan, kept);
  size_t *uses = td_terms_new_array(plan->terms, size_t, plan->space.cell_count);
  for (size_t index = 0; index < plan->criterion_count; index++)
    for (size_t place = 0; place < kept[index].cell_count; place++)
      uses[kept[index].cells[place]]++;
  plan->uses = uses;
  plan->space.requirements = td_plan_keep(plan, texts->pdata, texts->len * sizeof(char *));
  return true;
}
