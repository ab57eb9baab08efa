/* Lowering: from an expression's syntax to a tensor, with its shapes checked. Results last until td_scope_release. */
#pragma once

#include "language/scope.h"

bool td_lower(TdScope *scope, const TdSyntax *syntax, TdTensor *value, GError **error);

bool td_lower_scalar(TdScope *scope, const TdSyntax *syntax, TdTerm *term, GError **error);

/* A value that must be known now: plain numbers. `what` names it in errors, such as "a constant". */
bool td_lower_known(TdScope *scope, const TdSyntax *syntax, const char *what, TdTensor *value, GError **error);
/* A known, finite scalar. */
bool td_lower_number(TdScope *scope, const TdSyntax *syntax, const char *what, double *number, GError **error);
/* A known whole number from 0 to TD_MOST_SIZE. */
bool td_lower_size(TdScope *scope, const TdSyntax *syntax, const char *what, size_t *size, GError **error);

/* The subscripts of a TD_SYNTAX_INDEX. */
bool td_lower_subscripts(TdScope *scope, const TdSyntax *syntax, TdSubscripts *subscripts, GError **error);
