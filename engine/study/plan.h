/* A plan is what a study file says, checked: the space, the goal as terms, and the method. */
#pragma once

#include "study/input.h"
#include "study/spec.h"
#include "study/statement.h"

/* The limits of a study. doc/studies.md states them. */
enum {
  TD_MOST_INPUTS = 1000,
  TD_MOST_CELLS = 10000, /* Of all the outputs; likewise of the knowns, and of the requirements. */
  TD_MOST_CHOICES = 100000,
};

/* A scalar that the search wants high: the objective, negated if it is minimised, or a requirement's margin. */
typedef struct {
  TdTerm term;
  bool modelled;      /* It depends on outputs. */
  bool linear;        /* It is a constant weight times each output cell, plus any function of the inputs. */
  bool strict;        /* A margin of 0 does not meet the requirement. */
  bool by_inputs;     /* It depends on inputs, or on a pool's columns. */
  size_t requirement; /* Its place among the space's requirements. */
  size_t cell_count;
  const size_t *cells;   /* Those it depends on, rising. */
  const double *weights; /* Of those, if it is linear. */
} TdCriterion;

static inline bool td_criterion_holds(const TdCriterion *requirement, double margin) {
  return requirement->strict ? margin > 0 : margin >= 0;
}

#define TD_DEFAULT_SURROGATE "gp"
#define TD_DEFAULT_ACQUISITION "logei"

/* How the space is searched. */
typedef struct {
  TdSpec *surrogate;
  TdSpec *acquisition;
  const char *surrogate_text; /* As written. */
  const char *acquisition_text;
  bool unitless;  /* No option of the surrogate is in the user's units, so the search may rescale the problem. */
  size_t initial; /* The number of space-filling trials. */
  uint64_t seed;
} TdMethod;

typedef struct {
  TdHost *host;
  TdParser *parser;
  GArray *statements;
  TdTerms *terms; /* Also holds the memory of every array here. */
  TdScope *scope;
  const char *name; /* Of the file. */
  const char *folder;
  TdSpace space;

  /* The variables, numbered in this order: the inputs, the knowns that are columns of the pool, the output cells. */
  size_t column_count;
  size_t variable_count;
  const TdTerm *variables;
  const double *columns; /* [candidate][column] */
  TdPointSet *candidates;

  const TdTerm *knowns;
  const TdTerm *formulas; /* For each cell, if the study computes its outputs itself. Otherwise NULL. */
  size_t criterion_count;
  const TdCriterion *criteria; /* The objective, then the requirements. */
  const size_t *uses;          /* For each cell, the number of criteria that depend on it. */
  TdMethod method;
} TdPlan;

/* Takes the parser, even if it fails, and a NULL one gives NULL. `pool` and `extension` may be NULL. */
TdPlan *td_plan_new(TdHost *host, TdParser *parser, const TdPool *pool, const TdStudyExtension *extension,
                    GError **error);
void td_plan_free(TdPlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TdPlan, td_plan_free)

static inline size_t td_plan_first_cell(const TdPlan *plan) {
  return plan->space.input_count + plan->column_count;
}

/* The candidate that is this point to 12 digits, or TD_NO_POINT. */
size_t td_plan_find_candidate(const TdPlan *plan, const double *point);

/* Copies that last as long as the plan. */
void *td_plan_keep(TdPlan *plan, const void *memory, size_t bytes);
const char *td_plan_keep_text(TdPlan *plan, const char *text);
const char *td_plan_keep_span(TdPlan *plan, TdSpan span);

/* The stages of td_plan_new, in order. Each has a file of its name. */

/* Gives an input its domain. One that has none takes its column of the pool later. */
bool td_plan_read_domain(TdPlan *plan, const TdStudyStatement *statement, TdInput *input, GError **error);
/* Reads the candidates for `inputs` and for the knowns that are columns. */
bool td_plan_read_pool(TdPlan *plan, const TdPool *pool, TdInput *inputs, GError **error);
bool td_plan_read_criteria(TdPlan *plan, GError **error);
/* Takes the settings that `statements` have, or changes nothing if one is wrong. */
bool td_plan_read_method(TdPlan *plan, const GArray *statements, GError **error);

/* Lowers an expression, in which a category may only be an index or an argument of an `extern`. */
bool td_plan_lower(TdPlan *plan, const TdSyntax *syntax, TdTensor *value, GError **error);
