/* Choosing a factor's rule by the families that come in. */
#pragma once

#include "inference/mixed/beliefs.h"
#include "inference/rules/algebra.h"
#include "inference/rules/call.h"

/* A bit for each TdSort among the elements that some terms use. */
unsigned td_sorts_used(const TdMixed *mixed, size_t count, const TdTerm *terms);
unsigned td_factor_sorts(const TdMixed *mixed, const TdFactor *factor);
#define TD_SORT_BIT(sort) (1U << (sort))

bool td_element_is_gaussian(TdTerm element, void *mixed);

/* Whether only port 0 uses elements; and whether it is also affine in Gaussian ones. */
bool td_factor_has_one_input(const TdTerms *terms, const TdFactor *factor);
bool td_factor_is_linear(TdMixed *mixed, const TdFactor *factor);

bool td_rule_is_residual(const TdRule *rule);

/* A factor whose categorical variables have been given values, with its rule. */
typedef struct {
  const TdFactor *factor;
  const TdRule *rule;                    /* NULL for the density of a linear node. */
  TdReference references[TD_MOST_PORTS]; /* Without beliefs where the port has none. */
} TdBound;

/* The error lists the rules that there are. */
bool td_bind(TdMixed *mixed, const TdFactor *factor, TdBound *bound, GError **error);

/* Refuses a factor, for a reason that may be NULL. Returns false. */
bool td_fail_no_rule(TdMixed *mixed, const TdFactor *factor, const char *reason, GError **error);

/* The rule's arguments, with a part of each belief. A residual rule's port 0 is left out. */
TdOperands td_bound_operands(TdMixed *mixed, const TdBound *bound, size_t part);

/* Appends its beliefs to a list of TdReference. */
void td_bound_list(const TdBound *bound, GArray *references);

/* The expected log density of values that are observed, or that are the outputs of a Gaussian variable, or are one
 * category; or, if `values` is NULL, of the output's belief, which is appended to `references`. */
bool td_bound_log_density(TdMixed *mixed, const TdBound *bound, const TdTerm *values, GArray *references,
                          TdTerm *result, GError **error);

/* The means and covariance of a linear node, in memory that lasts as long as the pool. */
TdGaussianTerms td_factor_gaussian(TdTerms *terms, const TdFactor *factor);
