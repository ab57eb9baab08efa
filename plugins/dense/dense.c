#include "plugins/dense/dense.h"

#include <math.h>

#define MOST_STARTS 1000
#define FIRST_JITTER 1e-10
/* A squared pivot below this is only rounding error, as a repeated point leaves. */
#define LEAST_PIVOT 1e-15
/* Less work than this, in multiplications, is over before another thread has woken. */
#define LEAST_PARALLEL_WORK 2e6

bool *dense_labels(const TdSurrogateTask *task) {
  bool *labels = g_new(bool, task->input_count);
  for (size_t input = 0; input < task->input_count; input++)
    labels[input] = task->inputs[input].categories > 0;
  return labels;
}

double dense_input_width(const TdSurrogateInput *input) {
  return input->categories ? input->categories > 1 : input->upper - input->lower;
}

bool dense_check_inputs(const TdSurrogateTask *task, TdFault *fault) {
  for (const TdSurrogateInput *input = task->inputs; input < task->inputs + task->input_count; input++) {
    double width = dense_input_width(input);
    if (width > 1e140 || (width > 0 && width < 1e-140))
      return td_fault(fault, "the range of '%s' must be from 1e-140 to 1e140 wide; rescale it", input->name);
  }
  return true;
}

bool dense_check_shape(const TdSetting *setting, size_t rows, size_t columns, const char *layout, TdFault *fault) {
  const TdShape *shape = &setting->shape;
  if (!setting->values || !shape->rank ||
      (shape->sizes[shape->rank - 1] == columns && (shape->rank == 1 || shape->sizes[0] == rows)))
    return true;
  if (shape->rank == 1)
    return td_fault(fault, "'%s' has %zu numbers, and needs 1 or %zu (%s)", setting->name, shape->sizes[0], columns,
                    layout);
  return td_fault(fault, "'%s' is %zu×%zu, and must be %zu×%zu (%s)", setting->name, shape->sizes[0], shape->sizes[1],
                  rows, columns, layout);
}

double dense_given(const TdSetting *setting, size_t row, size_t column) {
  if (!setting->values)
    return NAN;
  const TdShape *shape = &setting->shape;
  return setting->values[shape->rank == 2 ? row * shape->sizes[1] + column : shape->rank ? column : 0];
}

bool dense_check_starts(const TdSetting *starts, TdFault *fault) {
  return !starts->values || (starts->values[0] >= 1 && starts->values[0] <= MOST_STARTS) ||
         td_fault(fault, "'starts' must be from 1 to %d", MOST_STARTS);
}

size_t dense_common_sites(const TdSites *left, const TdSites *right, size_t dimensions) {
  size_t common = MIN(left->count, right->count);
  for (size_t dimension = 0; dimension < dimensions; dimension++)
    for (size_t site = 0; site < common; site++)
      if (left->values[dimension * left->stride + site] != right->values[dimension * right->stride + site])
        common = site;
  return common;
}

bool dense_move_to_site(const TdSites *sites, size_t site, size_t dimensions, double *point) {
  bool moved = site == 0;
  for (size_t dimension = 0; dimension < dimensions; dimension++) {
    const double *coordinate = sites->values + dimension * sites->stride + site;
    point[dimension] = *coordinate;
    moved = moved || coordinate[-1] != *coordinate;
  }
  return moved;
}

/* Sums are taken about the first value, so that equal values have no spread and a large offset costs no digits. */
bool dense_scale(const TdSurrogateTask *task, const TdObservations *observations, size_t output, DenseScale *scale,
                 TdFault *fault) {
  size_t count = 0;
  double origin = 0;
  double sum = 0;
  double squares = 0;
  for (size_t row = 0; row < observations->count; row++) {
    double value = observations->values[row * task->output_count + output];
    if (isnan(value))
      continue;
    if (!count++)
      origin = value;
    sum += value - origin;
    squares += (value - origin) * (value - origin);
  }
  if (!(squares < 1e290))
    return td_fault(fault, "the values of '%s' are too far apart: their variance must be under 1e280",
                    task->output_names[output]);
  double shift = count ? sum / count : 0;
  double variance = count ? squares / count - shift * shift : 0;
  bool constant = !(variance > 1e-290);
  *scale = (DenseScale){count, origin + shift, constant ? 1 : sqrt(variance), constant};
  return true;
}

bool dense_factor(DenseFactor *factor, size_t kept, double least_jitter, DenseFill fill, const void *user) {
  TdSymmetric *matrix = &factor->matrix;
  if (!kept || kept < factor->jitter_size) {
    kept = factor->jitter_size = 0;
    factor->jitter = least_jitter;
  }
  for (size_t first = td_block_start(kept); factor->jitter < 2; first = 0) {
    fill(matrix, first, user);
    for (size_t row = first; row < matrix->size; row++)
      matrix->values[row * matrix->stride + row] += factor->jitter;
    if (td_cholesky_factor(matrix, first, LEAST_PIVOT))
      return true;
    factor->jitter = factor->jitter > 0 ? 10 * factor->jitter : FIRST_JITTER;
    factor->jitter_size = matrix->size;
  }
  factor->jitter_size = SIZE_MAX;
  return false;
}

bool dense_check_draw_size(size_t size, TdFault *fault) {
  return size <= DENSE_MOST_SIZE ||
         td_fault(fault, "a joint draw of %zu values is past the limit of %d", size, DENSE_MOST_SIZE);
}

/* A posterior over close points is singular, so this starts with the jitter. */
bool dense_draw(DenseFill fill, const void *user, TdRandom *random, double scale, double *values, size_t step,
                TdFault *fault) {
  DenseFactor factor = {0};
  bool factored = dense_factor(&factor, 0, FIRST_JITTER, fill, user);
  const TdSymmetric *upper = &factor.matrix;
  for (size_t row = 0; factored && row < upper->size; row++) {
    double normal = scale * td_random_normal(random);
    for (size_t column = row; column < upper->size; column++)
      values[column * step] += normal * upper->values[row * upper->stride + column];
  }
  td_symmetric_clear(&factor.matrix);
  return factored || td_fault(fault, "the posterior covariance is not positive definite");
}

unsigned dense_threads(const TdSurrogateTask *task, size_t size, double repeats, double matrices) {
  double square = (double)size * (double)size;
  if (repeats * square * ((double)size + 300) < LEAST_PARALLEL_WORK)
    return 1;
  return (unsigned)CLAMP(DENSE_MOST_BYTES / (matrices * square * sizeof(double)), 1, task->threads);
}

#define TYPICAL_LENGTH 0.25
#define TYPICAL_LABEL_LENGTH 0.7
#define LOG_LENGTH_SD 1.2
#define TAIL_FREEDOM 4

/* Typical distances grow as the root of the number of inputs, and so do the lengths (Hvarfner and others, 2024). */
DensePrior dense_length_prior(const TdSurrogateTask *task, size_t input) {
  double typical =
      (task->inputs[input].categories ? TYPICAL_LABEL_LENGTH : TYPICAL_LENGTH) * sqrt((double)task->input_count);
  return (DensePrior){td_portable_log(typical), LOG_LENGTH_SD, true};
}

DensePrior dense_noise_prior(void) {
  return (DensePrior){-2 * M_LN10, 3, false};
}

double dense_penalty(DensePrior prior, double x, double *slope) {
  double z = (x - prior.centre) / prior.sd;
  double stretch = prior.heavy && z > 0 ? 1 + z * z / TAIL_FREEDOM : 1;
  if (slope)
    *slope += z / (stretch * prior.sd);
  return 0.5 * (stretch > 1 ? TAIL_FREEDOM * td_portable_log(stretch) : z * z);
}

TdMinimization dense_search(const TdSurrogateTask *task, size_t size, double count) {
  return (TdMinimization){.size = size,
                          .gradient_tolerance = (task->priors ? 5e-2 : 1e-4) / count,
                          .value_tolerance = (task->priors ? 3e-3 : 1e-6) / count,
                          .most_evaluations = (task->priors ? 50 : 500) + 2 * size,
                          .rough = true};
}
