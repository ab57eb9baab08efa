/* The fast form of the sweep: moments forward and duals backward (Bryson and Frazier, as modified by Bierman).
 *
 * It inverts nothing but scalar innovation variances, so zero steps and singular covariances are ordinary. But it
 * subtracts covariances, so each pass also says whether it can be trusted. Where it cannot, roots.h takes over. */
#pragma once

#include "inference/chain/pass.h"
#include "math/target.h"

typedef struct TdMoments TdMoments;

typedef struct {
  double evidence;
  bool trusted; /* The evidence, the outgoing message and the gradient. */
  bool sharp;   /* Some observation shrank a variance too much for the marginals of the rows before it. */
} TdForwardResult;

typedef struct {
  size_t stride; /* Of a state's rows. */
  size_t width;  /* Of a vector. */
  /* With `taped`, keeps what the backward pass needs. */
  TdForwardResult (*forward)(TdMoments *moments, const TdRowBlock *block, bool taped, TdMessage *outgoing);
  /* Follows a taped forward pass. False if the answers cannot be trusted. */
  bool (*backward)(TdMoments *moments, const TdRowBlock *block, const TdBackwardJob *job);
  /* Whether moments are far enough from singular; and, unless `duals` is NULL, whether their posterior is. */
  bool (*is_sound)(TdMoments *moments, const TdMessage *forward, const TdMessage *duals);
} TdMomentKernels;

typedef TdMomentKernels TdChooseKernels(size_t size);
TD_DECLARE_TARGETED(TdChooseKernels, td_narrow_moments);
TD_DECLARE_TARGETED(TdChooseKernels, td_wide_moments);

/* A state is a vector and then the rows of a matrix, each padded with zeros to `stride`. */
struct TdMoments {
  TdMomentKernels kernels;
  size_t size;
  const bool *carried;
  double *room;     /* TD_MOMENT_ROOM squares of stride + 1 rows. */
  double *identity; /* stride by stride */
  /* The observations' coefficients: [lane][observation][stride], with one lane where they do not vary. */
  double *matrix;
  double *matrix_adjoints;
  /* The tape: the state before each layer of each row and after the last; and the observations that were present,
   * each as its gain followed by a TdInnovation. */
  double *states;
  double *updates;
  size_t *update_ends;
  /* Those point into one of several tapes. */
  double *tapes;
  size_t tape_count;
  size_t state_room;
  size_t update_room;
  guint32 *present;
  double *posteriors; /* [1 + span][span][width]: the means and covariances that queries read, lane by lane. */
  double *gathered;   /* A form's coefficients, lane by lane. */
};

#define TD_MOMENT_ROOM 5

typedef struct {
  double precision; /* 1 / the innovation's variance */
  double weighted;  /* The innovation times that. */
  size_t observation;
} TdInnovation;

static inline size_t td_update_size(size_t stride, size_t width) {
  return stride + (sizeof(TdInnovation) / sizeof(double) + width - 1) / width * width;
}

/* Makes as many tapes as fit in `tape_bytes`, and at least one. */
TdMoments *td_moments_new(const TdChainPlan *plan, size_t most_rows, size_t tape_bytes);
void td_moments_choose_tape(TdMoments *moments, size_t tape);
void td_moments_free(TdMoments *moments);

/* Fills `matrix` for a block, and afterwards hands `matrix_adjoints` back to the registers. */
void td_moments_gather(TdMoments *moments, const TdRowBlock *block);
void td_moments_scatter(TdMoments *moments, const TdRowBlock *block);
