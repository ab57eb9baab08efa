/* The values that a node can give, and the check that observed ones are among them. */
#pragma once

#include "graph/graph.h"

/* The values of a binary or categorical output are `first`, `first` + 1, and so on. Any other has none. */
size_t td_factor_categories(const TdFactor *factor);
double td_factor_first_category(const TdFactor *factor);

/* The factor's observed values, or with a family their statistics. Computing them fails for a value that the node
 * cannot give. */
const TdTerm *td_factor_observed(TdGraph *graph, const TdFactor *factor, const TdFamily *family);

/* False only where it is certain that no cell of an observed term is missing. */
bool td_term_may_be_missing(const TdGraph *graph, TdTerm observed);
