/* The shortest decimal that reads back as a double, by Giulietti's Schubfach method. */
#include "io/number.h"

#include <math.h>

#define DIGITS 17
#define MOST_EXACT_POWER 55 /* 5^55 fits 128 bits. */

typedef struct {
  uint64_t digits;
  int exponent;
} Decimal;

/* The top word of the product, made odd if anything was dropped, so that comparisons with even numbers are exact. */
static inline uint64_t scale(TdWide power, uint64_t factor) {
  TdWide product = (power >> 64) * factor + ((TdWide)(uint64_t)power * factor >> 64);
  return (uint64_t)(product >> 64) | ((uint64_t)product > 1);
}

/* The reals that round to the double form an interval, here in quarters of 10^k, where k makes it from 1 to 10 units
 * wide. So it holds at most one multiple of 10 units, which is then the answer; else the nearest whole unit in it is.
 */
static inline Decimal shortest(uint64_t bits) {
  uint64_t fraction = bits & ((UINT64_C(1) << 52) - 1);
  int biased = (int)(bits >> 52 & 0x7FF);
  uint64_t significand = biased ? fraction | UINT64_C(1) << 52 : fraction;
  int exponent = MAX(biased, 1) - 1075;
  bool narrow_below = !fraction && biased > 1;
  int k = (exponent * 1262611 - (narrow_below ? 524031 : 0)) >> 22;
  int shift = exponent + td_binary_exponent(-k) + 1;
  TdWide power = td_powers_of_ten[-k - TD_LEAST_POWER] + ((unsigned)-k > MOST_EXACT_POWER);
  uint64_t open = significand & 1;
  uint64_t low = scale(power, (4 * significand - 2 + narrow_below) << shift) + open;
  uint64_t middle = scale(power, 4 * significand << shift);
  uint64_t high = scale(power, (4 * significand + 2) << shift) - open;

  uint64_t units = middle / 4;
  uint64_t tens = units / 10;
  bool ten_below = low <= 40 * tens;
  bool ten_above = 40 * tens + 40 <= high;
  bool unit_below = low <= 4 * units;
  bool unit_above = 4 * units + 4 <= high;
  bool nearer_above = middle + (units & 1) > 4 * units + 2;
  uint64_t by_units = units + (unit_above & (!unit_below | nearer_above));
  uint64_t use_tens = -(uint64_t)(ten_below != ten_above); /* A mask, as a branch here is a coin toss. */
  return (Decimal){(10 * (tens + ten_above) & use_tens) | (by_units & ~use_tens), k};
}

/* Eight digits, one a byte with the first lowest, by halving every group at once. */
static inline uint64_t spread_digits(uint64_t number) {
  uint64_t fours = number / 10000 | (number % 10000) << 32;
  uint64_t hundreds = (fours * 10486 >> 20) & 0x0000007F0000007F;
  uint64_t pairs = hundreds | (fours - 100 * hundreds) << 16;
  uint64_t tens = (pairs * 103 >> 10) & 0x000F000F000F000F;
  return tens | (pairs - 10 * tens) << 8;
}

static inline void store_digits(char *text, uint64_t digits) {
  uint64_t bytes = GUINT64_TO_LE(digits + TD_EACH_BYTE('0'));
  memcpy(text, &bytes, sizeof bytes);
}

static inline void store_sixteen(char *text, TdWide digits) {
  store_digits(text, (uint64_t)digits);
  store_digits(text + 8, (uint64_t)(digits >> 64));
}

static char *write_exponent(char *text, int exponent) {
  *text++ = 'e';
  if (exponent < 0)
    *text++ = '-';
  int size = ABS(exponent);
  if (size >= 100)
    *text++ = (char)('0' + size / 100);
  if (size >= 10)
    *text++ = (char)('0' + size / 10 % 10);
  *text++ = (char)('0' + size % 10);
  return text;
}

/* Plain from 0.0001 up to 1e16. Whole words are stored, and the end is then set after the last digit that counts. */
static inline char *write_decimal(char *text, Decimal decimal) {
  const uint64_t first_place = UINT64_C(10000000000000000);
  while (decimal.digits < first_place / 10) {
    decimal.digits *= 10;
    decimal.exponent--;
  }
  bool is_short = decimal.digits < first_place;
  uint64_t digits = decimal.digits * (1 + 9 * is_short);
  int exponent = decimal.exponent - is_short + DIGITS - 1;
  char first = (char)('0' + digits / first_place);
  uint64_t middle = spread_digits(digits / 100000000 % 100000000);
  uint64_t last = spread_digits(digits % 100000000);
  TdWide rest = (TdWide)last << 64 | middle;
  int count = last ? 16 - __builtin_clzll(last) / 8 : middle ? 8 - __builtin_clzll(middle) / 8 : 0;
  if (exponent < 0 && exponent >= -4) {
    store_digits(text, 0);
    text[1] = '.';
    text += 1 - exponent;
    *text++ = first;
    store_sixteen(text, rest);
    return text + count;
  }
  bool plain = exponent >= 0 && exponent < 16;
  int whole = plain ? exponent : 0;
  *text++ = first;
  store_sixteen(text, rest);
  text += whole;
  if (count > whole) {
    *text++ = '.';
    store_sixteen(text, rest >> 8 * whole);
    text += count - whole;
  }
  return plain ? text : write_exponent(text, exponent);
}

size_t td_number_format(double value, char text[TD_TEXT_SIZE]) {
  if (!isfinite(value))
    return g_strlcpy(text, isnan(value) ? "nan" : value < 0 ? "-inf" : "inf", TD_TEXT_SIZE);
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  char *end = text;
  *end = '-';
  end += value < 0;
  if (value == 0)
    *end++ = '0';
  else
    end = write_decimal(end, shortest(bits));
  *end = '\0';
  return end - text;
}
