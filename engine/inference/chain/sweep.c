/* The passes over the blocks. */
#include "inference/chain/chain.h"

/* In blocks. */
#define LOOK_AHEAD ((size_t)3)
#define LONGEST_WINDOW 32

static void keep_fresh(TdChain *chain, TdBlock *block) {
  block->forward = block->forward ? block->forward : td_message_new(chain->plan->size);
  td_message_exchange(&chain->spares[TD_FRESH], &block->forward);
}

static void thin_out(TdChain *chain, size_t index) {
  if (chain->spacing > 1 && index % chain->spacing != 0 && index + 1 < chain->blocks->len)
    g_clear_pointer(&td_chain_block(chain, index)->forward, g_free);
}

/* Recomputes the forward messages from the last one that was kept up to this block's. */
static bool fill_in(TdChain *chain, size_t index, GError **error) {
  for (size_t earlier = index - index % chain->spacing; !td_chain_block(chain, index)->forward; earlier++) {
    if (!td_block_forward(chain, earlier, false, error))
      return false;
    keep_fresh(chain, td_chain_block(chain, earlier + 1));
  }
  return true;
}

bool td_chain_forward(TdChain *chain, size_t end, bool taped, GError **error) {
  for (; chain->stale_count > 0 && chain->stale_from < end; chain->stale_from++) {
    size_t index = chain->stale_from;
    TdBlock *block = td_chain_block(chain, index);
    if (!block->forward_stale)
      continue;
    if (!td_block_forward(chain, index, taped, error))
      return false;
    if (block[1].forward_stale || block[1].count == 0 ||
        !td_forward_messages_agree(chain->spares[TD_FRESH], block[1].forward, chain->plan->carried)) {
      keep_fresh(chain, block + 1);
      td_chain_mark(chain, index + 1);
    }
    block->forward_stale = block->answered = false;
    block->backward_stale = true;
    thin_out(chain, index);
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
  return td_chain_forward(chain, chain->blocks->len - 1, false, error) &&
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

/* The backward message that says nothing, out of the block at `index`. */
static const TdMessage *nothing_from(TdChain *chain, size_t index) {
  TdMessage *nothing = chain->spares[TD_NOTHING];
  nothing->form = td_chain_block(chain, index)->forward->form;
  for (size_t row = 0; nothing->form == TD_FORM_ROOTS && row < nothing->size; row++)
    td_message_variances(nothing)[row] = INFINITY;
  return nothing;
}

static const TdMessage *later_message(TdChain *chain, size_t index) {
  return index + 2 == chain->blocks->len ? nothing_from(chain, index + 1) : td_chain_block(chain, index + 1)->backward;
}

/* What a backward pass gives for all the rows that it passes. */
typedef struct {
  TdAnswer *answers;
  bool gradient;
} Yield;

static bool yield_block(TdChain *chain, size_t index, const TdMessage *later, Yield yield, GError **error) {
  const TdBlock *block = td_chain_block(chain, index);
  TdBackwardJob job = {later, NULL, yield.answers, 0, block->count - 1, false, yield.gradient};
  if (!td_block_backward(chain, index, job, index > 0, error))
    return false;
  if (yield.gradient)
    td_program_reverse(chain->plan->segments[block->segment].program, block->count);
  return true;
}

/* A live chain keeps each block's backward message, and marks the block before it if that has changed. */
static bool refresh_block(TdChain *chain, size_t index, Yield yield, GError **error) {
  TdBlock *block = td_chain_block(chain, index);
  if (!yield_block(chain, index, later_message(chain, index), yield, error))
    return false;
  block->backward_stale = false;
  block->answered |= yield.answers != NULL;
  if (index == 0)
    return true;
  block->backward = block->backward ? block->backward : td_message_new(chain->plan->size);
  if (block[-1].backward_stale ||
      !td_backward_messages_agree(chain->spares[TD_FRESH], block->backward, block->forward)) {
    td_message_exchange(&chain->spares[TD_FRESH], &block->backward);
    block[-1].backward_stale = true;
    block[-1].answered = false;
  }
  return true;
}

/* Passes the message in spares[TD_PASSED] back over the blocks from `end - 1` to `start`. */
static bool pass_back(TdChain *chain, size_t start, size_t end, Yield yield, GError **error) {
  for (size_t index = end; index-- > start;) {
    if (!fill_in(chain, index, error) || !yield_block(chain, index, chain->spares[TD_PASSED], yield, error))
      return false;
    thin_out(chain, index + 1);
    td_message_exchange(&chain->spares[TD_FRESH], &chain->spares[TD_PASSED]);
  }
  return true;
}

static void begin_yield(TdChain *chain, Yield yield) {
  for (size_t segment = 0; yield.gradient && segment < chain->plan->segment_count; segment++)
    td_program_begin_reverse(chain->plan->segments[segment].program);
}

/* Most chains forget: rows far enough ahead no longer change a backward message. So a window of blocks goes forward
 * and at once back, from its tapes, presuming the message that its last few blocks give. The next window yields that
 * message again, from further on. Unless the two agree as an edit's messages must, `done` is false and nothing is kept.
 */
static bool sweep_windows(TdChain *chain, Yield yield, bool *done, GError **error) {
  size_t count = chain->blocks->len - 1;
  size_t window = chain->moments->tape_count;
  TdMessage **spares = chain->spares;
  *done = chain->stale_count == count && chain->spacing == 1 && (count <= window || window >= 4 * LOOK_AHEAD);
  for (size_t start = 0, kept; *done && start < count; start = kept) {
    size_t end = MIN(count, start + (count <= window ? count : MIN(window, start ? LONGEST_WINDOW : 2 * LOOK_AHEAD)));
    kept = end == count ? end : end - LOOK_AHEAD;
    if (!td_chain_forward(chain, end, true, error) || (end == count && !forward_all(chain, error)))
      return false;
    td_message_copy(nothing_from(chain, end), spares[TD_PASSED]);
    if (!pass_back(chain, kept, end, (Yield){0}, error))
      return false;
    td_message_copy(spares[TD_PASSED], spares[TD_GUESS]);
    if (!pass_back(chain, start, kept, yield, error))
      return false;
    *done = start == 0 ||
            td_backward_messages_agree(spares[TD_PASSED], spares[TD_PRESUMED], td_chain_block(chain, start)->forward);
    td_message_exchange(&spares[TD_GUESS], &spares[TD_PRESUMED]);
  }
  return true;
}

/* With `all` false, a live chain skips the blocks whose last answers still hold. */
static bool sweep(TdChain *chain, Yield yield, bool all, GError **error) {
  size_t count = chain->blocks->len - 1;
  bool done = false;
  begin_yield(chain, yield);
  if ((!chain->live && !sweep_windows(chain, yield, &done, error)) || !forward_all(chain, error))
    return false;
  for (size_t index = count; chain->live && index-- > 0;) {
    const TdBlock *block = td_chain_block(chain, index);
    if ((all || !block->answered || block->backward_stale) && !refresh_block(chain, index, yield, error))
      return false;
  }
  if (chain->live || done)
    return true;
  begin_yield(chain, yield);
  td_message_copy(nothing_from(chain, count), chain->spares[TD_PASSED]);
  return pass_back(chain, 0, count, yield, error);
}

static bool answer_statics(TdChain *chain, TdAnswer *answers, GError **error) {
  const TdForms *asked = &chain->plan->segments[chain->plan->segment_count].asked;
  if (asked->count == 0)
    return true;
  if (!td_chain_run_program(chain, chain->plan->segment_count, true, 0, 1, error))
    return false;
  TdRoots *roots = td_chain_roots(chain);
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
        !refresh_block(chain, chain->backward_top, (Yield){0}, error))
      return false;
  size_t lane = (size_t)(row - td_chain_block(chain, index)->first);
  return td_block_backward(
      chain, index,
      (TdBackwardJob){later_message(chain, index), NULL, answers, lane, lane, index + 2 == chain->blocks->len, false},
      false, error);
}

bool td_chain_answer(TdMethod *method, TdAnswer *answers, gint64 row, GError **error) {
  TdChain *chain = (TdChain *)method;
  if (row < 0)
    return sweep(chain, (Yield){answers, false}, row == TD_EVERYTHING, error) && answer_statics(chain, answers, error);
  return forward_all(chain, error) &&
         (row > 0 ? answer_row(chain, answers, row, error) : answer_statics(chain, answers, error));
}

bool td_chain_gradient(TdMethod *method, double *gradient, GError **error) {
  TdChain *chain = (TdChain *)method;
  if (!sweep(chain, (Yield){NULL, true}, true, error))
    return false;
  for (size_t segment = 0; segment < chain->plan->segment_count; segment++)
    if (chain->prepared[2 * segment])
      td_program_end_reverse(chain->plan->segments[segment].program, gradient);
  return is_proper(chain) || td_linear_fail_improper(chain->system, NULL, error);
}
