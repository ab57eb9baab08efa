/* The rows along the route, and a live inference that is kept in step with them. There is a row for each stop. The
 * first trial at a stop fills that row, and any other trial adds one. */
#pragma once

#include "plugins/chain/hosted.h"
#include "plugins/chain/route.h"

typedef struct {
  const Hosted *hosted;
  Series rows;
  GByteArray *uses;    /* [row] */
  GArray *trial_times; /* In the order added. */
  /* These hold after track_solve. */
  TdInference *inference;
  double *values; /* What it was planned with. */
  bool live;      /* A model that cannot run row by row is planned anew after each edit. */
  TdPosterior f;
  double log_evidence;
} Track;

/* Starts again, with these stops and trials. */
void track_reset(Track *track, const double *stops, size_t stop_count, const Series *trials);
void track_clear(Track *track);

void track_add(Track *track, double time, const double *values);
/* Keeps the first `count` trials. */
void track_truncate(Track *track, size_t count);

/* Brings the posterior up to date. With the same parameters, only what the edits have reached is recomputed. */
bool track_solve(Track *track, const double *values, GError **error);

/* The rows that the evidence depends on. Needs track_solve. */
Series track_evidence_rows(const Track *track);

/* The rows at the times of the first few trials, or else the first stop. */
Series track_first_trials(const Track *track, size_t most);

/* The posterior of f for each blend, as mean[time][output] and covariance[time][output][output], which may be NULL. */
bool track_predict(const Track *track, size_t count, const Blend *blends, double *mean, double *covariance,
                   GError **error);
