/* NLopt takes the steps; what it sees, and when it stops, are decided here.
 *
 * Its first step is minus the gradient, so each run scales the function to keep that step short. Its own reports of
 * success are not trusted: a search ends on a small gradient, or when a fresh run from the best point gains nothing. */
#include <tidings/numerics/portable.h>

#include <glib.h>
#include <math.h>
#include <nlopt.h>
#include <tidings/numerics.h>

#define REMEMBERED_STEPS 30
/* A search that cannot move has stalled, and not converged, if the gradients promise this many tolerances more. */
#define STALL_FACTOR 1e5

typedef struct {
  TdMinimization problem; /* With its defaults filled in. */
  TdMinimum result;
  bool ended;
  double *best, *best_gradient, *trial, *trial_gradient;
  /* Of the present run. */
  nlopt_opt optimizer;
  double scale;
  unsigned small_gains; /* In a row. */
  double promise;       /* The least gain that a secant through the best point still expects. */
} Search;

static double tolerance(const Search *search) {
  return search->problem.value_tolerance * fmax(1, fabs(search->result.value));
}

static void end(Search *search, TdMinimumStatus status) {
  search->ended = true;
  search->result.status = status;
}

/* The largest slope at the best point that does not lead out of bounds. */
static double free_slope(const Search *search) {
  double largest = 0;
  for (size_t axis = 0; axis < search->problem.size; axis++) {
    double slope = search->best_gradient[axis];
    if (slope > 0 ? search->best[axis] > search->problem.lower[axis] : search->best[axis] < search->problem.upper[axis])
      largest = fmax(largest, fabs(slope));
  }
  return largest;
}

/* The derivative along the step from the best point to the trial. */
static double slope_along(const Search *search, const double *gradient) {
  double slope = 0;
  for (size_t axis = 0; axis < search->problem.size; axis++)
    slope += gradient[axis] * (search->trial[axis] - search->best[axis]);
  return slope;
}

static void place_trial(Search *search, const double *x) {
  for (size_t axis = 0; axis < search->problem.size; axis++)
    search->trial[axis] = fmin(fmax(x[axis], search->problem.lower[axis]), search->problem.upper[axis]);
}

/* NaN unless the value and its gradient are finite. */
static double evaluate_trial(Search *search) {
  search->result.evaluations++;
  double value = search->problem.evaluate(search->trial, search->trial_gradient, search->problem.user);
  bool finite = isfinite(value);
  for (size_t axis = 0; finite && axis < search->problem.size; axis++)
    finite = isfinite(search->trial_gradient[axis]);
  return finite ? value : NAN;
}

static void accept_trial(Search *search, double value) {
  search->result.value = value;
  memcpy(search->best, search->trial, search->problem.size * sizeof(double));
  memcpy(search->best_gradient, search->trial_gradient, search->problem.size * sizeof(double));
  if (free_slope(search) <= search->problem.gradient_tolerance)
    end(search, TD_MINIMUM_CONVERGED);
}

/* Returns the value that NLopt is to see, with the gradient in `trial_gradient`. */
static double try_trial(Search *search) {
  const TdMinimization *problem = &search->problem;
  double value = evaluate_trial(search);
  double slope = slope_along(search, search->best_gradient);
  if (isnan(value)) {
    /* As if the function turned up again half way, which makes the line search step back. */
    for (size_t axis = 0; axis < problem->size; axis++)
      search->trial_gradient[axis] = -search->best_gradient[axis];
    return search->result.value + fabs(slope);
  }
  double curvature = slope_along(search, search->trial_gradient) - slope;
  if (curvature > 0)
    search->promise = fmin(search->promise, slope * slope / (2 * curvature));
  double gain = search->result.value - value;
  if (gain > tolerance(search))
    search->small_gains = 0;
  else if (fabs(slope) <= 2 * tolerance(search))
    search->small_gains++;
  if (gain > 0) {
    accept_trial(search, value);
    search->result.iterations++;
    if (problem->progress && !problem->progress(search->result.iterations, search->best, value, problem->user))
      end(search, TD_MINIMUM_STOPPED);
  }
  return value;
}

static bool run_is_over(const Search *search) {
  return search->ended || search->small_gains >= 2;
}

static double objective(unsigned size, const double *x, double *gradient, void *user) {
  Search *search = user;
  place_trial(search, x);
  double value = search->result.value;
  const double *source = search->best_gradient;
  if (!run_is_over(search) && memcmp(search->trial, search->best, size * sizeof(double)) != 0) {
    value = try_trial(search);
    source = search->trial_gradient;
    if (!search->ended && search->result.evaluations >= search->problem.most_evaluations)
      end(search, TD_MINIMUM_EXHAUSTED);
  }
  if (run_is_over(search))
    nlopt_force_stop(search->optimizer);
  for (unsigned axis = 0; gradient && axis < size; axis++)
    gradient[axis] = search->scale * source[axis];
  return search->scale * value;
}

static void run(Search *search, double *x) {
  const TdMinimization *problem = &search->problem;
  double before = search->result.value;
  search->scale = fmin(1, problem->first_step / free_slope(search));
  search->small_gains = 0;
  search->promise = INFINITY;
  search->optimizer = nlopt_create(NLOPT_LD_LBFGS, problem->size);
  nlopt_set_min_objective(search->optimizer, objective, search);
  nlopt_set_lower_bounds(search->optimizer, problem->lower);
  nlopt_set_upper_bounds(search->optimizer, problem->upper);
  nlopt_set_vector_storage(search->optimizer, REMEMBERED_STEPS);
  nlopt_set_maxeval(search->optimizer, (int)MIN(problem->most_evaluations + 1, G_MAXINT));
  memcpy(x, search->best, problem->size * sizeof(double));
  double ignored = 0;
  nlopt_optimize(search->optimizer, x, &ignored);
  nlopt_destroy(search->optimizer);
  if (search->ended)
    return;
  if (before - search->result.value <= 2 * tolerance(search))
    end(search, search->promise <= STALL_FACTOR * tolerance(search) ? TD_MINIMUM_CONVERGED : TD_MINIMUM_STALLED);
  else if (problem->rough && run_is_over(search))
    end(search, TD_MINIMUM_CONVERGED);
}

static const double *bounds_or(const double *given, double fallback, size_t size, double *room) {
  for (size_t axis = 0; !given && axis < size; axis++)
    room[axis] = fallback;
  return given ? given : room;
}

TdMinimum td_minimize(const TdMinimization *problem, double *x) {
  size_t size = problem->size;
  g_autofree double *room = g_new0(double, 6 * size + 1);
  Search search = {.problem = *problem,
                   .best = room,
                   .best_gradient = room + size,
                   .trial = room + 2 * size,
                   .trial_gradient = room + 3 * size};
  search.problem.lower = bounds_or(problem->lower, -INFINITY, size, room + 4 * size);
  search.problem.upper = bounds_or(problem->upper, INFINITY, size, room + 5 * size);
  search.problem.first_step = problem->first_step > 0 ? problem->first_step : 1;
  search.problem.gradient_tolerance = problem->gradient_tolerance > 0 ? problem->gradient_tolerance : 1e-6;
  search.problem.value_tolerance = problem->value_tolerance > 0 ? problem->value_tolerance : 1e-12;
  search.problem.most_evaluations = problem->most_evaluations ? problem->most_evaluations : 10000;
  place_trial(&search, x);
  accept_trial(&search, evaluate_trial(&search));
  if (isnan(search.result.value))
    end(&search, TD_MINIMUM_BAD_START);
  while (!search.ended)
    run(&search, x);
  memcpy(x, search.best, size * sizeof(double));
  return search.result;
}
