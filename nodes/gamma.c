/* The gamma family, whose natural parameters are (shape - 1, -rate), and the node that starts it. */
#include "nodes/builtin.h"

#include "nodes/families.h"
#include <math.h>

static size_t size(const TdShape *shape) {
  (void)shape;
  return 2;
}

static bool statistics(const TdShape *shape, const double *value, double *results) {
  (void)shape;
  results[TD_GAMMA_LOG] = log(*value);
  results[TD_GAMMA_VALUE] = *value;
  return *value > 0;
}

static double normalize(const TdShape *shape, const double *natural, double *expected) {
  (void)shape;
  double order = natural[TD_GAMMA_LOG] + 1;
  double rate = -natural[TD_GAMMA_VALUE];
  expected[TD_GAMMA_LOG] = td_digamma(order) - log(rate);
  expected[TD_GAMMA_VALUE] = order / rate;
  return order > 0 && rate > 0 ? td_log_gamma(order) - order * log(rate) : NAN;
}

static void moments(const TdShape *shape, const double *natural, double *means, double *variances) {
  (void)shape;
  *means = (natural[TD_GAMMA_LOG] + 1) / -natural[TD_GAMMA_VALUE];
  *variances = *means / -natural[TD_GAMMA_VALUE];
}

static TdScaling scaling(const TdShape *shape, size_t statistic) {
  (void)shape;
  return statistic == TD_GAMMA_LOG ? (TdScaling){.logs = 1} : (TdScaling){.power = 1};
}

const TdFamily td_gamma_family = {
    {sizeof(TdFamily), TD_KIND_FAMILY, "gamma", "A positive scalar, with the statistics log x and x."},
    size,
    statistics,
    normalize,
    moments,
    scaling,
};

enum { SHAPE, RATE };

/* E log p = shape * E log rate - log Γ(shape) + (shape - 1) E log x - E rate * E x */
static bool log_density(const TdRuleBlock *block, const double *log_rates, const double *rates, double *results,
                        TdFault *fault) {
  const double *shapes = block->arguments[SHAPE][0];
  if (!td_require_positive(block->count, shapes, "gamma's shape", fault) ||
      !td_require_positive(block->count, rates, "gamma's rate", fault))
    return false;
  td_log_gamma_lanes(block->count, shapes, 0, results);
  for (size_t lane = 0; lane < block->count; lane++)
    results[lane] = shapes[lane] * log_rates[lane] - results[lane] +
                    (shapes[lane] - 1) * block->output[TD_GAMMA_LOG][lane] -
                    rates[lane] * block->output[TD_GAMMA_VALUE][lane];
  return true;
}

static void shared_derivatives(const TdRuleBlock *block, size_t lane, double log_rate, double rate,
                               const TdRuleBlock *slopes) {
  double shape = block->arguments[SHAPE][0][lane];
  slopes->arguments[SHAPE][0][lane] = log_rate - td_digamma(shape) + block->output[TD_GAMMA_LOG][lane];
  slopes->output[TD_GAMMA_LOG][lane] = shape - 1;
  slopes->output[TD_GAMMA_VALUE][lane] = -rate;
}

static bool known_rate(const TdBinding *binding, const TdRuleBlock *block, double *results, TdFault *fault) {
  (void)binding;
  double log_rates[TD_LANES];
  td_vector_log(block->count, block->arguments[RATE][0], log_rates);
  return log_density(block, log_rates, block->arguments[RATE][0], results, fault);
}

static void known_rate_derivatives(const TdBinding *binding, const TdRuleBlock *block, const TdRuleBlock *slopes) {
  (void)binding;
  for (size_t lane = 0; lane < block->count; lane++) {
    double rate = block->arguments[RATE][0][lane];
    shared_derivatives(block, lane, log(rate), rate, slopes);
    slopes->arguments[RATE][0][lane] = block->arguments[SHAPE][0][lane] / rate - block->output[TD_GAMMA_VALUE][lane];
  }
}

static void known_rate_predict(const TdBinding *binding, const TdRuleBlock *block, double *const *results) {
  (void)binding;
  for (size_t lane = 0; lane < block->count; lane++) {
    results[0][lane] = block->arguments[SHAPE][0][lane] / block->arguments[RATE][0][lane];
    results[1][lane] = results[0][lane] / block->arguments[RATE][0][lane];
  }
}

static bool gamma_rate(const TdBinding *binding, const TdRuleBlock *block, double *results, TdFault *fault) {
  (void)binding;
  double *const *rate = block->arguments[RATE];
  return log_density(block, rate[TD_GAMMA_LOG], rate[TD_GAMMA_VALUE], results, fault);
}

static void gamma_rate_derivatives(const TdBinding *binding, const TdRuleBlock *block, const TdRuleBlock *slopes) {
  (void)binding;
  double *const *rate = block->arguments[RATE];
  for (size_t lane = 0; lane < block->count; lane++) {
    shared_derivatives(block, lane, rate[TD_GAMMA_LOG][lane], rate[TD_GAMMA_VALUE][lane], slopes);
    slopes->arguments[RATE][TD_GAMMA_LOG][lane] = block->arguments[SHAPE][0][lane];
    slopes->arguments[RATE][TD_GAMMA_VALUE][lane] = -block->output[TD_GAMMA_VALUE][lane];
  }
}

/* A scaled beta prime distribution. */
static void gamma_rate_predict(const TdBinding *binding, const TdRuleBlock *block, double *const *results) {
  (void)binding;
  for (size_t lane = 0; lane < block->count; lane++) {
    double shape = block->arguments[SHAPE][0][lane];
    double order = block->arguments[RATE][TD_GAMMA_LOG][lane];
    double mean = td_ratio_or_infinity(-shape * block->arguments[RATE][TD_GAMMA_VALUE][lane], order);
    results[0][lane] = mean;
    results[1][lane] = td_ratio_or_infinity(mean * mean * (shape + order) / shape, order - 1);
  }
}

static const TdRule rules[] = {
    {"gamma", {NULL}, known_rate, known_rate_derivatives, known_rate_predict},
    {"gamma", {[RATE] = "gamma"}, gamma_rate, gamma_rate_derivatives, gamma_rate_predict},
    {0},
};

const TdNode td_gamma_node = {
    .descriptor = {sizeof(TdNode), TD_KIND_NODE, "gamma", "A positive scalar, such as a precision or a rate."},
    .ports = {{"shape", TD_PORT_NAMED}, {"rate", TD_PORT_NAMED}},
    .rules = rules,
    .support = TD_SUPPORT_POSITIVE,
};
