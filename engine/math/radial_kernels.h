/* The vectorised parts of <tidings/numerics/radial.h>. */
#pragma once

#include "math/target.h"
#include <tidings/numerics/radial.h>

typedef struct {
  /* For the sites from `first`. The point's coordinates are `step` apart. */
  void (*row)(const TdRadial *radial, const TdSites *sites, size_t first, const double *point, size_t step,
              double *values, double *slopes);
  void (*point_gradient)(const TdRadial *radial, const TdSites *sites, const double *point, const double *slopes,
                         const double *coefficients, double *gradient);
  /* `room` is zeroed, and holds a row and then a block for each dimension. */
  void (*length_gradient)(const TdRadial *radial, const TdSites *sites, const TdSymmetric *slopes,
                          const TdSymmetric *coefficients, double *room, double *gradient);
} TdRadialKernels;

TD_DECLARE_TARGETED(const TdRadialKernels, td_radial_kernels);
