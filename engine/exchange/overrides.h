/* What parameter files and JSON results share. */
#pragma once

#include <tidings/overrides.h>

/* The member "constants", if any were set or are statistics of the data, and the member "params". `overrides` may be
 * NULL. */
void td_overrides_write_members(const TdOverrides *overrides, const TdInference *inference, TdWriter *writer);

/* An object that gives each parameter its part of `values`. */
void td_parameters_write_json(const TdInference *inference, const double *values, TdWriter *writer);
