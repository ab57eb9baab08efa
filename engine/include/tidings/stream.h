/* A model run on rows as they come, in bounded memory. Each row gets one report, in the order of arrival.
 * A row is as in live.h. One without outputs is a query: it takes its place, but does not count towards the window. */
#pragma once

#include <tidings/live_model.h>

#define TD_DEFAULT_WINDOW 10000

typedef struct {
  const char *const *shown; /* Variables that the setup shows, for the reports; ends with NULL. May be NULL. */
  bool predict;             /* Also report what was expected of each row's outputs, at the cost of another read. */
  size_t lag;               /* A row's report waits for this many more rows. */
  size_t window;            /* A late row may have this many rows with outputs after it. 0: the default. */
} TdStreamOptions;

typedef struct {
  size_t count;
  const char *const *names;
  const TdPosterior *posteriors; /* As from td_inference_posterior_at. */
} TdMarginals;

struct TdReport {
  size_t row;        /* From 1, counting refused rows too. */
  const char *error; /* Why the row was refused, or NULL. If it is set, the rest is empty. */
  const double *cells;
  const char *note;
  TdMarginals predicted; /* The outputs, given the rows that came before. */
  /* These are given all the rows that have come when the report is made. */
  TdMarginals posterior;
  double log_evidence;
  TdStatus status;
  const char *dropped; /* Why a row without outputs was taken out again once it was answered, or NULL. */
};

typedef struct TdStream TdStream;

/* `setup` is the model's, with no data; it is not needed afterwards. `widths` has the number of columns of each data
 * variable. If it is NULL, a variable whose size is not declared has one column. `options` may be NULL. */
TD_API TdStream *td_stream_new(TdModel *model, TdSetup *setup, const size_t *widths, const TdStreamOptions *options,
                               GError **error);
/* Not from a callback. */
TD_API void td_stream_free(TdStream *stream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TdStream, td_stream_free)

/* Adds a row, and gives the reports that are due. `note` may be NULL, and comes back in the report.
 * A row that is too late, or that the model cannot use now or in later rows, changes no answer: its report has the
 * error that this sets. */
TD_API bool td_stream_push(TdStream *stream, const double *row, const char *note, GError **error);
/* Counts a row that could not be read, and reports it in its turn. */
TD_API void td_stream_refuse(TdStream *stream, const char *why);
/* Gives the reports that are still held back, and completes the observables. */
TD_API void td_stream_finish(TdStream *stream);

/* Pushes each value of `rows`, and finishes or fails with it. Its batches hold for the marginals and the evidence.
 * Free the subscription before the stream. */
TD_API TdSubscription *td_stream_follow(TdStream *stream, TdObservable *rows);

/* These return a new reference. The last two are as for a live model at TD_EDITED_ROW, and do not lag. */
TD_API TdObservable *td_stream_reports(TdStream *stream);
TD_API TdObservable *td_stream_marginal(TdStream *stream, const char *name);
TD_API TdObservable *td_stream_evidence(TdStream *stream);

/* The rows that have come, refused ones included. */
TD_API size_t td_stream_rows(const TdStream *stream);

/* The window, the folded message and the reports that are held back, in a versioned format. */
TD_API GBytes *td_stream_save(TdStream *stream, GError **error);
/* Restores into a stream that has had no rows, and keeps its options. Refuses the state of another model, or of other
 * settings. After a failure the stream may only be freed. */
TD_API bool td_stream_restore(TdStream *stream, GBytes *state, GError **error);
