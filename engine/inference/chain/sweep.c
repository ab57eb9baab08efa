/* The passes over the blocks, and the choice of form for each. */
#include "inference/chain/chain.h"

/* The uses of the spare messages. */
enum { FRESH, CONVERTED, PASSED, NOTHING };

static void exchange(TdMessage **left, TdMessage **right) {
  TdMessage *held = *left;
  *left = *right;
  *right = held;
}

static TdRoots *roots_of(TdChain *chain) {
  if (!chain->roots)
    chain->roots = td_roots_new(chain->system, chain->plan);
  return chain->roots;
}

static bool run_program(TdChain *chain, size_t segment, bool queries, gint64 first, size_t count, GError **error) {
  TdProgram *program = queries ? chain->plan->segments[segment].query_program : chain->plan->segments[segment].program;
  bool *prepared = &chain->prepared[2 * segment + queries];
  *prepared = *prepared || td_program_prepare(program, (double *)chain->system->graph->values->data, error);
  return *prepared && td_program_run(program, first, count, error);
}

static TdRowBlock rows_of(const TdChain *chain, const TdBlock *block) {
  return (TdRowBlock){&chain->plan->segments[block->segment], block->first, block->count, block->forward};
}

static bool evaluate(TdChain *chain, const TdBlock *block, GError **error) {
  chain->taped = -1;
  if (!run_program(chain, block->segment, false, block->first, block->count, error))
    return false;
  TdRowBlock rows = rows_of(chain, block);
  if (rows.segment->observed.varying || chain->gathered != block->segment)
    td_moments_gather(chain->moments, &rows);
  chain->gathered = block->segment;
  return true;
}

/* Leaves the outgoing message in spares[FRESH], in the fast form if that is sound. */
static bool forward_block(TdChain *chain, TdBlock *block, GError **error) {
  if (!evaluate(chain, block, error))
    return false;
  TdRowBlock rows = rows_of(chain, block);
  TdMessage **spares = chain->spares;
  const TdMomentKernels *kernels = &chain->moments->kernels;
  if (block->forward->form == TD_FORM_FAST && !rows.segment->has_flat) {
    bool taped = block[1].count == 0;
    TdForwardResult result = kernels->forward(chain->moments, &rows, taped, spares[FRESH]);
    block->evidence = result.evidence;
    block->sharp = result.sharp;
    block->careful = false;
    if (result.trusted) {
      chain->taped = taped ? block->first : -1;
      return true;
    }
  }
  block->careful = true;
  if (!td_roots_forward(roots_of(chain), &rows, &block->evidence, spares[FRESH], error))
    return false;
  if (td_moments_from_roots(spares[FRESH], spares[CONVERTED]) &&
      kernels->is_sound(chain->moments, spares[CONVERTED], NULL))
    exchange(&spares[FRESH], &spares[CONVERTED]);
  return true;
}

bool td_chain_forward(TdChain *chain, size_t end, GError **error) {
  for (; chain->stale_count > 0 && chain->stale_from < end; chain->stale_from++) {
    size_t index = chain->stale_from;
    TdBlock *block = td_chain_block(chain, index);
    if (!block->forward_stale)
      continue;
    if (!forward_block(chain, block, error))
      return false;
    if (block[1].forward_stale || block[1].count == 0 ||
        !td_forward_messages_agree(chain->spares[FRESH], block[1].forward, chain->plan->carried)) {
      exchange(&chain->spares[FRESH], &block[1].forward);
      td_chain_mark(chain, index + 1);
    }
    block->forward_stale = block->answered = false;
    block->backward_stale = true;
    chain->stale_count--;
    chain->summed = MIN(chain->summed, index);
    chain->backward_top = MAX(chain->backward_top, index);
  }
  return true;
}

static bool is_proper(const TdChain *chain) {
  const TdMessage *last = td_chain_block(chain, chain->blocks->len - 1)->forward;
  TdSpread spread = td_message_spread(last);
  return last->form == TD_FORM_FAST || td_spread_is_proper(&spread);
}

/* A live chain may still be waiting for the rows that will settle a flat start. */
static bool forward_all(TdChain *chain, GError **error) {
  return td_chain_forward(chain, chain->blocks->len - 1, error) &&
         (chain->live || is_proper(chain) || td_linear_fail_improper(chain->system, NULL, error));
}

bool td_chain_evidence(TdMethod *method, double *log_evidence, GError **error) {
  TdChain *chain = (TdChain *)method;
  if (!forward_all(chain, error))
    return false;
  td_chain_sum(chain, chain->blocks->len - 1);
  *log_evidence = is_proper(chain) ? td_chain_block(chain, chain->summed)->total : NAN;
  return true;
}

void td_chain_sum(TdChain *chain, size_t end) {
  for (TdBlock *block = td_chain_block(chain, chain->summed); chain->summed < end; chain->summed++, block++)
    block[1].total = block->total + block->evidence;
}

/* The backward message into the last row. */
static const TdMessage *nothing_later(TdChain *chain) {
  TdMessage *nothing = chain->spares[NOTHING];
  nothing->form = td_chain_block(chain, chain->blocks->len - 1)->forward->form;
  for (size_t row = 0; row < nothing->size; row++)
    td_message_variances(nothing)[row] = INFINITY;
  return nothing;
}

static bool try_fast(TdChain *chain, const TdBlock *block, TdBackwardJob *job) {
  if (block->careful || job->later->form != TD_FORM_FAST || (job->answers && block->sharp))
    return false;
  TdRowBlock rows = rows_of(chain, block);
  const TdMomentKernels *kernels = &chain->moments->kernels;
  if (chain->taped != block->first)
    kernels->forward(chain->moments, &rows, true, NULL);
  chain->taped = block->first;
  bool trusted = kernels->backward(chain->moments, &rows, job);
  if (job->gradient)
    td_moments_scatter(chain->moments, &rows);
  /* The gradient needs no small difference, so it stands even where the rest must be redone. */
  job->gradient = false;
  return trusted && (!job->earlier || kernels->is_sound(chain->moments, block->forward, job->earlier));
}

/* If it is wanted, leaves the outgoing message in spares[FRESH], in the fast form if that is sound. */
static bool backward_block(TdChain *chain, size_t index, TdBackwardJob job, bool wanted, GError **error) {
  TdBlock *block = td_chain_block(chain, index);
  TdMessage **spares = chain->spares;
  job.earlier = wanted ? spares[FRESH] : NULL;
  job.answers = chain->plan->segments[block->segment].asked.count > 0 ? job.answers : NULL;
  if (!job.answers && !job.gradient && !wanted)
    return true;
  if ((chain->taped != block->first && !evaluate(chain, block, error)) ||
      (job.answers && !run_program(chain, block->segment, true, block->first, block->count, error)))
    return false;
  if (try_fast(chain, block, &job))
    return true;
  TdRowBlock rows = rows_of(chain, block);
  if (!td_roots_forward(roots_of(chain), &rows, &(double){0}, NULL, error))
    return false;
  td_roots_backward(chain->roots, &rows, &job, block[1].forward);
  if (wanted && block->forward->form == TD_FORM_FAST &&
      td_duals_from_rows(chain->roots, block->forward, spares[FRESH], spares[CONVERTED]) &&
      chain->moments->kernels.is_sound(chain->moments, block->forward, spares[CONVERTED]))
    exchange(&spares[FRESH], &spares[CONVERTED]);
  return true;
}

static const TdMessage *later_message(TdChain *chain, size_t index) {
  if (index + 2 == chain->blocks->len)
    return nothing_later(chain);
  return chain->live ? td_chain_block(chain, index + 1)->backward : chain->spares[PASSED];
}

/* Runs a block backwards for all its rows, and hands its message on. */
static bool sweep_block(TdChain *chain, size_t index, TdAnswer *answers, bool gradient, GError **error) {
  TdBlock *block = td_chain_block(chain, index);
  TdBackwardJob job = {later_message(chain, index), NULL, answers, 0, block->count - 1, gradient};
  if (!backward_block(chain, index, job, index > 0, error))
    return false;
  block->backward_stale = false;
  block->answered |= answers != NULL;
  if (!chain->live) {
    exchange(&chain->spares[FRESH], &chain->spares[PASSED]);
  } else if (index > 0) {
    block->backward = block->backward ? block->backward : td_message_new(chain->plan->size);
    if (block[-1].backward_stale ||
        !td_backward_messages_agree(chain->spares[FRESH], block->backward, block->forward)) {
      exchange(&chain->spares[FRESH], &block->backward);
      block[-1].backward_stale = true;
      block[-1].answered = false;
    }
  }
  return true;
}

static bool answer_statics(TdChain *chain, TdAnswer *answers, GError **error) {
  const TdForms *asked = &chain->plan->segments[chain->plan->segment_count].asked;
  if (asked->count == 0)
    return true;
  if (!run_program(chain, chain->plan->segment_count, true, 0, 1, error))
    return false;
  TdRoots *roots = roots_of(chain);
  const TdMessage *last = td_chain_block(chain, chain->blocks->len - 1)->forward;
  if (last->form == TD_FORM_FAST)
    td_roots_from_moments(roots, last, roots->posterior);
  TdSpread spread = td_message_spread(last->form == TD_FORM_FAST ? roots->posterior : last);
  td_spread_answer(&spread, asked, 0, 0, roots->triangle.tolerance, answers, roots->work);
  return true;
}

static bool answer_row(TdChain *chain, TdAnswer *answers, gint64 row, GError **error) {
  size_t index = td_chain_find(chain, row);
  chain->backward_top = MIN(chain->backward_top, chain->blocks->len - 2);
  for (; chain->backward_top > index; chain->backward_top--)
    if (td_chain_block(chain, chain->backward_top)->backward_stale &&
        !sweep_block(chain, chain->backward_top, NULL, false, error))
      return false;
  size_t lane = (size_t)(row - td_chain_block(chain, index)->first);
  return backward_block(chain, index, (TdBackwardJob){later_message(chain, index), NULL, answers, lane, lane, false},
                        false, error);
}

bool td_chain_answer(TdMethod *method, TdAnswer *answers, gint64 row, GError **error) {
  TdChain *chain = (TdChain *)method;
  if (!forward_all(chain, error))
    return false;
  if (row > 0)
    return answer_row(chain, answers, row, error);
  for (size_t index = chain->blocks->len - 1; row != TD_STATIC_ONLY && index-- > 0;) {
    const TdBlock *block = td_chain_block(chain, index);
    bool held = chain->live && row == TD_WHAT_CHANGED && block->answered && !block->backward_stale;
    if (!held && !sweep_block(chain, index, answers, false, error))
      return false;
  }
  return answer_statics(chain, answers, error);
}

bool td_chain_gradient(TdMethod *method, double *gradient, GError **error) {
  TdChain *chain = (TdChain *)method;
  if (!forward_all(chain, error))
    return false;
  if (!is_proper(chain))
    return td_linear_fail_improper(chain->system, NULL, error);
  for (size_t index = chain->blocks->len - 1; index-- > 0;) {
    const TdBlock *block = td_chain_block(chain, index);
    TdProgram *program = chain->plan->segments[block->segment].program;
    if (block[1].count == 0 || block[1].segment != block->segment)
      td_program_begin_reverse(program);
    if (!sweep_block(chain, index, NULL, true, error))
      return false;
    td_program_reverse(program, block->count);
    if (index == 0 || block[-1].segment != block->segment)
      td_program_end_reverse(program, gradient);
  }
  return true;
}
