/* Picking among random terms by an index that the data give. */
#pragma once

#include "language/term.h"

/* A term equal to options[selector], counted from 0, that chooses only among known values: for the options
 * 2 u[1], 2 u[2], ... it is 2 u[choose(selector, 1, 2, ...)]. Each row then uses one option's variables, and not all of
 * them. Returns TD_NO_TERM unless the options that are random have the same form. */
TdTerm td_term_gather(TdTerms *terms, TdTerm selector, size_t count, const TdTerm *options);
