/* The sweep against the junction tree, at sizes and lengths that dense algebra does not reach. */
#include "tests/inference/series.h"

#include <math.h>

typedef struct {
  const char *node;
  size_t processes;
  size_t outputs;
  size_t rows;
  double step;
  double noise;
  double tolerance;
} Case;

static void compare_solvers(Case given) {
  g_autoptr(TdHost) host = td_host_new();
  g_autoptr(GArray) rows = series_draw(given.processes, given.rows, given.outputs, given.step);
  TdInference *both[2];
  for (int tree = 0; tree < 2; tree++) {
    g_autofree char *text = series_lmc(given.node, given.processes, given.noise, tree);
    both[tree] = series_infer(host, text, rows, given.outputs, false);
    g_autofree char *plan = td_inference_explain(both[tree]);
    CHECK_CONTAINS(plan, tree ? "junction tree" : "sweep");
  }
  series_check_same(both[0], both[1], given.tolerance, true);
  td_inference_free(both[0]);
  td_inference_free(both[1]);
}

TEST(solvers, agree_at_every_size_of_kernel) {
  const size_t sizes[] = {1, 2, 3, 4, 5, 7, 9, 13, 17, 22, 26};
  for (size_t index = 0; index < G_N_ELEMENTS(sizes); index++)
    compare_solvers((Case){"matern32", sizes[index], 5, sizes[index] < 9 ? 140 : 36, 0.7, 0.1, 1e-9});
  for (size_t processes = 1; processes <= 3; processes++) {
    compare_solvers((Case){"matern12", processes, 2, 140, 0.7, 0.1, 1e-9});
    compare_solvers((Case){"matern52", processes, 2, 140, 0.7, 0.1, 1e-9});
  }
}

TEST(solvers, agree_with_narrower_vectors) {
  g_auto(TestRun) run =
      test_shell("for target in baseline avx2; do\n"
                 "  TIDINGS_TARGET=$target \"$TIDINGS_BUILD/tests/run\" solvers/agree_at process/ || exit\n"
                 "done");
  CHECK(run.status == 0);
  CHECK_CONTAINS(run.output, "every_size_of_kernel ok");
}

TEST(solvers, agree_over_many_windows_whether_or_not_the_chain_forgets) {
  compare_solvers((Case){"matern32", 1, 1, 30000, 0.7, 0.1, 1e-9});
  compare_solvers((Case){"matern32", 1, 1, 30000, 1e-3, 0.1, 1e-8});
}

/* The messages of a state this wide outweigh the data, so most are dropped and recomputed. */
TEST(solvers, agree_where_few_messages_are_kept) {
  static const char text[] = "data t[N]\ndata y[N]\nparam drift > 0 = 0.1\n"
                             "for i in 1..100 {\n  x[i] ~ normal(0, sd = 1)\n}\n"
                             "for i in 101..N {\n  x[i] ~ normal(0.9 * x[i-100], variance = drift)\n}\n"
                             "for i in 1..N {\n  f[i] = 2 * x[i]\n  y[i] ~ normal(f[i], sd = 0.5)\n";
  g_autoptr(TdHost) host = td_host_new();
  g_autoptr(GArray) rows = series_draw(2, 7000, 1, 1);
  g_autofree char *chain_text = g_strconcat(text, "}\n", NULL);
  g_autofree char *tree_text = g_strconcat(text, "  idle[i] ~ normal(x[1], sd = 1)\n}\n", NULL);
  g_autoptr(TdInference) chain = series_infer(host, chain_text, rows, 1, false);
  g_autoptr(TdInference) tree = series_infer(host, tree_text, rows, 1, false);
  g_autofree char *plan = td_inference_explain(chain);
  CHECK_CONTAINS(plan, "sweep");
  series_check_same(chain, tree, 1e-10, false);
}

TEST(solvers, agree_on_close_times_and_small_noise) {
  compare_solvers((Case){"matern52", 2, 2, 200, 1e-9, 0.1, 1e-8});
  compare_solvers((Case){"matern32", 2, 1, 200, 0.7, 1e-7, 1e-7});
}

TEST(solvers, a_row_goes_in_anywhere) {
  g_autoptr(TdHost) host = td_host_new();
  g_autoptr(GArray) rows = series_draw(3, 700, 3, 0.7);
  g_autoptr(GArray) given = g_array_new(false, false, sizeof(double));
  g_autofree char *text = series_lmc("matern32", 3, 0.1, false);
  g_autoptr(TdInference) live = series_infer(host, text, given, 3, true);
  g_autoptr(GRand) random = g_rand_new_with_seed(4);
  for (size_t left = 700; left > 0; left--) {
    guint taken = 4 * g_rand_int_range(random, 0, (int)left);
    g_autoptr(GError) error = NULL;
    size_t position;
    REQUIRE(td_inference_insert(live, &g_array_index(rows, double, taken), &position, &error), error);
    g_array_append_vals(given, &g_array_index(rows, double, taken), 4);
    g_array_remove_range(rows, taken, 4);
    TdPosterior one;
    REQUIRE(td_inference_posterior_at(live, "f", position, &one, &error), error);
    if (left % 23 != 1)
      continue;
    g_autoptr(TdInference) batch = series_infer(host, text, given, 3, false);
    TdPosterior all;
    REQUIRE(td_inference_posterior(batch, "f", &all, &error), error);
    CHECK_CLOSE(one.mean[1], all.mean[3 * position + 1], 1e-10);
    series_check_same(live, batch, 1e-10, left == 1);
  }
}

TEST(solvers, a_cluster_too_wide_is_refused_by_name) {
  test_file("wide.model", "for k in 1..6000 {\n  cause[k] ~ normal(0, sd = 1)\n}\n"
                          "v ~ mvnormal([sum(cause), cause[1]], covariance = [[1, 0.5], [0.5, 1]])\n");
  g_auto(TestRun) run = test_shell("tidings infer wide.model");
  CHECK(run.status == 1);
  CHECK_CONTAINS(run.errors, "too densely connected");
  CHECK_CONTAINS(run.errors, "'cause'");
}

TEST(solvers, a_node_too_large_is_refused) {
  test_file("large.model", "x ~ matern52(length = ones(5000))\n");
  g_auto(TestRun) run = test_shell("tidings infer large.model");
  CHECK(run.status == 1);
  CHECK_CONTAINS(run.errors, "large.model:1:5: error: this node would have 15000 outputs");
}

/* A random walk's sum has the variance n (n + 1) (2n + 1) / 6. */
TEST(solvers, a_long_sum_makes_no_wide_cluster) {
  test_file("sum.model",
            "x[1] ~ normal(0, sd = 1)\nfor i in 2..20000 {\n  x[i] ~ normal(x[i-1], sd = 1)\n}\ns = sum(x)\n");
  g_auto(TestRun) run = test_shell("tidings infer sum.model --show s | tail -1 | cut -d, -f3");
  CHECK_CLOSE(g_ascii_strtod(run.output, NULL), sqrt(20000.0 * 20001 * 40001 / 6), 1e-10);
}
