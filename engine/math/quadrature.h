/* Points and weights for expectations. */
#pragma once

#include <glib.h>
#include <tidings/covariance.h>
#include <tidings/plugin/family.h>

/* For a standard normal vector. */
typedef struct {
  size_t dimensions;
  size_t count;
  double *weights;
  double *points; /* [point][dimension] */
} TdNormalPoints;

/* A product of Gauss-Hermite rules, of the highest order up to `most_order` that fits in `most_points`. Where order 3
 * does not fit, it is the centre and a pair of points on each axis. */
TdNormalPoints td_normal_points_new(size_t dimensions, size_t most_order, size_t most_points);
void td_normal_points_clear(TdNormalPoints *points);

/* Factors a posterior covariance, and writes loadings[source][dimension]: the Gaussian is its mean plus the sum of each
 * standard normal source times its loadings. */
void td_normal_loadings(TdCovarianceFactor *factor, size_t size, const double *covariance, double *loadings);

/* Writes a log density, which need not be normalised, at up to TD_GRID_BATCH points. NaN counts as density 0. */
#define TD_GRID_BATCH 64
typedef bool (*TdLogDensity)(void *user, size_t count, const double *points, double *logs, GError **error);

#define TD_GRID_MOST_POINTS 2048

/* For any density of one variable. */
typedef struct {
  size_t count;
  double points[TD_GRID_MOST_POINTS];
  double weights[TD_GRID_MOST_POINTS]; /* They sum to 1. */
  double log_total;                    /* The log of the density's integral; -INFINITY if no mass was found. */
  double mean;
  double variance;
  bool complete; /* False if the tails were still heavy where the points ended. */
} TdGrid;

typedef struct {
  TdLogDensity log_density;
  void *user;
  TdSupport support; /* Real, positive, unit or count. */
  double centre;     /* Where to start looking: on the scale of log x or logit x, unless the support is real. */
  double spread;
  double negligible; /* The share of the variance that may be lost at the ends. */
} TdGridTask;

/* The trapezoid rule on a sinh scale, which it moves, widens and refines until two steps agree. The error falls
 * exponentially for a smooth density, to about 1e-9. */
bool td_grid_fit(TdGrid *grid, const TdGridTask *task, GError **error);
