/* A scope gives names their values, and holds the memory and the budget for lowering expressions. */
#pragma once

#include "language/parser.h"
#include "language/tensor.h"

/* What stands in the brackets for one axis: `first`, or `count` indices from `first` on. */
typedef struct {
  TdTerm first;
  size_t count;
  bool range; /* The axis stays in the result. */
  TdSpan span;
} TdSubscript;

/* Axes past `count` are taken whole. */
typedef struct {
  size_t count;
  TdSubscript axes[TD_MOST_RANK];
  TdSpan span; /* Of the whole reference. */
} TdSubscripts;

/* For names whose values are not simply tensors. Each hook may be NULL. */
typedef struct {
  /* Gives the value of a name that td_scope_define has not, with the subscripts applied. It answers a name that it does
   * not know with td_scope_fail_unknown. */
  bool (*resolve)(void *user, const TdSyntax *name, const TdSubscripts *subscripts, TdTensor *value, GError **error);
  /* Adds the names that `resolve` knows, for suggestions. */
  void (*list_names)(void *user, GPtrArray *names);
  /* Hears of an index that is not a constant and must lie in 1..size. Outside it, the value is NaN. */
  bool (*require_index)(void *user, TdTerm index, size_t size, TdSpan span, GError **error);
} TdScopeHooks;

typedef struct {
  TdTerms *terms;
  const TdScopeHooks *hooks;
  void *user;
  size_t data_cells;  /* The limits on arrays of numbers grow with this. */
  unsigned summaries; /* How many calls of mean, var and their like enclose what is being lowered. */
  unsigned knowns;    /* How many sizes, bounds or constants do. */
  bool pi_is_taken;   /* `resolve` has a name pi of its own. */
  GHashTable *values;
  GHashTable *externs;
  GPtrArray *scratch;
  size_t scratch_bytes;
  size_t kept_bytes;
  double work;
} TdScope;

/* The pool must outlive the scope. Terms do not need the scope. */
TdScope *td_scope_new(TdTerms *terms);
void td_scope_free(TdScope *scope);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TdScope, td_scope_free)

/* A copy of `value` that lasts as long as the pool, with an array called `name` if it has numbers. */
TdTensor td_scope_keep(TdScope *scope, const char *name, const TdTensor *value);

/* Gives a name a copy of `value`, which lasts as long as the pool. The name must outlive the scope. */
const TdTensor *td_scope_define(TdScope *scope, const char *name, const TdTensor *value);
/* The same without a copy, for a value that changes. NULL takes the name away again. */
void td_scope_lend(TdScope *scope, const char *name, const TdTensor *value);
/* What td_scope_define gave a name, or NULL. */
const TdTensor *td_scope_find(const TdScope *scope, const char *name);

/* Reports an unknown name, with a suggestion. Returns false. */
bool td_scope_fail_unknown(const TdScope *scope, const TdSyntax *name, GError **error);

/* Give `tensor` a shape and zeroed elements, until td_scope_release. Past a limit they fail at `span`. */
double *td_scope_new_numbers(TdScope *scope, const TdShape *shape, TdSpan span, TdTensor *tensor, GError **error);
TdTerm *td_scope_new_terms(TdScope *scope, const TdShape *shape, TdSpan span, TdTensor *tensor, GError **error);
/* Frees every tensor that has been lowered so far. */
void td_scope_release(TdScope *scope);

/* Counts work that is about to be done, on numbers and on terms, and fails at `span` past the limits. */
bool td_scope_spend(TdScope *scope, double on_numbers, double on_terms, TdSpan span, GError **error);
