/* Which statement defines which element of a variable. The cost follows the statements, and not the rows. */
#pragma once

#include "graph/graph.h"

/* An element's indices. Those past the variable's rank are 0. */
typedef struct {
  gint64 at[TD_MOST_RANK];
} TdPoint;

/* One statement, at one pass of the loops around it that are written out. A sweep is a rolled loop, or a statement
 * outside any. Things happen in the order of sweeps, then of the rolled index, then of statements. */
typedef struct {
  TdSpan span;
  const char *index; /* The name of the rolled index, or NULL. */
  gint64 shift;      /* Its left side has this much added to that index. */
  gint64 lag;        /* If it is streamed: the row whose arrival makes it run, less the index. */
  bool streamed;     /* It is in a loop over the rows of a live graph. */
  guint sweep;
  guint sequence;
  guint first_definition; /* Its definitions, once it is folded: one for each piece of its plate. */
  guint definition_count;
} TdOrigin;

/* Elements in a line: from `first`, along `axis`, up to `last`. One that is not rolled is one element, on axis 0. */
typedef struct {
  TdPoint first;
  gint64 last;
  const TdOrigin *origin;
  guint element; /* Its place in the statement's left side. */
  guint8 axis;
  bool rolled;
} TdRun;

typedef struct TdCover TdCover;

TdCover *td_cover_new(void);
void td_cover_free(TdCover *cover);

/* Adds a run that overlaps none. Its memory comes from `pool`. */
void td_cover_add(TdCover *cover, TdTerms *pool, const TdRun *run);

/* Some run that shares an element with `run`, or NULL. Sets `shared` to the first element that the two share. */
const TdRun *td_cover_overlap(TdCover *cover, TdTerms *pool, const TdRun *run, TdPoint *shared);
/* How many runs that call must look at one by one, as they lie along other axes. */
size_t td_cover_crossings(const TdCover *cover, const TdRun *run);

/* The run that holds an element, or NULL. */
const TdRun *td_cover_find(const TdCover *cover, const TdPoint *point);

bool td_run_holds(const TdRun *run, const TdPoint *point);

/* The value of the rolled index at which a run defines one of its elements; 0 if it is not rolled. */
static inline gint64 td_run_index(const TdRun *run, const TdPoint *point) {
  return run->rolled ? point->at[run->axis] - run->origin->shift : 0;
}

/* Whether a run defines its element `point` before the statement `user` runs at `index`. */
bool td_run_precedes(const TdRun *run, const TdPoint *point, const TdOrigin *user, gint64 index);
