/* What a fit minimises: minus the log marginal likelihood, for each observed cell.
 * There is a coordinate for each hyperparameter, on a scale that follows the data. */
#pragma once

#include "plugins/dense_lmc/lmc.h"

/* value = origin + unit · x, or unit · exp(x). A fixed value is its origin. */
typedef struct {
  bool fixed;
  bool logarithmic;
  double origin, unit;
  DensePrior prior;
} LmcAxis;

typedef struct {
  const Lmc *lmc;
  LmcAxis *axes;
  double *lower, *upper;
} LmcProblem;

void lmc_problem_init(LmcProblem *problem, const Lmc *lmc);
void lmc_problem_clear(LmcProblem *problem);

void lmc_to_parameters(const LmcProblem *problem, const double *x, double *parameters);
void lmc_to_coordinates(const LmcProblem *problem, const double *parameters, double *x);

/* A thread's memory. Starts zeroed, but for the problem. */
typedef struct {
  const LmcProblem *problem;
  LmcSystem system;
  TdSymmetric correlations, slopes;
} LmcWorkspace;

void lmc_workspace_clear(LmcWorkspace *workspace);

/* For td_minimize, with an LmcWorkspace. */
double lmc_objective(const double *x, double *gradient, void *workspace);
