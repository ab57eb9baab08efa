#include <tidings/numerics/portable.h>

#include "math/cholesky_kernels.h"
#include "math/lapack.h"
#include <glib.h>
#include <math.h>

/* Below this size our own kernels are as fast, and OpenBLAS need not be loaded. */
#define LEAST_FOR_LAPACK 1200
/* Fewer vectors than this are solved one by one. More are turned into panels of at most PANEL columns. */
#define LEAST_FOR_PANEL 4
#define PANEL 32

#define KERNELS TD_BEST(td_cholesky_kernels)

double *td_blocks_new(size_t count) {
  return g_aligned_alloc0(td_padded(MAX(count, 1)), sizeof(double), TD_BLOCK * sizeof(double));
}

void td_symmetric_clear(TdSymmetric *matrix) {
  g_aligned_free(matrix->values);
  *matrix = (TdSymmetric){0};
}

/* A matrix that has grown once is given room to grow again. */
static void grow(TdSymmetric *matrix, size_t size) {
  size_t stride = td_stride(matrix->values ? size + size / 4 : size);
  double *values = td_blocks_new((stride + 1) * stride);
  double *inverses = values + stride * stride;
  for (size_t row = 0; matrix->values && row < matrix->size; row++) {
    memcpy(values + row * stride, matrix->values + row * matrix->stride, matrix->size * sizeof(double));
    inverses[row] = matrix->inverses[row];
  }
  g_aligned_free(matrix->values);
  matrix->stride = stride;
  matrix->values = values;
  matrix->inverses = inverses;
}

void td_symmetric_resize(TdSymmetric *matrix, size_t size) {
  if (!matrix->values || size > matrix->stride)
    grow(matrix, size);
  if (size == matrix->size)
    return;
  matrix->size = size;
  size_t padded = td_padded(size);
  for (size_t pad = size; pad < padded; pad++) {
    matrix->inverses[pad] = 0;
    for (size_t other = 0; other < padded; other++)
      matrix->values[other * matrix->stride + pad] = matrix->values[pad * matrix->stride + other] = 0;
  }
}

void td_symmetric_subtract_gram(TdSymmetric *matrix, size_t count, const double *rows, size_t stride) {
  KERNELS->subtract_gram(matrix, count, rows, stride);
}

static bool wants_lapack(const TdSymmetric *matrix) {
  return matrix->lapack && matrix->size >= LEAST_FOR_LAPACK && td_lapack_load();
}

bool td_cholesky_factor(TdSymmetric *matrix, size_t first, double least_pivot) {
  if (first || !wants_lapack(matrix))
    return KERNELS->factor(matrix, first, least_pivot);
  if (!td_lapack_factor(matrix->size, matrix->values, matrix->stride))
    return false;
  for (size_t row = 0; row < matrix->size; row++) {
    double pivot = matrix->values[row * matrix->stride + row];
    if (!(pivot * pivot > least_pivot))
      return false;
    matrix->inverses[row] = 1 / pivot;
  }
  return true;
}

void td_cholesky_forward_panel(const TdSymmetric *factor, size_t first, size_t columns, double *panel, size_t stride) {
  KERNELS->forward_panel(factor, first, columns, panel, stride);
}

void td_cholesky_forward(const TdSymmetric *factor, size_t count, double *vectors, size_t stride) {
  size_t done = 0;
  if (count >= LEAST_FOR_PANEL) {
    size_t width = MIN(td_padded(count), PANEL);
    double *panel = td_blocks_new(td_padded(factor->size) * width);
    for (size_t columns; (columns = MIN(count - done, width)) >= LEAST_FOR_PANEL; done += columns) {
      double *batch = vectors + done * stride;
      for (size_t row = 0; row < factor->size; row++)
        for (size_t column = 0; column < columns; column++)
          panel[row * width + column] = batch[column * stride + row];
      KERNELS->forward_panel(factor, 0, columns, panel, width);
      for (size_t column = 0; column < columns; column++)
        for (size_t row = 0; row < factor->size; row++)
          batch[column * stride + row] = panel[row * width + column];
    }
    g_aligned_free(panel);
  }
  for (; done < count; done++)
    KERNELS->forward(factor, vectors + done * stride);
}

void td_cholesky_backward(const TdSymmetric *factor, double *vector) {
  KERNELS->backward(factor, vector);
}

/* The pivots are multiplied, and a logarithm taken only when their product nears the ends of the range. */
double td_cholesky_log_determinant(const TdSymmetric *factor) {
  double sum = 0;
  double product = 1;
  for (size_t row = 0; row < factor->size; row++) {
    product *= factor->inverses[row];
    if (product > 1e140 || product < 1e-140) {
      sum += td_portable_log(product);
      product = 1;
    }
  }
  return -2 * (sum + td_portable_log(product));
}

void td_cholesky_invert(TdSymmetric *factor) {
  if (wants_lapack(factor)) {
    td_lapack_invert(factor->size, factor->values, factor->stride);
    return;
  }
  double *room = td_blocks_new(TD_BLOCK * td_padded(factor->size));
  KERNELS->invert(factor, room);
  g_aligned_free(room);
}

double td_padded_dot(size_t size, const double *left, const double *right) {
  return KERNELS->dot(size, left, right);
}
