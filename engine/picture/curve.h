/* What the ready-made plots share: a mean with its band, and an input as an axis. */
#pragma once

#include <tidings/plot.h>
#include <tidings/study.h>

/* A normal variable lies within this many sds of its mean 95% of the time. */
#define TD_BAND_SDS 1.959964
#define TD_BAND_LABEL "mean and 95% band"

/* Ready-made plots show at most this many panels of one kind, and say so where there are more. */
#define TD_MOST_PANELS 60

typedef struct {
  const char *label;
  unsigned colour;
  TdDash dash;
  bool discrete; /* Points and whiskers, for an x with nothing between its values. */
  size_t count;
  const double *x;
  const double *mean; /* Of point k at k * stride. */
  const double *sd;   /* Likewise; may be NULL. */
  size_t stride;      /* 0 stands for 1. */
} TdCurve;

void td_plot_curve(TdPlot *plot, const TdCurve *curve);

/* Adds a layer of dots: grey where they are many, so that a curve shows through. y has a stride, as in a curve. */
void td_plot_data(TdPlot *plot, const char *label, size_t count, const double *x, const double *y, size_t stride);

/* New arrays: every `stride`th number, and the numbers first, first + 1, and so on. */
double *td_numbers_gather(size_t count, const double *numbers, size_t stride);
double *td_numbers_count(size_t count, double first);
/* A new array of the numbers' places, from the least or from the greatest. Ties keep their order, and NaN goes last. */
size_t *td_numbers_rank(size_t count, const double *numbers, bool greatest_first);

typedef enum { TD_SHARE_NOTHING, TD_SHARE_X, TD_SHARE_Y } TdSharing;

/* A plot with as many columns as suit `panels` small panels. It shows TD_MOST_PANELS at most. */
TdPlot *td_plot_new_grid(size_t panels, TdSharing sharing);
/* A plot with a row of two panels for each of `pairs` things. Likewise. */
TdPlot *td_plot_new_pairs(size_t pairs);

TdAxis td_input_axis(const TdInput *input);

/* How far to put a dot beside a category's tick, so that dots hide neither each other nor a whisker. */
double td_scatter_offset(size_t index);
/* Adds that to the values, if the input is a category. */
void td_input_scatter(const TdInput *input, size_t count, double *values);

#define TD_MOST_GRID 600

/* Rising values that cover an input's range. */
typedef struct {
  size_t count;
  bool discrete; /* They are all the values there are, and few. */
  double values[TD_MOST_GRID];
} TdInputGrid;

/* `wanted` values, or all the input's if it has no more. Categories are taken up to TD_MOST_GRID. */
TdInputGrid td_input_grid(const TdInput *input, size_t wanted);

/* A new array of copies of `base`, a point of `width` inputs, in which input `across` runs over `columns`. Unless
 * `rows` is NULL, input `down` runs over that as well, more slowly. */
double *td_slice_points(size_t width, const double *base, size_t across, const TdInputGrid *columns, size_t down,
                        const TdInputGrid *rows);

/* Adds a heat map of values at such points, with a stride as in a curve. */
void td_plot_map(TdPlot *plot, const TdInputGrid *columns, const TdInputGrid *rows, const double *values,
                 size_t stride);
