/* What the commands on studies share. */
#pragma once

#include "cli/cli.h"

#define OPTION_DATABASE(target)                                                                                        \
  OPTION_TEXT("db", target, "FILE", "Where the trials are kept (default: beside the study; :memory: keeps nothing)")

/* Loads the study that is the first argument, and its trials. */
TdStudy *cli_open_study(Cli *cli, const char *database, GError **error);

/* Prints trials as CSV, by td_study_write_batch or td_study_write_trials. */
typedef void (*TrialWriter)(const TdStudy *study, size_t count, const TdTrial *const *trials, TdWriter *writer);
bool cli_print_trials(Cli *cli, const TdStudy *study, TrialWriter write, size_t count, const TdTrial *const *trials,
                      GError **error);

/* With no best trial, prints the header alone, and a note. */
bool cli_print_best(Cli *cli, const TdStudy *study, GError **error);

/* "s" unless there is one. */
static inline const char *plural(size_t count) {
  return count == 1 ? "" : "s";
}
