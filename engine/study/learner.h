/* Keeps a forecast fitted as trials come: decides when to refit, and chooses the warps by their evidence. */
#pragma once

#include "study/forecast.h"

typedef struct {
  TdForecast *forecast;
  const TdWarpRole *roles; /* NULL for no warps. */
  bool keeps_units;        /* Only warps that leave the best values as they are. */
  guint32 signature;       /* Of the rows that it last saw. */
  /* The number of rows then, at the last fit, at the last from fresh starts, and at the last choice of warps.
   * Setting one of the last two to 0 makes that due. */
  size_t seen, fitted, searched, warped;
} TdLearner;

void td_learner_clear(TdLearner *learner);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TdLearner, td_learner_clear)

/* Leaves the forecast ready to predict from these rows. */
bool td_learner_learn(TdLearner *learner, const TdTrialRows *rows, GError **error);

/* Replaces `numbers`, an array of doubles, by all that later calls depend on. */
void td_learner_save(const TdLearner *learner, GArray *numbers);
/* For a learner that has not learned yet. Numbers that it cannot have saved leave it so. */
void td_learner_restore(TdLearner *learner, const GArray *numbers);
