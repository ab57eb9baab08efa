/* Real inputs follow the gradient. The others, and all of them where there is no gradient, move one at a time. */
#include "study/climb.h"

#include <tidings/numerics.h>

enum { BLOCK = 128, MOST_NEIGHBOURS = 32, MOST_ROUNDS = 12 };

/* In shares of the region: the first step of an ascent, and the least distance between its starts. */
#define FIRST_STEP 0.05
#define STARTS_APART 0.1
/* An ascent ends when a log score gains less than this. Other scores have no such natural scale, and go further. */
#define LEAST_GAIN 3e-4
#define ASCENT_EVALUATIONS 30

/* Below this many multiplications for a score of each choice, a second thread costs more than it saves. */
#define PARALLEL_WORK 1e6

typedef struct {
  const TdOutlook *outlook;
  const TdSpace *space;
  const TdChoices *choices;
  TdScorer **scorers; /* One for each worker, made when it is first needed. */
  double *scores;     /* Of the choices. */
  double *ends;       /* [start][input] */
  double *end_scores;
} Climb;

typedef struct {
  const Climb *climb;
  TdScorer *scorer;
  double *point;
  double *gradient;
  size_t count;
  size_t *inputs; /* Those that follow the gradient. */
} Ascent;

static TdScorer *scorer_of(const Climb *climb, unsigned worker) {
  if (!climb->scorers[worker])
    climb->scorers[worker] = td_scorer_new(climb->outlook);
  return climb->scorers[worker];
}

static void score_choices(size_t block, unsigned worker, void *user) {
  const Climb *climb = user;
  size_t first = block * BLOCK;
  td_scorer_score(scorer_of(climb, worker), MIN(BLOCK, climb->choices->points->len - first),
                  td_choices_point(climb->choices, first), td_choices_candidates(climb->choices, first),
                  climb->scores + first);
}

/* The search sees the region as the unit cube. */
static void place(const Ascent *ascent, const double *x) {
  const TdRegion *region = ascent->climb->outlook->region;
  for (size_t axis = 0; axis < ascent->count; axis++) {
    size_t index = ascent->inputs[axis];
    double unit = (1 - x[axis]) * region->low[index] + x[axis] * region->high[index];
    ascent->point[index] = td_input_at_unit(&ascent->climb->space->inputs[index], unit);
  }
}

static double descend(const double *x, double *gradient, void *user) {
  const Ascent *ascent = user;
  const TdOutlook *outlook = ascent->climb->outlook;
  place(ascent, x);
  double scale = -1 / td_outlook_unit(outlook);
  double score = td_scorer_slope(ascent->scorer, ascent->point, ascent->gradient);
  for (size_t axis = 0; axis < ascent->count; axis++) {
    size_t index = ascent->inputs[axis];
    double width = outlook->region->high[index] - outlook->region->low[index];
    gradient[axis] = scale * ascent->gradient[index] * width * td_input_span(&ascent->climb->space->inputs[index]);
  }
  return scale * score;
}

static bool follows_gradient(const Climb *climb, const TdScorer *scorer, size_t index) {
  return isinf(td_input_size(&climb->space->inputs[index])) && td_believer_has_gradient(scorer->believer);
}

static bool is_new(const Climb *climb, const double *point) {
  return td_point_set_find(climb->choices->taken, point) == TD_NO_POINT;
}

static void ascend(const Climb *climb, TdScorer *scorer, double *point, double *score) {
  const TdRegion *region = climb->outlook->region;
  size_t inputs = climb->space->input_count;
  g_autofree size_t *moving = g_new(size_t, inputs);
  g_autofree double *room = g_new0(double, 5 * inputs);
  double *x = room + 2 * inputs;
  double *upper = room + 3 * inputs;
  Ascent ascent = {climb, scorer, memcpy(room, point, inputs * sizeof(double)), room + inputs, 0, moving};
  for (size_t index = 0; index < inputs; index++) {
    double width = region->high[index] - region->low[index];
    if (!follows_gradient(climb, scorer, index) || width <= 0)
      continue;
    x[ascent.count] = (td_input_unit(&climb->space->inputs[index], point[index]) - region->low[index]) / width;
    upper[ascent.count] = 1;
    moving[ascent.count++] = index;
  }
  if (ascent.count == 0)
    return;
  bool logarithmic = td_acquisition_type(climb->outlook->acquisition)->logarithmic;
  td_minimize(&(TdMinimization){.size = ascent.count,
                                .evaluate = descend,
                                .user = &ascent,
                                .lower = room + 4 * inputs,
                                .upper = upper,
                                .first_step = FIRST_STEP,
                                .value_tolerance = logarithmic ? LEAST_GAIN : LEAST_GAIN * LEAST_GAIN,
                                .most_evaluations = (size_t)ASCENT_EVALUATIONS + 2 * ascent.count,
                                .rough = true},
              x);
  place(&ascent, x);
  double reached = 0;
  td_scorer_score(scorer, 1, ascent.point, NULL, &reached);
  if (reached > *score && is_new(climb, ascent.point)) {
    memcpy(point, ascent.point, inputs * sizeof(double));
    *score = reached;
  }
}

/* The values that one input may move to: other labels, or steps both ways that grow in size. */
static size_t list_neighbours(const TdInput *input, double low, double high, double value, double *values) {
  double size = td_input_size(input);
  size_t count = 0;
  if (input->kind == TD_INPUT_CATEGORY) {
    for (; count < MOST_NEIGHBOURS && (double)count + 1 < size; count++)
      values[count] = fmod(value + (double)count + 1, size);
    return count;
  }
  double ratio = isinf(size) ? 4 : fmax(2, pow(size, 2.0 / MOST_NEIGHBOURS));
  for (double step = isinf(size) ? 0x1p-12 : 1; count < MOST_NEIGHBOURS && step < (isinf(size) ? 1 : size);
       step *= ratio) {
    for (int sign = -1; sign <= 1; sign += 2) {
      double target = isinf(size) ? td_input_unit(input, value) + sign * step * (high - low)
                                  : td_input_place(input, value) + sign * round(step);
      values[count] = isinf(size) ? td_input_at_unit(input, CLAMP(target, low, high))
                                  : td_input_value_at(input, CLAMP(target, 0, size - 1));
      count += values[count] != value;
    }
  }
  return count;
}

/* Gives each input in turn the best of its neighbouring values. Returns whether any moved. */
static bool step_inputs(const Climb *climb, TdScorer *scorer, double *point, double *score) {
  const TdRegion *region = climb->outlook->region;
  size_t inputs = climb->space->input_count;
  g_autofree double *points = g_new(double, (MOST_NEIGHBOURS + 1) * inputs);
  bool moved = false;
  for (size_t index = 0; index < inputs; index++) {
    if (follows_gradient(climb, scorer, index) || region->low[index] == region->high[index])
      continue;
    double values[MOST_NEIGHBOURS + 1];
    double scores[MOST_NEIGHBOURS + 1];
    size_t count =
        list_neighbours(&climb->space->inputs[index], region->low[index], region->high[index], point[index], values);
    for (size_t next = 0; next < count; next++) {
      memcpy(points + next * inputs, point, inputs * sizeof(double));
      points[next * inputs + index] = values[next];
    }
    td_scorer_score(scorer, count, points, NULL, scores);
    for (size_t next = 0; next < count; next++) {
      if (scores[next] <= *score || !is_new(climb, points + next * inputs))
        continue;
      point[index] = values[next];
      *score = scores[next];
      moved = true;
    }
  }
  return moved;
}

static void climb_from(size_t start, unsigned worker, void *user) {
  const Climb *climb = user;
  TdScorer *scorer = scorer_of(climb, worker);
  double *point = climb->ends + start * climb->space->input_count;
  size_t rounds = 0;
  do
    ascend(climb, scorer, point, &climb->end_scores[start]);
  while (step_inputs(climb, scorer, point, &climb->end_scores[start]) && ++rounds < MOST_ROUNDS);
}

size_t td_place_of_highest(size_t count, const double *scores) {
  size_t best = 0;
  for (size_t index = 1; index < count; index++)
    best = scores[index] > scores[best] ? index : best;
  return best;
}

/* The best choices, each at some distance from those before it. Returns how many. */
static size_t pick_starts(const Climb *climb, size_t most) {
  const TdRegion *region = climb->outlook->region;
  size_t inputs = climb->space->input_count;
  size_t count = climb->choices->points->len;
  double diagonal = 0;
  for (size_t index = 0; index < inputs; index++)
    diagonal += (region->high[index] - region->low[index]) * (region->high[index] - region->low[index]);
  size_t picked = 0;
  for (size_t tries = 0; picked < most && tries < count; tries++) {
    size_t best = td_place_of_highest(count, climb->scores);
    const double *point = td_choices_point(climb->choices, best);
    bool apart = picked == 0 || climb->scores[best] > -INFINITY;
    for (size_t earlier = 0; apart && earlier < picked; earlier++)
      apart = td_point_distance(climb->space, point, climb->ends + earlier * inputs) >
              STARTS_APART * STARTS_APART * diagonal;
    if (apart) {
      memcpy(climb->ends + picked * inputs, point, inputs * sizeof(double));
      climb->end_scores[picked++] = climb->scores[best];
    }
    climb->scores[best] = -INFINITY;
  }
  return picked;
}

bool td_climb(const TdOutlook *outlook, TdChoices *choices, size_t starts, double *point, double *score,
              GError **error) {
  const TdPlan *plan = choices->plan;
  size_t inputs = plan->space.input_count;
  size_t count = choices->points->len;
  double rows = (double)td_surrogate_count(outlook->forecast->surrogate);
  double work = (double)count * (double)outlook->forecast->width * rows * (rows / 2 + 4 * (double)inputs + 40);
  unsigned threads = work < PARALLEL_WORK ? 1 : td_host_threads(plan->host);
  g_autofree TdScorer **scorers = g_new0(TdScorer *, threads);
  g_autofree double *scores = g_new(double, count);
  g_autofree double *ends = g_new(double, MAX(starts, 1) * inputs);
  g_autofree double *end_scores = g_new(double, MAX(starts, 1));
  Climb climb = {outlook, &plan->space, choices, scorers, scores, ends, end_scores};
  td_parallel_for(threads, (count + BLOCK - 1) / BLOCK, score_choices, &climb);
  size_t picked = pick_starts(&climb, MAX(starts, 1));
  if (starts > 0)
    td_parallel_for(threads, picked, climb_from, &climb);
  size_t best = td_place_of_highest(picked, end_scores);
  memcpy(point, ends + best * inputs, inputs * sizeof(double));
  *score = end_scores[best];
  bool scored = true;
  for (unsigned worker = 0; worker < threads; worker++) {
    if (scored && scorers[worker] && scorers[worker]->error) {
      g_propagate_error(error, g_steal_pointer(&scorers[worker]->error));
      scored = false;
    }
    td_scorer_free(scorers[worker]);
  }
  return scored;
}
