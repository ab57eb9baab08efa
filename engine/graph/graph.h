/* The factor graph of a model with its data: variables, and factors whose plates stay rolled.
 *
 * One loop of each nest stays rolled, and its index is the term TD_OP_INDEX; the others are written out. Named
 * functions are folded into the factors that use them. So the only elements left in any term here are those that a
 * factor defines, each defined before it is used, and every index that is known is within its range. */
#pragma once

#include "language/source.h"
#include "language/term.h"
#include <tidings/inference.h>
#include <tidings/plugin/node.h>

/* The number of rows that a live graph is built for: more than any stream reaches. */
#define TD_ENDLESS ((gint64)1 << 50)

/* The values that the index takes. A statement that is not rolled has the one value 0 and does not use it. */
typedef struct {
  gint64 first;
  gint64 last;
  bool rolled;
  bool over_rows; /* The loop's bounds name the data's number of rows. */
} TdPlate;

typedef enum {
  TD_VARIABLE_LATENT,   /* Factors define its elements. */
  TD_VARIABLE_FUNCTION, /* Only `=` defines it, and it is folded into its uses. */
  TD_VARIABLE_DATA,
  TD_VARIABLE_CONSTANT,
  TD_VARIABLE_PARAMETER,
} TdVariableKind;

/* Some elements of a variable, and what they are equal to, at each index of a plate. */
typedef struct {
  TdPlate plate;
  TdSpan span;
  size_t count;
  /* TD_OP_ELEMENT terms. Each index is a constant, but for one in a rolled plate: the loop's index plus a constant. */
  const TdTerm *elements;
  /* For a function, its value. Otherwise the same as `elements`. */
  const TdTerm *values;
} TdDefinition;

typedef struct {
  const char *name;
  TdSpan span;
  TdVariableKind kind;
  TdShape shape;       /* The greatest index that is defined, on each axis. */
  bool by_row;         /* Its first axis runs over the rows. */
  bool statistic;      /* A constant that reads the data, and only through mean, var and their like. */
  TdArray *array;      /* For data, in sorted order, and for constants. */
  GArray *definitions; /* TdDefinition: the statements that have it on their left, in order. */
} TdVariable;

/* `outputs ~ node(arguments)` at each index of a plate. */
typedef struct {
  /* NULL for `outputs = arguments[0]`: a function that cannot be folded, as it is recursive and random, or as `~`
   * defines other elements of its variable. */
  const TdNode *node;
  const TdBinding *binding;
  TdPlate plate;
  TdSpan span;
  size_t variable;
  size_t count;
  const TdTerm *outputs; /* Elements of `variable`, as in a definition. */
  /* For data and constants, the observed values, which are NaN where a cell is missing. Otherwise NULL. */
  const TdTerm *observed;
  /* Whether other terms use these observed outputs as elements. They do where a cell that is used may be missing;
   * otherwise they use the observed values. */
  bool outputs_used;
  const TdTerm *arguments[TD_MOST_PORTS];
  TdSpan argument_spans[TD_MOST_PORTS];
} TdFactor;

/* A variable that the setup asks for. */
typedef struct {
  size_t variable;
  bool covariance;
} TdShown;

typedef struct {
  TdModel *model;
  TdHost *host;
  TdTerms *terms;
  GArray *variables;  /* TdVariable; an element's number is its place here. */
  GArray *factors;    /* TdFactor, in the order of their statements. */
  GArray *shown;      /* TdShown */
  GArray *parameters; /* TdParameter; element k of one is the input `offset + k`. */
  GArray *values;     /* double: the inputs. */
  GPtrArray *data;    /* TdArray, in the order of the declarations. Until it is edited, the setup's own memory. */
  int sorted;         /* The place in `data` of the sorted variable, or -1. */
  size_t rows;        /* As given, in a live graph too. */
  size_t *given_rows; /* Where each row stood before sorting, or NULL if none has moved. */
  bool live;
  char *checksum; /* Of the model, its constants and the widths of its data. */
  TdCellNamer namer;
  void *namer_user;
  GPtrArray *kept;    /* GBytes that the arrays point into. */
  GPtrArray *covers;  /* For each variable, which statements define which elements. */
  GArray *row_checks; /* What td_graph_check_rows checks. */
} TdGraph;

TdGraph *td_graph_new(const TdSetup *setup, GError **error);
void td_graph_free(TdGraph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TdGraph, td_graph_free)

static inline TdVariable *td_graph_variable(const TdGraph *graph, size_t number) {
  return &g_array_index(graph->variables, TdVariable, number);
}

static inline TdFactor *td_graph_factor(const TdGraph *graph, size_t number) {
  return &g_array_index(graph->factors, TdFactor, number);
}

/* Checks what a live graph cannot check ahead: that every index read from the data at rows `first` to `last`
 * (from 1) is a whole number within its range. */
bool td_graph_check_rows(TdGraph *graph, gint64 first, gint64 last, GError **error);

/* The same, for the indices that rows after `last` will compute from no rows but those up to it, from `first` on. */
bool td_graph_check_rows_ahead(TdGraph *graph, gint64 first, gint64 last, GError **error);

/* Reports that one of some terms is not finite at `index`: by the missing cell that it reads if there is one, and
 * otherwise at `span`. Returns false. */
bool td_graph_fail_not_finite(const TdGraph *graph, TdSpan span, size_t count, const TdTerm *terms, gint64 index,
                              GError **error);
