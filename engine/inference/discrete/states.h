/* Discrete variables along the rows, stacked into one state for each row.
 *
 * The state's digits are the row's own variables, those of earlier rows that later ones still read, and the static
 * ones. So every potential reads one state, or one and the state before it. */
#pragma once

#include "inference/discrete/system.h"

/* A potential's place in the chain. Its assignment is before[previous state] + after[state]. */
typedef struct {
  TdPotential *potential;
  bool by_row;     /* Otherwise it reads only static digits, and stands before the first row. */
  TdOrigin origin; /* With the last row that it reads. */
  gint64 shift;    /* row - index */
  size_t *before;  /* NULL if it reads one state. */
  size_t *after;
} TdLink;

typedef struct {
  size_t size;
  size_t link_count;
  TdLink *links;
  gint64 rows;   /* Of a batch. */
  size_t reach;  /* How many rows back a potential reads. */
  size_t kept;   /* The number of joint values of the static digits, which run fastest. */
  bool *follows; /* [previous * size + state]: do the digits that they share agree? */
} TdStates;

/* NULL unless the system is a chain with few enough states. */
TdStates *td_states_new(const TdDiscrete *system);
void td_states_free(TdStates *states);
