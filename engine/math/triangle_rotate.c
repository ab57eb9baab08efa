#include "math/triangle.h"

#include <stdint.h>

/* A row whose variance passes this is scaled back, so that no product overflows. */
#define LARGE_VARIANCE 1e60
/* A coefficient so small that it would give a variable more variance than this says nothing about it. */
#define NO_INFORMATION 1e180

typedef int64_t Bits __attribute__((vector_size(sizeof(TdVector)), aligned(sizeof(int64_t)), may_alias));

TD_INLINE TdVector absolute(TdVector vector) {
  return (TdVector)((Bits)vector & INT64_MAX);
}

/* Rotates the columns after the pivot. This form, with three products, is stable whichever row is the heavier. */
TD_INLINE void rotate(TdTriangle *triangle, TdRotation rotation) {
  static const int64_t masks[2 * TD_WIDEST] = {0, 0, 0, 0, 0, 0, 0, 0, -1, -1, -1, -1, -1, -1, -1, -1};
  double *pivot_row = td_triangle_row(triangle, rotation.pivot);
  double *incoming = triangle->incoming;
  const double *tolerances = triangle->tolerances;
  size_t stride = triangle->stride;
  size_t start = (rotation.pivot + 1) / TD_WIDTH * TD_WIDTH;
  Bits mask = *(const Bits *)(masks + TD_WIDEST - (rotation.pivot + 1 - start));
  for (size_t column = start; column < stride; column += TD_WIDTH, mask |= -1) {
    TdVector row = (TdVector)(*(Bits *)(incoming + column) & mask);
    TdVector pivot = *(TdVector *)(pivot_row + column);
    TdVector rest = row - rotation.coefficient * pivot;
    Bits cancelled = absolute(rest) < *(const TdVector *)(tolerances + column) * absolute(row);
    rest = (TdVector)((Bits)rest & ~cancelled);
    *(TdVector *)(incoming + column) = rotation.scale * rest;
    *(TdVector *)(pivot_row + column) = rotation.keep * pivot + rotation.gain * row;
  }
  if (triangle->tape)
    g_array_append_val(triangle->tape, rotation);
}

TdAbsorbed TD_TARGETED(td_triangle_rotate)(TdTriangle *triangle, double variance) {
  double log_scale = 0;
  for (size_t pivot = 0; pivot < triangle->width; pivot++) {
    double coefficient = triangle->incoming[pivot];
    if (coefficient == 0)
      continue;
    double held = triangle->variances[pivot];
    if (held == INFINITY) {
      double inverse = 1 / coefficient;
      double settled = variance * inverse * inverse;
      if (!(settled < NO_INFORMATION))
        continue;
      rotate(triangle, (TdRotation){pivot, 0, 0, inverse, 0});
      triangle->variances[pivot] = settled;
      return (TdAbsorbed){true, coefficient, 0, log_scale};
    }
    double total = variance + coefficient * held * coefficient;
    double keep = total > 0 ? variance / total : 1;
    double gain = total > 0 ? coefficient * held / total : 0;
    triangle->variances[pivot] = held * keep;
    if (G_LIKELY(total < LARGE_VARIANCE)) {
      rotate(triangle, (TdRotation){pivot, coefficient, keep, gain, 1});
      variance = total;
    } else {
      rotate(triangle, (TdRotation){pivot, coefficient, keep, gain, 1 / sqrt(total)});
      log_scale -= 0.5 * log(total);
      variance = 1;
    }
  }
  return (TdAbsorbed){false, 1, variance, log_scale};
}
