#include "study/score.h"

#include <tidings/numerics.h>

/* The weight of log(margin) in a climb, which then ends within about this much of the best score on the edge. */
#define BARRIER 0.01
/* Failures teach the surrogate nothing, so a failing part of the space looks promising for ever. The chance of success
 * is therefore raised to a power, and a steep wall stands where failure is expected. */
#define FAILURE_AVERSION 2
#define FAILURE_WALL 1e6
/* Minus the log of a gain, as a share of the objective's range. */
#define HOPELESS 30
/* A pending trial repels others within about this share of the region. */
#define REPULSION 0.03

TdScorer *td_scorer_new(const TdOutlook *outlook) {
  TdScorer *scorer = g_new0(TdScorer, 1);
  scorer->outlook = outlook;
  scorer->believer = td_believer_new(outlook->forecast, td_acquisition_needs(outlook->acquisition) == TD_BELIEF_FULL);
  return scorer;
}

void td_scorer_free(TdScorer *scorer) {
  if (!scorer)
    return;
  td_believer_free(scorer->believer);
  g_clear_error(&scorer->error);
  g_free(scorer);
}

double td_outlook_unit(const TdOutlook *outlook) {
  return td_acquisition_type(outlook->acquisition)->logarithmic ? 1 : outlook->spread;
}

/* log P(X > 0) for a normal X, with its derivatives. */
static double log_chance(double mean, double variance, double *by_mean, double *by_variance) {
  double sd = fmax(sqrt(variance), fmax(1e-9 * fabs(mean), 1e-150));
  double slope = 0;
  double value = td_normal_log_cdf(mean / sd, &slope);
  *by_mean = slope / sd;
  *by_variance = sd * sd > 2 * variance ? 0 : -0.5 * (slope / sd) * (mean / sd) / sd;
  return value;
}

/* In each of these, `gradient` is NULL, or there is one point and the term's gradient is added to it. */

static void score_objective(TdScorer *scorer, size_t count, double *scores, double *gradient) {
  const TdOutlook *outlook = scorer->outlook;
  TdBeliever *believer = scorer->believer;
  bool sampled = !outlook->forecast->plan->criteria[0].linear;
  bool computable[TD_LANES];
  for (size_t point = 0; point < count; point++) {
    scores[point] = 0;
    if ((computable[point] = isfinite(believer->means[point]) && isfinite(believer->variances[point])))
      continue;
    believer->means[point] = believer->variances[point] = 0;
    if (sampled)
      memset(believer->samples + point * TD_SAMPLES, 0, TD_SAMPLES * sizeof(double));
  }
  if (!isnan(outlook->best)) {
    TdBeliefs beliefs = {count,
                         believer->means,
                         believer->variances,
                         sampled ? TD_SAMPLES : 0,
                         sampled ? believer->samples : NULL,
                         outlook->best,
                         outlook->resolution,
                         outlook->seed};
    double by_mean = 0;
    double by_variance = 0;
    double by_samples[TD_SAMPLES] = {0};
    TdScores wanted = {scores, &by_mean, &by_variance, sampled ? by_samples : NULL};
    td_acquisition_score(outlook->acquisition, &beliefs, gradient ? &wanted : &(TdScores){.score = scores});
    if (gradient)
      td_believer_pull(believer, 0, by_mean, by_variance, by_samples, gradient);
  }
  for (size_t point = 0; point < count; point++)
    scores[point] = computable[point] ? scores[point] : -G_MAXDOUBLE;
}

static void score_requirements(TdScorer *scorer, size_t count, double *scores, double *gradient) {
  const TdPlan *plan = scorer->outlook->forecast->plan;
  TdBeliever *believer = scorer->believer;
  double unit = td_outlook_unit(scorer->outlook);
  for (size_t index = 1; index < plan->criterion_count; index++) {
    const TdCriterion *requirement = &plan->criteria[index];
    for (size_t point = 0; point < count; point++) {
      double margin = believer->means[index * TD_LANES + point];
      double by_mean = 0;
      double by_variance = 0;
      if (requirement->modelled && isfinite(margin)) {
        scores[point] +=
            unit * log_chance(margin, believer->variances[index * TD_LANES + point], &by_mean, &by_variance);
      } else if (requirement->modelled) {
        scores[point] = -G_MAXDOUBLE;
      } else if (!td_criterion_holds(requirement, margin)) {
        scores[point] = -INFINITY;
      } else if (gradient && margin > 0 && isfinite(margin)) {
        scores[point] += unit * BARRIER * log(margin);
        by_mean = BARRIER / margin;
      }
      if (gradient)
        td_believer_pull(believer, index, unit * by_mean, unit * by_variance, NULL, gradient);
    }
  }
}

/* A Gaussian tail gives log scores of minus millions, which no other term could weigh against. Below HOPELESS they
 * keep their order, but fall only as a logarithm. */
static double soften(const TdOutlook *outlook, double score, double *gradient) {
  double excess = (log(outlook->spread) - score) / HOPELESS;
  if (!(excess > 1))
    return score;
  for (size_t index = 0; gradient && index < outlook->forecast->plan->space.input_count; index++)
    gradient[index] /= excess;
  return log(outlook->spread) - HOPELESS * (1 + log(excess));
}

static bool score_success(const TdOutlook *outlook, size_t count, const double *points, double *scores,
                          double *gradient, GError **error) {
  size_t inputs = outlook->forecast->plan->space.input_count;
  double means[TD_LANES];
  double variances[TD_LANES];
  g_autofree double *slopes = gradient ? g_new(double, 2 * inputs) : NULL;
  TdPrediction prediction = {means, variances, NULL, slopes, slopes ? slopes + inputs : NULL, NULL};
  if (!td_forecast_predict(outlook->success, count, points, NULL, &prediction, error))
    return false;
  double weight = FAILURE_AVERSION * td_outlook_unit(outlook);
  double noise = td_surrogate_noise(outlook->success->surrogate, 0);
  for (size_t point = 0; point < count; point++) {
    double by_mean = 0;
    double by_variance = 0;
    scores[point] += weight * log_chance(means[point], variances[point] + noise, &by_mean, &by_variance);
    double shortfall = fmax(0, outlook->least_success - means[point]);
    scores[point] -= weight * FAILURE_WALL * shortfall * shortfall;
    by_mean += 2 * FAILURE_WALL * shortfall;
    for (size_t input = 0; gradient && input < inputs; input++)
      gradient[input] += weight * (by_mean * slopes[input] + by_variance * slopes[inputs + input]);
  }
  return true;
}

/* log(r² / (r² + REPULSION²)) for each pending trial. Under noise, its imagined result alone would not keep others
 * away. */
static double score_repulsion(const TdOutlook *outlook, const double *point, double *gradient) {
  const TdSpace *space = &outlook->forecast->plan->space;
  double unit = td_outlook_unit(outlook);
  double gaps[TD_MOST_INPUTS];
  double widths[TD_MOST_INPUTS];
  double own[TD_MOST_INPUTS];
  td_point_coordinates(space, 1, point, own);
  for (size_t index = 0; index < space->input_count; index++)
    widths[index] = td_input_span(&space->inputs[index]) * (outlook->region->high[index] - outlook->region->low[index]);
  double sum = 0;
  for (size_t other = 0; other < outlook->pending_count; other++) {
    td_point_coordinates(space, 1, outlook->pending + other * space->input_count, gaps);
    double squares = 1e-30;
    for (size_t index = 0; index < space->input_count; index++) {
      double gap = own[index] - gaps[index];
      gaps[index] =
          space->inputs[index].kind == TD_INPUT_CATEGORY || !(widths[index] > 0) ? gap != 0 : gap / widths[index];
      squares += gaps[index] * gaps[index];
    }
    double padded = squares + REPULSION * REPULSION;
    sum += log(squares / padded);
    for (size_t index = 0; gradient && index < space->input_count; index++)
      if (widths[index] > 0)
        gradient[index] += unit * (1 / squares - 1 / padded) * 2 * gaps[index] / widths[index];
  }
  return unit * sum;
}

/* The variance is highest in the corners, though a trial there tells least about the rest of the space. */
static double score_inwardness(const TdOutlook *outlook, const double *point, double *gradient) {
  const TdSpace *space = &outlook->forecast->plan->space;
  double sum = 0;
  for (size_t index = 0; index < space->input_count; index++) {
    const TdInput *input = &space->inputs[index];
    if (!isinf(td_input_size(input)))
      continue;
    double offset = 2 * td_input_unit(input, point[index]) - 1;
    double cube = offset * offset * offset;
    sum -= outlook->inward * cube * offset;
    if (gradient)
      gradient[index] -= outlook->inward * 8 * cube / td_input_span(input);
  }
  return sum;
}

static void score_block(TdScorer *scorer, size_t count, const double *points, const size_t *candidates, double *scores,
                        double *gradient) {
  const TdOutlook *outlook = scorer->outlook;
  const TdPlan *plan = outlook->forecast->plan;
  if (!scorer->error && td_believer_run(scorer->believer, count, points, candidates, gradient, &scorer->error)) {
    score_objective(scorer, count, scores, gradient);
    score_requirements(scorer, count, scores, gradient);
    if (gradient)
      td_believer_finish(scorer->believer, gradient);
    for (size_t point = 0; td_acquisition_type(outlook->acquisition)->logarithmic && point < count; point++)
      scores[point] = soften(outlook, scores[point], gradient);
    if (outlook->success)
      score_success(outlook, count, points, scores, gradient, &scorer->error);
    for (size_t point = 0; outlook->pending_count && !plan->candidates && point < count; point++)
      scores[point] += score_repulsion(outlook, points + point * plan->space.input_count, gradient);
    for (size_t point = 0; outlook->inward > 0 && point < count; point++)
      scores[point] += score_inwardness(outlook, points + point * plan->space.input_count, gradient);
  }
  for (size_t point = 0; point < count; point++)
    scores[point] = scorer->error || isnan(scores[point]) ? -INFINITY : scores[point];
}

void td_scorer_score(TdScorer *scorer, size_t count, const double *points, const size_t *candidates, double *scores) {
  size_t inputs = scorer->outlook->forecast->plan->space.input_count;
  size_t most = scorer->believer->most_points;
  for (size_t first = 0; first < count; first += most)
    score_block(scorer, MIN(most, count - first), points + first * inputs, candidates ? candidates + first : NULL,
                scores + first, NULL);
}

double td_scorer_slope(TdScorer *scorer, const double *point, double *gradient) {
  memset(gradient, 0, scorer->outlook->forecast->plan->space.input_count * sizeof(double));
  double score = 0;
  score_block(scorer, 1, point, NULL, &score, gradient);
  return score;
}

/* A point whose drawn outputs break requirements ranks below all that break none, by how many they break. */
bool td_outlook_draw(const TdOutlook *outlook, size_t count, const double *points, const size_t *candidates,
                     double *scores, GError **error) {
  const TdForecast *forecast = outlook->forecast;
  const TdPlan *plan = forecast->plan;
  size_t inputs = plan->space.input_count;
  g_autofree double *coordinates = g_new(double, count *inputs);
  g_autofree double *outputs = g_new(double, count * forecast->width);
  td_point_coordinates(&plan->space, count, points, coordinates);
  if (!td_surrogate_draw(forecast->surrogate, &(TdPoints){count, coordinates, candidates}, outlook->seed, outputs,
                         error))
    return false;
  g_autoptr(TdEvaluator) evaluator = td_evaluator_new_criteria(plan, false);
  for (size_t point = 0; point < count; point++) {
    td_evaluator_set_point(evaluator, 0, 1, points + point * inputs, td_candidate_at(candidates, point));
    td_evaluator_set_outputs(evaluator, 0, outputs + point * forecast->width);
    td_evaluator_run(evaluator, 1, NULL);
    double drawn = td_evaluator_root(evaluator, 0, 0);
    TdBeliefs beliefs = {1,
                         &drawn,
                         &(double){0},
                         1,
                         &drawn,
                         isnan(outlook->best) ? drawn : outlook->best,
                         outlook->resolution,
                         outlook->seed + point};
    scores[point] = -G_MAXDOUBLE;
    if (isfinite(drawn))
      td_acquisition_score(outlook->acquisition, &beliefs, &(TdScores){.score = &scores[point]});
    for (size_t index = 1; index < plan->criterion_count; index++)
      if (!td_criterion_holds(&plan->criteria[index], td_evaluator_root(evaluator, index, 0)))
        scores[point] -= 1e6 * td_outlook_unit(outlook);
    if (outlook->success && !score_success(outlook, 1, points + point * inputs, &scores[point], NULL, error))
      return false;
  }
  return true;
}
