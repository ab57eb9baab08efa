/* Elementary functions of many numbers at once, within 1 unit in the last place. `results` may be `values`. */
#pragma once

#include <tidings/plugin/descriptor.h>

TD_API void td_vector_exp(size_t count, const double *values, double *results);
TD_API void td_vector_log(size_t count, const double *values, double *results);
TD_API void td_vector_sin(size_t count, const double *values, double *results);
TD_API void td_vector_cos(size_t count, const double *values, double *results);

/* Put before a plugin's hot function to have its loops compiled for each vector width and chosen at load time. */
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define TD_VECTORIZED                                                                                                  \
  __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default"),                                         \
                 optimize("O3", "no-trapping-math", "no-math-errno")))
#else
#define TD_VECTORIZED
#endif

/* Put before a loop whose turns do not depend on each other, such as one over the lanes of a block. */
#ifdef __clang__
#define TD_INDEPENDENT
#else
#define TD_INDEPENDENT _Pragma("GCC ivdep")
#endif
