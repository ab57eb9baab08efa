/* Random edits to a live inference, against a fresh batch run on the same rows. */
#include "tests/inference/random_model.h"
#include "tests/support/test.h"

#include <math.h>

#define TOLERANCE 1e-8

typedef struct {
  TdHost *host;
  RandomModel *model;
  GRand *random;
  GArray *supply; /* Rows to take new ones from. */
  GArray *rows;
  TdInference *live;
} Trial;

static size_t pick(Trial *trial, size_t first, size_t end) {
  return (size_t)g_rand_int_range(trial->random, (int)first, (int)end);
}

static size_t row_count(const Trial *trial) {
  return trial->rows->len / RANDOM_WIDTH;
}

/* The model has no sorted variable, so rows go in at the end; the ones in the middle change or go. */
static void edit(Trial *trial) {
  g_autoptr(GError) error = NULL;
  const double *row =
      &g_array_index(trial->supply, double, pick(trial, 0, trial->supply->len / RANDOM_WIDTH) * RANDOM_WIDTH);
  size_t folded = td_inference_folded(trial->live);
  size_t choice = row_count(trial) > folded + 4 ? pick(trial, 0, 10) : 0;
  size_t position = choice < 7 ? 0 : pick(trial, pick(trial, 0, 2) ? folded : row_count(trial) - 3, row_count(trial));
  if (choice < 7) {
    REQUIRE(td_inference_insert(trial->live, row, NULL, &error), error);
    g_array_append_vals(trial->rows, row, RANDOM_WIDTH);
  } else if (choice < 9) {
    REQUIRE(td_inference_replace(trial->live, position, row, &error), error);
    memcpy(&g_array_index(trial->rows, double, position *RANDOM_WIDTH), row, RANDOM_WIDTH * sizeof(double));
  } else {
    REQUIRE(td_inference_remove(trial->live, position, &error), error);
    g_array_remove_range(trial->rows, position * RANDOM_WIDTH, RANDOM_WIDTH);
  }
}

static void check_same(const TdPosterior *got, const TdPosterior *want, size_t skipped) {
  for (size_t index = 0; index < td_shape_count(&got->shape); index++) {
    CHECK_CLOSE(got->mean[index], want->mean[skipped + index], TOLERANCE);
    CHECK_CLOSE(got->sd[index], want->sd[skipped + index], 10 * TOLERANCE);
    if (want->covariance)
      CHECK_CLOSE(got->covariance[2 * index], want->covariance[2 * (skipped + index)], TOLERANCE);
  }
}

static void compare(Trial *trial) {
  g_autoptr(GError) error = NULL;
  g_autoptr(TdInference) batch = random_model_infer(trial->model, trial->host, trial->rows, false, &error);
  REQUIRE(batch, error);
  double got;
  double want;
  REQUIRE(td_inference_evidence(batch, &want, &error) && td_inference_evidence(trial->live, &got, &error), error);
  CHECK_CLOSE(got, want, TOLERANCE);
  size_t folded = td_inference_folded(trial->live);
  const char *name = (const char *[]){"f", "y", "s"}[pick(trial, 0, 3)];
  size_t position = pick(trial, 0, 3) ? pick(trial, folded, row_count(trial)) : row_count(trial) - 1;
  bool whole = pick(trial, 0, 3) == 0;
  TdPosterior all;
  TdPosterior some;
  REQUIRE(td_inference_posterior(batch, name, &all, &error), error);
  REQUIRE(whole ? td_inference_posterior(trial->live, name, &some, &error)
                : td_inference_posterior_at(trial->live, name, position, &some, &error),
          error);
  check_same(&some, &all, all.by_row ? 2 * (whole ? folded : position) : 0);
}

static void restart(Trial *trial) {
  g_autoptr(GError) error = NULL;
  g_autoptr(GBytes) state = td_inference_save(trial->live, &error);
  g_autoptr(GArray) none = g_array_new(false, false, sizeof(double));
  td_inference_free(trial->live);
  trial->live = random_model_infer(trial->model, trial->host, none, true, &error);
  REQUIRE(trial->live && td_inference_restore(trial->live, state, &error), error);
}

static void run_trials(unsigned traits, guint32 count, bool folding) {
  g_autoptr(TdHost) host = td_host_new();
  for (guint32 seed = 1; seed <= count; seed++) {
    g_autoptr(RandomModel) model = random_model_new(seed, traits);
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GArray) supply = random_model_draw(model, 12);
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(double));
    g_autoptr(GError) error = NULL;
    Trial trial = {host, model, random, supply, rows, random_model_infer(model, host, rows, true, &error)};
    REQUIRE(trial.live, error);
    for (int step = 0; step < 500; step++) {
      edit(&trial);
      if (folding && pick(&trial, 0, 20) == 0 && row_count(&trial) > 30)
        REQUIRE(td_inference_fold(trial.live, row_count(&trial) - pick(&trial, 1, 30), &error), error);
      if (folding && pick(&trial, 0, 60) == 0)
        restart(&trial);
      if (row_count(&trial) > 3 && pick(&trial, 0, 8) == 0)
        compare(&trial);
      else if (pick(&trial, 0, 2))
        REQUIRE(td_inference_evidence(trial.live, &(double){0}, &error), error);
    }
    CHECK(!folding || td_inference_folded(trial.live) > 100);
    td_inference_free(trial.live);
  }
}

TEST(live, edits_match_a_batch_run) {
  run_trials(RANDOM_LOOPS, 6, false);
  run_trials(0, 3, false);
}

TEST(live, edits_match_in_the_root_form) {
  run_trials(RANDOM_LOOPS | RANDOM_WIDE, 3, false);
}

TEST(live, folding_and_restarts_lose_nothing) {
  run_trials(RANDOM_LOOPS, 6, true);
}
