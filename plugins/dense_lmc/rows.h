/* Arithmetic by element, on rows that do not overlap and whose `length` is whole blocks.
 * Rounding the length to what it is already tells the compiler that the loops have no ragged end. */
#pragma once

#include <tidings/numerics/cholesky.h>
#include <tidings/vector.h>

#define ROW_FUNCTION TD_VECTORIZED __attribute__((unused)) static void

ROW_FUNCTION row_add_multiple(size_t length, double multiple, const double *row, double *restrict target) {
  for (size_t index = 0; index < td_block_start(length); index++)
    target[index] += multiple * row[index];
}

ROW_FUNCTION row_add_product(size_t length, double multiple, const double *left, const double *right,
                             double *restrict target) {
  for (size_t index = 0; index < td_block_start(length); index++)
    target[index] += multiple * left[index] * right[index];
}

ROW_FUNCTION row_multiply(size_t length, double multiple, const double *row, double *restrict target) {
  for (size_t index = 0; index < td_block_start(length); index++)
    target[index] *= multiple * row[index];
}
