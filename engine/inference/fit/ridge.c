/* Conjugate gradients over the unbounded coordinates, in units of their scales. */
#include "inference/fit/surface.h"

#include <math.h>

#define MOST_DIRECTIONS 40
/* A curvature under this is measured again with a longer step, as rounding may be most of it. */
#define FAINT 1e-6
#define FAINTEST 1e-18

typedef struct {
  TdSurface *surface;
  const double *gradient;
  double *directions; /* Of length 1, and conjugate. */
  double *bends;      /* Minus the Hessian times each. */
  double *slope;      /* At `offset`, by the quadratic model. */
  double *offset;
  double *point;
} Ridge;

static double dot(size_t size, const double *left, const double *right) {
  double sum = 0;
  for (size_t index = 0; index < size; index++)
    sum += left[index] * right[index];
  return sum;
}

static void add_scaled(size_t size, double scale, const double *added, double *sum) {
  for (size_t index = 0; index < size; index++)
    sum[index] += scale * added[index];
}

static double scale_of(const TdSurface *surface, size_t index) {
  return surface->coordinates[index].bounded ? 0 : surface->scales[index];
}

static double height_at(const Ridge *ridge, double step, const double *direction, double *gradient) {
  TdSurface *surface = ridge->surface;
  for (size_t index = 0; index < surface->size; index++)
    ridge->point[index] = surface->point[index] + step * direction[index] * scale_of(surface, index);
  return td_surface_height(surface, ridge->point, gradient);
}

/* NaN where the model fails. */
static double measure_curvature(const Ridge *ridge, double step, const double *direction, double *bend) {
  size_t size = ridge->surface->size;
  if (!isfinite(height_at(ridge, step, direction, bend)))
    return NAN;
  for (size_t index = 0; index < size; index++)
    bend[index] = (ridge->gradient[index] - bend[index]) * scale_of(ridge->surface, index) / step;
  return dot(size, direction, bend);
}

/* Returns the gain that the quadratic model expects along the next direction, or NaN where there is none to take. */
static double advance(const Ridge *ridge, size_t number) {
  size_t size = ridge->surface->size;
  double *direction = memcpy(ridge->directions + number * size, ridge->slope, size * sizeof(double));
  double *bend = ridge->bends + number * size;
  for (size_t earlier = 0; earlier < number; earlier++) {
    const double *other = ridge->directions + earlier * size;
    const double *other_bend = ridge->bends + earlier * size;
    add_scaled(size, -dot(size, direction, other_bend) / dot(size, other, other_bend), other, direction);
  }
  double length = sqrt(dot(size, direction, direction));
  if (!(length > 0))
    return NAN;
  for (size_t index = 0; index < size; index++)
    direction[index] /= length;
  double curvature = measure_curvature(ridge, 1, direction, bend);
  if (curvature < FAINT)
    curvature = measure_curvature(ridge, 1 / sqrt(MAX(fabs(curvature), FAINTEST)), direction, bend);
  if (!(curvature > 0))
    return NAN;
  double step = dot(size, ridge->slope, direction) / curvature;
  add_scaled(size, step, direction, ridge->offset);
  add_scaled(size, -step, bend, ridge->slope);
  return step * step * curvature / 2;
}

bool td_surface_follow_ridges(TdSurface *surface, const double *gradient, double least_gain) {
  size_t size = surface->size;
  size_t unbounded = 0;
  for (size_t index = 0; index < size; index++)
    unbounded += !surface->coordinates[index].bounded;
  size_t count = unbounded > 1 ? MIN(unbounded, MOST_DIRECTIONS) : 0;
  g_autofree double *room = g_new0(double, (2 * count + 3) * size);
  Ridge ridge = {surface, gradient, room + 3 * size, room + (3 + count) * size, room, room + size, room + 2 * size};
  for (size_t index = 0; index < size; index++)
    ridge.slope[index] = gradient[index] * scale_of(surface, index);
  for (size_t number = 0; number < count; number++) {
    double gain = advance(&ridge, number);
    if (isnan(gain))
      return false;
    if (gain > least_gain &&
        td_surface_offer(surface, ridge.point, height_at(&ridge, 1, ridge.offset, NULL), least_gain))
      return true;
  }
  return false;
}
