#include "study/terrain.h"

#include <stdlib.h>

#define LONGEST_LENGTH 100
/* An input counts as active up to this many times the shortest length, and less beyond. */
#define ACTIVE_RATIO 5
/* Two peaks are at least this many lengths apart, with a valley between them of this share of the objective's range. */
#define PEAKS_APART 0.3
#define VALLEY_DEPTH 0.002

enum { PROBES = 4, MOST_PEAK_RANK = 300 };

static const TdSpace *space_of(const TdTerrain *terrain) {
  return &terrain->outlook->forecast->plan->space;
}

static void note_lengths(const TdHyperparameter *hyperparameter, void *user) {
  TdTerrain *terrain = user;
  const TdPlan *plan = terrain->outlook->forecast->plan;
  if (!g_str_equal(hyperparameter->name, "length") ||
      td_shape_count(&hyperparameter->shape) != plan->space.input_count ||
      (hyperparameter->output < plan->space.cell_count && !plan->uses[hyperparameter->output]))
    return;
  for (size_t index = 0; index < plan->space.input_count; index++) {
    const TdInput *input = &plan->space.inputs[index];
    double length = hyperparameter->values[index] / (input->kind == TD_INPUT_CATEGORY ? 1 : td_input_span(input));
    if (length > 0)
      terrain->lengths[index] = fmin(terrain->lengths[index], length);
  }
}

void td_terrain_survey(TdTerrain *terrain) {
  const TdSpace *space = space_of(terrain);
  size_t inputs = space->input_count;
  terrain->units = g_new(double, terrain->rows->count *inputs);
  for (size_t row = 0; row < terrain->rows->count; row++)
    for (size_t index = 0; index < inputs; index++)
      terrain->units[row * inputs + index] =
          td_input_unit(&space->inputs[index], terrain->rows->points[row * inputs + index]);
  terrain->lengths = g_new(double, inputs);
  for (size_t index = 0; index < inputs; index++)
    terrain->lengths[index] = LONGEST_LENGTH;
  td_surrogate_hyperparameters(terrain->outlook->forecast->surrogate, note_lengths, terrain);
  double shortest = INFINITY;
  for (size_t index = 0; index < inputs; index++)
    shortest = fmin(shortest, terrain->lengths[index]);
  for (size_t index = 0; index < inputs; index++)
    terrain->active += fmin(1, pow(ACTIVE_RATIO * shortest / terrain->lengths[index], 2));
}

void td_terrain_clear(TdTerrain *terrain) {
  g_clear_pointer(&terrain->units, g_free);
  g_clear_pointer(&terrain->lengths, g_free);
}

bool td_terrain_lists(const TdTerrain *terrain, const GArray *numbers, size_t row) {
  for (size_t index = 0; index < numbers->len; index++)
    if (g_array_index(numbers, double, index) == (double)terrain->rows->records[row]->trial.number)
      return true;
  return false;
}

static int compare_ranked(const void *one, const void *other) {
  const TdRanked *left = one;
  const TdRanked *right = other;
  if (left->key != right->key)
    return left->key < right->key ? -1 : 1;
  return (left->row > right->row) - (left->row < right->row);
}

void td_ranked_sort(size_t count, TdRanked *ranked) {
  if (count > 0)
    qsort(ranked, count, sizeof *ranked, compare_ranked);
}

static double distance(const TdTerrain *terrain, size_t left, size_t right) {
  const TdSpace *space = space_of(terrain);
  double sum = 0;
  for (size_t index = 0; index < space->input_count; index++) {
    double gap = terrain->units[left * space->input_count + index] - terrain->units[right * space->input_count + index];
    gap = (space->inputs[index].kind == TD_INPUT_CATEGORY ? gap != 0 : gap) / terrain->lengths[index];
    sum += gap * gap;
  }
  return sqrt(sum);
}

TdRanked *td_terrain_neighbours(const TdTerrain *terrain, size_t row) {
  TdRanked *neighbours = g_new(TdRanked, terrain->rows->count);
  for (size_t other = 0; other < terrain->rows->count; other++)
    neighbours[other] = (TdRanked){distance(terrain, row, other), other};
  td_ranked_sort(terrain->rows->count, neighbours);
  return neighbours;
}

/* Probes the forecast's mean along the line between two trials. */
static bool has_valley(const TdTerrain *terrain, TdBeliever *believer, size_t row, size_t better) {
  const TdSpace *space = space_of(terrain);
  size_t inputs = space->input_count;
  g_autofree double *points = g_new(double, PROBES *inputs);
  for (size_t probe = 0; probe < PROBES; probe++) {
    for (size_t index = 0; index < inputs; index++) {
      double share = ((double)probe + 1) / (PROBES + 1);
      share = space->inputs[index].kind == TD_INPUT_CATEGORY ? round(share) : share;
      double unit =
          (1 - share) * terrain->units[row * inputs + index] + share * terrain->units[better * inputs + index];
      points[probe * inputs + index] = td_input_at_unit(&space->inputs[index], unit);
    }
  }
  if (!td_believer_run(believer, PROBES, points, NULL, false, NULL))
    return false;
  for (size_t probe = 0; probe < PROBES; probe++)
    if (believer->means[probe] < terrain->merits[row] - VALLEY_DEPTH * terrain->outlook->spread)
      return true;
  return false;
}

size_t td_terrain_find_rival(const TdTerrain *terrain, double *room) {
  g_autofree TdRanked *ranked = g_new(TdRanked, terrain->rows->count);
  size_t count = 0;
  for (size_t row = 0; row < terrain->rows->count; row++)
    if (!isnan(terrain->merits[row]))
      ranked[count++] = (TdRanked){-terrain->merits[row], row};
  td_ranked_sort(count, ranked);
  g_autoptr(TdBeliever) believer = NULL;
  for (size_t rank = 1; rank < MIN(count, MOST_PEAK_RANK); rank++) {
    size_t row = ranked[rank].row;
    if (td_terrain_lists(terrain, terrain->settled, row))
      continue;
    size_t nearest = 0;
    *room = INFINITY;
    for (size_t better = 0; better < rank; better++) {
      double gap = distance(terrain, row, ranked[better].row);
      nearest = gap < *room ? ranked[better].row : nearest;
      *room = fmin(*room, gap);
    }
    if (*room < PEAKS_APART)
      continue;
    believer = believer ? believer : td_believer_new(terrain->outlook->forecast, false);
    if (has_valley(terrain, believer, row, nearest))
      return row;
  }
  return SIZE_MAX;
}
