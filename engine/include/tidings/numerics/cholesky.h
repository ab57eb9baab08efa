/* Dense symmetric positive definite matrices: A = UᵀU, with U upper triangular.
 *
 * Matrices are stored by rows and padded to whole blocks, so that the kernels have no ragged ends. Vectors are padded
 * with zeros in the same way. The order of every operation is fixed, so the bits are the same on every processor,
 * except where a matrix allows LAPACK. */
#pragma once

#include <tidings/plugin/descriptor.h>

#define TD_BLOCK 8

static inline size_t td_padded(size_t size) {
  return (size + TD_BLOCK - 1) / TD_BLOCK * TD_BLOCK;
}

/* Starts zeroed. Only the upper triangle counts; what lies below it, or past `size`, may be overwritten. */
typedef struct {
  size_t size;
  size_t stride;    /* values[row * stride + column] */
  double *values;   /* Aligned to a block. */
  double *inverses; /* Of a factor: 1 / U[row][row]. */
  bool lapack;      /* Large sizes may go to OpenBLAS, whose bits vary with the processor. */
} TdSymmetric;

/* Keeps the entries that remain. */
TD_API void td_symmetric_resize(TdSymmetric *matrix, size_t size);
TD_API void td_symmetric_clear(TdSymmetric *matrix);

/* Replaces A by U. Fails if a squared pivot is not above `least_pivot`. n³/3 operations. */
TD_API bool td_cholesky_factor(TdSymmetric *matrix, double least_pivot);

/* Adds a last column to A, given as its entries above the diagonal, which are overwritten, and the diagonal one.
 * Gives the bits that factoring afresh would, in n² operations. A failure leaves the factor as it was. */
TD_API bool td_cholesky_extend(TdSymmetric *factor, double *column, double diagonal, double least_pivot);

/* Replaces each of `count` vectors b, `stride` apart, by U⁻ᵀb. The bits do not depend on `count`. */
TD_API void td_cholesky_forward(const TdSymmetric *factor, size_t count, double *vectors, size_t stride);
/* Replaces b by U⁻¹b. After the forward solve, that makes A⁻¹b. */
TD_API void td_cholesky_backward(const TdSymmetric *factor, double *vector);

/* log det A. */
TD_API double td_cholesky_log_determinant(const TdSymmetric *factor);

/* Replaces U by A⁻¹. 2n³/3 operations. */
TD_API void td_cholesky_invert(TdSymmetric *factor);

/* Subtracts VᵀV from the matrix, where V has `count` rows, `stride` apart. */
TD_API void td_symmetric_subtract_gram(TdSymmetric *matrix, size_t count, const double *rows, size_t stride);

/* The dot product of two padded vectors. */
TD_API double td_padded_dot(size_t size, const double *left, const double *right);
