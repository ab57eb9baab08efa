/* Steps that refine a peak, by a second surrogate that sees only the trials nearest to it.
 *
 * One surrogate cannot resolve both the whole space and the last digits of a peak. The neighbourhood shrinks as trials
 * gather in it, and widens when the peak moves, so it needs no radius of its own to be kept. */
#pragma once

#include "study/terrain.h"

#include <tidings/numerics/random.h>

typedef struct {
  const TdLedger *ledger;
  const TdWarpRole *roles;
  GArray *state;    /* double: what the last local learner saved, from which the next starts. */
  GArray *polished; /* double: the numbers of the trials that no step can usefully better. */
  TdRandom *random;
} TdRefinement;

/* `*found` stays false if this step is better spent on the whole space. A peak that has too little left to gain is
 * added to the terrain's settled ones. */
bool td_refine(const TdRefinement *refinement, TdTerrain *terrain, double *point, bool *found, GError **error);
