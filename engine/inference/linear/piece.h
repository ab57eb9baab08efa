/* What both exact solvers do with the pieces of a linear system. */
#pragma once

#include "inference/linear/system.h"

/* Appends the terms of a piece's numbers: for each form its coefficients and its offset, and then its own numbers. */
void td_piece_terms(const TdPiece *piece, GArray *terms);

/* The piece with its loop's index replaced: by a constant, which unrolls one turn, or by the index plus a constant. */
TdPiece td_piece_at(TdTerms *terms, const TdPiece *piece, TdTerm index);

static inline size_t td_piece_turns(const TdPiece *piece) {
  return (size_t)(piece->origin.plate.last - piece->origin.plate.first + 1);
}

/* Where a query's form goes in its answer's means, at one index. Its covariances start at `count` times that. */
static inline gint64 td_query_place(const TdPiece *query, const TdAnswer *answers, size_t form, gint64 index) {
  return query->place + query->step * index + (gint64)form - answers[query->answer].origin;
}

/* Stores the posterior of two of a query's forms, other <= form. Noise is already added. */
void td_query_store(const TdPiece *query, TdAnswer *answers, gint64 index, size_t form, size_t other, double mean,
                    double covariance);

/* Below this share of the terms that cancelled, a coefficient is taken for rounding error. It matters where a row is
 * exact or a direction is flat, as the least remainder would then count as knowledge. */
double td_linear_tolerance(const TdLinearSystem *system);

/* The errors that both solvers find. They return false. `variable` may be NULL. */
bool td_linear_fail_improper(const TdLinearSystem *system, const char *variable, GError **error);
bool td_piece_fail_degenerate(const TdPiece *piece, GError **error);
bool td_piece_fail_indefinite(const TdPiece *piece, GError **error);
bool td_piece_fail_not_finite(const TdLinearSystem *system, const TdPiece *piece, gint64 index, GError **error);
