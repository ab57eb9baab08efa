#include "plugins/gp/kernel.h"

/* The term of one input. `radial` points into it. */
typedef struct {
  double weight;
  TdRadial radial;
  TdSites sites;
} Single;

static void single_out(const GpKernel *kernel, const TdSites *sites, size_t input, Single *single) {
  single->weight = kernel->sharpness * kernel->joint.weights[input];
  single->radial = (TdRadial){kernel->joint.kind, 1, &single->weight, kernel->joint.labels + input};
  single->sites = (TdSites){sites->count, sites->stride, sites->values + input * sites->stride};
}

/* target = keep · target + add · source, from `first` to `end`, both the starts of blocks. */
static void blend(double *restrict target, double keep, double add, const double *restrict source, size_t first,
                  size_t end) {
  for (size_t block = first; block < end; block += TD_BLOCK)
    for (size_t lane = 0; lane < TD_BLOCK; lane++)
      target[block + lane] = keep * target[block + lane] + add * source[block + lane];
}

static double single_share(const GpKernel *kernel) {
  return kernel->share / (double)kernel->joint.dimensions;
}

void gp_kernel_row(const GpKernel *kernel, const TdSites *sites, const double *point, double *values, double *slopes,
                   double *room) {
  td_radial_row(&kernel->joint, sites, point, values, slopes);
  for (size_t input = 0; kernel->share > 0 && input < kernel->joint.dimensions; input++) {
    Single single;
    single_out(kernel, sites, input, &single);
    td_radial_row(&single.radial, &single.sites, point + input, room, NULL);
    blend(values, input ? 1 : 1 - kernel->share, single_share(kernel), room, 0, td_padded(sites->count));
  }
}

void gp_kernel_point_gradient(const GpKernel *kernel, const TdSites *sites, const double *point, const double *slopes,
                              const double *coefficients, double *gradient, double *room) {
  td_radial_point_gradient(&kernel->joint, sites, point, slopes, coefficients, gradient);
  for (size_t input = 0; kernel->share > 0 && input < kernel->joint.dimensions; input++) {
    Single single;
    single_out(kernel, sites, input, &single);
    double *single_slopes = room + td_padded(sites->count);
    double slope = 0;
    td_radial_row(&single.radial, &single.sites, point + input, room, single_slopes);
    td_radial_point_gradient(&single.radial, &single.sites, point + input, single_slopes, coefficients, &slope);
    gradient[input] = (1 - kernel->share) * gradient[input] + single_share(kernel) * slope;
  }
}

void gp_kernel_matrix(const GpKernel *kernel, const TdSites *sites, size_t first, TdSymmetric *values,
                      TdSymmetric *slopes) {
  td_radial_matrix(&kernel->joint, sites, first, values, slopes);
  TdSymmetric part = {0};
  for (size_t input = 0; kernel->share > 0 && input < kernel->joint.dimensions; input++) {
    Single single;
    single_out(kernel, sites, input, &single);
    td_radial_matrix(&single.radial, &single.sites, first, &part, NULL);
    for (size_t site = 0; site < sites->count; site++)
      blend(values->values + site * values->stride, input ? 1 : 1 - kernel->share, single_share(kernel),
            part.values + site * part.stride, MAX(first, td_block_start(site)), td_padded(sites->count));
  }
  td_symmetric_clear(&part);
}

/* Σ left[i][j] · right[i][j] over i < j. Overwrites `left` on and below the diagonal. */
static double sum_products(TdSymmetric *left, const TdSymmetric *right) {
  double sum = 0;
  for (size_t row = 0; row < left->size; row++) {
    size_t first = td_block_start(row);
    double *values = left->values + row * left->stride;
    memset(values + first, 0, (row + 1 - first) * sizeof(double));
    sum += td_padded_dot(left->size - first, values + first, right->values + row * right->stride + first);
  }
  return sum;
}

void gp_kernel_gradient(const GpKernel *kernel, const TdSites *sites, TdSymmetric *slopes,
                        const TdSymmetric *coefficients, double *by_lengths, double *by_share, double *by_sharpness) {
  td_radial_length_gradient(&kernel->joint, sites, slopes, coefficients, by_lengths);
  if (kernel->share == 0)
    return;
  TdSymmetric part = {0};
  td_radial_matrix(&kernel->joint, sites, 0, &part, NULL);
  *by_share = -kernel->share * sum_products(&part, coefficients);
  *by_sharpness = 0;
  for (size_t input = 0; input < kernel->joint.dimensions; input++) {
    Single single;
    single_out(kernel, sites, input, &single);
    double by_length = 0;
    td_radial_matrix(&single.radial, &single.sites, 0, &part, slopes);
    td_radial_length_gradient(&single.radial, &single.sites, slopes, coefficients, &by_length);
    by_lengths[input] = (1 - kernel->share) * by_lengths[input] + single_share(kernel) * by_length;
    *by_sharpness -= 0.5 * single_share(kernel) * by_length;
    *by_share += single_share(kernel) * sum_products(&part, coefficients);
  }
  *by_share *= 1 - kernel->share;
  td_symmetric_clear(&part);
}
