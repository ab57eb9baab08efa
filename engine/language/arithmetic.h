/* Arithmetic on tensors. Numbers stay numbers. The result must not be one of the operands. */
#pragma once

#include "language/scope.h"

/* Checks that two operands have one shape, or that one is a scalar, and gives the result's shape. */
bool td_tensor_combine_shapes(const char *operation, const TdTensor *left, const TdTensor *right, TdSpan span,
                              TdShape *shape, GError **error);

/* `left sign right`, for the signs + - * / ^ and .* */
bool td_tensor_binary(TdScope *scope, TdTokenKind sign, const TdTensor *left, const TdTensor *right, TdSpan span,
                      TdTensor *result, GError **error);

bool td_tensor_unary(TdScope *scope, TdOperation operation, const TdTensor *operand, TdSpan span, TdTensor *result,
                     GError **error);
