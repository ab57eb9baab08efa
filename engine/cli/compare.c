#include "cli/cli.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

typedef struct {
  char *folder;
  char *pictures;
  char **arms;
  gint64 seeds;
  gint64 steps;
  TdPictureFormat format;
  bool terminal;
  gint64 start;
  gint64 last_shown;
} Compare;

static void compare_clear(Compare *compare) {
  g_free(compare->folder);
  g_free(compare->pictures);
  g_strfreev(compare->arms);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Compare, compare_clear)

static bool parse(Compare *compare, Cli *cli, GError **error) {
  compare->seeds = compare->steps = G_MININT64;
  const GOptionEntry options[] = {
      {"output", 'o', 0, G_OPTION_ARG_FILENAME, &compare->folder, "Write the results and their pictures here", "DIR"},
      {"seeds", 0, 0, G_OPTION_ARG_INT64, &compare->seeds, "Run this many seeds", "N"},
      {"steps", 0, 0, G_OPTION_ARG_INT64, &compare->steps, "Take this many steps after the first trials", "N"},
      OPTION_TEXTS("arm", &compare->arms, "NAME", "Run only this arm; may be repeated"),
      OPTION_TEXT("pictures", &compare->pictures, "FORMAT", "png (the default), svg or pdf"),
      G_OPTION_ENTRY_NULL};
  if (!cli_parse(cli, options, 1, 1, error))
    return false;
  if ((compare->seeds < 1 && compare->seeds != G_MININT64) || (compare->steps < 1 && compare->steps != G_MININT64))
    return td_fail(error, TD_ERROR_USAGE, "--seeds and --steps must be at least 1");
  g_autofree char *extension = g_strconcat(".", compare->pictures ? compare->pictures : "png", NULL);
  return td_picture_format(extension, &compare->format, NULL) ||
         td_fail(error, TD_ERROR_USAGE, "--pictures is png, svg or pdf, not '%s'", compare->pictures);
}

/* Finds out before the runs, and not after them, that the results cannot be kept. */
static bool make_folder(const char *folder, GError **error) {
  return !folder || (g_mkdir_with_parents(folder, 0777) == 0 && access(folder, W_OK) == 0) ||
         td_fail(error, TD_ERROR_FAILED, "cannot write in the folder %s: %s", folder, g_strerror(errno));
}

/* On a terminal one line is rewritten; a log gets a line now and then. */
static void show_progress(size_t done, size_t total, void *user) {
  Compare *compare = user;
  gint64 now = g_get_monotonic_time();
  if (now - compare->last_shown < (compare->terminal ? G_USEC_PER_SEC / 10 : 10 * G_USEC_PER_SEC))
    return;
  compare->last_shown = now;
  fprintf(stderr, "%sstep %zu of %zu (%zu%%), after %.0f s%s", compare->terminal ? "\r" : "", done, total,
          100 * done / total, (double)(now - compare->start) / G_USEC_PER_SEC, compare->terminal ? "\033[K" : "\n");
}

static bool write_results(const Compare *compare, const TdComparison *comparison, GError **error) {
  g_autoptr(TdWriter) writer = td_writer_new_stdout();
  td_comparison_write_table(comparison, writer);
  return (!compare->folder || td_comparison_save(comparison, compare->folder, compare->format, error)) &&
         td_writer_finish(writer, error);
}

static bool run(Cli *cli, GError **error) {
  g_auto(Compare) compare = {0};
  if (!parse(&compare, cli, error))
    return false;
  g_autoptr(TdExperiment) experiment = td_experiment_load(cli->host, cli->arguments[0], error);
  if (!experiment || !make_folder(compare.folder, error))
    return false;
  cli_stage_done(cli, STAGE_COMPILE);
  compare.terminal = isatty(STDERR_FILENO);
  compare.start = compare.last_shown = g_get_monotonic_time();
  const TdCompareOptions options = {MAX(compare.seeds, 0), MAX(compare.steps, 0), (const char *const *)compare.arms,
                                    show_progress, &compare};
  g_autoptr(TdComparison) comparison = td_experiment_run(experiment, &options, error);
  if (compare.terminal)
    fputs("\r\033[K", stderr);
  cli_stage_done(cli, STAGE_INFER);
  bool written = comparison && write_results(&compare, comparison, error);
  cli_stage_done(cli, STAGE_WRITE);
  return written;
}

const Command compare_command = {"compare", "EXPERIMENT [-o DIR]", "Compare methods of optimisation over seeds",
                                 "tidings compare partial-obs --seeds 2 --steps 10 -o results", run};
