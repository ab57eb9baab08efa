/* The ways in which trials come and go: spreadsheets, JSON lines, and a loop that runs them. */
#pragma once

#include <signal.h>
#include <tidings/study.h>
#include <tidings/writer.h>

/* The most trials that one `ask` may make. */
#define TD_MOST_BATCH 10000

/* ---- Spreadsheets ---- */

/* CSV of `trial`, the inputs and the outputs, to be filled in and told. */
TD_API void td_study_write_batch(const TdStudy *study, size_t count, const TdTrial *const *trials, TdWriter *writer);
/* CSV of all that is known of the trials. */
TD_API void td_study_write_trials(const TdStudy *study, size_t count, const TdTrial *const *trials, TdWriter *writer);

typedef struct {
  bool replace;               /* As in TdResult. */
  bool cancel;                /* Withdraws the trial of every row. */
  const char *const *missing; /* As in TdTableOptions. */
  const char *const *types;
} TdSheetOptions;

/* How many rows did what. */
typedef struct {
  size_t added;
  size_t changed;
  size_t repeated;
  size_t blank;
} TdSheetSummary;

/* Tells a CSV file's rows, all or none. "-" is standard input. `options` may be NULL. */
TD_API bool td_study_tell_sheet(TdStudy *study, const char *path, const TdSheetOptions *options,
                                TdSheetSummary *summary, GError **error);

/* Reads NAME=VALUE into a point or into outputs. NAME is an input, an output cell, or a vector output, whose values
 * are separated by commas. */
TD_API bool td_space_assign(const TdSpace *space, const char *assignment, double *point, double *outputs,
                            GError **error);

/* ---- JSON lines ---- */

#define TD_MOST_REQUEST_BYTES 16000000

/* Writes the one line that answers a request of `serve`. Returns false if that is an error. */
TD_API bool td_study_answer(TdStudy *study, const char *request, size_t length, TdWriter *answer);

/* ---- The whole loop ---- */

typedef struct {
  /* What runs a trial: a command, which ends with NULL; or the name of a plugin's objective; or, with neither, the
   * formulas of the study's outputs. */
  const char *const *command;
  const char *objective;
  size_t trials;                     /* The study's total of done trials to reach. */
  size_t jobs;                       /* Trials at once. 0 is 1. */
  double timeout;                    /* Seconds for each command. 0 is none. */
  size_t most_failures;              /* In a row. 0 is 10. */
  const volatile sig_atomic_t *stop; /* Optional. Once it is set, commands are ended and their trials stay pending. */
  /* Optional. Called on the calling thread when a trial's result has been stored. */
  void (*progress)(const TdStudy *study, const TdTrial *trial, void *user);
  void *user;
} TdLoop;

typedef enum { TD_LOOP_FINISHED, TD_LOOP_EXHAUSTED, TD_LOOP_STOPPED } TdLoopEnd;

/* Asks, runs and tells until the loop ends. Trials that an earlier loop left unfinished are run first. */
TD_API bool td_study_optimize(TdStudy *study, const TdLoop *loop, TdLoopEnd *end, GError **error);
