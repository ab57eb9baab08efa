/* Dense symmetric positive definite matrices: A = UᵀU, with U upper triangular.
 *
 * Matrices are stored by rows and padded to whole blocks, so that the kernels have no ragged ends. Vectors and panels
 * are padded with zeros in the same way. The order of every operation is fixed, so the bits are the same on every
 * processor, except where a matrix allows LAPACK. */
#pragma once

#include <tidings/plugin/descriptor.h>

#define TD_BLOCK 8

static inline size_t td_padded(size_t size) {
  return (size + TD_BLOCK - 1) / TD_BLOCK * TD_BLOCK;
}

/* The start of the block that holds `index`. */
static inline size_t td_block_start(size_t index) {
  return index / TD_BLOCK * TD_BLOCK;
}

/* A distance between rows of this length that spreads them over the cache: an odd number of blocks. */
static inline size_t td_stride(size_t length) {
  return td_padded(length) | TD_BLOCK;
}

/* Zeroed numbers, aligned to a block. Free them with g_aligned_free. */
TD_API double *td_blocks_new(size_t count);

/* Starts zeroed. Only the upper triangle counts: what lies below it may be overwritten. */
typedef struct {
  size_t size;
  size_t stride;    /* values[row * stride + column] */
  double *values;   /* Aligned to a block. */
  double *inverses; /* Of a factor: 1 / U[row][row]. */
  bool lapack;      /* Large sizes may go to OpenBLAS, whose bits vary with the processor. */
} TdSymmetric;

/* Keeps the entries that remain, so a factor that shrinks is still a factor. */
TD_API void td_symmetric_resize(TdSymmetric *matrix, size_t size);
TD_API void td_symmetric_clear(TdSymmetric *matrix);

/* Subtracts VᵀV from the matrix, where V has `count` rows, `stride` apart. */
TD_API void td_symmetric_subtract_gram(TdSymmetric *matrix, size_t count, const double *rows, size_t stride);

/* Replaces A by U in n³/3 operations, or fails if a squared pivot is not above `least_pivot`.
 * The columns before `first`, the start of a block, hold U already and stay as they are. That extends a factor in n²
 * operations for each column, to the bits that factoring afresh would give. */
TD_API bool td_cholesky_factor(TdSymmetric *matrix, size_t first, double least_pivot);

/* Replaces each of `count` vectors b, `stride` apart, by U⁻ᵀb. The bits do not depend on `count`. */
TD_API void td_cholesky_forward(const TdSymmetric *factor, size_t count, double *vectors, size_t stride);
/* The same for the columns of a panel whose rows are `stride` apart.
 * The rows before `first`, the start of a block, are solved already. */
TD_API void td_cholesky_forward_panel(const TdSymmetric *factor, size_t first, size_t columns, double *panel,
                                      size_t stride);
/* Replaces b by U⁻¹b. After the forward solve, that makes A⁻¹b. */
TD_API void td_cholesky_backward(const TdSymmetric *factor, double *vector);

/* log det A. */
TD_API double td_cholesky_log_determinant(const TdSymmetric *factor);

/* Replaces U by A⁻¹ in 2n³/3 operations. */
TD_API void td_cholesky_invert(TdSymmetric *factor);

/* The dot product of two padded vectors. */
TD_API double td_padded_dot(size_t size, const double *left, const double *right);
