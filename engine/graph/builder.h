/* The state of building a graph, shared by the files that do it.
 *
 * Statements are lowered in order (loops.c, declare.c, define.c, bind.c), and what they read becomes references
 * (resolve.c). At the end of each sweep, when all that its statements define is known, the references are checked and
 * the functions among them are folded in (fold.c). */
#pragma once

#include "graph/references.h"
#include "graph/setup.h"
#include "language/lower.h"

/* What is known of a name so far. */
typedef struct {
  bool shaped;     /* Its statement has been met, so it has a rank. */
  bool along_rows; /* A loop over the rows runs along its first axis. */
  bool searched;   /* For data: `has_missing` has been found. */
  bool has_missing;
  bool outputs_used;
  bool irregular;             /* For a function: its elements would not make a table. */
  double defined;             /* How many elements are. */
  TdSpan whole[TD_MOST_RANK]; /* Where an axis was first taken whole, after which it must not grow. */
  TdTensor start;             /* Of a parameter, */
  TdTensor inputs;            /* and its terms. */
} TdProgress;

/* A statement that has been lowered, and waits for the end of its sweep. */
typedef struct {
  TdOrigin *origin;
  TdFactor factor; /* For a folded function too. Its arguments lie one after another in `roots`. */
  TdTerm *roots;
  size_t root_count;
  guint first_reference;
  guint reference_count;
} TdPending;

typedef struct {
  const TdSetup *setup;
  const TdModel *model;
  TdGraph *graph;
  TdTerms *terms;
  TdScope *scope;
  TdProgress *progress; /* For each name. */
  GChecksum *checksum;
  GHashTable *nodes;    /* By name. */
  GHashTable *bindings; /* The latest for each statement, by the offset of its span. */
  GHashTable *loops;    /* How each loop is run. */
  GArray *pending;      /* TdPending */
  GArray *references;   /* TdReference, of those statements. Each comes after those in its indices. */
  TdPlate plate;
  TdOrigin origin;        /* Of the statement that is being lowered. */
  GPtrArray *row_indices; /* The names of the open loops over the rows. */
  size_t statements;      /* How many have been run. */
  bool outputs_in_terms;  /* Some observed output has been left as an element. */
  bool starting;          /* A parameter's start is being lowered. */
  bool read_statistic;    /* The latest declaration read the data inside mean, var or their like, */
  bool read_cells;        /* or outside them. */
  bool bounding;          /* The upper bound of a rolled loop is. */
  bool rehearsing;        /* The plate is empty: statements give their variables shapes, and nothing else. */
} TdBuilder;

extern const TdScopeHooks td_builder_hooks;

bool td_build_block(TdBuilder *builder, const TdStatements *block, GError **error);
/* Counts statements against their limit. */
bool td_build_count(TdBuilder *builder, TdSpan span, GError **error);

/* A data, const or param statement. */
bool td_build_declaration(TdBuilder *builder, const TdStatement *statement, GError **error);
/* A `~` or a `=`. */
bool td_build_definition(TdBuilder *builder, const TdStatement *statement, GError **error);

/* Looks up every node that the model names. */
bool td_build_find_nodes(TdBuilder *builder, GError **error);
/* Lowers a node's arguments into `pending`, and checks them with the node. */
bool td_build_call(TdBuilder *builder, const TdSyntax *call, TdPending *pending, TdBinding *binding, GError **error);
/* A lasting copy of a binding, with the zeros of a factor's arguments. Passes of a statement share equal ones. */
const TdBinding *td_build_keep_binding(TdBuilder *builder, const TdBinding *binding, const TdFactor *factor);

/* The value of a data variable or a constant at some indices. */
TdTerm td_build_load(TdBuilder *builder, size_t variable, const TdTerm *indices);

/* Checks and folds the pending statements, and adds them to the graph. */
bool td_build_end_sweep(TdBuilder *builder, GError **error);

/* The value of a folded function's element. */
TdTerm td_build_value_at(TdBuilder *builder, size_t variable, const TdRun *run, const TdPoint *point);

/* Finds what stands for a reference while the index goes from `first` to `*last`, which it may lower. */
bool td_build_replacement(TdBuilder *builder, const TdReference *reference, const TdOrigin *user, gint64 first,
                          gint64 *last, TdTerm *replacement, GError **error);

/* Notes which observed outputs some terms use as elements. In a stream, where any cell may be missing, they stay
 * elements only in an affine input of a linear node, and are otherwise replaced by their cells. */
void td_build_settle_outputs(TdBuilder *builder, size_t count, TdTerm *roots, bool linear_input);
