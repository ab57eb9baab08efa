/* A pushed row with its filtered marginal, with 3 latents and 4 outputs: what observables add, and a long stream. */
#include "tests/bench/lmc_setup.h"

enum { LATENTS = 3, OUTPUTS = 4, PATTERNS = 1024, SHORT = 10000, LONG = 10000000, REPEATS = 15 };

static double patterns[PATTERNS][1 + OUTPUTS];

static const double *row_at(size_t row) {
  patterns[row % PATTERNS][0] = 0.3 * (double)row + 0.01 * (double)(row % 7);
  return patterns[row % PATTERNS];
}

static void add_mean(const TdValue *value, void *total) {
  *(double *)total += value->values[0];
}

static double push_rows(TdModel *model, bool observed) {
  g_autoptr(TdSetup) setup = lmc_setup(model, LATENTS, OUTPUTS);
  td_setup_live(setup);
  g_autoptr(TdInference) inference = lmc_inference(setup, 0, OUTPUTS);
  g_autoptr(TdLiveModel) live = td_live_model_new(inference);
  g_autoptr(TdObservable) marginal = td_live_model_marginal(live, "f", TD_EDITED_ROW);
  double total = 0;
  TdSubscription *subscription = td_observable_subscribe(marginal, &(TdObserver){.next = add_mean}, &total);
  double start = thread_seconds();
  for (size_t row = 0, position; row < SHORT; row++) {
    TdPosterior f;
    must(observed ? td_live_model_insert(live, row_at(row), NULL, &failure)
                  : td_inference_insert(inference, row_at(row), &position, &failure) &&
                        td_inference_posterior_at(inference, "f", position, &f, &failure));
  }
  double seconds = thread_seconds() - start;
  td_subscription_free(subscription);
  return seconds / SHORT;
}

/* The best of several stretches. */
static double time_stream(TdStream *stream) {
  double best = INFINITY;
  for (int repeat = 0; repeat < REPEATS; repeat++) {
    double start = thread_seconds();
    for (size_t row = 0; row < SHORT / 10; row++)
      must(td_stream_push(stream, row_at(td_stream_rows(stream)), NULL, &failure));
    best = fmin(best, 10 * (thread_seconds() - start) / SHORT);
  }
  return best;
}

static void run_long_stream(TdModel *model) {
  g_autoptr(TdSetup) setup = lmc_setup(model, LATENTS, OUTPUTS);
  g_autoptr(TdStream) stream = td_stream_new(model, setup, (size_t[]){1, OUTPUTS}, NULL, &failure);
  must(stream);
  g_autoptr(TdObservable) marginal = td_stream_marginal(stream, "f");
  double total = 0, seconds[2], megabytes[2];
  TdSubscription *subscription = td_observable_subscribe(marginal, &(TdObserver){.next = add_mean}, &total);
  for (int turn = 0; turn < 2; turn++) {
    while (td_stream_rows(stream) < (turn ? LONG : SHORT))
      must(td_stream_push(stream, row_at(td_stream_rows(stream)), NULL, &failure));
    seconds[turn] = time_stream(stream);
    megabytes[turn] = peak_megabytes();
  }
  td_subscription_free(subscription);
  print_row("Stream: a row after 1e7 rows", seconds[1], "after 1e4 rows", seconds[0], 0.9, "s");
  print_row("Stream: peak memory after 1e7 rows", megabytes[1], "after 1e4 rows", megabytes[0], 0.9, "MB");
}

int main(void) {
  TdRandom random = td_random_stream(1, 0, "rows");
  for (size_t row = 0; row < PATTERNS; row++)
    for (size_t output = 1; output <= OUTPUTS; output++)
      patterns[row][output] = td_random_uniform(&random) < 0.3 ? NAN : td_random_normal(&random);
  g_autoptr(TdHost) host = td_host_new();
  g_autoptr(TdModel) model = td_model_load(host, "lmc", &failure);
  must(model);
  run_long_stream(model);
  double best[2] = {INFINITY, INFINITY};
  for (int repeat = 0; repeat < 2 * REPEATS; repeat++)
    best[repeat % 2] = fmin(best[repeat % 2], push_rows(model, repeat % 2));
  print_row("Stream: a row with its marginal, observed", best[1], "inserted and read directly", best[0], 0.8, "s");
  return 0;
}
