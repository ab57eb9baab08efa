#include "tests/stream/fixture.h"

#include <math.h>

typedef struct {
  TdSubscription *subscription;
  int count;
  bool completed, failed;
  double values[4], sd[4];
  TdLiveModel *model; /* If set, the first value makes it insert a row. */
} Heard;

static const FixtureRow rows[] = {{{0, 1, NAN}}, {{1, 0.5, -1}}, {{2, NAN, 0.3}}, {{0.5, 2, 2}}};

static void on_next(const TdValue *value, void *user) {
  Heard *heard = user;
  if (heard->count++ == 0 && heard->model)
    CHECK(td_live_model_insert(heard->model, rows[1].cells, NULL, NULL));
  memcpy(heard->values, value->values, value->count * sizeof(double));
  if (value->sd)
    memcpy(heard->sd, value->sd, value->count * sizeof(double));
}

static void on_error(G_GNUC_UNUSED const GError *error, void *user) {
  ((Heard *)user)->failed = true;
}

static void on_complete(void *user) {
  ((Heard *)user)->completed = true;
}

static void hear_new(Heard *heard, TdObservable *observable) {
  heard->subscription =
      td_observable_subscribe(observable, &(TdObserver){.next = on_next, on_error, on_complete}, heard);
  td_observable_unref(observable);
}

static void heard_clear(Heard *heard) {
  td_subscription_free(heard->subscription);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Heard, heard_clear)

static double check_heard(const Fixture *fixture, const FixtureRow *given, size_t count, size_t index,
                          const Heard *heard) {
  return fixture_check_marginal(fixture, given, count, index, "f",
                                &(TdPosterior){.mean = heard->values, .sd = heard->sd});
}

TEST(live_model, follows_a_source_and_its_batches) {
  g_auto(Fixture) fixture = fixture_new();
  g_autoptr(TdInference) inference = fixture_inference(&fixture, NULL, 0, true);
  g_autoptr(TdLiveModel) model = td_live_model_new(inference);
  g_autoptr(TdObservable) source = td_subject_new();
  g_autoptr(TdSubscription) following = td_live_model_follow(model, source);
  g_autoptr(TdObservable) marginal = td_live_model_marginal(model, "f", TD_EDITED_ROW);
  g_autoptr(TdObservable) evidence = td_live_model_evidence(model);
  g_auto(Heard) both = {0};
  hear_new(&both, td_observable_combine_latest(2, (TdObservable *[]){marginal, evidence}));
  td_subject_emit(source, FIXTURE_WIDTH, rows[0].cells);
  CHECK(following && both.count == 1);
  CHECK_CLOSE(both.values[2], check_heard(&fixture, rows, 1, 0, &both), 1e-12);
  td_subject_begin_batch(source);
  for (size_t row = 1; row < 4; row++)
    td_subject_emit(source, FIXTURE_WIDTH, rows[row].cells);
  CHECK(both.count == 1);
  td_subject_end_batch(source);
  CHECK(both.count == 2);
  CHECK_CLOSE(both.values[2], check_heard(&fixture, rows, 4, 3, &both), 1e-12);
  td_subject_emit(source, 2, rows[0].cells);
  CHECK(both.failed && both.count == 2);
}

TEST(live_model, a_marginal_stays_with_its_row) {
  g_auto(Fixture) fixture = fixture_new();
  g_autoptr(TdInference) inference = fixture_inference(&fixture, rows, 3, true);
  g_autoptr(TdLiveModel) model = td_live_model_new(inference);
  g_auto(Heard) third = {0};
  g_auto(Heard) absent = {0};
  g_auto(Heard) unknown = {0};
  hear_new(&third, td_live_model_marginal(model, "f", 2));
  hear_new(&absent, td_live_model_marginal(model, "f", 3));
  hear_new(&unknown, td_live_model_marginal(model, "g", 0));
  size_t position;
  CHECK(td_live_model_insert(model, rows[3].cells, &position, NULL) && position == 1);
  check_heard(&fixture, rows, 4, 2, &third);
  CHECK(td_live_model_replace(model, 1, (double[]){0.5, NAN, NAN}, NULL));
  check_heard(&fixture, rows, 3, 2, &third);
  CHECK(td_live_model_remove(model, 0, NULL));
  check_heard(&fixture, rows + 1, 2, 1, &third);
  CHECK(third.count == 3 && !third.completed);
  CHECK(td_live_model_remove(model, 2, NULL));
  CHECK(third.count == 3 && third.completed);
  CHECK(absent.failed && unknown.failed);
}

TEST(live_model, a_callback_may_edit) {
  g_auto(Fixture) fixture = fixture_new();
  g_autoptr(TdInference) inference = fixture_inference(&fixture, NULL, 0, true);
  g_autoptr(TdLiveModel) model = td_live_model_new(inference);
  g_auto(Heard) editor = {.model = model};
  g_auto(Heard) first = {0};
  hear_new(&editor, td_live_model_marginal(model, "f", TD_EDITED_ROW));
  g_autoptr(TdObservable) marginal = td_live_model_marginal(model, "f", TD_EDITED_ROW);
  hear_new(&first, td_observable_take(marginal, 1));
  CHECK(td_live_model_insert(model, rows[0].cells, NULL, NULL));
  CHECK(editor.count == 2);
  check_heard(&fixture, rows, 2, 1, &editor);
  check_heard(&fixture, rows, 1, 0, &first);
}
