/* Drawing layers inside a panel. The size of a picture is bounded by its pixels, whatever the number of points. */
#pragma once

#include "plugins/plot/page.h"
#include "plugins/plot/scale.h"

/* The part of a panel that holds the data. */
typedef struct {
  Box box;
  Scale x;
  Scale y;
  size_t bands; /* They are fainter where there are several. */
} Area;

void area_place(Area *area, Box box);

void layer_draw(const Page *page, const Area *area, const TdLayer *layer);

/* These two draw pixels, in every format. */
void cloud_draw(const Page *page, const Area *area, const TdLayer *layer);
void heat_map_draw(const Page *page, const Area *area, const TdLayer *layer);

/* The scale of a heat map's colours, yet to be placed. */
Scale heat_map_scale(const TdLayer *layer);
void heat_map_draw_key(const Page *page, Box box);
