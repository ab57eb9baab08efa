#include "study/spec.h"

#include "tests/plugins/surrogates.h"

TEST(spec, faults_name_their_place_and_cause) {
  const char *const cases[][2] = {
      {"gq", "there is no surrogate 'gq'"},
      {"3 + 4", "expected the surrogate's name"},
      {"gp(kernal = matern32)", "surrogate:1:4: error: gp has no option 'kernal'"},
      {"gp(kernal = matern32)", "Did you mean 'kernel'?"},
      {"gp(kernel = rbf)", "takes matern52 | matern32 | squared_exponential"},
      {"gp(noise = lerned)", "takes auto | none | learned | NUMBER >= 0"},
      {"gp(noise = -1)", "NUMBER >= 0"},
      {"gp(length = [1, 0])", "NUMBER > 0"},
      {"gp(length = [1, 2, 3])", "'length' has 3 numbers, and needs 1 or 2 (one for each input)"},
      {"gp(starts = 1.5)", "COUNT"},
      {"gp(starts = 0)", "from 1 to 1000"},
      {"gp(matern32)", "an option needs its name"},
      {"gp(mean = 1, mean = 2)", "twice"},
      {"dense_lmc(latents = 2, W = eye(3))", "'W' is 3×3, and must be 3×2"},
      {"dense_lmc(latents = 1e9)", "from 1 to 100"},
  };
  g_autoptr(Sample) sample = sample_new(false);
  for (size_t index = 0; index < G_N_ELEMENTS(cases); index++) {
    g_autoptr(GError) error = NULL;
    REQUIRE(!td_surrogate_new(&sample->task, cases[index][0], &error), NULL);
    CHECK_CONTAINS(error->message, cases[index][1]);
  }
}

static void *create(G_GNUC_UNUSED const TdSurrogateTask *task, const TdSettings *settings,
                    G_GNUC_UNUSED TdFault *fault) {
  return g_memdup2(settings->items[settings->count - 1].values, sizeof(double));
}

static bool condition(G_GNUC_UNUSED void *surrogate, G_GNUC_UNUSED const TdObservations *observations,
                      G_GNUC_UNUSED TdFault *fault) {
  return true;
}

static bool predict(const void *level, const TdPoints *points, const TdPrediction *prediction,
                    G_GNUC_UNUSED TdFault *fault) {
  for (size_t cell = 0; cell < points->count * SAMPLE_OUTPUTS; cell++)
    prediction->mean[cell] = *(const double *)level;
  return true;
}

/* The least that a surrogate can be: it predicts its last option. */
static const TdSurrogateType level = {
    .descriptor = {sizeof level, TD_KIND_SURROGATE, "level", "A constant"},
    .options = (const TdOption[]){{"model", TD_OPTION_TEXT, .initial = "lmc"}, {0}},
    .open_options = true,
    .create = create,
    .destroy = g_free,
    .condition = condition,
    .predict = predict,
};

TEST(spec, a_minimal_surrogate_takes_text_and_open_options) {
  g_autoptr(Sample) sample = sample_new(false);
  CHECK(td_host_add(sample->host, &(TdPlugin){TD_ABI_VERSION, (const TdDescriptor *[]){&level.descriptor, NULL}},
                    "test", NULL));
  const char *text = "level(model = \"my.model\", height = 2 ^ 3)";
  g_autoptr(TdSpec) spec = td_spec_parse(sample->host, TD_KIND_SURROGATE, text, NULL);
  const TdSetting *items = td_spec_settings(spec)->items;
  CHECK(g_str_equal(items[0].word, "my.model") && g_str_equal(items[1].name, "height"));
  g_autoptr(TdSurrogate) surrogate = sample_surrogate(sample, text, 3);
  double mean[SAMPLE_OUTPUTS] = {0};
  TdPoints point = {1, sample->points[0], NULL};
  CHECK(!td_surrogate_predict(surrogate, &point, &(TdPrediction){.mean = mean}, NULL));
  must_fit(surrogate, TD_FIT_FULL);
  must_predict(surrogate, point, (TdPrediction){.mean = mean});
  CHECK(mean[2] == 8 && !td_surrogate_draw(surrogate, &point, 0, mean, NULL));
  g_autofree char *described = td_option_describe(&level.options[0]);
  CHECK(g_str_equal(described, "model = TEXT (default: lmc)"));
}
