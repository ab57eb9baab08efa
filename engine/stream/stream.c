#include "stream/stream.h"

#include "stream/live_model.h"
#include "stream/marginal.h"
#include "stream/observable.h"

#include <math.h>

#define FOLD_EVERY 256

bool td_stream_check_model(const TdModel *model, GError **error) {
  return td_model_data_count(model) > 0 ||
         td_fail(error, TD_ERROR_FAILED, "the model has no 'data' statement, so it has no rows to stream");
}

static TdInference *plan(TdStream *stream, TdModel *model, TdSetup *setup, const size_t *widths, GError **error) {
  g_autoptr(GBytes) no_rows = g_bytes_new(NULL, 0);
  td_setup_live(setup);
  for (size_t variable = 0; variable < td_model_data_count(model); variable++) {
    const TdDataDeclaration *data = td_model_data(model, variable);
    if (!td_setup_data(setup, data->name, no_rows, widths[variable], error))
      return NULL;
    if (!data->output || data->sorted)
      continue;
    stream->outputs[stream->output_count++] = g_strdup(data->name);
    if (stream->predict && !g_strv_contains((const char *const *)stream->shown, data->name) &&
        !td_setup_show(setup, data->name, false, error))
      return NULL;
  }
  return td_inference_new(setup, error);
}

TdStream *td_stream_new(TdModel *model, TdSetup *setup, const size_t *widths, const TdStreamOptions *options,
                        GError **error) {
  const TdStreamOptions given = options ? *options : (TdStreamOptions){0};
  size_t count = td_model_data_count(model);
  if (!td_stream_check_model(model, error))
    return NULL;
  g_autofree size_t *columns = g_new0(size_t, count);
  for (size_t variable = 0; variable < count; variable++)
    columns[variable] = widths ? widths[variable] : MAX(td_model_data(model, variable)->columns, 1);
  g_autoptr(TdStream) stream = g_new(TdStream, 1);
  *stream = (TdStream){.reports = td_subject_new(),
                       .lag = given.lag,
                       .predict = given.predict,
                       .outputs = g_new0(char *, count + 1),
                       .shown = given.shown ? g_strdupv((char **)given.shown) : g_new0(char *, 1),
                       .log_evidence = NAN};
  stream->shown_count = g_strv_length(stream->shown);
  stream->posteriors = g_new0(TdPosterior, stream->shown_count);
  stream->inference = plan(stream, model, setup, columns, error);
  if (!stream->inference)
    return NULL;
  stream->ahead = td_ahead_new(stream->inference);
  stream->live = td_live_model_new(stream->inference);
  td_window_init(&stream->window, stream->inference, model, columns, given.window ? given.window : TD_DEFAULT_WINDOW);
  return g_steal_pointer(&stream);
}

static void free_held(const TdStream *stream, TdHeldRow *held) {
  if (!held)
    return;
  for (size_t output = 0; output < stream->output_count; output++)
    td_marginal_clear(&held->predictions[output]);
  g_free(held->predictions);
  g_free(held->error);
  g_free(held->note);
  g_free(held);
}

void td_stream_free(TdStream *stream) {
  if (!stream)
    return;
  stream->finished = true;
  td_subject_complete(stream->reports);
  td_observable_unref(stream->reports);
  td_live_model_free(stream->live);
  td_ahead_free(stream->ahead);
  td_inference_free(stream->inference);
  td_window_clear(&stream->window);
  while (stream->held.length)
    free_held(stream, g_queue_pop_head_link(&stream->held)->data);
  free_held(stream, stream->spare);
  for (size_t index = 0; index < stream->shown_count; index++)
    td_marginal_clear(&stream->posteriors[index]);
  g_free(stream->posteriors);
  g_clear_error(&stream->failure);
  g_strfreev(stream->outputs);
  g_strfreev(stream->shown);
  g_free(stream);
}

TdHeldRow *td_stream_hold(TdStream *stream) {
  TdHeldRow *held = g_steal_pointer(&stream->spare);
  if (!held) {
    held = g_malloc0(sizeof *held + stream->window.width * sizeof *held->cells);
    held->link.data = held;
    held->predictions = g_new0(TdPosterior, stream->output_count);
  }
  g_clear_pointer(&held->error, g_free);
  g_clear_pointer(&held->note, g_free);
  held->predicted = held->answered = false;
  g_queue_push_tail_link(&stream->held, &held->link);
  return held;
}

static bool read_marginals(TdStream *stream, GStrv names, size_t position, TdPosterior *copies, GError **error) {
  for (; *names; names++) {
    TdPosterior posterior;
    if (!td_inference_posterior_at(stream->inference, *names, position, &posterior, error))
      return false;
    td_marginal_copy(copies++, &posterior);
  }
  return true;
}

/* The evidence is NaN while a flat start is unresolved. Once it is a number, only a ruinous row can undo that. */
static bool read_evidence(TdStream *stream, GError **error) {
  double log_evidence;
  if (!td_inference_evidence(stream->inference, &log_evidence, error))
    return false;
  if (isinf(log_evidence) || (isnan(log_evidence) && !isnan(stream->log_evidence)))
    return td_fail(error, TD_ERROR_FAILED, "the row is impossible under the model, or too large to compute with");
  stream->log_evidence = log_evidence;
  return true;
}

/* A row that later rows could not use must not stay. If it has no outputs, and its report is due at once, it is
 * answered first. */
static bool may_stay(TdStream *stream, TdHeldRow *held, GError **error) {
  if (!stream->ahead || td_ahead_check(stream->ahead, held->position, error))
    return true;
  held->answered = stream->lag == 0 && stream->held.length == 1 && !stream->reporting &&
                   !td_window_has_output(&stream->window, held->cells) &&
                   read_marginals(stream, stream->shown, held->position, stream->posteriors, NULL);
  return false;
}

/* To predict a row, it goes in without its outputs, and gets them once they have been read there. */
static bool try_row(TdStream *stream, TdHeldRow *held, GError **error) {
  TdWindow *window = &stream->window;
  double log_evidence = stream->log_evidence;
  held->predicted = stream->predict && (stream->lag || td_observable_has_subscribers(stream->reports));
  for (size_t cell = 0; held->predicted && cell < window->width; cell++)
    window->scratch[cell] = window->is_output[cell] ? NAN : held->cells[cell];
  if (!td_inference_insert(stream->inference, held->predicted ? window->scratch : held->cells, &held->position, error))
    return false;
  if ((!held->predicted || (read_marginals(stream, stream->outputs, held->position, held->predictions, error) &&
                            td_inference_replace(stream->inference, held->position, held->cells, error))) &&
      read_evidence(stream, error) && may_stay(stream, held, error))
    return true;
  stream->log_evidence = log_evidence;
  td_inference_remove(stream->inference, held->position, NULL);
  return false;
}

/* Moves the held rows from `position` on, but for `except`. */
static void shift_held(TdStream *stream, const TdHeldRow *except, size_t position, int step) {
  for (GList *link = stream->held.head; link; link = link->next) {
    TdHeldRow *held = link->data;
    if (held != except && !held->error && held->position >= position)
      held->position += step;
  }
}

static void give_report(TdStream *stream, const TdHeldRow *held) {
  TdReport report = {.row = stream->rows - stream->held.length + 1, .error = held->answered ? NULL : held->error};
  g_autoptr(GError) error = NULL;
  if (!held->error && !read_marginals(stream, stream->shown, held->position, stream->posteriors, &error))
    report.error = error->message;
  if (!report.error)
    report = (TdReport){.row = report.row,
                        .cells = held->cells,
                        .note = held->note,
                        .predicted = {held->predicted ? stream->output_count : 0, (const char *const *)stream->outputs,
                                      held->predictions},
                        .posterior = {stream->shown_count, (const char *const *)stream->shown, stream->posteriors},
                        .log_evidence = stream->log_evidence,
                        .status = td_inference_status(stream->inference),
                        .dropped = held->error};
  td_observable_deliver(
      stream->reports,
      &(TdValue){.count = report.error ? 0 : stream->window.width, .values = report.cells, .report = &report});
}

static void drop_if_surplus(TdStream *stream, const TdHeldRow *held) {
  if (held->error || td_window_is_reading(&stream->window, held->cells) ||
      !td_window_is_surplus(&stream->window, held->position) ||
      !td_inference_remove(stream->inference, held->position, NULL))
    return;
  shift_held(stream, NULL, held->position, -1);
  td_live_model_removed(stream->live, held->position);
}

static void end(TdStream *stream, const GError *error) {
  stream->finished = true;
  if (error && !stream->failure)
    stream->failure = g_error_copy(error);
  td_live_model_end(stream->live, error);
  td_observable_end(stream->reports, error);
}

/* The row before the window stays too, so that a late row can still go right after it. */
static void fold(TdStream *stream) {
  if (stream->window.start <= stream->next_fold)
    return;
  stream->next_fold = stream->window.start + MAX(FOLD_EVERY, stream->held.length / 16);
  size_t first_needed = stream->window.start - 1;
  for (GList *link = stream->held.head; link; link = link->next) {
    const TdHeldRow *held = link->data;
    first_needed = held->error ? first_needed : MIN(first_needed, held->position);
  }
  g_autoptr(GError) error = NULL;
  if (!td_inference_fold(stream->inference, first_needed, &error))
    end(stream, error);
}

/* A row stays held during its callbacks, so that its position follows any rows that they push. */
static void report_due(TdStream *stream) {
  if (stream->reporting)
    return;
  stream->reporting = true;
  while (stream->held.length > (stream->finished ? 0 : stream->lag)) {
    TdHeldRow *held = stream->held.head->data;
    if (td_observable_has_subscribers(stream->reports))
      give_report(stream, held);
    g_queue_pop_head_link(&stream->held);
    drop_if_surplus(stream, held);
    free_held(stream, stream->spare);
    stream->spare = held;
  }
  stream->reporting = false;
  if (stream->finished)
    end(stream, NULL);
  else
    fold(stream);
}

bool td_stream_push(TdStream *stream, const double *row, const char *note, GError **error) {
  if (stream->finished)
    return td_fail(error, TD_ERROR_USAGE, "the stream has ended");
  stream->rows++;
  TdHeldRow *held = td_stream_hold(stream);
  memcpy(held->cells, row, stream->window.width * sizeof *row);
  GError *cause = NULL;
  bool taken = td_window_admits(&stream->window, row, &cause) && try_row(stream, held, &cause);
  if (taken) {
    held->note = g_strdup(note);
    if (held->position + 1 < td_inference_rows(stream->inference))
      shift_held(stream, held, held->position, 1);
    if (td_window_is_reading(&stream->window, row))
      td_window_advance(&stream->window);
    td_live_model_inserted(stream->live, held->position);
  } else {
    held->error = g_strdup(cause->message);
    taken = held->answered;
    held->note = taken ? g_strdup(note) : NULL;
    g_propagate_error(taken ? NULL : error, cause);
  }
  report_due(stream);
  return taken;
}

void td_stream_refuse(TdStream *stream, const char *why) {
  if (stream->finished)
    return;
  stream->rows++;
  td_stream_hold(stream)->error = g_strdup(why);
  report_due(stream);
}

void td_stream_finish(TdStream *stream) {
  stream->finished = true;
  report_due(stream);
}

static void on_row(const TdValue *value, void *user) {
  TdStream *stream = user;
  g_autoptr(GError) error = NULL;
  if (td_value_check_row(value, stream->inference, &error))
    td_stream_push(stream, value->values, NULL, NULL);
  else
    td_stream_refuse(stream, error->message);
}

static void on_error(const GError *error, void *user) {
  end(user, error);
}

static void on_complete(void *user) {
  td_stream_finish(user);
}

static void on_begin_batch(void *user) {
  td_live_model_begin_batch(((TdStream *)user)->live);
}

static void on_end_batch(void *user) {
  td_live_model_end_batch(((TdStream *)user)->live);
}

TdSubscription *td_stream_follow(TdStream *stream, TdObservable *rows) {
  return td_observable_subscribe(rows, &(TdObserver){on_row, on_error, on_complete, on_begin_batch, on_end_batch},
                                 stream);
}

TdObservable *td_stream_reports(TdStream *stream) {
  return td_observable_ref(stream->reports);
}

TdObservable *td_stream_marginal(TdStream *stream, const char *name) {
  return td_live_model_marginal(stream->live, name, TD_EDITED_ROW);
}

TdObservable *td_stream_evidence(TdStream *stream) {
  return td_live_model_evidence(stream->live);
}

size_t td_stream_rows(const TdStream *stream) {
  return stream->rows;
}
