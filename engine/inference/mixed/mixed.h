/* The method for any graph that is not wholly linear-Gaussian.
 *
 * It wraps two exact cores, one for the Gaussian variables and one for the categorical ones, and keeps a belief of some
 * family for each of the rest. A factor that fits neither core becomes a site: a stand-in that does fit, with numbers
 * that are refined in sweeps. The log evidence is that of the cores, plus each site's share, plus each belief's log
 * partition. */
#pragma once

#include "inference/discrete/system.h"

/* A sum that keeps its rounding errors, so that taking a term out again leaves no trace. */
typedef struct {
  double high;
  double low;
} TdSum;

static inline void td_sum_add(TdSum *sum, double term) {
  double total = sum->high + term;
  double taken = total - sum->high;
  sum->low += (sum->high - (total - taken)) + (term - taken);
  sum->high = total;
}

typedef enum {
  TD_SORT_KNOWN,    /* No factor defines it, or its uses read the data. */
  TD_SORT_GAUSSIAN, /* In the Gaussian core. */
  TD_SORT_DISCRETE, /* In the discrete core. */
  TD_SORT_BELIEF,
  TD_SORT_LEAF, /* Nothing reads it, so it changes no other posterior, and is only predicted. */
  TD_SORT_COUNT,
} TdSort;

typedef struct TdBeliefs TdBeliefs;

/* How a variable is treated. */
typedef struct {
  TdSort sort;
  size_t categories;
  double first_category;
  TdBeliefs *beliefs;
} TdTreatment;

typedef enum {
  TD_BY_VARIATION = 1,
  TD_BY_PROPAGATION = 2,
  TD_BY_SIGMA_POINTS = 4,
  TD_BY_QUADRATURE = 8, /* Only a shown variable. */
} TdApproximation;

/* How a factor is treated. */
typedef enum { TD_AS_NOTHING, TD_AS_LINEAR, TD_AS_TABLE, TD_AS_LIKELIHOOD, TD_AS_CURVED, TD_AS_RESIDUAL } TdHandling;

/* What a stream has to remember, as plain numbers. */
typedef struct {
  TdSum evidence;   /* Of the sites and the beliefs. */
  double readings;  /* Edits that brought an observation. */
  double refreshed; /* The readings at the last sweep of all the rows. */
  double partial;   /* 1 once a partly missing vector has made a conjugate update variational. */
} TdTally;

typedef struct {
  TdMethod method;
  TdGraph *graph;
  TdRows *rows;
  TdTreatment *variables;
  TdLinearSystem *system; /* Until the core takes it. */
  TdMethod *core;
  TdDiscrete *discrete;
  GPtrArray *sites;     /* TdSite */
  GPtrArray *beliefs;   /* TdBeliefs */
  GPtrArray *displays;  /* TdDisplay */
  GPtrArray *marginals; /* TdMarginal */
  GPtrArray *arrays;    /* TdArray that are not attached to the rows. */
  TdHandling *handlings;
  TdAnswer *answers; /* The core's: for the shown variables, and then the moments. */
  unsigned named;    /* The approximations that the status names. */
  unsigned approximations;
  bool stationary; /* At a fixed point the evidence does not change with the sites, so they drop out of its gradient. */
  bool clipped;    /* Some site is not at such a point. */
  bool unbounded;  /* A sweep has failed, as a posterior has no finite variance. */
  bool firm;       /* The latest start of any sites was firm. */
  bool prepared;
  bool started;
  bool settled;
  bool warm;             /* A batch goes on from the fixed point of parameters close by. */
  double *solved_values; /* The parameters that the sites were last refined for. */
  TdTally tally;
  TdArray *pending;  /* In a stream: 1 in each row whose sites are still to be refined. */
  TdRange unsettled; /* Contains those rows. */
  gint64 folded;
  gint64 site_reach; /* How many rows back a site reads. */
  gint64 fixed_rows; /* The last row that a site reads, or starts or ends at, by its number. */
} TdMixed;

TdMethod *td_mixed_new(TdGraph *graph, TdRows *rows, GError **error);

/* Fills `variables`. */
bool td_mixed_sort(TdMixed *mixed, GError **error);

/* A copy of one of the graph's factors, which reads the data in place of known variables' elements. */
TdFactor td_mixed_factor(TdMixed *mixed, size_t number);
void td_mixed_read_data(TdMixed *mixed, size_t count, TdTerm *terms);

/* Makes the cores, the sites and the displays. */
bool td_mixed_plan(TdMixed *mixed, GError **error);

/* Brings the sites to a fixed point: those of a batch, or of the rows of a stream that have changed. */
bool td_mixed_settle(TdMixed *mixed, GError **error);

/* Takes back what the sites in some rows of a stream have said, and marks them as still to be refined. */
void td_mixed_reopen(TdMixed *mixed, TdRange range);

/* The log evidence for the sites as they are. */
bool td_mixed_sum_evidence(TdMixed *mixed, double *log_evidence, GError **error);

void td_mixed_invalidate(TdMethod *method);
bool td_mixed_evidence(TdMethod *method, double *log_evidence, GError **error);
bool td_mixed_gradient(TdMethod *method, double *gradient, GError **error);

/* Zeroed numbers, with one row for each row of the data if `attached`, and otherwise `count` rows. */
TdArray *td_mixed_array(TdMixed *mixed, bool attached, size_t count, size_t width);

static inline const double *td_mixed_inputs(const TdMixed *mixed) {
  return (const double *)mixed->graph->values->data;
}

static inline TdIndices td_mixed_indices(const TdMixed *mixed, const TdOrigin *origin, TdRange range) {
  range.first = MAX(range.first, mixed->folded + 1);
  return td_range_indices(range, mixed->graph, mixed->rows, origin);
}
