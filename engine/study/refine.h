/* Steps that refine a peak, by a second surrogate that sees only the trials nearest to it. */
#pragma once

#include "study/score.h"

#include <tidings/numerics/random.h>

typedef struct {
  const TdLedger *ledger;
  const TdOutlook *outlook; /* Over the whole space, with nothing imagined. */
  const TdRows *rows;
  const double *merits;
  const TdWarpRole *roles;
  GArray *settled; /* size_t: the trials that have been refined as far as is useful. It may grow. */
  TdRandom *random;
} TdRefinement;

/* `*found` stays false if this step is better spent on the whole space. */
bool td_refine(const TdRefinement *refinement, double *point, bool *found, GError **error);
