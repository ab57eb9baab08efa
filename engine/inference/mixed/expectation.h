/* Expectations of functions of Gaussian variables and of scalar beliefs, by a product of quadrature rules. */
#pragma once

#include "inference/mixed/marginal.h"

typedef struct TdExpectation TdExpectation;

/* If the value is affine in independent beliefs, replaces it by its mean and adds its variance to the noise. */
void td_expand_beliefs(TdMixed *mixed, TdTerm *value, TdTerm *noise);

/* NULL if the terms use other elements, too many, or beliefs that may not be independent. */
TdExpectation *td_expectation_new(TdMixed *mixed, TdOrigin origin, size_t count, const TdTerm *terms);
void td_expectation_free(TdExpectation *expectation);

/* True where the first term is affine and the rest are known. */
bool td_expectation_is_exact(const TdExpectation *expectation);

/* Prepare; then for each block load, and find each lane's means, and the first term's variance. */
bool td_expectation_prepare(TdExpectation *expectation, GError **error);
bool td_expectation_load(TdExpectation *expectation, gint64 first, size_t lanes, GError **error);
bool td_expectation_find(TdExpectation *expectation, gint64 index, size_t lane, const double **means, double *variance,
                         GError **error);
