/* What operators and models need beyond a plain source. */
#pragma once

#include <tidings/observable.h>

/* `connect` comes with the first subscriber, and `disconnect` after the last one or at the end. */
typedef struct {
  void (*connect)(void *state);
  void (*disconnect)(void *state);
  void (*free)(void *state);
} TdProducer;

TdObservable *td_observable_new(const TdProducer *producer, void *state);

/* If the value has to wait its turn, only its numbers and their sd are kept. */
void td_observable_deliver(TdObservable *observable, const TdValue *value);

/* Fails, or completes if `error` is NULL. */
void td_observable_end(TdObservable *observable, const GError *error);

bool td_observable_has_subscribers(const TdObservable *observable);

/* Whether it has ended, or nobody but the caller holds a reference. */
bool td_observable_is_spent(const TdObservable *observable);
