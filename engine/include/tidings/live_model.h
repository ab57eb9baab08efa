/* A live inference as a source of marginals and evidence. After an edit, or a batch of edits, it reads what has
 * subscribers and nothing else. Callbacks may edit it, which notifies again after they have all run, but not free it.
 */
#pragma once

#include <tidings/live.h>
#include <tidings/observable.h>

typedef struct TdLiveModel TdLiveModel;

/* The inference was set up with td_setup_live, and must outlive the model. It may be read and folded directly. */
TD_API TdLiveModel *td_live_model_new(TdInference *inference);
/* Completes its observables. */
TD_API void td_live_model_free(TdLiveModel *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TdLiveModel, td_live_model_free)

/* As in live.h. `position` may be NULL. */
TD_API bool td_live_model_insert(TdLiveModel *model, const double *row, size_t *position, GError **error);
TD_API bool td_live_model_replace(TdLiveModel *model, size_t position, const double *row, GError **error);
TD_API bool td_live_model_remove(TdLiveModel *model, size_t position, GError **error);

/* The edits between these notify once. Batches nest. */
TD_API void td_live_model_begin_batch(TdLiveModel *model);
TD_API void td_live_model_end_batch(TdLiveModel *model);

/* Inserts each value of `rows`, keeping its batches. Its end, or a row that cannot be inserted, ends the model's
 * observables. Free the subscription before the model. */
TD_API TdSubscription *td_live_model_follow(TdLiveModel *model, TdObservable *rows);

#define TD_EDITED_ROW SIZE_MAX

/* These return a new reference. A read that fails ends the observable with its error.
 *
 * A shown variable's marginal at TD_EDITED_ROW is given after every edit, at the row last inserted or replaced: for
 * rows that come in order, the filtered marginal. Any other position names the row that is there now. That marginal is
 * given when it changes, follows its row as others come and go, and completes when the row is removed or folded. */
TD_API TdObservable *td_live_model_marginal(TdLiveModel *model, const char *name, size_t position);
TD_API TdObservable *td_live_model_evidence(TdLiveModel *model);
