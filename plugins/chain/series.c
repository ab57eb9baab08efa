#include "plugins/chain/series.h"

#include <math.h>

#define UNSETTLING 1e-6

Series series_new(size_t outputs) {
  return (Series){outputs, g_array_new(false, false, sizeof(double)),
                  g_array_new(false, false, outputs * sizeof(double))};
}

Series series_copy(const Series *series) {
  return (Series){series->outputs, g_array_copy(series->times), g_array_copy(series->values)};
}

void series_clear(Series *series) {
  g_clear_pointer(&series->times, g_array_unref);
  g_clear_pointer(&series->values, g_array_unref);
}

void series_set(Series *series, size_t row, const double *values) {
  for (size_t output = 0; output < series->outputs; output++)
    series_values(series, row)[output] = values ? values[output] : NAN;
}

void series_insert(Series *series, size_t row, double time, const double *values) {
  size_t later = series_count(series) - row;
  g_array_insert_val(series->times, row, time);
  g_array_set_size(series->values, series_count(series));
  memmove(series_values(series, row + 1), series_values(series, row), later * series->outputs * sizeof(double));
  series_set(series, row, values);
}

void series_append(Series *series, double time, const double *values) {
  series_insert(series, series_count(series), time, values);
}

void series_remove(Series *series, size_t row) {
  g_array_remove_index(series->times, row);
  g_array_remove_index(series->values, row);
}

size_t series_rows_until(const Series *series, double time) {
  size_t low = 0, count = series_count(series);
  for (; count > 1; count -= count / 2)
    low += series_time(series, low + count / 2) <= time ? count / 2 : 0;
  return low + (count && series_time(series, low) <= time);
}

Spread spread_of(const double *cells, size_t count, size_t stride) {
  Spread spread = {0};
  double squares = 0;
  for (size_t index = 0; index < count; index++) {
    double cell = cells[index * stride], step = cell - spread.mean;
    if (isnan(cell))
      continue;
    spread.mean += step / (double)++spread.count;
    squares += step * (cell - spread.mean);
  }
  spread.deviation = spread.count ? sqrt(squares / (double)spread.count) : 0;
  return spread;
}

static Spread output_spread(const Series *series, size_t output) {
  return spread_of(series_values(series, 0) + output, series_count(series), series->outputs);
}

static double size_of(double value) {
  return value == 0 ? 1 : fabs(value);
}

void series_unsettle_constants(Series *series) {
  for (size_t output = 0; output < series->outputs; output++) {
    Spread spread = output_spread(series, output);
    TdRandom random = td_random_stream(0, output, "constant output");
    for (size_t row = 0; spread.count > 1 && spread.deviation == 0 && row < series_count(series); row++)
      series_values(series, row)[output] += UNSETTLING * size_of(spread.mean) * td_random_normal(&random);
  }
}

/* Each such output gets a pair of cells of its own where there are rows enough, so that they look unrelated. */
void series_invent_spread(Series *series) {
  double first = series_time(series, 0);
  if (series_time(series, series_count(series) - 1) == first)
    series_append(series, first + size_of(first), NULL);
  size_t rows = series_count(series);
  for (size_t output = 0; output < series->outputs; output++) {
    Spread spread = output_spread(series, output);
    if (spread.count > 1)
      continue;
    series_values(series, 2 * output % rows)[output] = spread.mean - size_of(spread.mean);
    series_values(series, (2 * output + 1) % rows)[output] = spread.mean + size_of(spread.mean);
  }
}
