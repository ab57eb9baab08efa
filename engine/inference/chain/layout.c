#include "inference/chain/layout.h"

#define MOST_STAGES 512

#define EACH_TIMED(timed, timeline)                                                                                    \
  for (TdTimedPiece * (timed) = (TdTimedPiece *)(timeline)->pieces->data,                                              \
                      *last_timed = (timed) + (timeline)->pieces->len;                                                 \
       (timed) < last_timed; (timed)++)
#define EACH_MEMBER(member, layout)                                                                                    \
  for (guint each_stage = 0; each_stage < (layout)->stages->len; each_stage++)                                         \
    for (TdMember * (member) = (TdMember *)g_array_index((layout)->stages, TdStage, each_stage).members->data,         \
                    *last_member = (member) + g_array_index((layout)->stages, TdStage, each_stage).members->len;       \
         (member) < last_member; (member)++)

/* Whether a piece uses a static only to start the rows: in row 0, or to make row 1 from it in one layer. */
static bool only_starts(const TdTimeline *timeline, const TdTimedPiece *timed) {
  if (timed->piece.role == TD_QUERY && timeline->system->graph->live)
    return false;
  bool starts = timed->last == 0 || (timed->last == 1 && timed->piece.outputs);
  TD_EACH_SUMMAND(summand, &timed->piece) {
    starts &= timed->last == 0 || td_timeline_lag(timeline, timed, summand->element) > 0;
  }
  return starts;
}

/* Such statics borrow the slots of the row variables, which row 0 does not have. Their queries move to row 0. */
static void find_passing(TdTimeline *timeline) {
  for (guint index = 0; index < timeline->tracks->len; index++) {
    TdTrack *track = timeline->tracks->pdata[index];
    track->passing = track->axis < 0 && track->made == 0 && timeline->last > 1;
  }
  EACH_TIMED(timed, timeline) {
    if (!only_starts(timeline, timed))
      TD_EACH_SUMMAND(summand, &timed->piece) td_timeline_track(timeline, summand->element)->passing = false;
  }
  EACH_TIMED(timed, timeline) {
    TD_EACH_SUMMAND(summand, &timed->piece) timed->final &= !td_timeline_track(timeline, summand->element)->passing;
  }
}

static int compare_rows(const void *left, const void *right) {
  return (*(const gint64 *)left > *(const gint64 *)right) - (*(const gint64 *)left < *(const gint64 *)right);
}

static bool find_stages(TdChainLayout *layout, GError **error) {
  TdTimeline *timeline = layout->timeline;
  gint64 end = timeline->system->graph->live ? TD_ENDLESS + 1 : timeline->last + 1;
  g_autoptr(GArray) starts = g_array_append_vals(g_array_new(false, false, sizeof(gint64)), ((gint64[]){0, 1, end}), 3);
  EACH_TIMED(timed, timeline) {
    g_array_append_vals(starts, ((gint64[]){timed->first, timed->last + 1}), 2);
    if (timeline->system->graph->live && timed->last > TD_ENDLESS / 2 && timed->last != TD_ENDLESS)
      return td_timeline_refuse(&timed->piece,
                                timed->last < TD_ENDLESS
                                    ? "this does not end at the last row"
                                    : "this defines an element after the last row\n"
                                      "Let each row step from the one before: for i in 2..N { x[i] ~ ... x[i-1] ... }, "
                                      "with the outputs in a loop over 1..N.",
                                error);
  }
  g_array_sort(starts, compare_rows);
  const gint64 *rows = (gint64 *)starts->data;
  for (guint index = 1; index < starts->len; index++) {
    if (rows[index] == rows[index - 1])
      continue;
    if (layout->stages->len == MOST_STAGES)
      return td_timeline_refuse(&g_array_index(timeline->pieces, TdTimedPiece, 0).piece, "its rows are not alike",
                                error);
    TdStage stage = {rows[index - 1], rows[index] - 1, g_array_sized_new(false, false, sizeof(TdMember), 1), 1};
    EACH_TIMED(timed, timeline) {
      if (!timed->final && timed->first <= stage.first && stage.last <= timed->last)
        g_array_append_vals(stage.members, (&(TdMember){timed, 0}), 1);
    }
    g_array_append_val(layout->stages, stage);
  }
  return true;
}

/* Raises each conditional above those of its own row that it uses. Returns whether any moved. */
static bool raise_layers(const TdTimeline *timeline, TdStage *stage, GHashTable *makers) {
  bool moved = false;
  for (guint index = 0; index < stage->members->len; index++) {
    TdMember *member = &g_array_index(stage->members, TdMember, index);
    const TdPiece *piece = &member->timed->piece;
    if (!piece->outputs)
      continue;
    TD_EACH_SUMMAND(summand, piece) {
      const TdMember *maker = g_hash_table_lookup(makers, td_timeline_track(timeline, summand->element));
      if (maker && maker != member && maker->layer >= member->layer &&
          td_timeline_lag(timeline, member->timed, summand->element) == 0) {
        member->layer = maker->layer + 1;
        moved = true;
      }
    }
    stage->layer_count = MAX(stage->layer_count, member->layer + 1);
  }
  return moved;
}

static void find_layers(const TdTimeline *timeline, TdStage *stage) {
  g_autoptr(GHashTable) makers = g_hash_table_new(NULL, NULL);
  for (guint index = 0; index < stage->members->len; index++) {
    TdMember *member = &g_array_index(stage->members, TdMember, index);
    for (size_t output = 0; member->timed->piece.outputs && output < member->timed->piece.count; output++)
      g_hash_table_insert(makers, td_timeline_track(timeline, member->timed->piece.outputs[output]), member);
  }
  for (bool moved = true; moved && stage->layer_count <= stage->members->len;)
    moved = raise_layers(timeline, stage, makers);
}

static size_t held_lag(const TdChainLayout *layout, const TdMember *member, TdTerm element) {
  if (td_timeline_track(layout->timeline, element)->axis < 0)
    return 0;
  bool before = member->timed->piece.outputs && member->layer == 0;
  return (size_t)td_timeline_lag(layout->timeline, member->timed, element) - before;
}

size_t td_chain_layout_read(const TdChainLayout *layout, const TdMember *member, TdTerm element) {
  return td_chain_layout_slot(layout, td_timeline_track(layout->timeline, element), held_lag(layout, member, element));
}

static bool find_depths(TdChainLayout *layout, GError **error) {
  size_t size = layout->timeline->tracks->len;
  EACH_MEMBER(member, layout) {
    TD_EACH_SUMMAND(summand, &member->timed->piece) {
      TdTrack *track = td_timeline_track(layout->timeline, summand->element);
      size_t depth = MAX(track->depth, held_lag(layout, member, summand->element) + 1);
      size += depth - track->depth;
      track->depth = depth;
      if (size > TD_WIDEST_CHAIN)
        return td_timeline_refuse(&member->timed->piece, "this reaches back over too many rows", error);
    }
  }
  return true;
}

static void number_tracks(TdChainLayout *layout) {
  const GPtrArray *tracks = layout->timeline->tracks;
  size_t passing = 0;
  for (guint index = 0; index < tracks->len; index++) {
    TdTrack *track = tracks->pdata[index];
    size_t *next = track->passing ? &passing : &layout->size;
    if (track->passing || track->axis >= 0) {
      track->base = *next;
      *next += track->depth;
    }
  }
  layout->size = MAX(layout->size, passing);
  for (guint index = 0; index < tracks->len; index++) {
    TdTrack *track = tracks->pdata[index];
    if (!track->passing && track->axis < 0)
      track->base = layout->size++;
  }
  layout->size = MAX(layout->size, 1);
}

/* With the observed slots first, an observation or a query touches only the start of each row of the covariance. */
static void order_slots(TdChainLayout *layout) {
  enum { UNUSED, QUERIED, OBSERVED };
  g_autofree int *uses = g_new0(int, layout->size);
  layout->slots = g_new(size_t, layout->size);
  for (size_t slot = 0; slot < layout->size; slot++)
    layout->slots[slot] = slot;
  EACH_MEMBER(member, layout) {
    TdRole role = member->timed->piece.role;
    if (role != TD_CONDITIONAL && member->timed->last > 0)
      TD_EACH_SUMMAND(summand, &member->timed->piece) {
        int *use = &uses[td_chain_layout_read(layout, member, summand->element)];
        *use = MAX(*use, role == TD_QUERY ? QUERIED : OBSERVED);
      }
  }
  size_t next = 0;
  for (int use = OBSERVED; use >= UNUSED; use--)
    for (size_t slot = 0; slot < layout->size; slot++)
      if (uses[slot] == use)
        layout->slots[slot] = next++;
}

static bool arrange(TdChainLayout *layout, GError **error) {
  find_passing(layout->timeline);
  if (!find_stages(layout, error))
    return false;
  for (guint index = 0; index < layout->stages->len; index++)
    find_layers(layout->timeline, &g_array_index(layout->stages, TdStage, index));
  if (!find_depths(layout, error))
    return false;
  number_tracks(layout);
  order_slots(layout);
  return true;
}

TdChainLayout *td_chain_layout_new(TdLinearSystem *system, GError **error) {
  TdChainLayout *layout = g_new0(TdChainLayout, 1);
  layout->stages = g_array_new(false, false, sizeof(TdStage));
  layout->timeline = td_timeline_new(system, error);
  if (!layout->timeline || !arrange(layout, error))
    g_clear_pointer(&layout, td_chain_layout_free);
  return layout;
}

void td_chain_layout_free(TdChainLayout *layout) {
  if (!layout)
    return;
  for (guint index = 0; index < layout->stages->len; index++)
    g_array_unref(g_array_index(layout->stages, TdStage, index).members);
  g_array_unref(layout->stages);
  td_timeline_free(layout->timeline);
  g_free(layout->slots);
  g_free(layout);
}

static char *label(const TdChainLayout *layout, const TdStage *stage, const TdTrack *track, gint64 lag) {
  const TdLinearSystem *system = layout->timeline->system;
  const TdTermInfo *info = td_term_info(system->terms, track->key);
  GString *text = g_string_new(td_graph_variable(system->graph, info->number)->name);
  for (int axis = 0; axis < (int)info->operand_count; axis++) {
    g_string_append(text, axis ? ", " : "[");
    gint64 index =
        axis == track->axis ? stage->first - lag : (gint64)td_term_info(system->terms, info->operands[axis])->constant;
    if (axis != track->axis || stage->first == stage->last)
      g_string_append_printf(text, "%" G_GINT64_FORMAT, index);
    else
      g_string_append_printf(text, lag ? "i-%d" : "i", (int)lag);
  }
  return g_string_free(g_string_append(text, info->operand_count ? "]" : ""), false);
}

GStrv td_chain_layout_labels(const TdChainLayout *layout, const TdStage *stage) {
  GPtrArray *labels = g_ptr_array_new();
  for (guint index = 0; index < layout->timeline->tracks->len; index++) {
    const TdTrack *track = layout->timeline->tracks->pdata[index];
    bool held = track->axis >= 0 || (track->made <= stage->first && (!track->passing || stage->first == 0));
    for (gint64 lag = 0; held && lag < (gint64)track->depth && (track->axis < 0 || lag < stage->last); lag++)
      g_ptr_array_add(labels, label(layout, stage, track, lag));
  }
  g_ptr_array_add(labels, NULL);
  return (GStrv)g_ptr_array_free(labels, false);
}
