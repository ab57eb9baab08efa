/* Finds the point with the highest score. */
#pragma once

#include "study/choices.h"
#include "study/score.h"

/* Scores the choices, which must not be empty, and climbs from the best `starts` of them, if that is not 0.
 * The result is allowed, and does not depend on the number of threads. */
bool td_climb(const TdOutlook *outlook, TdChoices *choices, size_t starts, double *point, double *score,
              GError **error);

/* The first on a tie. */
size_t td_place_of_highest(size_t count, const double *scores);
