/* Writing graphs in the DOT language, in one style. Nodes are numbered, so users' text stands only in labels. */
#pragma once

#include <tidings/pictures.h>

typedef enum {
  TD_DOT_LATENT,
  TD_DOT_OBSERVED,
  TD_DOT_MISSING,
  TD_DOT_DERIVED, /* A variable that `=` defines. */
  TD_DOT_PARAMETER,
  TD_DOT_INPUT,
  TD_DOT_FACTOR,
  TD_DOT_FUNCTION,
  TD_DOT_CLUSTER,
  TD_DOT_KIND_COUNT
} TdDotKind;

typedef struct {
  GString *nodes;
  GString *edges; /* Kept apart, as an edge inside a plate would pull both its ends in. */
  size_t count;   /* Of nodes and plates. */
  int depth;
  bool used[TD_DOT_KIND_COUNT];
} TdDot;

TdDot td_dot_begin(void);
/* Adds a key to the kinds of variable that were used, under `caption` unless that is NULL. Returns a new string. */
char *td_dot_end(TdDot *dot, const char *caption);
void td_dot_clear(TdDot *dot);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TdDot, td_dot_clear)

/* Returns the node's number, which is never 0. A label may have several lines; a long line is cut short. */
size_t td_dot_node(TdDot *dot, TdDotKind kind, const char *label);

typedef enum {
  TD_EDGE_FAINT, /* From a known value. */
  TD_EDGE_PLAIN,
  TD_EDGE_SPINE, /* Kept straight before the others. */
} TdEdge;

/* `label` may be NULL. */
void td_dot_edge(TdDot *dot, size_t from, size_t to, TdEdge edge, const char *label);

void td_dot_open_plate(TdDot *dot, const char *label);
void td_dot_close_plate(TdDot *dot);

/* Graphviz takes minutes over graphs that are much larger. */
#define TD_MOST_DOT_NODES 1500
/* Fails if the graph has passed that, and adds `advice`. */
bool td_dot_check_size(const TdDot *dot, const char *advice, GError **error);
