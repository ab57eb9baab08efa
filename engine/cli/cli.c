#include "cli/cli.h"

#include <time.h>

#define MOST_THREADS 1024

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

void cli_stage_done(Cli *cli, Stage stage) {
  double time = now();
  cli->seconds[stage] += time - cli->stage_start;
  cli->stage_start = time;
}

static bool prepare_host(TdHost *host, char **plugins, char **libraries, int threads, GError **error) {
  if (threads < 1 || threads > MOST_THREADS)
    return td_fail(error, TD_ERROR_USAGE, "--threads must be from 1 to %d", MOST_THREADS);
  td_host_set_threads(host, threads);
  for (char **plugin = plugins; plugin && *plugin; plugin++)
    if (!td_host_load(host, *plugin, error))
      return false;
  for (char **library = libraries; library && *library; library++)
    if (!td_host_link(host, *library, error))
      return false;
  return true;
}

bool cli_parse(Cli *cli, const GOptionEntry *options, int least, int most, GError **error) {
  g_auto(GStrv) libraries = NULL;
  int threads = (int)td_host_threads(cli->host);
  const GOptionEntry common[] = {
      OPTION_TEXTS("plugin", &cli->plugins, "FILE", "Load a plugin"),
      OPTION_TEXTS("link", &libraries, "LIBRARY", "Let extern use a library's functions"),
      {"threads", 0, 0, G_OPTION_ARG_INT, &threads, "Use at most N threads (default: one for each processor)", "N"},
      OPTION_FLAG("timings", &cli->timings, "End standard error with the seconds of each stage, as JSON"),
      G_OPTION_ENTRY_NULL};
  g_autoptr(GOptionContext) context = g_option_context_new(cli->command->arguments);
  g_autofree char *example = g_strdup_printf("Example:\n  %s\n", cli->command->example);
  g_option_context_set_summary(context, cli->command->summary);
  g_option_context_set_description(context, example);
  if (options)
    g_option_context_add_main_entries(context, options, NULL);
  g_option_context_add_main_entries(context, common, NULL);
  g_autoptr(GError) cause = NULL;
  if (!g_option_context_parse(context, &cli->count, &cli->arguments, &cause))
    return td_fail(error, TD_ERROR_USAGE, "%s", cause->message);
  cli->count--;
  cli->arguments++;
  if (cli->count < least || cli->count > most)
    return td_fail(error, TD_ERROR_USAGE, "expected: tidings %s %s", cli->command->name, cli->command->arguments);
  cli->stage_start = now();
  return prepare_host(cli->host, cli->plugins, libraries, threads, error);
}

bool cli_check_picture(const char *path, GError **error) {
  TdPictureFormat format;
  g_autoptr(TdWriter) trial = path && td_picture_format(path, &format, error) ? td_writer_new_file(path, error) : NULL;
  return !path || trial;
}

bool cli_save_plot(Cli *cli, TdPlot *plot, const char *path, GError **error) {
  g_autoptr(TdPlot) taken = plot;
  return taken && td_plot_save(taken, cli->host, path, error);
}
