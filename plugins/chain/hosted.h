/* The declared model, with the constants and parameters that the user gave. `values` are those of all its parameters,
 * as in td_inference_values, and then those of the constants that it takes from the data, which must not move with
 * every trial. */
#pragma once

#include "plugins/chain/series.h"

typedef struct {
  TdModel *model;
  const TdSetting *given;
  size_t given_count;
  TdInference *prototype; /* Describes the parameters. */
  size_t parameter_elements;
  size_t value_count;
} Hosted;

/* `name` is a shipped model, or a path from `folder`. The model is checked against `series`. */
bool hosted_load(Hosted *hosted, TdHost *host, const char *folder, const char *name, const Series *series,
                 GError **error);
void hosted_clear(Hosted *hosted);

bool hosted_is_given(const Hosted *hosted, const char *name);
bool hosted_allows(const Hosted *hosted, const double *values);

typedef enum { SHOW_NOTHING = 0, SHOW_F = 1, SHOW_Y = 2, LIVE = 4 } Planning;

/* `f` is shown with its covariance if there are several outputs. */
TdInference *hosted_plan(const Hosted *hosted, const Series *series, const double *values, Planning planning,
                         GError **error);

/* The values that the model starts from on these data. */
bool hosted_start(const Hosted *hosted, const Series *series, double *values, GError **error);

/* Moves `values` towards the maximum of the evidence. */
bool hosted_fit(const Hosted *hosted, const Series *series, const TdFitOptions *options, double *values,
                GError **error);

/* The variance that each output of y has beyond that of f, at the last row's time. */
bool hosted_noise(const Hosted *hosted, const Series *series, const double *values, double *variances, GError **error);
