#include "math/radial_kernels.h"

#include <glib.h>

#define KERNELS TD_BEST(td_radial_kernels)

void td_sites_clear(TdSites *sites) {
  g_aligned_free(sites->values);
  *sites = (TdSites){0};
}

void td_sites_set(TdSites *sites, size_t dimensions, size_t count, const double *points, const size_t *rows) {
  td_sites_clear(sites);
  *sites = (TdSites){count, td_stride(count), td_blocks_new(dimensions * td_stride(count))};
  for (size_t site = 0; site < count; site++)
    for (size_t dimension = 0; dimension < dimensions; dimension++)
      sites->values[dimension * sites->stride + site] = points[(rows ? rows[site] : site) * dimensions + dimension];
}

void td_radial_row(const TdRadial *radial, const TdSites *sites, const double *point, double *values, double *slopes) {
  KERNELS->row(radial, sites, 0, point, 1, values, slopes);
}

void td_radial_point_gradient(const TdRadial *radial, const TdSites *sites, const double *point, const double *slopes,
                              const double *coefficients, double *gradient) {
  KERNELS->point_gradient(radial, sites, point, slopes, coefficients, gradient);
}

void td_radial_matrix(const TdRadial *radial, const TdSites *sites, size_t first, TdSymmetric *values,
                      TdSymmetric *slopes) {
  td_symmetric_resize(values, sites->count);
  if (slopes)
    td_symmetric_resize(slopes, sites->count);
  for (size_t site = 0; site < sites->count; site++) {
    size_t block = td_block_start(site);
    double *row_slopes = slopes ? slopes->values + site * slopes->stride : NULL;
    KERNELS->row(radial, sites, MAX(first, block), sites->values + site, sites->stride,
                 values->values + site * values->stride, row_slopes);
    /* So that whole blocks can be summed, and still count each pair once. */
    for (size_t column = block; row_slopes && column < site; column++)
      row_slopes[column] = 0;
  }
}

void td_radial_length_gradient(const TdRadial *radial, const TdSites *sites, const TdSymmetric *slopes,
                               const TdSymmetric *coefficients, double *gradient) {
  double *room = td_blocks_new(td_padded(sites->count) + radial->dimensions * TD_BLOCK);
  KERNELS->length_gradient(radial, sites, slopes, coefficients, room, gradient);
  g_aligned_free(room);
}
