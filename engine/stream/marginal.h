/* A copy of a posterior, which outlasts the inference's next read. Its memory is used again by the next copy. */
#pragma once

#include <tidings/inference.h>

/* `copy` starts out zeroed. Its arrays are one block, which starts at `mean`. */
void td_marginal_copy(TdPosterior *copy, const TdPosterior *posterior);
void td_marginal_clear(TdPosterior *copy);

bool td_marginal_equal(const TdPosterior *copy, const TdPosterior *posterior);

#define TD_MARGINAL_TYPE "(atbbtad)"
GVariant *td_marginal_save(const TdPosterior *copy);
bool td_marginal_restore(TdPosterior *copy, GVariant *saved);
