#include "study/standing.h"

/* Of the gap between the best two trials. */
#define RESOLUTION 1e-3

/* Puts NaN where a value is to be the forecast's mean. Returns whether any is. */
static bool take_exact_values(const TdForecast *forecast, const TdTrialRows *rows, double *values) {
  bool open = false;
  for (size_t cell = 0; cell < rows->width; cell++) {
    bool noisy = td_surrogate_noise(forecast->surrogate, cell) > 0;
    for (size_t index = cell; index < rows->count * rows->width; index += rows->width) {
      values[index] = noisy ? NAN : ((const double *)forecast->values->data)[index];
      open |= forecast->plan->uses[cell] && isnan(values[index]);
    }
  }
  return open;
}

/* With `values` for each of at most TD_LANES records. */
static void rate(TdEvaluator *evaluator, size_t count, const TdRecord *const *records, const double *values,
                 double *merits) {
  const TdPlan *plan = evaluator->plan;
  for (size_t lane = 0; lane < count; lane++) {
    td_evaluator_set_point(evaluator, lane, 1, records[lane]->point, records[lane]->candidate);
    td_evaluator_set_outputs(evaluator, lane, values + lane * plan->space.cell_count);
  }
  td_evaluator_run(evaluator, count, NULL);
  for (size_t lane = 0; lane < count; lane++) {
    double merit = td_evaluator_root(evaluator, 0, lane);
    bool feasible = records[lane]->inside && isfinite(merit);
    for (size_t index = 1; index < plan->criterion_count; index++)
      feasible &= td_criterion_holds(&plan->criteria[index], td_evaluator_root(evaluator, index, lane));
    merits[lane] = feasible ? merit : NAN;
  }
}

double *td_merits(const TdForecast *forecast, const TdTrialRows *rows, GError **error) {
  g_autofree double *values = g_new0(double, rows->count * rows->width);
  if (take_exact_values(forecast, rows, values)) {
    g_autofree double *means = g_new(double, rows->count * rows->width);
    g_autofree size_t *candidates = g_new(size_t, rows->count);
    for (size_t row = 0; row < rows->count; row++)
      candidates[row] = rows->records[row]->candidate;
    if (!td_forecast_predict(forecast, rows->count, rows->points, candidates, &(TdPrediction){.mean = means}, error))
      return NULL;
    for (size_t index = 0; index < rows->count * rows->width; index++)
      values[index] = isnan(values[index]) ? means[index] : values[index];
  }
  g_autoptr(TdEvaluator) evaluator = td_evaluator_new_criteria(forecast->plan, false);
  double *merits = g_new(double, rows->count + 1);
  for (size_t first = 0; first < rows->count; first += TD_LANES)
    rate(evaluator, MIN(TD_LANES, rows->count - first), rows->records + first, values + first * rows->width,
         merits + first);
  return merits;
}

size_t td_leader(size_t count, const double *merits, double ceiling) {
  size_t leader = SIZE_MAX;
  for (size_t row = 0; row < count; row++)
    if (merits[row] < ceiling && (leader == SIZE_MAX || merits[row] > merits[leader]))
      leader = row;
  return leader;
}

/* The resolution follows the gap to the runner-up, so it shrinks as the search closes in. */
void td_outlook_rank(TdOutlook *outlook, size_t count, const double *merits) {
  double best = NAN;
  double worst = NAN;
  double second = NAN;
  for (size_t row = 0; row < count; row++) {
    best = fmax(best, merits[row]);
    worst = fmin(worst, merits[row]);
  }
  for (size_t row = 0; row < count; row++)
    second = merits[row] < best ? fmax(second, merits[row]) : second;
  outlook->best = best;
  outlook->spread = best > worst ? best - worst : fabs(best) > 0 ? fabs(best) : 1;
  outlook->resolution = fmax(RESOLUTION * (best > second ? best - second : outlook->spread), 1e-140);
}

static bool is_near(const TdSpace *space, const TdRegion *region, const double *point) {
  for (size_t index = 0; index < space->input_count; index++) {
    double unit = td_input_unit(&space->inputs[index], point[index]);
    double margin = region->high[index] - region->low[index] + 1e-12;
    if (unit < region->low[index] - margin || unit > region->high[index] + margin)
      return false;
  }
  return true;
}

/* Outputs that have not come yet may follow. In a pool no point can repeat, so there they are simply missing. */
static bool is_open(const TdPlan *plan, const TdRecord *record) {
  bool lacking = false;
  for (size_t cell = 0; !plan->candidates && cell < plan->space.cell_count; cell++)
    lacking |= plan->uses[cell] && isnan(record->outputs[cell]);
  return record->trial.state == TD_TRIAL_DONE ? lacking : record->trial.state != TD_TRIAL_CANCELLED;
}

/* An imagined result is the posterior mean, which leaves the mean as it is everywhere. So all can be found at once. */
bool td_outlook_imagine(TdOutlook *outlook, TdForecast *forecast, const TdLedger *ledger, GArray *pending,
                        GError **error) {
  const TdPlan *plan = forecast->plan;
  size_t cells = plan->space.cell_count;
  g_auto(TdTrialRows) open = td_trial_rows_new(&plan->space, td_ledger_count(ledger), cells);
  for (size_t index = 0; index < td_ledger_count(ledger); index++) {
    const TdRecord *record = td_ledger_at(ledger, index);
    if (is_open(plan, record) && is_near(&plan->space, outlook->region, record->point))
      td_trial_rows_add(&open, record, record->outputs);
  }
  if (open.count == 0)
    return true;
  if (!td_forecast_predict(forecast, open.count, open.points, NULL, &(TdPrediction){.mean = open.values}, error))
    return false;
  g_autoptr(TdEvaluator) evaluator = td_evaluator_new_criteria(plan, false);
  bool coupled = td_surrogate_type(forecast->surrogate)->coupled;
  double best = outlook->best;
  for (size_t row = 0; row < open.count; row++) {
    const TdRecord *record = open.records[row];
    double *values = open.values + row * cells;
    for (size_t cell = 0; cell < cells; cell++)
      values[cell] = isnan(record->outputs[cell]) && (coupled || plan->uses[cell]) ? values[cell] : NAN;
    td_forecast_add(forecast, record->point, values);
    if (record->trial.state != TD_TRIAL_PENDING)
      continue;
    double merit = NAN;
    rate(evaluator, 1, &record, values, &merit);
    outlook->best = merit <= best ? outlook->best : fmax(outlook->best, merit + outlook->margin);
    g_array_append_vals(pending, record->point, 1);
  }
  outlook->pending_count = pending->len;
  outlook->pending = (const double *)pending->data;
  return td_surrogate_condition(forecast->surrogate, error);
}
