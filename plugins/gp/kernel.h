/* The correlation between two points, over m inputs:
 *
 *   (1 - share) · k(Σ weight[d] · gap[d]²)  +  share / m · Σ k(sharpness · weight[d] · gap[d]²)
 *
 * The second term is a sum of functions of one input each. Only a search uses it; elsewhere the share is 0. */
#pragma once

#include "plugins/dense/dense.h"

typedef struct {
  TdRadial joint;
  double share;
  double sharpness;
} GpKernel;

/* These are as in radial.h. The slopes are those of the first term. `room` holds two padded rows. */
void gp_kernel_row(const GpKernel *kernel, const TdSites *sites, const double *point, double *values, double *slopes,
                   double *room);
void gp_kernel_point_gradient(const GpKernel *kernel, const TdSites *sites, const double *point, const double *slopes,
                              const double *coefficients, double *gradient, double *room);
void gp_kernel_matrix(const GpKernel *kernel, const TdSites *sites, size_t first, TdSymmetric *values,
                      TdSymmetric *slopes);

/* The derivatives of Σ coefficients[i][j] · k[i][j] over i < j, in each log length, and unless the share is 0, in its
 * log odds and in the log of the sharpness. `slopes` is overwritten. */
void gp_kernel_gradient(const GpKernel *kernel, const TdSites *sites, TdSymmetric *slopes,
                        const TdSymmetric *coefficients, double *by_lengths, double *by_share, double *by_sharpness);
