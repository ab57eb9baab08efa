/* Weighted least squares by rotations without square roots (Gentleman, 1973), with variances for weights.
 *
 * A row says `coefficients . x = right side + noise`. A variance of 0 makes it exact, and a variable without a row is
 * flat, so singular and improper Gaussians need no special care. Row j of the triangle has coefficient 1 on variable
 * j, which is not stored, and none on the earlier ones. */
#pragma once

#include "math/target.h"

#include <glib.h>
#include <math.h>
#include <stdbool.h>

/* row <- scale * (row - coefficient * pivot row), and pivot row <- keep * pivot row + gain * row, both from the old. */
typedef struct {
  size_t pivot;
  double coefficient, keep, gain, scale;
} TdRotation;

typedef struct {
  bool settled;       /* The row became a pivot's. Otherwise only its right sides are left. */
  double coefficient; /* What a settled row was divided by; otherwise 1. */
  double variance;    /* Of what is left. */
  double log_scale;   /* Of any other factor that the row was multiplied by. */
} TdAbsorbed;

typedef struct TdTriangle TdTriangle;
typedef TdAbsorbed TdAbsorb(TdTriangle *triangle, double variance);

struct TdTriangle {
  size_t width;  /* The variables. The right sides follow them in each row. */
  size_t stride; /* Of the rows. */
  double *rows;
  double *variances; /* Infinite where there is no row yet. */
  double *incoming;  /* The row to absorb. */
  double *tolerances;
  double tolerance; /* A coefficient that cancels to this share of itself becomes 0. */
  GArray *tape;     /* If set, gets a TdRotation for each step. */
  TdAbsorb *absorb;
  size_t capacity;
};

TD_DECLARE_TARGETED(TdAbsorb, td_triangle_rotate);

void td_triangle_init(TdTriangle *triangle, double tolerance);
void td_triangle_clear(TdTriangle *triangle);

/* Starts again with no rows. */
void td_triangle_reset(TdTriangle *triangle, size_t width, size_t right_sides);

static inline double *td_triangle_row(const TdTriangle *triangle, size_t pivot) {
  return triangle->rows + pivot * triangle->stride;
}

/* The incoming row, all 0, to fill. */
static inline double *td_triangle_next(TdTriangle *triangle) {
  for (size_t start = 0; start < triangle->stride; start += TD_WIDEST)
    memset(triangle->incoming + start, 0, TD_WIDEST * sizeof(double));
  return triangle->incoming;
}

static inline TdAbsorbed td_triangle_absorb(TdTriangle *triangle, double variance) {
  return triangle->absorb(triangle, variance);
}

/* What absorbing a row added to the log of the integral over all the variables. */
static inline double td_triangle_evidence(const TdTriangle *triangle, TdAbsorbed absorbed) {
  if (absorbed.settled)
    return fabs(absorbed.coefficient) == 1 ? absorbed.log_scale : absorbed.log_scale - log(fabs(absorbed.coefficient));
  double residual = triangle->incoming[triangle->width];
  return absorbed.log_scale - 0.5 * (log(2 * M_PI * absorbed.variance) + residual * residual / absorbed.variance);
}
