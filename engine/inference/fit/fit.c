/* Type-II maximum likelihood: rounds of L-BFGS, each in coordinates scaled by the curvature where it starts. So
 * neither the steps nor the test of convergence depend on the units of the data. */
#include "inference/fit/surface.h"

#include <math.h>
#include <tidings/numerics.h>

#define DEFAULT_ITERATIONS 5000
#define MOST_ROUNDS 60
#define FIRST_ROUND_EVALUATIONS 30
/* The most that a round moves a logarithm, so that no wild step can strand a variance at 0. */
#define ROUND_REACH 5
/* In scaled coordinates a slope is about the distance to the maximum, in standard errors. */
#define FLAT_SLOPE 1e-4
#define SMALL_SLOPE 2e-2
#define SMALL_GAIN 1e-4

typedef struct {
  TdSurface surface;
  TdFitOptions options;
  size_t iterations;
  double *origin;
  double *point;
  double *gradient; /* Where the round began, which is the origin if the height is still this. */
  double origin_height;
} Fit;

static double evaluate(const double *scaled, double *gradient, void *user) {
  Fit *fit = user;
  TdSurface *surface = &fit->surface;
  for (size_t index = 0; index < surface->size; index++)
    fit->point[index] = fit->origin[index] + scaled[index] * surface->scales[index];
  bool known =
      fit->origin_height == surface->height && memcmp(fit->point, fit->origin, surface->size * sizeof(double)) == 0;
  if (known)
    memcpy(gradient, fit->gradient, surface->size * sizeof(double));
  double height = known ? surface->height : td_surface_height(surface, fit->point, gradient);
  for (size_t index = 0; index < surface->size; index++)
    gradient[index] *= -surface->scales[index];
  td_surface_offer(surface, fit->point, height, 0);
  return -height;
}

static bool report(size_t iteration G_GNUC_UNUSED, const double *scaled G_GNUC_UNUSED, double value, void *user) {
  Fit *fit = user;
  fit->iterations++;
  if (fit->options.progress)
    fit->options.progress(fit->iterations, -value, fit->options.user);
  return fit->iterations < fit->options.most_iterations;
}

static void climb(Fit *fit, size_t evaluations) {
  TdSurface *surface = &fit->surface;
  size_t size = surface->size;
  g_autofree double *scaled = g_new0(double, 3 * size);
  double *lower = scaled + size;
  double *upper = lower + size;
  for (size_t index = 0; index < size; index++) {
    upper[index] = surface->coordinates[index].bounded ? ROUND_REACH / surface->scales[index] : INFINITY;
    lower[index] = -upper[index];
  }
  memcpy(fit->origin, surface->point, size * sizeof(double));
  TdMinimization problem = {.size = size,
                            .evaluate = evaluate,
                            .progress = report,
                            .user = fit,
                            .lower = lower,
                            .upper = upper,
                            .gradient_tolerance = FLAT_SLOPE,
                            .value_tolerance = MAX(1e-8 / MAX(1, fabs(surface->height)), 1e-15),
                            .most_evaluations = evaluations,
                            .rough = true};
  td_minimize(&problem, scaled);
}

static double steepest_slope(const TdSurface *surface, const double *gradient) {
  double steepest = 0;
  for (size_t index = 0; index < surface->size; index++)
    steepest = MAX(steepest, fabs(gradient[index] * surface->scales[index]));
  return steepest;
}

/* Converged means that a whole round gained nothing, the slopes are small, and no ridge or plateau leads higher. */
static bool run_rounds(Fit *fit) {
  TdSurface *surface = &fit->surface;
  double *gradient = fit->gradient;
  td_surface_find_units(surface);
  for (size_t round = 0; round < MOST_ROUNDS && fit->iterations < fit->options.most_iterations; round++) {
    if (!isfinite(td_surface_height(surface, surface->point, gradient)))
      return false;
    td_surface_rescale(surface, gradient, round);
    double slope = steepest_slope(surface, gradient);
    double start = fit->origin_height = surface->height;
    double small_gain = SMALL_GAIN + 1e-12 * fabs(start);
    if (round == 0)
      td_surface_leave_plateaus(surface, 1);
    if (slope > FLAT_SLOPE || round == 0)
      climb(fit, FIRST_ROUND_EVALUATIONS << MIN(2 * round, 4));
    if (surface->height - start >= small_gain)
      continue;
    if (surface->height > start)
      td_surface_height(surface, surface->point, gradient);
    if (!td_surface_follow_ridges(surface, gradient, small_gain) && !td_surface_leave_plateaus(surface, small_gain) &&
        !td_surface_revive(surface, small_gain))
      return slope < SMALL_SLOPE && !td_surface_is_unbounded(surface, gradient);
  }
  return false;
}

bool td_inference_fit(TdInference *inference, const TdFitOptions *options, TdFitResult *result, GError **error) {
  Fit fit = {.options = options ? *options : (TdFitOptions){0}};
  if (fit.options.most_iterations == 0)
    fit.options.most_iterations = DEFAULT_ITERATIONS;
  bool started = td_surface_init(&fit.surface, inference, fit.options.fixed, error);
  bool converged = started;
  if (started && fit.surface.size > 0) {
    g_autofree double *room = g_new(double, 3 * fit.surface.size);
    fit.origin = room;
    fit.point = room + fit.surface.size;
    fit.gradient = fit.point + fit.surface.size;
    converged = run_rounds(&fit);
    td_surface_height(&fit.surface, fit.surface.point, NULL);
  }
  td_surface_clear(&fit.surface);
  if (result)
    *result = (TdFitResult){fit.iterations, converged};
  return started;
}
