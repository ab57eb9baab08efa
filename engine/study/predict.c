/* Predictions for the user. They come from a forecast of their own, in the outputs' units, so that asking for them
 * never changes the trials that follow. */
#include "study/belief.h"
#include "study/study.h"

enum { MOST_FOLDS = 10 };

static void put(double *array, size_t index, double value) {
  if (array)
    array[index] = value;
}

/* Independent outputs say nothing of one that was never measured. */
static bool *find_known_cells(const TdForecast *forecast, const TdTrialRows *rows) {
  bool coupled = td_surrogate_type(forecast->surrogate)->coupled;
  bool *known = g_new0(bool, rows->width);
  for (size_t index = 0; index < rows->count * rows->width; index++)
    known[index % rows->width] |= coupled || !isnan(rows->values[index]);
  return known;
}

/* Writes to row `places[point]` of the prediction, or to row `point` if `places` is NULL. */
static bool predict(const TdForecast *forecast, const bool *known, size_t count, const double *points,
                    const size_t *places, const TdStudyPrediction *prediction, GError **error) {
  const TdPlan *plan = forecast->plan;
  size_t cells = plan->space.cell_count;
  bool objective_known = true;
  for (size_t place = 0; place < plan->criteria[0].cell_count; place++)
    objective_known &= known[plan->criteria[0].cells[place]];
  g_autoptr(TdBeliever) believer = td_believer_new(forecast, prediction->objective_means || prediction->objective_sds);
  for (size_t first = 0; first < count; first += believer->most_points) {
    size_t lanes = MIN(believer->most_points, count - first);
    const double *block = points + first * plan->space.input_count;
    size_t candidates[TD_LANES];
    for (size_t lane = 0; plan->candidates && lane < lanes; lane++) {
      const double *point = block + lane * plan->space.input_count;
      candidates[lane] =
          plan->column_count ? td_plan_find_candidate(plan, point) : td_point_set_find(plan->candidates, point);
    }
    if (!td_believer_run(believer, lanes, block, plan->candidates ? candidates : NULL, false, error))
      return false;
    for (size_t lane = 0; lane < lanes; lane++) {
      size_t row = places ? places[first + lane] : first + lane;
      for (size_t cell = 0; cell < cells; cell++) {
        put(prediction->means, row * cells + cell, known[cell] ? believer->outputs.mean[lane * cells + cell] : NAN);
        put(prediction->sds, row * cells + cell,
            known[cell] ? sqrt(believer->outputs.variance[lane * cells + cell]) : NAN);
      }
      put(prediction->objective_means, row,
          objective_known ? (plan->space.maximize ? 1 : -1) * believer->means[lane] : NAN);
      put(prediction->objective_sds, row, objective_known ? sqrt(believer->variances[lane]) : NAN);
    }
  }
  return true;
}

static bool update(TdStudy *study, GError **error) {
  TdLearner *learner = &study->predictor;
  if (learner->forecast && study->predictor_version == study->ledger->version)
    return true;
  if (!learner->forecast &&
      !(learner->forecast = td_forecast_new(study->plan, study->plan->method.surrogate, NULL, error)))
    return false;
  g_auto(TdTrialRows) rows = td_trial_rows_of_done(study->ledger, false);
  if (!td_learner_learn(learner, &rows, error)) {
    td_learner_clear(learner);
    return false;
  }
  g_free(study->known_cells);
  study->known_cells = find_known_cells(learner->forecast, &rows);
  study->predictor_version = study->ledger->version;
  return true;
}

bool td_study_predict(TdStudy *study, size_t count, const double *points, const TdStudyPrediction *prediction,
                      GError **error) {
  return update(study, error) &&
         predict(study->predictor.forecast, study->known_cells, count, points, NULL, prediction, error);
}

static void clear_prediction(const TdStudy *study, const TdStudyPrediction *prediction) {
  size_t count = td_study_trial_count(study);
  for (size_t index = 0; index < count * study->plan->space.cell_count; index++) {
    put(prediction->means, index, NAN);
    put(prediction->sds, index, NAN);
  }
  for (size_t row = 0; row < count; row++) {
    put(prediction->objective_means, row, NAN);
    put(prediction->objective_sds, row, NAN);
  }
}

/* The hyperparameters stay those of the fit to all the trials. */
bool td_study_cross_validate(TdStudy *study, const TdStudyPrediction *prediction, GError **error) {
  clear_prediction(study, prediction);
  if (!update(study, error))
    return false;
  study->predictor_version--; /* The forecast is about to lose rows. */
  TdForecast *forecast = study->predictor.forecast;
  g_auto(TdTrialRows) rows = td_trial_rows_of_done(study->ledger, false);
  g_autofree size_t *places = g_new(size_t, rows.count);
  size_t folds = MIN(rows.count, MOST_FOLDS);
  for (size_t fold = 0; fold < folds; fold++) {
    g_auto(TdTrialRows) kept = td_trial_rows_new(&study->plan->space, rows.count, rows.width);
    g_auto(TdTrialRows) held = td_trial_rows_new(&study->plan->space, rows.count, rows.width);
    for (size_t row = 0; row < rows.count; row++) {
      if (row % folds == fold)
        places[held.count] = rows.records[row]->trial.number - 1;
      td_trial_rows_add(row % folds == fold ? &held : &kept, rows.records[row], rows.values + row * rows.width);
    }
    g_autofree bool *known = find_known_cells(forecast, &kept);
    td_forecast_observe(forecast, &kept);
    if (!td_surrogate_condition(forecast->surrogate, error) ||
        !predict(forecast, known, held.count, held.points, places, prediction, error))
      return false;
  }
  return true;
}

bool td_study_score(TdStudy *study, size_t count, const double *points, double *scores, GError **error) {
  TdSearch *search = td_search_new(study->ledger);
  bool scored = td_search_recall(search, study->memory, error) && td_search_score(search, count, points, scores, error);
  td_search_free(search);
  return scored;
}
