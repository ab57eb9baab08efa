/* Forward and backward along a discrete chain. Only the message at the start of each block is stored: the backward
 * pass computes a block again. */
#include "inference/discrete/block.h"

#include <math.h>
#include <tidings/vector.h>

typedef struct {
  TdDiscrete *system;
  TdStates *states;
  TdChainBlock *block;
  GArray *messages; /* Before each block, and after the last. */
  size_t valid;     /* How many of them hold. */
  size_t held;      /* The block that was last computed, plus 1; or 0. */
  gint64 folded;
  double *posterior;
} Chain;

static void chain_free(void *solver) {
  Chain *chain = solver;
  td_chain_block_free(chain->block);
  td_states_free(chain->states);
  g_array_unref(chain->messages);
  g_free(chain->posterior);
  g_free(chain);
}

static void explain(void *solver, GString *text) {
  g_string_append_printf(text, "Categorical variables: by a sweep along the rows.\n  States: %zu.\n",
                         ((Chain *)solver)->states->size);
}

static gint64 last_row(const Chain *chain) {
  return chain->system->graph->live ? (gint64)td_rows_count(chain->system->rows) : chain->states->rows;
}

static size_t block_count(const Chain *chain) {
  return (size_t)(last_row(chain) - chain->folded + TD_LANES - 1) / TD_LANES;
}

static double *message(const Chain *chain, size_t number) {
  return (double *)chain->messages->data + number * (chain->states->size + 1);
}

static void invalidate(void *solver, gint64 row) {
  Chain *chain = solver;
  size_t kept = row > chain->folded ? (size_t)(row - chain->folded - 1) / TD_LANES + 1 : chain->folded > 0;
  chain->valid = MIN(chain->valid, kept);
  chain->held = 0;
  if (row <= TD_HEAD_ROWS)
    td_chain_block_invalidate(chain->block);
}

/* Computes a block's rows up to `last`, and the message after them unless that is known. */
static bool run_block(Chain *chain, size_t number, gint64 last, bool known, GError **error) {
  gint64 row = chain->folded + 1 + (gint64)number * TD_LANES;
  chain->held = 0;
  if (!td_chain_block_forward(chain->block, row, (size_t)MIN(TD_LANES, last - row + 1), message(chain, number),
                              known ? NULL : message(chain, number + 1), error))
    return false;
  chain->held = number + 1;
  return true;
}

static bool run_forward(Chain *chain, GError **error) {
  size_t count = block_count(chain) + 1;
  g_array_set_size(chain->messages, count);
  if (chain->valid == 0 && !td_chain_block_start(chain->block, message(chain, 0), error))
    return false;
  for (chain->valid = MAX(chain->valid, 1); chain->valid < count; chain->valid++)
    if (!run_block(chain, chain->valid - 1, last_row(chain), false, error))
      return false;
  return true;
}

static bool evidence(void *solver, double *log_evidence, GError **error) {
  Chain *chain = solver;
  if (!run_forward(chain, error))
    return false;
  *log_evidence = message(chain, block_count(chain))[chain->states->size];
  return true;
}

static bool visit(void *solver, TdRange range, TdWeightVisitor visitor, GError **error) {
  Chain *chain = solver;
  if (!run_forward(chain, error))
    return false;
  td_vector_exp(chain->states->size, message(chain, block_count(chain)), chain->posterior);
  if (range.statics && !td_chain_block_visit_statics(chain->block, chain->posterior, visitor, error))
    return false;
  if (range.last < range.first)
    return true;
  for (size_t number = block_count(chain); number > 0 && chain->folded + (gint64)number * TD_LANES >= range.first;
       number--)
    if ((chain->held != number && !run_block(chain, number - 1, last_row(chain), true, error)) ||
        !td_chain_block_backward(chain->block, chain->posterior, range, visitor, error))
      return false;
  return true;
}

static bool fold(void *solver, gint64 row, GError **error) {
  Chain *chain = solver;
  if (row <= chain->folded)
    return true;
  size_t blocks = (size_t)(row - chain->folded + TD_LANES - 1) / TD_LANES;
  bool aligned = (row - chain->folded) % TD_LANES == 0;
  if (!run_forward(chain, error) || (!aligned && !run_block(chain, blocks - 1, row, false, error)))
    return false;
  g_array_remove_range(chain->messages, 0, blocks);
  chain->valid = aligned ? chain->valid - blocks : 1;
  chain->held = 0;
  chain->folded = row;
  return true;
}

static void save(void *solver, GArray *numbers) {
  Chain *chain = solver;
  g_array_append_vals(numbers, message(chain, 0), chain->states->size + 1);
}

static size_t restore(void *solver, gint64 folded, const double *numbers, size_t count) {
  Chain *chain = solver;
  size_t size = chain->states->size + 1;
  if (count < size)
    return 0;
  memcpy(message(chain, 0), numbers, size * sizeof(double));
  chain->folded = folded;
  chain->valid = folded > 0;
  return size;
}

bool td_discrete_chain_new(TdDiscrete *system) {
  static const TdDiscreteSolver class = {chain_free, explain, invalidate, evidence, visit, fold, save, restore};
  TdStates *states = td_states_new(system);
  if (!states)
    return false;
  Chain *chain = g_new0(Chain, 1);
  *chain = (Chain){.system = system, .states = states, .block = td_chain_block_new(system, states)};
  chain->messages = g_array_set_size(g_array_new(false, true, (states->size + 1) * sizeof(double)), 1);
  chain->posterior = g_new(double, states->size);
  system->class = &class;
  system->solver = chain;
  system->reach = states->reach;
  return true;
}
