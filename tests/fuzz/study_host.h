/* A host with the default surrogate and the acquisitions linked in, so that they are fuzzed too. */
#pragma once

#include "plugins/gp/gp.h"

#include <tidings/tidings.h>

extern const TdPlugin tidings_plugin; /* The acquisitions. */

static inline TdHost *study_host(void) {
  static TdHost *host;
  if (host)
    return host;
  host = td_host_new();
  td_host_set_threads(host, 1);
  td_host_add(host, &tidings_plugin, "acquisitions", NULL);
  td_host_add(host, &(TdPlugin){TD_ABI_VERSION, (const TdDescriptor *[]){&gp_type.descriptor, NULL}}, "gp", NULL);
  return host;
}
