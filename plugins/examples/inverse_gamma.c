/* A new message family with its rules: the inverse gamma, as a belief about a variance.
 *
 *   v ~ inverse_gamma(shape = 3, scale = 2)
 *   y[i] ~ noisy(x[i], variance = v)
 *
 * The statistics are log v and 1 / v, and the natural parameters -(shape + 1) and -scale. */
#include <math.h>
#include <tidings/numerics/special.h>
#include <tidings/plugin.h>

enum { LOG, INVERSE };

static size_t size(const TdShape *shape) {
  (void)shape;
  return 2;
}

static bool statistics(const TdShape *shape, const double *value, double *results) {
  (void)shape;
  results[LOG] = log(*value);
  results[INVERSE] = 1 / *value;
  return *value > 0;
}

static double normalize(const TdShape *shape, const double *natural, double *expected) {
  (void)shape;
  double order = -natural[LOG] - 1;
  double scale = -natural[INVERSE];
  expected[LOG] = log(scale) - td_digamma(order);
  expected[INVERSE] = order / scale;
  return order > 0 ? td_log_gamma(order) - order * log(scale) : NAN;
}

static void moments(const TdShape *shape, const double *natural, double *mean, double *variance) {
  (void)shape;
  double order = -natural[LOG] - 1;
  *mean = order > 1 ? -natural[INVERSE] / (order - 1) : INFINITY;
  *variance = order > 2 ? *mean * *mean / (order - 2) : INFINITY;
}

static const TdFamily family = {
    {sizeof(TdFamily), TD_KIND_FAMILY, "inverse_gamma", "A variance."}, size, statistics, normalize, moments, NULL};

enum { SHAPE, SCALE };

/* E log p = shape * log scale - log Γ(shape) - (shape + 1) E log v - scale * E[1 / v] */
static bool prior(const TdBinding *binding, const TdRuleBlock *block, double *results, TdFault *fault) {
  (void)binding;
  for (size_t lane = 0; lane < block->count; lane++) {
    double shape = block->arguments[SHAPE][0][lane];
    double scale = block->arguments[SCALE][0][lane];
    fault->lane = lane;
    if (shape <= 0 || scale <= 0)
      return td_fault(fault, "inverse_gamma's shape and scale must be positive");
    results[lane] = shape * log(scale) - td_log_gamma(shape) - (shape + 1) * block->output[LOG][lane] -
                    scale * block->output[INVERSE][lane];
  }
  return true;
}

static void prior_derivatives(const TdBinding *binding, const TdRuleBlock *block, const TdRuleBlock *slopes) {
  (void)binding;
  for (size_t lane = 0; lane < block->count; lane++) {
    double shape = block->arguments[SHAPE][0][lane];
    double scale = block->arguments[SCALE][0][lane];
    slopes->arguments[SHAPE][0][lane] = log(scale) - td_digamma(shape) - block->output[LOG][lane];
    slopes->arguments[SCALE][0][lane] = shape / scale - block->output[INVERSE][lane];
    slopes->output[LOG][lane] = -shape - 1;
    slopes->output[INVERSE][lane] = -scale;
  }
}

static const TdNode prior_node = {
    .descriptor = {sizeof(TdNode), TD_KIND_NODE, "inverse_gamma", "A prior on a variance."},
    .ports = {{"shape", TD_PORT_NAMED}, {"scale", TD_PORT_NAMED}},
    .rules = (const TdRule[]){{"inverse_gamma", {NULL}, prior, prior_derivatives, NULL}, {0}},
    .support = TD_SUPPORT_POSITIVE,
};

enum { MEAN, VARIANCE };

/* E log p = -(log 2 pi + E log v + E[1 / v] E r^2) / 2, for the residual r = output - mean. */
static bool noise(const TdBinding *binding, const TdRuleBlock *block, double *results, TdFault *fault) {
  (void)binding, (void)fault;
  double *const *variance = block->arguments[VARIANCE];
  for (size_t lane = 0; lane < block->count; lane++)
    results[lane] = -(log(2 * M_PI) + variance[LOG][lane] + variance[INVERSE][lane] * block->output[0][lane]) / 2;
  return true;
}

static void noise_derivatives(const TdBinding *binding, const TdRuleBlock *block, const TdRuleBlock *slopes) {
  (void)binding;
  for (size_t lane = 0; lane < block->count; lane++) {
    slopes->arguments[VARIANCE][LOG][lane] = -0.5;
    slopes->arguments[VARIANCE][INVERSE][lane] = -block->output[0][lane] / 2;
    slopes->output[0][lane] = -block->arguments[VARIANCE][INVERSE][lane] / 2;
  }
}

/* The residual has mean 0, and its variance is the mean of v. */
static void noise_predict(const TdBinding *binding, const TdRuleBlock *block, double *const *results) {
  for (size_t lane = 0; lane < block->count; lane++) {
    double natural[] = {block->arguments[VARIANCE][LOG][lane], block->arguments[VARIANCE][INVERSE][lane]};
    results[0][lane] = 0;
    moments(&binding->output, natural, &results[1][lane], &(double){0});
  }
}

static const TdNode noise_node = {
    .descriptor = {sizeof(TdNode), TD_KIND_NODE, "noisy", "Gaussian noise whose variance is learned."},
    .ports = {{"mean", 0}, {"variance", TD_PORT_NAMED}},
    .rules =
        (const TdRule[]){{TD_RESIDUAL, {[VARIANCE] = "inverse_gamma"}, noise, noise_derivatives, noise_predict}, {0}},
};

TD_PLUGIN(&family.descriptor, &prior_node.descriptor, &noise_node.descriptor);
