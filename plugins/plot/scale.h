/* Scales: the range of an axis, where a value falls on it, and its ticks. */
#pragma once

#include <glib.h>
#include <math.h>
#include <tidings/plugin/renderer.h>

typedef struct {
  double low;
  double high;
} Range;

#define EMPTY_RANGE ((Range){INFINITY, -INFINITY})

/* Widens a range to those of the values that the axis can show. `values` may be NULL. */
void range_include(Range *range, TdScale kind, size_t count, const double *values);

typedef struct {
  const TdAxis *axis;
  Range range;  /* On a log axis, of the logarithms. */
  double start; /* The places on the page of the range's ends. */
  double end;
} Scale;

/* The axis's own range, or else that of the data with `margin` of it added on each side. */
Scale scale_new(const TdAxis *axis, Range data, double margin);

/* The place of a value on the page, or NaN if it has none. Far places are pulled in to what cairo can hold. */
static inline double scale_place(const Scale *scale, double value) {
  double along = scale->axis->scale == TD_SCALE_LOG ? log10(value) : value;
  if (!isfinite(along))
    return NAN;
  double share = (along - scale->range.low) / (scale->range.high - scale->range.low);
  return scale->start + CLAMP(share, -100, 100) * (scale->end - scale->start);
}

typedef struct {
  double value;
  char *label; /* NULL for a minor tick. It may have a second line. */
} Tick;

/* An array of Tick, of which at most `most` have labels. */
GArray *scale_ticks(const Scale *scale, int most);

/* Takes the label. */
void ticks_add(GArray *ticks, double value, char *label);

/* Adds ticks at round times. Returns false, adding none, if the calendar has none for this range. */
bool ticks_add_dates(GArray *ticks, Range days, int most);
