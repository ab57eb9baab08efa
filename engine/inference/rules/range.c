#include "inference/rules/range.h"

bool td_origin_shift(const TdGraph *graph, const TdOrigin *origin, gint64 *shift) {
  double row;
  if (origin->row == TD_NO_TERM)
    return false;
  if (!td_term_is_constant(graph->terms, origin->row, &row))
    return td_term_is_shifted_index(graph->terms, origin->row, shift);
  *shift = (gint64)row - origin->plate.first;
  return origin->plate.first == origin->plate.last;
}

TdIndices td_range_indices(TdRange range, const TdGraph *graph, const TdRows *rows, const TdOrigin *origin) {
  TdIndices indices = {origin->plate.first, origin->plate.last};
  gint64 count = (gint64)td_rows_count(rows);
  gint64 shift;
  if (!td_origin_shift(graph, origin, &shift))
    return range.statics ? indices : (TdIndices){1, 0};
  if (graph->live) {
    range.last = MIN(range.last, count);
    if (indices.last > TD_ENDLESS / 2)
      indices.last += count - TD_ENDLESS;
  }
  return (TdIndices){MAX(indices.first, range.first - shift), MIN(indices.last, range.last - shift)};
}
