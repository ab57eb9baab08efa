#include "cli/problem.h"
#include "cli/study.h"

#include <stdio.h>

/* With real data, one pass also finds the faults that lie in values, such as a covariance that is not one. */
static bool check_model(Problem *problem, Cli *cli, GError **error) {
  if (!problem_load(problem, cli, cli->arguments[0], error) || !problem_show(problem, false, error) ||
      (cli->count == 2 && !problem_read(problem, cli, cli->arguments[1], (TdDatasetOptions){0}, error)) ||
      !problem_plan(problem, cli, error))
    return false;
  bool made_up = !problem->dataset && td_model_data_count(problem->model) > 0;
  double log_evidence;
  if (!made_up && !td_inference_evidence(problem->inference, &log_evidence, error))
    return false;
  cli_stage_done(cli, STAGE_INFER);
  g_autofree char *plan = td_inference_explain(problem->inference);
  printf("%s: no faults found%s.\n%s\n", cli->arguments[0],
         made_up ? ", with made-up rows standing in for the data" : "", g_strchomp(plan));
  return true;
}

static bool check_study(Cli *cli, const char *database, GError **error) {
  g_autoptr(TdStudy) study = cli_open_study(cli, database, error);
  if (!study || !td_study_check(study, error))
    return false;
  g_autofree char *description = td_study_describe(study);
  size_t count = td_study_trial_count(study);
  printf("%s: no faults found. It has %zu trial%s.\n%s", cli->arguments[0], count, plural(count), description);
  return true;
}

static bool check_experiment(Cli *cli, GError **error) {
  g_autoptr(TdExperiment) experiment = td_experiment_load(cli->host, cli->arguments[0], error);
  if (!experiment || !td_experiment_check(experiment, error))
    return false;
  g_autofree char *description = td_experiment_describe(experiment);
  printf("%s: no faults found in one step of each arm.\n%s", cli->arguments[0], description);
  return true;
}

static bool is_experiment(const char *name) {
  g_autofree char *path = td_shipped_path(name, ".experiment", NULL);
  return g_str_has_suffix(path ? path : name, ".experiment");
}

static bool run(Cli *cli, GError **error) {
  g_auto(Problem) problem = {0};
  g_autofree char *database = NULL;
  const GOptionEntry options[] = {PROBLEM_OPTIONS(problem), SHOW_OPTIONS(problem), OPTION_DATABASE(&database),
                                  G_OPTION_ENTRY_NULL};
  if (!cli_parse(cli, options, 1, 2, error))
    return false;
  bool study = g_str_has_suffix(cli->arguments[0], ".study");
  if (!study && !is_experiment(cli->arguments[0]))
    return check_model(&problem, cli, error);
  if (cli->count > 1)
    return td_fail(error, TD_ERROR_USAGE, "only a model takes a data file");
  return study ? check_study(cli, database, error) : check_experiment(cli, error);
}

const Command check_command = {"check", "FILE [DATA]",
                               "Check a model, a study or an experiment, and say how it would be run",
                               "tidings check lmc\n  tidings check reaction.study\n  tidings check partial-obs", run};
