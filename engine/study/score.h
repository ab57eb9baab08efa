/* What a point is worth trying: the acquisition of the objective, lowered by the chance that a requirement is not met
 * or that the trial fails, and near trials that are pending. */
#pragma once

#include "study/belief.h"

/* What the scorers of one proposal share. */
typedef struct {
  const TdForecast *forecast;
  const TdForecast *success; /* Of 1 for done and -1 for failed. NULL if nothing has failed. */
  const TdAcquisition *acquisition;
  const TdRegion *region;
  double best;       /* The objective to improve on, as the forecast has it. NaN while no trial is feasible. */
  double spread;     /* The objective's range so far; above 0. */
  double resolution; /* As in TdBeliefs. */
  size_t pending_count;
  const double *pending;
  uint64_t seed;
  double margin;        /* By which to beat what a pending trial is expected to give, if that beats the best. */
  bool raised;          /* The best has that margin added, so that only a large gain counts. */
  double least_success; /* Where the forecast of success is lower, trials are taken to fail. */
  double inward;        /* What each real input loses from the score at either end of its range. */
} TdOutlook;

/* Each thread needs its own. */
typedef struct {
  const TdOutlook *outlook;
  TdBeliever *believer;
  GError *error; /* The first. After it every score is -∞. */
} TdScorer;

TdScorer *td_scorer_new(const TdOutlook *outlook);
void td_scorer_free(TdScorer *scorer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TdScorer, td_scorer_free)

/* A score is -∞ where a requirement on the inputs is broken. `candidates` may be NULL. */
void td_scorer_score(TdScorer *scorer, size_t count, const double *points, const size_t *candidates, double *scores);

/* The score of one point with its gradient in the coordinates, for climbing. A barrier keeps the climb off the edges
 * of the requirements on inputs. It needs td_believer_has_gradient. */
double td_scorer_slope(TdScorer *scorer, const double *point, double *gradient);

/* The size of a difference in scores that matters. */
double td_outlook_unit(const TdOutlook *outlook);

/* Scores all the points from one joint draw of the outputs. */
bool td_outlook_draw(const TdOutlook *outlook, size_t count, const double *points, const size_t *candidates,
                     double *scores, GError **error);
