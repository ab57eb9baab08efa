#include "math/quadrature.h"

#include <math.h>
#include <tidings/vector.h>

/* The orthonormal Hermite polynomial of an order; and the sum of the squares of those below it. */
static double hermite(size_t order, double point, double *squares) {
  double previous = 0;
  double value = 1;
  *squares = 0;
  for (size_t degree = 1; degree <= order; degree++) {
    double next = (point * value - sqrt((double)degree - 1) * previous) / sqrt((double)degree);
    *squares += value * value;
    previous = value;
    value = next;
  }
  return value;
}

/* Newton's method from the right of every root, with the roots already found divided out. */
static void gauss_hermite(size_t order, double *points, double *weights) {
  for (size_t root = 0; root < order; root++) {
    double point = root ? points[root - 1] - 1 / sqrt((double)order) : 2 * sqrt((double)order);
    double squares;
    for (int turn = 0; turn < 200; turn++) {
      double value = hermite(order, point, &squares);
      double slope = sqrt((double)order) * hermite(order - 1, point, &(double){0});
      for (size_t found = 0; found < root; found++)
        slope -= value / (point - points[found]);
      point -= value / slope;
      if (fabs(value / slope) < 1e-14)
        break;
    }
    points[root] = point;
    weights[root] = 1 / squares;
  }
}

static void set_axis_points(TdNormalPoints *made) {
  double spread = (double)made->dimensions + 2;
  made->weights[0] = 2 / spread;
  for (size_t point = 1; point < made->count; point++) {
    made->weights[point] = 0.5 / spread;
    made->points[point * made->dimensions + (point - 1) / 2] = point % 2 ? sqrt(spread) : -sqrt(spread);
  }
}

TdNormalPoints td_normal_points_new(size_t dimensions, size_t most_order, size_t most_points) {
  size_t order = dimensions ? most_order : 1;
  while (order > 2 && pow((double)order, (double)dimensions) > (double)most_points)
    order--;
  bool on_axes = order == 2 && dimensions > 1;
  TdNormalPoints made = {.dimensions = dimensions};
  made.count = on_axes ? 2 * dimensions + 1 : (size_t)pow((double)order, (double)dimensions);
  made.weights = g_new0(double, made.count *(dimensions + 1));
  made.points = made.weights + made.count;
  if (on_axes) {
    set_axis_points(&made);
    return made;
  }
  g_autofree double *rule = g_new(double, 2 * order);
  gauss_hermite(order, rule, rule + order);
  for (size_t point = 0; point < made.count; point++) {
    made.weights[point] = 1;
    for (size_t axis = 0, rest = point; axis < dimensions; axis++, rest /= order) {
      made.points[point * dimensions + axis] = rule[rest % order];
      made.weights[point] *= rule[order + rest % order];
    }
  }
  return made;
}

void td_normal_points_clear(TdNormalPoints *points) {
  g_free(points->weights);
}

static double clamp_entry(size_t size, const double *covariance, size_t entry) {
  double bound =
      sqrt(fmax(covariance[entry / size * (size + 1)], 0)) * sqrt(fmax(covariance[entry % size * (size + 1)], 0));
  return CLAMP(covariance[entry], -bound, bound);
}

/* Where dimensions are as good as certain or tied, rounding can leave the covariance a little indefinite. The
 * correlations then shrink by the least share that mends it. */
void td_normal_loadings(TdCovarianceFactor *factor, size_t size, const double *covariance, double *loadings) {
  bool finite = true;
  for (size_t entry = 0; entry < size * size; entry++)
    finite &= isfinite(covariance[entry]) != 0;
  bool factored = finite && td_covariance_factor(factor, size, covariance, size);
  for (int power = -14; finite && !factored && power <= 0; power += 2) {
    for (size_t entry = 0; entry < size * size; entry++)
      loadings[entry] = clamp_entry(size, covariance, entry) * (entry % (size + 1) ? 1 - pow(10, power) : 1);
    factored = td_covariance_factor(factor, size, loadings, size);
  }
  for (size_t entry = 0; entry < size * size; entry++)
    loadings[entry] = factored ? sqrt(factor->variances[entry / size]) * factor->generators[entry] : NAN;
}

/* Point k lies at centre + spread * STRETCH * sinh(t / STRETCH), for t a step apart and centred on 0. */
#define STRETCH 5.0
enum { FIRST_COUNT = 32, MOST_MOVES = 80 };
#define FIRST_STEP 0.45

/* Halving the step squares the error, so this much disagreement with every second point leaves about 1e-9. */
#define AGREEMENT 3e-5

typedef struct {
  double centre;
  double spread;
  double step;
  size_t count;
  int moves;
} Spacing;

/* What a grid found. The mean is of t, which has one however heavy the tails are. All are NaN if it found no mass.
 */
typedef struct {
  double mean;
  double width;  /* The standard deviation of a Gaussian with the same peak. */
  double edge;   /* The density at an end, as a share of the greatest. */
  double ends;   /* The share of the mass at the two ends. */
  double tails;  /* And of the variance. */
  double coarse; /* How far every second point alone disagrees. */
} Finding;

/* Carries points from the real line to the support, and adds the logs of their slopes. */
static void map_points(TdSupport support, size_t count, double *points, double *logs) {
  for (size_t index = 0; support != TD_SUPPORT_REAL && index < count; index++) {
    double point = points[index];
    logs[index] = support == TD_SUPPORT_UNIT ? -fabs(point) - 2 * log1p(exp(-fabs(point))) : point;
    points[index] = support == TD_SUPPORT_UNIT ? 1 / (1 + exp(-point)) : exp(point);
    if (points[index] == 0 || points[index] == (support == TD_SUPPORT_UNIT ? 1 : INFINITY)) {
      points[index] = 0.5;
      logs[index] = -INFINITY;
    }
  }
}

/* Turns the logs in `weights` into ratios to the greatest, which is left in `log_total`. */
static void leave_logs(TdGrid *grid) {
  size_t peak = 0;
  for (size_t index = 0; index < grid->count; index++) {
    grid->weights[index] = grid->weights[index] < INFINITY ? grid->weights[index] : -INFINITY;
    peak = grid->weights[index] > grid->weights[peak] ? index : peak;
  }
  grid->log_total = grid->weights[peak];
  for (size_t index = 0; index < grid->count; index++)
    grid->weights[index] -= grid->log_total;
  td_vector_exp(grid->count, grid->weights, grid->weights);
}

static bool evaluate(TdGrid *grid, const TdGridTask *task, GError **error) {
  for (size_t first = 0; first < grid->count; first += TD_GRID_BATCH) {
    size_t count = MIN(TD_GRID_BATCH, grid->count - first);
    double logs[TD_GRID_BATCH];
    if (!task->log_density(task->user, count, grid->points + first, logs, error))
      return false;
    for (size_t index = 0; index < count; index++)
      grid->weights[first + index] += logs[index];
  }
  return true;
}

/* Normalises the weights, and finds the moments. */
static void summarize(TdGrid *grid) {
  double total = 0;
  double sum = 0;
  double middle = grid->points[grid->count / 2];
  for (size_t index = 0; index < grid->count; index++) {
    total += grid->weights[index];
    sum += grid->weights[index] * (grid->points[index] - middle);
  }
  double mean = middle + sum / total;
  double variance = 0;
  for (size_t index = 0; index < grid->count; index++) {
    grid->weights[index] *= 1 / total;
    variance += grid->weights[index] * (grid->points[index] - mean) * (grid->points[index] - mean);
  }
  grid->log_total += log(total);
  grid->mean = mean;
  grid->variance = variance;
}

/* `growth` is exp(t / STRETCH) at each point. */
static Finding weigh(TdGrid *grid, const Spacing *spacing, const double *growth) {
  leave_logs(grid);
  size_t last = grid->count - 1;
  double edge = fmax(grid->weights[0], grid->weights[last]);
  double sums[2][2] = {{0}};
  for (size_t index = 0; index <= last; index++) {
    double place = ((double)index - (double)last / 2) * spacing->step;
    double weight = grid->weights[index] *= (growth[index] + growth[last - index]) / 2;
    sums[index % 2][0] += weight;
    sums[index % 2][1] += weight * place;
  }
  double total = sums[0][0] + sums[1][0];
  double reach = STRETCH / 2 * (growth[last] - growth[0]);
  Finding found = {.mean = (sums[0][1] + sums[1][1]) / total,
                   .edge = edge,
                   .ends = (grid->weights[0] + grid->weights[last]) / total};
  found.width = spacing->step * total / sqrt(2 * M_PI);
  found.tails = found.ends * reach * reach;
  found.coarse = (fabs(sums[0][0] - sums[1][0]) + fabs(sums[0][1] - sums[1][1]) / 8) / total;
  grid->log_total += log(spacing->step * spacing->spread);
  return found;
}

static bool try_spacing(TdGrid *grid, const TdGridTask *task, const Spacing *spacing, Finding *found, GError **error) {
  double growth[TD_GRID_MOST_POINTS];
  size_t count = grid->count = spacing->count;
  for (size_t index = 0; index < count; index++)
    grid->points[index] = ((double)index - (double)(count - 1) / 2) * spacing->step / STRETCH;
  td_vector_exp(count, grid->points, growth);
  for (size_t index = 0; index < count; index++) {
    grid->points[index] = spacing->centre + spacing->spread * STRETCH / 2 * (growth[index] - growth[count - 1 - index]);
    grid->weights[index] = 0;
  }
  map_points(task->support, count, grid->points, grid->weights);
  if (!evaluate(grid, task, error))
    return false;
  *found = weigh(grid, spacing, growth);
  return true;
}

/* Moves the grid onto the mass. False if it is there. */
static bool recentre(Spacing *spacing, const Finding *found) {
  bool cut_off = found->edge > 0.1;
  if (++spacing->moves > MOST_MOVES || !(cut_off || fabs(found->mean) > 1.5 || found->width < 0.5))
    return false;
  double factor = cut_off ? 4 : CLAMP(found->width, spacing->step / 3, 1);
  spacing->centre += spacing->spread * STRETCH * sinh(found->mean / STRETCH);
  spacing->spread *= factor * cosh(found->mean / STRETCH);
  spacing->step = FIRST_STEP;
  spacing->count = FIRST_COUNT;
  return true;
}

/* Chooses the next spacing. False if this one will do, or there is no better. Width comes first, as a kink would use up
 * every point on refinement. A grid that has had to be refined thrice has probably met one, and goes on to the finest
 * step: the step then stays the same as the density moves, and so the results move smoothly. */
static bool improve(Spacing *spacing, const Finding *found, const TdGridTask *task) {
  if (recentre(spacing, found))
    return true;
  bool widen = !(found->tails <= task->negligible) && (double)spacing->count * spacing->step < 200;
  bool rough = found->coarse >= AGREEMENT || spacing->step < FIRST_STEP / 6;
  if (spacing->count == TD_GRID_MOST_POINTS || !(widen || rough))
    return false;
  spacing->count *= 2;
  spacing->step /= widen ? 1 : 2;
  return true;
}

static bool fit_continuous(TdGrid *grid, const TdGridTask *task, GError **error) {
  Spacing spacing = {task->centre, task->spread, FIRST_STEP, FIRST_COUNT, 0};
  Finding found;
  do {
    if (!try_spacing(grid, task, &spacing, &found, error))
      return false;
  } while (improve(&spacing, &found, task));
  grid->complete = found.tails < 1e-6;
  if (isfinite(grid->log_total))
    summarize(grid);
  return true;
}

/* A count, spread evenly over the unit above it. */
static bool floor_density(void *user, size_t count, const double *points, double *logs, GError **error) {
  const TdGridTask *task = user;
  double whole[TD_GRID_BATCH];
  for (size_t index = 0; index < count; index++)
    whole[index] = floor(points[index]);
  return task->log_density(task->user, count, whole, logs, error);
}

/* Sums the first counts, in ever longer stretches. If the mass goes on past them, it is smooth enough to integrate. */
static bool fit_counts(TdGrid *grid, const TdGridTask *task, GError **error) {
  for (grid->count = TD_GRID_BATCH; grid->count <= TD_GRID_MOST_POINTS; grid->count *= 2) {
    for (size_t index = 0; index < grid->count; index++) {
      grid->points[index] = (double)index;
      grid->weights[index] = 0;
    }
    if (!evaluate(grid, task, error))
      return false;
    leave_logs(grid);
    summarize(grid);
    grid->complete = grid->weights[grid->count - 1] * (double)(grid->count * grid->count) < task->negligible;
    if (grid->complete)
      return true;
  }
  TdGridTask smooth = {floor_density, (void *)task, TD_SUPPORT_POSITIVE, log(TD_GRID_MOST_POINTS), 1, task->negligible};
  if (!fit_continuous(grid, &smooth, error))
    return false;
  grid->mean -= 0.5;
  return true;
}

bool td_grid_fit(TdGrid *grid, const TdGridTask *task, GError **error) {
  return task->support == TD_SUPPORT_COUNT ? fit_counts(grid, task, error) : fit_continuous(grid, task, error);
}
