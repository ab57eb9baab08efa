/* Checks surrogates and acquisitions, with their default options. */
#include "catalog/check.h"

#include <math.h>
#include <tidings/surrogate.h>

enum { INPUTS = 2, OUTPUTS = 2, ROWS = 12, SAMPLES = 8 };
#define STEP 1e-4

typedef struct {
  double moments[2][OUTPUTS]; /* The means, and the variances. */
  double gradients[2][OUTPUTS * INPUTS];
} Moments;

static bool blame(TdCheck *check, GError *cause) {
  td_check_fail(check, "%s", cause->message);
  g_error_free(cause);
  return false;
}

static bool predict(TdCheck *check, const TdSurrogate *surrogate, const double *point, bool gradients,
                    Moments *result) {
  GError *cause = NULL;
  TdPrediction prediction = {.mean = result->moments[0],
                             .variance = result->moments[1],
                             .mean_gradient = gradients ? result->gradients[0] : NULL,
                             .variance_gradient = gradients ? result->gradients[1] : NULL};
  if (!td_surrogate_predict(surrogate, &(TdPoints){1, point, NULL}, &prediction, &cause))
    return blame(check, cause);
  for (size_t output = 0; output < OUTPUTS; output++)
    if (!isfinite(result->moments[0][output]) || !(result->moments[1][output] >= 0))
      return td_check_fail(check, "it predicted the mean %g with the variance %g", result->moments[0][output],
                           result->moments[1][output]);
  return true;
}

static bool check_gradients(TdCheck *check, const TdSurrogate *surrogate, const double *point, const Moments *centre) {
  for (size_t input = 0; input < INPUTS; input++) {
    Moments sides[2];
    for (int side = 0; side < 2; side++) {
      double moved[INPUTS] = {point[0], point[1]};
      moved[input] += side ? STEP : -STEP;
      if (!predict(check, surrogate, moved, false, &sides[side]))
        return false;
    }
    for (size_t moment = 0; moment < 2; moment++)
      for (size_t output = 0; output < OUTPUTS; output++)
        if (!td_check_agree(check, "gradients", centre->gradients[moment][output * INPUTS + input],
                            (sides[1].moments[moment][output] - sides[0].moments[moment][output]) / (2 * STEP),
                            "the gradient of a %s along input %zu", moment ? "variance" : "mean", input + 1))
          return false;
  }
  return true;
}

/* Two outputs, of which one is sometimes missing. */
static void add_rows(TdRandom random, TdSurrogate *surrogate) {
  double points[ROWS][INPUTS];
  td_random_design(random, INPUTS, 0, ROWS, points[0]);
  for (size_t row = 0; row < ROWS; row++) {
    const double *point = points[row];
    double values[OUTPUTS] = {sin(5 * point[0]) + cos(4 * point[1]), row % 4 == 3 ? NAN : sin(6 * point[0] * point[1])};
    td_surrogate_add(surrogate, point, values);
  }
}

bool td_check_surrogate(TdCheck *check, const TdSurrogateType *type) {
  static const TdSurrogateInput inputs[INPUTS] = {{"a", 0, 1, 0}, {"b", 0, 1, 0}};
  static const char *const names[OUTPUTS] = {"y", "z"};
  static const double point[INPUTS] = {0.37, 0.61};
  TdSurrogateTask task = {check->host, INPUTS, inputs, OUTPUTS, names, .seed = 1, .threads = 1};
  GError *cause = NULL;
  g_autoptr(TdSurrogate) fitted = td_surrogate_new(&task, type->descriptor.name, &cause);
  g_autoptr(TdSurrogate) restored = fitted ? td_surrogate_new(&task, type->descriptor.name, &cause) : NULL;
  if (!restored)
    return blame(check, cause);
  add_rows(check->random, fitted);
  add_rows(check->random, restored);
  if (!td_surrogate_fit(fitted, TD_FIT_FULL, &cause))
    return blame(check, cause);
  size_t count;
  g_autofree double *state = td_surrogate_save(fitted, &count);
  if (!td_surrogate_restore(restored, count, state))
    return td_check_fail(check, "it refuses the state that it saved");
  if (!td_surrogate_condition(restored, &cause))
    return blame(check, cause);
  Moments first;
  Moments second;
  if (!predict(check, fitted, point, type->gradients, &first) || !predict(check, restored, point, false, &second))
    return false;
  for (size_t moment = 0; moment < 2; moment++)
    for (size_t output = 0; output < OUTPUTS; output++)
      if (!td_check_agree(check, "predictions after saving", second.moments[moment][output],
                          first.moments[moment][output], "a restored %s", moment ? "variance" : "mean"))
        return false;
  return !type->gradients || check_gradients(check, fitted, point, &first);
}

/* `numbers` is the mean, the variance and the samples of one point; so is `slopes`, which may be NULL. */
static double score(const TdAcquisition *acquisition, size_t samples, const double *numbers, double *slopes) {
  double result = NAN;
  TdBeliefs beliefs = {
      1, numbers, numbers + 1, samples, samples ? numbers + 2 : NULL, .best = 0.4, .resolution = 0.05, .seed = 1};
  TdScores scores = {&result, slopes, slopes ? slopes + 1 : NULL, slopes && samples ? slopes + 2 : NULL};
  td_acquisition_score(acquisition, &beliefs, &scores);
  return result;
}

bool td_check_acquisition(TdCheck *check) {
  GError *cause = NULL;
  g_autoptr(TdAcquisition) acquisition = td_acquisition_new(check->host, check->descriptor->name, &cause);
  if (!acquisition)
    return blame(check, cause);
  TdBeliefKind needs = td_acquisition_needs(acquisition);
  bool smooth = needs == TD_BELIEF_FULL || needs == TD_BELIEF_DIAGONAL;
  for (size_t turn = 0; turn < 8; turn++) {
    size_t samples = needs == TD_BELIEF_DRAW ? 1 : turn % 2 * SAMPLES;
    double numbers[2 + SAMPLES];
    double slopes[2 + SAMPLES] = {0};
    for (size_t index = 0; index < 2 + SAMPLES; index++)
      numbers[index] = index == 1 ? 0.1 + td_random_uniform(&check->random) : td_random_normal(&check->random);
    if (!isfinite(score(acquisition, samples, numbers, smooth ? slopes : NULL)))
      return td_check_fail(check, "it returned a score that is NaN or infinite");
    for (size_t index = 0; smooth && index < 2 + samples; index++) {
      numbers[index] += TD_CHECK_STEP;
      double above = score(acquisition, samples, numbers, NULL);
      numbers[index] -= 2 * TD_CHECK_STEP;
      double below = score(acquisition, samples, numbers, NULL);
      numbers[index] += TD_CHECK_STEP;
      if (!td_check_agree(check, "derivatives", slopes[index], (above - below) / (2 * TD_CHECK_STEP),
                          "the derivative in %s",
                          index == 0   ? "the mean"
                          : index == 1 ? "the variance"
                                       : "a sample"))
        return false;
    }
  }
  return true;
}
