#include "cli/study.h"

#include <stdio.h>

TdStudy *cli_open_study(Cli *cli, const char *database, GError **error) {
  g_autoptr(TdStudy) study = td_study_load(cli->host, cli->arguments[0], error);
  cli_stage_done(cli, STAGE_COMPILE);
  if (!study || !td_study_store(study, database, error))
    return NULL;
  cli_stage_done(cli, STAGE_READ);
  return g_steal_pointer(&study);
}

bool cli_print_trials(Cli *cli, const TdStudy *study, TrialWriter write, size_t count, const TdTrial *const *trials,
                      GError **error) {
  g_autoptr(TdWriter) writer = td_writer_new_stdout();
  write(study, count, trials, writer);
  bool written = td_writer_finish(writer, error);
  cli_stage_done(cli, STAGE_WRITE);
  return written;
}

bool cli_print_best(Cli *cli, const TdStudy *study, GError **error) {
  const TdTrial *best = td_study_best(study);
  if (!best)
    fputs("There is no best trial yet: none has an objective and meets every requirement.\n", stderr);
  return cli_print_trials(cli, study, td_study_write_trials, best != NULL, &best, error);
}
