/* Describing what plugins offer, and checking it against numerical answers. */
#pragma once

#include <tidings/host.h>

/* A descriptor from td_host_find or td_host_list in words: its ports and rules, or its options. A new string. */
TD_API char *td_descriptor_describe(const TdDescriptor *descriptor);

/* Tries a descriptor on made-up values. Derivatives are held against central differences, densities and moments against
 * quadrature, and rules for families against the plain density. Returns what was checked, as a new string.
 * The error names the plugin. */
TD_API char *td_descriptor_check(TdHost *host, const TdDescriptor *descriptor, GError **error);
