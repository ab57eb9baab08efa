/* Whether a chain is the faster way to solve a system. */
#include "inference/chain/layout.h"

/* Past these a row's dense state costs more than the few small clusters that a junction tree would make of it. */
#define WIDE_STATE 160
#define MANY_LAYERS 12
#define MANY_GROUPS 40
#define MOST_APART 5e6

static size_t leader_of(const TdTimeline *timeline, const size_t *leaders, TdTerm element) {
  size_t slot = td_timeline_track(timeline, element)->base;
  while (leaders[slot] != slot)
    slot = leaders[slot];
  return slot;
}

/* Whether the state is many small series that never meet, and few enough rows of them to write out. */
static bool falls_apart(const TdChainLayout *layout) {
  const TdTimeline *timeline = layout->timeline;
  if (layout->size <= MANY_GROUPS || (double)timeline->last * (double)layout->size > MOST_APART)
    return false;
  g_autofree size_t *leaders = g_new(size_t, 2 * layout->size);
  size_t *sizes = leaders + layout->size;
  for (size_t slot = 0; slot < layout->size; slot++) {
    leaders[slot] = slot;
    sizes[slot] = 1;
  }
  size_t largest = 1;
  for (guint index = 0; index < timeline->pieces->len; index++) {
    const TdPiece *piece = &g_array_index(timeline->pieces, TdTimedPiece, index).piece;
    size_t first = piece->outputs ? leader_of(timeline, leaders, piece->outputs[0]) : SIZE_MAX;
    TD_EACH_SUMMAND(summand, piece) {
      size_t other = leader_of(timeline, leaders, summand->element);
      first = first == SIZE_MAX ? other : first;
      sizes[first] += other == first ? 0 : sizes[other];
      leaders[other] = first;
      largest = MAX(largest, sizes[first]);
    }
  }
  return 8 * largest <= timeline->tracks->len;
}

bool td_chain_beats_a_tree(const TdChainLayout *layout) {
  const TdTimeline *timeline = layout->timeline;
  size_t longest_form = 0;
  size_t layers = 0;
  bool by_row = false;
  for (guint index = 0; index < timeline->pieces->len; index++)
    longest_form = MAX(longest_form, g_array_index(timeline->pieces, TdTimedPiece, index).piece.forms[0].count);
  for (guint index = 0; index < layout->stages->len; index++)
    layers = MAX(layers, g_array_index(layout->stages, TdStage, index).layer_count);
  for (guint index = 0; index < timeline->tracks->len; index++)
    by_row |= ((TdTrack *)timeline->tracks->pdata[index])->axis >= 0;
  bool dense = 8 * (longest_form - MIN(longest_form, timeline->picked)) >= layout->size;
  return timeline->last > 1 && layers <= MANY_LAYERS && (by_row || timeline->picked <= MANY_GROUPS) &&
         (layout->size <= WIDE_STATE || dense) && !falls_apart(layout);
}
