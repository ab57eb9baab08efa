/* Squared extrapolation of the beliefs (Varadhan and Roland, 2008).
 *
 * Variational sweeps creep where a precision and its Gaussians are tightly tied. After two sweeps the beliefs leap
 * along the curve through their last three places. A leap that lowers the bound is taken back. */
#pragma once

#include "inference/mixed/mixed.h"

typedef struct TdLeap TdLeap;

/* NULL unless the model has beliefs, and its evidence is a bound that every sweep raises. */
TdLeap *td_leap_new(TdMixed *mixed);
void td_leap_free(TdLeap *leap);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TdLeap, td_leap_free)

/* For each sweep of all the rows, once the beliefs are updated and before the sites respond. */
bool td_leap_take(TdLeap *leap, GError **error);
