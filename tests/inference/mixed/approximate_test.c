/* Expectation propagation, variational bounds and sigma points, against integrals and differences. */
#include "tests/inference/mixed/example.h"

static double wide_count(double x) {
  return example_log_normal(x, 0, 1e4) + 5000 * x - exp(x) - lgamma(5001);
}

static double wide_probit(double x) {
  return example_log_normal(x, 3, 400) + td_normal_log_cdf(-x, NULL);
}

static double logistic(double x) {
  return example_log_normal(x, 1, 4) - log1p(exp(2 * x));
}

static double volatility(double x) {
  return example_log_normal(x, 0, 1) + example_log_normal(3, 0, exp(x));
}

static double flat_count(double x) {
  return 3 * x - exp(x) - lgamma(4);
}

TEST(propagation, one_factor_gives_the_true_moments) {
  const struct {
    const char *model;
    double (*log_density)(double);
    double low, high;
  } cases[] = {
      {"const y = 5000\nx ~ normal(0, sd = 100)\ny ~ poisson(exp(x))", wide_count, 8, 9},
      {"const y = 0\nx ~ normal(3, sd = 20)\ny ~ probit(x)", wide_probit, -200, 20},
      {"const y = 0\nx ~ normal(1, sd = 2)\ny ~ bernoulli(exp(2 * x) / (1 + exp(2 * x)))", logistic, -20, 20},
      {"const y = 3\nx ~ normal(0, sd = 1)\ny ~ normal(0, variance = exp(x))", volatility, -10, 10},
      {"const y = 3\nx ~ flat()\ny ~ poisson(exp(x))", flat_count, -15, 5},
  };
  for (size_t index = 0; index < G_N_ELEMENTS(cases); index++) {
    g_autoptr(TdInference) inference = example_run(&(Example){cases[index].model, "x", .rows = 0});
    ExampleIntegral wanted = example_integrate(cases[index].log_density, cases[index].low, cases[index].high);
    CHECK_CLOSE(example_evidence(inference), wanted.log_total, 1e-7);
    CHECK_CLOSE(example_posterior(inference, "x").mean[0], wanted.mean, 1e-7);
    CHECK_CLOSE(example_posterior(inference, "x").sd[0], wanted.sd, 1e-7);
    CHECK(g_str_equal(example_method(inference), "expectation propagation"));
  }
}

enum { TRIALS = 400 };
static double doses[TRIALS];
static double responses[TRIALS];

static double slope_posterior(double slope) {
  double total = example_log_normal(slope, 0, 100);
  for (size_t row = 0; row < TRIALS; row++)
    total += td_normal_log_cdf((2 * responses[row] - 1) * (slope * doses[row] + 0.2), NULL);
  return total;
}

TEST(propagation, many_factors_on_one_variable_agree_with_the_integral) {
  TdRandom random = td_random_stream(2, 0, "probit");
  for (size_t row = 0; row < TRIALS; row++) {
    doses[row] = row == 5 ? 0 : td_random_normal(&random);
    responses[row] = 1.5 * doses[row] + 0.2 + td_random_normal(&random) > 0;
  }
  ExampleIntegral wanted = example_integrate(slope_posterior, 0, 4);
  for (int live = 0; live < 2; live++) {
    g_autoptr(TdInference) inference =
        example_run(&(Example){"data dose[N]\ndata y[N]\nparam c = 0.2\nb ~ normal(0, sd = 10)\nfor i in 1..N { y[i] ~ "
                               "probit(b * dose[i] + c) }",
                               "b", TRIALS, responses, 1, doses, .live = live});
    CHECK_CLOSE(example_evidence(inference), wanted.log_total, 1e-4);
    CHECK_CLOSE(example_posterior(inference, "b").mean[0], wanted.mean, 0.01 * wanted.sd);
    CHECK_CLOSE(example_posterior(inference, "b").sd[0], wanted.sd, 0.01 * wanted.sd);
    example_check_gradient(inference, 1e-5);
  }
}

static const double counts[] = {1, 4, NAN, 7, 12, 0, 3, 2};

#define WALK                                                                                                           \
  "data y[N]\nparam q > 0 = 0.2\nparam a = 0.9\nparam c > 0 = 1.5\nx[1] ~ normal(1, variance = 1)\n"                   \
  "for i in 2..N { x[i] ~ normal(a * x[i-1], variance = q) }\n"

TEST(approximations, gradients_agree_with_differences) {
  const char *const models[] = {
      WALK "for i in 1..N { y[i] ~ poisson(c * exp(a * x[i] + c / 10)) }",
      WALK "for i in 1..N { y[i] ~ student_t(a * x[i] + 3, scale = c, df = 2 * c) }",
      WALK "tau ~ gamma(shape = c, rate = a)\nfor i in 1..N { y[i] ~ normal(c * x[i], precision = c * tau) }",
      WALK "for i in 1..N { y[i] ~ normal(c * exp(x[i]), sd = c) }",
      WALK "for i in 1..N { y[i] ~ student_t(c * exp(x[i]), scale = c, df = 5) }",
      "data y[N]\nparam c > 0 = 2\nb ~ gamma(shape = c, rate = 1)\nfor i in 1..N {\n r[i] ~ gamma(shape = c, rate = "
      "b)\n y[i] ~ poisson(r[i])\n}",
      "data y[N]\nparam c > 0 = 2\nx[1] ~ flat()\nfor i in 2..N { x[i] ~ student_t(x[i-1], scale = c, df = 3) }\n"
      "for i in 1..N { y[i] ~ normal(x[i], sd = c) }",
  };
  for (size_t index = 0; index < G_N_ELEMENTS(models); index++) {
    g_autoptr(TdInference) inference =
        example_run(&(Example){models[index], NULL, G_N_ELEMENTS(counts), counts, .live = false});
    CHECK(!g_str_equal(example_method(inference), "exact") && td_inference_status(inference).converged);
    example_check_gradient(inference, 2e-5);
  }
}

TEST(approximations, a_missing_count_is_predicted_over_the_posterior) {
  g_autoptr(TdInference) inference =
      example_run(&(Example){WALK "for i in 1..N {\n rate[i] = exp(x[i])\n y[i] ~ poisson(rate[i])\n}", "x,rate,y",
                             G_N_ELEMENTS(counts), counts, .live = false});
  TdPosterior x = example_posterior(inference, "x");
  double mean = exp(x.mean[2] + x.sd[2] * x.sd[2] / 2);
  double variance = mean * mean * expm1(x.sd[2] * x.sd[2]);
  CHECK_CLOSE(example_posterior(inference, "rate").mean[2], mean, 1e-12);
  CHECK_CLOSE(example_posterior(inference, "rate").sd[2], sqrt(variance), 1e-12);
  CHECK_CLOSE(example_posterior(inference, "y").sd[2], sqrt(mean + variance), 1e-12);
  CHECK(example_posterior(inference, "y").mean[3] == 7 && example_posterior(inference, "y").sd[3] == 0);
}

TEST(approximations, a_nonlinear_function_that_is_only_shown_is_not_called_exact) {
  const char *model = "a ~ normal(1, sd = 2)\nb ~ normal(a, sd = 1)\nproduct = a * b";
  g_autoptr(TdInference) inference = example_run(&(Example){model, "product", .rows = 0});
  CHECK_CLOSE(example_posterior(inference, "product").mean[0], 5, 1e-12);
  CHECK_CLOSE(example_posterior(inference, "product").sd[0], sqrt(4 + 5 + 8 + 20 + 16), 1e-12);
  CHECK(g_str_equal(example_method(inference), "quadrature"));
  g_autoptr(TdInference) plain = example_run(&(Example){model, "b", .rows = 0});
  CHECK(g_str_equal(example_method(plain), "exact"));
}

TEST(approximations, independent_parts_take_their_own_methods) {
#define COUNTS "x ~ normal(0, sd = 1)\nconst n = 3\nn ~ poisson(exp(x))\n"
#define COIN                                                                                                           \
  "p ~ beta(2, 2)\nconst heads = 1\nheads ~ bernoulli(p)\nz ~ bernoulli(0.3)\nconst w = 1\nw ~ normal(z, sd = 1)\n"
  g_autoptr(TdInference) first = example_run(&(Example){COUNTS, .rows = 0});
  g_autoptr(TdInference) second = example_run(&(Example){COIN, .rows = 0});
  g_autoptr(TdInference) both = example_run(&(Example){COUNTS COIN, "p", .rows = 0});
  CHECK_CLOSE(example_evidence(both), example_evidence(first) + example_evidence(second), 1e-12);
  CHECK_CLOSE(example_posterior(both, "p").mean[0], 0.6, 1e-14);
}

static double decay_posterior(double rate) {
  double total = example_log_normal(rate, 0, 100);
  for (int row = 1; row <= 5; row++)
    total += example_log_normal(exp(-0.4 * row) + 0.01 * (row % 2), exp(-rate * row), 1e-4);
  return total;
}

TEST(sigma_points, a_wide_prior_finds_the_curve) {
  double y[5];
  for (int row = 1; row <= 5; row++)
    y[row - 1] = exp(-0.4 * row) + 0.01 * (row % 2);
  g_autoptr(TdInference) inference = example_run(
      &(Example){"data y[N]\nk ~ normal(0, sd = 10)\nfor i in 1..N { y[i] ~ normal(exp(-k * i), sd = 0.01) }", "k", 5,
                 y, .live = false});
  ExampleIntegral wanted = example_integrate(decay_posterior, 0.3, 0.5);
  CHECK_CLOSE(example_posterior(inference, "k").mean[0], wanted.mean, 0.03 * wanted.sd);
  CHECK_CLOSE(example_posterior(inference, "k").sd[0], wanted.sd, 0.01 * wanted.sd);
  CHECK_CLOSE(example_evidence(inference), wanted.log_total, 0.002);
  CHECK(g_str_equal(example_method(inference), "sigma points"));
}

enum { READINGS = 40 };
static double readings[READINGS];

static double level_posterior(double level) {
  double total = example_log_normal(level, 0, 100);
  for (size_t row = 0; row < READINGS; row++)
    total += example_log_normal(readings[row], exp(level), 4);
  return total;
}

TEST(sigma_points, the_errors_under_a_wide_prior_do_not_swamp_the_readings) {
  const double levels[] = {2.5, 5, 1000};
  for (size_t index = 0; index < G_N_ELEMENTS(levels); index++) {
    TdRandom random = td_random_stream(4, index, "level");
    for (size_t row = 0; row < READINGS; row++)
      readings[row] = levels[index] + 2 * td_random_normal(&random);
    ExampleIntegral wanted = example_integrate(level_posterior, -1, 7);
    for (int live = 0; live < 2; live++) {
      g_autoptr(TdInference) inference =
          example_run(&(Example){"data y[N]\nm ~ normal(0, sd = 10)\nfor i in 1..N { y[i] ~ normal(exp(m), sd = 2) }",
                                 "m", READINGS, readings, .live = live});
      CHECK_CLOSE((example_posterior(inference, "m").mean[0] - wanted.mean) / wanted.sd, 0, 0.2);
      CHECK_CLOSE(example_posterior(inference, "m").sd[0] / wanted.sd, 1, 0.1);
      CHECK_CLOSE(example_evidence(inference) - wanted.log_total, 0, 0.2);
    }
  }
}

TEST(sigma_points, new_parameters_give_the_answer_of_a_fresh_start) {
  Example example = {"data y[N]\nparam g = 1\nx[1] ~ normal(1, sd = 1)\n"
                     "for i in 2..N { x[i] ~ normal(x[i-1] + g * sin(x[i-1]), sd = 1) }\n"
                     "for i in 1..N { y[i] ~ normal(x[i], sd = 2) }",
                     NULL, G_N_ELEMENTS(counts), counts, .live = false};
  g_autoptr(TdInference) moved = example_run(&example);
  example_evidence(moved);
  td_inference_set_values(moved, (double[]){1.05});
  example.settings = "g=1.05";
  g_autoptr(TdInference) fresh = example_run(&example);
  CHECK_CLOSE(example_evidence(moved), example_evidence(fresh), 1e-8);
}

/* From a fixed start, a linearisation of all the rows at once would settle on the wrong swing. */
TEST(sigma_points, a_pendulum_is_followed_through_its_swings) {
  enum { STEPS = 600 };
  TdRandom random = td_random_stream(3, 0, "pendulum");
  double angles[STEPS];
  double y[STEPS];
  double angle = 2.4;
  double speed = 0;
  for (size_t row = 0; row < STEPS; row++) {
    angles[row] = angle;
    y[row] = sin(angle) + 0.1 * td_random_normal(&random);
    speed += -0.4 * sin(angle) + 0.02 * td_random_normal(&random);
    angle += 0.04 * speed;
  }
  for (int live = 0; live < 2; live++) {
    g_autoptr(TdInference) inference = example_run(
        &(Example){"data y[N]\nangle[1] ~ normal(2.3, sd = 0.2)\nspeed[1] ~ normal(0, sd = 0.2)\nfor i in 2..N {\n"
                   " speed[i] ~ normal(speed[i-1] - 0.4 * sin(angle[i-1]), sd = 0.02)\n angle[i] = angle[i-1] + 0.04 * "
                   "speed[i]\n}\n"
                   "for i in 1..N { y[i] ~ normal(sin(angle[i]), sd = 0.1) }",
                   "angle", STEPS, y, .live = live});
    TdPosterior found = example_posterior(inference, "angle");
    double squares = 0;
    for (size_t row = 0; row < STEPS; row++)
      squares += pow((found.mean[row] - angles[row]) / found.sd[row], 2) / STEPS;
    CHECK(squares > 0.3 && squares < 2.5 && found.sd[300] < 0.05 && td_inference_status(inference).converged);
  }
}

TEST(approximations, what_has_no_rule_is_refused_with_the_cause) {
  const double y[] = {1, 2.5};
  const char *const cases[][2] = {
      {"v ~ gamma(shape = 1, rate = 1)\nconst y = 1\ny ~ normal(0, variance = v)", "variance: gamma)\n"},
      {"v ~ gamma(shape = 1, rate = 1)\nconst y = 1\ny ~ normal(0, variance = v)", "precision: gamma; the rest known"},
      {"p ~ beta(1, 1)\nconst y = 1\ny ~ bernoulli(p * p)", "p: a function of beta"},
      {"z ~ bernoulli(0.5)\nx ~ normal(z, sd = 1)\nconst y = 1\ny ~ normal(x, sd = 1)", "cannot meet"},
      {"n ~ poisson(3)\nconst y = 1\ny ~ normal(n, sd = 1)", "no message family"},
      {"a ~ normal(0, sd = 1)\nb ~ normal(0, sd = 1)\nconst y = 1\ny ~ normal(a, sd = exp(b))", "one affine form"},
      {"data y[N]\nfor i in 1..N { y[i] ~ poisson(2) }", "has the value 2.5"},
      {"data y[N]\nx ~ normal(1, sd = 1)\ny[1] ~ poisson(x)", "poisson(exp(x))"},
      {"data y[N]\nx ~ normal(3, sd = 1)\ny[1] ~ poisson(x)", "a Gaussian argument can be any number, negative too"},
      {"const y = 1\ny ~ bernoulli(0)", "probability 0"},
      {"const y = 1\nz ~ bernoulli(0)\ny ~ bernoulli(z)", "probability 0"},
      {"const m = [1, 2]\nz ~ categorical([0.2, 0.3, 0.5])\nconst y = 1\ny ~ normal(m[z], sd = 1)", "test.model:4:"},
      {"z ~ categorical([0.2, 0.3])", "must sum to 1"},
      {"x[1] ~ beta(1, 1)\nx[2] ~ normal(0, sd = 1)", "one family"},
  };
  for (size_t index = 0; index < G_N_ELEMENTS(cases); index++) {
    g_autofree char *message = example_error(&(Example){cases[index][0], NULL, 2, y, .live = false});
    CHECK_CONTAINS(message, cases[index][1]);
  }
  g_autofree char *missing =
      example_error(&(Example){"data m[N]\ndata y[N]\nfor i in 1..N { y[i] ~ student_t(m[i], scale = 1, df = 3) }",
                               NULL, 2, y, 1, (double[]){0, NAN}, .live = false});
  CHECK_CONTAINS(missing, "m[2]");
  g_autofree char *read = example_error(
      &(Example){"data y[N]\nfor i in 2..N {\n z[i] ~ bernoulli(0.5)\n y[i] ~ normal(z[i] * y[i-1], sd = 1)\n}", NULL,
                 3, (double[]){1, NAN, 2}, .live = false});
  CHECK_CONTAINS(read, "missing or forecast is read by another row");
}

static double persistence_posterior(double a) {
  return example_log_normal(a, 0, 1) + example_log_normal(1.2, 1, 1) + example_log_normal(0.7, 1.2 * a, 0.01) +
         example_log_normal(0.3, 0.7 * a * a, 0.01 * (1 + a * a));
}

TEST(sigma_points, a_product_with_a_missing_reading_is_bridged) {
  g_autoptr(TdInference) inference = example_run(&(Example){"data y[N]\na ~ normal(0, sd = 1)\ny[1] ~ normal(1, sd = "
                                                            "1)\nfor i in 2..N { y[i] ~ normal(a * y[i-1], sd = 0.1) }",
                                                            "a", 4, (double[]){1.2, 0.7, NAN, 0.3}, .live = false});
  ExampleIntegral wanted = example_integrate(persistence_posterior, -1, 2);
  CHECK_CLOSE(example_posterior(inference, "a").mean[0], wanted.mean, 0.1 * wanted.sd);
  CHECK_CLOSE(example_posterior(inference, "a").sd[0], wanted.sd, 0.05 * wanted.sd);
}
