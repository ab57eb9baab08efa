/* What a fit minimises: minus the log marginal likelihood of one standardised output, for each observation.
 *
 * The coordinates are the log of each length over its input's width, then the log of the noise ratio, and for an
 * additive kernel the log odds of its share and the log of its sharpness. The mean and
 * the signal variance are not searched for: at each point they take their best values, which have closed forms. */
#pragma once

#include "plugins/gp/gp.h"

/* Equal ends fix a value. */
typedef struct {
  double lower, upper;
} GpRange;

/* The coordinates that follow the lengths. */
enum { GP_AXIS_RATIO, GP_AXIS_SHARE, GP_AXIS_SHARPNESS, GP_EXTRA_AXES };

typedef struct {
  TdRadialKind kind;
  bool additive;
} GpForm;

typedef struct {
  const Gp *gp;
  const GpOutput *output;
  GpForm form;
  size_t size;           /* The number of coordinates. */
  GpRange signal, noise; /* Standardised variances. */
  double *lower, *upper; /* Of the coordinates. */
  double *parameters;    /* At the point last evaluated. */
} GpProblem;

void gp_problem_init(GpProblem *problem, const Gp *gp, const GpOutput *output, GpHypothesis hypothesis, GpForm form);
void gp_problem_clear(GpProblem *problem);

/* Sets the problem's parameters from coordinates, and from a standardised signal variance. */
void gp_problem_place(GpProblem *problem, const double *x, double signal);

/* A thread's memory, which can serve one problem after another. Starts zeroed. */
typedef struct {
  GpProblem *problem;
  DenseFactor factor;
  TdSymmetric slopes;
  double *vectors;
} GpWorkspace;

void gp_workspace_use(GpWorkspace *workspace, GpProblem *problem);
void gp_workspace_clear(GpWorkspace *workspace);

/* For td_minimize, with a GpWorkspace. `gradient` may be NULL. */
double gp_objective(const double *x, double *gradient, void *workspace);

/* A coordinate's prior in a search. */
DensePrior gp_prior(const Gp *gp, size_t axis);
