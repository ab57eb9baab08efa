/* The parts of number text that the cell reader and the printer share. */
#pragma once

#include <tidings/text.h>

typedef unsigned __int128 TdWide;

#define TD_LEAST_POWER (-342)
#define TD_MOST_POWER 324

/* The leading 128 bits of 10^k, rounded down, at [k - TD_LEAST_POWER]. Filled when the library loads. */
extern TdWide td_powers_of_ten[TD_MOST_POWER - TD_LEAST_POWER + 1];

/* floor(log2(10^k)) for |k| <= 1233. */
static inline int td_binary_exponent(int k) {
  return (k * 1741647) >> 19;
}

/* Eight bytes of text, the first of them lowest. */
static inline uint64_t td_load_eight(const char *text) {
  uint64_t bytes;
  memcpy(&bytes, text, sizeof bytes);
  return GUINT64_FROM_LE(bytes);
}

#define TD_EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (unsigned char)(byte))

/* Reads the number that `text` starts with, and returns where it stops, or NULL. `mark` is the decimal mark. */
const char *td_number_scan(const char *text, const char *end, char mark, double *value);
