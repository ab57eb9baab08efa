#include "study/learner.h"

/* A fit, fresh starts, and other warps are due whenever the rows have grown by these factors. */
#define FIT_GROWTH 1.02
#define SEARCH_GROWTH 1.4
#define WARP_GROWTH 1.15
/* The log evidence by which a stronger warp must win. */
#define WARP_EVIDENCE 1
#define FEWEST_ROWS_TO_WARP 5

enum { MOST_WARPS = 8, MOST_FITTED_ROWS = 200, HEAD_NUMBERS = 5, WARP_NUMBERS = 3 };

void td_learner_clear(TdLearner *learner) {
  td_forecast_free(learner->forecast);
  *learner = (TdLearner){0};
}

static guint32 signature_of(const TdTrialRows *rows) {
  g_autoptr(GBytes) points = g_bytes_new_static(rows->points, rows->count * rows->input_count * sizeof(double));
  g_autoptr(GBytes) values = g_bytes_new_static(rows->values, rows->count * rows->width * sizeof(double));
  return (31 * g_bytes_hash(points) + g_bytes_hash(values)) | 1;
}

/* Moves the warp by `step` levels, or with 0, to the range of these rows. */
static void set_warp(TdLearner *learner, const TdTrialRows *rows, size_t cell, int step) {
  double lowest = INFINITY;
  double highest = -INFINITY;
  for (size_t row = 0; row < rows->count; row++) {
    double value = td_forecast_limit(rows->values[row * rows->width + cell]);
    lowest = fmin(lowest, value);
    highest = fmax(highest, value);
  }
  TdWarp *warp = &learner->forecast->warps[cell];
  *warp = step ? td_warp_at_level(&learner->roles[cell], warp->level + step, lowest, highest)
               : td_warp_follow(&learner->roles[cell], warp, lowest, highest);
}

/* The log density of the rows in the user's units. */
static double evidence_of(const TdForecast *forecast, const TdTrialRows *rows) {
  double evidence = td_surrogate_log_likelihood(forecast->surrogate);
  for (size_t cell = 0; cell < rows->width; cell++) {
    const TdWarp *warp = &forecast->warps[cell];
    evidence -= WARP_EVIDENCE * abs(warp->level);
    for (size_t row = 0; warp->level && row < rows->count; row++)
      if (!isnan(rows->values[row * rows->width + cell]))
        evidence += td_warp_log_slope(warp, td_forecast_limit(rows->values[row * rows->width + cell]));
  }
  return evidence;
}

static bool refit(TdForecast *forecast, const TdTrialRows *rows, TdFitEffort effort, GError **error) {
  td_forecast_observe(forecast, rows);
  return td_surrogate_fit(forecast->surrogate, effort, error);
}

/* Keeps a move of a cell's warp if it raises the evidence. */
static bool try_warp(TdLearner *learner, const TdTrialRows *rows, size_t cell, int step, double *evidence) {
  TdForecast *forecast = learner->forecast;
  TdWarp former = forecast->warps[cell];
  if (!td_warp_has_level(&learner->roles[cell], former.level + step) ||
      (learner->keeps_units && former.level + step < 0))
    return false;
  size_t count = 0;
  g_autofree double *state = td_surrogate_save(forecast->surrogate, &count);
  set_warp(learner, rows, cell, step);
  double reached = refit(forecast, rows, TD_FIT_QUICK, NULL) ? evidence_of(forecast, rows) : NAN;
  if (reached > *evidence) {
    *evidence = reached;
    return true;
  }
  forecast->warps[cell] = former;
  td_surrogate_restore(forecast->surrogate, count, state);
  return false;
}

/* Moves it one way, by steps that double while they succeed and halve when they fail. Returns whether it moved. */
static bool move_warp(TdLearner *learner, const TdTrialRows *rows, size_t cell, int direction, double *evidence) {
  int first = learner->forecast->warps[cell].level;
  for (int step = direction; step != 0;)
    step = try_warp(learner, rows, cell, step, evidence) ? 2 * step : step / 2;
  return learner->forecast->warps[cell].level != first;
}

static void choose_warps(TdLearner *learner, const TdTrialRows *rows) {
  double evidence = evidence_of(learner->forecast, rows);
  size_t tried = 0;
  for (size_t cell = 0; cell < rows->width && tried < MOST_WARPS; cell++) {
    tried += learner->roles[cell].sign != 0;
    if (!move_warp(learner, rows, cell, 1, &evidence))
      move_warp(learner, rows, cell, -1, &evidence);
  }
}

static bool is_due(size_t *last, size_t count, double growth) {
  bool due = (double)count >= growth * (double)*last || (double)*last >= growth * (double)count;
  *last = due ? count : *last;
  return due;
}

/* At most MOST_FITTED_ROWS: the latest, and others evenly spaced. A fit costs the cube of its rows, and more would
 * change the hyperparameters little. */
static TdTrialRows thin_rows(const TdSpace *space, const TdTrialRows *rows) {
  size_t latest = MOST_FITTED_ROWS / 4;
  size_t count = MIN(rows->count, MOST_FITTED_ROWS);
  TdTrialRows kept = td_trial_rows_new(space, count, rows->width);
  for (size_t place = 0; place < count; place++) {
    size_t row =
        place + latest >= count ? rows->count - count + place : place * (rows->count - latest) / (count - latest);
    td_trial_rows_add(&kept, rows->records[row], rows->values + row * rows->width);
  }
  return kept;
}

/* Whether every row has the same cells, so that thinning starves none. */
static bool is_even(const TdTrialRows *rows) {
  for (size_t index = rows->width; index < rows->count * rows->width; index++)
    if (isnan(rows->values[index]) != isnan(rows->values[index % rows->width]))
      return false;
  return true;
}

static bool fit(TdLearner *learner, const TdTrialRows *all, GError **error) {
  TdForecast *forecast = learner->forecast;
  g_auto(TdTrialRows) thinned = {0};
  if (all->count > MOST_FITTED_ROWS && forecast->plan->method.unitless && is_even(all))
    thinned = thin_rows(&forecast->plan->space, all);
  const TdTrialRows *rows = thinned.count ? &thinned : all;
  for (size_t cell = 0; learner->roles && cell < rows->width; cell++)
    set_warp(learner, rows, cell, 0);
  if (!refit(forecast, rows, is_due(&learner->searched, all->count, SEARCH_GROWTH) ? TD_FIT_FULL : TD_FIT_QUICK, error))
    return false;
  if (learner->roles && rows->count >= FEWEST_ROWS_TO_WARP && is_due(&learner->warped, all->count, WARP_GROWTH))
    choose_warps(learner, rows);
  learner->fitted = all->count;
  return true;
}

/* Rows that changed without growing are always refitted. A surrogate that is taken as given sees every change. */
bool td_learner_learn(TdLearner *learner, const TdTrialRows *rows, GError **error) {
  TdForecast *forecast = learner->forecast;
  guint32 signature = signature_of(rows);
  bool due = rows->count <= learner->seen || (double)rows->count >= FIT_GROWTH * (double)learner->fitted ||
             !forecast->plan->method.unitless;
  if (signature != learner->signature && due && !fit(learner, rows, error))
    return false;
  learner->signature = signature;
  learner->seen = rows->count;
  td_forecast_observe(forecast, rows);
  return td_surrogate_condition(forecast->surrogate, error);
}

void td_learner_save(const TdLearner *learner, GArray *numbers) {
  const TdForecast *forecast = learner->forecast;
  const double head[HEAD_NUMBERS] = {learner->signature, (double)learner->seen, (double)learner->fitted,
                                     (double)learner->searched, (double)learner->warped};
  g_array_append_vals(g_array_set_size(numbers, 0), head, HEAD_NUMBERS);
  for (const TdWarp *warp = forecast->warps; warp < forecast->warps + forecast->width; warp++)
    g_array_append_vals(numbers, (double[]){warp->level, warp->anchor, warp->width}, WARP_NUMBERS);
  size_t count = 0;
  g_autofree double *state = td_surrogate_save(forecast->surrogate, &count);
  g_array_append_vals(numbers, state, count);
}

void td_learner_restore(TdLearner *learner, const GArray *array) {
  TdForecast *forecast = learner->forecast;
  const double *numbers = (const double *)array->data;
  size_t own = HEAD_NUMBERS + WARP_NUMBERS * forecast->width;
  if (array->len < own || !td_surrogate_restore(forecast->surrogate, array->len - own, numbers + own))
    return;
  learner->signature = (guint32)CLAMP(numbers[0], 0, G_MAXUINT32);
  size_t *counts[] = {&learner->seen, &learner->fitted, &learner->searched, &learner->warped};
  for (size_t index = 0; index < G_N_ELEMENTS(counts); index++)
    *counts[index] = (size_t)CLAMP(numbers[1 + index], 0, G_MAXINT);
  for (size_t cell = 0; cell < forecast->width; cell++) {
    const double *warp = numbers + HEAD_NUMBERS + WARP_NUMBERS * cell;
    forecast->warps[cell] = (TdWarp){(int)CLAMP(warp[0], -1000, 1000), warp[1], warp[2]};
  }
}
