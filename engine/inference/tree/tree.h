/* Exact inference on any linear-Gaussian graph, by a junction tree of least-squares rows.
 *
 * Towards the root, each clique rotates its own rows and its children's messages into a triangle: the front rows are a
 * conditional on the separator, and the rest are its message. Marginals and the gradient then flow back out. */
#pragma once

#include "inference/tree/clusters.h"
#include "math/triangle.h"

#include <tidings/covariance.h>

/* Takes the system. */
TdMethod *td_tree_new(TdLinearSystem *system, GError **error);

/* What the files of this folder share. */
typedef struct {
  TdMethod method;
  TdLinearSystem *system;
  TdUnrolled *unrolled;
  TdJunctionTree *junctions;
  double *triangles;
  double *means;    /* By position. */
  guint32 *columns; /* By position: its column in the clique at hand. */
  TdTriangle triangle;
  TdCovarianceFactor *factor;
  double *rows; /* Room for the rows of one conditional. */
  enum { TD_ORDER_SPARSE, TD_ORDER_DIRECTED, TD_ORDER_ONLY_SPARSE } order;
  double least_variance; /* Among the conditionals and exact observations of the last pass. */
  double most_variance;
  bool exact_observations;
  double nudge; /* If not 0, multiplies every row, which changes nothing but the rounding. */
  bool collected;
  double evidence;
} TdTree;

/* One turn, ready to read. */
typedef struct {
  const TdPiece *piece;
  gint64 index;
  const guint32 *outputs;
  const guint32 *summands;
  const double *values;
  const double *numbers;
  double *adjoints; /* Of the values, once there is a gradient. */
} TdTurnView;

TdTurnView td_tree_turn(const TdTree *tree, size_t number);

/* Whether a turn has rows: it is no query, no flat start and no missing observation. */
bool td_turn_has_rows(const TdTurnView *turn);

static inline size_t td_tree_column(const TdTree *tree, guint32 scalar) {
  return tree->columns[tree->junctions->positions[scalar]];
}

/* Makes a clique the one at hand. */
void td_tree_enter(TdTree *tree, const TdClique *clique);

/* What became of one row, for the gradient. */
typedef struct {
  size_t rotation_end;
  double residual;  /* Divided by its variance. */
  double precision; /* Both are 0 for a row that settled. */
} TdRowRecord;

/* Builds a clique's triangle in tree->triangle: from its children's rows, then those of its turns. Adds to `evidence`,
 * and to `records` if that is not NULL. */
bool td_tree_assemble(TdTree *tree, const TdClique *clique, double *evidence, GArray *records, GError **error);

/* The pass towards the root, and the means, from the unrolled values. */
bool td_tree_collect(TdTree *tree, GError **error);

/* The passes back out. */
void td_tree_answer(TdTree *tree, TdAnswer *answers);
void td_tree_differentiate(TdTree *tree);
