/* A surrogate as a study uses it: on the inputs' coordinates, and on outputs that may be warped. */
#pragma once

#include "study/ledger.h"
#include "study/warp.h"

#include <tidings/surrogate.h>

/* A box within the space, in unit coordinates. A category is free unless its bounds are equal. */
typedef struct {
  double *low;
  double *high;
} TdRegion;

TdRegion td_region_whole(const TdSpace *space);
void td_region_clear(TdRegion *region);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TdRegion, td_region_clear)

typedef struct {
  const TdPlan *plan;
  TdSurrogate *surrogate;
  size_t width;   /* The number of outputs. */
  TdWarp *warps;  /* One for each. */
  GArray *points; /* The rows that the surrogate has, as it has them. */
  GArray *values;
} TdForecast;

/* Of the plan's outputs. A region, unless NULL, sets the scale in place of the inputs' ranges. */
TdForecast *td_forecast_new(const TdPlan *plan, TdSpec *spec, const TdRegion *region, GError **error);
/* Of one output that is not the plan's, and whose values are 1 or -1. */
TdForecast *td_forecast_new_single(const TdPlan *plan, const char *name, GError **error);
void td_forecast_free(TdForecast *forecast);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TdForecast, td_forecast_free)

/* Observations, in the user's units. */
typedef struct {
  size_t count;
  size_t input_count;
  size_t width;
  double *points;
  double *values;
  const TdRecord **records;
} TdTrialRows;

/* Room for `most` rows of `width` values, and none yet. */
TdTrialRows td_trial_rows_new(const TdSpace *space, size_t most, size_t width);
void td_trial_rows_add(TdTrialRows *rows, const TdRecord *record, const double *values);
/* The done trials. With `goal_only`, cells that the goal does not use are NaN. */
TdTrialRows td_trial_rows_of_done(const TdLedger *ledger, bool goal_only);
void td_trial_rows_clear(TdTrialRows *rows);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TdTrialRows, td_trial_rows_clear)

/* Larger outputs would overflow a variance. They come as penalties, whose size means nothing. */
static inline double td_forecast_limit(double value) {
  return CLAMP(value, -1e100, 1e100);
}

/* Makes these the surrogate's rows, changing only what differs. Fit or condition it next. */
void td_forecast_observe(TdForecast *forecast, const TdTrialRows *rows);
/* Adds a row whose values are already warped. */
void td_forecast_add(TdForecast *forecast, const double *point, const double *values);

void td_point_coordinates(const TdSpace *space, size_t count, const double *points, double *coordinates);

/* Predicts the warped outputs at points in the user's units. `candidates` may be NULL. Gradients are in coordinates. */
bool td_forecast_predict(const TdForecast *forecast, size_t count, const double *points, const size_t *candidates,
                         const TdPrediction *prediction, GError **error);
