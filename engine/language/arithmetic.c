#include "language/arithmetic.h"

/* The work of an operation such as exp, in multiplications. */
#define WORK_OF_AN_OPERATION 10.0

bool td_tensor_combine_shapes(const char *operation, const TdTensor *left, const TdTensor *right, TdSpan span,
                              TdShape *shape, GError **error) {
  *shape = left->shape.rank ? left->shape : right->shape;
  return !right->shape.rank || td_shape_equal(shape, &right->shape) ||
         td_fail_at(error, span, "'%s' cannot combine %s with %s\nThe shapes must be equal, or one must be a scalar.",
                    operation, td_shape_words(&left->shape).text, td_shape_words(&right->shape).text);
}

/* `right` is NULL for a unary operation. */
static bool by_element(TdScope *scope, TdOperation operation, const TdTensor *left, const TdTensor *right,
                       const TdShape *shape, TdSpan span, TdTensor *result, GError **error) {
  size_t count = td_shape_count(shape);
  size_t left_step = left->shape.rank > 0;
  size_t right_step = right && right->shape.rank > 0;
  if (left->numbers && (!right || right->numbers)) {
    double *numbers = td_scope_new_numbers(scope, shape, span, result, error);
    if (!numbers || !td_scope_spend(scope, WORK_OF_AN_OPERATION * count, 0, span, error))
      return false;
    for (size_t element = 0; element < count; element++)
      numbers[element] = td_operation_apply(operation, left->numbers[element * left_step],
                                            right ? right->numbers[element * right_step] : 0);
    return true;
  }
  TdTerms *pool = scope->terms;
  TdTerm *terms = td_scope_new_terms(scope, shape, span, result, error);
  for (size_t element = 0; terms && element < count; element++) {
    TdTerm first = td_tensor_term(pool, left, element * left_step);
    terms[element] = right ? td_term_binary(pool, operation, first, td_tensor_term(pool, right, element * right_step))
                           : td_term_unary(pool, operation, first);
  }
  return terms != NULL;
}

typedef struct {
  size_t rows;
  size_t inner;
  size_t columns;
} Product;

static void multiply_numbers(Product size, const double *left, const double *right, double *restrict result) {
  for (size_t row = 0; row < size.rows; row++)
    for (size_t inner = 0; inner < size.inner; inner++) {
      double factor = left[row * size.inner + inner];
      for (size_t column = 0; column < size.columns; column++)
        result[row * size.columns + column] += factor * right[inner * size.columns + column];
    }
}

static bool is_zero(const TdTensor *tensor, size_t element) {
  return tensor->numbers ? tensor->numbers[element] == 0 : tensor->terms[element] == TD_ZERO;
}

/* Zeros are skipped, so a sparse product is charged only for the terms that it makes. */
static bool multiply_terms(TdScope *scope, Product size, const TdTensor *left, const TdTensor *right, TdSpan span,
                           TdTerm *result, GError **error) {
  TdTerms *terms = scope->terms;
  for (size_t element = 0; element < size.rows * size.columns; element++) {
    size_t made = 0;
    for (size_t inner = 0; inner < size.inner; inner++) {
      size_t from_left = element / size.columns * size.inner + inner;
      size_t from_right = inner * size.columns + element % size.columns;
      if (is_zero(left, from_left) || is_zero(right, from_right))
        continue;
      TdTerm product = td_term_binary(terms, TD_OP_MULTIPLY, td_tensor_term(terms, left, from_left),
                                      td_tensor_term(terms, right, from_right));
      result[element] = td_term_binary(terms, TD_OP_ADD, result[element], product);
      made += 2;
    }
    if (!td_scope_spend(scope, 0, made, span, error))
      return false;
  }
  return true;
}

/* A vector is a column, except before a matrix that has as many rows as it has elements. */
static bool size_product(const TdShape *left, const TdShape *right, Product *size, TdShape *shape) {
  if (left->rank > 2 || right->rank > 2 || left->rank + right->rank < 3)
    return false;
  bool outer = left->rank == 1 && right->sizes[0] == 1 && left->sizes[0] != 1;
  bool has_rows = left->rank == 2 || outer;
  *size = (Product){has_rows ? left->sizes[0] : 1, right->sizes[0], right->rank == 2 ? right->sizes[1] : 1};
  *shape = has_rows ? (TdShape){right->rank, {size->rows, size->columns}} : (TdShape){1, {size->columns}};
  return outer || left->sizes[left->rank - 1] == size->inner;
}

static bool multiply(TdScope *scope, const TdTensor *left, const TdTensor *right, TdSpan span, TdTensor *result,
                     GError **error) {
  Product size;
  TdShape shape;
  if (!size_product(&left->shape, &right->shape, &size, &shape))
    return td_fail_at(error, span, "cannot multiply %s by %s\n'*' is the matrix product. %s",
                      td_shape_words(&left->shape).text, td_shape_words(&right->shape).text,
                      td_shape_equal(&left->shape, &right->shape) ? "Write .* to multiply by element, or dot(a, b)."
                                                                  : "The inner sizes must be equal.");
  if (!td_scope_spend(scope, (double)size.rows * size.inner * size.columns, 0, span, error))
    return false;
  if (left->numbers && right->numbers) {
    double *numbers = td_scope_new_numbers(scope, &shape, span, result, error);
    if (numbers && td_shape_count(&shape))
      multiply_numbers(size, left->numbers, right->numbers, numbers);
    return numbers != NULL;
  }
  TdTerm *terms = td_scope_new_terms(scope, &shape, span, result, error);
  return terms && multiply_terms(scope, size, left, right, span, terms, error);
}

bool td_tensor_binary(TdScope *scope, TdTokenKind sign, const TdTensor *left, const TdTensor *right, TdSpan span,
                      TdTensor *result, GError **error) {
  static const TdOperation operations[TD_TOKEN_KIND_COUNT] = {
      [TD_TOKEN_PLUS] = TD_OP_ADD,      [TD_TOKEN_MINUS] = TD_OP_SUBTRACT, [TD_TOKEN_TIMES] = TD_OP_MULTIPLY,
      [TD_TOKEN_DIVIDE] = TD_OP_DIVIDE, [TD_TOKEN_POWER] = TD_OP_POWER,    [TD_TOKEN_DOT_TIMES] = TD_OP_MULTIPLY};
  if (sign == TD_TOKEN_TIMES && left->shape.rank && right->shape.rank)
    return multiply(scope, left, right, span, result, error);
  TdShape shape;
  return td_tensor_combine_shapes(td_token_sign(sign), left, right, span, &shape, error) &&
         by_element(scope, operations[sign], left, right, &shape, span, result, error);
}

bool td_tensor_unary(TdScope *scope, TdOperation operation, const TdTensor *operand, TdSpan span, TdTensor *result,
                     GError **error) {
  return by_element(scope, operation, operand, NULL, &operand->shape, span, result, error);
}
