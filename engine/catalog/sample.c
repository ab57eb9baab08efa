#include "catalog/sample.h"

#include <math.h>

TdRuleBlock td_sample_block(TdSample *sample) {
  TdRuleBlock block = {.count = 1};
  for (size_t port = 0; port <= TD_OUTPUT; port++) {
    for (size_t index = 0; index < sample->counts[port]; index++)
      sample->registers[port][index] = &sample->numbers[port][index];
    *(port < TD_OUTPUT ? &block.arguments[port] : &block.output) =
        sample->counts[port] ? sample->registers[port] : NULL;
  }
  return block;
}

void td_sample_value(TdRandom *random, const TdShape *shape, double *value) {
  size_t count = td_shape_count(shape);
  double total = 0;
  for (size_t index = 0; index < count; index++)
    total += value[index] = 0.2 + 0.7 * td_random_uniform(random);
  if (shape->rank == 0 && td_random_below(random, 2))
    *value += 5;
  for (size_t index = 0; shape->rank == 1 && index < count; index++)
    value[index] /= total;
  for (size_t row = 0; shape->rank == 2 && shape->sizes[0] == shape->sizes[1] && row < shape->sizes[0]; row++) {
    value[row * (shape->sizes[0] + 1)] += (double)shape->sizes[0];
    for (size_t column = 0; column < row; column++)
      value[row * shape->sizes[0] + column] = value[column * shape->sizes[0] + row];
  }
}

void td_sample_arguments(TdRandom *random, const TdBinding *binding, TdSample *sample) {
  for (size_t port = 0; port < TD_OUTPUT; port++) {
    sample->counts[port] = binding->given[port] ? td_shape_count(&binding->shapes[port]) : 0;
    if (binding->given[port])
      td_sample_value(random, &binding->shapes[port], sample->numbers[port]);
  }
}

/* Moves one number, or two together. */
static bool differentiate(TdSample *sample, TdSampled function, void *user, double *first, double *second,
                          double *slope) {
  double centre = *first;
  double step = TD_CHECK_STEP * fmax(fabs(centre), 0.1);
  double results[2] = {0};
  bool taken = true;
  for (int side = 0; side < 2; side++) {
    *first = *second = centre + (side ? step : -step);
    taken &= function(sample, user, &results[side]);
  }
  *first = *second = centre;
  *slope = (results[1] - results[0]) / (2 * step);
  return taken;
}

bool td_sample_check_slopes(TdCheck *check, TdSample *sample, TdSampled function, void *user, const TdSample *slopes,
                            const char *subject) {
  const TdNode *node = (const TdNode *)check->descriptor;
  for (size_t port = 0; port <= TD_OUTPUT; port++)
    for (size_t index = 0; index < slopes->counts[port]; index++) {
      double *numbers = sample->numbers[port];
      double claimed = slopes->numbers[port][index];
      double slope;
      bool taken = differentiate(sample, function, user, &numbers[index], &numbers[index], &slope);
      for (size_t mirror = 0; !taken && mirror < slopes->counts[port]; mirror++)
        if (mirror != index && numbers[mirror] == numbers[index]) {
          taken = differentiate(sample, function, user, &numbers[index], &numbers[mirror], &slope);
          claimed = slopes->numbers[port][index] + slopes->numbers[port][mirror];
        }
      if (taken && !td_check_agree(check, subject, claimed, slope, "the derivative along number %zu of %s, at %g,",
                                   index + 1, port < TD_OUTPUT ? node->ports[port].name : "the output", numbers[index]))
        return false;
    }
  return true;
}
