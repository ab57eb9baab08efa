/* The beliefs about a variable of an exponential family: one for each output of the factors that define it. */
#pragma once

#include "inference/mixed/mixed.h"

struct TdBeliefs {
  const TdFamily *family;
  const TdVariable *variable;
  TdShape shape; /* Of one belief's value: the variable's last axes. */
  TdSupport support;
  size_t leading; /* The other axes. */
  size_t size;    /* Its statistics. */
  size_t stride;  /* The numbers in one belief. */
  bool attached;
  TdArray *array; /* A row for each first index. */
};

/* A belief's numbers: `size` TdSum of its messages; then these parts of `size` each; then these single ones. */
enum { TD_BELIEF_NATURAL = 2, TD_BELIEF_EXPECTED, TD_BELIEF_PARTS };
enum { TD_BELIEF_PARTITION, TD_BELIEF_STALE, TD_BELIEF_SINGLES };

static inline double *td_belief_part(const TdBeliefs *beliefs, double *belief, size_t part) {
  return belief + part * beliefs->size;
}

/* Adds `sign` times a message. */
static inline void td_belief_receive(const TdBeliefs *beliefs, double *belief, double sign, const double *message) {
  for (size_t statistic = 0; statistic < beliefs->size; statistic++)
    if (message[statistic] != 0)
      td_sum_add((TdSum *)belief + statistic, sign * message[statistic]);
  td_belief_part(beliefs, belief, TD_BELIEF_PARTS)[TD_BELIEF_STALE] = 1;
}

/* A known multiple of one belief's value, at each index of a plate. */
typedef struct {
  TdBeliefs *beliefs;
  TdTerm row;
  TdTerm column;
  TdTerm scale;
} TdReference;

TdBeliefs *td_beliefs_new(TdMixed *mixed, const TdFactor *factor, const TdFamily *family);

/* False unless the terms are that. */
bool td_reference_find(TdMixed *mixed, size_t count, const TdTerm *terms, TdReference *reference);

/* The belief that an element lies in, and its place there. False if that place is not constant. */
bool td_reference_of_element(TdMixed *mixed, TdTerm element, TdReference *reference, size_t *place);

/* Loads of a part of the belief. They last as long as the pool. */
const TdTerm *td_reference_loads(TdTerms *terms, const TdReference *reference, size_t part);
/* The same for the multiple. */
const TdTerm *td_reference_scaled(TdTerms *terms, const TdReference *reference, size_t part);
/* The means and then the variances of the elements. */
const TdTerm *td_reference_moments(TdTerms *terms, const TdReference *reference);

/* Drops every message, and keeps the expectations until the next update. */
void td_beliefs_clear(TdBeliefs *beliefs);

/* Brings the beliefs that have new messages up to date: the static ones, and those at rows in the range.
 * Raises `change` to the greatest move, in standard deviations. */
bool td_beliefs_update(TdMixed *mixed, TdBeliefs *beliefs, TdRange range, double *change, GError **error);

/* Moves one belief to other natural parameters, apart from its messages. False, with nothing changed, if it would be
 * improper. `work` has room for the statistics. */
bool td_belief_move(TdMixed *mixed, const TdBeliefs *beliefs, double *belief, const double *natural, double *work,
                    double *change);

/* Takes an attached row's beliefs out of the evidence, once their messages are withdrawn. */
void td_beliefs_forget(TdMixed *mixed, TdBeliefs *beliefs, gint64 row);
