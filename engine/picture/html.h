/* Writing a page of HTML that needs nothing outside itself and runs no script. */
#pragma once

#include <tidings/plot.h>

GString *td_html_begin(const char *title);
/* Takes the page. */
char *td_html_end(GString *page);

/* Text that stays text, in an element or in a quoted attribute. */
void td_html_text(GString *page, const char *text);
/* `tag` may have attributes after a space. */
void td_html_element(GString *page, const char *tag, const char *text);
/* A table cell with six significant digits; a dash for NaN. */
void td_html_number_cell(GString *page, double value);

/* Embeds a plot as an image, with words for those who cannot see it. */
bool td_html_plot(GString *page, TdHost *host, const TdPlot *plot, const char *description, GError **error);
