/* A linear-Gaussian node's matrices, as terms. */
#pragma once

#include "graph/graph.h"

/* For a factor whose node has linear rules that are not flat: writes the mean of each output, and the whole
 * covariance. False if an argument other than the input uses an element. */
bool td_step_terms(TdTerms *terms, const TdFactor *factor, TdTerm *means, TdTerm *covariance);
