/* Values for a model's constants and parameters, and the files that keep them. A later value replaces an earlier. */
#pragma once

#include <tidings/inference.h>
#include <tidings/writer.h>

typedef struct TdOverrides TdOverrides;

TD_API TdOverrides *td_overrides_new(void);
TD_API void td_overrides_free(TdOverrides *overrides);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TdOverrides, td_overrides_free)

/* Adds "NAME=EXPRESSION". */
TD_API bool td_overrides_add(TdOverrides *overrides, const char *assignment, GError **error);

/* Adds the values in a parameter file, in the JSON of td_results_write_json, or in a JSON object of names. */
TD_API bool td_overrides_load(TdOverrides *overrides, const char *path, GError **error);

TD_API bool td_overrides_apply(const TdOverrides *overrides, TdSetup *setup, GError **error);

/* Writes a parameter file: the inference's parameters, and the constants that are statistics of the data or are among
 * `overrides`, which may be NULL. */
TD_API void td_overrides_write(const TdOverrides *overrides, const TdInference *inference, TdWriter *writer);
