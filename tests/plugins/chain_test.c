#include "tests/plugins/surrogates.h"

#include <math.h>

#define FIXED "length = [0.7, 3], variance = [1, 2], W = [[1, 0.2], [-0.5, 0.8]], offset = [0, 5], noise = [0.1, 0.02]"
#define CHAIN "chain(Q = 2, " FIXED ")"
#define DENSE "dense_lmc(kernel = matern32, " FIXED ")"

enum { OUTPUTS = 2, CANDIDATES = 300 };

static void predict_one(const TdSurrogate *surrogate, const double *point, double answers[OUTPUTS * (1 + OUTPUTS)]) {
  must_predict(surrogate, (TdPoints){1, point, NULL}, (TdPrediction){answers, .covariance = answers + OUTPUTS});
}

static void check_alike(TdSurrogate *chain, const double *point, TdSurrogate *dense, double time) {
  must_condition(chain);
  must_condition(dense);
  double got[OUTPUTS * (1 + OUTPUTS)], wanted[OUTPUTS * (1 + OUTPUTS)];
  predict_one(chain, point, got);
  predict_one(dense, &time, wanted);
  for (size_t index = 0; index < G_N_ELEMENTS(got); index++)
    CHECK_CLOSE(got[index], wanted[index], 1e-9);
  CHECK_CLOSE(td_surrogate_log_likelihood(chain), td_surrogate_log_likelihood(dense), 1e-9);
  CHECK_CLOSE(td_surrogate_noise(chain, 1), 0.02, 1e-9);
}

static void draw_values(TdRandom *random, double *values) {
  for (size_t output = 0; output < OUTPUTS; output++)
    values[output] = td_random_below(random, 3) ? 5 * (double)output + td_random_normal(random) : NAN;
}

/* Trials at candidates, between them and outside them; replicates; amendments; and trials taken back. */
TEST(chain, on_one_input_agrees_with_dense_lmc) {
  g_autoptr(TdHost) host = td_host_new();
  TdRandom random = td_random_stream(1, 0, "chain");
  double pool[CANDIDATES];
  for (size_t candidate = 0; candidate < CANDIDATES; candidate++)
    pool[candidate] = (double)td_random_below(&random, 500) / 10;
  for (size_t pooled = 0; pooled < 2; pooled++) {
    TdSurrogateTask task = {host, 1,    &(TdSurrogateInput){"x", 0, 50, 0}, OUTPUTS, NULL, pooled * CANDIDATES, pool, 1,
                            1,    false};
    g_autoptr(TdSurrogate) chain = must_make(&task, CHAIN);
    g_autoptr(TdSurrogate) dense = must_make(&task, DENSE);
    TdSurrogate *both[] = {chain, dense};
    for (size_t step = 0; step < 80; step++) {
      double point = step % 4 ? pool[td_random_below(&random, 30)] : 60 * td_random_uniform(&random) - 5;
      double values[OUTPUTS];
      draw_values(&random, values);
      size_t kind = td_random_below(&random, 8), count = td_surrogate_count(chain);
      for (size_t index = 0; index < 2; index++)
        if (kind == 0 && count > 3)
          td_surrogate_truncate(both[index], count - 2);
        else if (kind == 1 && count > 3)
          td_surrogate_amend(both[index], count / 2, values);
        else
          td_surrogate_add(both[index], &point, values);
      if (step == 12)
        must_fit(chain, TD_FIT_FULL);
      point += step % 2 ? 0 : 0.123;
      check_alike(chain, &point, dense, point);
    }
  }
}

/* Standardised, the candidates are (0, 0), (3, 1), (1, 0) and (0, 3) up to a common scale, so the chain visits them in
 * the order 0, 2, 1, 3, by hops of 1, √5 and √13. */
TEST(chain, on_several_inputs_steps_by_median_hops) {
  g_autoptr(TdHost) host = td_host_new();
  const double pool[][2] = {{0, 0}, {3, 100}, {1, 0}, {0, 300}};
  const double times[] = {0, 1 + 1 / sqrt(5), 1 / sqrt(5), 1 + (1 + sqrt(13)) / sqrt(5)};
  const TdSurrogateInput inputs[] = {{"a", 0, 5, 0}, {"b", 0, 9000, 0}};
  g_autoptr(TdSurrogate) chain =
      must_make(&(TdSurrogateTask){host, 2, inputs, OUTPUTS, NULL, 4, pool[0], .seed = 1}, CHAIN);
  g_autoptr(TdSurrogate) dense = must_make(&(TdSurrogateTask){host, 1, inputs, OUTPUTS, .seed = 1}, DENSE);
  TdRandom random = td_random_stream(2, 0, "chain");
  for (size_t trial = 0; trial < 6; trial++) {
    double values[OUTPUTS];
    draw_values(&random, values);
    td_surrogate_add(chain, pool[trial * 3 % 4], values);
    td_surrogate_add(dense, &times[trial * 3 % 4], values);
    for (size_t candidate = 0; candidate < 4; candidate++)
      check_alike(chain, pool[candidate], dense, times[candidate]);
  }
  /* From (0.5, 0), the three nearest are at the square distances 0.25, 0.25 and 7.25. */
  double blended[OUTPUTS * (1 + OUTPUTS)], mean = 0, square = 0;
  predict_one(chain, (double[]){0.5, 0}, blended);
  for (size_t candidate = 0; candidate < 3; candidate++) {
    double part[OUTPUTS * (1 + OUTPUTS)], weight = (candidate == 1 ? 1 : 29) / 59.0;
    predict_one(dense, &times[candidate], part);
    mean += weight * part[0];
    square += weight * (part[OUTPUTS] + part[0] * part[0]);
  }
  CHECK_CLOSE(blended[0], mean, 1e-9);
  CHECK_CLOSE(blended[OUTPUTS], square - mean * mean, 1e-9);
}

static double length_after(TdSurrogate *surrogate, const Sample *sample, size_t rows) {
  while (td_surrogate_count(surrogate) < rows)
    td_surrogate_add(surrogate, sample->points[td_surrogate_count(surrogate)],
                     sample->values[td_surrogate_count(surrogate)]);
  must_fit(surrogate, TD_FIT_QUICK);
  return hyperparameter_of(surrogate, TD_ALL_OUTPUTS, "length", 0);
}

TEST(chain, tune_every_says_when_to_fit) {
  g_autoptr(Sample) sample = sample_new(true);
  g_autoptr(TdSurrogate) never = sample_surrogate(sample, "chain(Q = 1, length = 2, tune_every = 0)", 0);
  g_autoptr(TdSurrogate) fixed = sample_surrogate(sample, "chain(Q = 1, length = 2)", 0);
  g_autoptr(TdSurrogate) tuned = sample_surrogate(sample, "chain(Q = 1, length = 2, tune_every = 5)", 0);
  CHECK(length_after(never, sample, 20) == 2 && length_after(fixed, sample, 20) == 2);
  double first = length_after(tuned, sample, 20);
  CHECK(td_surrogate_log_likelihood(never) < td_surrogate_log_likelihood(fixed));
  CHECK(td_surrogate_log_likelihood(fixed) < td_surrogate_log_likelihood(tuned));
  CHECK(length_after(tuned, sample, 24) == first && length_after(tuned, sample, 25) != first);
}

/* The outputs 10 and 14 become -1 and 1. Their common value has the posterior N(0, 1/3). */
TEST(chain, hosts_a_users_model_and_standardizes_for_it) {
  g_autoptr(TdHost) host = td_host_new();
  const char *path =
      test_file("mine.model", "data y[N]\ndata t[N] sorted\nconst wobble = 2\n"
                              "x[1] ~ matern12(length = 1)\n"
                              "for i in 2..N { x[i] ~ matern12(x[i-1], step = t[i] - t[i-1], length = 1) }\n"
                              "for i in 1..N { f[i] = x[i, 1]\n y[i] ~ normal(f[i], sd = wobble) }\n");
  g_autofree char *spec = g_strdup_printf("chain(model = \"%s\", wobble = 1, standardize = true)", path);
  g_autoptr(TdSurrogate) chain =
      must_make(&(TdSurrogateTask){host, 1, &(TdSurrogateInput){"x", 0, 2, 0}, 1, .seed = 1}, spec);
  td_surrogate_add(chain, (double[]){1}, (double[]){10});
  td_surrogate_add(chain, (double[]){1}, (double[]){14});
  must_fit(chain, TD_FIT_FULL);
  double mean, variance;
  must_predict(chain, (TdPoints){1, (double[]){1}, NULL}, (TdPrediction){&mean, .variance = &variance});
  CHECK_CLOSE(mean, 12, 1e-12);
  CHECK_CLOSE(variance, 4.0 / 3, 1e-12);
  CHECK_CLOSE(td_surrogate_noise(chain, 0), 4, 1e-12);
  CHECK_CLOSE(td_surrogate_log_likelihood(chain), -1 - log(2 * G_PI * sqrt(3) * 4), 1e-12);
}

/* The first fit sees the outputs 0 and 2, so the mean stays 1 whatever comes later. */
TEST(chain, keeps_the_statistics_that_a_model_took) {
  g_autoptr(TdHost) host = td_host_new();
  const char *path =
      test_file("mine.model", "data t[N] sorted\ndata y[N]\nconst centre = mean(y)\n"
                              "for i in 1..N { f[i] ~ normal(centre, sd = 1)\n y[i] ~ normal(f[i], sd = 1) }\n");
  g_autofree char *spec = g_strdup_printf("chain(model = \"%s\")", path);
  g_autoptr(TdSurrogate) chain =
      must_make(&(TdSurrogateTask){host, 1, &(TdSurrogateInput){"x", 0, 9, 0}, 1, .seed = 1}, spec);
  must_condition(chain);
  for (size_t trial = 0; trial < 3; trial++) {
    td_surrogate_add(chain, (double[]){(double)trial}, (double[]){2 * (double)trial});
    if (trial == 1)
      must_fit(chain, TD_FIT_FULL);
  }
  must_condition(chain);
  double means[2];
  must_predict(chain, (TdPoints){2, (double[]){2, 5}, NULL}, (TdPrediction){.mean = means});
  CHECK_CLOSE(means[0], 2.5, 1e-12);
  CHECK_CLOSE(means[1], 1, 1e-12);
}

TEST(chain, names_what_it_cannot_use) {
  g_autoptr(Sample) sample = sample_new(true);
  static const char *const cases[][2] = {{"chain(model = regression)", "needs the data t[N] and y[N, D]"},
                                         {"chain(lenght = 2)", "lenght"},
                                         {"chain(Q = 2, length = [1, 2, 3])", "length"}};
  for (size_t index = 0; index < G_N_ELEMENTS(cases); index++) {
    g_autoptr(GError) error = NULL;
    g_autoptr(TdSurrogate) surrogate = td_surrogate_new(&sample->task, cases[index][0], &error);
    if (CHECK(!surrogate))
      CHECK_CONTAINS(error->message, cases[index][1]);
  }
}

/* Three outputs mix two waves. Each trial shows one of them, and their sum is greatest at x = 141 of 400. */
TEST(chain, a_client_of_serve_optimises_a_pool_from_partial_outputs) {
  test_file("pool.study", "candidates \"pool.csv\"\ninput x\noutput c[3]\nmaximize sum(c)\n"
                          "surrogate chain(Q = 2)\nacquisition ucb(beta = 2)\ninitial 9\nseed 1\n");
  test_file("client",
            "coproc tidings serve pool.study --db :memory:\n"
            "for trial in $(seq 45); do\n"
            "  echo '{\"op\": \"ask\"}' >&${COPROC[1]}; read -r answer <&${COPROC[0]}\n"
            "  x=${answer##*: }; x=${x%%\\}*}; echo $x\n"
            "  LC_ALL=C awk -v x=$x -v n=$trial 'BEGIN { u = exp(-((x - 141) / 60)^2); v = sin(x / 30);\n"
            "    c[0] = u + v; c[1] = u - v; c[2] = u; c[(n + 1) % 3] = c[(n + 2) % 3] = \"null\";\n"
            "    printf \"{\\\"op\\\": \\\"tell\\\", \\\"trial\\\": %d, \\\"y\\\": {\\\"c\\\": [%s, %s, %s]}}\\n\",\n"
            "      n, c[0], c[1], c[2] }' >&${COPROC[1]}; read -r answer <&${COPROC[0]}\n"
            "  [[ $answer == *done* ]] || { echo $answer >&2; exit 1; }\n"
            "done\n");
  g_auto(TestRun) run = test_shell("(echo x; seq 400) > pool.csv; bash client");
  test_check(run.status == 0, run.errors, __FILE__, __LINE__);
  g_auto(GStrv) asked = g_strsplit(run.output, "\n", -1);
  size_t near = 0;
  for (char **x = asked; *x; x++)
    near += fabs(g_ascii_strtod(*x, NULL) - 141) <= 10;
  CHECK(near >= 12 && g_strv_contains((const char *const *)asked, "141"));
}
