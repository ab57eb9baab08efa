/* Principal components, as start values. `data` is [row][column], NaN where missing. */
#pragma once

#include <tidings/plugin/descriptor.h>

/* The first `count` principal loadings of the standardised columns, in the data's units, as columns × count: their
 * product with their transpose approaches the covariance. Where the data have fewer directions, the rest are small
 * but never 0. `square` is columns × columns of zeros, to work in. */
TD_API void td_components(const double *data, size_t rows, size_t columns, size_t count, double *square,
                          double *loadings);
