#include "cli/study.h"

#include <stdio.h>

static size_t count_pending(const TdStudy *study) {
  size_t count = 0;
  for (size_t number = 1; number <= td_study_trial_count(study); number++)
    count += td_study_trial(study, number)->state == TD_TRIAL_PENDING;
  return count;
}

static bool run(Cli *cli, GError **error) {
  g_autofree char *database = NULL;
  g_autofree char *plot = NULL;
  int count = 1;
  const GOptionEntry options[] = {
      {"count", 0, 0, G_OPTION_ARG_INT, &count, "How many trials (default: 1)", "N"},
      OPTION_TEXT("plot", &plot, "FILE", "Also draw why the first was chosen, as PNG, SVG or PDF"),
      OPTION_DATABASE(&database),
      G_OPTION_ENTRY_NULL};
  if (!cli_parse(cli, options, 1, 1, error) || !cli_check_picture(plot, error))
    return false;
  if (count < 1 || count > TD_MOST_BATCH)
    return td_fail(error, TD_ERROR_USAGE, "--count must be from 1 to %d", TD_MOST_BATCH);
  g_autoptr(TdStudy) study = cli_open_study(cli, database, error);
  g_autofree const TdTrial **trials = g_new(const TdTrial *, count);
  size_t made = 0;
  if (!study || !td_study_ask(study, count, trials, &made, error))
    return false;
  cli_stage_done(cli, STAGE_FIT);
  size_t earlier = count_pending(study) - made;
  if (earlier > 0)
    fprintf(stderr, "Still pending from before: %zu trial%s. 'tidings trials %s --pending' prints %s again.\n", earlier,
            plural(earlier), cli->arguments[0], earlier == 1 ? "it" : "them");
  if (made < (size_t)count)
    fputs("The space is exhausted: every allowed point has been tried, or is pending.\n", stderr);
  return cli_print_trials(cli, study, td_study_write_batch, made, trials, error) &&
         (!plot || made == 0 || cli_save_plot(cli, td_plot_step(study, trials[0]->point, error), plot, error));
}

const Command ask_command = {"ask", "STUDY", "Suggest the next trials, as a sheet to fill in",
                             "tidings ask reaction.study --count 5 > batch.csv", run};
