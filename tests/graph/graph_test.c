#include "tests/graph/listing.h"
#include "tests/support/test.h"
#include <math.h>

typedef struct {
  bool live;
  bool no_rows;
  const char *set[2];
} Options;

/* Four rows for whichever of these names a model declares. */
static const struct {
  const char *name;
  size_t columns;
  double cells[8];
} columns[] = {
    {"t", 1, {5, 1, 5, 2}}, {"y", 1, {10, 20, 30, 40}}, {"gap", 1, {10, NAN, 30, 40}},
    {"g", 1, {2, 1, 3, 1}}, {"up", 1, {1, 1, 2, 1}},    {"Y", 2, {1, 2, 3, NAN, 5, 6, 7, 8}},
};

static TdGraph *build(TdHost *host, const char *text, Options options, GError **error) {
  g_autoptr(TdModel) model = td_model_parse(host, "m", text, error);
  if (!model)
    return NULL;
  g_autoptr(TdSetup) setup = td_setup_new(model);
  for (size_t index = 0; index < G_N_ELEMENTS(columns); index++) {
    size_t cells = options.no_rows ? 0 : 4 * columns[index].columns;
    g_autoptr(GBytes) bytes = g_bytes_new_static(columns[index].cells, cells * sizeof(double));
    td_setup_data(setup, columns[index].name, bytes, columns[index].columns, NULL);
  }
  if (options.live)
    td_setup_live(setup);
  if (options.set[0] && !td_setup_set(setup, options.set[0], options.set[1], error))
    return NULL;
  return td_graph_new(setup, error);
}

/* The listing between `<` and `>`, or the error. */
static char *outcome(const char *text, Options options) {
  g_autoptr(GError) error = NULL;
  g_autoptr(TdHost) host = td_host_new();
  g_autoptr(TdGraph) graph = build(host, text, options, &error);
  g_autofree char *listing = graph ? test_list_graph(graph) : NULL;
  CHECK(graph ? listing != NULL : error != NULL);
  return error ? g_strdup(error->message) : g_strconcat("<", listing, ">", NULL);
}

static void check_with(Options options, const char *text, const char *wanted) {
  g_autofree char *got = outcome(text, options);
  CHECK_CONTAINS(got, wanted);
}

static void check(const char *text, const char *wanted) {
  check_with((Options){0}, text, wanted);
}

TEST(graph, sorts_rows_stably) {
  check("data t[N] sorted\ndata y[N]\nfor i in 1..N { f[i] = y[i] + t[i] }",
        "<f[1] = 21; f[2] = 42; f[3] = 15; f[4] = 35>");
  check("data gap[N] sorted", "gap[2] is missing");
}

TEST(graph, folds_functions_across_definitions) {
  check("a ~ flat()\nf[1] = a\nfor i in 2..3 {\n x[i] ~ normal(f[i-1], sd = i)\n f[i] = 2 * x[i]\n}",
        "<a ~; f[1] = 1000; f[2] = 6004; f[3] = 6006; x[2] ~ 1000 2; x[3] ~ 6004 3>");
  check("data g[N]\nfor k in 1..3 { a[k] ~ flat()\n m[k] = -a[k] }\nfor i in 1..N { s[i] = m[g[i]] }",
        "s[1] = -3002; s[2] = -3001; s[3] = -3003; s[4] = -3001>");
  check("data g[N]\nm[1] = 7\nm[2] = 8\nm[3] = 9\nfor i in 1..N { s[i] = m[g[i]] }", "s[1] = 8; s[2] = 7; s[3] = 9");
  check("data g[N]\nn = g[1] + 1\nfor i in 1..n { s[i] = sum(ones(n)) }", "<n = 3; s[1] = 3; s[2] = 3; s[3] = 3>");
}

TEST(graph, keeps_the_plate_whole_where_data_pick_among_functions) {
  static const char *const examples[][2] = {
      {"m = 5 + [2, 3, 4] .* u", "y[1] ~ 12011 1; y[2] ~ 8007 1; y[3] ~ 16017 1; y[4] ~ 8007 1>"},
      {"m[1] = 7\nfor k in 2..3 { m[k] = -u[k] }", "y[1] ~ -4002 1; y[2] ~ 7 1; y[3] ~ -4003 1; y[4] ~ 7 1>"},
  };
  g_autoptr(TdHost) host = td_host_new();
  for (size_t index = 0; index < 2 * G_N_ELEMENTS(examples); index++) {
    Options options = {.live = index % 2};
    g_autofree char *text = g_strconcat("data g[N]\ndata y[N]\nu[1..3] ~ flat()\n", examples[index / 2][0],
                                        "\nfor i in 1..N { y[i] ~ normal(m[g[i]], sd = 1) }", NULL);
    check_with(options, text, examples[index / 2][1]);
    g_autoptr(TdGraph) graph = build(host, text, options, NULL);
    CHECK(graph && graph->factors->len == 2);
  }
}

TEST(graph, keeps_recursive_functions_only_if_random) {
  check("x[1] ~ flat()\nfor i in 2..3 { x[i] = x[i-1] + 1 }", "<x[1] ~; x[2] := 1002; x[3] := 1003>");
  check("e ~ flat()\na[1] = e\nfor i in 2..2 { b[i] = a[i-1]\n a[i] = b[i] }\nf = 2 * a[2]",
        "<a[1] := 1000; a[2] := 3002; b[2] := 2001; e ~; f = 4004>");
  check("data y[N]\ns[1] = y[1]\nfor i in 2..N { s[i] = s[i-1] + y[i] }", "s[2] = 30; s[3] = 60; s[4] = 100>");
}

TEST(graph, writes_out_irregular_loops) {
  check("for i in 1..2 { x[2*i] = i }", "<x[2] = 1; x[4] = 2>");
  check("for i in 1..3 { for j in 1..i-1 { x[i, j] = i - j } }", "<x[2,1] = 1; x[3,1] = 2; x[3,2] = 1>");
  check("data y[N]\nfor i in 1..3 { s[i] = sum(y[1..i]) }", "<s[1] = 10; s[2] = 30; s[3] = 60>");
  check("data y[N]\nfor i in 2..3 { s[i] = sum(y[i-1..i]) }", "<s[2] = 30; s[3] = 50>");
  check("data g[N]\nfor i in 1..3 { s[g[i]] = i }", "<s[1] = 2; s[2] = 1; s[3] = 3>");
}

TEST(graph, uses_outputs_as_elements_only_where_they_may_be_missing) {
  const char *lagged = "data y[N]\nfor i in 2..N { y[i] ~ normal(y[i-1], sd = y[i-1]) }";
  check(lagged, "<y[2] ~ 10 10; y[3] ~ 20 20; y[4] ~ 30 30>");
  check_with((Options){.live = true}, lagged, "<y[2] ~ 10 10; y[3] ~ 1002 20; y[4] ~ 1003 30>");
  const char *gaps = "data gap[N]\nfor i in 2..N { gap[i] ~ normal(gap[i-1], sd = 1) }";
  check(gaps, "<gap[2] ~ 10 1; gap[3] ~ 1002 1; gap[4] ~ 30 1>");
  g_autoptr(TdHost) host = td_host_new();
  g_autoptr(TdGraph) with = build(host, gaps, (Options){0}, NULL);
  g_autoptr(TdGraph) without = build(host, lagged, (Options){0}, NULL);
  CHECK(td_graph_factor(with, 0)->outputs_used && !td_graph_factor(without, 0)->outputs_used);
}

TEST(graph, cost_does_not_follow_the_rows) {
  g_autoptr(GError) error = NULL;
  g_autoptr(TdHost) host = td_host_new();
  g_autoptr(TdGraph) graph = build(host,
                                   "x[1] ~ matern32(length = 1)\nfor i in 2..1e8 {\n"
                                   " x[i] ~ matern32(x[i-1], step = 1, length = 1)\n f[i] = x[i, 1]\n}",
                                   (Options){0}, &error);
  REQUIRE(graph, error);
  CHECK(graph->factors->len == 2 && td_terms_count(graph->terms) < 30);
  CHECK(td_graph_variable(graph, 0)->shape.sizes[0] == 100000000 && td_graph_variable(graph, 0)->shape.sizes[1] == 2);
  CHECK(td_graph_factor(graph, 1)->binding->given[0] && !td_graph_factor(graph, 1)->binding->zeros[0][0]);
}

TEST(graph, rolls_the_loop_over_the_rows) {
  const char *text =
      "data Y[N, D]\nfor d in 1..D { for i in 1..N { x[i, d] ~ flat()\n Y[i, d] ~ normal(x[i, d], sd=1) }}";
  g_autoptr(TdHost) host = td_host_new();
  for (int variant = 0; variant < 4; variant++) {
    g_autoptr(GError) error = NULL;
    g_autoptr(TdGraph) graph = build(host, text, (Options){.live = variant & 1, .no_rows = variant & 2}, &error);
    REQUIRE(graph, error);
    const TdVariable *x = td_graph_variable(graph, 3);
    CHECK(x->by_row && x->shape.sizes[0] == (graph->live ? TD_ENDLESS : graph->rows) && x->shape.sizes[1] == 2);
    CHECK(graph->factors->len == (variant == 2 ? 0 : 4));
    CHECK(variant == 2 || td_graph_factor(graph, 0)->plate.over_rows);
  }
}

TEST(graph, takes_settings) {
  const char *text = "data y[N]\nconst Q = 1\nparam a[Q] > 0 = mean(y)\nparam b = 2 * a\nf = b";
  check(text, "<f[1] = 50>");
  check_with((Options){.set = {"Q", "N / 2"}}, text, "<f[1] = 50; f[2] = 50>");
  check_with((Options){.set = {"b", "3"}}, text, "<f[1] = 3>");
  check_with((Options){.set = {"a", "-1"}}, text, "a[1] must be above 0, but it was given -1");
  check_with((Options){.set = {"a", "[1, 2]"}}, text, "'a' is a vector of 1, but the value that it was given is");
  check_with((Options){.set = {"q", "1"}}, text, "Did you mean 'Q'?");
  check_with((Options){.set = {"N", "1"}}, text, "'N' is a size of the data");
  check_with((Options){.set = {"a", "1 +"}}, text, "--set a:1:4: error");
  check_with((Options){.live = true}, text, "<f[1] = 50>");
  check_with((Options){.live = true, .no_rows = true}, text, "--set or --params");
  check_with((Options){.live = true, .no_rows = true, .set = {"a", "4"}}, text, "<f[1] = 8>");
}

TEST(graph, refuses_what_cannot_run_row_by_row) {
  static const char *const examples[][2] = {
      {"for i in 1..N { x[i] = N }", "'N' keeps growing"},
      {"for i in 1..N/2 { x[i] = 1 }", "must end at their number"},
      {"for i in 1..N { x[i] = 1 }\ns = sum(x)", "all the rows of 'x'"},
      {"s = sum(y)", "all the rows of 'y'"},
      {"for i in 1..N-1 { x[i] = y[i+1] }", "later row"},
      {"for i in 1..N { x[i+1] = y[i+1] }", "past the last row"},
      {"for i in 1..N { x[2*i] = 1 }", "plus a constant"},
      {"for i in 1..N { x[1, i] = 1 }", "must come first"},
      {"data g[N]\nfor i in 1..N { x[i] = y[g[i]] }", "later row 2"},
      {"for i in 1..N-1 { x[i+1] = y[i+1] }", "<x[2] = 20; x[3] = 30; x[4] = 40>"},
  };
  for (size_t index = 0; index < G_N_ELEMENTS(examples); index++) {
    g_autofree char *text = g_strconcat("data y[N]\n", examples[index][0], NULL);
    check_with((Options){.live = true}, text, examples[index][1]);
  }
}

TEST(graph, checks_the_indices_of_new_rows) {
  g_autoptr(GError) error = NULL;
  g_autoptr(TdHost) host = td_host_new();
  g_autoptr(TdGraph) graph = build(host, "data g[N]\nfor k in 1..2 { u[k] ~ flat() }\nfor i in 1..N { s[i] = u[g[i]] }",
                                   (Options){.live = true, .no_rows = true}, &error);
  REQUIRE(graph, error);
  TdArray *array = graph->data->pdata[0];
  array->values = (double[]){2, 1, 3, NAN};
  array->rows = 4;
  CHECK(td_graph_check_rows(graph, 1, 2, NULL));
  REQUIRE(!td_graph_check_rows(graph, 3, 3, &error), NULL);
  CHECK_CONTAINS(error->message, "u[3] has not been defined when i is 3");
  g_clear_error(&error);
  REQUIRE(!td_graph_check_rows(graph, 4, 4, &error), NULL);
  CHECK_CONTAINS(error->message, "g[4] is missing");
}

TEST(graph, errors_name_the_place_and_the_cause) {
  static const char *const examples[][2] = {
      {"level ~ flat()\nz ~ normal(levle, sd = 1)", "m:2:12: error: unknown name 'levle'"},
      {"for i in 1..0 { x[2*i] = nothing }", "unknown name 'nothing'"},
      {"x ~ normal(z, sd = 1)\nz ~ flat()", "'z' is used before it is defined, on line 2"},
      {"x ~ flat()\nx ~ flat()", "m:2:1: error: x is defined twice"},
      {"for i in 1..2 { x ~ flat() }", "two passes of a loop"},
      {"x[2, 3] = 1\nfor j in 1..5 { x[2, j] = 1 }", "x[2, 3] is defined twice"},
      {"for i in 1..4 { x[i, 3] = 1 }\nfor j in 1..5 { x[2, j] = 1 }", "x[2, 3] is defined twice"},
      {"data y[N]\ny[2] ~ flat()\nfor i in 1..N { y[i] ~ flat() }", "y[2] is defined twice"},
      {"for i in 1..5 {\n x[i] ~ normal(x[i-1], sd = 1)\n}", "m:2:16:"},
      {"x[1] ~ flat()\nfor i in 2..5 { x[i] ~ normal(x[i], sd = 1) }", "x[2] is used before it is defined when i is 2"},
      {"data y[N]\nfor i in 1..N { x[i] = y[i+1] }", "the index 5 is outside 1..4 when i is 4"},
      {"data g[N]\nfor i in 1..N { x[i] = [1, 2][g[i]] }", "The index comes from g[3]"},
      {"data g[N]\nfor i in 1..N { x[i] = g[g[i] / 2] }", "a whole number, and this is 0.5 when i is 2"},
      {"param p = 1\nx = [1, 2][p]", "cannot depend on a parameter"},
      {"x[1] ~ flat()\ns = sum(x)\nx[2] ~ flat()", "m:2:9: error: this takes a whole axis"},
      {"x[1] = [1, 2]\nx[2] = 1", "would have 1 axis, but it has 2"},
      {"data Y[N, D]\nfor i in 1..N { Y[i] ~ normal(0, sd = 1) }", "a vector of 2, but the right side gives a scalar"},
      {"data Y[N, 3]", "declared with 3 columns, but was given 2"},
      {"data y[N]\ny = 1", "'y' is data"},
      {"x ~ normal(0, 2)", "variance =, sd =, precision ="},
      {"x ~ normal(0, varaince = 2)", "Did you mean 'variance'?"},
      {"x ~ normal(0, mean = 2)", "given twice"},
      {"x ~ normal(sd = 2)", "needs the argument 'mean'"},
      {"x ~ Normal(0, sd = 2)", "Did you mean 'normal'?"},
      {"parma p = 1", "Did you mean 'param'?"},
      {"param p > 0 = 0", "p must be above 0"},
      {"const c = 1 / 0", "c must be finite"},
      {"for i in 1..2 {\n x[i] = 1", "m:1:15: error: this '{' is not closed"},
      {"for i in 1..2 { for i in 1..2 { } }", "already the index"},
      {"for i in 1..1e15 { x[i] = 1 }", "limit"},
      {"for i in 1..1e8 { x[2*i] = 1 }", "It cannot stay rolled, as a left side"},
      {"x[1e9] = 1", "limit"},
  };
  for (size_t index = 0; index < G_N_ELEMENTS(examples); index++)
    check(examples[index][0], examples[index][1]);
}

static const char *pick(GRand *random, size_t count, const char *const *options) {
  return options[g_rand_int_range(random, 0, count)];
}
#define PICK(random, ...) pick(random, G_N_ELEMENTS(((const char *[]){__VA_ARGS__})), (const char *[]){__VA_ARGS__})

/* `@` stands before each index on a left side. */
static char *random_model(GRand *random) {
  GString *text = g_string_new("data up[N]\ndata gap[N]\n");
  static const char *const names[] = {"a", "b", "c", "gap"};
  const char *rights[4];
  for (size_t name = 0; name < 4; name++) {
    rights[name] = name == 3 || g_rand_boolean(random) ? "~ normal" : "=";
    if (name < 3)
      g_string_append_printf(text, "%s[1] %s(%zu%s)\n", names[name], rights[name], name + 1,
                             *rights[name] == '~' ? ", sd = 1" : "");
  }
  int split = g_rand_int_range(random, 1, 5);
  for (int loop = 0; loop < 2; loop++) {
    g_string_append_printf(text, "for i in %d..%d {\n", loop ? split + 1 : 2, loop ? 4 : split);
    for (int place = 0, start = g_rand_int_range(random, 0, 4); place < 4; place++) {
      int name = (start + place) % 4;
      g_string_append_printf(text, "%s[@i] %s(i", names[name], rights[name]);
      for (int use = g_rand_int_range(random, 0, 3); use > 0; use--) {
        const char *used = pick(random, 4, names);
        g_string_append_printf(text, " + %d * %s[%s]", use + 1, used,
                               PICK(random, "i-1", "i-1", "i-1", "i-1", "i", "1", "up[i]", "up[i]", "2", "5-i"));
      }
      g_string_append(text, *rights[name] == '~' ? ", sd = 1)\n" : ")\n");
    }
    g_string_append(text, "}\n");
  }
  return g_string_free(text, false);
}

static char *outcome_with_prefix(const char *pattern, const char *prefix) {
  g_autoptr(GString) text = g_string_new(pattern);
  g_string_replace(text, "@", prefix, 0);
  return outcome(text->str, (Options){0});
}

TEST(graph, rolled_loops_equal_loops_that_are_written_out) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  size_t valid = 0;
  for (int trial = 0; trial < 1500; trial++) {
    g_autofree char *pattern = random_model(random);
    g_autofree char *rolled = outcome_with_prefix(pattern, "");
    g_autofree char *written = outcome_with_prefix(pattern, "1 * ");
    valid += *written == '<';
    if (!CHECK_CONTAINS(rolled, *written == '<' ? written : "error"))
      CHECK_CONTAINS(pattern, "(the model)");
  }
  CHECK(valid > 300);
}
