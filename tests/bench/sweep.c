/* A user-written LMC through the C API, on rows like those of handwritten.c: sweep Q D ROWS MISSING_FRACTION REPEATS
 * Prints the best nanoseconds a row for each job; `edit_ns` is for one changed cell and its neighbours' marginals. */
#include "tests/bench/lmc_setup.h"

static const char text[] = "data t[N] sorted\n"
                           "data y[N, D]\n"
                           "const Q = 2\n"
                           "param length[Q] > 0 = linspace(1, 0.5 + 0.5 * Q, Q)\n"
                           "param W[D, Q] = 0\n"
                           "param noise[D] > 0 = 0.2\n"
                           "x[1] ~ matern32(length = length)\n"
                           "for i in 2..N {\n"
                           "  x[i] ~ matern32(x[i-1], step = t[i] - t[i-1], length = length)\n"
                           "}\n"
                           "for i in 1..N {\n"
                           "  f[i] = W * x[i, 1..Q]\n"
                           "  for d in 1..D {\n"
                           "    y[i, d] ~ normal(f[i, d], variance = noise[d])\n"
                           "  }\n"
                           "}\n";

typedef struct {
  TdSetup *setup;
  size_t rows;
  size_t outputs;
  GBytes *times;
  GBytes *values;
} Work;

typedef enum { EVIDENCE, SMOOTH, GRADIENT, FRESH, PUSH, EDIT, JOB_COUNT } Job;

static void draw_rows(Work *work, double missing) {
  TdRandom random = td_random_stream(1, 0, "rows");
  double *times = g_new(double, work->rows);
  double *values = g_new(double, work->rows * work->outputs);
  for (size_t row = 0; row < work->rows; row++)
    times[row] = (row ? times[row - 1] : 0) + 0.2 + 1.6 * td_random_uniform(&random);
  for (size_t cell = 0; cell < work->rows * work->outputs; cell++)
    values[cell] = td_random_uniform(&random) < missing ? NAN : td_random_uniform(&random) - 0.5;
  work->times = g_bytes_new_take(times, work->rows * sizeof(double));
  work->values = g_bytes_new_take(values, work->rows * work->outputs * sizeof(double));
}

static TdInference *start(const Work *work, size_t rows) {
  g_autoptr(GBytes) times = g_bytes_new_from_bytes(work->times, 0, rows * sizeof(double));
  g_autoptr(GBytes) values = g_bytes_new_from_bytes(work->values, 0, rows * work->outputs * sizeof(double));
  must(td_setup_data(work->setup, "t", times, 1, &failure) &&
       td_setup_data(work->setup, "y", values, work->outputs, &failure));
  TdInference *inference = td_inference_new(work->setup, &failure);
  must(inference);
  return inference;
}

static double time_batch(const Work *work, TdInference *inference, Job job) {
  double began = thread_seconds();
  g_autoptr(TdInference) fresh = job == FRESH ? start(work, work->rows) : NULL;
  inference = fresh ? fresh : inference;
  td_inference_set_values(inference, td_inference_values(inference, NULL));
  if (job == SMOOTH || job == FRESH)
    must(td_inference_posterior(inference, "f", &(TdPosterior){0}, &failure));
  if (job == GRADIENT)
    must(td_inference_gradient(inference, &(const double *){NULL}, &failure));
  must(td_inference_evidence(inference, &(double){0}, &failure));
  return (thread_seconds() - began) / (double)work->rows;
}

static double time_pushes(const Work *work) {
  g_autoptr(TdInference) inference = start(work, 0);
  g_autofree double *cells = g_new(double, 1 + work->outputs);
  size_t rows = MIN(work->rows, 20000);
  double began = thread_seconds();
  for (size_t row = 0, position; row < rows; row++) {
    cells[0] = ((const double *)g_bytes_get_data(work->times, NULL))[row];
    memcpy(cells + 1, (const double *)g_bytes_get_data(work->values, NULL) + row * work->outputs,
           work->outputs * sizeof(double));
    must(td_inference_insert(inference, cells, &position, &failure) &&
         td_inference_posterior_at(inference, "f", position, &(TdPosterior){0}, &failure));
  }
  return (thread_seconds() - began) / (double)rows;
}

static double time_edit(const Work *work, TdInference *inference, int repeat) {
  size_t position = work->rows / 2 + (size_t)repeat * 7 % (work->rows / 4 + 1);
  g_autofree double *cells = g_new(double, 1 + work->outputs);
  td_inference_row(inference, position, cells);
  cells[1] = 0.1 * repeat;
  double began = thread_seconds();
  must(td_inference_replace(inference, position, cells, &failure));
  for (size_t neighbour = position - 1; neighbour <= position + 1; neighbour++)
    must(td_inference_posterior_at(inference, "f", neighbour, &(TdPosterior){0}, &failure));
  return thread_seconds() - began;
}

static TdSetup *make_setup(TdModel *model, const char *latents, size_t outputs) {
  TdSetup *setup = td_setup_new(model);
  TdShape shape = {2, {outputs, strtoul(latents, NULL, 10)}};
  TdRandom random = td_random_stream(1, 0, "mixing");
  g_autofree double *mixing = g_new(double, td_shape_count(&shape));
  for (size_t cell = 0; cell < td_shape_count(&shape); cell++)
    mixing[cell] = td_random_uniform(&random) - 0.5;
  must(td_setup_set(setup, "Q", latents, &failure) && td_setup_set_values(setup, "W", &shape, mixing, &failure) &&
       td_setup_show(setup, "f", false, &failure));
  return setup;
}

int main(int count, char **arguments) {
  if (count != 6) {
    fputs("usage: sweep Q D ROWS MISSING_FRACTION REPEATS\n", stderr);
    return 2;
  }
  g_autoptr(TdHost) host = td_host_new();
  g_autoptr(TdModel) model = td_model_parse(host, "lmc", text, &failure);
  must(model);
  Work work = {.rows = strtoul(arguments[3], NULL, 10), .outputs = strtoul(arguments[2], NULL, 10)};
  g_autoptr(TdSetup) setup = work.setup = make_setup(model, arguments[1], work.outputs);
  draw_rows(&work, g_ascii_strtod(arguments[4], NULL));
  g_autoptr(TdInference) batch = start(&work, work.rows);
  double best[JOB_COUNT] = {INFINITY, INFINITY, INFINITY, INFINITY, INFINITY, 0};
  int repeats = (int)strtol(arguments[5], NULL, 10);
  for (int repeat = 0; repeat < repeats; repeat++)
    for (Job job = EVIDENCE; job <= FRESH; job++)
      best[job] = fmin(best[job], time_batch(&work, batch, job));
  td_setup_live(setup);
  g_autoptr(TdInference) live = start(&work, work.rows);
  time_edit(&work, live, 0);
  for (int repeat = 1; repeat <= repeats; repeat++) {
    best[PUSH] = fmin(best[PUSH], time_pushes(&work));
    best[EDIT] += time_edit(&work, live, repeat) / repeats;
  }
  printf("{\"evidence_ns\": %.1f, \"smooth_ns\": %.1f, \"gradient_ns\": %.1f, \"fresh_ns\": %.1f, \"push_ns\": %.1f, "
         "\"edit_ns\": %.0f}\n",
         1e9 * best[EVIDENCE], 1e9 * best[SMOOTH], 1e9 * best[GRADIENT], 1e9 * best[FRESH], 1e9 * best[PUSH],
         1e9 * best[EDIT]);
  g_bytes_unref(work.times);
  g_bytes_unref(work.values);
  return 0;
}
