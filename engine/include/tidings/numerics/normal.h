/* The standard normal distribution: density φ and distribution function Φ. */
#pragma once

#include <tidings/plugin/descriptor.h>

#define TD_LOG_TWO_PI 1.8378770664093454836

TD_API double td_normal_log_density(double z);
TD_API double td_normal_cdf(double z);
/* log Φ(z), accurate in both tails. Unless it is NULL, `slope` gets the derivative φ(z) / Φ(z). */
TD_API double td_normal_log_cdf(double z, double *slope);
/* log E max(z + Z, 0) = log(φ(z) + z Φ(z)), likewise. */
TD_API double td_normal_log_improvement(double z, double *slope);
/* The inverse of Φ, for 0 < probability < 1. */
TD_API double td_normal_quantile(double probability);
