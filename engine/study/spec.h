/* A spec names a surrogate or an acquisition and sets its options: `gp(kernel = matern52, length = [4, 0.8])`. */
#pragma once

#include "language/scope.h"
#include <tidings/surrogate.h>

/* Checked against the plugin's declared options. It needs neither the scope nor the syntax once made. */
typedef struct TdSpec TdSpec;

/* `kind` is TD_KIND_SURROGATE or TD_KIND_ACQUISITION. The options may use the scope's constants.
 * Relative paths start from `folder`. */
TdSpec *td_spec_lower(TdHost *host, TdKind kind, TdScope *scope, const TdSyntax *syntax, const char *folder,
                      GError **error);
TdSpec *td_spec_parse(TdHost *host, TdKind kind, const char *text, GError **error);
TdSpec *td_spec_ref(TdSpec *spec);
void td_spec_unref(TdSpec *spec);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TdSpec, td_spec_unref)

const TdDescriptor *td_spec_descriptor(const TdSpec *spec);
const TdSettings *td_spec_settings(const TdSpec *spec);

/* Reports a plugin's objection to its settings at the spec's place. Returns false. */
bool td_spec_fail(const TdSpec *spec, const TdFault *fault, GError **error);

/* Both take a reference to the spec. */
TdSurrogate *td_surrogate_from_spec(const TdSurrogateTask *task, TdSpec *spec, GError **error);
TdAcquisition *td_acquisition_from_spec(TdSpec *spec);
