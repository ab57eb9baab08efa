#include "study/refine.h"

#include "study/climb.h"
#include "study/learner.h"
#include "study/standing.h"

/* Refinement begins once there are this many trials. */
#define FIRST_ROWS 8
#define FIRST_ROWS_AN_INPUT 3
/* The local surrogate has somewhat more rows than a quadratic has coefficients. */
#define SPARE_ROWS 5
#define SPARE_ROWS_AN_INPUT 1.5
/* A step goes this many times as far as a simplex of neighbours reaches, but no further than a share of an input's
 * range, or of the way to a better peak. */
#define STEP_REACH 1
#define LONGEST_STEP 0.25
#define SHARE_OF_ROOM 0.6
/* A peak is settled when its expected gain is under these shares of the progress since the first trials, and of the
 * gap to the best trial. */
#define GAIN_OF_PROGRESS 1e-6
#define GAIN_OF_GAP 0.001
/* The best one is polished when its gain is under this share of that. */
#define POLISH 1e-9
/* The chances that a local fit tries fresh starts, and other warps. */
#define SEARCH_CHANCE 0.05
#define WARP_CHANCE 0.2

enum { MOST_ROWS = 80, SCATTERED = 32, SURROUNDING = 64, STARTS = 2 };

/* The steps take turns. Until the best peak is settled, it has the even ones, and the whole space the odd ones. */
typedef enum { TURN_LEADER, TURN_RIVAL, TURN_RIVAL_OR_LEADER, TURN_WHOLE, TURN_COUNT } Turn;

typedef struct {
  size_t peak; /* Its row. */
  double room;
  TdTrialRows rows;
  TdRegion scale; /* About where the rows lie. */
  TdRegion reach; /* Where the step may go. */
  TdLearner learner;
} Patch;

static void clear_patch(Patch *patch) {
  td_trial_rows_clear(&patch->rows);
  td_region_clear(&patch->scale);
  td_region_clear(&patch->reach);
  td_learner_clear(&patch->learner);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Patch, clear_patch)

static void centre_region(TdRegion *region, size_t index, double centre, double radius) {
  region->low[index] = CLAMP(centre - radius, 0, region->high[index]);
  region->high[index] = CLAMP(centre + radius, 0, region->high[index]);
}

/* Drops the rows that beat a peak from its neighbours, if enough are left for a slope. They belong to other peaks,
 * and would draw its surrogate their way. Returns how many are left. */
static size_t drop_better(const TdTerrain *terrain, size_t peak, TdRanked *near) {
  size_t count = terrain->rows->count;
  size_t better = 0;
  for (size_t row = 0; row < count; row++)
    better += terrain->merits[row] > terrain->merits[peak];
  if ((double)(count - better) < terrain->active + 2)
    return count;
  size_t kept = 0;
  for (size_t rank = 0; rank < count; rank++)
    if (!(terrain->merits[near[rank].row] > terrain->merits[peak]))
      near[kept++] = near[rank];
  return kept;
}

static void lay_out(const TdTerrain *terrain, const TdSpace *space, Patch *patch) {
  const TdTrialRows *rows = terrain->rows;
  double active = terrain->active;
  double wanted = (active + 1) * (active + 2) / 2 + SPARE_ROWS + SPARE_ROWS_AN_INPUT * active;
  g_autofree TdRanked *near = td_terrain_neighbours(terrain, patch->peak);
  size_t available = drop_better(terrain, patch->peak, near);
  size_t count = MIN(available, MIN((size_t)wanted, MOST_ROWS));
  patch->rows = td_trial_rows_new(space, count, rows->width);
  for (size_t rank = 0; rank < count; rank++)
    td_trial_rows_add(&patch->rows, rows->records[near[rank].row], rows->values + near[rank].row * rows->width);
  double step = fmin(STEP_REACH * near[MIN(count - 1, (size_t)active + 1)].key, SHARE_OF_ROOM * patch->room);
  patch->scale = td_region_whole(space);
  patch->reach = td_region_whole(space);
  for (size_t index = 0; index < space->input_count; index++) {
    double centre = terrain->units[patch->peak * space->input_count + index];
    double length = terrain->lengths[index] / sqrt(active);
    bool fixed = space->inputs[index].kind == TD_INPUT_CATEGORY;
    centre_region(&patch->scale, index, centre, near[count - 1].key * length);
    centre_region(&patch->reach, index, centre, fixed ? 0 : fmin(step * length, LONGEST_STEP));
  }
}

static bool learn(const TdRefinement *refinement, Patch *patch, GError **error) {
  const TdPlan *plan = refinement->ledger->plan;
  TdLearner *learner = &patch->learner;
  *learner = (TdLearner){td_forecast_new(plan, plan->method.surrogate, &patch->scale, error), refinement->roles,
                         .keeps_units = true};
  if (!learner->forecast)
    return false;
  td_learner_restore(learner, refinement->state);
  learner->seen = SIZE_MAX;
  learner->searched = td_random_uniform(refinement->random) < SEARCH_CHANCE ? 0 : patch->rows.count;
  learner->warped = td_random_uniform(refinement->random) < WARP_CHANCE ? 0 : patch->rows.count;
  if (!td_learner_learn(learner, &patch->rows, error))
    return false;
  td_learner_save(learner, refinement->state);
  return true;
}

/* The least expected gain that is worth a trial, in the objective's own units. */
static double needed_gain(const TdTerrain *terrain, const TdPlan *plan, const Patch *patch) {
  const TdTrialRows *rows = terrain->rows;
  double sign = plan->space.maximize ? 1 : -1;
  g_autofree TdRanked *first = g_new(TdRanked, rows->count);
  size_t count = 0;
  for (size_t row = 0; row < rows->count && count < FIRST_ROWS; row++)
    if (!isnan(rows->records[row]->trial.objective))
      first[count++] = (TdRanked){-sign * rows->records[row]->trial.objective, row};
  td_ranked_sort(count, first);
  double best = sign * rows->records[td_leader(rows->count, terrain->merits, INFINITY)]->trial.objective;
  double progress = count ? fabs(best + first[count / 4].key) : 0;
  double gap = best - sign * rows->records[patch->peak]->trial.objective;
  return fmax(0, GAIN_OF_PROGRESS * progress) + fmax(0, GAIN_OF_GAP * gap);
}

/* `*score` stays -∞ if there is nowhere to go, and `*waiting` is set if trials nearby are pending. */
static bool step(const TdRefinement *refinement, const TdTerrain *terrain, Patch *patch, double *point, double *score,
                 bool *waiting, GError **error) {
  TdForecast *forecast = patch->learner.forecast;
  g_autofree double *merits = td_merits(forecast, &patch->rows, error);
  if (!merits)
    return false;
  TdOutlook outlook = *terrain->outlook;
  outlook.forecast = forecast;
  outlook.region = &patch->reach;
  outlook.least_success = -INFINITY; /* Trials that failed by chance must not wall a peak off. */
  td_outlook_rank(&outlook, patch->rows.count, merits);
  if (isfinite(patch->room))
    outlook.best = merits[0];
  g_autoptr(TdChoices) choices = td_choices_new(refinement->ledger);
  td_choices_scatter(choices, &patch->reach, SCATTERED, refinement->random);
  td_choices_surround(choices, &patch->reach, patch->rows.points, SURROUNDING, refinement->random);
  if (isnan(outlook.best) || choices->points->len == 0)
    return true;
  g_autoptr(GArray) pending = g_array_new(false, false, patch->rows.input_count * sizeof(double));
  if (!td_outlook_imagine(&outlook, forecast, refinement->ledger, pending, error))
    return false;
  *waiting = pending->len > 0;
  return td_climb(&outlook, choices, STARTS, point, score, error);
}

static void append_number(GArray *numbers, size_t number) {
  g_array_append_vals(numbers, &(double){(double)number}, 1);
}

/* The peak whose turn it is, or SIZE_MAX. Rivals take over the turns of a leader that is polished. */
static size_t choose_peak(const TdRefinement *refinement, const TdTerrain *terrain, double *room) {
  size_t leader = td_leader(terrain->rows->count, terrain->merits, INFINITY);
  Turn turn = td_ledger_count(refinement->ledger) % TURN_COUNT;
  if (leader == SIZE_MAX || turn == TURN_WHOLE)
    return SIZE_MAX;
  bool polished = td_terrain_lists(terrain, refinement->polished, leader);
  if (td_terrain_lists(terrain, terrain->settled, leader) && (polished || turn != TURN_LEADER)) {
    size_t rival = td_terrain_find_rival(terrain, room);
    if (rival != SIZE_MAX)
      return rival;
  }
  *room = INFINITY;
  return polished || turn == TURN_RIVAL ? SIZE_MAX : leader;
}

static bool refine(const TdRefinement *refinement, TdTerrain *terrain, double *point, bool *found, GError **error) {
  const TdPlan *plan = refinement->ledger->plan;
  g_auto(Patch) patch = {0};
  if ((patch.peak = choose_peak(refinement, terrain, &patch.room)) == SIZE_MAX)
    return true;
  lay_out(terrain, &plan->space, &patch);
  double score = -INFINITY;
  bool waiting = false;
  if (!learn(refinement, &patch, error) || !step(refinement, terrain, &patch, point, &score, &waiting, error))
    return false;
  double needed = log(needed_gain(terrain, plan, &patch));
  bool leads = isinf(patch.room);
  *found = score > needed + (leads ? log(POLISH) : 0);
  if (score > needed || waiting)
    return true;
  size_t number = terrain->rows->records[patch.peak]->trial.number;
  if (!td_terrain_lists(terrain, terrain->settled, patch.peak))
    append_number(terrain->settled, number);
  if (*found)
    append_number(terrain->settled, td_ledger_count(refinement->ledger) + 1);
  else if (leads)
    append_number(refinement->polished, number);
  return true;
}

bool td_refine(const TdRefinement *refinement, TdTerrain *terrain, double *point, bool *found, GError **error) {
  size_t inputs = terrain->rows->input_count;
  if (terrain->rows->count < FIRST_ROWS + FIRST_ROWS_AN_INPUT * inputs)
    return true;
  td_terrain_survey(terrain);
  bool refined = refine(refinement, terrain, point, found, error);
  td_terrain_clear(terrain);
  return refined;
}
