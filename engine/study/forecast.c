#include "study/forecast.h"

/* A step from one label to the other is smoothed over. Interpolating it would take lengths too short to generalise. */
#define LABEL_SURROGATE "gp(kernel = matern52, noise = learned, least_noise = 0.3)"

TdRegion td_region_whole(const TdSpace *space) {
  TdRegion region = {g_new0(double, space->input_count), g_new(double, space->input_count)};
  for (size_t index = 0; index < space->input_count; index++)
    region.high[index] = space->inputs[index].low < space->inputs[index].high;
  return region;
}

void td_region_clear(TdRegion *region) {
  g_free(region->low);
  g_free(region->high);
}

void td_point_coordinates(const TdSpace *space, size_t count, const double *points, double *coordinates) {
  for (size_t row = 0; row < count; row++)
    for (size_t index = 0; index < space->input_count; index++)
      *coordinates++ = td_input_coordinate(&space->inputs[index], *points++);
}

static TdSurrogateInput describe_input(const TdInput *input, double low, double high) {
  if (input->kind == TD_INPUT_CATEGORY)
    return (TdSurrogateInput){input->name, input->low, input->high, input->choice_count};
  return (TdSurrogateInput){input->name, td_input_coordinate(input, td_input_from_unit(input, low)),
                            td_input_coordinate(input, td_input_from_unit(input, high)), 0};
}

static TdForecast *make(const TdPlan *plan, TdSpec *spec, const TdRegion *region, TdSurrogateTask task,
                        GError **error) {
  const TdSpace *space = &plan->space;
  g_autofree TdSurrogateInput *inputs = g_new(TdSurrogateInput, space->input_count);
  for (size_t index = 0; index < space->input_count; index++)
    inputs[index] =
        describe_input(&space->inputs[index], region ? region->low[index] : 0, region ? region->high[index] : 1);
  g_autofree double *candidates = g_new(double, task.candidate_count * space->input_count);
  td_point_coordinates(space, task.candidate_count, space->candidates, candidates);
  task.host = plan->host;
  task.input_count = space->input_count;
  task.inputs = inputs;
  task.candidates = candidates;
  task.seed = plan->method.seed;
  task.priors = true;
  TdSurrogate *surrogate = td_surrogate_from_spec(&task, spec, error);
  if (!surrogate)
    return NULL;
  TdForecast *forecast = g_new(TdForecast, 1);
  *forecast = (TdForecast){.plan = plan,
                           .surrogate = surrogate,
                           .width = task.output_count,
                           .warps = g_new0(TdWarp, task.output_count),
                           .points = g_array_new(false, false, space->input_count * sizeof(double)),
                           .values = g_array_new(false, false, task.output_count * sizeof(double))};
  return forecast;
}

TdForecast *td_forecast_new(const TdPlan *plan, TdSpec *spec, const TdRegion *region, GError **error) {
  const TdSpace *space = &plan->space;
  TdSurrogateTask task = {
      .output_count = space->cell_count, .output_names = space->cell_names, .candidate_count = space->candidate_count};
  return make(plan, spec, region, task, error);
}

TdForecast *td_forecast_new_single(const TdPlan *plan, const char *name, GError **error) {
  g_autoptr(TdSpec) spec = td_spec_parse(plan->host, TD_KIND_SURROGATE, LABEL_SURROGATE, error);
  return spec ? make(plan, spec, NULL, (TdSurrogateTask){.output_count = 1, .output_names = &name}, error) : NULL;
}

void td_forecast_free(TdForecast *forecast) {
  if (!forecast)
    return;
  td_surrogate_free(forecast->surrogate);
  g_free(forecast->warps);
  g_array_unref(forecast->points);
  g_array_unref(forecast->values);
  g_free(forecast);
}

TdTrialRows td_trial_rows_new(const TdSpace *space, size_t most, size_t width) {
  return (TdTrialRows){0,
                       space->input_count,
                       width,
                       g_new(double, most * space->input_count),
                       g_new(double, most *width),
                       g_new(const TdRecord *, most)};
}

void td_trial_rows_add(TdTrialRows *rows, const TdRecord *record, const double *values) {
  memcpy(rows->points + rows->count * rows->input_count, record->point, rows->input_count * sizeof(double));
  memcpy(rows->values + rows->count * rows->width, values, rows->width * sizeof(double));
  rows->records[rows->count++] = record;
}

TdTrialRows td_trial_rows_of_done(const TdLedger *ledger, bool goal_only) {
  const TdPlan *plan = ledger->plan;
  TdTrialRows rows = td_trial_rows_new(&plan->space, td_ledger_count(ledger), plan->space.cell_count);
  for (size_t index = 0; index < td_ledger_count(ledger); index++) {
    const TdRecord *record = td_ledger_at(ledger, index);
    if (record->trial.state != TD_TRIAL_DONE)
      continue;
    double *values = rows.values + rows.count * rows.width;
    td_trial_rows_add(&rows, record, record->outputs);
    for (size_t cell = 0; goal_only && cell < rows.width; cell++)
      values[cell] = plan->uses[cell] ? values[cell] : NAN;
  }
  return rows;
}

void td_trial_rows_clear(TdTrialRows *rows) {
  g_free((void *)rows->records);
  g_free(rows->points);
  g_free(rows->values);
}

static void keep_rows(TdForecast *forecast, size_t count) {
  if (count >= forecast->points->len)
    return;
  td_surrogate_truncate(forecast->surrogate, count);
  g_array_set_size(forecast->points, count);
  g_array_set_size(forecast->values, count);
}

static void set_row(TdForecast *forecast, size_t row, const double *point, const double *values) {
  size_t inputs = forecast->plan->space.input_count;
  double coordinates[TD_MOST_INPUTS];
  td_point_coordinates(&forecast->plan->space, 1, point, coordinates);
  if (row < forecast->points->len &&
      memcmp(coordinates, (double *)forecast->points->data + row * inputs, inputs * sizeof(double)) != 0)
    keep_rows(forecast, row);
  if (row == forecast->points->len) {
    td_surrogate_add(forecast->surrogate, coordinates, values);
    g_array_append_vals(forecast->points, coordinates, 1);
    g_array_append_vals(forecast->values, values, 1);
    return;
  }
  double *kept = (double *)forecast->values->data + row * forecast->width;
  if (memcmp(kept, values, forecast->width * sizeof(double)) != 0)
    td_surrogate_amend(forecast->surrogate, row, memcpy(kept, values, forecast->width * sizeof(double)));
}

void td_forecast_add(TdForecast *forecast, const double *point, const double *values) {
  set_row(forecast, forecast->points->len, point, values);
}

void td_forecast_observe(TdForecast *forecast, const TdTrialRows *rows) {
  g_autofree double *values = g_new(double, forecast->width);
  keep_rows(forecast, rows->count);
  for (size_t row = 0; row < rows->count; row++) {
    for (size_t output = 0; output < forecast->width; output++) {
      double value = rows->values[row * forecast->width + output];
      values[output] = td_warp_apply(&forecast->warps[output], td_forecast_limit(value));
    }
    set_row(forecast, row, rows->points + row * forecast->plan->space.input_count, values);
  }
}

bool td_forecast_predict(const TdForecast *forecast, size_t count, const double *points, const size_t *candidates,
                         const TdPrediction *prediction, GError **error) {
  const TdSpace *space = &forecast->plan->space;
  g_autofree double *coordinates = g_new(double, count * space->input_count);
  td_point_coordinates(space, count, points, coordinates);
  for (size_t point = 0; candidates && point < count; point++)
    candidates = candidates[point] == TD_NO_POINT ? NULL : candidates;
  TdPoints where = {count, coordinates, candidates};
  return td_surrogate_predict(forecast->surrogate, &where, prediction, error);
}
