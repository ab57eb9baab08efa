/* Trials that need no model: the first ones, which fill the space. */
#pragma once

#include "study/choices.h"

/* Fills an empty list with the whole of a pool or a small space, or else with `count` random points.
 * Sets `*whole` if the list has every allowed point. It stays empty only if the space is exhausted. */
bool td_choices_cover(TdChoices *choices, const TdRegion *region, size_t count, TdRandom *random, bool *whole,
                      GError **error);

/* The next point of a Sobol sequence if that is allowed, and else a random one that lies far from the trials. */
bool td_design_propose(const TdLedger *ledger, const TdRegion *region, TdRandom *random, double *point, bool *found,
                       GError **error);
