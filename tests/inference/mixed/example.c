#include "tests/inference/mixed/example.h"

static TdHost *shared_host(void) {
  static TdHost *host;
  return host ? host : (host = td_host_new());
}

static bool give(TdSetup *setup, const char *name, const double *values, size_t rows, size_t columns, GError **error) {
  g_autoptr(GBytes) bytes = g_bytes_new(values, rows * columns * sizeof(double));
  return td_setup_data(setup, name, bytes, columns, error);
}

TdInference *example_plan(const Example *example, GError **error) {
  g_autoptr(TdModel) model = strchr(example->model, '~')
                                 ? td_model_parse(shared_host(), "test.model", example->model, error)
                                 : td_model_load(shared_host(), example->model, error);
  if (!model)
    return NULL;
  g_autoptr(TdSetup) setup = td_setup_new(model);
  size_t count = td_model_data_count(model);
  size_t rows = example->live ? 0 : example->rows;
  if (example->live)
    td_setup_live(setup);
  if ((count > 0 &&
       !give(setup, td_model_data(model, count - 1)->name, example->y, rows, MAX(example->columns, 1), error)) ||
      (count > 1 && !give(setup, td_model_data(model, 0)->name, example->t, rows, 1, error)))
    return NULL;
  g_auto(GStrv) names = g_strsplit(example->show ? example->show : "", ",", -1);
  for (char **name = names; *name; name++)
    if (!td_setup_show(setup, *name, false, error))
      return NULL;
  g_auto(GStrv) settings = g_strsplit_set(example->settings ? example->settings : "", "=;", -1);
  for (char **setting = settings; *setting; setting += 2)
    if (!td_setup_set(setup, setting[0], setting[1], error))
      return NULL;
  return td_inference_new(setup, error);
}

TdInference *example_run(const Example *example) {
  GError *error = NULL;
  TdInference *inference = example_plan(example, &error);
  REQUIRE(inference, error);
  if (example->live)
    example_feed(inference, example, 0, example->rows);
  return inference;
}

char *example_error(const Example *example) {
  g_autoptr(GError) error = NULL;
  g_autoptr(TdInference) inference = example_plan(example, &error);
  if (inference)
    td_inference_evidence(inference, &(double){0}, &error);
  return g_strdup(error ? error->message : "no error");
}

void example_feed(TdInference *inference, const Example *example, size_t first, size_t end) {
  size_t columns = MAX(example->columns, 1);
  g_autofree double *cells = g_new(double, columns + 1);
  for (size_t row = first; row < end; row++) {
    GError *error = NULL;
    cells[0] = example->t ? example->t[row] : 0;
    memcpy(cells + 1, example->y + row * columns, columns * sizeof(double));
    REQUIRE(td_inference_insert(inference, cells + !example->t, &(size_t){0}, &error), error);
    example_evidence(inference);
  }
}

double example_evidence(TdInference *inference) {
  GError *error = NULL;
  double evidence = NAN;
  REQUIRE(td_inference_evidence(inference, &evidence, &error), error);
  return evidence;
}

TdPosterior example_posterior(TdInference *inference, const char *name) {
  GError *error = NULL;
  TdPosterior posterior;
  REQUIRE(td_inference_posterior(inference, name, &posterior, &error), error);
  return posterior;
}

TdPosterior example_posterior_at(TdInference *inference, const char *name, size_t position) {
  GError *error = NULL;
  TdPosterior posterior;
  REQUIRE(td_inference_posterior_at(inference, name, position, &posterior, &error), error);
  return posterior;
}

const char *example_method(TdInference *inference) {
  example_evidence(inference);
  TdStatus status = td_inference_status(inference);
  return status.converged ? status.method : "not converged";
}

void example_check_gradient(TdInference *inference, double tolerance) {
  static const double offsets[] = {-2, -1, 1, 2};
  static const double weights[] = {1, -8, 8, -1};
  GError *error = NULL;
  size_t count;
  const double *given = td_inference_values(inference, &count);
  g_autofree double *values = g_memdup2(given, count * sizeof(double));
  REQUIRE(count > 0 && td_inference_gradient(inference, &given, &error), error);
  g_autofree double *gradient = g_memdup2(given, count * sizeof(double));
  for (size_t index = 0; index < count; index++) {
    double centre = values[index];
    double step = 1e-3 * fmax(fabs(centre), 0.05);
    double slope = 0;
    for (size_t point = 0; point < 4; point++) {
      values[index] = centre + offsets[point] * step;
      td_inference_set_values(inference, values);
      slope += weights[point] * example_evidence(inference) / (12 * step);
    }
    values[index] = centre;
    CHECK_CLOSE(gradient[index], slope, tolerance);
  }
  td_inference_set_values(inference, values);
}

ExampleIntegral example_integrate(double (*log_density)(double), double low, double high) {
  enum { POINTS = 40000 };
  double step = (high - low) / POINTS;
  double peak = -INFINITY;
  for (int index = 0; index < POINTS; index++)
    peak = fmax(peak, log_density(low + (index + 0.5) * step));
  double sums[3] = {0};
  for (int index = 0; index < POINTS; index++) {
    double point = low + (index + 0.5) * step;
    double weight = exp(log_density(point) - peak);
    sums[0] += weight;
    sums[1] += weight * point;
    sums[2] += weight * point * point;
  }
  double mean = sums[1] / sums[0];
  return (ExampleIntegral){peak + log(sums[0] * step), mean, sqrt(sums[2] / sums[0] - mean * mean)};
}
