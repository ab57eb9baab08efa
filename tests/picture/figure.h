/* Looking inside a plot. */
#pragma once

#include "tests/support/test.h"

/* The first layer of a panel with this mark whose label, unless that is NULL, starts so. Ends the test if none has. */
static inline const TdLayer *find_layer(const TdPlot *plot, size_t panel, TdMark mark, const char *label) {
  const TdFigure *figure = td_plot_figure(plot);
  REQUIRE(panel < figure->panel_count, NULL);
  for (size_t index = 0; index < figure->panels[panel].layer_count; index++) {
    const TdLayer *layer = &figure->panels[panel].layers[index];
    if (layer->mark == mark && (!label || (layer->label && g_str_has_prefix(layer->label, label))))
      return layer;
  }
  test_abandon("the panel has such a layer", NULL, __FILE__, __LINE__);
}
