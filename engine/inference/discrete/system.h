/* A model of discrete variables, reduced to tables of log potentials, and its exact solvers. Plates stay rolled. */
#pragma once

#include "inference/rules/range.h"
#include "language/program.h"

/* The most joint values of the variables in one table or cluster. */
#define TD_MOST_ASSIGNMENTS 1000000

/* Some discrete elements. Their joint values are numbered with the last element running fastest. */
typedef struct {
  size_t count;
  const TdTerm *elements;
  const size_t *sizes;
  size_t assignments;
} TdDomain;

typedef struct {
  TdOrigin origin;
  TdDomain domain;
  const TdTerm *logs; /* One for each assignment. NULL where only the posterior is wanted. */
  void *reader;       /* For whoever visits. */
  /* The rest is set by the system. */
  TdProgram *program;
  TdRegister *registers;
  bool shared;    /* The same at every index. */
  TdIndices held; /* What the registers hold. */
  bool wanted;    /* By the visit in progress. */
} TdPotential;

/* Gets the posterior of a potential's domain at the indices from `first`: weights[assignment * TD_LANES + lane]. */
typedef bool (*TdWeightVisitor)(TdPotential *potential, gint64 first, size_t lanes, const double *weights,
                                GError **error);

typedef struct TdDiscrete TdDiscrete;

typedef struct {
  void (*free)(void *solver);
  void (*explain)(void *solver, GString *text);
  /* The potentials have changed from this row on. Row 0 stands for all of them. */
  void (*invalidate)(void *solver, gint64 row);
  bool (*evidence)(void *solver, double *log_evidence, GError **error);
  bool (*visit)(void *solver, TdRange range, TdWeightVisitor visitor, GError **error);
  /* Optional, as in TdMethodClass, but `fold` folds exactly the rows asked for. */
  bool (*fold)(void *solver, gint64 row, GError **error);
  void (*save)(void *solver, GArray *numbers);
  size_t (*restore)(void *solver, gint64 folded, const double *numbers, size_t count);
} TdDiscreteSolver;

struct TdDiscrete {
  TdGraph *graph;
  TdRows *rows;
  GPtrArray *potentials; /* TdPotential */
  const TdDiscreteSolver *class;
  void *solver;
  bool prepared;
  size_t reach;
};

TdDiscrete *td_discrete_new(TdGraph *graph, TdRows *rows);
void td_discrete_free(TdDiscrete *system);

TdPotential *td_discrete_add(TdDiscrete *system, TdOrigin origin, TdDomain domain, const TdTerm *logs);

/* After the last potential. Chooses a sweep along the rows if they form a narrow chain, and otherwise a junction tree.
 */
bool td_discrete_plan(TdDiscrete *system, GError **error);

void td_discrete_invalidate(TdDiscrete *system, gint64 row);
bool td_discrete_evidence(TdDiscrete *system, double *log_evidence, GError **error);
bool td_discrete_fold(TdDiscrete *system, gint64 row, GError **error);
/* Visits the potentials that are `wanted`, and clears that mark. */
bool td_discrete_visit(TdDiscrete *system, TdRange range, TdWeightVisitor visitor, GError **error);
void td_discrete_unmark(TdDiscrete *system);
/* Adds to `gradient`, which has one entry for each input. */
bool td_discrete_gradient(TdDiscrete *system, double *gradient, GError **error);

/* For the solvers. */

static inline TdPotential *td_discrete_potential(const TdDiscrete *system, size_t number) {
  return system->potentials->pdata[number];
}

/* Fills the registers for a block of indices. */
bool td_potential_run(TdPotential *potential, gint64 first, size_t lanes, GError **error);

/* False, with an error, if a potential is NaN at this lane of what it holds. */
bool td_potential_check(const TdDiscrete *system, const TdPotential *potential, size_t lane, GError **error);

/* Reports that no assignment is possible once the potential is taken in. Returns false. */
bool td_potential_fail_impossible(const TdPotential *potential, gint64 index, GError **error);

/* Each sets `class` and `solver`. The chain returns false if the system has another form. */
bool td_discrete_chain_new(TdDiscrete *system);
bool td_discrete_tree_new(TdDiscrete *system, GError **error);

/* log(sum of exp(values)) */
double td_log_sum_exp(size_t count, const double *values);
