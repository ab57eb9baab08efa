/* Principal loadings, by power iteration with deflation on the correlation matrix. */
#include "language/statistics.h"

#include <math.h>

/* A direction with less of a standardised column's variance than this counts as absent. */
#define LEAST_EIGENVALUE 1e-6
/* The size of the loadings that stand in for an absent direction, in units of each column's spread. */
#define PADDING 0.1

/* Many steps separate close eigenvalues. Wide data get fewer, which can only mix directions of like variance. */
static size_t most_steps(size_t columns) {
  return CLAMP(2e7 / ((double)columns * columns + 1), 30, 5000);
}

double td_components_work(size_t rows, size_t columns, size_t count) {
  return (double)columns * columns * (rows / 8.0 + (double)MIN(count, columns) * most_steps(columns) / 2);
}

/* Missing cells count as the mean, and the diagonal is then scaled to 1. Unlike pairwise deletion, this cannot make a
 * negative eigenvalue. A constant column is all 0. */
static void correlate(const double *data, size_t rows, size_t columns, const double *spreads, double *square) {
  g_autofree double *means = g_new(double, columns);
  g_autofree double *cells = g_new(double, columns);
  td_column_statistic(TD_STATISTIC_MEAN, data, rows, columns, means);
  for (const double *row = data; row < data + rows * columns; row += columns)
    for (size_t first = 0; first < columns; first++) {
      double cell = cells[first] = isnan(row[first]) ? 0 : (row[first] - means[first]) / spreads[first];
      for (size_t second = 0; second <= first; second++)
        square[first * columns + second] += cell * cells[second];
    }
  for (size_t first = 0; first < columns; first++) {
    double squares = square[first * columns + first];
    cells[first] = squares > 0 ? 1 / sqrt(squares) : 0;
    for (size_t second = 0; second <= first; second++)
      square[second * columns + first] = square[first * columns + second] *= cells[first] * cells[second];
  }
}

/* A fixed pattern between 1/2 and 1 in size, which differs from one component to the next. */
static double pattern(size_t column, size_t component) {
  double wave = cos(1 + (2.4 * component + 0.7) * (column + 1.0));
  return (wave + copysign(1, wave)) / 2;
}

/* Turns `vector` into the leading eigenvector, with its largest entry positive, and returns the eigenvalue. */
static double leading_eigenvalue(const double *square, size_t size, double *vector) {
  g_autofree double *image = g_new(double, size);
  double length = 0;
  double change = 1;
  for (size_t step = 0; step < most_steps(size) && change > 1e-14; step++) {
    double squares = 0;
    for (size_t row = 0; row < size; row++) {
      double sum = 0;
      for (size_t column = 0; column < size; column++)
        sum += square[row * size + column] * vector[column];
      image[row] = sum;
      squares += sum * sum;
    }
    length = sqrt(squares);
    if (!(length > (step > 2 ? LEAST_EIGENVALUE : 0)))
      return 0;
    change = 0;
    for (size_t row = 0; row < size; row++) {
      change = MAX(change, fabs(image[row] / length - vector[row]));
      vector[row] = image[row] / length;
    }
  }
  double largest = 0;
  for (size_t row = 0; row < size; row++)
    largest = fabs(vector[row]) > fabs(largest) * (1 + 1e-9) ? vector[row] : largest;
  for (size_t row = 0; row < size; row++)
    vector[row] *= copysign(1, largest);
  return length;
}

void td_components(const double *data, size_t rows, size_t columns, size_t count, double *square, double *loadings) {
  g_autofree double *spreads = g_new(double, columns);
  g_autofree double *vector = g_new(double, columns);
  td_column_statistic(TD_STATISTIC_SPREAD, data, rows, columns, spreads);
  correlate(data, rows, columns, spreads, square);
  bool present = true;
  for (size_t component = 0; component < count; component++) {
    for (size_t column = 0; column < columns; column++)
      vector[column] = pattern(column, component);
    double eigenvalue = present && component < columns ? leading_eigenvalue(square, columns, vector) : 0;
    present = eigenvalue > LEAST_EIGENVALUE;
    for (size_t row = 0; row < columns; row++) {
      loadings[row * count + component] =
          spreads[row] * (present ? sqrt(eigenvalue) * vector[row] : PADDING * pattern(row, component));
      for (size_t column = 0; present && column < columns; column++)
        square[row * columns + column] -= eigenvalue * vector[row] * vector[column];
    }
  }
}
