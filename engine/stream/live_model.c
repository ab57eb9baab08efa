/* A notification first reads and copies everything that is watched, and only then calls anyone. So all subscribers see
 * the same state of the model, even if one of them edits it. */
#include "stream/live_model.h"

#include "stream/marginal.h"
#include "stream/observable.h"

#define NO_ROW (SIZE_MAX - 1)

typedef enum { NEWS_NONE, NEWS_VALUE, NEWS_END } News;

typedef struct {
  TdObservable *observable;
  char *name; /* NULL for the evidence. */
  size_t position;
  News news;
  TdPosterior marginal;
  double log_evidence;
  GError *error;
} Watch;

struct TdLiveModel {
  TdInference *inference;
  GPtrArray *watches;
  size_t edited; /* The position last inserted or replaced, or NO_ROW. */
  size_t batch_depth;
  bool stale;
  bool notifying;
  bool ended;
  GError *error;
};

static void watch_free(void *pointer) {
  Watch *watch = pointer;
  td_observable_unref(watch->observable);
  td_marginal_clear(&watch->marginal);
  g_clear_error(&watch->error);
  g_free(watch->name);
  g_free(watch);
}

TdLiveModel *td_live_model_new(TdInference *inference) {
  TdLiveModel *model = g_new(TdLiveModel, 1);
  *model =
      (TdLiveModel){.inference = inference, .watches = g_ptr_array_new_with_free_func(watch_free), .edited = NO_ROW};
  return model;
}

void td_live_model_free(TdLiveModel *model) {
  if (!model)
    return;
  td_live_model_end(model, NULL);
  g_ptr_array_unref(model->watches);
  g_clear_error(&model->error);
  g_free(model);
}

static Watch *watch_at(const TdLiveModel *model, size_t index) {
  return model->watches->pdata[index];
}

static News read_watch(TdLiveModel *model, Watch *watch) {
  if (!td_observable_has_subscribers(watch->observable))
    return NEWS_NONE;
  if (!watch->name)
    return td_inference_evidence(model->inference, &watch->log_evidence, &watch->error) ? NEWS_VALUE : NEWS_END;
  bool follows_edits = watch->position == TD_EDITED_ROW;
  size_t position = follows_edits ? model->edited : watch->position;
  if (position == NO_ROW || position < td_inference_folded(model->inference))
    return follows_edits ? NEWS_NONE : NEWS_END;
  TdPosterior posterior;
  if (!td_inference_posterior_at(model->inference, watch->name, position, &posterior, &watch->error))
    return NEWS_END;
  if (!follows_edits && td_marginal_equal(&watch->marginal, &posterior))
    return NEWS_NONE;
  td_marginal_copy(&watch->marginal, &posterior);
  return NEWS_VALUE;
}

static void tell_news(Watch *watch) {
  const TdPosterior *marginal = &watch->marginal;
  if (watch->news == NEWS_END)
    td_observable_end(watch->observable, watch->error);
  else if (watch->news == NEWS_VALUE && !watch->name)
    td_subject_emit(watch->observable, 1, &watch->log_evidence);
  else if (watch->news == NEWS_VALUE)
    td_observable_deliver(watch->observable,
                          &(TdValue){td_shape_count(&marginal->shape), marginal->mean, marginal->sd, marginal, NULL});
}

/* Several watches share one batch. Any that a callback adds wait for the next change. */
static void notify_once(TdLiveModel *model) {
  for (size_t index = model->watches->len; index-- > 0;)
    if (td_observable_is_spent(watch_at(model, index)->observable))
      g_ptr_array_remove_index(model->watches, index);
  size_t count = model->watches->len;
  for (size_t index = 0; index < count; index++)
    watch_at(model, index)->news = read_watch(model, watch_at(model, index));
  for (size_t index = 0; count > 1 && index < count; index++)
    td_subject_begin_batch(watch_at(model, index)->observable);
  for (size_t index = 0; index < count; index++)
    tell_news(watch_at(model, index));
  for (size_t index = 0; count > 1 && index < count; index++)
    td_subject_end_batch(watch_at(model, index)->observable);
}

static void notify(TdLiveModel *model) {
  if (model->notifying)
    return;
  model->notifying = true;
  while (model->stale && (model->batch_depth == 0 || model->ended)) {
    model->stale = false;
    notify_once(model);
  }
  for (size_t index = 0; model->ended && index < model->watches->len; index++)
    td_observable_end(watch_at(model, index)->observable, model->error);
  model->notifying = false;
}

static void note_edit(TdLiveModel *model, size_t position) {
  model->edited = position;
  model->stale = true;
  notify(model);
}

void td_live_model_end(TdLiveModel *model, const GError *error) {
  if (model->ended)
    return;
  model->ended = true;
  model->error = error ? g_error_copy(error) : NULL;
  notify(model);
}

void td_live_model_inserted(TdLiveModel *model, size_t position) {
  for (size_t index = 0; index < model->watches->len; index++) {
    Watch *watch = watch_at(model, index);
    watch->position += watch->position >= position && watch->position < NO_ROW;
  }
  note_edit(model, position);
}

static size_t after_removal(size_t watched, size_t removed) {
  return watched == removed ? NO_ROW : watched - (watched > removed && watched < NO_ROW);
}

void td_live_model_removed(TdLiveModel *model, size_t position) {
  for (size_t index = 0; index < model->watches->len; index++)
    watch_at(model, index)->position = after_removal(watch_at(model, index)->position, position);
  model->edited = after_removal(model->edited, position);
}

bool td_live_model_insert(TdLiveModel *model, const double *row, size_t *position, GError **error) {
  size_t place;
  if (!td_inference_insert(model->inference, row, &place, error))
    return false;
  if (position)
    *position = place;
  td_live_model_inserted(model, place);
  return true;
}

bool td_live_model_replace(TdLiveModel *model, size_t position, const double *row, GError **error) {
  if (!td_inference_replace(model->inference, position, row, error))
    return false;
  note_edit(model, position);
  return true;
}

bool td_live_model_remove(TdLiveModel *model, size_t position, GError **error) {
  if (!td_inference_remove(model->inference, position, error))
    return false;
  td_live_model_removed(model, position);
  note_edit(model, model->edited);
  return true;
}

void td_live_model_begin_batch(TdLiveModel *model) {
  model->batch_depth++;
}

void td_live_model_end_batch(TdLiveModel *model) {
  g_return_if_fail(model->batch_depth > 0);
  model->batch_depth--;
  notify(model);
}

bool td_value_check_row(const TdValue *value, const TdInference *inference, GError **error) {
  size_t width = td_inference_row_width(inference);
  return value->count == width ||
         td_fail(error, TD_ERROR_USAGE, "a row of this model has %zu cells, not %zu", width, value->count);
}

static void on_row(const TdValue *value, void *user) {
  TdLiveModel *model = user;
  g_autoptr(GError) error = NULL;
  if (!model->ended && !(td_value_check_row(value, model->inference, &error) &&
                         td_live_model_insert(model, value->values, NULL, &error)))
    td_live_model_end(model, error);
}

static void on_error(const GError *error, void *user) {
  td_live_model_end(user, error);
}

static void on_complete(void *user) {
  td_live_model_end(user, NULL);
}

static void on_begin_batch(void *user) {
  td_live_model_begin_batch(user);
}

static void on_end_batch(void *user) {
  td_live_model_end_batch(user);
}

TdSubscription *td_live_model_follow(TdLiveModel *model, TdObservable *rows) {
  return td_observable_subscribe(rows, &(TdObserver){on_row, on_error, on_complete, on_begin_batch, on_end_batch},
                                 model);
}

static TdObservable *add_watch(TdLiveModel *model, const char *name, size_t position) {
  TdObservable *observable = td_subject_new();
  if (model->ended) {
    td_observable_end(observable, model->error);
    return observable;
  }
  Watch *watch = g_new(Watch, 1);
  *watch = (Watch){.observable = td_observable_ref(observable), .name = g_strdup(name), .position = position};
  g_ptr_array_add(model->watches, watch);
  return observable;
}

TdObservable *td_live_model_marginal(TdLiveModel *model, const char *name, size_t position) {
  TdObservable *observable = add_watch(model, name, position);
  if (position != TD_EDITED_ROW && position >= td_inference_rows(model->inference)) {
    g_autoptr(GError) error = NULL;
    td_fail(&error, TD_ERROR_USAGE, "there is no row at position %zu", position);
    td_subject_fail(observable, error);
  }
  return observable;
}

TdObservable *td_live_model_evidence(TdLiveModel *model) {
  return add_watch(model, NULL, TD_EDITED_ROW);
}
