#include "inference/chain/chain.h"

/* A block's tape should stay in cache, so wide states take fewer rows at a time. */
#define TAPE_BYTES (1 << 20)
#define FEWEST_BLOCK_ROWS 32
#define HEAVY_BYTES (16 << 20)

static void free_block(void *block) {
  g_free(((TdBlock *)block)->forward);
  g_free(((TdBlock *)block)->backward);
}

static void chain_free(TdMethod *method) {
  TdChain *chain = (TdChain *)method;
  g_array_unref(chain->blocks);
  for (size_t index = 0; index < G_N_ELEMENTS(chain->spares); index++)
    g_free(chain->spares[index]);
  td_moments_free(chain->moments);
  td_roots_free(chain->roots);
  td_chain_plan_free(chain->plan);
  td_linear_free(chain->system);
  g_free(chain->prepared);
  g_free(chain->taped);
  g_free(chain);
}

static char *stage_title(const TdStage *stage) {
  if (stage->last == 0)
    return g_strdup("before the rows");
  if (stage->first == stage->last)
    return g_strdup_printf("row %" G_GINT64_FORMAT, stage->first);
  if (stage->last == TD_ENDLESS)
    return g_strdup_printf("each row i from %" G_GINT64_FORMAT, stage->first);
  return g_strdup_printf("each row i from %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT, stage->first, stage->last);
}

static void list_clusters(TdMethod *method, GPtrArray *clusters, size_t most) {
  const TdChainLayout *layout = ((TdChain *)method)->plan->layout;
  size_t before = clusters->len;
  for (guint index = 0; index < layout->stages->len && clusters->len - before < most; index++) {
    const TdStage *stage = &g_array_index(layout->stages, TdStage, index);
    if (stage->members->len == 0)
      continue;
    if (clusters->len > before)
      ((TdCluster *)clusters->pdata[clusters->len - 1])->parent = clusters->len;
    td_cluster_add(clusters, stage_title(stage), -1, td_chain_layout_labels(layout, stage));
    ((TdCluster *)clusters->pdata[clusters->len - 1])->repeated = stage->last > stage->first;
  }
}

static void explain(TdMethod *method, GString *text) {
  enum { MOST_NAMED = 8 };
  const TdChainPlan *plan = ((TdChain *)method)->plan;
  const TdStage *longest = &g_array_index(plan->layout->stages, TdStage, 0);
  for (const TdStage *stage = longest, *end = stage + plan->segment_count; stage < end; stage++)
    longest = stage->last - stage->first >= longest->last - longest->first ? stage : longest;
  g_auto(GStrv) labels = td_chain_layout_labels(plan->layout, longest);
  g_string_append_printf(text,
                         "Gaussian variables: exact, by one sweep along the rows and one back; the cost is linear in "
                         "the rows.\n  Scalars in each row's cluster: %u.",
                         g_strv_length(labels));
  for (size_t index = 0; labels[index] && index <= MOST_NAMED; index++)
    g_string_append_printf(text, "%s%s", index ? ", " : " They are ", index < MOST_NAMED ? labels[index] : "and so on");
  g_string_append(text, labels[0] ? ".\n" : "\n");
}

size_t td_chain_find(const TdChain *chain, gint64 row) {
  size_t high = chain->blocks->len - 1;
  if (high > 0 && row >= td_chain_block(chain, high - 1)->first)
    return row >= td_chain_block(chain, high)->first ? high : high - 1;
  size_t low = 0;
  while (high - low > 1) {
    size_t middle = (low + high) / 2;
    *(td_chain_block(chain, middle)->first <= row ? &low : &high) = middle;
  }
  return low;
}

void td_chain_mark(TdChain *chain, size_t index) {
  TdBlock *block = td_chain_block(chain, index);
  if (block->count == 0 || block->forward_stale)
    return;
  block->forward_stale = true;
  chain->stale_from = chain->stale_count++ ? MIN(chain->stale_from, index) : index;
}

void td_chain_forget_tapes(TdChain *chain) {
  chain->evaluated = -1;
  for (size_t tape = 0; tape < chain->moments->tape_count; tape++)
    chain->taped[tape] = -1;
}

void td_chain_invalidate(TdMethod *method) {
  TdChain *chain = (TdChain *)method;
  memset(chain->prepared, 0, 2 * (chain->plan->segment_count + 1) * sizeof(bool));
  chain->gathered = SIZE_MAX;
  td_chain_forget_tapes(chain);
  for (size_t index = 0; index < chain->blocks->len; index++)
    td_chain_mark(chain, index);
}

/* Where the messages would outweigh the data, the square root of their number are kept, for one more forward pass. */
static size_t choose_spacing(const TdChain *chain, gint64 rows) {
  double blocks = (double)rows / (double)chain->block_rows;
  double numbers = blocks * (double)td_message_count(chain->plan->size);
  bool heavy = numbers * sizeof(double) > HEAVY_BYTES &&
               4 * numbers > 3 * (double)rows * (double)td_rows_width(chain->system->rows);
  return heavy && !chain->live && chain->limit == TD_ENDLESS ? (size_t)ceil(sqrt(blocks)) : 1;
}

void td_chain_lay_blocks(TdChain *chain, gint64 first) {
  const TdChainPlan *plan = chain->plan;
  gint64 last = chain->live ? (gint64)td_rows_count(chain->system->rows) : plan->segments[plan->segment_count - 1].last;
  last = MIN(last, chain->limit);
  TdBlock block = {.total = td_chain_block(chain, 0)->total,
                   .forward = g_steal_pointer(&td_chain_block(chain, 0)->forward)};
  g_array_set_size(chain->blocks, 0);
  chain->spacing = choose_spacing(chain, last);
  for (size_t segment = 0;;
       first += block.count, block.forward = chain->spacing > 1 ? NULL : td_message_new(plan->size)) {
    while (segment + 1 < plan->segment_count && first > plan->segments[segment].last)
      segment++;
    block.first = first;
    block.segment = segment;
    block.count = MIN((gint64)chain->block_rows, MIN(last, plan->segments[segment].last) - first + 1);
    g_array_append_val(chain->blocks, block);
    if (block.count == 0)
      break;
  }
  chain->stale_count = chain->summed = chain->backward_top = 0;
  td_chain_invalidate(&chain->method);
}

static const TdMethodClass chain_class = {.free = chain_free,
                                          .explain = explain,
                                          .list_clusters = list_clusters,
                                          .invalidate = td_chain_invalidate,
                                          .evidence = td_chain_evidence,
                                          .answer = td_chain_answer,
                                          .gradient = td_chain_gradient,
                                          .limit = td_chain_limit,
                                          .edited = td_chain_edited,
                                          .fold = td_chain_fold,
                                          .save = td_chain_save,
                                          .restore = td_chain_restore};

/* Enough for a window of blocks, or for the whole of a short chain. */
static size_t tape_budget(const TdChainPlan *plan) {
  return (size_t)TAPE_BYTES * (plan->size <= TD_NARROW_CHAIN ? 1 : 6);
}

TdMethod *td_chain_new(TdLinearSystem *system, TdChainPlan *plan, GError **error) {
  TdChain *chain = g_new0(TdChain, 1);
  *chain = (TdChain){.method = {.class = &chain_class, .status = {"exact", 0, true}},
                     .system = system,
                     .plan = plan,
                     .limit = TD_ENDLESS,
                     .live = system->graph->live};
  chain->block_rows =
      2 * plan->size * plan->size * sizeof(double) * TD_LANES > TAPE_BYTES ? FEWEST_BLOCK_ROWS : TD_LANES;
  chain->moments = td_moments_new(plan, chain->block_rows, chain->live ? 0 : tape_budget(plan));
  chain->taped = g_new(gint64, chain->moments->tape_count);
  chain->prepared = g_new0(bool, 2 * (plan->segment_count + 1));
  for (size_t index = 0; index < G_N_ELEMENTS(chain->spares); index++)
    chain->spares[index] = td_message_new(plan->size);
  chain->blocks = g_array_new(false, true, sizeof(TdBlock));
  g_array_set_clear_func(g_array_set_size(chain->blocks, 1), free_block);
  td_chain_block(chain, 0)->forward = td_message_new(plan->size);
  td_chain_block(chain, 0)->forward->form = TD_FORM_FAST;
  td_chain_lay_blocks(chain, 0);
  if (!chain->live || td_chain_study_reads(chain, error))
    return &chain->method;
  chain_free(&chain->method);
  return NULL;
}
