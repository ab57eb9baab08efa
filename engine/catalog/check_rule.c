/* Checks one rule of a node, and the family of its output. */
#include "catalog/sample.h"

#include "inference/rules/describe.h"
#include "math/quadrature.h"
#include <math.h>

enum { TRIES = 24 };

/* Quadrature is no better than this where a density jumps; or where it has mass beyond the grid, or beyond doubles. */
#define INTEGRAL_TOLERANCE 5e-3
#define CUT_TOLERANCE 0.05

typedef struct {
  TdCheck *check;
  const TdNode *node;
  const TdBinding *binding;
  const TdRule *rule;
  const TdFamily *families[TD_OUTPUT + 1];
  bool residual;
  bool plain;       /* No port has a family. */
  TdSample values;  /* For a residual rule, the output is the residual. */
  TdSample numbers; /* What the rule reads for those values. */
  TdSample slopes;
} Trial;

static bool take_rule(Trial *trial, const TdRule *rule) {
  trial->rule = rule;
  trial->residual = g_strcmp0(rule->output, TD_RESIDUAL) == 0;
  trial->plain = true;
  for (size_t port = 0; port <= TD_OUTPUT; port++) {
    const char *name = port < TD_OUTPUT ? rule->ports[port] : trial->residual ? NULL : rule->output;
    trial->families[port] = name ? td_node_family(trial->check->host, trial->node, name, trial->check->error) : NULL;
    trial->plain &= !name || port == TD_OUTPUT;
    if (name && !trial->families[port])
      return false;
  }
  return rule->derivatives || (trial->plain && !rule->output) ||
         td_check_fail(trial->check, "a rule for a family needs derivatives, as they are its messages");
}

static const TdShape *shape_of(const Trial *trial, size_t port) {
  return port < TD_OUTPUT ? &trial->binding->shapes[port] : &trial->binding->output;
}

/* False if a family has no such value. */
static bool convert(Trial *trial) {
  TdSample *numbers = &trial->numbers;
  for (size_t port = 0; port <= TD_OUTPUT; port++) {
    const TdFamily *family = trial->families[port];
    numbers->counts[port] = family ? family->size(shape_of(trial, port)) : trial->values.counts[port];
    memcpy(numbers->numbers[port], trial->values.numbers[port], trial->values.counts[port] * sizeof(double));
    if (numbers->counts[port] > TD_MOST_SAMPLED ||
        (family && !family->statistics(shape_of(trial, port), trial->values.numbers[port], numbers->numbers[port])))
      return false;
  }
  if (!trial->residual)
    return true;
  size_t size = trial->values.counts[TD_OUTPUT];
  const double *residual = trial->values.numbers[TD_OUTPUT];
  numbers->counts[0] = 0;
  numbers->counts[TD_OUTPUT] = size * size;
  for (size_t entry = 0; entry < size * size; entry++)
    numbers->numbers[TD_OUTPUT][entry] = residual[entry / size] * residual[entry % size];
  return true;
}

static bool evaluate(TdSample *numbers, void *user, double *result) {
  const Trial *trial = user;
  TdRuleBlock block = td_sample_block(numbers);
  TdFault fault;
  *result = NAN;
  return trial->rule->log_density(trial->binding, &block, result, &fault);
}

static bool evaluate_values(Trial *trial, double *result) {
  return convert(trial) && evaluate(&trial->numbers, trial, result);
}

static size_t categories_of(const Trial *trial) {
  TdSupport support = trial->node->support;
  return support == TD_SUPPORT_CATEGORY ? trial->node->categories(trial->binding)
         : support == TD_SUPPORT_BINARY ? 2
                                        : 0;
}

static void sample_output(Trial *trial) {
  TdRandom *random = &trial->check->random;
  TdSupport support = trial->node->support;
  double *output = trial->values.numbers[TD_OUTPUT];
  trial->values.counts[TD_OUTPUT] = td_shape_count(&trial->binding->output);
  td_sample_value(random, &trial->binding->output, output);
  for (size_t index = 0; index < trial->values.counts[TD_OUTPUT]; index++)
    if (support >= TD_SUPPORT_COUNT)
      output[index] = (double)td_random_below(random, support == TD_SUPPORT_COUNT ? 6 : categories_of(trial)) +
                      (support == TD_SUPPORT_CATEGORY);
    else if (support == TD_SUPPORT_UNIT)
      output[index] -= floor(output[index]);
}

static bool check_derivatives(Trial *trial) {
  TdSample *slopes = memset(&trial->slopes, 0, sizeof trial->slopes);
  memcpy(slopes->counts, trial->numbers.counts, sizeof slopes->counts);
  TdRuleBlock block = td_sample_block(&trial->numbers);
  TdRuleBlock slope_block = td_sample_block(slopes);
  trial->rule->derivatives(trial->binding, &block, &slope_block);
  if (!trial->rule->output && trial->node->support != TD_SUPPORT_REAL)
    slopes->counts[TD_OUTPUT] = 0;
  return td_sample_check_slopes(trial->check, &trial->numbers, evaluate, trial, slopes,
                                trial->plain && !trial->rule->output ? "derivatives" : "messages");
}

/* Beliefs that are certain of these values must give the plain density. */
static bool check_against_plain(Trial *trial, double log_density) {
  const TdRule *own = trial->rule;
  double wanted = NAN;
  bool found = trial->residual && trial->node->linear &&
               td_linear_noise_density(trial->node, trial->binding, &trial->values, &wanted);
  for (const TdRule *rule = trial->node->rules; !found && rule->log_density; rule++) {
    if (!take_rule(trial, rule))
      return false;
    found = trial->plain && g_strcmp0(rule->output, own->output) == 0 && evaluate_values(trial, &wanted);
  }
  return take_rule(trial, own) &&
         (!found || td_check_agree(trial->check, "rules for families", log_density, wanted,
                                   "rule %td, for beliefs that are certain,", own - trial->node->rules + 1));
}

/* Writes the results of `predict`, for arguments that have no family. */
static void predict(Trial *trial, size_t count, TdSample *results) {
  TdRuleBlock block = td_sample_block(&trial->numbers);
  block.output = NULL;
  results->counts[0] = count;
  trial->rule->predict(trial->binding, &block, td_sample_block(results).arguments[0]);
}

static bool density_at(void *user, size_t count, const double *points, double *logs, GError **error G_GNUC_UNUSED) {
  Trial *trial = user;
  for (size_t point = 0; point < count; point++) {
    trial->values.numbers[TD_OUTPUT][0] = points[point];
    if (!evaluate_values(trial, &logs[point]))
      logs[point] = NAN;
  }
  return true;
}

static bool check_categories(Trial *trial, TdSample *predicted) {
  size_t count = categories_of(trial);
  double total = 0;
  if (trial->rule->predict)
    predict(trial, count, predicted);
  for (size_t category = 0; category < count; category++) {
    double log_chance;
    density_at(trial, 1, &(double){(double)category + (trial->node->support == TD_SUPPORT_CATEGORY)}, &log_chance,
               NULL);
    total += exp(log_chance);
    if (trial->rule->predict && !td_check_agree(trial->check, "predictions", predicted->numbers[0][category],
                                                exp(log_chance), "a predicted probability"))
      return false;
  }
  return td_check_agree(trial->check, "normalisation", total, 1, "the sum of its probabilities");
}

static bool check_integral(Trial *trial) {
  g_autofree TdSample *predicted = g_new0(TdSample, 1);
  if (categories_of(trial) > 0)
    return check_categories(trial, predicted);
  g_autofree TdGrid *grid = g_new(TdGrid, 1);
  td_grid_fit(grid, &(TdGridTask){density_at, trial, trial->node->support, 0, 1, 1e-12}, NULL);
  bool cut_short = !grid->complete || (trial->node->support == TD_SUPPORT_UNIT && grid->log_total < -1e-7);
  if (!td_check_within(trial->check, cut_short ? CUT_TOLERANCE : INTEGRAL_TOLERANCE, "normalisation",
                       exp(grid->log_total), 1, "the integral of its density"))
    return false;
  if (!trial->rule->predict || cut_short)
    return true;
  trial->values.numbers[TD_OUTPUT][0] = grid->mean;
  convert(trial);
  predict(trial, 2, predicted);
  return td_check_within(trial->check, INTEGRAL_TOLERANCE, "predictions", predicted->numbers[0][0], grid->mean,
                         "the predicted mean") &&
         td_check_within(trial->check, INTEGRAL_TOLERANCE, "predictions", predicted->numbers[0][1], grid->variance,
                         "the predicted variance");
}

static bool log_partition(TdSample *natural, void *user, double *result) {
  const Trial *trial = user;
  double expected[TD_MOST_SAMPLED];
  *result = trial->families[TD_OUTPUT]->normalize(&trial->binding->output, natural->numbers[TD_OUTPUT], expected);
  return true;
}

static bool check_scaling(Trial *trial) {
  const TdFamily *family = trial->families[TD_OUTPUT];
  const TdShape *shape = &trial->binding->output;
  double doubled[TD_MOST_SAMPLED];
  double statistics[TD_MOST_SAMPLED];
  for (size_t index = 0; index < td_shape_count(shape); index++)
    doubled[index] = 2 * trial->values.numbers[TD_OUTPUT][index];
  if (!family->statistics(shape, doubled, statistics))
    return td_check_fail(trial->check, "the family %s has `scaling`, but not twice one of its values",
                         family->descriptor.name);
  for (size_t index = 0; index < family->size(shape); index++) {
    TdScaling scaling = family->scaling(shape, index);
    double scaled = pow(2, scaling.power) * trial->numbers.numbers[TD_OUTPUT][index] + scaling.logs * M_LN2;
    if (!td_check_agree(trial->check, "its family", scaled, statistics[index], "scaled statistic %zu", index + 1))
      return false;
  }
  return true;
}

/* The message to the output is the natural parameters of the node's own density. */
static bool check_family(Trial *trial, double log_density) {
  const TdFamily *family = trial->families[TD_OUTPUT];
  const TdShape *shape = &trial->binding->output;
  size_t size = family->size(shape);
  size_t count = td_shape_count(shape);
  g_autofree TdSample *work = g_new0(TdSample, 2);
  double *natural = trial->slopes.numbers[TD_OUTPUT];
  double partition = family->normalize(shape, natural, work->numbers[TD_OUTPUT]);
  double wanted = -log_density;
  for (size_t index = 0; index < size; index++)
    wanted += natural[index] * trial->numbers.numbers[TD_OUTPUT][index];
  work->counts[TD_OUTPUT] = size;
  if (!td_check_agree(trial->check, "its family", partition, wanted, "the log partition of %s",
                      family->descriptor.name) ||
      !td_sample_check_slopes(trial->check, &trial->slopes, log_partition, trial, work, "its family") ||
      (family->scaling && !check_scaling(trial)))
    return false;
  if (!trial->rule->predict)
    return true;
  predict(trial, 2 * count, &work[1]);
  family->moments(shape, natural, work->numbers[0], work->numbers[0] + count);
  for (size_t index = 0; index < 2 * count; index++)
    if (!td_check_agree(trial->check, "its family", work->numbers[0][index], work[1].numbers[0][index],
                        "a %s of the family %s", index < count ? "mean" : "variance", family->descriptor.name))
      return false;
  return true;
}

static bool check_point(Trial *trial, double log_density) {
  if (isnan(log_density))
    return td_check_fail(trial->check, "rule %td returned NaN for its log density",
                         trial->rule - trial->node->rules + 1);
  if (trial->rule->derivatives && !check_derivatives(trial))
    return false;
  if (!trial->plain)
    return check_against_plain(trial, log_density);
  return (!trial->families[TD_OUTPUT] || check_family(trial, log_density)) &&
         (trial->values.counts[TD_OUTPUT] > 1 || check_integral(trial));
}

bool td_check_rule(TdCheck *check, const TdBinding *binding, const TdRule *rule, bool *tried) {
  g_autofree Trial *trial = g_new0(Trial, 1);
  *trial = (Trial){.check = check, .node = (const TdNode *)check->descriptor, .binding = binding};
  if (!take_rule(trial, rule))
    return false;
  for (int turn = 0; turn < TRIES && categories_of(trial) <= TD_MOST_SAMPLED; turn++) {
    double log_density;
    td_sample_arguments(&check->random, binding, &trial->values);
    sample_output(trial);
    if (!evaluate_values(trial, &log_density) || log_density == -INFINITY)
      continue;
    *tried = true;
    if (!check_point(trial, log_density))
      return false;
  }
  return true;
}
