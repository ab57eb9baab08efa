/* What the commands that take a model share: its options, and turning them into a setup. */
#pragma once

#include "cli/cli.h"
#include "cli/names.h"

typedef struct {
  /* From the command line. */
  char **sets;
  char *params;
  char **binds;
  char **shows;
  char **covariances;
  char **missing;
  char **types;
  /* From problem_load. */
  TdModel *model;
  TdOverrides *overrides;
  TdSetup *setup;
  /* From problem_show; ends with NULL. */
  char **shown;
  /* From problem_read. */
  TdDataset *dataset;
  /* From problem_plan. */
  TdInference *inference;
} Problem;

void problem_clear(Problem *problem);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Problem, problem_clear)

/* Entries for a command's array of options. */
#define PROBLEM_OPTIONS(problem)                                                                                       \
  OPTION_TEXTS("bind", &(problem).binds, "NAME=A,B", "Name the columns for a data variable"),                          \
      OPTION_TEXTS("set", &(problem).sets, "NAME=EXPR", "Override a constant, or move a parameter's start"),           \
      OPTION_TEXT("params", &(problem).params, "FILE", "Take constants and parameters from a saved file"),             \
      TABLE_OPTIONS(problem)
#define SHOW_OPTIONS(problem)                                                                                          \
  OPTION_TEXTS("show", &(problem).shows, "A,B", "The variables to show, or none (default: the unobserved ones)"),      \
      OPTION_TEXTS("covariance", &(problem).covariances, "A", "Also show A's covariance along its last index")

/* Loads the model, and makes a setup with --params and --set applied. */
bool problem_load(Problem *problem, Cli *cli, const char *model, GError **error);

/* Asks the setup for --show and --covariance. `with_outputs` adds the output data to the default. */
bool problem_show(Problem *problem, bool with_outputs, GError **error);

/* Reads a data file into the setup. `options` need not repeat the problem's own. */
bool problem_read(Problem *problem, Cli *cli, const char *path, TdDatasetOptions options, GError **error);

/* Plans the inference. If no data were read, made-up rows stand in. */
bool problem_plan(Problem *problem, Cli *cli, GError **error);
