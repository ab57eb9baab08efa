#include "math/triangle.h"

void td_triangle_init(TdTriangle *triangle, double tolerance) {
  *triangle = (TdTriangle){.tolerance = tolerance, .absorb = TD_BEST(td_triangle_rotate)};
}

void td_triangle_clear(TdTriangle *triangle) {
  g_aligned_free(triangle->rows);
}

void td_triangle_reset(TdTriangle *triangle, size_t width, size_t right_sides) {
  size_t stride = (width + right_sides + TD_WIDEST - 1) / TD_WIDEST * TD_WIDEST;
  size_t size = (width + 3) * stride + 1;
  if (size > triangle->capacity) {
    g_aligned_free(triangle->rows);
    triangle->capacity = size + size / 2;
    triangle->rows = g_aligned_alloc(triangle->capacity, sizeof(double), TD_WIDEST * sizeof(double));
  }
  triangle->width = width;
  triangle->stride = stride;
  triangle->incoming = triangle->rows + width * stride;
  triangle->tolerances = triangle->incoming + stride;
  triangle->variances = triangle->tolerances + stride;
  memset(triangle->rows, 0, (width + 2) * stride * sizeof(double));
  for (size_t column = 0; column < width; column++) {
    triangle->tolerances[column] = triangle->tolerance;
    triangle->variances[column] = INFINITY;
  }
}
