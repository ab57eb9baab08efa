/* Chooses the next trial. A proposal follows from the plan, the trials and the search's memory alone. */
#pragma once

#include "study/forecast.h"

typedef struct TdSearch TdSearch;

TdSearch *td_search_new(const TdLedger *ledger);
void td_search_free(TdSearch *search);

/* Takes up from what td_search_remember gave. NULL, or the memory of another plan, starts afresh. */
bool td_search_recall(TdSearch *search, const char *memory, GError **error);
char *td_search_remember(TdSearch *search);

/* `*found` is false if the space is exhausted. */
bool td_search_propose(TdSearch *search, double *point, bool *found, GError **error);

/* The acquisition over the whole space, given the trials that are done. NaN while there is nothing to model. */
bool td_search_score(TdSearch *search, size_t count, const double *points, double *scores, GError **error);

/* Whether steps that refine a peak alternate with those over the whole space. */
bool td_plan_refines(const TdPlan *plan);
