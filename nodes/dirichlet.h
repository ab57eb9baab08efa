/* The Dirichlet distribution of `size` probabilities. The beta distribution is the case of two. */
#pragma once

#include <tidings/plugin.h>

/* As in TdFamily. The statistics are the logs of the probabilities, and the natural parameters the counts less 1. */
double td_dirichlet_normalize(size_t size, const double *natural, double *expected);
void td_dirichlet_moments(double count, double total, double *mean, double *variance);

/* As in TdRule, for counts[k][lane]. */
void td_dirichlet_log_density(size_t size, double *const *counts, const TdRuleBlock *block, double *results);
void td_dirichlet_derivatives(size_t size, double *const *counts, const TdRuleBlock *block, double *const *count_slopes,
                              double *const *messages);
