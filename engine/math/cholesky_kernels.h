/* The vectorised parts of <tidings/numerics/cholesky.h>. */
#pragma once

#include "math/target.h"
#include <tidings/numerics/cholesky.h>

typedef struct {
  void (*subtract_gram)(TdSymmetric *matrix, size_t count, const double *rows, size_t stride);
  bool (*factor)(TdSymmetric *matrix, size_t first, double least_pivot);
  void (*forward)(const TdSymmetric *factor, double *vector);
  void (*forward_panel)(const TdSymmetric *factor, size_t first, size_t columns, double *panel, size_t stride);
  void (*backward)(const TdSymmetric *factor, double *vector);
  /* `room` holds one block of rows. */
  void (*invert)(TdSymmetric *factor, double *room);
  double (*dot)(size_t size, const double *left, const double *right);
} TdCholeskyKernels;

TD_DECLARE_TARGETED(const TdCholeskyKernels, td_cholesky_kernels);
