/* Scores a finished run against the true function. */
#include "experiment/run.h"

#include <tidings/numerics/normal.h>

/* Without a pool, predictions are judged at this many random points; with one, at no more than the second number. */
#define RANDOM_POINTS 500
#define MOST_CANDIDATES 5000

/* Points that were not tried, with their true outputs. */
typedef struct {
  GArray *points;
  GArray *outputs;
} HeldOut;

static TdPointSet *tried_points(const TdStudy *study) {
  TdPointSet *tried = td_point_set_new(td_study_space(study)->input_count);
  for (size_t number = 1; number <= td_study_trial_count(study); number++)
    td_point_set_add(tried, td_study_trial(study, number)->point, number);
  return tried;
}

/* Evaluates the pool, or random points, and returns the best objective among them. */
static double survey(const TdRun *run, const HeldOut *held) {
  const TdSpace *space = td_study_space(run->study);
  size_t count = run->positions ? space->candidate_count : RANDOM_POINTS;
  TdRandom random = td_random_stream(run->result->seed, 0, "held out");
  g_autofree double *sample = run->positions ? NULL : td_space_sample(space, count, &random);
  g_autofree double *outputs = g_new(double, space->cell_count);
  g_autoptr(TdPointSet) tried = tried_points(run->study);
  size_t stride = (count + MOST_CANDIDATES - 1) / MOST_CANDIDATES;
  double best = NAN;
  for (size_t index = 0; index < count; index++) {
    const double *point = (sample ? sample : space->candidates) + index * space->input_count;
    if (!td_truth_evaluate(run->truth, point, sample ? TD_NO_POINT : index, td_random_bits(&random), outputs,
                           &(TdFault){0}))
      continue;
    td_run_consider(run, point, outputs, &best);
    if (index % stride == 0 && td_point_set_find(tried, point) == TD_NO_POINT) {
      g_array_append_vals(held->points, point, 1);
      g_array_append_vals(held->outputs, outputs, 1);
    }
  }
  return best;
}

static bool score_predictions(TdRun *run, const HeldOut *held, GError **error) {
  size_t count = held->points->len * td_study_space(run->study)->cell_count;
  g_autofree double *means = g_new(double, count);
  g_autofree double *sds = g_new(double, count);
  if (count > 0 && !td_study_predict(run->study, held->points->len, (const double *)held->points->data,
                                     &(TdStudyPrediction){.means = means, .sds = sds}, error))
    return false;
  double squares = 0;
  double loss = 0;
  for (size_t cell = 0; cell < count; cell++) {
    double miss = ((const double *)held->outputs->data)[cell] - means[cell];
    squares += miss * miss;
    loss += log(sds[cell]) - td_normal_log_density(miss / sds[cell]);
  }
  run->result->rmse = count ? sqrt(squares / (double)count) : NAN;
  run->result->log_loss = count ? loss / (double)count : NAN;
  return true;
}

bool td_run_judge(TdRun *run, size_t steps, GError **error) {
  const TdSpace *space = td_study_space(run->study);
  g_autoptr(GArray) points = g_array_new(FALSE, FALSE, space->input_count * sizeof(double));
  g_autoptr(GArray) outputs = g_array_new(FALSE, FALSE, space->cell_count * sizeof(double));
  const HeldOut held = {points, outputs};
  double best = survey(run, &held);
  TdArmRun *result = run->result;
  result->pool_best = run->positions ? best : NAN;
  result->found_at = run->positions ? INFINITY : NAN;
  for (size_t step = steps + 1; run->positions && step-- > 0;)
    if (space->maximize ? result->best[step] >= best : result->best[step] <= best)
      result->found_at = (double)step;
  return score_predictions(run, &held, error);
}
