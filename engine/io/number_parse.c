/* Decimal text to the nearest double. Two quick methods settle nearly every number, and GLib does the rest. */
#include "io/number.h"

#include <math.h>

#define MOST_DIGITS 19 /* These always fit 64 bits. */
#define MOST_EXACT_POWER 22

static inline bool is_digit(char c) {
  return (unsigned char)(c - '0') < 10;
}

/* Appends digits to `*digits`, which wraps if there are too many. */
static inline const char *scan_digits(const char *text, const char *end, uint64_t *digits) {
  for (; text < end && is_digit(*text); text++)
    *digits = 10 * *digits + (uint64_t)(*text - '0');
  return text;
}

/* The same, up to eight at a time with no branch on each: neighbouring digits merge into pairs, fours and eights. */
static inline const char *scan_many_digits(const char *text, const char *end, uint64_t *digits) {
  static const uint32_t scales[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
  while (end - text >= 8) {
    uint64_t bytes = td_load_eight(text) ^ TD_EACH_BYTE('0');
    uint64_t others = ((bytes + TD_EACH_BYTE(0x76)) | bytes) & TD_EACH_BYTE(0x80);
    int count = others ? __builtin_ctzll(others) / 8 : 8;
    bytes = bytes << (32 - 4 * count) << (32 - 4 * count);
    bytes = (bytes * 10 + (bytes >> 8)) & 0x00FF00FF00FF00FF;
    bytes = (bytes * 100 + (bytes >> 16)) & 0x0000FFFF0000FFFF;
    *digits = *digits * scales[count] + (uint32_t)(bytes * 10000 + (bytes >> 32));
    if (others)
      return text + count;
    text += 8;
  }
  return scan_digits(text, end, digits);
}

/* Leaves an `e` with no digits after it unread. */
static const char *scan_exponent(const char *text, const char *end, int64_t *exponent) {
  const char *at = text + 1;
  bool negative = at < end && *at == '-';
  at += at < end && (*at == '-' || *at == '+');
  if (at == end || !is_digit(*at))
    return text;
  int64_t size = 0;
  for (; at < end && is_digit(*at); at++)
    size = MIN(10 * size + (*at - '0'), INT32_MAX);
  *exponent += negative ? -size : size;
  return at;
}

/* digits * 10^exponent, if that can be rounded with certainty.
 * Clinger: when both factors are exact doubles, one operation rounds correctly.
 * Eisel and Lemire: otherwise the top word of a product with the power's leading bits is low by less than 2, which
 * matters only beside a half-way point. */
static inline bool convert_quickly(uint64_t digits, int64_t exponent, double *value) {
  static const double exact[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
  if (digits < UINT64_C(1) << 40 && exponent >= -MOST_EXACT_POWER && exponent <= 0) {
    *value = (double)(int64_t)digits / exact[-exponent];
    return true;
  }
  if (!digits || exponent < TD_LEAST_POWER || exponent > TD_MOST_POWER)
    return false;
  int spare = __builtin_clzll(digits);
  uint64_t power = (uint64_t)(td_powers_of_ten[exponent - TD_LEAST_POWER] >> 64);
  uint64_t product = (uint64_t)((TdWide)(digits << spare) * power >> 64);
  int dropped = 10 + (int)(product >> 63);
  uint64_t half = UINT64_C(1) << (dropped - 1);
  int biased = td_binary_exponent((int)exponent) - spare + dropped + 1076;
  if ((product & (2 * half - 1)) - (half - 1) <= 1 || biased < 1 || biased > 2045)
    return false;
  uint64_t bits = ((uint64_t)(biased - 1) << 52) + (((product >> (dropped - 1)) + 1) >> 1);
  memcpy(value, &bits, sizeof bits);
  return true;
}

G_GNUC_NO_INLINE static bool convert_slowly(const char *text, const char *end, double *value) {
  g_autofree char *copy = g_strndup(text, end - text);
  *value = g_ascii_strtod(g_strdelimit(copy, ",", '.'), NULL);
  return isfinite(*value);
}

static size_t count_leading_zeros(const char *text, const char *end, char mark) {
  size_t zeros = 0;
  for (; text < end && (*text == '0' || *text == mark); text++)
    zeros += *text == '0';
  return zeros;
}

const char *td_number_scan(const char *text, const char *end, char mark, double *value) {
  if (text == end)
    return NULL;
  bool negative = *text == '-';
  const char *start = text + (negative | (*text == '+'));
  uint64_t digits = 0;
  const char *at = scan_digits(start, end, &digits);
  size_t count = at - start;
  int64_t exponent = 0;
  if (at < end && *at == mark) {
    const char *fraction = at + 1;
    at = scan_many_digits(fraction, end, &digits);
    exponent = fraction - at;
    count += at - fraction;
  }
  if (!count)
    return NULL;
  if (count > MOST_DIGITS)
    count -= count_leading_zeros(start, at, mark);
  if (at < end && (*at | 0x20) == 'e')
    at = scan_exponent(at, end, &exponent);
  double size;
  if ((count > MOST_DIGITS || !convert_quickly(digits, exponent, &size)) && !convert_slowly(start, at, &size))
    return NULL;
  static const double signs[] = {1, -1};
  *value = size * signs[negative];
  return at;
}

bool td_number_parse(const char *text, size_t length, double *value) {
  return length > 0 && td_number_scan(text, text + length, '.', value) == text + length;
}
