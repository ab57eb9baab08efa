/* What the writer and the reader of spreadsheets agree on. */
#pragma once

#include <tidings/study.h>

/* The columns of `trials` that follow the outputs. Ends with NULL. */
extern const char *const td_own_columns[];

/* The heading of one of those, or of "state". It gives way to an input, a known or an output of the same name. */
char *td_own_column_name(const TdSpace *space, const char *name);
