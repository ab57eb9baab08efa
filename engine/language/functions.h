/* The built-in functions of expressions. */
#pragma once

#include "language/scope.h"

bool td_lower_function(TdScope *scope, const TdSyntax *syntax, TdTensor *value, GError **error);

/* Whether a built-in function's argument, counted from 0, sets the size of its result. */
bool td_function_takes_size(const char *name, size_t argument);

/* Checks that a call has from `least` to `most` arguments, none of them named. */
bool td_check_arguments(const TdSyntax *call, size_t least, size_t most, GError **error);
