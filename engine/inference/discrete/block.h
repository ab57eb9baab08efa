/* One block of rows of a discrete chain: its potentials, its messages, and the posteriors of its links. */
#pragma once

#include "inference/discrete/states.h"
#include "inference/discrete/steps.h"

typedef struct TdChainBlock TdChainBlock;

TdChainBlock *td_chain_block_new(TdDiscrete *system, const TdStates *states);
void td_chain_block_free(TdChainBlock *block);

/* The potentials have changed. */
void td_chain_block_invalidate(TdChainBlock *block);

/* A message is the log of each state's filtered probability, and then the log evidence so far. */

/* Writes the message before the first row. */
bool td_chain_block_start(TdChainBlock *block, double *message, GError **error);

/* Carries `before` through `lanes` rows from `row`. `after` may be NULL. */
bool td_chain_block_forward(TdChainBlock *block, gint64 row, size_t lanes, const double *before, double *after,
                            GError **error);

/* After that: turns the posterior of the block's last state into that of the state before it, and visits the wanted
 * links within the range. */
bool td_chain_block_backward(TdChainBlock *block, double *posterior, TdRange range, TdWeightVisitor visitor,
                             GError **error);

/* Visits the wanted links that read only static digits, given the posterior of any state. */
bool td_chain_block_visit_statics(TdChainBlock *block, const double *posterior, TdWeightVisitor visitor,
                                  GError **error);
