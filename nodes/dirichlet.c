#include "nodes/dirichlet.h"

#include "nodes/builtin.h"
#include "nodes/families.h"
#include <math.h>

static double total_count(size_t size, const double *natural) {
  double total = 0;
  for (size_t index = 0; index < size; index++)
    total += natural[index] + 1;
  return total;
}

static double lane_total(size_t size, double *const *counts, size_t lane) {
  double total = 0;
  for (size_t index = 0; index < size; index++)
    total += counts[index][lane];
  return total;
}

double td_dirichlet_normalize(size_t size, const double *natural, double *expected) {
  double total = total_count(size, natural);
  double log_partition = -td_log_gamma(total);
  double shared = td_digamma(total);
  for (size_t index = 0; index < size; index++) {
    expected[index] = td_digamma(natural[index] + 1) - shared;
    log_partition += natural[index] > -1 ? td_log_gamma(natural[index] + 1) : NAN;
  }
  return log_partition;
}

void td_dirichlet_moments(double count, double total, double *mean, double *variance) {
  *mean = count / total;
  *variance = *mean * (total - count) / total / (total + 1);
}

/* E log p = log Γ(sum of counts) + the sum of (count - 1) E log x - log Γ(count) */
void td_dirichlet_log_density(size_t size, double *const *counts, const TdRuleBlock *block, double *results) {
  for (size_t lane = 0; lane < block->count; lane++) {
    results[lane] = td_log_gamma(lane_total(size, counts, lane));
    for (size_t index = 0; index < size; index++)
      results[lane] += (counts[index][lane] - 1) * block->output[index][lane] - td_log_gamma(counts[index][lane]);
  }
}

void td_dirichlet_derivatives(size_t size, double *const *counts, const TdRuleBlock *block, double *const *count_slopes,
                              double *const *messages) {
  for (size_t lane = 0; lane < block->count; lane++) {
    double shared = td_digamma(lane_total(size, counts, lane));
    for (size_t index = 0; index < size; index++) {
      count_slopes[index][lane] = shared - td_digamma(counts[index][lane]) + block->output[index][lane];
      messages[index][lane] = counts[index][lane] - 1;
    }
  }
}

static bool statistics(const TdShape *shape, const double *value, double *results) {
  double total = 0;
  for (size_t index = 0; index < shape->sizes[0]; index++) {
    results[index] = log(value[index]);
    total += value[index] > 0 ? value[index] : NAN;
  }
  return fabs(total - 1) <= TD_SUM_TOLERANCE;
}

static double normalize(const TdShape *shape, const double *natural, double *expected) {
  return td_dirichlet_normalize(shape->sizes[0], natural, expected);
}

static void moments(const TdShape *shape, const double *natural, double *means, double *variances) {
  double total = total_count(shape->sizes[0], natural);
  for (size_t index = 0; index < shape->sizes[0]; index++)
    td_dirichlet_moments(natural[index] + 1, total, &means[index], &variances[index]);
}

const TdFamily td_dirichlet_family = {
    {sizeof(TdFamily), TD_KIND_FAMILY, "dirichlet", "Probabilities that sum to 1, with their logs as statistics."},
    td_shape_count,
    statistics,
    normalize,
    moments,
    NULL,
};

static bool bind(TdBinding *binding, TdFault *fault) {
  binding->output = binding->shapes[0];
  return (binding->output.rank == 1 && binding->output.sizes[0] > 0) ||
         td_fault(fault, "dirichlet's counts must be a vector\nWrite dirichlet(ones(3)).");
}

static bool log_density(const TdBinding *binding, const TdRuleBlock *block, double *results, TdFault *fault) {
  for (size_t index = 0; index < binding->output.sizes[0]; index++)
    if (!td_require_positive(block->count, block->arguments[0][index], "each of dirichlet's counts", fault))
      return false;
  td_dirichlet_log_density(binding->output.sizes[0], block->arguments[0], block, results);
  return true;
}

static void derivatives(const TdBinding *binding, const TdRuleBlock *block, const TdRuleBlock *slopes) {
  td_dirichlet_derivatives(binding->output.sizes[0], block->arguments[0], block, slopes->arguments[0], slopes->output);
}

static void predict(const TdBinding *binding, const TdRuleBlock *block, double *const *results) {
  size_t size = binding->output.sizes[0];
  for (size_t lane = 0; lane < block->count; lane++) {
    double total = lane_total(size, block->arguments[0], lane);
    for (size_t index = 0; index < size; index++)
      td_dirichlet_moments(block->arguments[0][index][lane], total, &results[index][lane],
                           &results[size + index][lane]);
  }
}

const TdNode td_dirichlet_node = {
    .descriptor = {sizeof(TdNode), TD_KIND_NODE, "dirichlet", "A vector of probabilities that sum to 1."},
    .ports = {{"counts", 0}},
    .bind = bind,
    .rules = (const TdRule[]){{"dirichlet", {NULL}, log_density, derivatives, predict}, {0}},
    .support = TD_SUPPORT_UNIT,
};
