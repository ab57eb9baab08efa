/* Tensors: what expressions are lowered to. */
#pragma once

#include "language/term.h"

/* A view of plain numbers where every element is known, and otherwise of one term for each element. */
typedef struct {
  TdShape shape;
  const double *numbers; /* NULL if there are terms. */
  const TdTerm *terms;
  const TdArray *array; /* Optional: holds just these numbers, a row for each first index, as long as the pool. */
} TdTensor;

static inline TdTerm td_tensor_term(TdTerms *terms, const TdTensor *tensor, size_t element) {
  return tensor->numbers ? td_term_constant(terms, tensor->numbers[element]) : tensor->terms[element];
}

/* One term for each element, in memory that lasts as long as the pool. */
TdTerm *td_tensor_keep_terms(TdTerms *terms, const TdTensor *tensor);

bool td_shape_equal(const TdShape *left, const TdShape *right);

/* "a scalar", "a vector of 3", "a 2×3 matrix" or "a 2×3×4 array", for messages: td_shape_words(&shape).text */
typedef struct {
  char text[120];
} TdShapeWords;
TdShapeWords td_shape_words(const TdShape *shape);

/* A number for messages, with up to 15 digits and a point in any locale: td_number_words(0.5).text */
typedef struct {
  char text[G_ASCII_DTOSTR_BUF_SIZE];
} TdNumberWords;
TdNumberWords td_number_words(double number);
