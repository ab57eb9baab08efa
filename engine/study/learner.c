#include "study/learner.h"

/* Fresh starts, and other warps, are tried whenever the rows have grown by these factors. */
#define SEARCH_GROWTH 1.4
#define WARP_GROWTH 1.15
/* The log evidence by which a stronger warp must win. */
#define WARP_EVIDENCE 1

enum { FEWEST_ROWS_TO_WARP = 5, MOST_WARPS = 8, HEAD_NUMBERS = 3, WARP_NUMBERS = 3 };

void td_learner_clear(TdLearner *learner) {
  td_forecast_free(learner->forecast);
  *learner = (TdLearner){0};
}

static guint32 signature_of(const TdRows *rows) {
  g_autoptr(GBytes) points = g_bytes_new_static(rows->points, rows->count * rows->input_count * sizeof(double));
  g_autoptr(GBytes) values = g_bytes_new_static(rows->values, rows->count * rows->width * sizeof(double));
  return (31 * g_bytes_hash(points) + g_bytes_hash(values)) | 1;
}

static void set_level(TdLearner *learner, const TdRows *rows, size_t cell, int level) {
  double lowest = INFINITY;
  double highest = -INFINITY;
  for (size_t row = 0; row < rows->count; row++) {
    lowest = fmin(lowest, rows->values[row * rows->width + cell]);
    highest = fmax(highest, rows->values[row * rows->width + cell]);
  }
  learner->forecast->warps[cell] = td_warp_at_level(&learner->roles[cell], level, lowest, highest);
}

/* The log density of the rows in the user's units. */
static double evidence_of(const TdForecast *forecast, const TdRows *rows) {
  double evidence = td_surrogate_log_likelihood(forecast->surrogate);
  for (size_t cell = 0; cell < rows->width; cell++) {
    const TdWarp *warp = &forecast->warps[cell];
    evidence -= WARP_EVIDENCE * abs(warp->level);
    for (size_t row = 0; warp->level && row < rows->count; row++)
      if (!isnan(rows->values[row * rows->width + cell]))
        evidence += td_warp_log_slope(warp, rows->values[row * rows->width + cell]);
  }
  return evidence;
}

static bool refit(TdForecast *forecast, const TdRows *rows, TdFitEffort effort, GError **error) {
  td_forecast_observe(forecast, rows);
  return td_surrogate_fit(forecast->surrogate, effort, error);
}

/* Moves a cell's warp by `step` levels for as long as the evidence rises. Returns whether it moved. */
static bool move_warp(TdLearner *learner, const TdRows *rows, size_t cell, int step, double *evidence) {
  TdForecast *forecast = learner->forecast;
  int first = forecast->warps[cell].level;
  while (td_warp_has_level(&learner->roles[cell], forecast->warps[cell].level + step)) {
    TdWarp former = forecast->warps[cell];
    size_t count = 0;
    g_autofree double *state = td_surrogate_save(forecast->surrogate, &count);
    set_level(learner, rows, cell, former.level + step);
    double reached = refit(forecast, rows, TD_FIT_QUICK, NULL) ? evidence_of(forecast, rows) : NAN;
    if (!(reached > *evidence)) {
      forecast->warps[cell] = former;
      td_surrogate_restore(forecast->surrogate, count, state);
      break;
    }
    *evidence = reached;
  }
  return forecast->warps[cell].level != first;
}

static void choose_warps(TdLearner *learner, const TdRows *rows) {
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

bool td_learner_learn(TdLearner *learner, const TdRows *rows, GError **error) {
  TdForecast *forecast = learner->forecast;
  guint32 signature = signature_of(rows);
  if (signature != learner->signature) {
    for (size_t cell = 0; learner->roles && cell < rows->width; cell++)
      set_level(learner, rows, cell, forecast->warps[cell].level);
    if (!refit(forecast, rows, is_due(&learner->searched, rows->count, SEARCH_GROWTH) ? TD_FIT_FULL : TD_FIT_QUICK,
               error))
      return false;
    if (learner->roles && rows->count >= FEWEST_ROWS_TO_WARP && is_due(&learner->warped, rows->count, WARP_GROWTH))
      choose_warps(learner, rows);
    learner->signature = signature;
  }
  td_forecast_observe(forecast, rows);
  return td_surrogate_condition(forecast->surrogate, error);
}

void td_learner_write(const TdLearner *learner, TdWriter *writer) {
  td_json_open(writer, '[');
  if (learner->forecast) {
    td_json_number(writer, learner->signature);
    td_json_number(writer, (double)learner->searched);
    td_json_number(writer, (double)learner->warped);
    for (const TdWarp *warp = learner->forecast->warps; warp < learner->forecast->warps + learner->forecast->width;
         warp++) {
      td_json_number(writer, warp->level);
      td_json_number(writer, warp->anchor);
      td_json_number(writer, warp->width);
    }
    size_t count = 0;
    g_autofree double *state = td_surrogate_save(learner->forecast->surrogate, &count);
    for (size_t index = 0; index < count; index++)
      td_json_number(writer, state[index]);
  }
  td_json_close(writer, ']');
}

void td_learner_read(TdLearner *learner, const json_t *array) {
  TdForecast *forecast = learner->forecast;
  size_t count = json_array_size(array);
  size_t own = HEAD_NUMBERS + WARP_NUMBERS * forecast->width;
  if (count < own)
    return;
  g_autofree double *numbers = g_new0(double, count);
  for (size_t index = 0; index < count; index++)
    numbers[index] = json_number_value(json_array_get(array, index));
  if (!td_surrogate_restore(forecast->surrogate, count - own, numbers + own))
    return;
  learner->signature = (guint32)CLAMP(numbers[0], 0, G_MAXUINT32);
  learner->searched = (size_t)CLAMP(numbers[1], 0, G_MAXINT);
  learner->warped = (size_t)CLAMP(numbers[2], 0, G_MAXINT);
  for (size_t cell = 0; cell < forecast->width; cell++) {
    const double *warp = numbers + HEAD_NUMBERS + WARP_NUMBERS * cell;
    forecast->warps[cell] = (TdWarp){(int)CLAMP(warp[0], -100, 100), warp[1], warp[2]};
  }
}
