#include "plugins/plot/scale.h"
#include "tests/support/test.h"

/* The labels of an axis with this range, joined by bars. */
static char *labels_of(TdScale kind, double low, double high, int most) {
  const TdAxis axis = {.scale = kind};
  Scale scale = scale_new(&axis, (Range){low, high}, 0);
  g_autoptr(GArray) ticks = scale_ticks(&scale, most);
  GString *text = g_string_new("");
  for (guint index = 0; index < ticks->len; index++)
    if (g_array_index(ticks, Tick, index).label)
      g_string_append_printf(text, "%s|", g_array_index(ticks, Tick, index).label);
  return g_string_free(text, FALSE);
}

TEST(scale, ticks_are_round_and_read_well) {
  static const struct {
    TdScale kind;
    double low, high;
    const char *labels;
  } cases[] = {
      {TD_SCALE_LINEAR, -0.31, 0.55, "−0.2|0.0|0.2|0.4|"},
      {TD_SCALE_LINEAR, 1e9, 1e9 + 3, "1000000000|1000000001|1000000002|1000000003|"},
      {TD_SCALE_LINEAR, 0, 2.1e-9, "0|0.5×10⁻⁹|1.0×10⁻⁹|1.5×10⁻⁹|2.0×10⁻⁹|"},
      {TD_SCALE_LINEAR, 20, 20, "19.0|19.5|20.0|20.5|21.0|"},
      {TD_SCALE_WHOLE, 0.9, 2.1, "1|2|"},
      {TD_SCALE_LOG, 1e-6, 1e-2, "10⁻⁶|10⁻⁵|10⁻⁴|10⁻³|10⁻²|"},
      {TD_SCALE_LOG, 0.9, 12, "1|2|5|10|"},
      {TD_SCALE_DATE, 0, 3653, "1970|1975|1980|"},
      {TD_SCALE_DATE, 19650, 19790, "Nov\n2023|Dec|Jan\n2024|Feb|Mar|"},
      {TD_SCALE_DATE, 19782.4, 19783.3, "12:00\n29 Feb 2024|18:00|00:00\n1 Mar 2024|06:00|"},
      {TD_SCALE_DATE, -3, 0.5, "29 Dec\n1969|30 Dec|31 Dec|1 Jan\n1970|"},
  };
  for (size_t index = 0; index < G_N_ELEMENTS(cases); index++) {
    g_autofree char *labels = labels_of(cases[index].kind, cases[index].low, cases[index].high, 5);
    if (CHECK_CONTAINS(labels, cases[index].labels))
      CHECK(g_str_equal(labels, cases[index].labels));
  }
}

TEST(scale, any_range_gets_distinct_ticks_inside_it) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  for (int trial = 0; trial < 4000; trial++) {
    const TdAxis axis = {.scale = trial % TD_SCALE_CATEGORY};
    int reach = trial % 3 ? 7 : 300;
    double low = pow(10, g_rand_double_range(random, -reach, reach));
    double width = low * pow(10, g_rand_double_range(random, -17, 5));
    low *= axis.scale != TD_SCALE_LOG && g_rand_boolean(random) ? -1 : 1;
    Scale scale = scale_new(&axis, (Range){low, low + width}, 0.05);
    scale.end = 1;
    g_autoptr(GArray) ticks = scale_ticks(&scale, 6);
    int labelled = 0;
    for (guint index = 0; index < ticks->len; index++) {
      const Tick *tick = &g_array_index(ticks, Tick, index);
      labelled += tick->label != NULL;
      REQUIRE(fabs(scale_place(&scale, tick->value) - 0.5) < 0.51, NULL);
      REQUIRE(index == 0 || !tick->label || g_strcmp0(tick->label, tick[-1].label) != 0, NULL);
    }
    REQUIRE(labelled <= 6 && (labelled > 0 || axis.scale == TD_SCALE_WHOLE), NULL);
  }
  CHECK(isnan(scale_place(&(Scale){&(TdAxis){.scale = TD_SCALE_LOG}, {0, 1}, 0, 1}, -1)));
}
