/* A linear-Gaussian model, reduced to the three kinds of piece that the exact solvers know: conditionals, scalar
 * observations and queries. Plates stay rolled, and every number is a term that uses no element. */
#pragma once

#include "inference/linear/affine.h"
#include "inference/method.h"

/* Where a part of the system comes from. */
typedef struct {
  TdPlate plate;
  TdSpan span;
  TdTerm row; /* The row of the data that it is about: a constant, the shifted index, or TD_NO_TERM. */
} TdOrigin;

/* Asks for the posterior of `count` values, each with independent noise added. Value k goes to the place
 * `place + step * index + k` of an answer. Several values, or `joint`, ask for their covariances too. */
typedef struct {
  TdOrigin origin;
  size_t count;
  const TdTerm *noises; /* Variances, or NULL. */
  bool joint;
  size_t answer;
  gint64 place;
  gint64 step;
} TdQuery;

typedef enum {
  /* outputs = forms + noise, for outputs whose noises are tied together. The numbers are the whole covariance.
   * A flat output has none. */
  TD_CONDITIONAL,
  /* value = form + noise. Where the value is NaN this is the vague message, and nothing else is read. */
  TD_OBSERVATION,
  /* The numbers are the noises. */
  TD_QUERY,
} TdRole;

/* The numbers of an observation. Its precision is judged against the scale, which is the variance unless the noise is
 * part of the form. */
enum { TD_OBSERVED_VALUE, TD_OBSERVED_VARIANCE, TD_OBSERVED_SCALE, TD_OBSERVED_COUNT };

typedef struct {
  TdRole role;
  TdOrigin origin;
  size_t count;
  const TdTerm *outputs;
  const TdAffine *forms;
  size_t number_count;
  const TdTerm *numbers;
  bool joint; /* This and the rest are as in a TdQuery. */
  size_t answer;
  gint64 place;
  gint64 step;
} TdPiece;

/* What an element of a variable equals, with independent noise added. */
typedef struct {
  TdOrigin origin;
  TdTerm element;
  TdTerm value;
  TdTerm noise;
} TdCell;

typedef struct {
  TdGraph *graph;
  TdRows *rows;
  TdTerms *terms;
  GArray *pieces;      /* TdPiece */
  GArray *cells;       /* TdCell: those of the data that factors observe. */
  size_t partials;     /* Elements of a variable numbered after the graph's: partial sums, which split up long ones. */
  const TdPiece *flat; /* Set by td_linear_solver_new: the first flat conditional, or NULL. */
} TdLinearSystem;

TdLinearSystem *td_linear_new(TdGraph *graph, TdRows *rows);
void td_linear_free(TdLinearSystem *system);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TdLinearSystem, td_linear_free)

/* Adds a factor, which may be a changed copy of one of the graph's. False, with nothing added, unless it is
 * linear-Gaussian: its input affine, and its other arguments free of elements. */
bool td_linear_add_factor(TdLinearSystem *system, const TdFactor *factor);

/* Adds a factor's outputs with these means and this whole covariance, in place of its node's. */
bool td_linear_add_step(TdLinearSystem *system, const TdFactor *factor, const TdTerm *means, const TdTerm *covariance);

/* These are false, and add nothing, if the mean or a value is not affine. */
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
