/* The part of a graph that one pass covers. */
#pragma once

#include "inference/linear/system.h"

typedef struct {
  gint64 first; /* Rows, from 1. */
  gint64 last;
  bool statics; /* Also the statements that are about no row. */
} TdRange;

#define TD_WHOLE_RANGE ((TdRange){1, TD_ENDLESS, true})

/* Indices of a plate. There are none if last < first. */
typedef struct {
  gint64 first;
  gint64 last;
} TdIndices;

/* The row that index 0 of a statement is about. False if it is about no row. */
bool td_origin_shift(const TdGraph *graph, const TdOrigin *origin, gint64 *shift);

/* The indices at which a statement is about a row in the range, among the rows that there are. */
TdIndices td_range_indices(TdRange range, const TdGraph *graph, const TdRows *rows, const TdOrigin *origin);

static inline size_t td_indices_count(TdIndices indices) {
  return indices.last < indices.first ? 0 : (size_t)(indices.last - indices.first + 1);
}

/* The size of the block that starts at `first`. */
static inline size_t td_indices_lanes(TdIndices indices, gint64 first) {
  return (size_t)MIN(TD_LANES, indices.last - first + 1);
}
