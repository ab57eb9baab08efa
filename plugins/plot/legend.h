/* The figure's one legend. It flows in rows above the panels, so it never covers data. */
#pragma once

#include "plugins/plot/page.h"

/* Draws the legend from (left, top) if the page is ready to draw. Returns its height either way. */
double legend_flow(const Page *page, const TdFigure *figure, double left, double top, double width);
