/* Giving values to the categorical variables in some terms. */
#pragma once

#include "inference/mixed/mixed.h"

/* The categorical elements that the terms use, in memory that lasts as long as the pool. */
bool td_domain_find(TdMixed *mixed, const GArray *terms, TdSpan span, TdDomain *domain, GError **error);

/* The value of an element of the domain in one assignment. */
double td_domain_value(const TdMixed *mixed, const TdDomain *domain, size_t assignment, TdTerm element);

/* Replaces those elements in place. Fails if a value is then an index out of range. */
bool td_domain_assign(TdMixed *mixed, const TdDomain *domain, size_t assignment, size_t count, TdTerm *terms,
                      TdSpan span, GError **error);

/* The same for a copy of a factor's arguments. */
bool td_domain_assign_factor(TdMixed *mixed, const TdDomain *domain, size_t assignment, TdFactor *factor,
                             GError **error);
