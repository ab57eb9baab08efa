/* Summaries of numbers, which skip NaN. */
#pragma once

#include <tidings/experiment.h>

/* Of every `stride`th number. */
TdSpread td_spread_of(size_t count, const double *numbers, size_t stride);

/* It reorders the numbers. NaN if there are none. */
double td_median(size_t count, double *numbers);

/* Gives each column a mean of 0 and an sd of 1, or makes it 0 if it does not vary. */
void td_standardise(size_t rows, size_t columns, double *values);
