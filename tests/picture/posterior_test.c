#include "tests/picture/figure.h"

#include <math.h>

static TdPlot *plot_model(const char *text, const char *data, const char *shown) {
  g_autoptr(TdHost) host = td_host_new();
  g_autoptr(GError) error = NULL;
  g_autoptr(TdModel) model = td_model_parse(host, "m.model", text, &error);
  REQUIRE(model, error);
  g_autoptr(TdSetup) setup = td_setup_new(model);
  g_autoptr(TdDataset) dataset = data ? td_dataset_load(model, test_file("d.csv", data), NULL, &error) : NULL;
  REQUIRE(!data || (dataset && td_dataset_apply(dataset, setup, &error)), error);
  REQUIRE(!shown || td_setup_show(setup, shown, false, &error), error);
  td_setup_show_signals(setup);
  g_autoptr(TdInference) inference = td_inference_new(setup, &error);
  TdPlot *plot = inference ? td_plot_posterior(inference, dataset, (const char *[]){shown, NULL}, &error) : NULL;
  REQUIRE(plot, error);
  return plot;
}

/* Three readings of 2 m, with variance 4, give m the precision 1 + 3 and the mean (1 + 2 + 5) / 2 / 4 = 1. */
TEST(posterior_plot, the_band_is_of_the_mean_and_a_gap_adds_the_noise) {
  g_autoptr(TdPlot) plot = plot_model("data t[N] sorted\ndata y[N]\nm ~ normal(0, sd = 1)\n"
                                      "for i in 1..N {\n  y[i] ~ normal(2 * m, variance = 4)\n}\n",
                                      "t,y\n2024-01-07,5\n2024-01-01,1\n2024-01-02,2\n2024-01-03,\n2024-01-04,\n"
                                      "2024-01-05,\n2024-01-06,\n",
                                      NULL);
  CHECK(td_plot_figure(plot)->panels[0].x.scale == TD_SCALE_DATE);
  const TdLayer *data = find_layer(plot, 0, TD_MARK_POINTS, "data");
  CHECK(data->x[6] == td_date_days(2024, 1, 7) && data->y[6] == 5 && data->y[0] == 1);
  const TdLayer *band = find_layer(plot, 0, TD_MARK_BAND, "mean");
  CHECK_CLOSE(band->high[0], 2 + 1.959964, 1e-6);
  const TdLayer *gap = find_layer(plot, 0, TD_MARK_BAND, "filled");
  CHECK_CLOSE(gap->low[3], 2 - 1.959964 * sqrt(5), 1e-6);
  CHECK(isnan(band->high[3]) && isnan(gap->low[0]));
}

TEST(posterior_plot, a_regression_on_one_input_runs_along_it) {
  g_autoptr(TdPlot) plot =
      plot_model("data x[N]\ndata y[N]\nw ~ flat()\nfor i in 1..N {\n  y[i] ~ normal(w * x[i], sd = 1)\n}\n",
                 "x,y\n3,6\n1,2\n2,4\n", "w");
  const TdLayer *line = find_layer(plot, 0, TD_MARK_LINE, NULL);
  CHECK(line->x[0] == 1 && line->x[2] == 3);
  CHECK_CLOSE(line->y[2], 6, 1e-12);
  CHECK_CLOSE(find_layer(plot, 1, TD_MARK_POINTS, NULL)->y[0], 2, 1e-12);
}

TEST(posterior_plot, a_wide_matrix_is_two_maps) {
  g_autoptr(TdPlot) plot =
      plot_model("for i in 1..3 {\n  for j in 1..20 {\n    u[i, j] ~ normal(i, sd = j)\n  }\n}\n", NULL, "u");
  CHECK_CLOSE(find_layer(plot, 0, TD_MARK_HEAT_MAP, NULL)->values[2 * 20 + 4], 3, 1e-12);
  CHECK_CLOSE(find_layer(plot, 1, TD_MARK_HEAT_MAP, NULL)->values[2 * 20 + 4], 5, 1e-12);
}

TEST(posterior_plot, the_option_leaves_the_results_as_they_were) {
  const char *command = "tidings infer level $TIDINGS_SOURCE/models/sales.csv --bind t=month --bind y=sales --ahead 5";
  g_auto(TestRun) run = test_shell("%s > plain && %s --plot p.pdf | cmp - plain && head -c 4 p.pdf", command, command);
  CHECK(run.status == 0);
  CHECK_CONTAINS(run.output, "%PDF");
}
