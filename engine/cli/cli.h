/* What all commands share: the common options, the host and the stage timings. */
#pragma once

#include <tidings/tidings.h>

/* An option with a value. GLib's "filename" kinds pass the bytes through, where its strings depend on the locale. */
#define OPTION_TEXT(name, target, value, help)                                                                         \
  { name, 0, 0, G_OPTION_ARG_FILENAME, target, help, value }
#define OPTION_TEXTS(name, target, value, help)                                                                        \
  { name, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, target, help, value }
#define OPTION_FLAG(name, target, help)                                                                                \
  { name, 0, 0, G_OPTION_ARG_NONE, target, help, NULL }
/* For a command that reads tables, and has the members `missing` and `types`. */
#define TABLE_OPTIONS(command)                                                                                         \
  OPTION_TEXTS("missing", &(command).missing, "TEXT", "Another mark of a missing cell"),                               \
      OPTION_TEXTS("type", &(command).types, "COLUMN=TYPE",                                                            \
                   "Settle a column: date, number, dmy, mdy, decimal-point or decimal-comma")

typedef enum { STAGE_READ, STAGE_COMPILE, STAGE_FIT, STAGE_INFER, STAGE_WRITE, STAGE_COUNT } Stage;

typedef struct Cli Cli;

typedef struct {
  const char *name;
  const char *arguments; /* As in the usage line. */
  const char *summary;
  const char *example;
  /* Starts with cli_parse. To fail with nothing more to say, returns false and sets no error. */
  bool (*run)(Cli *cli, GError **error);
} Command;

struct Cli {
  const Command *command;
  TdHost *host;
  int count; /* After cli_parse, the arguments that are not options. */
  char **arguments;
  char **plugins; /* The files given with --plugin, or NULL. */
  gboolean timings;
  double seconds[STAGE_COUNT];
  double stage_start;
};

/* Parses the common options and `options`, loads plugins, and checks the number of arguments left. */
bool cli_parse(Cli *cli, const GOptionEntry *options, int least, int most, GError **error);

/* Counts the time since the last call towards `stage`. */
void cli_stage_done(Cli *cli, Stage stage);

/* Refuses a picture's name before any work is done, if its format or its folder is wrong. NULL passes. */
bool cli_check_picture(const char *path, GError **error);
/* Takes the plot. NULL gives false. */
bool cli_save_plot(Cli *cli, TdPlot *plot, const char *path, GError **error);
