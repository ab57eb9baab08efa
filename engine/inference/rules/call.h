/* A node's rules as terms, so that programs run them over lanes and differentiate them. */
#pragma once

#include "graph/graph.h"

/* The output's place among a rule's operands, after the ports. */
#define TD_OUTPUT TD_MOST_PORTS

/* What a rule reads: values, or a family's statistics. */
typedef struct {
  const TdTerm *terms[TD_OUTPUT + 1];
  size_t counts[TD_OUTPUT + 1];
} TdOperands;

/* The expected log density. It is 0 where the output is missing, and NaN where an argument is. */
TdTerm td_rule_log_density(TdGraph *graph, const TdFactor *factor, const TdRule *rule, const TdOperands *operands);

/* The `count` results of the rule's `predict`. Without one, the mean and variance of a scalar by quadrature. */
const TdTerm *td_rule_predict(TdGraph *graph, const TdFactor *factor, const TdRule *rule, const TdOperands *operands,
                              size_t count);

/* Fails at the factor, naming the plugin that its node came from. */
bool td_factor_fail_plugin(const TdFactor *factor, const char *fault, GError **error);
