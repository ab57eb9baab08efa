/* A linear system written out: every turn of every piece, with its variables numbered and its terms evaluated. */
#pragma once

#include "inference/linear/piece.h"
#include "language/program.h"

/* The most scalar variables, and the most coefficients, that may be written out. */
#define TD_MOST_UNROLLED ((size_t)20000000)
#define TD_MOST_UNROLLED_NUMBERS ((size_t)500000000)

typedef struct {
  const TdPiece *piece;
  size_t turns;
  size_t element_count; /* For each turn: its outputs, then the summands of each form. */
  size_t term_count;    /* For each turn: as td_piece_terms lists them. */
  guint32 *variables;
  bool *fixed; /* For each element: is it the same at every turn? */
  double *values;
  double *adjoints;
  TdRegister *registers;
} TdUnrolledPiece;

typedef struct {
  TdLinearSystem *system;
  size_t piece_count;
  TdUnrolledPiece *pieces;
  size_t *bases; /* The number of each variable's first element, and then the count of all. */
  size_t variable_count;
  GArray *batches;
} TdUnrolled;

TdUnrolled *td_unrolled_new(TdLinearSystem *system, GError **error);
void td_unrolled_free(TdUnrolled *unrolled);

/* Fills `values`, for the current parameters. */
bool td_unrolled_evaluate(TdUnrolled *unrolled, GError **error);

/* Sets `adjoints` to 0; and, once they are filled, carries them back to the parameters. */
void td_unrolled_clear_adjoints(TdUnrolled *unrolled);
bool td_unrolled_reverse(TdUnrolled *unrolled, double *gradient, GError **error);

/* The name of a scalar's variable, and a new string such as "u[3, 4]". */
const char *td_unrolled_name(const TdUnrolled *unrolled, size_t scalar);
char *td_unrolled_label(const TdUnrolled *unrolled, size_t scalar);
