/* A chain, ready to run: for each stage a program, and sparse matrices whose entries are that program's registers. */
#pragma once

#include "inference/chain/layout.h"
#include "language/program.h"

/* States up to this size are stepped in scalar registers, with every entry of their matrices present. */
#define TD_NARROW_CHAIN 4

typedef struct {
  TdRegister value;
  size_t column;
} TdSparseEntry;

typedef struct {
  const size_t *starts; /* Of each row's entries, and then their count. */
  const TdSparseEntry *entries;
  bool in_pairs; /* Every row has two. */
} TdSparse;

/* The noise of one conditional. */
typedef struct {
  const TdPiece *piece;
  const size_t *slots;
  const TdRegister *covariance; /* NULL if it is flat. */
} TdNoise;

/* state <- transition * state + offsets + noise */
typedef struct {
  bool identity; /* It changes nothing. */
  TdSparse transition;
  TdSparse transposed;
  TdSparse covariance;
  const TdRegister *offsets;
  size_t noise_count;
  const TdNoise *noises;
} TdLayer;

/* offset + entries . state, for an observation or for one form of a query. */
typedef struct {
  const TdPiece *piece;
  size_t number; /* Within the piece. */
  size_t count;
  const TdSparseEntry *entries;
  TdRegister offset;
  TdRegister numbers[TD_OBSERVED_COUNT]; /* A query's form has one: its noise. */
} TdForm;

typedef struct {
  size_t count;
  const TdForm *forms;
  size_t span;  /* They read only the slots below this. */
  bool *reads;  /* And of those, only these. */
  bool varying; /* Some coefficient differs from row to row. */
  bool learned; /* Some coefficient depends on a parameter. */
} TdForms;

typedef struct {
  gint64 first;
  gint64 last;
  TdProgram *program;
  size_t layer_count;
  const TdLayer *layers;
  bool has_flat;
  TdForms observed;
  TdProgram *query_program;
  TdForms asked;
} TdSegment;

typedef struct {
  TdChainLayout *layout;
  size_t size;
  bool *carried; /* For each slot: does the next row read it? */
  size_t segment_count;
  TdSegment *segments; /* One for each stage, and then one that has only the final queries. */
} TdChainPlan;

/* NULL where the system is no chain, or a junction tree would be faster and the graph is not live. */
TdChainPlan *td_chain_plan_new(TdLinearSystem *system, GError **error);
void td_chain_plan_free(TdChainPlan *plan);
