/* Made-up arguments for one use of a node. */
#pragma once

#include "catalog/check.h"
#include "inference/rules/call.h"

#define TD_MOST_SAMPLED 64

/* Numbers for each port and for the output, each a register of one lane. */
typedef struct {
  size_t counts[TD_OUTPUT + 1];
  double numbers[TD_OUTPUT + 1][TD_MOST_SAMPLED];
  double *registers[TD_OUTPUT + 1][TD_MOST_SAMPLED];
} TdSample;

/* Points the registers at the numbers. */
TdRuleBlock td_sample_block(TdSample *sample);

/* Positive numbers that most nodes take: a vector sums to 1, and a matrix is positive definite. */
void td_sample_value(TdRandom *random, const TdShape *shape, double *value);
void td_sample_arguments(TdRandom *random, const TdBinding *binding, TdSample *sample);

/* False if the node refuses the numbers. */
typedef bool (*TdSampled)(TdSample *sample, void *user, double *result);

/* Holds `slopes` against central differences. Where a matrix must stay symmetric, mirror entries move together. */
bool td_sample_check_slopes(TdCheck *check, TdSample *sample, TdSampled function, void *user, const TdSample *slopes,
                            const char *subject);

/* Each is false on a failure. `tried` is set if the node took some arguments. */
bool td_check_linear(TdCheck *check, const TdBinding *binding, bool *tried);
bool td_check_rule(TdCheck *check, const TdBinding *binding, const TdRule *rule, bool *tried);

/* The log density of a linear node's noise at the sample's output. False if it has none. */
bool td_linear_noise_density(const TdNode *node, const TdBinding *binding, TdSample *sample, double *log_density);
