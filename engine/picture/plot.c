#include <tidings/plot.h>

/* In points: the width of a page's text in two columns, and the gap that the renderer leaves between panels. */
#define PAGE_WIDTH 504
#define GUTTER 12

struct TdPlot {
  TdFigure figure;
  GArray *panels;
  GPtrArray *layers; /* For each panel, an array of TdLayer. */
  GPtrArray *kept;
};

static void *keep(TdPlot *plot, void *memory) {
  g_ptr_array_add(plot->kept, memory);
  return memory;
}

static const char *keep_text(TdPlot *plot, const char *text) {
  return text ? keep(plot, g_utf8_make_valid(text, -1)) : NULL;
}

static const double *keep_numbers(TdPlot *plot, size_t count, const double *numbers) {
  return numbers ? keep(plot, g_memdup2(numbers, count * sizeof *numbers)) : NULL;
}

static TdAxis keep_axis(TdPlot *plot, TdAxis axis) {
  const char **categories = keep(plot, g_new(const char *, axis.category_count));
  for (size_t index = 0; index < axis.category_count; index++)
    categories[index] = keep_text(plot, axis.categories[index]);
  axis.categories = categories;
  axis.label = keep_text(plot, axis.label);
  return axis;
}

TdPlot *td_plot_new(const TdFigure *figure) {
  TdPlot *plot = g_new(TdPlot, 1);
  plot->panels = g_array_new(FALSE, FALSE, sizeof(TdPanel));
  plot->layers = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
  plot->kept = g_ptr_array_new_with_free_func(g_free);
  size_t columns = MAX(figure->columns, 1);
  double width = figure->panel_width > 0 ? figure->panel_width : (PAGE_WIDTH + GUTTER) / (double)columns - GUTTER;
  plot->figure = (TdFigure){.title = keep_text(plot, figure->title),
                            .columns = columns,
                            .panel_width = width,
                            .panel_height = figure->panel_height > 0 ? figure->panel_height : MIN(0.6 * width, 220),
                            .shared_x = figure->shared_x,
                            .shared_y = figure->shared_y};
  return plot;
}

void td_plot_free(TdPlot *plot) {
  if (!plot)
    return;
  g_array_unref(plot->panels);
  g_ptr_array_unref(plot->layers);
  g_ptr_array_unref(plot->kept);
  g_free(plot);
}

void td_plot_panel(TdPlot *plot, const TdPanel *panel) {
  TdPanel copy = {
      .title = keep_text(plot, panel->title), .x = keep_axis(plot, panel->x), .y = keep_axis(plot, panel->y)};
  g_array_append_val(plot->panels, copy);
  g_ptr_array_add(plot->layers, g_array_new(FALSE, FALSE, sizeof(TdLayer)));
  plot->figure.panels = (const TdPanel *)plot->panels->data;
  plot->figure.panel_count = plot->panels->len;
  for (size_t index = 0; index < panel->layer_count; index++)
    td_plot_layer(plot, &panel->layers[index]);
}

static bool has_its_arrays(const TdLayer *layer) {
  switch (layer->mark) {
  case TD_MARK_BAND:
  case TD_MARK_INTERVALS:
    return layer->x && layer->low && layer->high;
  case TD_MARK_RULES:
    return layer->x || layer->y;
  case TD_MARK_HEAT_MAP:
    return layer->x && layer->y && layer->rows && layer->values;
  default:
    return layer->mark < TD_MARK_HEAT_MAP && layer->x && layer->y;
  }
}

void td_plot_layer(TdPlot *plot, const TdLayer *layer) {
  if (layer->count == 0)
    return;
  g_return_if_fail(plot->panels->len > 0 && has_its_arrays(layer));
  TdLayer copy = *layer;
  copy.label = keep_text(plot, layer->label);
  copy.x = keep_numbers(plot, layer->count, layer->x);
  copy.y = keep_numbers(plot, layer->mark == TD_MARK_HEAT_MAP ? layer->rows : layer->count, layer->y);
  copy.low = keep_numbers(plot, layer->count, layer->low);
  copy.high = keep_numbers(plot, layer->count, layer->high);
  copy.values = layer->mark == TD_MARK_HEAT_MAP ? keep_numbers(plot, layer->count * layer->rows, layer->values) : NULL;
  GArray *layers = plot->layers->pdata[plot->layers->len - 1];
  g_array_append_val(layers, copy);
  TdPanel *panel = &g_array_index(plot->panels, TdPanel, plot->panels->len - 1);
  panel->layers = (const TdLayer *)layers->data;
  panel->layer_count = layers->len;
}

const TdFigure *td_plot_figure(const TdPlot *plot) {
  return &plot->figure;
}
