/* Keeping the blocks in step with rows that come, change and go. */
#include "inference/chain/chain.h"

typedef struct {
  TdChain *chain;
  bool irregular;
  bool reads_key;
} Reads;

/* Notes how a term reads the rows. The index inside a load is a distance, and anywhere else a row's number. */
static bool note_read(const TdTerms *terms, TdTerm term, bool *descend, void *user) {
  Reads *reads = user;
  TdChain *chain = reads->chain;
  const TdGraph *graph = chain->system->graph;
  const TdTermInfo *info = td_term_info(terms, term);
  chain->positional |= info->operation == TD_OP_INDEX;
  if (info->operation != TD_OP_LOAD || !td_rows_holds(chain->system->rows, info->array))
    return info->uses & (TD_USES_INDEX | TD_USES_LOAD);
  gint64 shift;
  double row;
  *descend = !td_term_is_constant(terms, info->operands[1], NULL);
  if (td_term_is_shifted_index(terms, info->operands[0], &shift) && shift <= 0) {
    chain->method.reach = MAX(chain->method.reach, (size_t)-shift);
    reads->reads_key |= graph->sorted >= 0 && info->array == graph->data->pdata[graph->sorted] && shift < 0;
  } else if (td_term_is_constant(terms, info->operands[0], &row) && row <= TD_HEAD_ROWS) {
    chain->pinned = MAX(chain->pinned, (gint64)row);
  } else {
    reads->irregular = true;
  }
  return true;
}

bool td_chain_study_reads(TdChain *chain, GError **error) {
  const TdTimeline *timeline = chain->plan->layout->timeline;
  bool steps_span_gaps = true;
  g_autoptr(GArray) terms = g_array_new(false, false, sizeof(TdTerm));
  for (guint index = 0; index < timeline->pieces->len; index++) {
    const TdTimedPiece *timed = &g_array_index(timeline->pieces, TdTimedPiece, index);
    const TdPiece *piece = &timed->piece;
    Reads reads = {chain, false, false};
    td_piece_terms(piece, g_array_set_size(terms, 0));
    g_array_unref(td_terms_walk(chain->system->terms, terms->len, (TdTerm *)terms->data, note_read, &reads));
    if (reads.irregular)
      return td_timeline_refuse(piece, "this reads the data at a row that is not a fixed distance back", error);
    bool own_row = piece->origin.row != TD_NO_TERM &&
                   piece->origin.row == (piece->origin.plate.rolled
                                             ? td_term_index(chain->system->terms, 0)
                                             : td_term_constant(chain->system->terms, (double)timed->first));
    if (piece->role == TD_QUERY && !timed->final && !own_row)
      return td_timeline_refuse(piece, "this cannot be shown, as it belongs neither to one row nor to none", error);
    TD_EACH_SUMMAND(summand, piece) {
      bool steps = td_timeline_track(timeline, summand->element)->axis >= 0 &&
                   td_timeline_lag(timeline, timed, summand->element) > 0;
      steps_span_gaps &= !steps || reads.reads_key;
    }
  }
  chain->method.blank_rows_are_free = steps_span_gaps && !chain->positional;
  return true;
}

static void mark_rows(TdChain *chain, gint64 first, gint64 last) {
  for (size_t index = td_chain_find(chain, first);
       index < chain->blocks->len && td_chain_block(chain, index)->first <= last; index++)
    td_chain_mark(chain, index);
}

/* Blocks from `index` on have moved by one place in the array. */
static void renumber(TdChain *chain, size_t index) {
  chain->stale_from = MIN(chain->stale_from, index);
  chain->summed = MIN(chain->summed, index);
  chain->backward_top++;
}

/* What follows the block before `index` is now other rows, so their old message says nothing about a change. */
static void forget_later_rows(TdChain *chain, size_t index) {
  if (index == 0)
    return;
  td_chain_block(chain, index - 1)->backward_stale = true;
  td_chain_block(chain, index - 1)->answered = false;
  chain->backward_top = MAX(chain->backward_top, index - 1);
}

/* The last row is a block by itself, so that a new row costs one step. The one before joins its predecessor. */
static bool merge_last(TdChain *chain) {
  size_t last = chain->blocks->len - 2;
  TdBlock *block = td_chain_block(chain, last);
  if (last == 0 || block[-1].segment != block->segment || block[-1].count + block->count > chain->block_rows ||
      block[-1].forward_stale || block->forward_stale)
    return false;
  block[-1].count += block->count;
  block[-1].evidence += block->evidence;
  block[-1].careful |= block->careful;
  block[-1].sharp |= block->sharp;
  chain->summed = MIN(chain->summed, last - 1);
  TdMessage *spare = block->forward;
  block->forward = block[1].forward;
  block[1].forward = spare;
  return true;
}

static void append_row(TdChain *chain, gint64 row) {
  size_t index = chain->blocks->len - 1;
  TdBlock *end = td_chain_block(chain, index);
  size_t segment = index > 0 ? end[-1].segment : end->segment;
  segment += row > chain->plan->segments[segment].last;
  if (index > 0 && end[-1].forward_stale && end[-1].segment == segment && end[-1].count < chain->block_rows) {
    end[-1].count++;
    end->first++;
    return;
  }
  if (index > 0 && merge_last(chain))
    index--;
  else
    g_array_append_vals(chain->blocks, &(TdBlock){.forward = td_message_new(chain->plan->size)}, 1);
  TdBlock *block = td_chain_block(chain, index);
  block->first = row;
  block->count = 1;
  block->segment = block[1].segment = segment;
  block[1].first = row + 1;
  forget_later_rows(chain, index);
  td_chain_mark(chain, index);
}

static void split(TdChain *chain, size_t index) {
  TdBlock *block = td_chain_block(chain, index);
  TdBlock second = {.first = block->first + block->count / 2,
                    .count = block->count - block->count / 2,
                    .segment = block->segment,
                    .forward = td_message_new(chain->plan->size)};
  block->count /= 2;
  g_array_insert_val(chain->blocks, index + 1, second);
  renumber(chain, index);
  td_chain_mark(chain, index + 1);
}

/* The next block starts from the message that went into this one. */
static void drop_empty(TdChain *chain, size_t index) {
  TdBlock *block = td_chain_block(chain, index);
  TdMessage *spare = block[1].forward;
  block[1].forward = block->forward;
  block[1].total = block->total;
  block->forward = spare;
  chain->stale_count -= block->forward_stale;
  forget_later_rows(chain, index);
  g_array_remove_index(chain->blocks, index);
  renumber(chain, index);
  td_chain_mark(chain, index);
}

/* Rows after the edit keep their blocks, and so their messages. Only the last segment is endless, so an edit before it
 * pushes rows across segments, and all the blocks are laid afresh. */
static void resize(TdChain *chain, gint64 row, int change) {
  size_t index = td_chain_find(chain, row);
  TdBlock *block = td_chain_block(chain, index);
  if (block->segment + 1U < chain->plan->segment_count) {
    td_chain_lay_blocks(chain, td_chain_block(chain, 0)->first);
    return;
  }
  td_chain_mark(chain, index);
  block->count += change;
  for (size_t later = index + 1; later < chain->blocks->len; later++)
    td_chain_block(chain, later)->first += change;
  if (block->count > chain->block_rows)
    split(chain, index);
  else if (block->count == 0)
    drop_empty(chain, index);
}

/* In a batch, a statement outside the loops has cells of its own, which its program reads only once. */
static void forget_fixed_cells(TdChain *chain, gint64 row) {
  size_t segment = td_chain_block(chain, td_chain_find(chain, row))->segment;
  if (chain->plan->segments[segment].first < chain->plan->segments[segment].last)
    return;
  chain->prepared[2 * segment] = chain->prepared[2 * segment + 1] = false;
  chain->gathered = SIZE_MAX;
}

void td_chain_edited(TdMethod *method, TdEdit edit, gint64 row) {
  TdChain *chain = (TdChain *)method;
  td_chain_forget_tapes(chain);
  bool appended = edit == TD_EDIT_INSERTED && row == td_chain_block(chain, chain->blocks->len - 1)->first;
  if (appended)
    append_row(chain, row);
  else if (edit != TD_EDIT_REPLACED)
    resize(chain, row, edit == TD_EDIT_INSERTED ? 1 : -1);
  if (!chain->live)
    forget_fixed_cells(chain, row);
  if (row <= chain->pinned)
    td_chain_invalidate(method);
  else if (!appended)
    mark_rows(chain, row, chain->positional && edit != TD_EDIT_REPLACED ? TD_ENDLESS : row + (gint64)method->reach);
}

bool td_chain_limit(TdMethod *method, gint64 row) {
  TdChain *chain = (TdChain *)method;
  bool exists = row < TD_ENDLESS && row <= chain->plan->segments[chain->plan->segment_count - 1].last;
  bool next = exists && row == chain->limit + 1;
  chain->limit = row;
  td_chain_forget_tapes(chain);
  if (next)
    append_row(chain, row);
  else
    td_chain_lay_blocks(chain, td_chain_block(chain, 0)->first);
  return exists;
}

bool td_chain_fold(TdMethod *method, gint64 *row, GError **error) {
  TdChain *chain = (TdChain *)method;
  size_t index = td_chain_find(chain, *row + 1);
  if (index > 0 && td_chain_block(chain, index)->first > chain->pinned) {
    if (!td_chain_forward(chain, index, false, error))
      return false;
    td_chain_sum(chain, index);
    g_array_remove_range(chain->blocks, 0, index);
    chain->stale_from -= MIN(index, chain->stale_from);
    chain->backward_top -= MIN(index, chain->backward_top);
    chain->summed -= index;
  }
  *row = MAX(td_chain_block(chain, 0)->first - 1, 0);
  return true;
}

void td_chain_save(TdMethod *method, GArray *numbers) {
  const TdBlock *block = td_chain_block((TdChain *)method, 0);
  g_array_append_vals(numbers, ((double[]){(double)block->first, block->total, block->forward->form}), 3);
  g_array_append_vals(numbers, block->forward->vector, td_message_count(block->forward->size));
}

bool td_chain_restore(TdMethod *method, gint64 folded, const double *numbers, size_t count) {
  TdChain *chain = (TdChain *)method;
  if (count != 3 + td_message_count(chain->plan->size) || (numbers[2] != TD_FORM_FAST && numbers[2] != TD_FORM_ROOTS) ||
      (numbers[0] != (double)folded + 1 && numbers[0] + (double)folded != 0))
    return false;
  TdBlock *block = td_chain_block(chain, 0);
  block->total = numbers[1];
  block->forward->form = (guint32)numbers[2];
  memcpy(block->forward->vector, numbers + 3, (count - 3) * sizeof(double));
  td_chain_lay_blocks(chain, (gint64)numbers[0]);
  return true;
}
