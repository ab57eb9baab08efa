#include "stream/stream.h"
#include "tests/stream/fixture.h"

#include <math.h>

#define MOST_ROWS 700

/* Holds each report against batch runs on the rows that should have been taken. */
typedef struct {
  const Fixture *fixture;
  TdStreamOptions options;
  TdStream *stream;
  TdSubscription *subscription;
  FixtureRow taken[MOST_ROWS];
  size_t taken_count;
  gssize places[MOST_ROWS]; /* For each row, where it is in `taken`, or -1. */
  size_t pushed, reported;
  size_t stride; /* Only every so many reports are checked, for speed. */
  bool finishing;
} Audit;

static void audit_report(const TdValue *value, void *user) {
  Audit *audit = user;
  const TdReport *report = value->report;
  CHECK(report->row == ++audit->reported);
  CHECK(audit->finishing || report->row + audit->options.lag == audit->pushed);
  gssize place = audit->places[report->row - 1];
  if (!CHECK((report->error != NULL) == (place < 0)) || place < 0 || report->row % audit->stride)
    return;
  double log_evidence = fixture_check_marginal(audit->fixture, audit->taken, audit->taken_count, place, "f",
                                               report->posterior.posteriors);
  CHECK_CLOSE(report->log_evidence, log_evidence, 1e-11);
  FixtureRow row = audit->taken[place];
  audit->taken[place] = (FixtureRow){{row.cells[0], NAN, NAN}};
  fixture_check_marginal(audit->fixture, audit->taken, place + 1, place, "y", report->predicted.posteriors);
  audit->taken[place] = row;
}

static TdStream *stream_new(const Fixture *fixture, const TdStreamOptions *options, const char *noise) {
  g_autoptr(TdSetup) setup = fixture_setup(fixture);
  GError *error = NULL;
  REQUIRE(!noise || td_setup_set(setup, "noise", noise, &error), error);
  TdStream *stream = td_stream_new(fixture->model, setup, (size_t[]){1, FIXTURE_OUTPUTS}, options, &error);
  REQUIRE(stream, error);
  return stream;
}

/* Goes on in a new stream, from the saved state of the old one if there is one. */
static void restart(Audit *audit) {
  GError *error = NULL;
  g_autoptr(GBytes) state = audit->stream ? td_stream_save(audit->stream, &error) : NULL;
  td_subscription_free(audit->subscription);
  td_stream_free(audit->stream);
  audit->stream = stream_new(audit->fixture, &audit->options, NULL);
  REQUIRE(!error && (!state || td_stream_restore(audit->stream, state, &error)), error);
  g_autoptr(TdObservable) reports = td_stream_reports(audit->stream);
  audit->subscription = td_observable_subscribe(reports, &(TdObserver){.next = audit_report}, audit);
}

static void push(Audit *audit, FixtureRow row) {
  size_t later = 0;
  for (const FixtureRow *other = audit->taken; other < audit->taken + audit->taken_count; other++)
    later += other->cells[0] > row.cells[0] && !(isnan(other->cells[1]) && isnan(other->cells[2]));
  bool usable = later <= audit->options.window && !isnan(row.cells[0]) && !(row.cells[1] > 1e100);
  audit->places[audit->pushed++] = usable ? (gssize)audit->taken_count : -1;
  if (usable)
    audit->taken[audit->taken_count++] = row;
  CHECK(td_stream_push(audit->stream, row.cells, NULL, NULL) == usable);
}

/* Late rows, repeated times, forecasts, rows with no place and rows that overflow. */
static FixtureRow draw_any_row(GRand *random, double *now) {
  int kind = g_rand_int_range(random, 0, 40);
  *now += g_rand_int_range(random, 0, 3) / 4.0;
  FixtureRow row = fixture_draw_row(random, kind < 8 ? *now - g_rand_int_range(random, 0, 20) / 4.0 : *now);
  if (kind >= 8 && kind < 14)
    row = (FixtureRow){{*now + g_rand_double_range(random, 0, kind == 8 ? 1000 : 5), NAN, NAN}};
  row.cells[0] = kind == 14 ? NAN : row.cells[0];
  row.cells[1] = kind == 15 ? 1e200 : row.cells[1];
  return row;
}

static void audit_random_rows(size_t count, size_t stride, size_t lag, size_t window) {
  g_auto(Fixture) fixture = fixture_new();
  g_autoptr(GRand) random = g_rand_new_with_seed(lag + window);
  g_autofree Audit *audit = g_new0(Audit, 1);
  audit->fixture = &fixture;
  audit->options = (TdStreamOptions){(const char *[]){"f", NULL}, true, lag, window};
  audit->stride = stride;
  double now = 0;
  for (size_t row = 0; row < count; row++) {
    if (row % 97 == 0)
      restart(audit);
    push(audit, draw_any_row(random, &now));
  }
  audit->finishing = true;
  td_stream_finish(audit->stream);
  CHECK(audit->reported == count);
  td_subscription_free(audit->subscription);
  td_stream_free(audit->stream);
}

TEST(stream, every_report_equals_a_batch_run) {
  audit_random_rows(120, 1, 0, TD_DEFAULT_WINDOW);
  audit_random_rows(120, 1, 3, 5);
  audit_random_rows(MOST_ROWS, 7, 0, 1);
}

TEST(stream, the_lag_may_pass_the_window) {
  audit_random_rows(MOST_ROWS, 7, 200, 4);
}

static size_t rows_in_memory(const TdStream *stream) {
  return td_inference_rows(stream->inference) - td_inference_folded(stream->inference);
}

TEST(stream, memory_is_bounded_whatever_is_asked) {
  g_auto(Fixture) fixture = fixture_new();
  g_autoptr(TdStream) stream = stream_new(&fixture, &(TdStreamOptions){.window = 10}, NULL);
  size_t most = 0, refused = 0;
  for (int row = 0; row < 9000; row++) {
    double cells[] = {row, 1, 1};
    if (row >= 3000)
      memcpy(cells, (double[]){row < 6000 ? row : 2995.5, NAN, NAN}, sizeof cells);
    refused += !td_stream_push(stream, cells, NULL, NULL);
    most = MAX(most, rows_in_memory(stream));
  }
  CHECK(refused == 0 && most < 1000);
  CHECK(td_stream_push(stream, (double[]){2990, 1, 1}, NULL, NULL));
}

TEST(stream, refuses_the_state_of_other_parameters) {
  g_auto(Fixture) fixture = fixture_new();
  g_autoptr(TdStream) stream = stream_new(&fixture, NULL, NULL);
  g_autoptr(TdStream) other = stream_new(&fixture, NULL, "0.3");
  CHECK(td_stream_push(stream, (double[]){0, 1, 1}, NULL, NULL));
  g_autoptr(GBytes) state = td_stream_save(stream, NULL);
  CHECK(state && !td_stream_restore(other, state, NULL));
}

typedef struct {
  TdObservable *source;
  size_t reports;
} Echo;

static void push_another(const TdValue *value, void *user) {
  Echo *echo = user;
  CHECK(value->report->row == ++echo->reports && !value->report->error);
  if (echo->reports < 50)
    td_subject_emit(echo->source, FIXTURE_WIDTH, (double[]){value->values[0] - 1, 1, 1});
  else
    td_subject_complete(echo->source);
}

TEST(stream, a_callback_may_push) {
  g_auto(Fixture) fixture = fixture_new();
  g_autoptr(TdStream) stream = stream_new(&fixture, &(TdStreamOptions){.shown = (const char *[]){"f", NULL}}, NULL);
  g_autoptr(TdObservable) source = td_subject_new();
  g_autoptr(TdObservable) reports = td_stream_reports(stream);
  Echo echo = {source, 0};
  g_autoptr(TdSubscription) following = td_stream_follow(stream, source);
  g_autoptr(TdSubscription) echoing = td_observable_subscribe(reports, &(TdObserver){.next = push_another}, &echo);
  CHECK(following && echoing && td_stream_push(stream, (double[]){0, 1, 1}, NULL, NULL));
  CHECK(echo.reports == 50);
  CHECK(!td_stream_push(stream, (double[]){1, 1, 1}, NULL, NULL));
}
