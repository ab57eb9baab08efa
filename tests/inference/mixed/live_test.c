/* Streams of non-Gaussian models: edits, folding, and saved states. */
#include "tests/inference/mixed/example.h"

enum { ROWS = 400 };
static double times[ROWS];
static double counts[ROWS];

#define WALK                                                                                                           \
  "data t[N] sorted\ndata y[N]\nx[1] ~ normal(1, sd = 1)\n"                                                            \
  "for i in 2..N { x[i] ~ normal(x[i-1], variance = 0.02 * (t[i] - t[i-1])) }\n"

#define REGIMES(transition)                                                                                            \
  "data t[N] sorted\ndata y[N]\nconst rate = [1, 4]\n" transition "\nx[1] ~ categorical([0.5, 0.5])\n"                 \
  "for i in 2..N { x[i] ~ categorical(T[x[i-1]]) }\nfor i in 1..N { y[i] ~ poisson(rate[x[i]]) }"

/* The first two are exact. */
static const char *const models[] = {
    REGIMES("const T = [[0.9, 0.1], [0.2, 0.8]]"),
    "data t[N] sorted\ndata y[N]\nfor i in 1..N {\n x[i] ~ gamma(shape = 2, rate = 1)\n y[i] ~ poisson(x[i])\n}",
    REGIMES("for k in 1..2 { T[k] ~ dirichlet([2, 2]) }"),
    WALK "for i in 1..N { y[i] ~ poisson(exp(x[i])) }",
    WALK "tau ~ gamma(shape = 2, rate = 2)\nfor i in 1..N { y[i] ~ normal(x[i], precision = tau) }",
    WALK "for i in 1..N { y[i] ~ student_t(exp(x[i]), scale = 1.5, df = 5) }",
};

static Example make_example(size_t number) {
  TdRandom random = td_random_stream(5, 0, "counts");
  for (size_t row = 0; row < ROWS; row++) {
    times[row] = (double)row;
    counts[row] = row % 11 == 7 ? NAN : (double)td_random_below(&random, row / 25 % 2 ? 8 : 3);
  }
  return (Example){models[number], "x", ROWS, counts, 1, times, .live = true};
}

static void check_same(TdInference *got, TdInference *wanted, double tolerance) {
  CHECK_CLOSE(example_evidence(got), example_evidence(wanted), tolerance);
  CHECK_CLOSE(example_posterior_at(got, "x", ROWS - 3).mean[0], example_posterior_at(wanted, "x", ROWS - 3).mean[0],
              tolerance);
}

TEST(mixed_live, a_stream_ends_near_the_batch) {
  for (size_t number = 0; number < G_N_ELEMENTS(models); number++) {
    Example example = make_example(number);
    g_autoptr(TdInference) live = example_run(&example);
    example.live = false;
    g_autoptr(TdInference) batch = example_run(&example);
    TdPosterior wanted = example_posterior(batch, "x");
    CHECK_CLOSE(example_evidence(live), example_evidence(batch), number < 2 ? 1e-13 : 0.005);
    CHECK_CLOSE(example_posterior_at(live, "x", ROWS - 1).mean[0] - wanted.mean[ROWS - 1], 0,
                number < 2 ? 1e-13 : 0.2 * wanted.sd[ROWS - 1]);
    CHECK(g_str_has_prefix(example_method(live), number < 2 ? "exact" : "online "));
  }
}

TEST(mixed_live, a_saved_state_goes_on_as_if_never_stopped) {
  for (size_t number = 0; number < G_N_ELEMENTS(models); number++) {
    GError *error = NULL;
    Example example = make_example(number);
    g_autoptr(TdInference) first = example_plan(&example, &error);
    g_autoptr(TdInference) second = example_plan(&example, NULL);
    REQUIRE(first, error);
    example_feed(first, &example, 0, 300);
    double evidence = example_evidence(first);
    REQUIRE(td_inference_fold(first, 250, &error), error);
    CHECK(td_inference_folded(first) > 100);
    CHECK_CLOSE(example_evidence(first), evidence, 1e-13);
    g_autoptr(GBytes) state = td_inference_save(first, &error);
    REQUIRE(state && td_inference_restore(second, state, &error), error);
    example_feed(first, &example, 300, ROWS);
    example_feed(second, &example, 300, ROWS);
    check_same(second, first, 1e-12);
  }
}

TEST(mixed_live, rows_may_come_late_or_be_taken_back) {
  for (size_t number = 0; number < G_N_ELEMENTS(models); number++) {
    GError *error = NULL;
    Example example = make_example(number);
    g_autoptr(TdInference) ordered = example_run(&example);
    g_autoptr(TdInference) edited = example_plan(&example, NULL);
    example_feed(edited, &example, 1, 380);
    example_feed(edited, &example, 0, 1);
    example_feed(edited, &example, 381, ROWS);
    example_feed(edited, &example, 380, 381);
    size_t position;
    REQUIRE(td_inference_insert(edited, (double[]){390.5, 6}, &position, &error), error);
    example_evidence(edited);
    REQUIRE(td_inference_replace(edited, position, (double[]){390.5, 0}, &error), error);
    example_evidence(edited);
    REQUIRE(td_inference_remove(edited, position, &error), error);
    check_same(edited, ordered, number < 2 ? 1e-12 : 0.02);
  }
}

TEST(mixed_live, a_bad_row_leaves_no_trace) {
  for (size_t number = 0; number < 4; number++) {
    Example example = make_example(number);
    g_autoptr(TdInference) clean = example_run(&example);
    g_autoptr(TdInference) spoiled = example_run(&example);
    g_autoptr(GError) error = NULL;
    size_t position;
    REQUIRE(td_inference_insert(spoiled, (double[]){500, -1}, &position, &error), error);
    CHECK(!td_inference_evidence(spoiled, &(double){0}, &error) && strstr(error->message, "whole number"));
    REQUIRE(td_inference_remove(spoiled, position, NULL), NULL);
    check_same(spoiled, clean, 1e-12);
  }
}

TEST(mixed_live, a_flat_start_waits_for_its_rows) {
  const double y[] = {NAN, 3, 0, 4};
  const char *const likelihoods[] = {"poisson(exp(x[i]))", "student_t(x[i], scale = 2, df = 4)"};
  for (size_t index = 0; index < G_N_ELEMENTS(likelihoods); index++) {
    g_autofree char *model =
        g_strdup_printf("data y[N]\nx[1] ~ flat()\nfor i in 2..N { x[i] ~ normal(x[i-1], sd = 0.1) }\n"
                        "for i in 1..N { y[i] ~ %s }",
                        likelihoods[index]);
    Example example = {model, "x,y", 1, y, .live = true};
    g_autoptr(TdInference) live = example_run(&example);
    CHECK(isinf(example_posterior_at(live, "y", 0).sd[0]));
    example_feed(live, &example, 1, 4);
    g_autoptr(TdInference) batch = example_run(&(Example){model, "x", 4, y, .live = false});
    CHECK_CLOSE(example_evidence(live), example_evidence(batch), 1e-7);
    CHECK_CLOSE(example_posterior_at(live, "x", 3).mean[0], example_posterior(batch, "x").mean[3], 1e-6);
  }
}

TEST(mixed_live, rows_that_leave_a_flat_start_unsettled_are_kept) {
  enum { WAITING = 70, ALL = 74 };
  const char *const flat_models[] = {
      "data t[N]\ndata y[N]\nx ~ flat()\nb ~ flat()\nfor i in 1..N { y[i] ~ probit(x + b * t[i]) }",
      "data t[N]\ndata y[N]\nx ~ flat()\nfor i in 1..N { y[i] ~ poisson(exp(x + t[i])) }",
      ("data t[N]\ndata y[N]\nx[1] ~ flat()\nfor i in 2..N { x[i] ~ normal(x[i-1], sd = 0.1) }\n"
       "for i in 1..N { y[i] ~ poisson(exp(x[i])) }"),
  };
  for (size_t row = 0; row < ALL; row++) {
    times[row] = sin((double)row);
    counts[row] = row >= WAITING && row % 2 == 0;
  }
  for (size_t number = 0; number < G_N_ELEMENTS(flat_models); number++) {
    g_autoptr(GError) error = NULL;
    Example example = {flat_models[number], "x", 6, counts, 1, times, .live = true};
    g_autoptr(TdInference) first = example_run(&example);
    for (size_t row = example.rows; row < WAITING; row++)
      REQUIRE(td_inference_insert(first, (double[]){times[row], counts[row]}, NULL, &error), error);
    CHECK(isnan(example_evidence(first)) && isinf(example_posterior_at(first, "x", 0).sd[0]));
    size_t position;
    REQUIRE(td_inference_insert(first, (double[]){0, -1}, &position, &error), error);
    CHECK(!td_inference_evidence(first, &(double){0}, NULL));
    REQUIRE(td_inference_remove(first, position, &error) && td_inference_fold(first, WAITING, &error), error);
    g_autoptr(GBytes) state = td_inference_save(first, &error);
    g_autoptr(TdInference) second = example_plan(&example, NULL);
    REQUIRE(state && td_inference_restore(second, state, &error), error);
    example_feed(second, &example, WAITING, WAITING + 1);
    g_autoptr(TdInference) batch =
        example_run(&(Example){flat_models[number], "x", WAITING + 1, counts, 1, times, .live = false});
    CHECK_CLOSE(example_evidence(second), example_evidence(batch), 1e-6);
    example_feed(second, &example, WAITING + 1, ALL);
    CHECK(isfinite(example_evidence(second)) && td_inference_status(second).converged);
  }
}
