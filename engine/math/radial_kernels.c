#include <tidings/numerics/portable.h>

#include "math/block.h"
#include "math/radial_kernels.h"
#include <math.h>
#include <sleef.h>

/* These versions give the same bits at every width. */
#if TD_WIDTH == 8
#define VECTOR_EXP Sleef_cinz_expd8_u10avx512fnofma
#elif TD_WIDTH == 4
#define VECTOR_EXP Sleef_cinz_expd4_u10avx
#elif defined(__x86_64__)
#define VECTOR_EXP Sleef_cinz_expd2_u10sse2
#else
#define VECTOR_EXP Sleef_cinz_expd2_u10advsimdnofma
#endif

/* Past this exponent a correlation is 0, which keeps slow subnormal numbers out of the factorisations. */
#define FARTHEST 100

typedef int64_t Mask __attribute__((vector_size(sizeof(TdVector))));

TD_INLINE TdVector keep(Mask mask, TdVector vector) {
  return (TdVector)(mask & (Mask)vector);
}

TD_INLINE TdVector root(TdVector vector) {
  TD_UNROLLED for (size_t lane = 0; lane < TD_WIDTH; lane++) vector[lane] = sqrt(vector[lane]);
  return vector;
}

TD_INLINE TdVector squared_gap(TdVector coordinates, double coordinate, bool label) {
  TdVector gap = coordinates - coordinate;
  if (label)
    return keep((Mask)(gap != 0), (TdVector){0} + 1);
  return gap * gap;
}

/* Writes s, where k is a polynomial in s times exp(-s): √5 r, √3 r or r²/2. */
static void write_exponents(const TdRadial *radial, const TdSites *sites, size_t first, const double *point,
                            size_t step, double *values) {
  size_t parts = td_padded(sites->count) / TD_WIDTH;
  double multiple = radial->kind == TD_RADIAL_MATERN52 ? 5 : 3;
  for (size_t part = first / TD_WIDTH; part < parts; part++) {
    TdVector square = {0};
    for (size_t dimension = 0; dimension < radial->dimensions; dimension++) {
      TdVector coordinates = td_load(sites->values + dimension * sites->stride, part);
      square +=
          radial->weights[dimension] * squared_gap(coordinates, point[dimension * step], radial->labels[dimension]);
    }
    if (radial->kind == TD_RADIAL_SQUARED_EXPONENTIAL)
      td_store(values, part, 0.5 * square);
    else
      td_store(values, part, root(multiple * square));
  }
}

static void row(const TdRadial *radial, const TdSites *sites, size_t first, const double *point, size_t step,
                double *values, double *slopes) {
  write_exponents(radial, sites, first, point, step, values);
  size_t parts = td_padded(sites->count) / TD_WIDTH;
  TdVector lanes;
  TD_UNROLLED for (size_t lane = 0; lane < TD_WIDTH; lane++) lanes[lane] = lane;
  for (size_t part = first / TD_WIDTH; part < parts; part++) {
    TdVector s = td_load(values, part);
    Mask near = (Mask)(s < FARTHEST) & (Mask)(lanes < (double)((ptrdiff_t)sites->count - (ptrdiff_t)part * TD_WIDTH));
    s = keep(near, s);
    TdVector value = keep(near, (TdVector)VECTOR_EXP(-s));
    TdVector slope = -0.5 * value;
    if (radial->kind == TD_RADIAL_MATERN52) {
      slope = -5.0 / 6 * (1 + s) * value;
      value *= 1 + s + 1.0 / 3 * s * s;
    } else if (radial->kind == TD_RADIAL_MATERN32) {
      slope = -1.5 * value;
      value *= 1 + s;
    }
    td_store(values, part, value);
    if (slopes)
      td_store(slopes, part, slope);
  }
}

static void point_gradient(const TdRadial *radial, const TdSites *sites, const double *point, const double *slopes,
                           const double *coefficients, double *gradient) {
  for (size_t dimension = 0; dimension < radial->dimensions; dimension++) {
    const double *coordinates = sites->values + dimension * sites->stride;
    TdLanes sums = {0};
    for (size_t block = 0; !radial->labels[dimension] && block < sites->count; block += TD_BLOCK) {
      TD_UNROLLED for (size_t part = 0; part < TD_PARTS; part++) {
        sums.parts[part] += td_load(coefficients + block, part) * td_load(slopes + block, part) *
                            (point[dimension] - td_load(coordinates + block, part));
      }
    }
    gradient[dimension] = 2 * radial->weights[dimension] * td_lanes_sum(&sums);
  }
}

/* ∂k/∂log length = dk/dr² · -2 weight · gap² */
static void length_gradient(const TdRadial *radial, const TdSites *sites, const TdSymmetric *slopes,
                            const TdSymmetric *coefficients, double *room, double *gradient) {
  size_t size = td_padded(sites->count);
  TdLanes *totals = (TdLanes *)(room + size);
  for (size_t site = 0; site < sites->count; site++) {
    size_t first = td_block_start(site);
    for (size_t part = first / TD_WIDTH; part < size / TD_WIDTH; part++)
      td_store(room, part,
               td_load(slopes->values + site * slopes->stride, part) *
                   td_load(coefficients->values + site * coefficients->stride, part));
    for (size_t dimension = 0; dimension < radial->dimensions; dimension++) {
      const double *coordinates = sites->values + dimension * sites->stride;
      TdLanes sums = totals[dimension];
      for (size_t block = first; block < size; block += TD_BLOCK) {
        TD_UNROLLED for (size_t part = 0; part < TD_PARTS; part++) {
          sums.parts[part] += td_load(room + block, part) * squared_gap(td_load(coordinates + block, part),
                                                                        coordinates[site], radial->labels[dimension]);
        }
      }
      totals[dimension] = sums;
    }
  }
  for (size_t dimension = 0; dimension < radial->dimensions; dimension++)
    gradient[dimension] = -2 * radial->weights[dimension] * td_lanes_sum(&totals[dimension]);
}

const TdRadialKernels TD_TARGETED(td_radial_kernels) = {row, point_gradient, length_gradient};
