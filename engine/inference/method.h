/* A method answers for one graph. The exact Gaussian solvers are methods, and approximations wrap them. */
#pragma once

#include "graph/graph.h"
#include "inference/rows.h"

/* Where the posterior of one variable goes. Its element at place p is stored at p - origin, so that the arrays can
 * hold one row, or the rows that are not folded. */
typedef struct {
  double *means;
  double *deviations;
  double *covariances; /* For each element, those with the elements along its last index. */
  double *probabilities;
  gint64 origin;
} TdAnswer;

/* What to answer for, besides a row counted from 1. */
enum {
  TD_STATIC_ONLY = 0,   /* The variables that are not `by_row`. */
  TD_EVERYTHING = -1,   /* All of them, at every row that is not folded. */
  TD_WHAT_CHANGED = -2, /* The same, into arrays that hold this method's last such answer. */
};

typedef enum { TD_EDIT_INSERTED, TD_EDIT_REPLACED, TD_EDIT_REMOVED } TdEdit;

typedef struct TdMethod TdMethod;

typedef struct {
  void (*free)(TdMethod *method);
  void (*explain)(TdMethod *method, GString *text);
  /* Optional. Adds at most `most` TdCluster. */
  void (*list_clusters)(TdMethod *method, GPtrArray *clusters, size_t most);
  /* Optional: the number of categories of a shown variable. */
  size_t (*categories)(TdMethod *method, size_t shown);

  /* The parameters, or any numbers that terms load, have changed. */
  void (*invalidate)(TdMethod *method);
  bool (*evidence)(TdMethod *method, double *log_evidence, GError **error);
  /* `answers` has one entry for each shown variable. Those with no means are skipped, and observed cells need not
   * be written. */
  bool (*answer)(TdMethod *method, TdAnswer *answers, gint64 row, GError **error);
  /* Adds to `gradient`, which has one entry for each input. */
  bool (*gradient)(TdMethod *method, double *gradient, GError **error);

  /* Optional: leaves out the rows after `row`, until it is TD_ENDLESS again. Moving on by one row costs one step. In
   * between, a batch too can be told that its last row is replaced, and can answer for that row. Returns whether
   * the method has such a row. */
  bool (*limit)(TdMethod *method, gint64 row);

  /* The rest is for live graphs. `edited` comes after the rows have changed; `editing`, which is optional, before. */
  void (*editing)(TdMethod *method, TdEdit edit, gint64 row);
  void (*edited)(TdMethod *method, TdEdit edit, gint64 row);
  /* Optional: one of the graph's factors as the method runs it, with no outputs if it leaves it out. */
  TdFactor (*factor)(TdMethod *method, size_t number);
  /* Folds rows up to `row` at most, and sets it to the last row that is folded. */
  bool (*fold)(TdMethod *method, gint64 *row, GError **error);
  /* The folded message as plain numbers. `restore` comes after the rows are back, and fails on other numbers. */
  void (*save)(TdMethod *method, GArray *numbers);
  bool (*restore)(TdMethod *method, gint64 folded, const double *numbers, size_t count);
} TdMethodClass;

struct TdMethod {
  const TdMethodClass *class;
  TdStatus status;
  size_t reach; /* How many rows back a row's factors read. */
  bool blank_rows_are_free;
};

/* Chooses the method for a graph. Both arguments must outlive it. */
TdMethod *td_method_new(TdGraph *graph, TdRows *rows, GError **error);

static inline void td_method_free(TdMethod *method) {
  if (method)
    method->class->free(method);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TdMethod, td_method_free)

/* Adds a cluster to a list, and takes `title` and `variables`. */
void td_cluster_add(GPtrArray *clusters, char *title, gssize parent, GStrv variables);
