/* The table of powers of ten, from exact long arithmetic. It takes a few microseconds. */
#include "io/number.h"

/* Enough 32-bit limbs, lowest first, for 2^128 * 5^342. */
#define LIMBS 30

TdWide td_powers_of_ten[TD_MOST_POWER - TD_LEAST_POWER + 1];

/* `top` is the highest limb that is not zero, and is at least 4. */
static TdWide leading_bits(const uint32_t *limbs, int top) {
  TdWide bits = 0;
  for (int limb = top; limb > top - 4; limb--)
    bits = bits << 32 | limbs[limb];
  int spare = __builtin_clz(limbs[top]);
  return bits << spare | (uint64_t)limbs[top - 4] >> (32 - spare);
}

/* 10^k and 5^k have the same leading bits. */
static void fill_positive(void) {
  uint32_t limbs[LIMBS] = {[4] = 1};
  int top = 4;
  for (int k = 0; k <= TD_MOST_POWER; k++) {
    td_powers_of_ten[k - TD_LEAST_POWER] = leading_bits(limbs, top);
    uint64_t carry = 0;
    for (int limb = 4; limb <= top; limb++, carry >>= 32) {
      carry += 5 * (uint64_t)limbs[limb];
      limbs[limb] = (uint32_t)carry;
    }
    if (carry)
      limbs[++top] = (uint32_t)carry;
  }
}

/* floor(floor(x / 5) / 5) = floor(x / 25), so repeated division loses nothing. */
static void fill_negative(void) {
  uint32_t limbs[LIMBS] = {[LIMBS - 1] = UINT32_C(1) << 31};
  int top = LIMBS - 1;
  for (int k = -1; k >= TD_LEAST_POWER; k--) {
    uint64_t rest = 0;
    for (int limb = top; limb >= 0; limb--) {
      rest = rest << 32 | limbs[limb];
      limbs[limb] = (uint32_t)(rest / 5);
      rest %= 5;
    }
    top -= !limbs[top];
    td_powers_of_ten[k - TD_LEAST_POWER] = leading_bits(limbs, top);
  }
}

__attribute__((constructor)) static void fill_powers(void) {
  fill_positive();
  fill_negative();
}
