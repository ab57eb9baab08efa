/* A linear system laid along its rows: each piece at the row where everything it uses exists.
 *
 * A track is one scalar of a row variable through all the rows, such as x[., 2], or one static scalar. Statics that
 * depend on no row are made in a row 0. */
#pragma once

#include "inference/linear/piece.h"

/* The most scalars that a chain carries from row to row. */
#define TD_WIDEST_CHAIN 1024

typedef struct {
  TdTerm key;   /* Its element, with 0 for the row. */
  int axis;     /* Of the row, or -1 for a static. */
  gint64 made;  /* The row where a static is defined. */
  bool passing; /* A static that no row after the first needs. */
  size_t depth; /* How many of its latest values the state holds. */
  size_t base;  /* Where those start, in the layout's list of slots. */
} TdTrack;

typedef struct {
  TdPiece piece; /* If it is rolled, its index is the row. Its elements have only their row in doubt. */
  gint64 first;
  gint64 last;
  bool final; /* A query on statics, answered after the last row. */
} TdTimedPiece;

typedef struct {
  TdLinearSystem *system;
  GArray *pieces;     /* TdTimedPiece */
  GPtrArray *tracks;  /* TdTrack */
  GHashTable *by_key; /* The same. */
  int *axes;          /* For each variable, the axis of its rows, or -1. */
  size_t picked;      /* The most tracks that an index from the data chooses among. */
  gint64 last;
} TdTimeline;

/* Fails, with the reason, where the system is no chain. */
TdTimeline *td_timeline_new(TdLinearSystem *system, GError **error);
void td_timeline_free(TdTimeline *timeline);

TdTrack *td_timeline_track(const TdTimeline *timeline, TdTerm element);

/* How many rows before a piece's own one of its elements is made. */
gint64 td_timeline_lag(const TdTimeline *timeline, const TdTimedPiece *timed, TdTerm element);

/* Says why a model cannot run row by row. Returns false. */
bool td_timeline_refuse(const TdPiece *piece, const char *reason, GError **error);

#define TD_EACH_SUMMAND(summand, piece)                                                                                \
  for (const TdAffine *each_form = (piece)->forms; each_form < (piece)->forms + (piece)->count; each_form++)           \
    for (const TdSummand *summand = each_form->summands, *const last_summand = (summand) + each_form->count;           \
         (summand) != last_summand; (summand)++)
