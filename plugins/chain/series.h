/* The model's data: rows of t and y. */
#pragma once

#include <tidings/tidings.h>

typedef struct {
  size_t outputs;
  GArray *times;
  GArray *values; /* Each element is a row of y, NaN where missing. */
} Series;

Series series_new(size_t outputs);
Series series_copy(const Series *series);
void series_clear(Series *series);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Series, series_clear)

static inline size_t series_count(const Series *series) {
  return series->times->len;
}

static inline double series_time(const Series *series, size_t row) {
  return g_array_index(series->times, double, row);
}

static inline double *series_values(const Series *series, size_t row) {
  return &g_array_index(series->values, double, row * series->outputs);
}

/* NULL values are missing. */
void series_set(Series *series, size_t row, const double *values);
void series_insert(Series *series, size_t row, double time, const double *values);
void series_append(Series *series, double time, const double *values);
void series_remove(Series *series, size_t row);

/* In a sorted series, the number of rows at or before `time`. */
size_t series_rows_until(const Series *series, double time);

typedef struct {
  size_t count; /* Of the cells that are not missing. */
  double mean, deviation;
} Spread;

Spread spread_of(const double *cells, size_t count, size_t stride);

/* An output that never varies has no likeliest noise, as the evidence rises without end when that shrinks. For
 * choosing parameters, and for nothing else, this moves such an output's cells by a millionth of their size. */
void series_unsettle_constants(Series *series);

/* Start values need a span of time and a spread in every output. This invents them where they are lacking. */
void series_invent_spread(Series *series);
