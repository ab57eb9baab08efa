#include "tests/support/test.h"
#include <math.h>

static uint64_t first_bits(uint64_t seed, uint64_t trial, const char *purpose) {
  TdRandom random = td_random_stream(seed, trial, purpose);
  return td_random_bits(&random);
}

TEST(random, streams_follow_from_their_names) {
  CHECK(first_bits(1, 2, "a") == first_bits(1, 2, "a"));
  CHECK(first_bits(1, 2, "a") != first_bits(2, 1, "a"));
  CHECK(first_bits(1, 2, "ab") != first_bits(1, 2, "ba"));
  CHECK(first_bits(1, 2, "a") != first_bits(1, 3, "`"));
}

TEST(random, normals_have_their_moments) {
  enum { COUNT = 40000 };
  TdRandom random = td_random_stream(1, 0, "test");
  double moments[5] = {0};
  for (int draw = 0; draw < COUNT; draw++) {
    double z = td_random_normal(&random);
    for (int power = 1; power < 5; power++)
      moments[power] += pow(z, power) / COUNT;
  }
  CHECK_CLOSE(moments[1], 0, 0.02);
  CHECK_CLOSE(moments[2], 1, 0.03);
  CHECK_CLOSE(moments[4], 3, 0.07);
}

TEST(random, design_is_stratified_and_continues) {
  enum { COUNT = 256, DIMENSIONS = 45 };
  static double points[COUNT][DIMENSIONS];
  TdRandom random = td_random_stream(3, 0, "test");
  td_random_design(random, DIMENSIONS, 0, 100, points[0]);
  td_random_design(random, DIMENSIONS, 100, COUNT - 100, points[100]);
  double squares = 0;
  for (size_t dimension = 0; dimension < DIMENSIONS; dimension++) {
    bool taken[COUNT] = {0};
    for (size_t point = 0; point < COUNT; point++)
      taken[(size_t)(points[point][dimension] * COUNT)] = true;
    CHECK(!memchr(taken, false, COUNT));
    for (size_t other = 0; other < dimension; other++) {
      double correlation = 0;
      for (size_t point = 0; point < COUNT; point++)
        correlation += 12 * (points[point][dimension] - 0.5) * (points[point][other] - 0.5) / COUNT;
      CHECK(fabs(correlation) < 0.5);
      squares += correlation * correlation;
    }
  }
  /* Independent points would give each pair a mean square of 1 / COUNT. */
  CHECK(squares / (DIMENSIONS * (DIMENSIONS - 1) / 2.0) < 1.0 / COUNT);
}
