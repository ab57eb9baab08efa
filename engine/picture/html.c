#include "picture/html.h"

#include <math.h>

#define PIXELS_PER_POINT 1.7
/* A plot with so many marks is smaller, and quicker to show, as pixels. */
#define MOST_SVG_BYTES 400000

static const char style[] =
    "body{font:15px/1.5 system-ui,sans-serif;color:#1a1a1a;background:#fff;max-width:56rem;margin:2rem auto;"
    "padding:0 1rem;overflow-wrap:anywhere}\n"
    "h1{font-size:1.7rem;margin-bottom:.3rem}\n"
    "h2{font-size:1.15rem;margin:2.2rem 0 .4rem;border-bottom:1px solid #ddd;break-after:avoid}\n"
    "p{margin:.4rem 0}\n"
    ".note{color:#555}\n"
    ".best{background:#eef5fa;border-left:4px solid #0072b2;padding:.6rem .9rem;margin:1rem 0}\n"
    "code{display:inline-block;font-size:.92em;background:#f3f3f3;padding:0 .3em;border-radius:3px}\n"
    "img{display:block;max-width:100%;margin:.8rem 0}\n"
    ".table{overflow-x:auto}\n"
    "table{border-collapse:collapse;font-size:.9rem;font-variant-numeric:tabular-nums}\n"
    "th,td{padding:.25rem .65rem;text-align:right;vertical-align:top;white-space:nowrap;border-bottom:1px solid #eee}\n"
    "th{border-bottom:1px solid #888}\n"
    ".words{text-align:left;white-space:pre-wrap;min-width:18rem}\n";

GString *td_html_begin(const char *title) {
  GString *page = g_string_new("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                               "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                               "<meta http-equiv=\"Content-Security-Policy\" "
                               "content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">\n");
  td_html_element(page, "title", title);
  g_string_append_printf(page, "\n<style>\n%s</style>\n</head>\n<body>\n", style);
  td_html_element(page, "h1", title);
  return page;
}

char *td_html_end(GString *page) {
  return g_string_free(g_string_append(page, "\n</body>\n</html>\n"), FALSE);
}

void td_html_text(GString *page, const char *text) {
  g_autofree char *valid = g_utf8_make_valid(text, -1);
  g_autofree char *escaped = g_markup_escape_text(valid, -1);
  g_string_append(page, escaped);
}

void td_html_element(GString *page, const char *tag, const char *text) {
  g_string_append_printf(page, "<%s>", tag);
  td_html_text(page, text);
  g_string_append_printf(page, "</%.*s>", (int)strcspn(tag, " "), tag);
}

void td_html_number_cell(GString *page, double value) {
  char text[G_ASCII_DTOSTR_BUF_SIZE];
  td_html_element(page, "td", isnan(value) ? "–" : g_ascii_formatd(text, sizeof text, "%.6g", value));
}

static int width_of(const TdFigure *figure) {
  return (int)(PIXELS_PER_POINT * figure->panel_width * (double)MIN(figure->columns, figure->panel_count));
}

bool td_html_plot(GString *page, TdHost *host, const TdPlot *plot, const char *description, GError **error) {
  g_autoptr(GBytes) picture = td_plot_render(plot, host, TD_PICTURE_SVG, error);
  bool crowded = picture && g_bytes_get_size(picture) > MOST_SVG_BYTES;
  if (crowded) {
    g_bytes_unref(picture);
    picture = td_plot_render(plot, host, TD_PICTURE_PNG, error);
  }
  if (!picture)
    return false;
  g_autofree char *encoded = g_base64_encode(g_bytes_get_data(picture, NULL), g_bytes_get_size(picture));
  g_string_append_printf(page, "\n<img width=\"%d\" alt=\"", width_of(td_plot_figure(plot)));
  td_html_text(page, description);
  g_string_append_printf(page, "\" src=\"data:image/%s;base64,%s\">\n", crowded ? "png" : "svg+xml", encoded);
  return true;
}
