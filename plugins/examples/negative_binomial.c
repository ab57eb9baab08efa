/* A node that is a log density alone: counts that vary more than a Poisson's.
 *
 *   y[i] ~ negative_binomial(exp(x[i]), size = 4)      has the variance mean + mean^2 / size
 *
 * The engine does the rest: quadrature over a Gaussian x, tables over a categorical one, gradients and predictions. */
#include <math.h>
#include <tidings/numerics/special.h>
#include <tidings/plugin.h>

enum { MEAN, SIZE };

static bool log_density(const TdBinding *binding, const TdRuleBlock *block, double *results, TdFault *fault) {
  (void)binding;
  for (size_t lane = 0; lane < block->count; lane++) {
    double count = block->output[0][lane];
    double mean = block->arguments[MEAN][0][lane];
    double size = block->arguments[SIZE][0][lane];
    if (mean < 0 || size <= 0) {
      fault->lane = lane;
      return td_fault(fault, "negative_binomial needs a mean of at least 0 and a positive size");
    }

    results[lane] = td_log_gamma(count + size) - td_log_gamma(size) - td_log_gamma(count + 1) -
                    size * log1p(mean / size) - (count > 0 ? count * log1p(size / mean) : 0);
  }
  return true;
}

static const TdNode node = {
    .descriptor = {sizeof(TdNode), TD_KIND_NODE, "negative_binomial", "An overdispersed count."},
    .ports = {{"mean", 0}, {"size", TD_PORT_NAMED}},
    .rules = (const TdRule[]){{.log_density = log_density}, {0}},
    .support = TD_SUPPORT_COUNT,
};

TD_PLUGIN(&node.descriptor);
