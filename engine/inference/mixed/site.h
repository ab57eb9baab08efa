/* Sites: the stand-ins for factors that no exact core can take. Each keeps a few numbers for every index. */
#pragma once

#include "inference/mixed/bind.h"

/* One pass over some rows. */
typedef struct {
  TdRange range;
  double step;   /* The share of each damped update to take. At 0 nothing moves, and only the evidence is summed. */
  bool firm;     /* Start with stand-ins that say something, as the priors alone are improper. */
  bool first;    /* The sites are at their start. */
  bool quiet;    /* Send no messages to beliefs. */
  bool tangent;  /* Linearise at the mean, to find the mode. */
  double change; /* The greatest move so far, in standard deviations. */
  /* Of the damped sites' moves: the sum of their products with those of the sweep before, and of the squares of those.
   */
  double agreement;
  double previous;
  double widest; /* The greatest variance that an expectation-propagation site has met, and that site. */
  const TdOrigin *widest_origin;
  const TdOrigin *unbounded; /* Of a site whose posterior has no finite variance. */
} TdSweep;

/* Notes the move that a damped site wants, in standard deviations. `last` keeps it for the next sweep. */
static inline void td_sweep_note(TdSweep *sweep, double *last, double move) {
  sweep->change = MAX(sweep->change, ABS(move));
  sweep->agreement += move * *last;
  sweep->previous += *last * *last;
  *last = move;
}

typedef struct TdSite TdSite;
typedef struct TdEnergy TdEnergy;

/* Works on a block of indices. */
typedef bool (*TdSiteStep)(TdSite *site, gint64 first, size_t lanes, TdSweep *sweep, GError **error);

/* All are optional. */
typedef struct {
  void (*clear)(TdSite *site);
  bool (*prepare)(TdSite *site, GError **error);
  TdSiteStep start;
  TdSiteStep update;  /* From the cores' posteriors. It sets the shares of the evidence, and sends the messages. */
  TdSiteStep respond; /* Once every site is updated, and the beliefs have their messages. */
  /* The terms of the gradient that the cores do not see. */
  void (*begin_reverse)(TdSite *site);
  TdSiteStep reverse;
  void (*end_reverse)(TdSite *site, double *gradient);
  bool gaussian; /* The Gaussian core reads its numbers. */
} TdSiteClass;

/* The first member of each kind of site. */
struct TdSite {
  const TdSiteClass *class;
  TdMixed *mixed;
  TdFactor factor;
  TdOrigin origin;
  TdArray *store; /* For each index: its share of the evidence, its own numbers, and in a stream its messages. */
  gint64 shift;   /* The store's row at index 0. */
  size_t own;     /* How many numbers are its own. */
  TdEnergy *energy;
  TdPotential *potential; /* If it is set, `update` and `reverse` run within a visit of the discrete core. */
  const double *weights;  /* During such a visit. */
};

/* A zeroed site of `size` bytes, which takes the energy. That may be NULL. */
void *td_site_new(TdMixed *mixed, const TdSiteClass *class, size_t size, const TdFactor *factor, size_t own,
                  TdEnergy *energy);
void td_site_free(void *site);

TdOrigin td_factor_origin(const TdGraph *graph, const TdFactor *factor);

/* NaN where a factor says nothing: its outputs are all missing, and nothing else reads them. */
TdTerm td_factor_gate(TdGraph *graph, const TdFactor *factor);

static inline double *td_site_numbers(const TdSite *site, gint64 index) {
  return td_array_row(site->store, (size_t)(index + site->shift)) + 1;
}

/* One of the site's own numbers, as a term. */
TdTerm td_site_load(const TdSite *site, size_t number);

static inline void td_site_set_share(TdSite *site, gint64 index, double share) {
  double *stored = td_site_numbers(site, index) - 1;
  td_sum_add(&site->mixed->tally.evidence, -*stored);
  td_sum_add(&site->mixed->tally.evidence, share);
  *stored = share;
}

/* Runs a step, which may be NULL, over the sweep's range. */
bool td_site_run(TdSite *site, TdSiteStep step, TdSweep *sweep, GError **error);

/* Takes back the shares and the messages of some rows. */
void td_site_retract(TdSite *site, TdRange range);

/* Explains a log density that is not finite at an index. Returns false. */
bool td_site_fail(const TdSite *site, gint64 index, bool impossible, GError **error);

/* The kinds of site. Each adds its stand-in to a core, unless it says otherwise. */

/* For a factor of known values, beliefs and categorical variables. */
bool td_table_add(TdMixed *mixed, const TdFactor *factor, GError **error);

/* For a log density of one Gaussian form: a Gaussian observation of that form, by expectation propagation. */
void td_propagation_add(TdMixed *mixed, const TdFactor *factor, TdTerm log_density, const GArray *form);

/* Replaces any means that are not affine by ones that are, and the covariance by that of what they leave out: NULL if
 * there are none. It adds no stand-in. */
bool td_linearization_add(TdMixed *mixed, const TdFactor *factor, TdGaussianTerms *gaussian, GError **error);

/* For a TD_RESIDUAL rule, with what td_linearization_add left. */
void td_residual_add(TdMixed *mixed, const TdBound *bound, TdGaussianTerms gaussian);
