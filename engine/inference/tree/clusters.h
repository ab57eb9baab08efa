/* The junction tree of an unrolled system: which variables are eliminated together, and in what order. */
#pragma once

#include "inference/tree/unrolled.h"

/* The most variables in a cluster, and the most multiplications in a pass. */
#define TD_WIDEST_CLUSTER 4000
#define TD_MOST_WORK 2e12
#define TD_NONE G_MAXUINT32

/* One turn of a piece. */
typedef struct {
  guint32 piece;
  guint32 turn;
} TdTurn;

/* Variables are known by their positions in the order of elimination. */
typedef struct {
  guint32 front_start; /* It eliminates the positions from here on. */
  guint32 front;
  guint32 width; /* The front, then the separator, which it shares with its parent. */
  guint32 parent;
  guint32 first_child;
  guint32 next_sibling;
  size_t separator_start;
  size_t turn_start;
  size_t turn_end;
  size_t storage; /* Where its triangle is kept. */
} TdClique;

typedef struct {
  GArray *cliques;    /* TdClique, children first. The last has no variables, and the turns that use none. */
  GArray *separators; /* guint32 positions, rising within each clique. */
  TdTurn *turns;
  guint32 *positions; /* Of each scalar. */
  guint32 *scalars;   /* At each position. */
  size_t position_count;
  size_t widest;
  size_t storage;
  double work; /* About the multiplications in a pass. */
} TdJunctionTree;

/* Refuses a tree that would be too wide, or take over `most_work`, naming the variables that cause it.
 * For `directed`, see order.h. */
TdJunctionTree *td_junction_tree_new(const TdUnrolled *unrolled, bool directed, double most_work, GError **error);
void td_junction_tree_free(TdJunctionTree *tree);

static inline TdClique *td_clique(const TdJunctionTree *tree, size_t index) {
  return &g_array_index(tree->cliques, TdClique, index);
}

static inline guint32 td_clique_position(const TdJunctionTree *tree, const TdClique *clique, size_t column) {
  return column < clique->front
             ? clique->front_start + column
             : g_array_index(tree->separators, guint32, clique->separator_start + column - clique->front);
}

/* A triangle is kept row by row: the variance, the coefficients after the pivot, and the right side. */
static inline size_t td_clique_row_start(const TdClique *clique, size_t pivot) {
  return clique->storage + pivot * (2 * (size_t)clique->width + 3 - pivot) / 2;
}
