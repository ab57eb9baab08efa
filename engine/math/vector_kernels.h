#pragma once

#include "math/target.h"

typedef void TdVectorFunction(size_t count, const double *values, double *results);

typedef struct {
  TdVectorFunction *exp;
  TdVectorFunction *log;
  TdVectorFunction *sin;
  TdVectorFunction *cos;
} TdVectorKernels;

TD_DECLARE_TARGETED(const TdVectorKernels, td_vector_kernels);
