#include "cli/study.h"

#include <math.h>
#include <stdio.h>

typedef struct {
  char *database;
  char *trial;
  char *failure;
  gboolean replace;
  gboolean cancel;
  char **missing;
  char **types;
} Options;

static void clear_options(Options *options) {
  g_free(options->database);
  g_free(options->trial);
  g_free(options->failure);
  g_strfreev(options->missing);
  g_strfreev(options->types);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, clear_options)

static bool tell_sheet(TdStudy *study, const char *path, const Options *options, GError **error) {
  TdSheetOptions reading = {options->replace, options->cancel, (const char *const *)options->missing,
                            (const char *const *)options->types};
  TdSheetSummary told;
  if (!td_study_tell_sheet(study, path, &reading, &told, error))
    return false;
  size_t stored = told.added + told.changed;
  fprintf(stderr, "%s %zu trial%s", options->cancel ? "Cancelled" : "Stored the results of", stored, plural(stored));
  if (told.repeated)
    fprintf(stderr, "; %zu had been told before", told.repeated);
  if (told.blank)
    fprintf(stderr, "; %zu row%s blank", told.blank, told.blank == 1 ? " is" : "s are");
  fputs(".\n", stderr);
  return true;
}

static bool tell_one(const Cli *cli, TdStudy *study, const Options *options, GError **error) {
  const TdSpace *space = td_study_space(study);
  guint64 number = 0;
  if (options->trial && !g_ascii_string_to_unsigned(options->trial, 10, 1, G_MAXINT, &number, NULL))
    return td_fail(error, TD_ERROR_USAGE, "--trial must be a whole number from 1");
  g_autofree double *point = g_new(double, space->input_count + space->cell_count);
  double *outputs = point + space->input_count;
  for (size_t index = 0; index < space->input_count + space->cell_count; index++)
    point[index] = NAN;
  for (int index = 1; index < cli->count; index++)
    if (!td_space_assign(space, cli->arguments[index], point, outputs, error))
      return false;
  TdResult result = {.trial = number,
                     .point = point,
                     .outputs = outputs,
                     .failure = options->failure,
                     .cancel = options->cancel,
                     .replace = options->replace};
  const TdTrial *trial = NULL;
  if (!td_study_tell(study, 1, &result, &trial, error))
    return false;
  fprintf(stderr, "Trial %zu is %s.\n", trial->number, td_trial_state_name(trial->state));
  return true;
}

static bool run(Cli *cli, GError **error) {
  g_auto(Options) options = {0};
  const GOptionEntry entries[] = {
      OPTION_TEXT("trial", &options.trial, "N", "The trial that the values belong to (default: a new one)"),
      OPTION_TEXT("failed", &options.failure, "REASON", "Say that the trial gave no result"),
      OPTION_FLAG("replace", &options.replace, "Correct what was told before"),
      OPTION_FLAG("cancel", &options.cancel, "Withdraw the trial, or all those of the file"),
      OPTION_TEXTS("missing", &options.missing, "TEXT", "Another mark of a missing cell"),
      OPTION_TEXTS("type", &options.types, "COLUMN=TYPE", "Settle a column's spelling, such as decimal-comma"),
      OPTION_DATABASE(&options.database),
      G_OPTION_ENTRY_NULL};
  if (!cli_parse(cli, entries, 1, G_MAXINT, error))
    return false;
  if (cli->count == 1 && !(options.trial && (options.failure || options.cancel)))
    return td_fail(error, TD_ERROR_USAGE, "there is nothing to tell: give a CSV file, or --trial N and NAME=VALUE");
  bool sheet = cli->count == 2 && !options.trial && !options.failure &&
               (!strchr(cli->arguments[1], '=') || g_file_test(cli->arguments[1], G_FILE_TEST_EXISTS));
  g_autoptr(TdStudy) study = cli_open_study(cli, options.database, error);
  bool told =
      study && (sheet ? tell_sheet(study, cli->arguments[1], &options, error) : tell_one(cli, study, &options, error));
  cli_stage_done(cli, STAGE_WRITE);
  return told;
}

const Command tell_command = {"tell", "STUDY FILE | STUDY [--trial N] NAME=VALUE...", "Store the results of trials",
                              "tidings ask reaction.study --count 5 > batch.csv\n"
                              "  tidings tell reaction.study batch.csv\n"
                              "  tidings tell reaction.study --trial 1 yield=81.2 purity=0.93",
                              run};
