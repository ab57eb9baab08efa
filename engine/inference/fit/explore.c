/* Long moves on the surface, for starts from which no gradient leads to the maximum. */
#include "inference/fit/surface.h"

#include <math.h>

/* A plateau is searched in steps of this, in logarithms, up to this many, until the evidence has fallen this far. */
#define PLATEAU_STEP 1.5
#define PLATEAU_STEPS 32
#define PLATEAU_FALL 4
/* A part of the model counts again once it costs the evidence this much. */
#define REVIVED 0.5
#define MOST_PAIRED 6
/* Above any rounding error. */
#define LEAST_CHANGE 1e-7

/* Moves the coordinates with one bound together, but for one parameter's, as far as that helps. */
static void scale_together(TdSurface *surface, const double *start, double start_height, size_t spared, double sign) {
  g_autofree double *moved = g_new(double, surface->size);
  double best = start_height;
  double distance = 0;
  bool growing = true;
  for (int steps = 1; steps > 0 && fabs(distance) < 200;) {
    double step = sign * steps * PLATEAU_STEP;
    for (size_t index = 0; index < surface->size; index++) {
      const TdCoordinate *coordinate = &surface->coordinates[index];
      bool moves = coordinate->parameter != spared && isfinite(coordinate->low) != isfinite(coordinate->high);
      moved[index] = start[index] + (moves ? distance + step : 0);
    }
    double height = td_surface_height(surface, moved, NULL);
    if (height > best + 1) {
      td_surface_offer(surface, moved, best = height, 0);
      distance += step;
    } else {
      growing = false;
    }
    steps = growing ? MIN(2 * steps, 4) : steps / 2;
  }
}

/* Variances move together with the units, and a length does not; which is which, only the evidence can tell. */
void td_surface_find_units(TdSurface *surface) {
  g_autofree double *start = g_memdup2(surface->point, surface->size * sizeof(double));
  double height = surface->height;
  for (size_t index = 0; index <= surface->size; index++) {
    const TdCoordinate *coordinate = &surface->coordinates[index];
    if (index < surface->size &&
        (!coordinate->bounded || (index > 0 && coordinate[-1].parameter == coordinate->parameter)))
      continue;
    for (int sign = -1; sign <= 1; sign += 2)
      scale_together(surface, start, height, index < surface->size ? coordinate->parameter : SIZE_MAX, sign);
  }
}

static bool is_idle(const TdSurface *surface, size_t index) {
  return surface->coordinates[index].bounded && surface->scales[index] > 0.5;
}

/* Walks one coordinate until the evidence has fallen by `fall`. Returns whether it did, there in `moved`.
 * Changes that die away mean that the coordinate has reached its limit. */
static bool walk(TdSurface *surface, double *moved, size_t index, int sign, double fall, double least_gain) {
  double previous = surface->height;
  double largest_change = 0;
  for (int step = 0; step < PLATEAU_STEPS; step++) {
    moved[index] += sign * PLATEAU_STEP;
    double height = td_surface_height(surface, moved, NULL);
    td_surface_offer(surface, moved, height, least_gain);
    if (!(height > surface->height - fall))
      return isfinite(height);
    largest_change = step == 0 ? 0 : MAX(largest_change, fabs(height - previous));
    if (largest_change > LEAST_CHANGE && fabs(height - previous) < 0.01 * MIN(largest_change, 1))
      return false;
    previous = height;
  }
  return false;
}

bool td_surface_leave_plateaus(TdSurface *surface, double least_gain) {
  double before = surface->height;
  g_autofree double *moved = g_new(double, surface->size);
  for (size_t index = 0; index < surface->size; index++)
    for (int sign = -1; sign <= 1 && is_idle(surface, index); sign += 2)
      walk(surface, memcpy(moved, surface->point, surface->size * sizeof(double)), index, sign, PLATEAU_FALL,
           least_gain);
  return surface->height > before;
}

/* Tries one coordinate at every scale around its start. */
static void scan(TdSurface *surface, double *moved, size_t index, double least_gain) {
  double held = moved[index];
  for (int step = -PLATEAU_STEPS / 2; step <= PLATEAU_STEPS / 2; step++) {
    moved[index] = surface->start[index] + step * PLATEAU_STEP;
    td_surface_offer(surface, moved, td_surface_height(surface, moved, NULL), least_gain);
  }
  moved[index] = held;
}

bool td_surface_revive(TdSurface *surface, double least_gain) {
  size_t idle[MOST_PAIRED];
  size_t count = 0;
  for (size_t index = 0; index < surface->size && count < MOST_PAIRED; index++)
    if (is_idle(surface, index))
      idle[count++] = index;
  double before = surface->height;
  g_autofree double *moved = g_new(double, surface->size);
  for (size_t attempt = 0; count > 1 && attempt < 2 * count && surface->height == before; attempt++) {
    size_t first = attempt % count;
    memcpy(moved, surface->point, surface->size * sizeof(double));
    for (size_t other = 0; attempt >= count && other < count; other++)
      moved[idle[other]] = (other == first ? surface->point : surface->start)[idle[other]];
    if (!walk(surface, moved, idle[first], 1, REVIVED, least_gain))
      continue;
    for (size_t second = 0; second < count; second++)
      if (surface->coordinates[idle[second]].parameter != surface->coordinates[idle[first]].parameter)
        scan(surface, moved, idle[second], least_gain);
  }
  return surface->height > before;
}

bool td_surface_is_unbounded(TdSurface *surface, const double *gradient) {
  g_autofree double *moved = g_new(double, surface->size);
  for (size_t index = 0; index < surface->size; index++) {
    if (!surface->coordinates[index].bounded || fabs(gradient[index]) < 0.1)
      continue;
    memcpy(moved, surface->point, surface->size * sizeof(double));
    moved[index] += copysign(PLATEAU_STEP, gradient[index]);
    double height = td_surface_height(surface, moved, NULL);
    if (!isfinite(height) || height > surface->height)
      return true;
  }
  return false;
}
