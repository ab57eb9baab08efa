/* A frame is a panel as it is drawn: its scales, ticks and labels around its data. */
#pragma once

#include "plugins/plot/marks.h"

typedef struct {
  const TdPanel *panel;
  Size room; /* For the whole panel. */
  bool x_labelled;
  Area area;
  GArray *x_ticks;
  GArray *y_ticks;
  bool slanted; /* The labels of x. */
  const TdLayer *heat_map;
  GArray *key_ticks;
  Box margins; /* The space needed on each side of the area. */
} Frame;

/* Widens the ranges to the panel's data. */
void panel_include(const TdPanel *panel, Range *x, Range *y);

/* Chooses the scales and ticks, and measures the margins. The caller then places the area. */
Frame frame_new(const Page *page, const TdPanel *panel, Size room, Range x, Range y, bool x_labelled);
void frame_clear(Frame *frame);

void frame_draw(const Page *page, const Frame *frame);
