/* Checks a linear node's matrices, and their adjoints. */
#include "catalog/sample.h"

#include <math.h>
#include <tidings/numerics/normal.h>

enum { TRIES = 20, PARTS = 3 };

/* The matrices are held as the first three ports of a sample. */
typedef struct {
  const TdNode *node;
  const TdBinding *binding;
  TdSample matrices;
  TdSample weights;
} Step;

static TdLinearBlock make_block(TdSample *arguments, TdSample *matrices) {
  TdRuleBlock given = td_sample_block(arguments);
  td_sample_block(matrices);
  TdLinearBlock block = {.count = 1,
                         .transition = matrices->registers[TD_PART_TRANSITION],
                         .offset = matrices->registers[TD_PART_OFFSET],
                         .covariance = matrices->registers[TD_PART_COVARIANCE]};
  for (size_t port = 1; port < TD_MOST_PORTS; port++)
    block.arguments[port] = given.arguments[port];
  return block;
}

static TdEntry kind_of(const Step *step, TdPart part, size_t entry) {
  size_t columns = step->matrices.counts[part] / step->matrices.counts[TD_PART_OFFSET];
  if (part == TD_PART_COVARIANCE && entry % columns > entry / columns)
    return TD_ENTRY_ZERO;
  const TdLinearRules *rules = step->node->linear;
  return rules->structure ? rules->structure(step->binding, part, entry / columns, entry % columns) : TD_ENTRY_ANY;
}

/* The result is the weighted sum of the entries. One that the node should have written, and did not, is NaN. */
static bool evaluate(TdSample *sample, void *user, double *result) {
  Step *step = user;
  size_t outputs = td_shape_count(&step->binding->output);
  size_t counts[PARTS] = {outputs * sample->counts[0], outputs, outputs * outputs};
  for (TdPart part = 0; part < (TdPart)PARTS; part++) {
    step->matrices.counts[part] = step->weights.counts[part] = counts[part];
    for (size_t entry = 0; entry < counts[part]; entry++)
      step->matrices.numbers[part][entry] = NAN;
  }
  TdLinearBlock block = make_block(sample, &step->matrices);
  TdFault fault;
  if (!step->node->linear->evaluate(step->binding, &block, &fault))
    return false;
  *result = 0;
  for (TdPart part = 0; part < (TdPart)PARTS; part++)
    for (size_t entry = 0; entry < counts[part]; entry++) {
      TdEntry kind = kind_of(step, part, entry);
      if (kind != TD_ENTRY_ANY)
        step->matrices.numbers[part][entry] = kind == TD_ENTRY_ONE;
      *result += step->weights.numbers[part][entry] * step->matrices.numbers[part][entry];
    }
  return true;
}

static bool factor_covariance(Step *step, TdCovarianceFactor *factor) {
  size_t size = td_shape_count(&step->binding->output);
  double *covariance = step->matrices.numbers[TD_PART_COVARIANCE];
  for (size_t row = 0; row < size; row++)
    for (size_t column = 0; column < row; column++)
      covariance[column * size + row] = covariance[row * size + column];
  return td_covariance_factor(factor, size, covariance, size);
}

bool td_linear_noise_density(const TdNode *node, const TdBinding *binding, TdSample *sample, double *log_density) {
  g_autofree Step *step = g_new0(Step, 1);
  *step = (Step){.node = node, .binding = binding};
  size_t size = td_shape_count(&binding->output);
  TdCovarianceFactor *factor = td_covariance_factor_new(size);
  bool found = evaluate(sample, step, log_density) && factor_covariance(step, factor);
  double solved[TD_MOST_SAMPLED];
  if (found)
    td_covariance_solve(factor, memcpy(solved, sample->numbers[TD_OUTPUT], sizeof solved));
  *log_density = 0;
  for (size_t row = 0; found && row < size; row++)
    *log_density -= (TD_LOG_TWO_PI + log(factor->variances[row]) + solved[row] * sample->numbers[TD_OUTPUT][row]) / 2;
  td_covariance_factor_free(factor);
  return found;
}

static bool check_matrices(TdCheck *check, Step *step) {
  static const char *const names[PARTS] = {"transition", "offset", "covariance"};
  for (size_t part = 0; part < PARTS; part++)
    for (size_t entry = 0; entry < step->matrices.counts[part]; entry++)
      if (!isfinite(step->matrices.numbers[part][entry]))
        return td_check_fail(check, "entry %zu of its %s is NaN or infinite, or was not written", entry + 1,
                             names[part]);
  TdCovarianceFactor *factor = td_covariance_factor_new(td_shape_count(&step->binding->output));
  bool semidefinite = factor_covariance(step, factor);
  td_covariance_factor_free(factor);
  td_check_note(check, "matrices");
  return semidefinite || td_check_fail(check, "its covariance is not positive semi-definite");
}

static bool check_adjoint(TdCheck *check, Step *step, TdSample *sample) {
  g_autofree TdSample *slopes = g_new0(TdSample, 1);
  for (size_t port = 1; port < TD_OUTPUT; port++)
    slopes->counts[port] = sample->counts[port];
  for (TdPart part = 0; part < (TdPart)PARTS; part++)
    for (size_t entry = 0; entry < step->weights.counts[part]; entry++)
      step->weights.numbers[part][entry] =
          kind_of(step, part, entry) == TD_ENTRY_ANY ? td_random_normal(&check->random) : 0;
  TdLinearBlock block = make_block(sample, &step->matrices);
  TdLinearBlock adjoints = make_block(slopes, &step->weights);
  step->node->linear->adjoint(step->binding, &block, &adjoints);
  return td_sample_check_slopes(check, sample, evaluate, step, slopes, "adjoints");
}

bool td_check_linear(TdCheck *check, const TdBinding *binding, bool *tried) {
  g_autofree Step *step = g_new0(Step, 1);
  g_autofree TdSample *sample = g_new0(TdSample, 1);
  *step = (Step){.node = (const TdNode *)check->descriptor, .binding = binding};
  for (int turn = 0; turn < TRIES; turn++) {
    td_sample_arguments(&check->random, binding, sample);
    if (!evaluate(sample, step, &(double){0}))
      continue;
    *tried = true;
    if (!check_matrices(check, step) || (step->node->linear->adjoint && !check_adjoint(check, step, sample)))
      return false;
  }
  return true;
}
