#include "tests/picture/figure.h"

#include <math.h>

/* Fits y = 2 a - b + 5 [kind is "high"], on a table that also has a date for each row. */
static TdPlot *plot_fit(const char *const *inputs, const char *const *categorical) {
  g_autoptr(GString) text = g_string_new("day,a,b,kind,y\n");
  for (int row = 0; row < 28; row++)
    g_string_append_printf(text, "2024-02-%02d,%d,%d,%s,%d\n", row + 1, row % 5, row % 7, row % 2 ? "high" : "low",
                           2 * (row % 5) - row % 7 + 5 * (row % 2));
  g_autoptr(TdHost) host = td_host_new();
  g_autoptr(GError) error = NULL;
  g_autoptr(TdTable) table = td_table_parse("data.csv", text->str, text->len, NULL, &error);
  TdRegressionOptions options = {inputs, (const char *[]){"y", NULL}, .categorical = categorical};
  g_autoptr(TdRegression) regression = td_regression_new(host, table, table, &options, &error);
  REQUIRE(regression && td_regression_fit(regression, &error), error);
  TdPlot *plot = td_plot_regression(regression, &error);
  REQUIRE(plot, error);
  return plot;
}

TEST(regression_plot, one_input_is_a_curve_and_two_are_maps) {
  g_autoptr(TdPlot) curve = plot_fit((const char *[]){"day", NULL}, NULL);
  CHECK(td_plot_figure(curve)->panels[0].x.scale == TD_SCALE_DATE);
  CHECK(find_layer(curve, 0, TD_MARK_BAND, NULL)->x[0] == td_date_days(2024, 2, 1));
  g_autoptr(TdPlot) maps = plot_fit((const char *[]){"a", "b", NULL}, NULL);
  const TdLayer *mean = find_layer(maps, 0, TD_MARK_HEAT_MAP, NULL);
  CHECK(mean->values[mean->count - 1] > mean->values[(mean->rows - 1) * mean->count]);
  CHECK(find_layer(maps, 1, TD_MARK_HEAT_MAP, NULL)->y[mean->rows - 1] == 6);
}

TEST(regression_plot, on_a_slice_the_data_lose_the_other_inputs_effect) {
  g_autoptr(TdPlot) plot = plot_fit((const char *[]){"a", "b", "kind", NULL}, (const char *[]){"kind", NULL});
  const TdLayer *dots = find_layer(plot, 0, TD_MARK_POINTS, "data");
  for (size_t row = 0; row < dots->count; row++)
    CHECK(fabs(dots->y[row] - dots->y[0] - 2 * dots->x[row]) < 0.1);
  CHECK_CONTAINS(td_plot_figure(plot)->panels[2].x.categories[1], "high");
}
