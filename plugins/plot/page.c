#include "plugins/plot/page.h"

#include <math.h>

/* Pango takes what these lack from any other installed font. */
#define FONT_FAMILIES "DejaVu Sans,sans-serif"
/* More than fits on any page. Shaping the rest would only take time. */
#define MOST_CHARACTERS 400

Page page_new(void) {
  PangoContext *fonts = pango_font_map_create_context(pango_cairo_font_map_get_default());
  cairo_font_options_t *options = cairo_font_options_create();
  /* Without hinting, text has the same size in every format. */
  cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_NONE);
  cairo_font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
  cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
  pango_cairo_context_set_font_options(fonts, options);
  cairo_font_options_destroy(options);
  pango_context_set_round_glyph_positions(fonts, FALSE);
  return (Page){.fonts = fonts};
}

void page_clear(Page *page) {
  g_clear_pointer(&page->cairo, cairo_destroy);
  g_clear_object(&page->fonts);
}

/* The series' colours are those of Okabe and Ito, without the yellow, which is faint on white. */
guint32 colour_of(unsigned colour) {
  static const guint32 neutral[TD_COLOUR_BLUE] = {0x1a1a1a, 0x808080, 0xffffff};
  static const guint32 series[TD_SERIES_COLOURS] = {0x0072b2, 0xd55e00, 0x009e73, 0xe69f00, 0xcc79a7, 0x56b4e9};
  return colour < TD_COLOUR_BLUE ? neutral[colour] : series[(colour - TD_COLOUR_BLUE) % TD_SERIES_COLOURS];
}

guint32 colour_blend(guint32 from, guint32 to, double share) {
  guint32 blend = 0;
  for (int shift = 0; shift < 24; shift += 8)
    blend |= (guint32)lround((1 - share) * ((from >> shift) & 255) + share * ((to >> shift) & 255)) << shift;
  return blend;
}

/* Viridis, by van der Walt and Smith: its lightness rises evenly, so it reads in grey too. */
guint32 colour_ramp(double share) {
  static const guint32 stops[] = {0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c,
                                  0x28ae80, 0x5ec962, 0xaddc30, 0xfde725};
  const int spans = G_N_ELEMENTS(stops) - 1;
  double along = CLAMP(share, 0, 1) * spans;
  int span = MIN((int)along, spans - 1);
  return colour_blend(stops[span], stops[span + 1], along - span);
}

void page_set_colour(const Page *page, guint32 colour, double opacity) {
  cairo_set_source_rgba(page->cairo, (colour >> 16) / 255.0, ((colour >> 8) & 255) / 255.0, (colour & 255) / 255.0,
                        opacity);
}

static PangoLayout *lay_out(const Page *page, Text text) {
  static const double sizes[] = {[TEXT_TICK] = 8, [TEXT_LABEL] = 9, [TEXT_HEADING] = 9};
  PangoFontDescription *font = pango_font_description_new();
  pango_font_description_set_family_static(font, FONT_FAMILIES);
  pango_font_description_set_absolute_size(font, sizes[text.style] * PANGO_SCALE);
  pango_font_description_set_weight(font, text.style == TEXT_HEADING ? PANGO_WEIGHT_BOLD : PANGO_WEIGHT_NORMAL);
  PangoLayout *layout = pango_layout_new(page->fonts);
  pango_layout_set_font_description(layout, font);
  pango_font_description_free(font);
  long characters = MIN(g_utf8_strlen(text.text, -1), MOST_CHARACTERS);
  pango_layout_set_text(layout, text.text, (int)(g_utf8_offset_to_pointer(text.text, characters) - text.text));
  pango_layout_set_alignment(layout, PANGO_ALIGN_CENTER);
  pango_layout_set_width(layout, (int)(MAX(text.most_width, 1) * PANGO_SCALE));
  pango_layout_set_ellipsize(layout, PANGO_ELLIPSIZE_MIDDLE);
  return layout;
}

static Box extents_of(PangoLayout *layout) {
  PangoRectangle box;
  pango_layout_get_extents(layout, NULL, &box);
  return (Box){pango_units_to_double(box.x), pango_units_to_double(box.y), pango_units_to_double(box.x + box.width),
               pango_units_to_double(box.y + box.height)};
}

Size text_size(const Page *page, Text text) {
  if (!text.text)
    return (Size){0, 0};
  g_autoptr(PangoLayout) layout = lay_out(page, text);
  Box box = extents_of(layout);
  return (Size){box.right - box.left, box.bottom - box.top};
}

void text_draw(const Page *page, Text text, Anchor anchor) {
  if (!text.text)
    return;
  g_autoptr(PangoLayout) layout = lay_out(page, text);
  Box box = extents_of(layout);
  cairo_save(page->cairo);
  page_set_colour(page, colour_of(TD_COLOUR_BLACK), 1);
  cairo_translate(page->cairo, anchor.x, anchor.y);
  cairo_rotate(page->cairo, -anchor.turn);
  cairo_move_to(page->cairo, -box.left - anchor.across * (box.right - box.left),
                -box.top - anchor.down * (box.bottom - box.top));
  pango_cairo_show_layout(page->cairo, layout);
  cairo_new_path(page->cairo);
  cairo_restore(page->cairo);
}
