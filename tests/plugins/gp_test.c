#include "plugins/gp/likelihood.h"

#include "study/spec.h"
#include "tests/plugins/surrogates.h"
#include <math.h>

static const TdSurrogateInput unit_input = {"x", 0, 1, 0};

static TdSurrogate *on_a_line(TdHost *host, const char *spec) {
  return must_make(&(TdSurrogateTask){host, 1, &unit_input, .output_count = 1}, spec);
}

static double mean_at(const TdSurrogate *surrogate, const double *point, double *variance) {
  double mean = 0;
  must_predict(surrogate, (TdPoints){1, point, NULL}, (TdPrediction){&mean, .variance = variance});
  return mean;
}

static void check_likelihood_gradient(const char *spec, bool priors, GpHypothesis hypothesis, double log_ratio) {
  static const TdSurrogateInput inputs[] = {{"a", 0, 10, 0}, {"label", 0, 0, 3}};
  g_autoptr(Sample) sample = sample_new(false);
  sample->task.priors = priors;
  sample->task.inputs = inputs;
  for (size_t row = 0; row < SAMPLE_ROWS; row++)
    sample->points[row][1] = (double)(row % 3);
  g_autoptr(TdSpec) parsed = td_spec_parse(sample->host, TD_KIND_SURROGATE, spec, NULL);
  TdFault fault;
  Gp *gp = gp_type.create(&sample->task, td_spec_settings(parsed), &fault);
  CHECK(gp_gather(gp, &(TdObservations){SAMPLE_ROWS, sample->points[0], sample->values[0], 0}, &fault));
  for (int additive = 0; additive <= priors; additive++) {
    GpProblem problem;
    GpForm form = {gp->settings[GP_KERNEL].choice % GP_KERNEL_AUTO, additive};
    gp_problem_init(&problem, gp, &gp->outputs[1], hypothesis, form);
    GpWorkspace workspace = {0};
    gp_workspace_use(&workspace, &problem);
    check_gradient(gp_objective, &workspace, problem.size, (double[]){-2.5, 0.5, log_ratio, 0.7, -1});
    gp_workspace_clear(&workspace);
    gp_problem_clear(&problem);
  }
  gp_type.destroy(gp);
}

TEST(gp, likelihood_gradient_matches_differences) {
  const char *const specs[] = {"gp",
                               "gp(kernel = matern32)",
                               "gp(kernel = squared_exponential)",
                               "gp(noise = 0.1)",
                               "gp(variance = 2, mean = 15)",
                               "gp(least_noise = 0.2)"};
  for (size_t index = 0; index < G_N_ELEMENTS(specs); index++)
    for (int priors = 0; priors < 2; priors++) {
      check_likelihood_gradient(specs[index], priors, GP_NOISY, -4);
      check_likelihood_gradient(specs[index], priors, GP_NOISY, 0.5);
    }
  check_likelihood_gradient("gp", false, GP_EXACT, 0);
}

/* Two points have a closed form: the mean is their average, and K has the eigenvalues variance · (1 ± k) + noise. */
TEST(gp, two_points_follow_the_formulas) {
  g_autoptr(TdHost) host = td_host_new();
  const char *const kernels[] = {"matern52", "matern32", "squared_exponential"};
  const double k[] = {(1 + sqrt(5) + 5.0 / 3) * exp(-sqrt(5)), (1 + sqrt(3)) * exp(-sqrt(3)), exp(-0.5)};
  for (size_t index = 0; index < 3; index++) {
    g_autofree char *spec = g_strdup_printf("gp(kernel = %s, length = 0.4, variance = 3, noise = 0.5)", kernels[index]);
    g_autoptr(TdSurrogate) gp = on_a_line(host, spec);
    td_surrogate_add(gp, &(double){0.1}, &(double){8});
    td_surrogate_add(gp, &(double){0.5}, &(double){12});
    must_fit(gp, TD_FIT_FULL);
    double even = 3 * (1 + k[index]) + 0.5;
    double odd = 3 * (1 - k[index]) + 0.5;
    double variance = 0;
    CHECK_CLOSE(mean_at(gp, &(double){0.5}, &variance), 10 + 2 * (odd - 0.5) / odd, 1e-14);
    CHECK_CLOSE(variance, 3 - pow(even - 0.5, 2) / (2 * even) - pow(odd - 0.5, 2) / (2 * odd), 1e-14);
    CHECK_CLOSE(td_surrogate_log_likelihood(gp), -4 / odd - 0.5 * log(even * odd) - TD_LOG_TWO_PI, 1e-14);
    CHECK_CLOSE(hyperparameter_of(gp, 0, "mean", 0), 10, 1e-14);
    CHECK(hyperparameter_of(gp, 0, "jitter", 0) == 0);
  }
}

static TdSurrogate *fit_wave(TdHost *host, const char *spec, size_t places, size_t repeats, double sd) {
  TdSurrogate *gp = on_a_line(host, spec);
  TdRandom random = td_random_stream(places, repeats, "wave");
  for (size_t row = 0; row < places * repeats; row++) {
    double x = (double)(row % places) / (double)(places - 1);
    td_surrogate_add(gp, &x, &(double){sin(7 * x) + sd * td_random_normal(&random)});
  }
  must_fit(gp, TD_FIT_FULL);
  return gp;
}

TEST(gp, auto_interpolates_exact_functions) {
  g_autoptr(TdHost) host = td_host_new();
  const size_t places[] = {8, 20, 60};
  for (size_t index = 0; index < 6; index++) {
    g_autoptr(TdSurrogate) gp = fit_wave(host, "gp", places[index / 2], 1 + index % 2, 0);
    CHECK(td_surrogate_noise(gp, 0) == 0);
    CHECK_CLOSE(mean_at(gp, &(double){1}, NULL), sin(7), 1e-5);
  }
}

TEST(gp, auto_sees_noise_with_or_without_replicates) {
  g_autoptr(TdHost) host = td_host_new();
  const size_t places[] = {120, 12, 2};
  for (size_t index = 0; index < 6; index++) {
    double sd = index % 2 ? 0.3 : 0.01;
    g_autoptr(TdSurrogate) gp = fit_wave(host, "gp", places[index / 2], 120 / places[index / 2], sd);
    CHECK_CLOSE(sqrt(td_surrogate_noise(gp, 0)) / sd, 1, 0.2);
    CHECK(fabs(mean_at(gp, &(double){1}, NULL) - sin(7)) < 1.5 * sd);
  }
}

TEST(gp, jitter_comes_and_goes_with_a_duplicate) {
  g_autoptr(TdHost) host = td_host_new();
  g_autoptr(TdSurrogate) gp = fit_wave(host, "gp(noise = none, length = 0.2, variance = 4)", 10, 1, 0);
  CHECK(hyperparameter_of(gp, 0, "jitter", 0) == 0);
  td_surrogate_add(gp, &(double){1e-16}, &(double){0});
  must_condition(gp);
  CHECK(hyperparameter_of(gp, 0, "jitter", 0) == 4e-10);
  td_surrogate_truncate(gp, 10);
  must_condition(gp);
  CHECK(hyperparameter_of(gp, 0, "jitter", 0) == 0);
}

TEST(gp, labels_have_no_order_and_equal_bounds_drop_out) {
  g_autoptr(TdHost) host = td_host_new();
  const TdSurrogateInput inputs[] = {{"label", 0, 0, 4}, {"fixed", 3, 3, 0}};
  g_autoptr(TdSurrogate) gp = must_make(&(TdSurrogateTask){host, 2, inputs, .output_count = 1}, "gp(mean = 0)");
  td_surrogate_add(gp, (double[]){0, 3}, &(double){5});
  td_surrogate_add(gp, (double[]){3, 3}, &(double){4});
  must_fit(gp, TD_FIT_FULL);
  double between = mean_at(gp, (double[]){1, 3}, NULL);
  CHECK(between > 1 && between == mean_at(gp, (double[]){2, 77}, NULL));
  CHECK(isinf(hyperparameter_of(gp, 0, "length", 1)));
}

TEST(gp, outputs_that_share_a_factor_predict_as_they_would_alone) {
  g_autoptr(Sample) sample = sample_new(false);
  const char *spec = "gp(length = [3, 1], noise = none)";
  g_autoptr(TdSurrogate) together = must_make(&sample->task, spec);
  sample->task.output_count = 1;
  g_autoptr(TdSurrogate) alone = must_make(&sample->task, spec);
  for (size_t row = 0; row < SAMPLE_ROWS; row++) {
    td_surrogate_add(together, sample->points[row], sample->truth[row]);
    td_surrogate_add(alone, sample->points[row], &sample->truth[row][2]);
  }
  must_fit(together, TD_FIT_FULL);
  must_fit(alone, TD_FIT_FULL);
  double means[SAMPLE_OUTPUTS];
  double variances[SAMPLE_OUTPUTS];
  double variance = 0;
  must_predict(together, (TdPoints){1, sample->points[40], NULL}, (TdPrediction){means, .variance = variances});
  CHECK(mean_at(alone, sample->points[40], &variance) == means[2] && variance == variances[2]);
}

TEST(gp, refuses_too_many_rows_and_names_the_alternative) {
  g_autoptr(TdHost) host = td_host_new();
  const char *const specs[] = {"gp", "dense_lmc"};
  for (size_t index = 0; index < 2; index++) {
    g_autoptr(TdSurrogate) surrogate = on_a_line(host, specs[index]);
    for (size_t row = 0; row < 200000; row++)
      td_surrogate_add(surrogate, &(double){(double)row}, &(double){1});
    g_autoptr(GError) error = NULL;
    REQUIRE(!td_surrogate_fit(surrogate, TD_FIT_FULL, &error), NULL);
    CHECK_CONTAINS(error->message, "the limit is 10000; use the surrogate chain");
  }
}

/* 1,200 rows are enough for OpenBLAS to be used, if it were allowed. */
TEST(gp, portable_bits_do_not_depend_on_the_processor) {
  g_auto(TestRun) run = test_shell(
      "awk 'BEGIN { print \"a,b,y\"; for (i = 1; i <= 1200; i++) print i %% 29 \",\" i %% 47 \",\" (i %% 29) "
      "* (i %% 47 + i %% 3) }' > all.csv\n"
      "head -60 all.csv > few.csv\n"
      "fit() { tidings regress $1 --inputs a,b --outputs y --at few.csv --gradient --format json "
      "--surrogate \"gp(portable = true$2)\"; }\n"
      "both() { (fit few.csv && fit all.csv ', length = 9, noise = none') | cksum; }\n"
      "both; (export TIDINGS_TARGET=avx2 OPENBLAS_CORETYPE=Nehalem; both)\n"
      "(export TIDINGS_TARGET=baseline GLIBC_TUNABLES=glibc.cpu.hwcaps=-FMA,-AVX2; both)");
  g_auto(GStrv) sums = g_strsplit(run.output, "\n", 0);
  REQUIRE(g_strv_length(sums) == 4 && !*run.errors, NULL);
  CHECK(g_str_equal(sums[0], sums[1]) && g_str_equal(sums[0], sums[2]));
}
