/* The chain surrogate against smoothing passes of its own model, with 6 latents and 12 outputs. */
#include "tests/bench/lmc_setup.h"

enum { INPUTS = 4, LATENTS = 6, OUTPUTS = 12, REPEATS = 5 };

static double smoothing_pass(TdHost *host, size_t rows) {
  g_autoptr(TdModel) model = td_model_load(host, "lmc", &failure);
  must(model);
  g_autoptr(TdSetup) setup = lmc_setup(model, LATENTS, OUTPUTS);
  double best = INFINITY;
  for (int repeat = 0; repeat < REPEATS; repeat++) {
    g_autoptr(TdInference) inference = lmc_inference(setup, rows, OUTPUTS);
    TdPosterior f;
    double start = thread_seconds();
    must(td_inference_posterior(inference, "f", &f, &failure));
    best = fmin(best, thread_seconds() - start);
  }
  return best;
}

static double *draw_points(size_t count) {
  TdRandom random = td_random_stream(1, 0, "points");
  double *points = g_new(double, count *INPUTS);
  for (size_t cell = 0; cell < count * INPUTS; cell++)
    points[cell] = td_random_normal(&random);
  return points;
}

static double build_chain(size_t count) {
  g_autofree double *points = draw_points(count);
  g_autofree size_t *order = g_new(size_t, count);
  g_autofree double *hops = g_new(double, count);
  double start = thread_seconds();
  TdNeighbours *neighbours = td_neighbours_new(count, INPUTS, points);
  td_neighbours_chain(neighbours, order, hops);
  td_neighbours_free(neighbours);
  return thread_seconds() - start;
}

/* Each step tells one trial, and predicts the whole pool with variances. */
static double run_steps(TdHost *host, size_t count, size_t steps) {
  g_autofree double *pool = draw_points(count);
  g_autofree size_t *all = g_new(size_t, count);
  for (size_t candidate = 0; candidate < count; candidate++)
    all[candidate] = candidate;
  g_autofree double *answers = g_new(double, 2 * count * OUTPUTS);
  g_auto(GStrv) assignments = lmc_assignments(LATENTS, OUTPUTS);
  g_autofree char *options = g_strjoinv(", ", assignments);
  g_autofree char *spec = g_strdup_printf("chain(tune_every = 0, %s)", options);
  const TdSurrogateInput inputs[INPUTS] = {{"a", -4, 4, 0}, {"b", -4, 4, 0}, {"c", -4, 4, 0}, {"d", -4, 4, 0}};
  TdRandom random = td_random_stream(1, 0, "outputs");
  double start = thread_seconds();
  g_autoptr(TdSurrogate) chain = td_surrogate_new(
      &(TdSurrogateTask){host, INPUTS, inputs, OUTPUTS, NULL, count, pool, 1, 1, true}, spec, &failure);
  must(chain);
  for (size_t trial = 0; trial < 10 + steps; trial++) {
    double values[OUTPUTS];
    for (size_t output = 0; output < OUTPUTS; output++)
      values[output] = td_random_normal(&random);
    td_surrogate_add(chain, pool + trial * INPUTS, values);
    must(trial < 10 ||
         (td_surrogate_fit(chain, TD_FIT_QUICK, &failure) &&
          td_surrogate_predict(chain, &(TdPoints){count, pool, all},
                               &(TdPrediction){answers, .variance = answers + count * OUTPUTS}, &failure)));
  }
  return thread_seconds() - start;
}

int main(void) {
  g_autoptr(TdHost) host = td_host_new();
  double building = INFINITY, stepping = INFINITY;
  for (int repeat = 0; repeat < REPEATS; repeat++) {
    building = fmin(building, build_chain(100000));
    stepping = fmin(stepping, run_steps(host, 500, 150));
  }
  print_row("Chain: building over 1e5 points in 4 dimensions", building, "3 smoothing passes",
            3 * smoothing_pass(host, 100000), 1, "s");
  print_row("Chain: 150 tells and predictions of 500 candidates", stepping, "150 smoothing passes",
            150 * smoothing_pass(host, 500), 1, "s");
  return 0;
}
