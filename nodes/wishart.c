/* The Wishart family of n by n matrices, whose natural parameters are ((df - n - 1) / 2, -inverse(scale) / 2), and the
 * node that starts it. */
#include "nodes/builtin.h"

#include "nodes/families.h"
#include <glib.h>
#include <math.h>

/* The most that mirror entries may differ, in units of correlation. */
#define ASYMMETRY 1e-10

/* Writes the inverse of a matrix and returns its log determinant: NaN unless it is symmetric and positive definite. */
static double invert(size_t size, const double *matrix, double *inverse) {
  TdCovarianceFactor *factor = td_covariance_factor_new(size);
  double log_determinant = td_covariance_factor(factor, size, matrix, size) ? 0 : NAN;
  memset(inverse, 0, size * size * sizeof(double));
  for (size_t row = 0; row < size && !isnan(log_determinant); row++) {
    inverse[row * (size + 1)] = 1;
    td_covariance_solve(factor, inverse + row * size);
    log_determinant += factor->variances[row] > 0 ? log(factor->variances[row]) : NAN;
    for (size_t column = 0; column < row; column++) {
      inverse[column * size + row] = inverse[row * size + column];
      if (fabs(matrix[row * size + column] - matrix[column * size + row]) >
          ASYMMETRY * sqrt(matrix[row * (size + 1)] * matrix[column * (size + 1)]))
        log_determinant = NAN;
    }
  }
  td_covariance_factor_free(factor);
  return log_determinant;
}

/* The log of the normalising constant, and its derivative along df / 2, which is E log det X. */
static double log_partition(size_t size, double df, double log_scale, double *expected_log) {
  double total = df / 2 * ((double)size * M_LN2 + log_scale);
  *expected_log = (double)size * M_LN2 + log_scale;
  for (size_t row = 0; row < size; row++) {
    total += (double)row / 2 * log(M_PI) + td_log_gamma((df - (double)row) / 2);
    *expected_log += td_digamma((df - (double)row) / 2);
  }
  return df > (double)size - 1 ? total : NAN;
}

static double entry_variance(size_t size, double df, const double *scale, size_t row, size_t column) {
  return df * (pow(scale[row * size + column], 2) + scale[row * (size + 1)] * scale[column * (size + 1)]);
}

static size_t statistic_count(const TdShape *shape) {
  return TD_WISHART_ENTRIES + td_shape_count(shape);
}

static bool statistics(const TdShape *shape, const double *value, double *results) {
  results[TD_WISHART_LOG] = invert(shape->sizes[0], value, results + TD_WISHART_ENTRIES);
  memcpy(results + TD_WISHART_ENTRIES, value, td_shape_count(shape) * sizeof(double));
  return !isnan(results[TD_WISHART_LOG]);
}

/* Writes the scale and its log determinant, and returns the degrees of freedom. */
static double read_natural(size_t size, const double *natural, double *scale, double *log_scale) {
  const double *entries = natural + TD_WISHART_ENTRIES;
  g_autofree double *inverse = g_new(double, size *size);
  for (size_t entry = 0; entry < size * size; entry++)
    inverse[entry] = -entries[entry] - entries[entry % size * size + entry / size];
  *log_scale = -invert(size, inverse, scale);
  return 2 * natural[TD_WISHART_LOG] + (double)size + 1;
}

static double normalize(const TdShape *shape, const double *natural, double *expected) {
  size_t size = shape->sizes[0];
  double log_scale;
  double df = read_natural(size, natural, expected + TD_WISHART_ENTRIES, &log_scale);
  for (size_t entry = 0; entry < size * size; entry++)
    expected[TD_WISHART_ENTRIES + entry] *= df;
  return log_partition(size, df, log_scale, &expected[TD_WISHART_LOG]);
}

static void moments(const TdShape *shape, const double *natural, double *means, double *variances) {
  size_t size = shape->sizes[0];
  double log_scale;
  double df = read_natural(size, natural, means, &log_scale);
  for (size_t row = 0; row < size; row++)
    for (size_t column = 0; column < size; column++)
      variances[row * size + column] = entry_variance(size, df, means, row, column);
  for (size_t entry = 0; entry < size * size; entry++)
    means[entry] *= df;
}

static TdScaling scaling(const TdShape *shape, size_t statistic) {
  return statistic == TD_WISHART_LOG ? (TdScaling){.logs = (double)shape->sizes[0]} : (TdScaling){.power = 1};
}

const TdFamily td_wishart_family = {
    {sizeof(TdFamily), TD_KIND_FAMILY, "wishart", "A positive definite matrix, with the statistics log det X and X."},
    statistic_count,
    statistics,
    normalize,
    moments,
    scaling,
};

enum { DF, SCALE };

static bool bind(TdBinding *binding, TdFault *fault) {
  const TdShape *scale = &binding->shapes[SCALE];
  binding->output = *scale;
  if (binding->shapes[DF].rank > 0)
    return td_fault(fault, "wishart's df must be a scalar");
  return (scale->rank == 2 && scale->sizes[0] == scale->sizes[1] && scale->sizes[0] > 0) ||
         td_fault(fault, "wishart's scale must be a square matrix\nFor a scalar precision use gamma.");
}

/* Writes one lane's scale and then its inverse, and returns the scale's log determinant. */
static double read_scale(size_t size, const TdRuleBlock *block, size_t lane, double *matrices) {
  for (size_t entry = 0; entry < size * size; entry++)
    matrices[entry] = block->arguments[SCALE][entry][lane];
  return invert(size, matrices, matrices + size * size);
}

/* E log p = (df - n - 1) / 2 * E log det X - trace(inverse(scale) * E X) / 2 - the log partition */
static bool log_density(const TdBinding *binding, const TdRuleBlock *block, double *results, TdFault *fault) {
  size_t size = binding->output.sizes[0];
  g_autofree double *matrices = g_new(double, 2 * size * size);
  for (size_t lane = 0; lane < block->count; lane++) {
    double df = block->arguments[DF][0][lane];
    double log_scale = read_scale(size, block, lane, matrices);
    fault->lane = lane;
    if (df <= (double)size - 1 || isinf(df))
      return td_fault(fault, "wishart's df must be finite and above %zu, but is %g", size - 1, df);
    if (isnan(log_scale))
      return td_fault(fault, "wishart's scale must be symmetric and positive definite");
    results[lane] = (df - (double)size - 1) / 2 * block->output[TD_WISHART_LOG][lane] -
                    log_partition(size, df, log_scale, &(double){0});
    for (size_t entry = 0; entry < size * size; entry++)
      results[lane] -= matrices[size * size + entry] * block->output[TD_WISHART_ENTRIES + entry][lane] / 2;
  }
  return true;
}

/* Along the scale V, the derivative is (inverse(V) * E X * inverse(V) - df * inverse(V)) / 2. */
static void derivatives(const TdBinding *binding, const TdRuleBlock *block, const TdRuleBlock *slopes) {
  size_t size = binding->output.sizes[0];
  g_autofree double *matrices = g_new0(double, 2 * size * size);
  const double *inverse = matrices + size * size;
  for (size_t lane = 0; lane < block->count; lane++) {
    double df = block->arguments[DF][0][lane];
    double expected_log;
    log_partition(size, df, read_scale(size, block, lane, matrices), &expected_log);
    slopes->arguments[DF][0][lane] = (block->output[TD_WISHART_LOG][lane] - expected_log) / 2;
    slopes->output[TD_WISHART_LOG][lane] = (df - (double)size - 1) / 2;
    for (size_t entry = 0; entry < size * size; entry++)
      slopes->output[TD_WISHART_ENTRIES + entry][lane] = -inverse[entry] / 2;
    for (size_t row = 0; row < size; row++)
      for (size_t middle = 0; middle < size; middle++) {
        double left = row == middle ? -df : 0;
        for (size_t inner = 0; inner < size; inner++)
          left += inverse[row * size + inner] * block->output[TD_WISHART_ENTRIES + inner * size + middle][lane];
        for (size_t column = 0; column < size; column++)
          slopes->arguments[SCALE][row * size + column][lane] += left * inverse[middle * size + column] / 2;
      }
  }
}

static void predict(const TdBinding *binding, const TdRuleBlock *block, double *const *results) {
  size_t size = binding->output.sizes[0];
  g_autofree double *scale = g_new0(double, 2 * size * size);
  for (size_t lane = 0; lane < block->count; lane++) {
    double df = block->arguments[DF][0][lane];
    read_scale(size, block, lane, scale);
    for (size_t row = 0; row < size; row++)
      for (size_t column = 0; column < size; column++) {
        results[row * size + column][lane] = df * scale[row * size + column];
        results[(size + row) * size + column][lane] = entry_variance(size, df, scale, row, column);
      }
  }
}

const TdNode td_wishart_node = {
    .descriptor = {sizeof(TdNode), TD_KIND_NODE, "wishart", "A precision matrix, with mean df * scale."},
    .ports = {{"df", TD_PORT_NAMED}, {"scale", TD_PORT_NAMED}},
    .bind = bind,
    .rules = (const TdRule[]){{"wishart", {NULL}, log_density, derivatives, predict}, {0}},
};
