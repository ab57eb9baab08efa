#include "cli/study.h"

static bool run(Cli *cli, GError **error) {
  g_autofree char *database = NULL;
  gboolean pending = false;
  const GOptionEntry options[] = {OPTION_FLAG("pending", &pending, "Only the pending trials, as a sheet to fill in"),
                                  OPTION_DATABASE(&database), G_OPTION_ENTRY_NULL};
  g_autoptr(TdStudy) study = cli_parse(cli, options, 1, 1, error) ? cli_open_study(cli, database, error) : NULL;
  if (!study)
    return false;
  g_autofree const TdTrial **trials = g_new(const TdTrial *, td_study_trial_count(study));
  size_t count = 0;
  for (size_t number = 1; number <= td_study_trial_count(study); number++)
    if (!pending || td_study_trial(study, number)->state == TD_TRIAL_PENDING)
      trials[count++] = td_study_trial(study, number);
  return cli_print_trials(cli, study, pending ? td_study_write_batch : td_study_write_trials, count, trials, error);
}

const Command trials_command = {"trials", "STUDY", "Print a study's trials as CSV",
                                "tidings trials reaction.study > trials.csv", run};
