#include "tests/support/test.h"

#include <cairo.h>
#include <math.h>

#define BLUE 0x0072b2
#define VERMILION 0xd55e00

/* The box around the pixels of one colour. */
typedef struct {
  int count, left, right, top, bottom;
} Ink;

static Ink find_ink(const TdPlot *plot, guint32 colour) {
  g_autoptr(TdHost) host = td_host_new();
  g_autoptr(GError) error = NULL;
  const char *path = test_file("plot.PNG", "");
  REQUIRE(td_plot_save(plot, host, path, &error), error);
  cairo_surface_t *image = cairo_image_surface_create_from_png(path);
  const guint32 *pixels = (const guint32 *)cairo_image_surface_get_data(image);
  int width = cairo_image_surface_get_width(image);
  Ink ink = {0, G_MAXINT, -1, G_MAXINT, -1};
  for (int y = 0; y < cairo_image_surface_get_height(image); y++)
    for (int x = 0; x < width; x++)
      if ((pixels[y * width + x] & 0xffffff) == colour)
        ink = (Ink){ink.count + 1, MIN(ink.left, x), MAX(ink.right, x), MIN(ink.top, y), MAX(ink.bottom, y)};
  cairo_surface_destroy(image);
  return ink;
}

static TdPlot *small_plot(const TdPanel *panel) {
  TdPlot *plot = td_plot_new(&(TdFigure){.panel_width = 200, .panel_height = 100});
  td_plot_panel(plot, panel);
  return plot;
}

TEST(plot, a_log_axis_puts_the_geometric_mean_halfway) {
  g_autoptr(TdPlot) plot = small_plot(&(TdPanel){.y.scale = TD_SCALE_LOG});
  td_plot_layer(plot, &(TdLayer){TD_MARK_POINTS, .colour = TD_COLOUR_BLUE, .count = 4, .x = (double[]){0, 4, 2, NAN},
                                 .y = (double[]){1, 1e4, -5, 1}});
  td_plot_layer(plot, &(TdLayer){TD_MARK_POINTS, .colour = TD_COLOUR_VERMILION, .count = 1, .x = (double[]){1},
                                 .y = (double[]){100}});
  Ink ends = find_ink(plot, BLUE);
  Ink middle = find_ink(plot, VERMILION);
  CHECK(abs(middle.top + middle.bottom - ends.top - ends.bottom) <= 2);
  CHECK_CLOSE((double)(middle.left - ends.left) / (ends.right - ends.left - (middle.right - middle.left)), 0.25, 0.005);
}

TEST(plot, a_long_line_keeps_its_one_spike_and_makes_a_small_file) {
  enum { COUNT = 300000 };
  g_autofree double *x = g_new(double, COUNT);
  g_autofree double *y = g_new0(double, COUNT);
  for (int index = 0; index < COUNT; index++)
    x[index] = index;
  y[123457] = 1;
  g_autoptr(TdPlot) plot = small_plot(&(TdPanel){.y = {.low = -1, .high = 1}});
  td_plot_layer(plot, &(TdLayer){TD_MARK_POINTS, .colour = TD_COLOUR_GREY, .count = COUNT, .x = x, .y = y});
  td_plot_layer(plot, &(TdLayer){TD_MARK_LINE, .colour = TD_COLOUR_BLUE, .count = COUNT, .x = x, .y = y});
  Ink ink = find_ink(plot, BLUE);
  CHECK(abs(ink.bottom - ink.top - 125) <= 3);
  g_autoptr(TdHost) host = td_host_new();
  g_autoptr(GBytes) picture = td_plot_render(plot, host, TD_PICTURE_SVG, NULL);
  CHECK(picture && g_bytes_get_size(picture) < 100000);
}

TEST(plot, every_mark_draws_in_every_format_and_text_stays_text) {
  const char *awkward = "<script>&\"Δ温度\xff";
  const double values[] = {1, 2, NAN, INFINITY};
  g_autoptr(TdPlot) plot = td_plot_new(&(TdFigure){.title = awkward, .columns = 3, .panel_height = 40});
  for (TdMark mark = 0; mark <= TD_MARK_HEAT_MAP; mark++) {
    td_plot_panel(plot, &(TdPanel){.title = awkward, .x = {awkward, mark % 5, 0, 0, 1, &awkward}});
    td_plot_layer(plot, &(TdLayer){mark, awkward, mark, .count = mark == TD_MARK_HEAT_MAP ? 2 : 4, values, values,
                                   values, values, 2, values});
  }
  g_autoptr(TdHost) host = td_host_new();
  static const char *const starts[] = {"\x89PNG", "<?xml", "%PDF"};
  for (TdPictureFormat format = 0; format <= TD_PICTURE_PDF; format++) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) picture = td_plot_render(plot, host, format, &error);
    REQUIRE(picture, error);
    const char *bytes = g_bytes_get_data(picture, NULL);
    CHECK(memcmp(bytes, starts[format], 4) == 0);
    CHECK(!memmem(bytes, g_bytes_get_size(picture), "<script", 7));
  }
}

TEST(plot, a_failure_names_its_cause_and_leaves_the_file) {
  g_autoptr(TdHost) host = td_host_new();
  g_autoptr(TdPlot) plot = td_plot_new(&(TdFigure){0});
  g_autoptr(GError) wrong_name = NULL;
  REQUIRE(!td_plot_save(plot, host, "picture.jpg", &wrong_name), NULL);
  CHECK_CONTAINS(wrong_name->message, ".png, .svg or .pdf");
  for (int panel = 0; panel < 1000; panel++)
    td_plot_panel(plot, &(TdPanel){0});
  const char *path = test_file("old.svg", "old");
  g_autoptr(GError) too_long = NULL;
  REQUIRE(!td_plot_save(plot, host, path, &too_long), NULL);
  CHECK_CONTAINS(too_long->message, "1000 panels do not fit");
  g_autofree char *text = td_text_load(path, 100, NULL, NULL);
  CHECK_CONTAINS(text, "old");
}
