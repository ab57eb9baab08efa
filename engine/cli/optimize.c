#include "cli/study.h"

#include <math.h>
#include <stdio.h>
#include <sys/resource.h>

#define MOST_JOBS 4096

static volatile sig_atomic_t interrupted;

static void interrupt(G_GNUC_UNUSED int number) {
  interrupted = true;
}

/* A second signal ends the program at once. One that is ignored, as under nohup, stays so. */
static void catch_signal(int number) {
  struct sigaction former;
  sigaction(number, NULL, &former);
  if (former.sa_handler != SIG_IGN || number == SIGINT)
    sigaction(number, &(struct sigaction){.sa_handler = interrupt, .sa_flags = SA_RESTART | SA_RESETHAND}, NULL);
}

/* Each running command has two pipes, and more while it starts. */
static void allow_descriptors(int jobs) {
  struct rlimit limit;
  rlim_t needed = 8 * (rlim_t)jobs + 64;
  if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < needed)
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){MIN(needed, limit.rlim_max), limit.rlim_max});
}

static size_t count_done(const TdStudy *study) {
  size_t count = 0;
  for (size_t number = 1; number <= td_study_trial_count(study); number++)
    count += td_study_trial(study, number)->state == TD_TRIAL_DONE;
  return count;
}

static void show_progress(const TdStudy *study, const TdTrial *trial, void *user) {
  g_autoptr(GString) line = g_string_new(NULL);
  g_string_printf(line, "[%zu/%d] trial %zu", count_done(study), *(const int *)user, trial->number);
  const TdTrial *best = td_study_best(study);
  if (trial->state == TD_TRIAL_FAILED)
    g_string_append_printf(line, " failed: %s", trial->reason);
  else if (trial->state != TD_TRIAL_DONE)
    g_string_append_printf(line, " was %s", td_trial_state_name(trial->state));
  else if (isnan(trial->objective))
    g_string_append(line, ": the objective cannot be computed");
  else
    g_string_append_printf(line, ": %.8g%s", trial->objective, trial->feasible ? "" : ", but a requirement is not met");
  if (best == trial)
    g_string_append(line, ", the best so far");
  else if (best && trial->state == TD_TRIAL_DONE)
    g_string_append_printf(line, " (best: %.8g)", best->objective);
  fprintf(stderr, "%s\n", line->str);
}

/* Takes what follows `--` away from the options. */
static const char *const *split_command(Cli *cli) {
  for (int index = 1; index < cli->count; index++) {
    if (g_str_equal(cli->arguments[index], "--")) {
      cli->count = index;
      return (const char *const *)cli->arguments + index + 1;
    }
  }
  return NULL;
}

static bool optimize(Cli *cli, const char *database, const TdLoop *loop, GError **error) {
  g_autoptr(TdStudy) study = cli_open_study(cli, database, error);
  if (!study)
    return false;
  catch_signal(SIGINT);
  catch_signal(SIGTERM);
  catch_signal(SIGHUP);
  allow_descriptors((int)loop->jobs);
  TdLoopEnd end = TD_LOOP_FINISHED;
  if (!td_study_optimize(study, loop, &end, error))
    return false;
  cli_stage_done(cli, STAGE_FIT);
  size_t done = count_done(study);
  if (end == TD_LOOP_STOPPED)
    fprintf(stderr, "Interrupted, with %zu of %zu trials done. The same command resumes.\n", done, loop->trials);
  else if (end == TD_LOOP_EXHAUSTED)
    fprintf(stderr, "The space is exhausted, with %zu trial%s done.\n", done, plural(done));
  return cli_print_best(cli, study, error) && end != TD_LOOP_STOPPED;
}

static bool run(Cli *cli, GError **error) {
  g_autofree char *database = NULL;
  g_autofree char *objective = NULL;
  int trials = 0;
  int jobs = 1;
  int failures = 10;
  double timeout = INFINITY;
  gboolean quiet = false;
  const GOptionEntry options[] = {
      {"trials", 0, 0, G_OPTION_ARG_INT, &trials, "Run until the study has N done trials in all", "N"},
      {"jobs", 0, 0, G_OPTION_ARG_INT, &jobs, "Run J trials at once (default: 1)", "J"},
      {"timeout", 0, 0, G_OPTION_ARG_DOUBLE, &timeout, "Fail a trial whose command takes longer", "SECONDS"},
      {"max-failures", 0, 0, G_OPTION_ARG_INT, &failures, "Stop after N failures in a row (default: 10)", "N"},
      OPTION_TEXT("objective", &objective, "NAME", "Run a plugin's objective in place of a command"),
      OPTION_FLAG("quiet", &quiet, "Show no progress"),
      OPTION_DATABASE(&database),
      G_OPTION_ENTRY_NULL};
  const char *const *command = split_command(cli);
  if (!cli_parse(cli, options, 1, 1, error))
    return false;
  if (trials < 1)
    return td_fail(error, TD_ERROR_USAGE, "give --trials N, the number of done trials to reach");
  if (jobs < 1 || jobs > MOST_JOBS)
    return td_fail(error, TD_ERROR_USAGE, "--jobs must be from 1 to %d", MOST_JOBS);
  if (failures < 1 || !(timeout > 0))
    return td_fail(error, TD_ERROR_USAGE, "%s must be above 0", failures < 1 ? "--max-failures" : "--timeout");
  TdLoop loop = {.command = command,
                 .objective = objective,
                 .trials = trials,
                 .jobs = jobs,
                 .timeout = isinf(timeout) ? 0 : timeout,
                 .most_failures = failures,
                 .stop = &interrupted,
                 .progress = quiet ? NULL : show_progress,
                 .user = &trials};
  return optimize(cli, database, &loop, error);
}

const Command optimize_command = {
    "optimize", "STUDY --trials N [-- COMMAND...]", "Run the whole optimisation loop",
    "tidings optimize spill.study --trials 15 --objective spill\n"
    "  printf 'input x in -5..5\\noutput y\\nminimize y\\n' > bowl.study\n"
    "  tidings optimize bowl.study --trials 12 --jobs 2 -- awk -v x={x} 'BEGIN { print (x - 1)^2 }'",
    run};
