/* What the rows that are still to come will compute from the rows that there are. A stream checks that as each row
 * arrives: a cell that only a later row reads would otherwise stay, and make every such row fail. */
#pragma once

#include <tidings/live.h>

typedef struct TdAhead TdAhead;

/* NULL if no row reads an earlier cell other than the sorted one. The inference must outlive it. */
TdAhead *td_ahead_new(TdInference *inference);
void td_ahead_free(TdAhead *ahead);

/* Comes after a row has been inserted at `position`. Fails if a later row must fail, whatever its own cells are. */
bool td_ahead_check(TdAhead *ahead, size_t position, GError **error);
