#include "inference/fit/surface.h"

#include <math.h>
#include <tidings/numerics.h>

/* A probe of the curvature moves by this share of each scale. */
#define PROBE 1e-3
#define FIRST_PROBES 4
#define MOST_PROBES 24

static double to_coordinate(const TdCoordinate *coordinate, double value) {
  if (!coordinate->bounded)
    return value;
  return (isfinite(coordinate->low) ? log(value - coordinate->low) : 0) -
         (isfinite(coordinate->high) ? log(coordinate->high - value) : 0);
}

static double to_value(const TdCoordinate *coordinate, double position, double *slope) {
  *slope = 1;
  if (!coordinate->bounded)
    return position;
  if (!isfinite(coordinate->high))
    return coordinate->low + (*slope = exp(position));
  if (!isfinite(coordinate->low))
    return coordinate->high - (*slope = exp(-position));
  double width = coordinate->high - coordinate->low;
  double share = 1 / (1 + exp(fabs(position)));
  *slope = width * share * (1 - share);
  return position < 0 ? coordinate->low + width * share : coordinate->high - width * share;
}

static bool check_fixed(const TdInference *inference, const char *const *fixed, GError **error) {
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  for (size_t index = 0; index < td_inference_parameter_count(inference); index++)
    g_strv_builder_add(builder, td_inference_parameter(inference, index)->name);
  g_auto(GStrv) names = g_strv_builder_end(builder);
  g_autofree char *list = g_strjoinv(", ", names);
  for (; fixed && *fixed; fixed++)
    if (!g_strv_contains((const char *const *)names, *fixed))
      return td_fail(error, TD_ERROR_FAILED, "cannot fix '%s': the model's parameters are: %s", *fixed,
                     *list ? list : "(none)");
  return true;
}

static void add_parameter(TdSurface *surface, size_t number) {
  const TdParameter *parameter = td_inference_parameter(surface->inference, number);
  size_t count = td_shape_count(&parameter->shape);
  double largest = 0;
  for (size_t input = parameter->offset; input < parameter->offset + count; input++)
    largest = MAX(largest, fabs(surface->values[input]));
  for (size_t input = parameter->offset; input < parameter->offset + count; input++, surface->size++) {
    TdCoordinate coordinate = {input, number, parameter->low, parameter->high,
                               isfinite(parameter->low) || isfinite(parameter->high)};
    double value = surface->values[input];
    surface->coordinates[surface->size] = coordinate;
    surface->point[surface->size] = CLAMP(to_coordinate(&coordinate, value), coordinate.bounded ? -700 : -INFINITY,
                                          coordinate.bounded ? 700 : INFINITY);
    surface->scales[surface->size] = 0.1 * (coordinate.bounded || largest == 0 ? 1
                                            : value == 0                       ? largest
                                                                               : fabs(value));
  }
}

bool td_surface_init(TdSurface *surface, TdInference *inference, const char *const *fixed, GError **error) {
  size_t count;
  const double *values = td_inference_values(inference, &count);
  *surface = (TdSurface){inference,
                         0,
                         g_new0(TdCoordinate, count + 1),
                         g_memdup2(values, count * sizeof(double)),
                         g_new0(double, count + 1),
                         g_new0(double, count + 1),
                         0,
                         g_new0(double, count + 1)};
  if (!check_fixed(inference, fixed, error))
    return false;
  for (size_t index = 0; index < td_inference_parameter_count(inference); index++)
    if (!fixed || !g_strv_contains(fixed, td_inference_parameter(inference, index)->name))
      add_parameter(surface, index);
  memcpy(surface->start, surface->point, surface->size * sizeof(double));
  const double *gradient;
  return td_inference_gradient(inference, &gradient, error) &&
         td_inference_evidence(inference, &surface->height, error);
}

void td_surface_clear(TdSurface *surface) {
  g_free(surface->coordinates);
  g_free(surface->values);
  g_free(surface->start);
  g_free(surface->point);
  g_free(surface->scales);
}

double td_surface_height(TdSurface *surface, const double *point, double *gradient) {
  bool inside = true;
  for (size_t index = 0; index < surface->size; index++) {
    const TdCoordinate *coordinate = &surface->coordinates[index];
    double slope;
    double value = surface->values[coordinate->input] = to_value(coordinate, point[index], &slope);
    inside &= value > coordinate->low && value < coordinate->high;
    if (gradient)
      gradient[index] = slope;
  }
  td_inference_set_values(surface->inference, surface->values);
  const double *slopes = NULL;
  double height;
  if (!inside || (gradient && !td_inference_gradient(surface->inference, &slopes, NULL)) ||
      !td_inference_evidence(surface->inference, &height, NULL) || !isfinite(height))
    return -INFINITY;
  for (size_t index = 0; gradient && index < surface->size; index++)
    if (!isfinite(gradient[index] *= slopes[surface->coordinates[index].input]))
      return -INFINITY;
  return height;
}

bool td_surface_offer(TdSurface *surface, const double *point, double height, double least_gain) {
  if (!(height > surface->height + least_gain))
    return false;
  memmove(surface->point, point, surface->size * sizeof(double));
  surface->height = height;
  return true;
}

/* Each probe gives the scaled Hessian times random signs, whose squares estimate those of its rows' lengths. The scales
 * move towards making these 1, which takes a few probes whatever the number of parameters. */
void td_surface_rescale(TdSurface *surface, const double *gradient, size_t round) {
  size_t size = surface->size;
  g_autofree double *moved = g_new0(double, 3 * size);
  double *changed = moved + size;
  double *squares = changed + size;
  TdRandom random = td_random_stream(0, round, "fit scales");
  double farthest = INFINITY;
  for (size_t probe = 1; probe <= MOST_PROBES && ((round == 0 && probe <= FIRST_PROBES) || farthest > 1.5); probe++) {
    for (size_t index = 0; index < size; index++)
      moved[index] = surface->point[index] + (td_random_bits(&random) >> 63 ? PROBE : -PROBE) * surface->scales[index];
    bool valid = isfinite(td_surface_height(surface, moved, changed));
    if (probe % 2 == 1)
      memset(squares, 0, size * sizeof(double));
    for (size_t index = 0; index < size; index++)
      squares[index] += valid ? pow((changed[index] - gradient[index]) * surface->scales[index] / PROBE, 2) / 2 : 1e4;
    if (probe % 2 == 1)
      continue;
    farthest = 0;
    for (size_t index = 0; index < size; index++) {
      double before = surface->scales[index];
      bool measured = squares[index] > 0 || gradient[index] != 0 || surface->coordinates[index].bounded;
      double scale = measured ? before * CLAMP(pow(squares[index], -0.25), 1e-6, 1e3) : before;
      surface->scales[index] = surface->coordinates[index].bounded ? MIN(scale, 1) : scale;
      farthest = MAX(farthest, fabs(log(surface->scales[index] / before)));
    }
  }
}
