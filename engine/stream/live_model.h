/* For an owner that edits the inference itself, so that it can try an edit before anyone hears of it. */
#pragma once

#include <tidings/live_model.h>

/* Notifies of a row that has been inserted. */
void td_live_model_inserted(TdLiveModel *model, size_t position);

/* Keeps positions in step with a row that has been removed, and does not notify. */
void td_live_model_removed(TdLiveModel *model, size_t position);

/* Ends the observables, now and to come, after any notification that is owed. */
void td_live_model_end(TdLiveModel *model, const GError *error);

/* Whether a value is one row of the inference. */
bool td_value_check_row(const TdValue *value, const TdInference *inference, GError **error);
