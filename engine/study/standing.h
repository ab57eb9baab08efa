/* How the trials stand in a forecast's view, and what a new one has to beat. */
#pragma once

#include "study/score.h"

/* For each row, the objective to be maximised, warped as the forecast has it. The posterior mean stands in for an
 * output that is noisy or missing. NaN where the row is not feasible. */
double *td_merits(const TdForecast *forecast, const TdTrialRows *rows, GError **error);

/* The row with the highest merit under `ceiling`, the first on a tie; or SIZE_MAX. */
size_t td_leader(size_t count, const double *merits, double ceiling);

/* Sets the outlook's best, spread and resolution from the merits. */
void td_outlook_rank(TdOutlook *outlook, size_t count, const double *merits);

/* Gives the forecast, which is the outlook's, an imagined result for each unfinished or failed trial within reach of
 * the outlook's region, so that no one is sent there again. They last until its next td_forecast_observe. The outlook's
 * pending points are kept in `pending`. */
bool td_outlook_imagine(TdOutlook *outlook, TdForecast *forecast, const TdLedger *ledger, GArray *pending,
                        GError **error);
