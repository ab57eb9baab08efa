#include "language/lower.h"

#include "language/arithmetic.h"
#include "language/bounds.h"
#include "language/extern.h"
#include "language/functions.h"
#include "language/subscripts.h"
#include <math.h>

static bool lower_reference(TdScope *scope, const TdSyntax *name, const TdSubscripts *subscripts, TdTensor *value,
                            GError **error) {
  static const double pi = G_PI;
  static const TdTensor pi_tensor = {.numbers = &pi};
  const TdTensor *whole = td_scope_find(scope, name->text);
  if (!whole && g_str_equal(name->text, "pi") && !scope->pi_is_taken)
    whole = &pi_tensor;
  if (whole)
    return td_tensor_index(scope, whole, subscripts, value, error);
  if (scope->hooks->resolve)
    return scope->hooks->resolve(scope->user, name, subscripts, value, error);
  return td_scope_fail_unknown(scope, name, error);
}

static bool lower_index_term(TdScope *scope, const TdSyntax *syntax, TdTerm *term, GError **error) {
  double number = 0;
  if (!td_lower_scalar(scope, syntax, term, error))
    return false;
  if (td_term_is_constant(scope->terms, *term, &number))
    return number == floor(number) || td_fail_at(error, syntax->span, "an index must be a whole number, and this is %s",
                                                 td_number_words(number).text);
  return true;
}

static bool lower_range(TdScope *scope, const TdSyntax *syntax, TdSubscript *subscript, GError **error) {
  TdTerm last = TD_ZERO;
  scope->knowns++;
  bool lowered = lower_index_term(scope, syntax->children[0], &subscript->first, error) &&
                 lower_index_term(scope, syntax->children[1], &last, error);
  scope->knowns--;
  if (!lowered)
    return false;
  double low = 0;
  double high = 0;
  gint64 shifts[2];
  if (td_term_is_shifted_index(scope->terms, subscript->first, &shifts[0]) &&
      td_term_is_shifted_index(scope->terms, last, &shifts[1]))
    high = (double)shifts[1] - (double)shifts[0];
  else if (!td_term_is_constant(scope->terms, subscript->first, &low) ||
           !td_term_is_constant(scope->terms, last, &high))
    return td_fail_at(error, syntax->span, "the ends of a range must be known before the run");
  if (!(high - low < TD_MOST_SIZE))
    return td_fail_at(error, syntax->span, "this range is longer than the limit of %d", TD_MOST_SIZE);
  subscript->count = MAX(high - low + 1, 0);
  return true;
}

bool td_lower_subscripts(TdScope *scope, const TdSyntax *syntax, TdSubscripts *subscripts, GError **error) {
  *subscripts = (TdSubscripts){.span = syntax->span};
  if (syntax->count > TD_MOST_RANK + 1)
    return td_fail_at(error, syntax->span, "an array has at most %d axes", TD_MOST_RANK);
  for (size_t child = 1; child < syntax->count; child++) {
    const TdSyntax *item = syntax->children[child];
    TdSubscript *subscript = &subscripts->axes[subscripts->count++];
    *subscript = (TdSubscript){.count = 1, .range = item->kind == TD_SYNTAX_RANGE, .span = item->span};
    if (!(subscript->range ? lower_range(scope, item, subscript, error)
                           : lower_index_term(scope, item, &subscript->first, error)))
      return false;
  }
  return true;
}

/* A name, or anything with subscripts. Not inlined, to keep the subscripts out of every level's stack frame. */
G_GNUC_NO_INLINE static bool lower_part(TdScope *scope, const TdSyntax *syntax, TdTensor *value, GError **error) {
  const TdSyntax *base = syntax->kind == TD_SYNTAX_NAME ? syntax : syntax->children[0];
  TdSubscripts subscripts;
  if (!td_lower_subscripts(scope, syntax, &subscripts, error))
    return false;
  if (base->kind == TD_SYNTAX_NAME)
    return lower_reference(scope, base, &subscripts, value, error);
  TdTensor whole;
  return td_lower(scope, base, &whole, error) && td_tensor_index(scope, &whole, &subscripts, value, error);
}

static bool stack(TdScope *scope, const TdSyntax *syntax, const TdTensor *items, TdTensor *value, GError **error) {
  TdShape shape = {1, {syntax->count}};
  bool known = true;
  size_t size = syntax->count ? td_shape_count(&items[0].shape) : 0;
  for (size_t item = 0; item < syntax->count; item++) {
    known &= items[item].numbers != NULL;
    if (!td_shape_equal(&items[item].shape, &items[0].shape))
      return td_fail_at(error, syntax->children[item]->span, "this is %s, but the first in the brackets is %s",
                        td_shape_words(&items[item].shape).text, td_shape_words(&items[0].shape).text);
  }
  if (syntax->count && items[0].shape.rank == TD_MOST_RANK)
    return td_fail_at(error, syntax->span, "an array has at most %d axes", TD_MOST_RANK);
  for (size_t axis = 0; syntax->count && axis < items[0].shape.rank; axis++)
    shape.sizes[shape.rank++] = items[0].shape.sizes[axis];
  if (known) {
    double *numbers = td_scope_new_numbers(scope, &shape, syntax->span, value, error);
    for (size_t item = 0; numbers && item < syntax->count; item++)
      memcpy(numbers + item * size, items[item].numbers, size * sizeof *numbers);
    return numbers != NULL;
  }
  TdTerm *terms = td_scope_new_terms(scope, &shape, syntax->span, value, error);
  for (size_t element = 0; terms && element < syntax->count * size; element++)
    terms[element] = td_tensor_term(scope->terms, &items[element / size], element % size);
  return terms != NULL;
}

static bool lower_array(TdScope *scope, const TdSyntax *syntax, TdTensor *value, GError **error) {
  g_autofree TdTensor *items = g_new(TdTensor, syntax->count);
  for (size_t item = 0; item < syntax->count; item++)
    if (!td_lower(scope, syntax->children[item], &items[item], error))
      return false;
  return stack(scope, syntax, items, value, error);
}

static bool lower_chain(TdScope *scope, const TdSyntax *syntax, TdTensor *value, GError **error) {
  if (!td_lower(scope, syntax->children[0], value, error))
    return false;
  for (size_t child = 1; child < syntax->count; child++) {
    const TdToken *joint = syntax->children[child]->joint;
    TdTensor left = *value;
    TdTensor right;
    if (!td_lower(scope, syntax->children[child], &right, error) ||
        !td_tensor_binary(scope, joint->kind, &left, &right, joint->span, value, error))
      return false;
  }
  return true;
}

static bool lower_negation(TdScope *scope, const TdSyntax *syntax, TdTensor *value, GError **error) {
  TdTensor operand;
  return td_lower(scope, syntax->children[0], &operand, error) &&
         td_tensor_unary(scope, TD_OP_NEGATE, &operand, syntax->span, value, error);
}

static bool lower_any(TdScope *scope, const TdSyntax *syntax, TdTensor *value, GError **error) {
  const TdExtern *function = NULL;
  switch (syntax->kind) {
  case TD_SYNTAX_NUMBER:
    *value = (TdTensor){.numbers = &syntax->number};
    return true;
  case TD_SYNTAX_NAME:
  case TD_SYNTAX_INDEX:
    return lower_part(scope, syntax, value, error);
  case TD_SYNTAX_ARRAY:
    return lower_array(scope, syntax, value, error);
  case TD_SYNTAX_CALL:
    function = td_scope_find_extern(scope, syntax->text);
    return function ? td_lower_extern(scope, function, syntax, value, error)
                    : td_lower_function(scope, syntax, value, error);
  case TD_SYNTAX_NEGATE:
    return lower_negation(scope, syntax, value, error);
  case TD_SYNTAX_CHAIN:
    return lower_chain(scope, syntax, value, error);
  case TD_SYNTAX_RANGE:
    return td_fail_at(error, syntax->span, "a range is not a value\nFor a vector, write linspace(first, last, count).");
  case TD_SYNTAX_LIST:
    return td_fail_at(error, syntax->span, "a list in braces is not a value\nWrite a vector as [1, 2].");
  default:
    return td_fail_at(error, syntax->span, "text is not a number\nA name with unusual characters goes in backticks.");
  }
}

/* Turns terms that have all folded to constants into numbers. */
static bool settle(TdScope *scope, TdSpan span, TdTensor *value, GError **error) {
  const TdTerm *terms = value->terms;
  size_t count = td_shape_count(&value->shape);
  for (size_t element = 0; element < count; element++)
    if (td_term_info(scope->terms, terms[element])->operation != TD_OP_CONSTANT)
      return true;
  double *numbers = td_scope_new_numbers(scope, &value->shape, span, value, error);
  for (size_t element = 0; numbers && element < count; element++)
    numbers[element] = td_term_info(scope->terms, terms[element])->constant;
  return numbers != NULL;
}

bool td_lower(TdScope *scope, const TdSyntax *syntax, TdTensor *value, GError **error) {
  *value = (TdTensor){0};
  return td_scope_spend(scope, 0, 1, syntax->span, error) && lower_any(scope, syntax, value, error) &&
         (!value->terms || settle(scope, syntax->span, value, error));
}

static bool require_scalar(const TdSyntax *syntax, const TdTensor *value, GError **error) {
  return !value->shape.rank ||
         td_fail_at(error, syntax->span, "expected a scalar, but this is %s", td_shape_words(&value->shape).text);
}

bool td_lower_scalar(TdScope *scope, const TdSyntax *syntax, TdTerm *term, GError **error) {
  TdTensor value;
  if (!td_lower(scope, syntax, &value, error) || !require_scalar(syntax, &value, error))
    return false;
  *term = td_tensor_term(scope->terms, &value, 0);
  return true;
}

bool td_lower_known(TdScope *scope, const TdSyntax *syntax, const char *what, TdTensor *value, GError **error) {
  scope->knowns++;
  bool lowered = td_lower(scope, syntax, value, error);
  scope->knowns--;
  if (lowered && !value->numbers)
    td_fail_at(error, syntax->span, "%s must be known before the run\nIt can depend only on numbers and constants%s.",
               what, scope->data_cells ? ", and on the data" : "");
  return lowered && value->numbers;
}

bool td_lower_number(TdScope *scope, const TdSyntax *syntax, const char *what, double *number, GError **error) {
  TdTensor value;
  if (!td_lower_known(scope, syntax, what, &value, error) || !require_scalar(syntax, &value, error))
    return false;
  *number = value.numbers[0];
  return isfinite(*number) ||
         td_fail_at(error, syntax->span, "%s must be finite, and this is %s", what, td_number_words(*number).text);
}

bool td_lower_size(TdScope *scope, const TdSyntax *syntax, const char *what, size_t *size, GError **error) {
  double number = 0;
  if (!td_lower_number(scope, syntax, what, &number, error))
    return false;
  if (number < 0 || number > TD_MOST_SIZE || number != floor(number))
    return td_fail_at(error, syntax->span, "%s must be a whole number from 0 to the limit of %d, and this is %s", what,
                      TD_MOST_SIZE, td_number_words(number).text);
  *size = number;
  return true;
}
