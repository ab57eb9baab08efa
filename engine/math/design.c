/* Sobol points with Owen's scrambling, done by hashing (Burley, 2020).
 * Fractions are held with their bits reversed, so that the first digit is bit 0. */
#include <tidings/numerics.h>

#define BITS 32

/* A primitive polynomial's degree and inner coefficients, and the first direction numbers (Joe and Kuo, 2008). */
typedef struct {
  unsigned degree, coefficients;
  uint32_t first[6];
} Generator;

static const Generator generators[] = {
    {0, 0, {0}},
    {1, 0, {1}},
    {2, 1, {1, 3}},
    {3, 1, {1, 3, 1}},
    {3, 2, {1, 1, 1}},
    {4, 1, {1, 1, 3, 3}},
    {4, 4, {1, 3, 5, 13}},
    {5, 2, {1, 1, 5, 5, 17}},
    {5, 4, {1, 1, 5, 5, 5}},
    {5, 7, {1, 1, 7, 11, 19}},
    {5, 11, {1, 1, 5, 1, 1}},
    {5, 13, {1, 1, 1, 3, 11}},
    {5, 14, {1, 3, 5, 5, 31}},
    {6, 1, {1, 3, 3, 9, 7, 49}},
    {6, 13, {1, 1, 1, 15, 21, 21}},
    {6, 16, {1, 3, 1, 13, 27, 49}},
    {6, 19, {1, 1, 1, 15, 7, 5}},
    {6, 22, {1, 3, 1, 15, 13, 25}},
    {6, 25, {1, 1, 5, 5, 19, 61}},
};
#define GENERATOR_COUNT (sizeof generators / sizeof *generators)

static uint32_t reverse(uint32_t bits) {
  bits = (bits & 0x55555555) << 1 | (bits >> 1 & 0x55555555);
  bits = (bits & 0x33333333) << 2 | (bits >> 2 & 0x33333333);
  bits = (bits & 0x0f0f0f0f) << 4 | (bits >> 4 & 0x0f0f0f0f);
  return __builtin_bswap32(bits);
}

/* Flips each digit by a hash of the key and the digits before it: sums and products only carry upwards. */
static uint32_t scramble(uint32_t digits, uint64_t key) {
  digits ^= digits * 0x3d20adea;
  digits += (uint32_t)key;
  digits *= (uint32_t)(key >> 32) | 1;
  digits ^= digits * 0x05526c56;
  return digits ^ digits * 0x53a22864;
}

static void make_directions(const Generator *generator, uint32_t directions[BITS]) {
  unsigned degree = generator->degree;
  for (unsigned bit = 0; bit < BITS; bit++) {
    if (bit < degree || !degree) {
      directions[bit] = reverse((degree ? generator->first[bit] : 1) << (BITS - 1 - bit));
      continue;
    }
    directions[bit] = directions[bit - degree] ^ directions[bit - degree] << degree;
    for (unsigned back = 1; back < degree; back++)
      if (generator->coefficients >> (degree - 1 - back) & 1)
        directions[bit] ^= directions[bit - back];
  }
}

/* Past the table the generators are used again, each round with the points in another order. */
void td_random_design(TdRandom random, size_t dimensions, size_t first, size_t count, double *points) {
  uint64_t order = 0;
  for (size_t dimension = 0; dimension < dimensions; dimension++) {
    if (dimension && dimension % GENERATOR_COUNT == 0)
      order = td_random_bits(&random);
    uint64_t key = td_random_bits(&random);
    uint32_t directions[BITS];
    make_directions(&generators[dimension % GENERATOR_COUNT], directions);
    uint32_t digits = 0;
    uint32_t previous = 0;
    for (size_t point = 0; point < count; point++) {
      uint32_t index = (uint32_t)(first + point);
      if (order)
        index = reverse(scramble(reverse(index), order));
      for (uint32_t changed = index ^ previous; changed; changed &= changed - 1)
        digits ^= directions[__builtin_ctz(changed)];
      previous = index;
      points[point * dimensions + dimension] = (reverse(scramble(digits, key)) + 0.5) * 0x1p-32;
    }
  }
}
