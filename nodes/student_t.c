/* Student's t is a normal whose precision has a gamma distribution. With the best gamma belief about that precision,
 * the variational bound is the log density itself, taken at E r^2. So one rule serves known and Gaussian means. */
#include "nodes/builtin.h"

#include "nodes/families.h"
#include <math.h>

enum { MEAN, SCALE, DF };

/* log p = log Γ((df + 1) / 2) - log Γ(df / 2) - log(pi df scale^2) / 2 - (df + 1) / 2 * log(1 + r^2 / (df scale^2)) */
static bool log_density(const TdBinding *binding, const TdRuleBlock *block, double *results, TdFault *fault) {
  (void)binding;
  const double *scales = block->arguments[SCALE][0];
  const double *dfs = block->arguments[DF][0];
  if (!td_require_positive(block->count, scales, "student_t's scale", fault) ||
      !td_require_positive(block->count, dfs, "student_t's df", fault))
    return false;
  double constant = 0;
  for (size_t lane = 0; lane < block->count; lane++) {
    double df = dfs[lane];
    double width = df * scales[lane] * scales[lane];
    if (lane == 0 || df != dfs[lane - 1] || scales[lane] != scales[lane - 1])
      constant = td_log_gamma((df + 1) / 2) - td_log_gamma(df / 2) - log(M_PI * width) / 2;
    results[lane] = constant - (df + 1) / 2 * log1p(block->output[0][lane] / width);
  }
  return true;
}

static void derivatives(const TdBinding *binding, const TdRuleBlock *block, const TdRuleBlock *slopes) {
  (void)binding;
  const double *dfs = block->arguments[DF][0];
  double constant = 0;
  for (size_t lane = 0; lane < block->count; lane++) {
    double df = dfs[lane];
    double scale = block->arguments[SCALE][0][lane];
    double square = block->output[0][lane];
    double width = df * scale * scale;
    double precision = (df + 1) / (width + square);
    if (lane == 0 || df != dfs[lane - 1])
      constant = td_digamma((df + 1) / 2) - td_digamma(df / 2);
    slopes->output[0][lane] = -precision / 2;
    slopes->arguments[SCALE][0][lane] = (precision * square - 1) / scale;
    slopes->arguments[DF][0][lane] = (constant - log1p(square / width) + (precision * square - 1) / df) / 2;
  }
}

static void predict(const TdBinding *binding, const TdRuleBlock *block, double *const *results) {
  (void)binding;
  for (size_t lane = 0; lane < block->count; lane++) {
    double df = block->arguments[DF][0][lane];
    double scale = block->arguments[SCALE][0][lane];
    results[0][lane] = 0;
    results[1][lane] = td_ratio_or_infinity(df * scale * scale, df - 2);
  }
}

const TdNode td_student_t_node = {
    .descriptor = {sizeof(TdNode), TD_KIND_NODE, "student_t", "A scalar with heavy tails, for data with outliers."},
    .ports = {{"mean", 0}, {"scale", TD_PORT_NAMED}, {"df", TD_PORT_NAMED}},
    .rules = (const TdRule[]){{TD_RESIDUAL, {NULL}, log_density, derivatives, predict}, {0}},
};
