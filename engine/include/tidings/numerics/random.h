/* Random numbers. A stream follows from (seed, trial, purpose) alone, so resuming needs no generator state. */
#pragma once

#include <tidings/plugin/descriptor.h>

typedef struct {
  uint64_t state;
} TdRandom;

/* `purpose` is any text that tells this use from the others, such as "fit starts". */
TD_API TdRandom td_random_stream(uint64_t seed, uint64_t trial, const char *purpose);

TD_API uint64_t td_random_bits(TdRandom *random);
/* Strictly between 0 and 1. */
TD_API double td_random_uniform(TdRandom *random);
/* From 0 to count - 1. */
TD_API size_t td_random_below(TdRandom *random, size_t count);
TD_API double td_random_normal(TdRandom *random);

/* Points `first` to `first + count - 1` of a scrambled Sobol sequence, as points[point][dimension], strictly inside the
 * unit cube. The stream picks the scrambling and is not advanced, so later calls continue the same sequence. */
TD_API void td_random_design(TdRandom random, size_t dimensions, size_t first, size_t count, double *points);
