/* The done trials as a landscape: how far apart they are, and which of them are peaks. */
#pragma once

#include "study/score.h"

typedef struct {
  const TdOutlook *outlook; /* Over the whole space, with nothing imagined. */
  const TdTrialRows *rows;
  const double *merits;
  GArray *settled; /* double: the numbers of the trials that have been refined far enough to look elsewhere. */

  /* Set by td_terrain_survey. */
  double *units;   /* [row][input] */
  double *lengths; /* Over which each input matters, in unit coordinates. */
  double active;   /* How many inputs matter, roughly. */
} TdTerrain;

/* The lengths are the surrogate's hyperparameter `length`, if it has one for each input. */
void td_terrain_survey(TdTerrain *terrain);
void td_terrain_clear(TdTerrain *terrain);

/* Whether a row's trial is in an array of numbers, such as the settled ones. */
bool td_terrain_lists(const TdTerrain *terrain, const GArray *numbers, size_t row);

typedef struct {
  double key;
  size_t row;
} TdRanked;

/* By rising key, then row. */
void td_ranked_sort(size_t count, TdRanked *ranked);

/* Every row with its distance from one of them, in lengths, the nearest first. */
TdRanked *td_terrain_neighbours(const TdTerrain *terrain, size_t row);

/* The best trial that is not settled and that a valley parts from the nearest better one; or SIZE_MAX.
 * `*room` is the distance to that better one. */
size_t td_terrain_find_rival(const TdTerrain *terrain, double *room);
