/* Correlations that fall with distance: k(r²), where r² = Σ weight[d] · (a[d] - b[d])² and k(0) = 1.
 * Values under 1e-39 are 0. Arrays are padded, and the bits are portable, as in cholesky.h. */
#pragma once

#include <tidings/numerics/cholesky.h>

typedef enum { TD_RADIAL_MATERN52, TD_RADIAL_MATERN32, TD_RADIAL_SQUARED_EXPONENTIAL } TdRadialKind;

typedef struct {
  TdRadialKind kind;
  size_t dimensions;
  const double *weights; /* 1 / length² */
  const bool *labels;    /* In these dimensions any two different values are 1 apart. */
} TdRadial;

/* Points, held by dimension. Starts zeroed. */
typedef struct {
  size_t count;
  size_t stride;
  double *values; /* [dimension * stride + site] */
} TdSites;

/* Takes `count` of points[row][dimension]: those in `rows`, or the first ones if that is NULL. */
TD_API void td_sites_set(TdSites *sites, size_t dimensions, size_t count, const double *points, const size_t *rows);
TD_API void td_sites_clear(TdSites *sites);

/* k between a point and each site, and unless `slopes` is NULL, dk/dr². */
TD_API void td_radial_row(const TdRadial *radial, const TdSites *sites, const double *point, double *values,
                          double *slopes);
/* Writes the derivatives in the point of Σ coefficients[site] · k, given the row's slopes. */
TD_API void td_radial_point_gradient(const TdRadial *radial, const TdSites *sites, const double *point,
                                     const double *slopes, const double *coefficients, double *gradient);

/* The same between the sites, for the columns from `first`, the start of a block. Resizes the matrices. */
TD_API void td_radial_matrix(const TdRadial *radial, const TdSites *sites, size_t first, TdSymmetric *values,
                             TdSymmetric *slopes);
/* Writes the derivatives in each log length of Σ coefficients[i][j] · k[i][j] over i < j. */
TD_API void td_radial_length_gradient(const TdRadial *radial, const TdSites *sites, const TdSymmetric *slopes,
                                      const TdSymmetric *coefficients, double *gradient);
