#include "picture/statistics.h"

#include <math.h>
#include <stdlib.h>
#include <tidings/numerics/compare.h>

TdSpread td_spread_of(size_t count, const double *numbers, size_t stride) {
  double seen = 0, mean = 0, squares = 0;
  for (size_t index = 0; index < count; index++)
    if (!isnan(numbers[index * stride])) {
      double change = numbers[index * stride] - mean;
      mean += change / ++seen;
      squares += change * (numbers[index * stride] - mean);
    }
  return (TdSpread){seen > 0 ? mean : NAN, seen > 1 ? sqrt(squares / (seen - 1)) : NAN};
}

double td_median(size_t count, double *numbers) {
  size_t kept = 0;
  for (size_t index = 0; index < count; index++)
    if (!isnan(numbers[index]))
      numbers[kept++] = numbers[index];
  if (kept == 0)
    return NAN;
  qsort(numbers, kept, sizeof *numbers, td_compare_numbers);
  return (numbers[(kept - 1) / 2] + numbers[kept / 2]) / 2;
}

void td_standardise(size_t rows, size_t columns, double *values) {
  for (size_t column = 0; column < columns; column++) {
    TdSpread spread = td_spread_of(rows, values + column, columns);
    for (size_t cell = column; cell < rows * columns; cell += columns)
      values[cell] = spread.sd > 0 ? (values[cell] - spread.mean) / spread.sd : 0;
  }
}
