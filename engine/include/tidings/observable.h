/* Observables: sequences of values that end with an error, with completion, or not at all.
 *
 * Callbacks run on the thread that caused them, and everything that is connected belongs to one thread. A callback may
 * subscribe, unsubscribe, drop references and emit. What it emits into a subject that is in the middle of delivering
 * waits its turn, so every subscriber sees the same order. A subscriber gets the values that come after it joined. */
#pragma once

#include <tidings/inference.h>

typedef struct TdReport TdReport;

/* It lasts only for the callback. */
typedef struct {
  size_t count;
  const double *values;         /* A row's cells, a marginal's means, or the log evidence. */
  const double *sd;             /* For a marginal, else NULL. */
  const TdPosterior *posterior; /* The whole of a marginal, else NULL. */
  const TdReport *report;       /* For a stream's reports, else NULL. */
} TdValue;

/* Any member may be NULL. Nothing follows `error` or `complete`. */
typedef struct {
  void (*next)(const TdValue *value, void *user);
  void (*error)(const GError *error, void *user);
  void (*complete)(void *user);
  /* These bracket the values that belong to one change, for an observer that wants to act on them once. */
  void (*begin_batch)(void *user);
  void (*end_batch)(void *user);
} TdObserver;

typedef struct TdObservable TdObservable;
typedef struct TdSubscription TdSubscription;

TD_API TdObservable *td_observable_ref(TdObservable *observable);
TD_API void td_observable_unref(TdObservable *observable);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TdObservable, td_observable_unref)

/* Copies `observer`, and keeps the observable alive. One that has already ended says so at once. */
TD_API TdSubscription *td_observable_subscribe(TdObservable *observable, const TdObserver *observer, void *user);
/* Unsubscribes, and ends any batch that the observer was told of. Every subscription must be freed, even after the end.
 */
TD_API void td_subscription_free(TdSubscription *subscription);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TdSubscription, td_subscription_free)

/* ---- A subject is a source that the caller drives. Calls after its end do nothing. ---- */

TD_API TdObservable *td_subject_new(void);
TD_API void td_subject_emit(TdObservable *subject, size_t count, const double *values);
TD_API void td_subject_fail(TdObservable *subject, const GError *error);
TD_API void td_subject_complete(TdObservable *subject);

/* Every value in a batch is delivered, but live models and td_observable_combine_latest notify only at its end.
 * Batches nest. */
TD_API void td_subject_begin_batch(TdObservable *subject);
TD_API void td_subject_end_batch(TdObservable *subject);

/* ---- Operators. Each returns a new reference, and listens to its inputs only while it has subscribers. ---- */

/* Gives the `count` numbers that `function` writes. */
typedef void (*TdMapFunction)(const TdValue *value, double *result, void *user);
TD_API TdObservable *td_observable_map(TdObservable *input, size_t count, TdMapFunction function, void *user);

typedef bool (*TdFilterFunction)(const TdValue *value, void *user);
TD_API TdObservable *td_observable_filter(TdObservable *input, TdFilterFunction keep, void *user);

/* Completes after `count` values. */
TD_API TdObservable *td_observable_take(TdObservable *input, size_t count);

/* Once every input has given a value, gives their latest ones side by side, once for each change however many of the
 * inputs it reaches. `sd` is 0 for plain numbers. It completes when all the inputs have, and fails when any does. */
TD_API TdObservable *td_observable_combine_latest(size_t count, TdObservable *const *inputs);
