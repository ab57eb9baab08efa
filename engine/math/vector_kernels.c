#include "math/vector_kernels.h"

#include <math.h>
#include <sleef.h>

#if TD_WIDTH == 8
#define SLEEF(name) Sleef_##name##d8_u10avx512f
#elif TD_WIDTH == 4
#define SLEEF(name) Sleef_##name##d4_u10avx2
#else
#define SLEEF(name) Sleef_##name##d2_u10
#endif

/* The last few numbers go through the C library, which is quicker for them than a padded vector. */
#define DEFINE(name)                                                                                                   \
  static void vector_##name(size_t count, const double *values, double *results) {                                     \
    size_t index = 0;                                                                                                  \
    for (; index + TD_WIDTH <= count; index += TD_WIDTH)                                                               \
      *(TdVector *)(results + index) = SLEEF(name)(*(const TdVector *)(values + index));                               \
    for (; index < count; index++)                                                                                     \
      results[index] = name(values[index]);                                                                            \
  }

DEFINE(exp)
DEFINE(log)
DEFINE(sin)
DEFINE(cos)

const TdVectorKernels TD_TARGETED(td_vector_kernels) = {vector_exp, vector_log, vector_sin, vector_cos};
