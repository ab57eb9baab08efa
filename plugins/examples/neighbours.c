/* A surrogate: the mean of the observed values, weighted by inverse distance. It is the less sure the farther the
 * nearest observation is.
 *
 *   surrogate neighbours(reach = 0.3)
 */
#include <math.h>
#include <stdlib.h>
#include <tidings/plugin.h>

typedef struct {
  const TdSurrogateTask *task;
  double reach;
  TdObservations seen;
} Neighbours;

static const TdOption options[] = {
    {"reach", TD_OPTION_POSITIVE, 0, NULL, "0.3", "The distance, as a share of the ranges, over which it loses track"},
    {0}};

static void *create(const TdSurrogateTask *task, const TdSettings *settings, TdFault *fault) {
  Neighbours *self = malloc(sizeof *self);
  if (self)
    *self = (Neighbours){.task = task, .reach = settings->items[0].values[0]};
  else
    td_fault(fault, "out of memory");
  return self;
}

static bool condition(void *self, const TdObservations *observations, TdFault *fault) {
  (void)fault;
  ((Neighbours *)self)->seen = *observations;
  return true;
}

static double squared_distance(const TdSurrogateTask *task, const double *from, const double *to) {
  double total = 0;
  for (size_t index = 0; index < task->input_count; index++) {
    const TdSurrogateInput *input = &task->inputs[index];
    if (from[index] != to[index])
      total += input->categories ? 1 : pow((from[index] - to[index]) / (input->upper - input->lower), 2);
  }
  return total;
}

static void predict_output(const Neighbours *self, const double *point, size_t output, double *mean, double *variance) {
  const TdSurrogateTask *task = self->task;
  double weights = 0, sum = 0, nearest = INFINITY, least = INFINITY, most = -INFINITY;
  for (size_t row = 0; row < self->seen.count; row++) {
    double value = self->seen.values[row * task->output_count + output];
    if (isnan(value))
      continue;
    double distance = squared_distance(task, point, self->seen.points + row * task->input_count);
    double weight = 1 / (distance * distance + 1e-24);
    weights += weight;
    sum += weight * value;
    nearest = fmin(nearest, distance);
    least = fmin(least, value);
    most = fmax(most, value);
  }
  *mean = weights > 0 ? sum / weights : 0;
  *variance = (most > least ? pow((most - least) / 2, 2) : 1) * -expm1(-nearest / (self->reach * self->reach));
}

static bool predict(const void *surrogate, const TdPoints *points, const TdPrediction *prediction, TdFault *fault) {
  (void)fault;
  const Neighbours *self = surrogate;
  size_t outputs = self->task->output_count;
  for (size_t cell = 0; cell < points->count * outputs; cell++)
    predict_output(self, points->points + cell / outputs * self->task->input_count, cell % outputs,
                   &prediction->mean[cell], prediction->variance ? &prediction->variance[cell] : &(double){0});
  return true;
}

static const TdSurrogateType type = {
    .descriptor = {sizeof(TdSurrogateType), TD_KIND_SURROGATE, "neighbours", "Inverse-distance weighting."},
    .options = options,
    .create = create,
    .destroy = free,
    .condition = condition,
    .predict = predict,
};

TD_PLUGIN(&type.descriptor);
