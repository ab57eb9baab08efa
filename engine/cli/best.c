#include "cli/study.h"

static bool run(Cli *cli, GError **error) {
  g_autofree char *database = NULL;
  const GOptionEntry options[] = {OPTION_DATABASE(&database), G_OPTION_ENTRY_NULL};
  g_autoptr(TdStudy) study = cli_parse(cli, options, 1, 1, error) ? cli_open_study(cli, database, error) : NULL;
  return study && cli_print_best(cli, study, error);
}

const Command best_command = {"best", "STUDY", "Print the best trial that meets every requirement",
                              "tidings best reaction.study", run};
