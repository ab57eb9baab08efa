#include "math/target.h"

#include <glib.h>

static TdTarget detect(void) {
#ifdef __x86_64__
  const char *limit = g_getenv("TIDINGS_TARGET");
  if (g_strcmp0(limit, "baseline") == 0 || !__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
    return TD_TARGET_BASELINE;
  if (g_strcmp0(limit, "avx2") == 0 || !__builtin_cpu_supports("avx512dq") || !__builtin_cpu_supports("avx512vl"))
    return TD_TARGET_AVX2;
  return TD_TARGET_AVX512;
#else
  return TD_TARGET_BASELINE;
#endif
}

TdTarget td_target(void) {
  static int known = -1;
  if (g_atomic_int_get(&known) < 0)
    g_atomic_int_set(&known, detect());
  return g_atomic_int_get(&known);
}
