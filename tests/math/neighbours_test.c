#include "tests/support/test.h"

#include <math.h>

static size_t scan(size_t count, size_t dimensions, const double *points, const bool *visited, const double *from,
                   double *distance) {
  size_t best = 0;
  double least = INFINITY;
  for (size_t index = 0; index < count; index++) {
    double square = 0;
    for (size_t axis = 0; axis < dimensions; axis++)
      square += pow(points[index * dimensions + axis] - from[axis], 2);
    if (!visited[index] && square < least) {
      least = square;
      best = index;
    }
  }
  *distance = sqrt(least);
  return best;
}

/* With `levels`, the points lie on a grid, so there are many ties and repeats. */
static void check_against_scans(GRand *random, size_t count, size_t dimensions, int levels) {
  g_autofree double *points = g_new(double, (count + 1) * dimensions);
  for (size_t cell = 0; cell < (count + 1) * dimensions; cell++)
    points[cell] = levels ? g_rand_int_range(random, 0, levels) : g_rand_double(random);
  g_autofree size_t *order = g_new(size_t, count);
  g_autofree double *hops = g_new(double, count);
  g_autofree bool *visited = g_new0(bool, count);
  TdNeighbours *neighbours = td_neighbours_new(count, dimensions, points);
  td_neighbours_chain(neighbours, order, hops);
  double distance;
  const double *other = points + count * dimensions;
  size_t nearest[3];
  double distances[3];
  CHECK(td_neighbours_nearest(neighbours, other, 3, nearest, distances) == MIN(count, 3));
  for (size_t rank = 0; rank < MIN(count, 3); rank++) {
    CHECK(nearest[rank] == scan(count, dimensions, points, visited, other, &distance));
    CHECK_CLOSE(distances[rank], distance, 1e-14);
    visited[nearest[rank]] = true;
  }
  memset(visited, 0, count * sizeof *visited);
  td_neighbours_free(neighbours);
  for (size_t step = 0, at = 0; step < count; step++) {
    at = scan(count, dimensions, points, visited, points + at * dimensions, &distance);
    visited[at] = true;
    if (!CHECK(order[step] == at) || !CHECK_CLOSE(hops[step], distance, 1e-14))
      return;
  }
}

TEST(neighbours, agree_with_exhaustive_search) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  static const size_t counts[] = {1, 2, 16, 17, 100, 700};
  for (size_t index = 0; index < G_N_ELEMENTS(counts); index++)
    for (size_t dimensions = 1; dimensions <= 7; dimensions += 2)
      for (int levels = 0; levels < 5; levels++)
        check_against_scans(random, counts[index], dimensions, levels);
}
