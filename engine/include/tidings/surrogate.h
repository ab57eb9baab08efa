/* Surrogates and acquisitions, made from a spec such as `gp(kernel = matern52, length = [4, 0.8])` or `logei`.
 * The plugin headers describe the arrays. Calls on a const object may run on several threads at once. */
#pragma once

#include <tidings/host.h>
#include <tidings/plugin/acquisition.h>
#include <tidings/plugin/surrogate.h>

typedef struct TdSurrogate TdSurrogate;

/* Copies the task. If its `threads` is 0, the host's count is used. */
TD_API TdSurrogate *td_surrogate_new(const TdSurrogateTask *task, const char *spec, GError **error);
TD_API void td_surrogate_free(TdSurrogate *surrogate);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TdSurrogate, td_surrogate_free)

TD_API const TdSurrogateType *td_surrogate_type(const TdSurrogate *surrogate);

/* These four only note a change: td_surrogate_condition or td_surrogate_fit must follow before the next prediction.
 * Rows count from 0 in the order added. A value is NaN where it is missing. */
TD_API void td_surrogate_add(TdSurrogate *surrogate, const double *point, const double *values);
TD_API void td_surrogate_amend(TdSurrogate *surrogate, size_t row, const double *values);
/* Keeps the first `count` rows. The hyperparameters stay. */
TD_API void td_surrogate_truncate(TdSurrogate *surrogate, size_t count);
/* Takes what td_surrogate_save gave for the same spec and task. If it is not that, changes nothing and returns false.
 */
TD_API bool td_surrogate_restore(TdSurrogate *surrogate, size_t count, const double *state);

TD_API size_t td_surrogate_count(const TdSurrogate *surrogate);

/* Takes in the changes with the present hyperparameters. For the dense surrogates each new last row costs O(n²). */
TD_API bool td_surrogate_condition(TdSurrogate *surrogate, GError **error);
/* Learns the hyperparameters as well: O(n³) for each step of the search. */
TD_API bool td_surrogate_fit(TdSurrogate *surrogate, TdFitEffort effort, GError **error);

/* For a pending trial: adds a row with the predicted means as its values, and conditions. Truncate to drop it. */
TD_API bool td_surrogate_fantasize(TdSurrogate *surrogate, const double *point, GError **error);

/* The hyperparameters as `*count` finite numbers. Free them with g_free. */
TD_API double *td_surrogate_save(const TdSurrogate *surrogate, size_t *count);

/* Runs on the calling thread. Gradients are refused unless the type has them. */
TD_API bool td_surrogate_predict(const TdSurrogate *surrogate, const TdPoints *points, const TdPrediction *prediction,
                                 GError **error);
/* One joint draw, as values[point][output]. Dense surrogates take O(points³), and refuse more than 10,000 points
 * (`dense_lmc`: points times latents). */
TD_API bool td_surrogate_draw(const TdSurrogate *surrogate, const TdPoints *points, uint64_t seed, double *values,
                              GError **error);

TD_API double td_surrogate_log_likelihood(const TdSurrogate *surrogate);
/* The variance of an output's observation noise: 0 where the surrogate interpolates. */
TD_API double td_surrogate_noise(const TdSurrogate *surrogate, size_t output);
TD_API void td_surrogate_hyperparameters(const TdSurrogate *surrogate, TdHyperparameterVisitor visit, void *user);

typedef struct TdAcquisition TdAcquisition;

TD_API TdAcquisition *td_acquisition_new(TdHost *host, const char *spec, GError **error);
TD_API void td_acquisition_free(TdAcquisition *acquisition);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TdAcquisition, td_acquisition_free)

TD_API const TdAcquisitionType *td_acquisition_type(const TdAcquisition *acquisition);
TD_API TdBeliefKind td_acquisition_needs(const TdAcquisition *acquisition);
TD_API void td_acquisition_score(const TdAcquisition *acquisition, const TdBeliefs *beliefs, const TdScores *scores);

/* An option for a listing, such as "noise = auto | none | learned | NUMBER (default: auto)". Free it with g_free. */
TD_API char *td_option_describe(const TdOption *option);
