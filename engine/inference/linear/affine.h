/* Terms that are affine in the elements they use. */
#pragma once

#include "language/term.h"

typedef struct {
  TdTerm element;
  TdTerm coefficient;
} TdSummand;

/* offset + the sum of coefficient * element. Each element comes once, and no other term here uses any. */
typedef struct {
  size_t count;
  const TdSummand *summands;
  TdTerm offset;
} TdAffine;

/* False if the term is not affine. The summands belong to the pool. */
bool td_affine_from_term(TdTerms *terms, TdTerm term, TdAffine *affine);

/* sum + weight * term, as a term. */
TdTerm td_term_add_product(TdTerms *terms, TdTerm sum, TdTerm weight, TdTerm term);
