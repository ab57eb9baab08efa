/* Runs one command to its end, on the calling thread. */
#pragma once

#include <tidings/error.h>

typedef struct {
  char **arguments;  /* Ends with NULL. There is no shell. */
  const char *input; /* All of its standard input. */
  double timeout;    /* Seconds; 0 is none. */
  const gint *stop;  /* Read atomically. */
} TdProcess;

typedef struct {
  bool stopped;
  char *failure;   /* Such as "exit status 3", or NULL. */
  char *last_line; /* Of its standard output, blank lines aside. */
  char *errors;    /* The end of its standard error, as UTF-8. */
} TdProcessEnd;

void td_process_end_clear(TdProcessEnd *end);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TdProcessEnd, td_process_end_clear)

/* The command has its own process group, which a timeout or a stop ends whole. Fails only if it cannot be started. */
bool td_process_run(const TdProcess *process, TdProcessEnd *end, GError **error);
