/* Everything works on a block of rows at a time, with vectors running along the rows. Each entry loses its products one
 * by one in order of the inner index, so neither the tiling nor the vector width shows in the bits.
 * A factor's padding is all zeros, and so are its inverses there. */
#include <tidings/numerics/portable.h>

#include "math/block.h"
#include "math/cholesky_kernels.h"
#include <math.h>
#include <string.h>

/* A tile's sums fill half the registers. */
#define TILE_ROWS TD_WIDTH
#define WIDE_TILES (TD_WIDTH == 8)
/* The inner index is cut into runs this long, so that the rows in use stay in the cache. */
#define RUN 64

/* A block of rows times `depth` rows. */
typedef struct {
  size_t depth;
  const double *left; /* [row * row_step + inner * inner_step] */
  size_t row_step, inner_step;
  const double *right; /* [inner * right_stride + column] */
  size_t right_stride;
} Product;

TD_INLINE size_t smaller(size_t left, size_t right) {
  return left < right ? left : right;
}

TD_INLINE void subtract_tile(Product product, size_t parts, double *target, size_t stride) {
  TdVector sums[TILE_ROWS][2 * TD_PARTS];
  TD_UNROLLED for (size_t row = 0; row < TILE_ROWS; row++) {
    TD_UNROLLED for (size_t part = 0; part < parts; part++) sums[row][part] = td_load(target + row * stride, part);
  }
  for (size_t inner = 0; inner < product.depth; inner++) {
    const double *left = product.left + inner * product.inner_step;
    const double *right = product.right + inner * product.right_stride;
    TD_UNROLLED for (size_t row = 0; row < TILE_ROWS; row++) {
      TD_UNROLLED for (size_t part = 0; part < parts; part++) {
        sums[row][part] -= left[row * product.row_step] * td_load(right, part);
      }
    }
  }
  TD_UNROLLED for (size_t row = 0; row < TILE_ROWS; row++) {
    TD_UNROLLED for (size_t part = 0; part < parts; part++) td_store(target + row * stride, part, sums[row][part]);
  }
}

TD_INLINE void subtract_product(Product product, size_t columns, double *target, size_t stride) {
  for (size_t column = 0; product.depth && column < columns;) {
    bool wide = WIDE_TILES && columns - column > TD_BLOCK;
    for (size_t row = 0; row < TD_BLOCK; row += TILE_ROWS) {
      Product tile = product;
      tile.left += row * product.row_step;
      tile.right += column;
      if (wide)
        subtract_tile(tile, 2 * TD_PARTS, target + row * stride + column, stride);
      else
        subtract_tile(tile, TD_PARTS, target + row * stride + column, stride);
    }
    column += wide ? 2 * TD_BLOCK : TD_BLOCK;
  }
}

/* target -= leftᵀ right, where `left` is a block of columns. */
static void subtract_transposed(size_t depth, const double *left, size_t left_stride, const double *right,
                                size_t right_stride, size_t columns, double *target, size_t stride) {
  subtract_product((Product){depth, left, 1, left_stride, right, right_stride}, columns, target, stride);
}

/* Solves a block of rows against the diagonal block of U at `block`: forward by its transpose, or else backward. */
TD_INLINE void substitute(const TdSymmetric *factor, size_t block, bool forward, size_t columns, double *rows,
                          size_t stride) {
  size_t step = factor->stride;
  const double *diagonal = factor->values + block * step + block;
  const double *inverses = factor->inverses + block;
  for (size_t part = 0; part < columns / TD_WIDTH; part++) {
    TdVector x[TD_BLOCK];
    TD_UNROLLED for (size_t row = 0; row < TD_BLOCK; row++) x[row] = td_load(rows + row * stride, part);
    TD_UNROLLED for (size_t turn = 0; turn < TD_BLOCK; turn++) {
      size_t row = forward ? turn : TD_BLOCK - 1 - turn;
      x[row] *= inverses[row];
      TD_UNROLLED for (size_t other = 0; other < TD_BLOCK; other++) {
        if (forward ? other > row : other < row)
          x[other] -= diagonal[forward ? row * step + other : other * step + row] * x[row];
      }
    }
    TD_UNROLLED for (size_t row = 0; row < TD_BLOCK; row++) td_store(rows + row * stride, part, x[row]);
  }
}

static void substitute_forward(const TdSymmetric *factor, size_t block, size_t columns, double *rows, size_t stride) {
  substitute(factor, block, true, columns, rows, stride);
}

static void substitute_backward(const TdSymmetric *factor, size_t block, size_t columns, double *rows, size_t stride) {
  substitute(factor, block, false, columns, rows, stride);
}

static bool factor_diagonal(TdSymmetric *matrix, size_t block, double least_pivot) {
  size_t stride = matrix->stride;
  double *diagonal = matrix->values + block * stride + block;
  for (size_t row = 0; row < smaller(TD_BLOCK, matrix->size - block); row++) {
    double *entries = diagonal + row * stride;
    if (!(entries[row] > least_pivot))
      return false;
    double inverse = matrix->inverses[block + row] = 1 / sqrt(entries[row]);
    TD_UNROLLED for (size_t part = 0; part < TD_PARTS; part++)
        td_store(entries, part, inverse * td_load(entries, part));
    for (size_t other = row + 1; other < TD_BLOCK; other++) {
      double *target = diagonal + other * stride;
      double multiple = entries[other];
      TD_UNROLLED for (size_t part = 0; part < TD_PARTS; part++) {
        td_store(target, part, td_load(target, part) - multiple * td_load(entries, part));
      }
    }
  }
  return true;
}

/* Subtracts VᵀV from the upper triangle, in the rows from `top` to `bottom` and the columns from `first`. */
static void update_rows(TdSymmetric *matrix, size_t top, size_t bottom, size_t first, size_t count, const double *rows,
                        size_t stride) {
  for (size_t block = top; block < bottom; block += TD_BLOCK) {
    size_t column = block > first ? block : first;
    subtract_transposed(count, rows + block, stride, rows + column, stride, td_padded(matrix->size) - column,
                        matrix->values + block * matrix->stride + column, matrix->stride);
  }
}

static void subtract_gram(TdSymmetric *matrix, size_t count, const double *rows, size_t stride) {
  for (size_t run = 0; run < count; run += RUN)
    update_rows(matrix, 0, matrix->size, 0, smaller(RUN, count - run), rows + run * stride, stride);
}

static bool factor(TdSymmetric *matrix, size_t first, double least_pivot) {
  size_t size = td_padded(matrix->size);
  size_t stride = matrix->stride;
  for (size_t run = 0; run < size; run += RUN) {
    const double *rows = matrix->values + run * stride;
    size_t end = smaller(run + RUN, size);
    for (size_t block = run; block < end; block += TD_BLOCK) {
      update_rows(matrix, block, block + TD_BLOCK, first, block - run, rows, stride);
      if (block >= first && !factor_diagonal(matrix, block, least_pivot))
        return false;
      size_t column = block >= first ? block + TD_BLOCK : first;
      substitute_forward(matrix, block, size - column, matrix->values + block * stride + column, stride);
    }
    update_rows(matrix, end, size, first, end - run, rows, stride);
  }
  return true;
}

static void forward_panel(const TdSymmetric *factor, size_t first, size_t columns, double *panel, size_t stride) {
  const size_t short_run = RUN / 2;
  for (size_t run = 0; run < factor->size; run += short_run) {
    const double *upper = factor->values + run * factor->stride;
    for (size_t block = run > first ? run : first; block < factor->size; block += TD_BLOCK) {
      double *rows = panel + block * stride;
      subtract_transposed(smaller(short_run, block - run), upper + block, factor->stride, panel + run * stride, stride,
                          td_padded(columns), rows, stride);
      if (block < run + short_run)
        substitute_forward(factor, block, td_padded(columns), rows, stride);
    }
  }
}

static void forward(const TdSymmetric *factor, double *vector) {
  size_t stride = factor->stride;
  size_t parts = td_padded(factor->size) / TD_WIDTH;
  for (size_t block = 0; block < factor->size; block += TD_BLOCK) {
    const double *rows = factor->values + block * stride;
    double x[TD_BLOCK];
    TD_UNROLLED for (size_t row = 0; row < TD_BLOCK; row++) {
      double sum = vector[block + row];
      TD_UNROLLED for (size_t inner = 0; inner < row; inner++) sum -= rows[inner * stride + block + row] * x[inner];
      vector[block + row] = x[row] = sum * factor->inverses[block + row];
    }
    for (size_t part = (block + TD_BLOCK) / TD_WIDTH; part < parts; part++) {
      TdVector sum = td_load(vector, part);
      TD_UNROLLED for (size_t row = 0; row < TD_BLOCK; row++) sum -= x[row] * td_load(rows + row * stride, part);
      td_store(vector, part, sum);
    }
  }
}

TD_INLINE double dot_inline(size_t size, const double *left, const double *right) {
  TdLanes sums = {0};
  for (size_t block = 0; block < size; block += TD_BLOCK) {
    TD_UNROLLED for (size_t part = 0; part < TD_PARTS; part++) {
      sums.parts[part] += td_load(left + block, part) * td_load(right + block, part);
    }
  }
  return td_lanes_sum(&sums);
}

static double dot(size_t size, const double *left, const double *right) {
  return dot_inline(size, left, right);
}

static void backward(const TdSymmetric *factor, double *vector) {
  size_t size = td_padded(factor->size);
  for (size_t end = size; end > 0; end -= TD_BLOCK) {
    size_t block = end - TD_BLOCK;
    double x[TD_BLOCK];
    TD_UNROLLED for (size_t turn = 1; turn <= TD_BLOCK; turn++) {
      size_t row = TD_BLOCK - turn;
      const double *entries = factor->values + (block + row) * factor->stride;
      double sum = vector[block + row] - dot_inline(size - end, entries + end, vector + end);
      TD_UNROLLED for (size_t inner = TD_BLOCK - 1; inner > row; inner--) sum -= entries[block + inner] * x[inner];
      x[row] = sum * factor->inverses[block + row];
    }
    memcpy(vector + block, x, sizeof x);
  }
}

/* Takahashi's recurrence, from the last block up. With U = [D T; 0 V] and S = (VᵀV)⁻¹ known, the inverse has
 * X = -D⁻¹ T S beside the diagonal, and D⁻¹ (D⁻ᵀ - T Xᵀ) on it. Both triangles are filled. */
static void invert(TdSymmetric *factor, double *room) {
  size_t size = td_padded(factor->size);
  size_t stride = factor->stride;
  for (size_t end = size; end > 0; end -= TD_BLOCK) {
    size_t block = end - TD_BLOCK;
    size_t rest = size - end;
    size_t width = TD_BLOCK + rest;
    double *rows = factor->values + block * stride + block;
    double *below = rows + TD_BLOCK * stride;
    memset(room, 0, TD_BLOCK * width * sizeof(double));
    for (size_t run = 0; run < rest; run += RUN / 2) {
      Product product = {
          smaller(RUN / 2, rest - run), rows + TD_BLOCK + run, stride, 1, below + run * stride + TD_BLOCK, stride};
      subtract_product(product, rest, room + TD_BLOCK, width);
    }
    substitute_backward(factor, block, rest, room + TD_BLOCK, width);
    for (size_t column = 0; column < rest; column++) {
      TD_UNROLLED for (size_t row = 0; row < TD_BLOCK; row++) {
        below[column * stride + row] = room[row * width + TD_BLOCK + column];
      }
    }
    for (size_t row = 0; row < TD_BLOCK; row++)
      room[row * width + row] = 1;
    substitute_forward(factor, block, TD_BLOCK, room, width);
    subtract_product((Product){rest, rows + TD_BLOCK, stride, 1, below, stride}, TD_BLOCK, room, width);
    substitute_backward(factor, block, TD_BLOCK, room, width);
    for (size_t row = 0; row < TD_BLOCK; row++)
      memcpy(rows + row * stride, room + row * width, width * sizeof(double));
  }
}

const TdCholeskyKernels TD_TARGETED(td_cholesky_kernels) = {subtract_gram, factor, forward, forward_panel,
                                                            backward,      invert, dot};
