/* The inside of a stream. */
#pragma once

#include "inference/ahead.h"
#include "stream/window.h"

#include <tidings/stream.h>

/* A row whose report has not been given. */
typedef struct {
  GList link;
  size_t position;
  char *error;   /* If it is set, the row is not in the inference. */
  bool answered; /* In spite of that: the stream's posteriors are this row's. */
  char *note;
  bool predicted;
  TdPosterior *predictions; /* [output] */
  double cells[];
} TdHeldRow;

struct TdStream {
  TdInference *inference;
  TdAhead *ahead; /* May be NULL. */
  TdLiveModel *live;
  TdObservable *reports;
  TdWindow window;
  size_t lag;
  bool predict;
  GStrv outputs;
  size_t output_count;
  GStrv shown;
  size_t shown_count;
  TdPosterior *posteriors; /* [shown], for the report in hand. */
  double log_evidence;     /* As last read. */
  size_t rows;
  GQueue held;      /* The latest rows, in the order of arrival. */
  TdHeldRow *spare; /* Saves an allocation for each row. */
  size_t next_fold; /* The start of the window at which to fold again. */
  bool reporting;
  bool finished;
  GError *failure; /* What ended it, if not the end of its rows. */
};

/* Fails for a model that has no rows. */
bool td_stream_check_model(const TdModel *model, GError **error);

/* Adds an empty entry to the held rows. */
TdHeldRow *td_stream_hold(TdStream *stream);
