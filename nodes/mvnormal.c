#include "nodes/builtin.h"

#include "nodes/families.h"
#include <glib.h>
#include <math.h>

enum { MEAN, COVARIANCE, PRECISION };

/* The most that mirror entries may differ, in units of correlation. */
#define ASYMMETRY 1e-10

static size_t spread_port(const TdBinding *binding) {
  return binding->given[COVARIANCE] ? COVARIANCE : PRECISION;
}

static bool bind(TdBinding *binding, TdFault *fault) {
  if (binding->given[COVARIANCE] == binding->given[PRECISION])
    return td_fault(fault, "mvnormal needs exactly one of covariance and precision\n"
                           "Write mvnormal(zeros(2), covariance = eye(2)).");
  if (binding->shapes[MEAN].rank != 1)
    return td_fault(fault, "mvnormal's mean must be a vector\nFor a scalar use normal; zeros(n) is a vector of 0.");
  size_t size = binding->shapes[MEAN].sizes[0];
  const TdShape *spread = &binding->shapes[spread_port(binding)];
  const char *name = td_mvnormal_node.ports[spread_port(binding)].name;
  if (spread->rank != 2)
    return td_fault(fault, "mvnormal's %s must be a %zu by %zu matrix\ndiag(v) and s * eye(%zu) make one.", name, size,
                    size, size);
  if (spread->sizes[0] != size || spread->sizes[1] != size)
    return td_fault(fault, "mvnormal's mean has %zu elements, but its %s is %zu by %zu", size, name, spread->sizes[0],
                    spread->sizes[1]);
  binding->output = binding->shapes[MEAN];
  return true;
}

static bool is_zero(const TdBinding *binding, size_t row, size_t column) {
  const bool *zeros = binding->zeros[spread_port(binding)];
  size_t size = binding->output.sizes[0];
  return zeros[row * size + column] && zeros[column * size + row];
}

static bool stands_alone(const TdBinding *binding, size_t row) {
  for (size_t column = 0; column < binding->output.sizes[0]; column++)
    if (column != row && !is_zero(binding, row, column))
      return false;
  return true;
}

static TdEntry structure(const TdBinding *binding, TdPart part, size_t row, size_t column) {
  if (part != TD_PART_COVARIANCE)
    return part == TD_PART_TRANSITION && row == column ? TD_ENTRY_ONE : TD_ENTRY_ZERO;
  bool zero = row != column && is_zero(binding, row, column) &&
              (binding->given[COVARIANCE] || stands_alone(binding, row) || stands_alone(binding, column));
  return zero ? TD_ENTRY_ZERO : TD_ENTRY_ANY;
}

static bool read_matrix(const TdBinding *binding, const TdLinearBlock *block, size_t lane, double *matrix,
                        TdFault *fault) {
  size_t size = binding->output.sizes[0];
  double *const *entries = block->arguments[spread_port(binding)];
  for (size_t row = 0; row < size; row++)
    for (size_t column = 0; column <= row; column++) {
      double lower = entries[row * size + column][lane];
      double upper = entries[column * size + row][lane];
      double scale = sqrt(fabs(entries[row * (size + 1)][lane] * entries[column * (size + 1)][lane]));
      if (fabs(lower - upper) > ASYMMETRY * scale)
        return td_fault(fault, "mvnormal's %s is not symmetric: [%zu, %zu] is %g and [%zu, %zu] is %g",
                        td_mvnormal_node.ports[spread_port(binding)].name, row + 1, column + 1, lower, column + 1,
                        row + 1, upper);
      matrix[row * size + column] = matrix[column * size + row] = (lower + upper) / 2;
    }
  return true;
}

static bool has_missing(size_t count, const double *values) {
  for (size_t index = 0; index < count; index++)
    if (isnan(values[index]))
      return true;
  return false;
}

/* Leaves the covariance of one lane in `matrix`. */
static bool find_covariance(const TdBinding *binding, const TdLinearBlock *block, size_t lane,
                            TdCovarianceFactor *factor, double *matrix, TdFault *fault) {
  size_t size = binding->output.sizes[0];
  fault->lane = lane;
  if (!read_matrix(binding, block, lane, matrix, fault))
    return false;
  if (has_missing(size * size, matrix))
    return true;
  bool semidefinite = td_covariance_factor(factor, size, matrix, size);
  if (binding->given[COVARIANCE])
    return semidefinite || td_fault(fault, "mvnormal's covariance is not positive semi-definite");
  if (!semidefinite || factor->variances[size - 1] == 0)
    return td_fault(fault, "mvnormal's precision is not positive definite\nFor no prior at all, use flat().");
  memset(matrix, 0, size * size * sizeof(double));
  for (size_t row = 0; row < size; row++) {
    matrix[row * (size + 1)] = 1;
    td_covariance_solve(factor, matrix + row * size);
  }
  return true;
}

static bool evaluate(const TdBinding *binding, const TdLinearBlock *block, TdFault *fault) {
  size_t size = binding->output.sizes[0];
  TdCovarianceFactor *factor = td_covariance_factor_new(size);
  g_autofree double *matrix = g_new0(double, size *size + 1);
  bool valid = true;
  for (size_t lane = 0; valid && lane < block->count && size > 0; lane++) {
    valid = find_covariance(binding, block, lane, factor, matrix, fault);
    for (size_t row = 0; row < size; row++)
      for (size_t column = 0; column <= row; column++)
        block->covariance[row * size + column][lane] = matrix[row * size + column];
  }
  td_covariance_factor_free(factor);
  return valid;
}

/* matrix <- (inverse * matrix)', for the factored precision. */
static void solve_and_transpose(const TdCovarianceFactor *factor, double *matrix) {
  size_t size = factor->size;
  for (size_t row = 0; row < size; row++)
    td_covariance_solve(factor, matrix + row * size);
  for (size_t row = 0; row < size; row++)
    for (size_t column = 0; column < row; column++) {
      double lower = matrix[row * size + column];
      matrix[row * size + column] = matrix[column * size + row];
      matrix[column * size + row] = lower;
    }
}

/* For a precision L with covariance C, the adjoint of L is -C (adjoint of C) C. */
static void adjoint(const TdBinding *binding, const TdLinearBlock *block, const TdLinearBlock *adjoints) {
  size_t size = binding->output.sizes[0];
  bool inverted = binding->given[PRECISION];
  TdCovarianceFactor *factor = td_covariance_factor_new(size);
  g_autofree double *matrix = g_new0(double, size *size + 1);
  for (size_t lane = 0; lane < block->count; lane++) {
    if (inverted && (!read_matrix(binding, block, lane, matrix, &(TdFault){0}) || has_missing(size * size, matrix) ||
                     !td_covariance_factor(factor, size, matrix, size)))
      continue;
    for (size_t row = 0; row < size; row++)
      for (size_t column = 0; column <= row; column++)
        matrix[row * size + column] = matrix[column * size + row] =
            adjoints->covariance[row * size + column][lane] / (row == column ? 1 : 2);
    for (int side = 0; inverted && side < 2; side++)
      solve_and_transpose(factor, matrix);
    for (size_t entry = 0; entry < size * size; entry++)
      adjoints->arguments[spread_port(binding)][entry][lane] += inverted ? -matrix[entry] : matrix[entry];
  }
  td_covariance_factor_free(factor);
}

static const TdLinearRules rules = {.structure = structure, .evaluate = evaluate, .adjoint = adjoint};

/* E log p = (E log det L - trace(E L * E r r') - n log 2 pi) / 2, for the precision L. */
static bool expected_log_density(const TdBinding *binding, const TdRuleBlock *block, double *results, TdFault *fault) {
  (void)fault;
  size_t size = binding->output.sizes[0];
  double *const *precision = block->arguments[PRECISION];
  for (size_t lane = 0; lane < block->count; lane++)
    results[lane] = (precision[TD_WISHART_LOG][lane] - (double)size * TD_LOG_TWO_PI) / 2;
  for (size_t entry = 0; entry < size * size; entry++)
    for (size_t lane = 0; lane < block->count; lane++)
      results[lane] -= precision[TD_WISHART_ENTRIES + entry][lane] * block->output[entry][lane] / 2;
  return true;
}

static void messages(const TdBinding *binding, const TdRuleBlock *block, const TdRuleBlock *slopes) {
  size_t size = binding->output.sizes[0];
  for (size_t lane = 0; lane < block->count; lane++)
    slopes->arguments[PRECISION][TD_WISHART_LOG][lane] = 0.5;
  for (size_t entry = 0; entry < size * size; entry++)
    for (size_t lane = 0; lane < block->count; lane++) {
      slopes->arguments[PRECISION][TD_WISHART_ENTRIES + entry][lane] = -block->output[entry][lane] / 2;
      slopes->output[entry][lane] = -block->arguments[PRECISION][TD_WISHART_ENTRIES + entry][lane] / 2;
    }
}

/* The covariance is E[inverse(L)] = inverse(scale) / (df - n - 1). */
static void predict(const TdBinding *binding, const TdRuleBlock *block, double *const *results) {
  size_t size = binding->output.sizes[0];
  double *const *natural = block->arguments[PRECISION];
  for (size_t row = 0; row < size; row++)
    for (size_t lane = 0; lane < block->count; lane++) {
      results[row][lane] = 0;
      results[size + row][lane] =
          td_ratio_or_infinity(-natural[TD_WISHART_ENTRIES + row * (size + 1)][lane], natural[TD_WISHART_LOG][lane]);
    }
}

const TdNode td_mvnormal_node = {
    .descriptor = {sizeof(TdNode), TD_KIND_NODE, "mvnormal", "A Gaussian vector. Its covariance may be singular."},
    .ports = {{"mean", 0},
              {"covariance", TD_PORT_OPTIONAL | TD_PORT_NAMED},
              {"precision", TD_PORT_OPTIONAL | TD_PORT_NAMED}},
    .bind = bind,
    .linear = &rules,
    .rules = (const TdRule[]){{TD_RESIDUAL, {[PRECISION] = "wishart"}, expected_log_density, messages, predict}, {0}},
};
