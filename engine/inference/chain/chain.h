/* Exact inference along the rows, with the loop still rolled.
 *
 * Rows are taken in blocks, and only the messages between blocks are kept; a backward pass redoes each block's forward
 * pass in cache. Each block is tried in the fast form, and redone in the root form if that was not precise. An edit
 * marks blocks stale, and recomputing stops where a message comes out as it was. */
#pragma once

#include "inference/chain/moments.h"
#include "inference/chain/roots.h"

/* Takes both. */
TdMethod *td_chain_new(TdLinearSystem *system, TdChainPlan *plan, GError **error);

/* What the files of this folder share. First, the uses of the spare messages. */
enum { TD_FRESH, TD_CONVERTED, TD_PASSED, TD_NOTHING, TD_PRESUMED, TD_GUESS, TD_SPARE_COUNT };

typedef struct {
  gint64 first;
  guint16 count;
  guint16 segment;
  bool forward_stale : 1;
  bool backward_stale : 1;
  bool answered : 1; /* The last answer for every row holds for this block's. */
  bool careful : 1;  /* Its forward pass needed the root form. */
  bool sharp : 1;    /* Its marginals do. */
  double evidence;
  double total;        /* Of the blocks before it. */
  TdMessage *forward;  /* Into its first row, or NULL between the kept ones. */
  TdMessage *backward; /* Out of its first row. Kept only in a live chain. */
} TdBlock;

typedef struct {
  TdMethod method;
  TdLinearSystem *system;
  TdChainPlan *plan;
  TdMoments *moments;
  TdRoots *roots; /* Made when first needed. */
  bool live;
  gint64 limit; /* The last row that counts. */
  size_t block_rows;
  size_t spacing; /* A wide batch keeps the forward message of only one block in this many. */
  GArray *blocks; /* TdBlock. The last has no rows: it holds the message out of the chain. */

  size_t stale_count; /* Of forward passes, none of them before `stale_from`. */
  size_t stale_from;
  size_t backward_top; /* No later block has a stale backward message. */
  size_t summed;       /* The totals hold up to this block. */

  bool *prepared;   /* For each segment: its program, then its query program. */
  size_t gathered;  /* The segment whose fixed coefficients the fast form holds, or SIZE_MAX. */
  gint64 evaluated; /* The first row of the block that the registers hold, or -1. */
  gint64 *taped;    /* Likewise for each of the fast form's tapes, which the blocks take in turn. */
  TdMessage *spares[TD_SPARE_COUNT];

  /* What edits must know of the terms: the last fixed row that any reads, and whether any uses a row's number. */
  gint64 pinned;
  bool positional;
} TdChain;

static inline TdBlock *td_chain_block(const TdChain *chain, size_t index) {
  return &g_array_index(chain->blocks, TdBlock, index);
}

/* The block that holds a row, or the empty last one. */
size_t td_chain_find(const TdChain *chain, gint64 row);
void td_chain_mark(TdChain *chain, size_t index);
void td_chain_invalidate(TdMethod *method);
void td_chain_forget_tapes(TdChain *chain);

/* Replaces the blocks by stale ones for the rows from `first` on, keeping the first block's message and total. */
void td_chain_lay_blocks(TdChain *chain, gint64 first);

/* block.c. Both passes leave the outgoing message in spares[TD_FRESH], in the fast form if that is sound; the backward
 * one only if it is `wanted`. */
bool td_block_forward(TdChain *chain, size_t index, bool taped, GError **error);
bool td_block_backward(TdChain *chain, size_t index, TdBackwardJob job, bool wanted, GError **error);
bool td_chain_run_program(TdChain *chain, size_t segment, bool queries, gint64 first, size_t count, GError **error);
TdRoots *td_chain_roots(TdChain *chain);

/* sweep.c: brings the forward messages into the blocks up to `end` up to date. */
bool td_chain_forward(TdChain *chain, size_t end, bool taped, GError **error);
/* Brings the totals up to date as far as that block. */
void td_chain_sum(TdChain *chain, size_t end);
bool td_chain_evidence(TdMethod *method, double *log_evidence, GError **error);
bool td_chain_answer(TdMethod *method, TdAnswer *answers, gint64 row, GError **error);
bool td_chain_gradient(TdMethod *method, double *gradient, GError **error);

/* edit.c */
bool td_chain_study_reads(TdChain *chain, GError **error);
void td_chain_edited(TdMethod *method, TdEdit edit, gint64 row);
bool td_chain_limit(TdMethod *method, gint64 row);
bool td_chain_fold(TdMethod *method, gint64 *row, GError **error);
void td_chain_save(TdMethod *method, GArray *numbers);
bool td_chain_restore(TdMethod *method, gint64 folded, const double *numbers, size_t count);
