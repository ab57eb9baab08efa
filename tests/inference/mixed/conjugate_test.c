/* Beliefs of exponential families, against closed forms and integrals. */
#include "tests/inference/mixed/example.h"

static double log_beta(double a, double b) {
  return lgamma(a) + lgamma(b) - lgamma(a + b);
}

TEST(conjugate, coins_indexed_by_data_are_exact) {
  const double group[] = {1, 2, 1, 1, 2, 2, NAN};
  const double y[] = {1, 0, 1, 0, NAN, 0, NAN};
  for (int live = 0; live < 2; live++) {
    g_autoptr(TdInference) inference =
        example_run(&(Example){"data g[N]\ndata y[N]\nparam a > 0 = 2\nfor k in 1..2 { p[k] ~ beta(a, 3) }\nfor i in "
                               "1..N { y[i] ~ bernoulli(p[g[i]]) }\n"
                               "gain = p[1] - p[2]\nodds = p[1] / (1 - p[1])\n",
                               "p,y,gain", 6, y, 1, group, .live = live});
    CHECK_CLOSE(example_evidence(inference), log_beta(4, 4) + log_beta(2, 5) - 2 * log_beta(2, 3), 1e-13);
    CHECK_CLOSE(example_posterior(inference, "p").mean[1], 2. / 7, 1e-14);
    CHECK_CLOSE(example_posterior(inference, "y").sd[4], sqrt(10. / 49), 1e-14);
    CHECK_CLOSE(example_posterior(inference, "gain").sd[0], sqrt(0.25 / 9 + 10. / 49 / 8), 1e-14);
    CHECK(g_str_equal(example_method(inference), "exact"));
    example_check_gradient(inference, 1e-8);
  }
}

TEST(conjugate, a_prediction_that_nothing_reads_changes_nothing) {
  const double y[] = {1, 3, 3, 2, 3};
  g_autoptr(TdInference) inference = example_run(&(Example){
      "data y[N]\np ~ dirichlet([1, 2, 0.5])\nfor i in 1..N { y[i] ~ categorical(p) }\nnext ~ categorical(p)", "p,next",
      5, y, .live = false});
  CHECK_CLOSE(example_evidence(inference), log(1 / 3.5 * 0.5 / 4.5 * 1.5 / 5.5 * 2 / 6.5 * 2.5 / 7.5), 1e-14);
  CHECK_CLOSE(example_posterior(inference, "next").probabilities[2], 3.5 / 8.5, 1e-14);
  CHECK(g_str_equal(example_method(inference), "exact"));
}

static double rate_posterior(double rate) {
  return 3 * log(2) - lgamma(3) + 2 * log(rate) - 2 * rate + 4 * log(2 * rate) - 2 * rate - lgamma(5) - 0.5 * rate;
}

TEST(conjugate, a_rate_times_an_exposure_is_exact) {
  g_autoptr(TdInference) inference = example_run(
      &(Example){"data hours[N]\ndata y[N]\nparam b > 0 = 2\nparam c > 0 = 1\nrate ~ gamma(shape = 3, rate = b)\n"
                 "for i in 1..N { y[i] ~ poisson(c * rate * hours[i]) }",
                 "rate,y", 4, (double[]){4, 0, NAN, 0}, 1, (double[]){2, 0.5, 3, 0}, .live = false});
  ExampleIntegral wanted = example_integrate(rate_posterior, 0, 15);
  CHECK_CLOSE(example_evidence(inference), wanted.log_total, 1e-10);
  CHECK_CLOSE(example_posterior(inference, "rate").sd[0], wanted.sd, 1e-10);
  CHECK_CLOSE(example_posterior(inference, "y").sd[2], sqrt(3 * wanted.mean + 9 * wanted.sd * wanted.sd), 1e-10);
  CHECK(g_str_equal(example_method(inference), "exact"));
  example_check_gradient(inference, 1e-8);
}

TEST(conjugate, a_function_of_a_belief_is_integrated_and_not_called_exact) {
  g_autoptr(TdInference) inference =
      example_run(&(Example){"data y[N]\ntau ~ gamma(shape = 2, rate = 1)\nfor i in 1..N { y[i] ~ normal(1, precision "
                             "= tau) }\nsd = 1 / sqrt(tau)",
                             "sd,y", 3, (double[]){3, 0, NAN}, .live = false});
  double mean = sqrt(3.5) * exp(lgamma(2.5) - lgamma(3));
  CHECK_CLOSE(example_posterior(inference, "sd").mean[0], mean, 1e-8);
  CHECK_CLOSE(example_posterior(inference, "sd").sd[0], sqrt(3.5 / 2 - mean * mean), 1e-8);
  CHECK_CLOSE(example_posterior(inference, "y").sd[2], sqrt(3.5 / 2), 1e-14);
  CHECK_CLOSE(example_evidence(inference), lgamma(3) - 3 * log(3.5) - log(2 * M_PI), 1e-14);
  CHECK(g_str_equal(example_method(inference), "quadrature"));
}

#define WISHART                                                                                                        \
  "data y[N, 2]\nparam df > 1 = 5\nparam s > 0 = 0.5\nparam m = 0\nL ~ wishart(df = df, scale = [[s, 0.1], [0.1, "     \
  "1]])\n"                                                                                                             \
  "for i in 1..N { y[i] ~ mvnormal([m, 0], precision = L) }"

TEST(conjugate, a_wishart_is_exact_until_a_row_is_partly_missing) {
  const double y[] = {1, 2, -0.5, 0.3, NAN, NAN, 0.7, NAN};
  g_autoptr(TdInference) whole = example_run(&(Example){WISHART, "L", 2, y, 2, .live = false});
  for (int live = 0; live < 2; live++) {
    g_autoptr(TdInference) blank = example_run(&(Example){WISHART, "L,y", 3, y, 2, .live = live});
    CHECK_CLOSE(example_evidence(blank), example_evidence(whole), 1e-13);
    CHECK_CLOSE(example_posterior(blank, "L").mean[1], example_posterior(whole, "L").mean[1], 1e-13);
    CHECK_CLOSE(example_posterior(blank, "y").sd[4], sqrt((1 / 0.49 + 1.25) / 4), 1e-13);
    CHECK(g_str_equal(example_method(blank), "exact"));
    example_check_gradient(blank, 1e-7);
  }
  g_autoptr(TdInference) partial = example_run(&(Example){WISHART, "L", 4, y, 2, .live = false});
  double width = 1 / 0.49 + 1.25;
  double exact = example_evidence(whole) + lgamma(3.5) - lgamma(3) - log(M_PI * width) / 2 - 3.5 * log1p(0.49 / width);
  CHECK(g_str_equal(example_method(partial), "variational"));
  CHECK(example_evidence(partial) < exact && example_evidence(partial) > exact - 0.25);
  example_check_gradient(partial, 1e-6);
}

enum { DRAWS = 300 };
static double draws[DRAWS];

static double weight_posterior(double weight) {
  double total = 0;
  for (size_t row = 0; row < DRAWS; row++)
    total += log(weight * exp(example_log_normal(draws[row], -2, 1)) +
                 (1 - weight) * exp(example_log_normal(draws[row], 2, 1)));
  return total;
}

TEST(conjugate, mixture_weights_are_variational) {
  TdRandom random = td_random_stream(1, 0, "mixture");
  for (size_t row = 0; row < DRAWS; row++)
    draws[row] = (td_random_uniform(&random) < 0.3 ? -2 : 2) + td_random_normal(&random);
  ExampleIntegral wanted = example_integrate(weight_posterior, 0, 1);
  for (int live = 0; live < 2; live++) {
    g_autoptr(TdInference) inference =
        example_run(&(Example){"data y[N]\nparam level[2] = [-2, 2]\nparam a > 0 = 1\nw ~ dirichlet([a, 1])\nfor i in "
                               "1..N {\n z[i] ~ categorical(w)\n"
                               " y[i] ~ normal(level[z[i]], sd = 1)\n}",
                               "w", DRAWS, draws, .live = live});
    CHECK_CLOSE(example_posterior(inference, "w").mean[0], wanted.mean, 0.03 * wanted.sd);
    CHECK_CLOSE(example_posterior(inference, "w").sd[0], wanted.sd, 0.06 * wanted.sd);
    CHECK(example_evidence(inference) < wanted.log_total && example_evidence(inference) > wanted.log_total - 0.1);
    CHECK(g_str_equal(example_method(inference), live ? "online variational" : "variational"));
    example_check_gradient(inference, 1e-5);
  }
}

TEST(conjugate, a_precision_for_each_row_makes_students_t) {
  const double y[] = {0.2, 0.5, 9, NAN, 0.1, -0.3};
#define WALK "data y[N]\nx[1] ~ normal(0, sd = 1)\nfor i in 2..N { x[i] ~ normal(x[i-1], sd = 0.2) }\nfor i in 1..N {\n"
  g_autoptr(TdInference) direct =
      example_run(&(Example){WALK "y[i] ~ student_t(x[i], scale = 0.5, df = 4)\n}", "x", 6, y, .live = false});
  for (int live = 0; live < 2; live++) {
    g_autoptr(TdInference) spelled = example_run(
        &(Example){WALK "g[i] ~ gamma(shape = 2, rate = 2)\ny[i] ~ normal(x[i], precision = g[i] / 0.25)\n}", "x,g", 6,
                   y, .live = live});
    CHECK_CLOSE(example_evidence(spelled), example_evidence(direct), live ? 1e-3 : 1e-10);
    CHECK_CLOSE(example_posterior(spelled, "x").mean[2], example_posterior(direct, "x").mean[2], live ? 1e-2 : 1e-7);
    CHECK_CLOSE(example_posterior(spelled, "g").mean[3], 1, 1e-14);
  }
}

/* Plain sweeps need many thousands here, as the steps are far smaller than the noise. */
TEST(conjugate, tightly_tied_precisions_converge) {
  enum { ROWS = 2000 };
  TdRandom random = td_random_stream(6, 0, "creep");
  double y[ROWS];
  double level = 0;
  for (size_t row = 0; row < ROWS; row++)
    y[row] = (level += 0.01 * td_random_normal(&random)) + td_random_normal(&random);
  g_autoptr(TdInference) inference = example_run(&(Example){
      "data y[N]\nq ~ gamma(shape = 0.01, rate = 1e-6)\nr ~ gamma(shape = 0.01, rate = 0.01)\nx[1] ~ normal(0, sd = "
      "100)\n"
      "for i in 2..N { x[i] ~ normal(x[i-1], precision = q) }\nfor i in 1..N { y[i] ~ normal(x[i], precision = r) }",
      "q,r", ROWS, y, .live = false});
  CHECK(g_str_equal(example_method(inference), "variational") && td_inference_status(inference).iterations < 500);
  CHECK_CLOSE(log(example_posterior(inference, "q").mean[0] / 1e4), 0, 1.5);
  CHECK_CLOSE(example_posterior(inference, "r").mean[0], 1, 0.1);
}
