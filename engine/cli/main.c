#include "cli/cli.h"
#include "cli/commands.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

enum { EXIT_DONE, EXIT_FAILED, EXIT_USAGE };

#define DECLARE(name) extern const Command name##_command;
COMMANDS(DECLARE)

#define LIST(name) &name##_command,
static const Command *const commands[] = {COMMANDS(LIST) NULL};

static void print_help(FILE *file) {
  fputs("Usage: tidings COMMAND [OPTION...]\n\nCommands:\n", file);
  for (const Command *const *command = commands; *command; command++)
    fprintf(file, "  %-9s %s\n", (*command)->name, (*command)->summary);
  g_autofree char *folder = td_shipped_folder();
  fprintf(file,
          "\n'tidings COMMAND --help' gives a command's options and an example; 'tidings --version', the version.\n"
          "The examples run in a copy of the folder %s\n",
          folder);
}

static int report(const Command *command, const GError *error) {
  if (!error)
    return EXIT_FAILED;
  bool located = g_error_matches(error, TD_ERROR, TD_ERROR_LOCATED);
  fprintf(stderr, "%s%s\n", located ? "" : "tidings: error: ", error->message);
  if (!g_error_matches(error, TD_ERROR, TD_ERROR_USAGE))
    return EXIT_FAILED;
  fprintf(stderr, "See 'tidings %s --help'.\n", command->name);
  return EXIT_USAGE;
}

static bool finish_output(GError **error) {
  return (fflush(stdout) == 0 && !ferror(stdout)) ||
         td_fail(error, TD_ERROR_FAILED, "cannot write to standard output: %s", g_strerror(errno));
}

static int run(const Command *command, int count, char **arguments) {
  g_autofree char *name = g_strconcat("tidings ", command->name, NULL);
  g_set_prgname(name);
  g_autoptr(TdHost) host = td_host_new();
  g_autoptr(GError) error = NULL;
  Cli cli = {.command = command, .host = host, .count = count, .arguments = arguments};
  int status = command->run(&cli, &error) && finish_output(&error) ? EXIT_DONE : report(command, error);
  g_strfreev(cli.plugins);
  if (cli.timings)
    fprintf(stderr, "{\"read\": %.7f, \"compile\": %.7f, \"fit\": %.7f, \"infer\": %.7f, \"write\": %.7f}\n",
            cli.seconds[STAGE_READ], cli.seconds[STAGE_COMPILE], cli.seconds[STAGE_FIT], cli.seconds[STAGE_INFER],
            cli.seconds[STAGE_WRITE]);
  return status;
}

/* GLib cannot go on once an allocation has failed. Files are replaced whole, so ending here loses nothing. */
static void give_up(const char *domain G_GNUC_UNUSED, GLogLevelFlags level G_GNUC_UNUSED, const char *message,
                    void *user G_GNUC_UNUSED) {
  const char *cause = strstr(message, "failed to allocate");
  fprintf(stderr, "tidings: error: %s%s\n", cause ? "out of memory: " : "", cause ? cause : message);
  _exit(EXIT_FAILED);
}

int main(int count, char **arguments) {
  g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, give_up, NULL);
  if (count == 3 && g_str_equal(arguments[1], "help")) {
    arguments[1] = arguments[2];
    arguments[2] = "--help";
  }
  const char *name = count > 1 ? arguments[1] : "";
  for (const Command *const *command = commands; *command; command++)
    if (g_str_equal(name, (*command)->name))
      return run(*command, count - 1, arguments + 1);
  if (g_str_equal(name, "--version")) {
    printf("tidings %s\n", td_version());
    return EXIT_DONE;
  }
  if (g_str_equal(name, "--help") || g_str_equal(name, "-h") || g_str_equal(name, "help")) {
    print_help(stdout);
    return EXIT_DONE;
  }
  if (*name)
    fprintf(stderr, "tidings: error: there is no command '%s'\n\n", name);
  print_help(stderr);
  return EXIT_USAGE;
}
