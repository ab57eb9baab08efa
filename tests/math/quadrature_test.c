#include "math/quadrature.h"
#include "tests/support/test.h"

#include <math.h>

TEST(quadrature, normal_points_have_the_normal_moments) {
  const size_t sizes[][3] = {{1, 3, 64}, {1, 7, 64}, {1, 64, 64}, {2, 5, 81}, {4, 5, 81}, {9, 5, 81}};
  for (size_t index = 0; index < G_N_ELEMENTS(sizes); index++) {
    TdNormalPoints rule = td_normal_points_new(sizes[index][0], sizes[index][1], sizes[index][2]);
    for (int power = 0; power <= (rule.dimensions > 4 ? 3 : 5); power++) {
      double moment = 0;
      for (size_t point = 0; point < rule.count; point++)
        moment += rule.weights[point] * pow(rule.points[(point + 1) * rule.dimensions - 1], power);
      CHECK_CLOSE(moment, power % 2 ? 0 : power == 4 ? 3 : 1, 1e-13);
    }
    td_normal_points_clear(&rule);
  }
}

/* A location, a scale and degrees of freedom, which are infinite for a normal density. */
static bool bell(void *user, size_t count, const double *points, double *logs, GError **error G_GNUC_UNUSED) {
  const double *shape = user;
  double df = shape[2];
  for (size_t index = 0; index < count; index++) {
    double square = pow((points[index] - shape[0]) / shape[1], 2);
    logs[index] = isinf(df)
                      ? -(square + log(2 * M_PI)) / 2
                      : lgamma((df + 1) / 2) - lgamma(df / 2) - log(M_PI * df) / 2 - (df + 1) / 2 * log1p(square / df);
    logs[index] -= log(shape[1]);
  }
  return true;
}

TEST(quadrature, a_grid_finds_a_density_of_any_place_width_and_tail) {
  const double places[] = {0, 0.7, -30, 1e4};
  const double scales[] = {1e-4, 0.3, 1, 1.7, 5, 1e3};
  const double dfs[] = {INFINITY, 5, 1.5};
  g_autofree TdGrid *grid = g_new(TdGrid, 1);
  for (size_t index = 0; index < (size_t)4 * 6 * 3; index++) {
    double shape[] = {places[index % 4], scales[index / 4 % 6], dfs[index / 24]};
    REQUIRE(td_grid_fit(grid, &(TdGridTask){bell, shape, TD_SUPPORT_REAL, 0, 1, 1e-11}, NULL), NULL);
    CHECK_CLOSE(grid->log_total, 0, 1e-7);
    CHECK(grid->complete == (shape[2] > 2));
    if (!grid->complete)
      continue;
    CHECK_CLOSE((grid->mean - shape[0]) / shape[1], 0, 1e-7);
    CHECK_CLOSE(grid->variance / (shape[1] * shape[1]), 1 / (1 - 2 / shape[2]), 1e-7);
  }
}

static bool peak(void *place, size_t count, const double *points, double *logs, GError **error G_GNUC_UNUSED) {
  for (size_t index = 0; index < count; index++)
    logs[index] = -fabs(points[index] - *(double *)place) - M_LN2;
  return true;
}

TEST(quadrature, a_kink_leaves_enough_points_for_the_tails) {
  double places[] = {0.1, 0.77, -3};
  g_autofree TdGrid *grid = g_new(TdGrid, 1);
  for (size_t index = 0; index < G_N_ELEMENTS(places); index++) {
    REQUIRE(td_grid_fit(grid, &(TdGridTask){peak, &places[index], TD_SUPPORT_REAL, 0, 1, 1e-11}, NULL), NULL);
    CHECK(grid->complete);
    CHECK_CLOSE(grid->log_total, 0, 1e-4);
    CHECK_CLOSE(grid->variance, 2, 1e-4);
  }
}

static bool poisson(void *rate, size_t count, const double *points, double *logs, GError **error G_GNUC_UNUSED) {
  for (size_t index = 0; index < count; index++)
    logs[index] = points[index] * log(*(double *)rate) - *(double *)rate - lgamma(points[index] + 1);
  return true;
}

TEST(quadrature, counts_are_summed_or_if_large_integrated) {
  double rates[] = {0.01, 7, 900, 1e5};
  g_autofree TdGrid *grid = g_new(TdGrid, 1);
  for (size_t index = 0; index < G_N_ELEMENTS(rates); index++) {
    REQUIRE(td_grid_fit(grid, &(TdGridTask){poisson, &rates[index], TD_SUPPORT_COUNT, 0, 1, 1e-11}, NULL), NULL);
    CHECK_CLOSE(grid->mean, rates[index], index < 3 ? 1e-11 : 1e-5);
    CHECK_CLOSE(grid->variance, rates[index], index < 3 ? 1e-11 : 1e-3);
  }
}
