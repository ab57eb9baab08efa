#include "tests/support/test.h"
#include <math.h>

TEST(normal, logarithms_match_long_double) {
  for (int step = -120; step <= 30; step++) {
    double z = step / 4.0;
    long double chance = erfcl(-z / sqrtl(2)) / 2;
    long double density = expl(-(long double)z * z / 2) / sqrtl(2 * acosl(-1));
    double slope = 0;
    CHECK_CLOSE(td_normal_log_cdf(z, &slope), logl(chance), 1e-14);
    CHECK_CLOSE(slope, density / chance, 1e-13);
    CHECK_CLOSE(td_normal_log_improvement(z, &slope), logl(density + z * chance), 1e-13);
    CHECK_CLOSE(slope, chance / (density + z * chance), 1e-12);
  }
}

TEST(normal, far_tail_follows_its_asymptote) {
  double slope = 0;
  CHECK_CLOSE(td_normal_log_improvement(-1e9, &slope), -5e17, 1e-15);
  CHECK_CLOSE(slope, 1e9, 1e-15);
  CHECK_CLOSE(td_normal_log_improvement(-1e3, NULL) - td_normal_log_density(1e3), log(1e-6 - 3e-12), 1e-10);
}

TEST(normal, quantile_inverts_the_distribution) {
  for (int step = -150; step <= 10; step++)
    CHECK_CLOSE(td_normal_quantile(td_normal_cdf(step / 5.0)), step / 5.0, 1e-14);
}
