/* What the parts of a study share. */
#pragma once

#include "study/learner.h"
#include "study/search.h"
#include "study/store.h"

struct TdStudy {
  TdPlan *plan;
  TdLedger *ledger;
  TdStore *store;            /* NULL in memory. */
  TdSearch *search;          /* Made by the first ask. */
  char *memory;              /* Of the search, where there is no store. */
  TdLearner predictor;       /* Made by the first prediction. */
  guint64 predictor_version; /* Of the ledger that it has learned. */
  bool *known_cells;         /* Those that it can predict. */
};

/* Takes the plan. NULL gives NULL. */
TdStudy *td_study_new(TdPlan *plan);

/* As td_study_configure, for statements that are already parsed. */
bool td_study_set_method(TdStudy *study, const GArray *statements, GError **error);

/* A change is all or nothing: begin it, change the ledger, and finish with whether that went well. The result of
 * finishing is whether the change is stored. */
bool td_study_begin(TdStudy *study, GError **error);
bool td_study_finish(TdStudy *study, bool keep, GError **error);

/* The steps of asking and telling, within a change. */
bool td_study_add_asks(TdStudy *study, size_t count, const TdTrial **trials, size_t *made, GError **error);
const TdTrial *td_study_apply(TdStudy *study, const TdResult *result, GError **error);

/* Starts an error with a result's place, as a fault in that file. Returns false. */
bool td_fail_in_place(GError **error, const char *place);
