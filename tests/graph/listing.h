/* A graph written out in full by a plain interpreter, for tests to compare. */
#pragma once

#include "graph/graph.h"

/* One line for each factor at each index up to the number of rows, sorted: `x[2] ~ 1001 0.5`, with the values of the
 * arguments; and `f[2] = 2002` for each function. An element of the k-th name counts as 1000 k plus its indices as
 * decimal digits, unless a batch has observed it. Returns NULL if a factor uses an element that no factor defines. */
char *test_list_graph(const TdGraph *graph);
