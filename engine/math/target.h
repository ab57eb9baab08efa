/* One source, compiled for each instruction set and chosen at run time.
 *
 * A file listed in TARGETED defines `TD_TARGETED(name)`. Its header says `TD_DECLARE_TARGETED(Type, name);`, and
 * callers use `TD_BEST(name)`, which points to the version for this processor. */
#pragma once

#include <stddef.h>

#ifndef TD_TARGET
#define TD_TARGET baseline
#endif

#define TD_PASTE(name, target) name##_##target
#define TD_EXPAND_AND_PASTE(name, target) TD_PASTE(name, target)
#define TD_TARGETED(name) TD_EXPAND_AND_PASTE(name, TD_TARGET)

typedef enum { TD_TARGET_BASELINE, TD_TARGET_AVX2, TD_TARGET_AVX512 } TdTarget;

/* The widest set that the processor has, or a narrower one named by TIDINGS_TARGET=baseline or avx2. */
TdTarget td_target(void) __attribute__((const));

#ifdef __x86_64__
#define TD_DECLARE_TARGETED(Type, name) extern Type name##_baseline, name##_avx2, name##_avx512
#define TD_BEST(name)                                                                                                  \
  (td_target() == TD_TARGET_AVX512 ? &name##_avx512 : td_target() == TD_TARGET_AVX2 ? &name##_avx2 : &name##_baseline)
#else
#define TD_DECLARE_TARGETED(Type, name) extern Type name##_baseline
#define TD_BEST(name) (&name##_baseline)
#endif

/* The doubles in a native vector of the set being compiled for, and in the widest of any. */
#if defined(__AVX512F__)
#define TD_WIDTH 8
#elif defined(__AVX2__)
#define TD_WIDTH 4
#else
#define TD_WIDTH 2
#endif
#define TD_WIDEST 8

typedef double TdVector __attribute__((vector_size(TD_WIDTH * sizeof(double)), aligned(sizeof(double)), may_alias));

/* Sanitized builds share one copy instead, as instrumenting every specialised one takes minutes. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) || defined(FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
#define TD_INLINE static inline
#else
#define TD_INLINE static inline __attribute__((always_inline))
#endif
