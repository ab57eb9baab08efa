/* The beta family, whose natural parameters are (a - 1, b - 1), and the node that starts it. */
#include "nodes/builtin.h"

#include "nodes/dirichlet.h"
#include "nodes/families.h"
#include <math.h>

static size_t size(const TdShape *shape) {
  (void)shape;
  return 2;
}

static bool statistics(const TdShape *shape, const double *value, double *results) {
  (void)shape;
  results[TD_BETA_LOG] = log(*value);
  results[TD_BETA_LOG_REST] = log1p(-*value);
  return *value > 0 && *value < 1;
}

static double normalize(const TdShape *shape, const double *natural, double *expected) {
  (void)shape;
  return td_dirichlet_normalize(2, natural, expected);
}

static void moments(const TdShape *shape, const double *natural, double *means, double *variances) {
  (void)shape;
  td_dirichlet_moments(natural[0] + 1, natural[0] + natural[1] + 2, means, variances);
}

const TdFamily td_beta_family = {
    {sizeof(TdFamily), TD_KIND_FAMILY, "beta", "A probability, with the statistics log x and log(1 - x)."},
    size,
    statistics,
    normalize,
    moments,
    NULL,
};

enum { A, B };

static bool log_density(const TdBinding *binding, const TdRuleBlock *block, double *results, TdFault *fault) {
  (void)binding;
  double *counts[] = {block->arguments[A][0], block->arguments[B][0]};
  if (!td_require_positive(block->count, counts[A], "beta's a", fault) ||
      !td_require_positive(block->count, counts[B], "beta's b", fault))
    return false;
  td_dirichlet_log_density(2, counts, block, results);
  return true;
}

static void derivatives(const TdBinding *binding, const TdRuleBlock *block, const TdRuleBlock *slopes) {
  (void)binding;
  double *counts[] = {block->arguments[A][0], block->arguments[B][0]};
  double *count_slopes[] = {slopes->arguments[A][0], slopes->arguments[B][0]};
  td_dirichlet_derivatives(2, counts, block, count_slopes, slopes->output);
}

static void predict(const TdBinding *binding, const TdRuleBlock *block, double *const *results) {
  (void)binding;
  for (size_t lane = 0; lane < block->count; lane++) {
    double first = block->arguments[A][0][lane];
    td_dirichlet_moments(first, first + block->arguments[B][0][lane], &results[0][lane], &results[1][lane]);
  }
}

const TdNode td_beta_node = {
    .descriptor = {sizeof(TdNode), TD_KIND_NODE, "beta", "A probability."},
    .ports = {{"a", 0}, {"b", 0}},
    .rules = (const TdRule[]){{"beta", {NULL}, log_density, derivatives, predict}, {0}},
    .support = TD_SUPPORT_UNIT,
};
