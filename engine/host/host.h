/* What the engine needs from the host beyond its public calls. */
#pragma once

#include <tidings/host.h>

/* The built-in nodes and message families, which nodes/ defines. */
extern const TdPlugin td_builtin_plugin;

/* A function from a linked library, or NULL. */
void *td_host_symbol(TdHost *host, const char *name);
