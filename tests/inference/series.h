/* Models of a time series `t` with outputs `y`, for tests. */
#pragma once

#include "tests/support/test.h"

/* Rows of t and then the outputs. The gaps average `step`; a tenth of them are 0, and a third of the cells missing.
 * The outputs look noisy, but are equal at equal times, so that they suit a model with little noise too. */
GArray *series_draw(guint32 seed, size_t rows, size_t outputs, double step);

/* Shows `f`, and ends the test if the model fails. */
TdInference *series_infer(TdHost *host, const char *text, const GArray *rows, size_t outputs, bool live);

/* Q processes of a node, mixed into y[N, D]. With `tree`, an idle variable makes the rows no chain. */
char *series_lmc(const char *node, size_t processes, double noise, bool tree);

/* Compares the evidence and f; and, with `gradient`, that too. */
void series_check_same(TdInference *got, TdInference *want, double tolerance, bool gradient);
