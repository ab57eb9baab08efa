#include "cli/problem.h"

typedef struct {
  Problem problem;
  char *output;
  int rows;
  gboolean clusters;
} Graph;

static void graph_clear(Graph *graph) {
  problem_clear(&graph->problem);
  g_free(graph->output);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Graph, graph_clear)

static bool parse(Graph *graph, Cli *cli, GError **error) {
  graph->rows = G_MININT;
  const GOptionEntry options[] = {
      {"output", 'o', 0, G_OPTION_ARG_FILENAME, &graph->output,
       "A .dot, .svg, .png or .pdf file (default: DOT on standard output)", "FILE"},
      {"unroll", 0, 0, G_OPTION_ARG_INT, &graph->rows, "Write the first K rows out, cell by cell", "K"},
      OPTION_FLAG("clusters", &graph->clusters, "Show the clusters of the plan, and the order of their messages"),
      PROBLEM_OPTIONS(graph->problem),
      G_OPTION_ENTRY_NULL};
  if (!cli_parse(cli, options, 1, 2, error))
    return false;
  if (graph->rows != G_MININT && (graph->rows < 1 || graph->clusters))
    return td_fail(error, TD_ERROR_USAGE,
                   graph->clusters ? "give --unroll or --clusters, not both" : "--unroll must be at least 1");
  return true;
}

static char *describe(Graph *graph, Cli *cli, GError **error) {
  Problem *problem = &graph->problem;
  if (graph->clusters)
    return problem_show(problem, false, error) && problem_plan(problem, cli, error)
               ? td_dot_clusters(problem->inference)
               : NULL;
  /* This gives the setup its made-up rows. A model that cannot be solved can still be drawn. */
  g_autoptr(GError) cause = NULL;
  if (!problem->dataset)
    problem_plan(problem, cli, &cause);
  GError **own = cause ? NULL : error;
  char *dot = graph->rows > 0 ? td_dot_unrolled(problem->setup, graph->rows, own)
                              : td_dot_plates(problem->setup, problem->dataset, own);
  if (!dot && cause)
    g_propagate_error(error, g_steal_pointer(&cause));
  return dot;
}

static bool run(Cli *cli, GError **error) {
  g_auto(Graph) graph = {0};
  if (!parse(&graph, cli, error) || !problem_load(&graph.problem, cli, cli->arguments[0], error) ||
      (cli->count == 2 && !problem_read(&graph.problem, cli, cli->arguments[1], (TdDatasetOptions){0}, error)))
    return false;
  g_autofree char *dot = describe(&graph, cli, error);
  cli_stage_done(cli, STAGE_COMPILE);
  bool saved = dot && td_dot_save(cli->host, dot, graph.output ? graph.output : "-", error);
  cli_stage_done(cli, STAGE_WRITE);
  return saved;
}

const Command graph_command = {"graph", "MODEL [DATA] [-o FILE]", "Draw a model's factor graph",
                               "tidings graph lmc sensors.csv --bind t=time --bind y=roof,garden,cellar -o lmc.svg",
                               run};
