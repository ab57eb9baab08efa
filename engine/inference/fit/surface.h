/* The evidence as a function of unbounded coordinates, one for each element that is fitted.
 * A parameter with one bound is its distance's logarithm, and one with two is a logit. */
#pragma once

#include <tidings/inference.h>

typedef struct {
  size_t input;
  size_t parameter;
  double low;
  double high;
  bool bounded;
} TdCoordinate;

typedef struct {
  TdInference *inference;
  size_t size;
  TdCoordinate *coordinates;
  double *values; /* Of all the inputs. */
  double *start;
  double *point;  /* The best so far. */
  double height;  /* The log evidence there. */
  double *scales; /* For each coordinate, a step that changes the log evidence by about 1. */
} TdSurface;

/* Fails where the evidence at the start does. */
bool td_surface_init(TdSurface *surface, TdInference *inference, const char *const *fixed, GError **error);
void td_surface_clear(TdSurface *surface);

/* Moves the inference to a point. The height is minus infinity where the model fails. `gradient` may be NULL. */
double td_surface_height(TdSurface *surface, const double *point, double *gradient);

/* Makes the point the best if it is higher by more than `least_gain`, and says so. */
bool td_surface_offer(TdSurface *surface, const double *point, double height, double least_gain);

/* Sets the scales from the curvature at the best point, whose gradient is given. */
void td_surface_rescale(TdSurface *surface, const double *gradient, size_t round);

/* Searches along the directions in which a change of the data's units would move the parameters. */
void td_surface_find_units(TdSurface *surface);

/* Looks far along each bounded coordinate that hardly matters here, where no gradient points the way. */
bool td_surface_leave_plateaus(TdSurface *surface, double least_gain);

/* A process whose variance has gone to 0 has a length that does not matter, and at a wrong length no variance helps.
 * This raises each such coordinate until it matters, with the others as they are or as they started, and then looks
 * along those. */
bool td_surface_revive(TdSurface *surface, double least_gain);

/* Whether the evidence still rises towards a bound, as far as it can be computed. */
bool td_surface_is_unbounded(TdSurface *surface, const double *gradient);

/* Coefficients that nearly cancel, such as an intercept and the slope of a Unix time, make a ridge whose slope no
 * tolerance sees. Conjugate gradients find it from differences of the gradient, which is given at the best point. */
bool td_surface_follow_ridges(TdSurface *surface, const double *gradient, double least_gain);
