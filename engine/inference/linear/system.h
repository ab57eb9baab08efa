/* A linear-Gaussian model, reduced to the three things that the exact solvers know: conditionals, scalar observations
 * and queries. Plates stay rolled, and every number is a term that uses no element. */
#pragma once

#include "inference/linear/affine.h"
#include "inference/method.h"

/* Where a part of the system comes from. */
typedef struct {
  TdPlate plate;
  TdSpan span;
  TdTerm row; /* The row of the data that it is about: a constant, the shifted index, or TD_NO_TERM. */
} TdOrigin;

/* outputs = means + noise, for outputs whose noises are tied together. */
typedef struct {
  TdOrigin origin;
  size_t count;
  const TdTerm *outputs;
  const TdAffine *means;
  const TdTerm *covariance; /* count by count, of which column <= row is set. NULL for a flat output. */
} TdConditional;

/* value = mean + noise. Where the value is NaN this is the vague message, and nothing else is read. */
typedef struct {
  TdOrigin origin;
  TdAffine mean;
  TdTerm value;
  TdTerm variance;
  TdTerm scale; /* The variance against which precision is judged: `variance`, unless the noise is in the mean. */
} TdObservation;

/* Asks for the posterior of forms, each with independent noise added. Form k goes to the place
 * `place + step * index + k` of an answer. Several forms, or `joint`, ask for their covariances too. */
typedef struct {
  TdOrigin origin;
  size_t count;
  const TdAffine *forms;
  const TdTerm *noises;
  bool joint;
  size_t answer;
  gint64 place;
  gint64 step;
} TdQuery;

typedef struct {
  TdGraph *graph;
  TdRows *rows;
  TdTerms *terms;
  GArray *conditionals; /* TdConditional */
  GArray *observations; /* TdObservation */
  GArray *queries;      /* TdQuery */
  GArray *predictions;  /* TdObservation's elements of the data, for showing them; see shown.c. */
  size_t helpers;       /* Elements of a variable numbered after the graph's, which split up long sums. */
} TdLinearSystem;

TdLinearSystem *td_linear_new(TdGraph *graph, TdRows *rows);
void td_linear_free(TdLinearSystem *system);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TdLinearSystem, td_linear_free)

/* Adds a factor, which may be a changed copy of one of the graph's. False, with nothing added, unless it is
 * linear-Gaussian: its input affine, and its other arguments free of elements. */
bool td_linear_add_factor(TdLinearSystem *system, const TdFactor *factor);

/* These take terms in place of forms, and are false if one is not affine. `noises` may be NULL. */
bool td_linear_add_observation(TdLinearSystem *system, TdOrigin origin, TdTerm mean, TdTerm value, TdTerm variance);
bool td_linear_add_query(TdLinearSystem *system, TdQuery query, const TdTerm *values);

/* Adds the queries for the graph's shown variable of this number, after all the factors. Cells of data that no
 * linear factor observes are left out. False, with nothing added, if the variable is not affine. */
bool td_linear_add_shown(TdLinearSystem *system, size_t shown);

/* The origin of a statement with `element` on its left. */
TdOrigin td_origin_of(const TdGraph *graph, TdPlate plate, TdSpan span, TdTerm element);

/* Where an element on a left side lies in its variable, from 0: at `place + step * index`. */
void td_element_place(const TdGraph *graph, TdTerm element, gint64 *place, gint64 *step);

/* The exact method for a system, which it takes: a sweep along the rows if they form a narrow chain, and otherwise a
 * junction tree. */
TdMethod *td_linear_solver_new(TdLinearSystem *system, GError **error);

/* The errors that both solvers find. They return false. */
bool td_linear_fail_improper(TdSpan span, GError **error);
bool td_linear_fail_degenerate(TdSpan span, GError **error);
