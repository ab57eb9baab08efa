/* Renderers: they turn a figure, or a graph in the DOT language, into the bytes of a picture.
 * All text is UTF-8 and is drawn as it is; NULL is no text. Callbacks may run on several threads at once. */
#pragma once

#include <tidings/plugin/descriptor.h>

typedef enum { TD_PICTURE_PNG, TD_PICTURE_SVG, TD_PICTURE_PDF } TdPictureFormat;

typedef enum {
  TD_SCALE_LINEAR,
  TD_SCALE_WHOLE,    /* Linear, with ticks at whole numbers only. */
  TD_SCALE_LOG,      /* Values that are not positive are left out. */
  TD_SCALE_DATE,     /* Days since 1970-01-01 UTC. */
  TD_SCALE_CATEGORY, /* The value k, from 0, is categories[k]. */
} TdScale;

typedef struct {
  const char *label;
  TdScale scale;
  double low; /* Where these two are equal, the data set the range. */
  double high;
  size_t category_count;
  const char *const *categories;
} TdAxis;

typedef enum {
  TD_MARK_LINE,      /* Through (x, y), in order. */
  TD_MARK_STEPS,     /* The same, but each y holds until the next x. */
  TD_MARK_BAND,      /* From low to high, along x. */
  TD_MARK_POINTS,    /* A symbol at each (x, y). */
  TD_MARK_INTERVALS, /* A whisker from low to high at each x. */
  TD_MARK_BARS,      /* From 0 to y, at whole x. */
  TD_MARK_RULES,     /* A line across the panel at each x, or at each y if there is no x. */
  TD_MARK_HEAT_MAP,  /* values[row * count + column] at (x[column], y[row]). Both x and y ascend. */
} TdMark;

/* The colours from TD_COLOUR_BLUE on are for series: the one for series k is TD_COLOUR_BLUE + k, and they repeat after
 * TD_SERIES_COLOURS. Readers with any common colour blindness can tell them apart. */
typedef enum {
  TD_COLOUR_BLACK,
  TD_COLOUR_GREY,
  TD_COLOUR_WHITE,
  TD_COLOUR_BLUE,
  TD_COLOUR_VERMILION,
  TD_COLOUR_GREEN,
  TD_COLOUR_ORANGE,
  TD_COLOUR_PURPLE,
  TD_COLOUR_SKY,
} TdColour;
#define TD_SERIES_COLOURS 6

typedef enum { TD_DASH_SOLID, TD_DASH_LONG, TD_DASH_DOTTED, TD_DASH_MIXED, TD_DASH_COUNT } TdDash;
typedef enum { TD_SYMBOL_DOT, TD_SYMBOL_RING, TD_SYMBOL_CROSS, TD_SYMBOL_STAR } TdSymbol;

/* Each array that the mark uses has `count` numbers. One that is not finite leaves a gap. */
typedef struct {
  TdMark mark;
  const char *label; /* For the legend, where layers with equal labels share one entry. */
  unsigned colour;   /* TdColour */
  TdDash dash;
  TdSymbol symbol;
  size_t count;
  const double *x;
  const double *y;
  const double *low;
  const double *high;
  size_t rows; /* Of a heat map: the length of y. */
  const double *values;
} TdLayer;

typedef struct {
  const char *title;
  TdAxis x;
  TdAxis y;
  size_t layer_count;
  const TdLayer *layers; /* Later ones lie on top. */
} TdPanel;

/* Panels fill a grid row by row, under one title and one legend. */
typedef struct {
  const char *title;
  size_t columns;
  double panel_width;  /* In points, with the labels at its sides. */
  double panel_height; /* Of the part that holds the data. */
  bool shared_x;       /* Every panel has the same range of x, which is labelled only under each column. */
  bool shared_y;       /* Panels whose y axes have the same label have the same range. */
  size_t panel_count;
  const TdPanel *panels;
} TdFigure;

typedef struct {
  void (*write)(void *user, const void *bytes, size_t length);
  void *user;
} TdPictureSink;

/* The host draws figures with the renderer named `plot`, and graphs with the one named `graphviz`. */
typedef struct {
  TdDescriptor descriptor;
  bool (*draw_figure)(const TdFigure *figure, TdPictureFormat format, const TdPictureSink *sink, TdFault *fault);
  bool (*draw_graph)(const char *dot, TdPictureFormat format, const TdPictureSink *sink, TdFault *fault);
} TdRenderer;
