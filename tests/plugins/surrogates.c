#include "tests/plugins/surrogates.h"

#include <math.h>

Sample *sample_new(bool pool) {
  static const TdSurrogateInput inputs[] = {{"a", 0, 10, 0}, {"b", -1, 1, 0}};
  static const char *const outputs[] = {"u", "v", "w"};
  Sample *sample = g_new0(Sample, 1);
  sample->host = td_host_new();
  sample->task =
      (TdSurrogateTask){sample->host, SAMPLE_INPUTS, inputs, SAMPLE_OUTPUTS, outputs, .seed = 7, .threads = 1};
  if (pool) {
    sample->task.candidate_count = SAMPLE_CANDIDATES;
    sample->task.candidates = sample->points[0];
  }
  TdRandom random = td_random_stream(1, 0, "sample");
  td_random_design(random, SAMPLE_INPUTS, 0, SAMPLE_CANDIDATES, sample->points[0]);
  for (size_t row = 0; row < SAMPLE_CANDIDATES; row++) {
    double a = sample->points[row][0] *= 10;
    double b = sample->points[row][1] = 2 * sample->points[row][1] - 1;
    double wave = sin(0.5 * a + 0.3 * b);
    double slope = 0.2 * a + 0.4 * b * b;
    memcpy(sample->truth[row], (double[]){wave, 20 + 3 * wave - slope, slope}, sizeof sample->truth[row]);
    for (size_t output = 0; row < SAMPLE_ROWS && output < SAMPLE_OUTPUTS; output++)
      sample->values[row][output] =
          (row + 2 * output) % 5 == 4 ? NAN : sample->truth[row][output] + SAMPLE_NOISE * td_random_normal(&random);
  }
  return sample;
}

void sample_free(Sample *sample) {
  td_host_free(sample->host);
  g_free(sample);
}

TdSurrogate *must_make(const TdSurrogateTask *task, const char *spec) {
  g_autoptr(GError) error = NULL;
  TdSurrogate *surrogate = td_surrogate_new(task, spec, &error);
  REQUIRE(surrogate, error);
  return surrogate;
}

TdSurrogate *sample_surrogate(const Sample *sample, const char *spec, size_t rows) {
  TdSurrogate *surrogate = must_make(&sample->task, spec);
  for (size_t row = 0; row < rows; row++)
    td_surrogate_add(surrogate, sample->points[row], sample->values[row]);
  return surrogate;
}

void must_condition(TdSurrogate *surrogate) {
  g_autoptr(GError) error = NULL;
  REQUIRE(td_surrogate_condition(surrogate, &error), error);
}

void must_fit(TdSurrogate *surrogate, TdFitEffort effort) {
  g_autoptr(GError) error = NULL;
  REQUIRE(td_surrogate_fit(surrogate, effort, &error), error);
}

void must_predict(const TdSurrogate *surrogate, TdPoints points, TdPrediction prediction) {
  g_autoptr(GError) error = NULL;
  REQUIRE(td_surrogate_predict(surrogate, &points, &prediction, &error), error);
}

typedef struct {
  size_t output;
  const char *name;
  size_t element;
  double value;
} Wanted;

static void pick(const TdHyperparameter *hyperparameter, void *user) {
  Wanted *wanted = user;
  if (hyperparameter->output == wanted->output && g_str_equal(hyperparameter->name, wanted->name) &&
      wanted->element < td_shape_count(&hyperparameter->shape))
    wanted->value = hyperparameter->values[wanted->element];
}

double hyperparameter_of(const TdSurrogate *surrogate, size_t output, const char *name, size_t element) {
  Wanted wanted = {output, name, element, NAN};
  td_surrogate_hyperparameters(surrogate, pick, &wanted);
  return wanted.value;
}

void check_gradient(double (*objective)(const double *x, double *gradient, void *user), void *user, size_t size,
                    const double *x) {
  const double step = 1e-5;
  g_autofree double *gradient = g_new(double, 2 * size);
  g_autofree double *moved = g_memdup2(x, size * sizeof(double));
  CHECK(isfinite(objective(x, gradient, user)));
  for (size_t axis = 0; axis < size; axis++) {
    moved[axis] = x[axis] + step;
    double above = objective(moved, gradient + size, user);
    moved[axis] = x[axis] - step;
    double below = objective(moved, gradient + size, user);
    moved[axis] = x[axis];
    CHECK_CLOSE(gradient[axis], (above - below) / (2 * step), 1e-6);
  }
}

bool same_numbers(size_t count, const double *left, const double *right) {
  size_t index = 0;
  while (index < count && left[index] == right[index])
    index++;
  return index == count;
}
