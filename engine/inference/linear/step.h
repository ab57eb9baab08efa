/* A linear-Gaussian node's matrices, as terms. */
#pragma once

#include "graph/graph.h"

/* For a factor whose node has linear rules that are not flat: writes the mean of each output, and the whole
 * covariance. Returns whether the input is the only argument that uses elements. */
bool td_step_terms(TdTerms *terms, const TdFactor *factor, TdTerm *means, TdTerm *covariance);
