/* The root form of the sweep, for tiny noises, wide priors and flat starts.
 *
 * Forward messages are square roots of covariances, and backward ones are least-squares rows. Neither inverts a
 * transition or a noise, and a marginal is the product of the two, so errors do not build up along the chain. */
#pragma once

#include "inference/chain/spread.h"

typedef struct {
  const TdLinearSystem *system;
  const TdChainPlan *plan;
  size_t size;
  TdTriangle triangle;
  TdTriangle rows; /* The backward message being built. */
  TdCovarianceFactor *factor;
  TdSpread wide;      /* The sources of a state, and then those of a layer's noise. */
  TdMessage **tape;   /* For each row of a block: the state before each layer, and before the observations. */
  size_t tape_length; /* As many as have been needed. */
  TdMessage *last;    /* The state after the block's last row. */
  TdMessage *posterior;
  TdMessage *backward;
  double *squares; /* Six of size by size + 1. */
  double *work;
} TdRoots;

TdRoots *td_roots_new(const TdLinearSystem *system, const TdChainPlan *plan);
void td_roots_free(TdRoots *roots);

/* Always keeps what the backward pass needs. `outgoing` may be NULL; it is in root form, with only the carried slots.
 */
bool td_roots_forward(TdRoots *roots, const TdRowBlock *block, double *evidence, TdMessage *outgoing, GError **error);

/* Follows a forward pass. `forward` is the message out of the block, which duals in `job->later` refer to. */
void td_roots_backward(TdRoots *roots, const TdRowBlock *block, const TdBackwardJob *job, const TdMessage *forward);

/* A state times the backward message, in `posterior`. */
TdSpread td_roots_smooth(TdRoots *roots, const TdMessage *filtered);

/* Sets `wide` to the state after a layer, from the state before it. */
bool td_roots_widen(TdRoots *roots, const TdLayer *layer, size_t lane, const TdMessage *before, const TdPiece **fault);

/* Each adds to its registers' adjoints, given the backward message from beyond it. */
void td_roots_differentiate_layer(TdRoots *roots, const TdLayer *layer, size_t lane, const TdMessage *before);
void td_roots_differentiate_observations(TdRoots *roots, const TdForms *observed, size_t lane, const TdMessage *before);

/* Changes of form, in convert.c and roots_gradient.c. The result is another message than the arguments. */
void td_roots_from_moments(TdRoots *roots, const TdMessage *moments, TdMessage *result);
bool td_moments_from_roots(const TdMessage *spread, TdMessage *result); /* False if it is still flat. */
void td_rows_from_duals(TdRoots *roots, const TdMessage *moments, const TdMessage *duals, TdMessage *result);
bool td_duals_from_rows(TdRoots *roots, const TdMessage *moments, const TdMessage *rows, TdMessage *result);
