/* For targeted kernels with portable bits: sums run in TD_BLOCK lanes, whatever the width of a native vector. */
#pragma once

#include "math/target.h"
#include <tidings/numerics/cholesky.h>

#define TD_PARTS (TD_BLOCK / TD_WIDTH)
#define TD_UNROLLED _Pragma("GCC unroll 16")

typedef struct {
  TdVector parts[TD_PARTS];
} TdLanes;

/* The `part`-th native vector from `values`. */
TD_INLINE TdVector td_load(const double *values, size_t part) {
  return *(const TdVector *)(values + part * TD_WIDTH);
}

TD_INLINE void td_store(double *values, size_t part, TdVector vector) {
  *(TdVector *)(values + part * TD_WIDTH) = vector;
}

TD_INLINE double td_lanes_sum(const TdLanes *lanes) {
  double halves[TD_BLOCK / 2];
  TD_UNROLLED for (size_t low = 0, high = TD_BLOCK / 2; high < TD_BLOCK; low++, high++) {
    halves[low] = lanes->parts[low / TD_WIDTH][low % TD_WIDTH] + lanes->parts[high / TD_WIDTH][high % TD_WIDTH];
  }
  return (halves[0] + halves[2]) + (halves[1] + halves[3]);
}
