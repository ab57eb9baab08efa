/* Categorical variables, against sums over every joint value. */
#include "tests/inference/mixed/example.h"

enum { ROWS = 7 };
static const double readings[ROWS] = {0.3, -1.2, NAN, 2.1, 1.7, 0.4, -0.6};
static const double moves[3][3] = {{0.9, 0.08, 0.02}, {0.1, 0.8, 0.1}, {0.2, 0, 0.8}};
static const double levels[3] = {-1, 0.5, 2};

#define HEAD                                                                                                           \
  "data y[N]\nconst T = [[0.9, 0.08, 0.02], [0.1, 0.8, 0.1], [0.2, 0, 0.8]]\nparam level[3] = [-1, 0.5, 2]\n"          \
  "param noise > 0 = 0.6\nz[1] ~ categorical(T[2])\n"
#define EMIT "for i in 1..N {\n y[i] ~ normal(level[z[i]], sd = noise)\n m[i] = level[z[i]]\n}\n"
#define FIRST_ORDER HEAD "for i in 2..N { z[i] ~ categorical(T[z[i-1]]) }\n" EMIT

/* The probability of z[row] given the earlier ones; and of one more variable, z[ROWS], which comes first. */
typedef double (*Step)(const size_t *z, size_t row);

static void check_against_sum(const char *model, Step step, bool live) {
  double total = 0;
  double chances[ROWS][3] = {{0}};
  for (size_t code = 0; code < 6561; code++) {
    size_t z[ROWS + 1];
    for (size_t row = 0, rest = code; row <= ROWS; row++, rest /= 3)
      z[row] = rest % 3;
    double weight = moves[1][z[0]] * moves[0][z[ROWS]];
    for (size_t row = 0; row < ROWS; row++)
      weight *= (row ? step(z, row) : 1) *
                (isnan(readings[row]) ? 1 : exp(example_log_normal(readings[row], levels[z[row]], 0.36)));
    total += weight;
    for (size_t row = 0; row < ROWS; row++)
      chances[row][z[row]] += weight;
  }
  g_autoptr(TdInference) inference = example_run(&(Example){model, "z,y,m", ROWS, readings, .live = live});
  CHECK_CLOSE(example_evidence(inference), log(total), 1e-12);
  CHECK(g_str_equal(example_method(inference), "exact"));
  for (size_t cell = 0; cell < (size_t)ROWS * 3; cell++)
    CHECK_CLOSE(example_posterior(inference, "z").probabilities[cell], chances[cell / 3][cell % 3] / total, 1e-12);
  double mean = 0;
  double square = 0;
  for (size_t state = 0; state < 3; state++) {
    mean += chances[2][state] / total * levels[state];
    square += chances[2][state] / total * levels[state] * levels[state];
  }
  CHECK_CLOSE(example_posterior(inference, "y").mean[2], mean, 1e-12);
  CHECK_CLOSE(example_posterior(inference, "y").sd[2], sqrt(square - mean * mean + 0.36), 1e-12);
  CHECK_CLOSE(example_posterior(inference, "m").sd[2], sqrt(square - mean * mean), 1e-12);
  example_check_gradient(inference, 1e-7);
}

static double first_order(const size_t *z, size_t row) {
  return moves[z[row - 1]][z[row]];
}

TEST(discrete, a_hidden_markov_chain_is_exact) {
  check_against_sum(FIRST_ORDER, first_order, false);
  check_against_sum(FIRST_ORDER, first_order, true);
}

static double second_order(const size_t *z, size_t row) {
  return (first_order(z, row) + moves[z[row > 1 ? row - 2 : 0]][z[row]]) / 2;
}

TEST(discrete, a_second_order_chain_is_exact) {
  const char *model =
      HEAD "z[2] ~ categorical(T[z[1]])\nfor i in 3..N { z[i] ~ categorical((T[z[i-1]] + T[z[i-2]]) / 2) }\n" EMIT;
  check_against_sum(model, second_order, false);
  check_against_sum(model, second_order, true);
}

static double with_static(const size_t *z, size_t row) {
  return (first_order(z, row) + moves[z[ROWS]][z[row]]) / 2;
}

TEST(discrete, a_static_variable_may_steer_a_chain) {
  const char *model = HEAD "c ~ categorical(T[1])\nfor i in 2..N { z[i] ~ categorical((T[z[i-1]] + T[c]) / 2) }\n" EMIT;
  check_against_sum(model, with_static, false);
  check_against_sum(model, with_static, true);
}

static double tied_to_first(const size_t *z, size_t row) {
  return (first_order(z, row) + moves[z[0]][z[row]]) / 2;
}

TEST(discrete, loops_are_clustered) {
  const char *model = HEAD "for i in 2..N { z[i] ~ categorical((T[z[i-1]] + T[z[1]]) / 2) }\n" EMIT;
  check_against_sum(model, tied_to_first, false);
  g_autofree char *refusal = example_error(&(Example){model, "z", .live = true});
  CHECK_CONTAINS(refusal, "row by row");
}

static double by_position(const size_t *z, size_t row) {
  return (first_order(z, row) + (double)(row + 1) * moves[1][z[row]]) / (double)(row + 2);
}

TEST(discrete, a_transition_may_change_from_row_to_row) {
  check_against_sum(HEAD "for i in 2..N { z[i] ~ categorical((T[z[i-1]] + i * T[2]) / (i + 1)) }\n" EMIT, by_position,
                    false);
}

TEST(discrete, a_network_without_data_is_exact) {
  g_autoptr(TdInference) inference = example_run(&(Example){
      "const wet = 1\nconst p = [[0, 0.8], [0.9, 0.99]]\nrain ~ bernoulli(0.2)\nhose ~ bernoulli(0.4 - 0.39 * rain)\n"
      "wet ~ bernoulli(p[hose + 1, rain + 1])",
      "rain", .rows = 0});
  double rain = 0.2 * (0.99 * 0.8 + 0.01 * 0.99);
  CHECK_CLOSE(example_evidence(inference), log(rain + 0.8 * 0.4 * 0.9), 1e-14);
  CHECK_CLOSE(example_posterior(inference, "rain").mean[0], rain / (rain + 0.8 * 0.4 * 0.9), 1e-14);
}

TEST(discrete, a_state_that_underflows_can_come_back) {
  enum { MANY = 1000 };
  double y[MANY];
  double logs[2] = {log(0.5), log(0.5)};
  for (size_t row = 0; row < MANY; row++) {
    y[row] = row < 499 ? 0 : row == 499 ? 2 : 4;
    for (int state = 0; state < 2; state++)
      logs[state] += example_log_normal(y[row], 4 * state, 1);
  }
  g_autoptr(TdInference) inference =
      example_run(&(Example){"data y[N]\nz[1] ~ bernoulli(0.5)\nfor i in 2..N { z[i] ~ bernoulli(z[i-1]) }\nfor i in "
                             "1..N { y[i] ~ normal(4 * z[i], sd = 1) }",
                             "z", MANY, y, .live = false});
  CHECK_CLOSE(example_evidence(inference), logs[1] + log1p(exp(logs[0] - logs[1])), 1e-12);
  CHECK_CLOSE(example_posterior(inference, "z").mean[100], 1 / (1 + exp(logs[0] - logs[1])), 1e-9);
}

TEST(discrete, an_observed_chain_bridges_its_gaps) {
  const double y[] = {1, NAN, 3, 3};
  g_autoptr(TdInference) inference = example_run(
      &(Example){"data y[N]\nconst T = [[0.9, 0.08, 0.02], [0.1, 0.8, 0.1], [0.2, 0, 0.8]]\ny[1] ~ categorical(T[2])\n"
                 "for i in 2..N { y[i] ~ categorical(T[y[i-1]]) }",
                 "y", 4, y, .live = false});
  double bridge = 0.9 * 0.02 + 0.08 * 0.1 + 0.02 * 0.8;
  CHECK_CLOSE(example_evidence(inference), log(0.1 * bridge * 0.8), 1e-14);
  CHECK_CLOSE(example_posterior(inference, "y").probabilities[4], 0.08 * 0.1 / bridge, 1e-14);
}

TEST(discrete, a_partly_missing_vector_counts_and_is_predicted) {
  const double y[] = {NAN, 1.5};
  g_autoptr(TdInference) inference = example_run(
      &(Example){"data y[N, 2]\nconst m = [[0, 0], [1, 2]]\nfor i in 1..N {\n z[i] ~ categorical([0.3, 0.7])\n"
                 " y[i] ~ mvnormal(m[z[i]], covariance = [[1, 0.6], [0.6, 2]])\n}",
                 "y", 1, y, 2, .live = false});
  double first = 0.3 * exp(example_log_normal(1.5, 0, 2));
  double second = 0.7 * exp(example_log_normal(1.5, 2, 2));
  CHECK_CLOSE(example_evidence(inference), log(first + second), 1e-14);
  CHECK_CLOSE(example_posterior(inference, "y").mean[0], (first * 0.45 + second * 0.85) / (first + second), 1e-14);
}

/* The second model reads the first row in every row, to no effect, and so is solved by the junction tree. */
TEST(discrete, chains_of_every_width_agree_with_the_tree) {
  double y[150];
  TdRandom random = td_random_stream(4, 0, "widths");
  for (size_t row = 0; row < G_N_ELEMENTS(y); row++)
    y[row] = row % 9 == 4 ? NAN : td_random_normal(&random);
  for (int states = 2; states <= 11; states++) {
    TdInference *both[2];
    for (int tree = 0; tree < 2; tree++) {
      g_autofree char *model = g_strdup_printf("data y[N]\nconst K = %d\nparam stay > 0 = 3\nconst level = "
                                               "linspace(-2, 2, K)\nw = exp(level)\nconst I = eye(K)\n"
                                               "z[1] ~ categorical(ones(K) / K)\nfor i in 2..N { z[i] ~ categorical((w "
                                               "+ stay * I[z[i-1]]) / (sum(w) + stay)) }\n"
                                               "for i in 1..N { y[i] ~ normal(level[z[i]]%s, sd = 0.5) }",
                                               states, tree ? " + 1e-300 * z[1]" : "");
      both[tree] = example_run(&(Example){model, "z", G_N_ELEMENTS(y), y, .live = false});
    }
    CHECK_CLOSE(example_evidence(both[0]), example_evidence(both[1]), 1e-13);
    for (size_t cell = 0; cell < G_N_ELEMENTS(y) * (size_t)states; cell += 7)
      CHECK_CLOSE(example_posterior(both[0], "z").probabilities[cell],
                  example_posterior(both[1], "z").probabilities[cell], 1e-12);
    example_check_gradient(both[0], 1e-8);
    td_inference_free(both[0]);
    td_inference_free(both[1]);
  }
}

static void *run_long_chain(void *values) {
  g_autoptr(TdInference) inference = example_plan(&(Example){FIRST_ORDER, "z", 1000000, values, .live = false}, NULL);
  TdPosterior z;
  bool right = inference && td_inference_posterior(inference, "z", &z, NULL) &&
               fabs(z.probabilities[30] - z.probabilities[2100030]) < 1e-3 &&
               fabs(z.probabilities[150] - z.probabilities[2100150]) < 1e-12;
  return right ? values : NULL;
}

TEST(discrete, a_million_rows_fit_a_small_stack) {
  g_autofree double *y = g_new(double, 1000000);
  for (size_t row = 0; row < 1000000; row++)
    y[row] = readings[row % ROWS];
  pthread_attr_t attributes;
  pthread_t thread;
  void *result = NULL;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, (size_t)256 * 1024);
  REQUIRE(pthread_create(&thread, &attributes, run_long_chain, y) == 0, NULL);
  pthread_join(thread, &result);
  pthread_attr_destroy(&attributes);
  CHECK(result == y);
}
