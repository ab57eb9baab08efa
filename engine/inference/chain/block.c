/* The passes over one block, and the choice of form for each. */
#include "inference/chain/chain.h"

TdRoots *td_chain_roots(TdChain *chain) {
  if (!chain->roots)
    chain->roots = td_roots_new(chain->system, chain->plan);
  return chain->roots;
}

bool td_chain_run_program(TdChain *chain, size_t segment, bool queries, gint64 first, size_t count, GError **error) {
  TdProgram *program = queries ? chain->plan->segments[segment].query_program : chain->plan->segments[segment].program;
  bool *prepared = &chain->prepared[2 * segment + queries];
  *prepared = *prepared || td_program_prepare(program, (double *)chain->system->graph->values->data, error);
  return *prepared && td_program_run(program, first, count, error);
}

static TdRowBlock rows_of(const TdChain *chain, const TdBlock *block) {
  return (TdRowBlock){&chain->plan->segments[block->segment], block->first, block->count, block->forward};
}

static bool evaluate(TdChain *chain, const TdBlock *block, GError **error) {
  if (chain->evaluated == block->first)
    return true;
  chain->evaluated = -1;
  if (!td_chain_run_program(chain, block->segment, false, block->first, block->count, error))
    return false;
  TdRowBlock rows = rows_of(chain, block);
  if (rows.segment->observed.varying || chain->gathered != block->segment)
    td_moments_gather(chain->moments, &rows);
  chain->gathered = block->segment;
  chain->evaluated = block->first;
  return true;
}

static gint64 *choose_tape(TdChain *chain, size_t index) {
  size_t tape = chain->live ? 0 : index % chain->moments->tape_count;
  td_moments_choose_tape(chain->moments, tape);
  return &chain->taped[tape];
}

bool td_block_forward(TdChain *chain, size_t index, bool taped, GError **error) {
  TdBlock *block = td_chain_block(chain, index);
  if (!evaluate(chain, block, error))
    return false;
  TdRowBlock rows = rows_of(chain, block);
  TdMessage **spares = chain->spares;
  const TdMomentKernels *kernels = &chain->moments->kernels;
  if (block->forward->form == TD_FORM_FAST && !rows.segment->has_flat) {
    taped |= block[1].count == 0;
    gint64 *owner = choose_tape(chain, index);
    *owner = taped ? block->first : *owner == block->first ? -1 : *owner;
    TdForwardResult result = kernels->forward(chain->moments, &rows, taped, spares[TD_FRESH]);
    block->evidence = result.evidence;
    block->sharp = result.sharp;
    block->careful = false;
    if (result.trusted)
      return true;
  }
  block->careful = true;
  if (!td_roots_forward(td_chain_roots(chain), &rows, &block->evidence, spares[TD_FRESH], error))
    return false;
  if (td_moments_from_roots(spares[TD_FRESH], spares[TD_CONVERTED]) &&
      kernels->is_sound(chain->moments, spares[TD_CONVERTED], NULL))
    td_message_exchange(&spares[TD_FRESH], &spares[TD_CONVERTED]);
  return true;
}

static bool try_fast(TdChain *chain, size_t index, TdBackwardJob *job) {
  const TdBlock *block = td_chain_block(chain, index);
  if (block->careful || job->later->form != TD_FORM_FAST || (job->answers && block->sharp))
    return false;
  TdRowBlock rows = rows_of(chain, block);
  const TdMomentKernels *kernels = &chain->moments->kernels;
  gint64 *owner = choose_tape(chain, index);
  if (*owner != block->first)
    kernels->forward(chain->moments, &rows, true, NULL);
  *owner = block->first;
  bool trusted = kernels->backward(chain->moments, &rows, job);
  if (job->gradient)
    td_moments_scatter(chain->moments, &rows);
  /* The gradient needs no small difference, so it stands even where the rest must be redone. */
  job->gradient = false;
  return trusted && (!job->earlier || kernels->is_sound(chain->moments, block->forward, job->earlier));
}

bool td_block_backward(TdChain *chain, size_t index, TdBackwardJob job, bool wanted, GError **error) {
  TdBlock *block = td_chain_block(chain, index);
  TdMessage **spares = chain->spares;
  job.earlier = wanted ? spares[TD_FRESH] : NULL;
  job.answers = chain->plan->segments[block->segment].asked.count > 0 ? job.answers : NULL;
  if (!job.answers && !job.gradient && !wanted)
    return true;
  if (!evaluate(chain, block, error) ||
      (job.answers && !td_chain_run_program(chain, block->segment, true, block->first, block->count, error)))
    return false;
  if (try_fast(chain, index, &job))
    return true;
  TdRowBlock rows = rows_of(chain, block);
  if (!td_roots_forward(td_chain_roots(chain), &rows, &(double){0}, NULL, error))
    return false;
  td_roots_backward(chain->roots, &rows, &job, block[1].forward);
  if (wanted && block->forward->form == TD_FORM_FAST &&
      td_duals_from_rows(chain->roots, block->forward, spares[TD_FRESH], spares[TD_CONVERTED]) &&
      chain->moments->kernels.is_sound(chain->moments, block->forward, spares[TD_CONVERTED]))
    td_message_exchange(&spares[TD_FRESH], &spares[TD_CONVERTED]);
  return true;
}
