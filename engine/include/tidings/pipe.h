/* A stream between text and text: CSV or JSON Lines in, a line for each row out, and a state file for restarts.
 * This is all of `tidings stream`. */
#pragma once

#include <tidings/stream.h>
#include <tidings/writer.h>

typedef struct {
  const char *name;           /* Stands for the input in errors. NULL: standard input. */
  bool json_input;            /* JSON Lines, and not CSV. */
  const char *const *binds;   /* As for td_layout_new. */
  const char *const *missing; /* As in TdTableOptions. */
  const char *const *types;
  TdStreamOptions stream;
  TdWriter *output; /* Or NULL. It is flushed after each feed. */
  bool csv_output;  /* CSV, and not JSON Lines. A refused row then has no line. */
  /* A file to resume from and to keep up to date, or NULL. A row is in it before its line is written. */
  const char *state;
  /* Optional. The stream is made when the first line has told the columns; subscribe to it here. */
  void (*opened)(TdStream *stream, void *user);
  void *user;
} TdPipeOptions;

typedef struct TdPipe TdPipe;

/* The setup, and what the options point to, must outlive the pipe. */
TD_API TdPipe *td_pipe_new(TdModel *model, TdSetup *setup, const TdPipeOptions *options, GError **error);
TD_API void td_pipe_free(TdPipe *pipe);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TdPipe, td_pipe_free)

/* The bytes may stop anywhere. A bad row is reported and is no failure. After a failure the pipe may only be asked for
 * its counts, and freed. */
TD_API bool td_pipe_feed(TdPipe *pipe, const void *bytes, size_t length, GError **error);
/* Ends the input: takes a last line that has no line end, writes the lines that are held back, and saves. */
TD_API bool td_pipe_end(TdPipe *pipe, GError **error);
/* Ends before the input has. An unfinished line is dropped, and lines that are held back stay in the state, if there
 * is one, for the next run to write. */
TD_API bool td_pipe_stop(TdPipe *pipe, GError **error);

typedef struct {
  size_t resumed; /* The rows that the state held at the start. */
  size_t rows;    /* All so far, with those. With a state, the rows that it holds. */
  size_t refused; /* Since the start. */
} TdPipeCounts;

TD_API TdPipeCounts td_pipe_counts(const TdPipe *pipe);

/* A source for a GLib main loop, which feeds the pipe from a file descriptor and ends it with the file.
 * Then, or after a failure, it calls `done` and removes itself. It does not close the descriptor. */
typedef void (*TdPipeDone)(const GError *error, void *user);
TD_API GSource *td_pipe_source_new(TdPipe *pipe, int descriptor, TdPipeDone done, void *user);
