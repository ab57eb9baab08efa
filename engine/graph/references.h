/* Checking what a statement reads: that indices are in range, and that elements are defined before their use. */
#pragma once

#include "graph/cover.h"
#include "language/program.h"
#include "language/scope.h"

#define TD_NO_VARIABLE G_MAXUINT

/* An element of a variable, or else one index that must lie in 1..size. */
typedef struct {
  TdSpan span;
  guint variable;
  guint rank;
  size_t size;
  TdTerm indices[TD_MOST_RANK];
} TdReference;

/* A reference whose indices are all constants, but for at most one that is the loop's index plus a constant. */
typedef struct {
  TdPoint start; /* Where the loop's index is 0. */
  int axis;      /* The one that moves, or -1. */
} TdLine;

/* False if the reference is not of that kind. */
bool td_reference_line(const TdTerms *terms, const TdReference *reference, TdLine *line);
TdPoint td_line_point(const TdLine *line, gint64 index);
/* The last index, from `index` on, at which the line is still in a run that holds it at `index`. */
gint64 td_line_last_in(const TdLine *line, const TdRun *run, gint64 index);

/* What the indices depend on: TdUses. */
unsigned td_reference_uses(const TdTerms *terms, const TdReference *reference);

/* Checks a reference that `user` makes while its index goes from `first` to `last`. In a stream, indices that must be
 * computed are left to td_graph_check_rows. Indices that are latent are not checked. */
bool td_reference_check(TdGraph *graph, TdScope *scope, const TdReference *reference, const TdOrigin *user,
                        gint64 first, gint64 last, GError **error);

/* Computes the indices of a reference that has been checked. */
bool td_reference_point(const TdGraph *graph, const TdReference *reference, gint64 index, TdPoint *point,
                        GError **error);

/* A new list for TdGraph.row_checks. */
GArray *td_row_checks_new(void);

/* A new string such as "x[3, 2]". */
char *td_element_name(const TdGraph *graph, size_t variable, size_t rank, const TdPoint *point);

/* Refuses what cannot run in a stream, with the reason. Returns false. */
bool td_fail_not_live(GError **error, TdSpan span, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Whether a size or a bound stands for the rows of a stream. */
static inline bool td_is_endless(gint64 size) {
  return size > TD_ENDLESS / 2;
}
