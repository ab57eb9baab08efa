#include "tests/support/test.h"

#define MODEL                                                                                                          \
  "data group[N]\ndata y[N, D]\nparam noise > 0 = 1\n"                                                                 \
  "for g in 1..2 {\n  u[g] ~ normal(0, sd = 1)\n}\n"                                                                   \
  "for i in 1..N {\n  for d in 1..D {\n    y[i, d] ~ normal(u[group[i]], variance = noise)\n  }\n}\n"
#define DATA "group,y1,y2\n2,1,\n1,2,3\n1,,4\n"

/* The number of the node with this label, or 0. */
static long node_of(const char *dot, const char *label) {
  g_autofree char *mark = g_strdup_printf(" [label=\"%s\"", label);
  const char *found = strstr(dot, mark);
  while (found && *found != 'n')
    found--;
  return found ? strtol(found + 1, NULL, 10) : 0;
}

static bool has_edge(const char *dot, long from, long to) {
  g_autofree char *edge = g_strdup_printf(" n%ld -> n%ld ", from, to);
  return strstr(dot, edge) != NULL;
}

TEST(graph_picture, plates_nest_as_written_and_cells_are_counted) {
  test_file("m.model", MODEL);
  test_file("d.csv", DATA);
  g_auto(TestRun) run = test_shell("tidings graph m.model d.csv");
  const char *outer = strstr(run.output, "\n    graph [style=rounded");
  CHECK(outer && strstr(run.output, "label=\"i in 1..N\"]\n    subgraph cluster_"));
  long observed = node_of(run.output, "y[i, d]\\n4 observed");
  CHECK(has_edge(run.output, observed - 1, observed));
  CHECK(has_edge(run.output, observed - 1, node_of(run.output, "y[i, d]\\n2 missing")));
  CHECK(has_edge(run.output, node_of(run.output, "noise"), observed - 1));
  CHECK_CONTAINS(run.output, "label=\"u[group[i]]\"");
  g_auto(TestRun) bare = test_shell("tidings graph m.model");
  CHECK(node_of(bare.output, "y[i, d]") && !strstr(bare.output, "missing"));
}

TEST(graph_picture, unrolled_rows_follow_the_data) {
  test_file("m.model", MODEL);
  test_file("d.csv", DATA);
  g_auto(TestRun) run = test_shell("tidings graph m.model d.csv --unroll 2");
  long factor = node_of(run.output, "y[1, 2]") - 1;
  CHECK(has_edge(run.output, node_of(run.output, "u[2]"), factor));
  CHECK(!has_edge(run.output, node_of(run.output, "u[1]"), factor));
  CHECK_CONTAINS(run.output, "[label=\"y[1, 2]\", style=\"filled,dashed\"");
  CHECK_CONTAINS(run.output, "[label=\"y[2, 2]\", fillcolor");
  CHECK(!node_of(run.output, "y[3, 1]"));
}

TEST(graph_picture, clusters_pass_messages_along_the_rows) {
  g_auto(TestRun) run = test_shell("tidings graph level --clusters");
  CHECK(has_edge(run.output, 1, 2) && has_edge(run.output, 2, 2));
}

static void collect_text(G_GNUC_UNUSED GMarkupParseContext *context, const char *text, gsize length, void *user,
                         G_GNUC_UNUSED GError **error) {
  g_string_append_len(user, text, (gssize)length);
}

TEST(graph_picture, awkward_names_stay_text_in_svg) {
  test_file("m.model",
            "`\"><script>&lt;&x;\\N\\` ~ normal(0, sd = 1)\n`温度` ~ normal(`\"><script>&lt;&x;\\N\\`, sd = 1)\n");
  g_auto(TestRun) run = test_shell("tidings graph m.model -o g.svg && tidings graph m.model -o g.pdf && "
                                   "tidings graph m.model --unroll 1 -o g.png && cat g.svg");
  CHECK(run.status == 0 && !*run.errors && !strstr(run.output, "<script"));
  g_autoptr(GString) text = g_string_new("");
  g_autoptr(GMarkupParseContext) parser =
      g_markup_parse_context_new(&(GMarkupParser){.text = collect_text}, 0, text, NULL);
  g_autoptr(GError) error = NULL;
  REQUIRE(g_markup_parse_context_parse(parser, run.output, -1, &error), error);
  CHECK_CONTAINS(text->str, "\"><script>&lt;&x;\\N\\");
  CHECK_CONTAINS(text->str, "温度");
}

TEST(graph_picture, faults_are_named) {
  test_file("big.model", "for i in 1..5000 {\n  x[i] ~ normal(0, sd = 1)\n}\n");
  test_file("bad.model", "data y[N]\nfor i in 1..N {\n  y[i] ~ normal(0, sd = [1, 2])\n}\n");
  static const char *const cases[][2] = {{"big.model --unroll 5000", "more than 1500 nodes; unroll fewer rows"},
                                         {"bad.model", "bad.model:3:"},
                                         {"lmc -o g.gif", ".dot, .svg, .png or .pdf"},
                                         {"lmc --unroll 0", "at least 1"}};
  for (size_t index = 0; index < G_N_ELEMENTS(cases); index++) {
    g_auto(TestRun) run = test_shell("tidings graph %s", cases[index][0]);
    CHECK(run.status != 0 && !*run.output);
    CHECK_CONTAINS(run.errors, cases[index][1]);
  }
}
