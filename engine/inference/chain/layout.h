/* The state that a chain carries, and the order in which each row makes it.
 *
 * A stage is a run of rows with the same pieces. A row first replaces the state by its layer 0, which shifts the lags
 * and makes all that depends only on earlier rows; each further layer makes what depends on the layers before. Then
 * come the row's observations and queries. */
#pragma once

#include "inference/chain/timeline.h"

typedef struct {
  const TdTimedPiece *timed;
  size_t layer; /* For a conditional. */
} TdMember;

typedef struct {
  gint64 first;
  gint64 last;
  GArray *members; /* TdMember */
  size_t layer_count;
} TdStage;

typedef struct {
  TdTimeline *timeline;
  GArray *stages; /* TdStage, from row 0 on. */
  size_t size;
  size_t *slots; /* The place in the state of each track's values. Observed ones come first, then queried ones. */
} TdChainLayout;

TdChainLayout *td_chain_layout_new(TdLinearSystem *system, GError **error);
void td_chain_layout_free(TdChainLayout *layout);

static inline size_t td_chain_layout_slot(const TdChainLayout *layout, const TdTrack *track, size_t lag) {
  return layout->slots[track->base + (track->axis < 0 ? 0 : lag)];
}

/* Where a member reads an element. Layer 0 reads the state as the row before left it. */
size_t td_chain_layout_read(const TdChainLayout *layout, const TdMember *member, TdTerm element);

/* The names of the state's scalars, for a stage. */
GStrv td_chain_layout_labels(const TdChainLayout *layout, const TdStage *stage);

/* Whether sweeping this state would be faster than a junction tree. */
bool td_chain_beats_a_tree(const TdChainLayout *layout);
