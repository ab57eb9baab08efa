/* Refining the sites. `row` is TD_EVERYTHING, or one row from 1. */
#pragma once

#include "inference/mixed/site.h"

/* Whether any site's numbers depend on the posterior. */
bool td_mixed_iterates(const TdMixed *mixed);

bool td_mixed_prepare(TdMixed *mixed, GError **error);

/* Gives the sites in a range their first numbers, and the beliefs their priors. */
bool td_mixed_start(TdMixed *mixed, TdRange range, bool firm, GError **error);

/* Sweeps until nothing moves, and sets the status. `fresh` says that the sites are at their start, and `quiet` leaves
 * the beliefs alone. */
bool td_mixed_converge(TdMixed *mixed, gint64 row, bool fresh, bool quiet, GError **error);

/* As td_beliefs_update, for all of them. */
bool td_mixed_update_beliefs(TdMixed *mixed, TdRange range, double *change, GError **error);
