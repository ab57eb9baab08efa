/* Keeps a forecast fitted as trials come: decides when to refit, and chooses the warps by their evidence. */
#pragma once

#include "study/forecast.h"
#include "study/json.h"

typedef struct {
  TdForecast *forecast;
  const TdWarpRole *roles; /* NULL for no warps. */
  guint32 signature;       /* Of the rows at the last fit. */
  size_t searched;         /* Their number at the last fit from fresh starts, */
  size_t warped;           /* and at the last choice of warps. */
} TdLearner;

void td_learner_clear(TdLearner *learner);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TdLearner, td_learner_clear)

/* Leaves the forecast ready to predict from these rows. */
bool td_learner_learn(TdLearner *learner, const TdRows *rows, GError **error);

/* All that later calls depend on, as a JSON array of numbers. */
void td_learner_write(const TdLearner *learner, TdWriter *writer);
/* For a learner that has not learned yet. What it cannot have written leaves it so. */
void td_learner_read(TdLearner *learner, const json_t *numbers);
