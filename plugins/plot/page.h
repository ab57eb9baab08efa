/* The page: where drawing goes, with its colours and its text. Lengths are in points. */
#pragma once

#include <pango/pangocairo.h>
#include <tidings/plugin/renderer.h>

/* Pixels to a point, in a PNG and in the dense layers of a vector picture: 180 to the inch. */
#define RESOLUTION 2.5

typedef struct {
  cairo_t *cairo;
  PangoContext *fonts;
} Page;

typedef struct {
  double left;
  double top;
  double right;
  double bottom;
} Box;

/* The page can measure text at once, and draws once `cairo` is set. */
Page page_new(void);
void page_clear(Page *page);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Page, page_clear)

/* 0xRRGGBB */
guint32 colour_of(unsigned colour);
/* The colour of a heat map at a share from 0 to 1. */
guint32 colour_ramp(double share);
guint32 colour_blend(guint32 from, guint32 to, double share);
void page_set_colour(const Page *page, guint32 colour, double opacity);

typedef enum { TEXT_TICK, TEXT_LABEL, TEXT_HEADING } TextStyle;

typedef struct {
  const char *text;
  TextStyle style;
  double most_width; /* A longer text loses its middle. */
} Text;

typedef struct {
  double width;
  double height;
} Size;

/* No text has no size. */
Size text_size(const Page *page, Text text);

/* Puts the point of the text that is `across` of its width and `down` of its height at (x, y), then turns the text
 * anticlockwise about it. */
typedef struct {
  double x;
  double y;
  double across;
  double down;
  double turn;
} Anchor;

void text_draw(const Page *page, Text text, Anchor anchor);
