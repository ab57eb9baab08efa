#include "tests/support/test.h"

/* Writes what it hears as text, and may act on each value. */
typedef struct Log Log;
struct Log {
  char text[256];
  TdSubscription *subscription;
  void (*react)(Log *log, double value);
  TdObservable *target;
  Log *other;
};

static void log_next(const TdValue *value, void *user) {
  Log *log = user;
  for (size_t index = 0; index < value->count; index++) {
    char number[TD_TEXT_SIZE];
    td_number_format(value->values[index], number);
    g_strlcat(log->text, number, sizeof log->text);
    g_strlcat(log->text, index + 1 < value->count ? "," : " ", sizeof log->text);
  }
  if (log->react)
    log->react(log, value->values[0]);
}

static void log_error(const GError *error, void *user) {
  g_strlcat(((Log *)user)->text, error->message, sizeof((Log *)user)->text);
}

static void log_complete(void *user) {
  g_strlcat(((Log *)user)->text, "end", sizeof((Log *)user)->text);
}

static void log_clear(Log *log) {
  g_clear_pointer(&log->subscription, td_subscription_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Log, log_clear)

static void hear(Log *log, TdObservable *observable) {
  log->subscription =
      td_observable_subscribe(observable, &(TdObserver){.next = log_next, log_error, log_complete}, log);
}

/* Leaves the subscription with the only reference. */
static void hear_new(Log *log, TdObservable *observable) {
  hear(log, observable);
  td_observable_unref(observable);
}

#define CHECK_HEARD(log, wanted) test_check(g_str_equal((log).text, wanted), (log).text, __FILE__, __LINE__)

static void emit(TdObservable *source, double value) {
  td_subject_emit(source, 1, &value);
}

static void times_ten(const TdValue *value, double *result, void *calls) {
  *result = 10 * value->values[0];
  if (calls)
    ++*(int *)calls;
}

static bool is_odd(const TdValue *value, G_GNUC_UNUSED void *user) {
  return (int)value->values[0] % 2;
}

TEST(observable, operators_map_filter_and_take) {
  g_autoptr(TdObservable) source = td_subject_new();
  g_autoptr(TdObservable) odd = td_observable_filter(source, is_odd, NULL);
  int calls = 0;
  g_autoptr(TdObservable) scaled = td_observable_map(odd, 1, times_ten, &calls);
  emit(source, 9);
  g_auto(Log) log = {0};
  g_auto(Log) none = {0};
  hear_new(&log, td_observable_take(scaled, 2));
  hear_new(&none, td_observable_take(scaled, 0));
  for (int value = 1; value < 8; value++)
    emit(source, value);
  CHECK_HEARD(log, "10 30 end");
  CHECK_HEARD(none, "end");
  CHECK(calls == 2);
}

TEST(observable, nothing_follows_the_end) {
  g_autoptr(TdObservable) source = td_subject_new();
  g_autoptr(TdObservable) open = td_subject_new();
  g_autoptr(GError) error = g_error_new_literal(TD_ERROR, TD_ERROR_FAILED, "broken");
  g_auto(Log) early = {0};
  g_auto(Log) late = {0};
  hear_new(&early, td_observable_map(source, 1, times_ten, NULL));
  emit(source, 1);
  td_subject_fail(source, error);
  emit(source, 2);
  td_subject_complete(source);
  hear_new(&late, td_observable_combine_latest(2, (TdObservable *[]){source, open}));
  CHECK_HEARD(early, "10 broken");
  CHECK_HEARD(late, "broken");
}

TEST(observable, combining_notifies_once_for_each_change) {
  g_autoptr(TdObservable) source = td_subject_new();
  g_autoptr(TdObservable) other = td_subject_new();
  g_autoptr(TdObservable) scaled = td_observable_map(source, 1, times_ten, NULL);
  g_auto(Log) log = {0};
  g_auto(Log) plain = {0};
  hear_new(&log, td_observable_combine_latest(3, (TdObservable *[]){source, scaled, other}));
  hear(&plain, source);
  emit(source, 1);
  emit(other, 7);
  emit(source, 2);
  td_subject_begin_batch(source);
  emit(source, 3);
  emit(source, 4);
  td_subject_end_batch(source);
  td_subject_begin_batch(source);
  emit(source, 5);
  td_subject_complete(source);
  emit(other, 8);
  td_subject_complete(other);
  CHECK_HEARD(log, "1,10,7 2,20,7 4,40,7 5,50,7 5,50,8 end");
  CHECK_HEARD(plain, "1 2 3 4 5 end");
}

static void count_down(Log *log, double value) {
  if (value > 0)
    emit(log->target, value - 1);
  else
    td_subject_complete(log->target);
}

TEST(observable, a_callback_may_emit) {
  g_autoptr(TdObservable) source = td_subject_new();
  g_auto(Log) first = {.react = count_down, .target = source};
  g_auto(Log) second = {0};
  hear(&first, source);
  hear(&second, source);
  emit(source, 3);
  CHECK_HEARD(second, "3 2 1 0 end");
}

TEST(observable, emitting_from_a_callback_does_not_recurse) {
  g_autoptr(TdObservable) source = td_subject_new();
  g_auto(Log) log = {.react = count_down, .target = source};
  hear(&log, source);
  emit(source, 200000);
  CHECK_CONTAINS(log.text, "200000 199999 199998 ");
}

static void leave_with_other(Log *log, G_GNUC_UNUSED double value) {
  log_clear(log->other);
  log_clear(log);
}

static void invite_other(Log *log, G_GNUC_UNUSED double value) {
  if (!log->other->subscription)
    hear(log->other, log->target);
}

TEST(observable, a_callback_may_subscribe_and_unsubscribe) {
  g_autoptr(TdObservable) source = td_subject_new();
  g_auto(Log) dropped = {0};
  g_auto(Log) invited = {0};
  g_auto(Log) leaving = {.react = leave_with_other, .other = &dropped};
  g_auto(Log) inviting = {.react = invite_other, .target = source, .other = &invited};
  g_autoptr(TdObservable) scaled = td_observable_map(source, 1, times_ten, NULL);
  hear_new(&leaving, td_observable_take(scaled, 5));
  hear_new(&dropped, td_observable_combine_latest(2, (TdObservable *[]){source, scaled}));
  hear(&inviting, source);
  emit(source, 1);
  emit(source, 2);
  CHECK_HEARD(leaving, "10 ");
  CHECK_HEARD(dropped, "");
  CHECK_HEARD(inviting, "1 2 ");
  CHECK_HEARD(invited, "2 ");
}
