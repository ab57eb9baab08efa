/* Subscriptions, and the delivery of one event at a time. */
#include "stream/observable.h"

typedef enum { EVENT_NEXT, EVENT_BEGIN_BATCH, EVENT_END_BATCH, EVENT_END } EventKind;

typedef struct {
  EventKind kind;
  const TdValue *value;
  const GError *error;
} Event;

/* An event that waits its turn, with copies of what it points to. */
typedef struct {
  Event event;
  TdValue value;
} Waiting;

struct TdSubscription {
  TdObservable *observable;
  TdObserver observer;
  void *user;
  bool in_batch;
};

struct TdObservable {
  size_t references;
  const TdProducer *producer;
  void *state;
  bool connected;
  GPtrArray *subscriptions; /* Those that leave during a delivery are NULL until it is over. */
  size_t subscribers;
  bool delivering;
  GQueue waiting;
  size_t batch_depth;
  bool ended;
  GError *error;
};

TdObservable *td_observable_new(const TdProducer *producer, void *state) {
  TdObservable *observable = g_new(TdObservable, 1);
  *observable =
      (TdObservable){.references = 1, .producer = producer, .state = state, .subscriptions = g_ptr_array_new()};
  return observable;
}

TdObservable *td_observable_ref(TdObservable *observable) {
  observable->references++;
  return observable;
}

void td_observable_unref(TdObservable *observable) {
  if (!observable || --observable->references)
    return;
  if (observable->producer)
    observable->producer->free(observable->state);
  g_ptr_array_unref(observable->subscriptions);
  g_clear_error(&observable->error);
  g_free(observable);
}

bool td_observable_has_subscribers(const TdObservable *observable) {
  return observable->subscribers && !observable->ended;
}

bool td_observable_is_spent(const TdObservable *observable) {
  return observable->ended || observable->references == 1;
}

static void match_connection(TdObservable *observable) {
  bool wanted = td_observable_has_subscribers(observable);
  if (!observable->producer || wanted == observable->connected)
    return;
  observable->connected = wanted;
  (wanted ? observable->producer->connect : observable->producer->disconnect)(observable->state);
}

/* The subscription may be gone once its callback has been called. */
static inline void tell(TdSubscription *subscription, Event event) {
  const TdObserver *observer = &subscription->observer;
  if (event.kind == EVENT_NEXT) {
    if (observer->next)
      observer->next(event.value, subscription->user);
  } else if (event.kind == EVENT_END) {
    if (event.error && observer->error)
      observer->error(event.error, subscription->user);
    else if (!event.error && observer->complete)
      observer->complete(subscription->user);
  } else if (subscription->in_batch != (event.kind == EVENT_BEGIN_BATCH)) {
    subscription->in_batch = event.kind == EVENT_BEGIN_BATCH;
    void (*callback)(void *) = subscription->in_batch ? observer->begin_batch : observer->end_batch;
    if (callback)
      callback(subscription->user);
  }
}

static inline void tell_all(TdObservable *observable, Event event) {
  for (size_t index = 0, count = observable->subscriptions->len; index < count; index++)
    if (observable->subscriptions->pdata[index])
      tell(observable->subscriptions->pdata[index], event);
}

static void begin_batch(TdObservable *observable) {
  if (observable->batch_depth++ == 0)
    tell_all(observable, (Event){.kind = EVENT_BEGIN_BATCH});
}

static void end_batch(TdObservable *observable) {
  if (observable->batch_depth && --observable->batch_depth == 0)
    tell_all(observable, (Event){.kind = EVENT_END_BATCH});
}

/* A lone value is a batch of its own, so that paths which part and meet again still notify once. */
static void handle(TdObservable *observable, Event event) {
  if (observable->ended)
    return;
  switch (event.kind) {
  case EVENT_NEXT:
    begin_batch(observable);
    tell_all(observable, event);
    end_batch(observable);
    break;
  case EVENT_BEGIN_BATCH:
    begin_batch(observable);
    break;
  case EVENT_END_BATCH:
    end_batch(observable);
    break;
  case EVENT_END:
    tell_all(observable, (Event){.kind = EVENT_END_BATCH});
    observable->ended = true;
    observable->error = event.error ? g_error_copy(event.error) : NULL;
    tell_all(observable, event);
    match_connection(observable);
    break;
  }
}

static Waiting *waiting_new(Event event) {
  Waiting *waiting = g_new0(Waiting, 1);
  waiting->event = (Event){event.kind, &waiting->value, event.error ? g_error_copy(event.error) : NULL};
  if (event.value) {
    size_t size = event.value->count * sizeof(double);
    waiting->value = (TdValue){.count = event.value->count,
                               .values = g_memdup2(event.value->values, size),
                               .sd = g_memdup2(event.value->sd, size)};
  }
  return waiting;
}

static void waiting_free(Waiting *waiting) {
  g_free((double *)waiting->value.values);
  g_free((double *)waiting->value.sd);
  if (waiting->event.error)
    g_error_free((GError *)waiting->event.error);
  g_free(waiting);
}

static void post(TdObservable *observable, Event event) {
  if (observable->delivering) {
    g_queue_push_tail(&observable->waiting, waiting_new(event));
    return;
  }
  td_observable_ref(observable);
  observable->delivering = true;
  handle(observable, event);
  while (observable->waiting.length) {
    Waiting *waiting = g_queue_pop_head(&observable->waiting);
    handle(observable, waiting->event);
    waiting_free(waiting);
  }
  observable->delivering = false;
  while (observable->subscriptions->len > observable->subscribers)
    g_ptr_array_remove(observable->subscriptions, NULL);
  td_observable_unref(observable);
}

TdSubscription *td_observable_subscribe(TdObservable *observable, const TdObserver *observer, void *user) {
  TdSubscription *subscription = g_new(TdSubscription, 1);
  *subscription = (TdSubscription){td_observable_ref(observable), *observer, user, false};
  g_ptr_array_add(observable->subscriptions, subscription);
  observable->subscribers++;
  if (observable->ended)
    tell(subscription, (Event){.kind = EVENT_END, .error = observable->error});
  else
    match_connection(observable);
  return subscription;
}

void td_subscription_free(TdSubscription *subscription) {
  if (!subscription)
    return;
  TdObservable *observable = subscription->observable;
  guint index = 0;
  g_ptr_array_find(observable->subscriptions, subscription, &index);
  if (observable->delivering)
    observable->subscriptions->pdata[index] = NULL;
  else
    g_ptr_array_remove_index(observable->subscriptions, index);
  observable->subscribers--;
  tell(subscription, (Event){.kind = EVENT_END_BATCH});
  g_free(subscription);
  match_connection(observable);
  td_observable_unref(observable);
}

void td_observable_deliver(TdObservable *observable, const TdValue *value) {
  post(observable, (Event){.kind = EVENT_NEXT, .value = value});
}

void td_observable_end(TdObservable *observable, const GError *error) {
  post(observable, (Event){.kind = EVENT_END, .error = error});
}

TdObservable *td_subject_new(void) {
  return td_observable_new(NULL, NULL);
}

void td_subject_emit(TdObservable *subject, size_t count, const double *values) {
  td_observable_deliver(subject, &(TdValue){.count = count, .values = values});
}

void td_subject_fail(TdObservable *subject, const GError *error) {
  g_return_if_fail(error);
  td_observable_end(subject, error);
}

void td_subject_complete(TdObservable *subject) {
  td_observable_end(subject, NULL);
}

void td_subject_begin_batch(TdObservable *subject) {
  post(subject, (Event){.kind = EVENT_BEGIN_BATCH});
}

void td_subject_end_batch(TdObservable *subject) {
  post(subject, (Event){.kind = EVENT_END_BATCH});
}
