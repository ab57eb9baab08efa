/* `extern name(real, int, real[], real[3]) -> real`: a plain C function from a linked library. */
#pragma once

#include "language/scope.h"
#include <tidings/host.h>

typedef struct TdExtern TdExtern;

/* Parses what follows the word `extern`. The result belongs to the parser. */
const TdExtern *td_parse_extern(TdParser *parser, GError **error);

/* Finds the function in the host's libraries, and lets the scope's expressions call it. */
bool td_scope_declare(TdScope *scope, TdHost *host, const TdExtern *declaration, GError **error);

/* The function that a scope has under this name, or NULL. */
const TdExtern *td_scope_find_extern(const TdScope *scope, const char *name);

/* Lowers a call of it. */
bool td_lower_extern(TdScope *scope, const TdExtern *function, const TdSyntax *call, TdTensor *value, GError **error);
