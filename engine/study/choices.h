/* Points that may be proposed: they meet the requirements on inputs, and no trial has them. */
#pragma once

#include "study/forecast.h"
#include "study/ledger.h"

#include <tidings/numerics/random.h>

typedef struct {
  const TdPlan *plan;
  TdEvaluator *limits; /* The requirements on inputs; NULL if there are none. */
  TdPointSet *taken;
  bool *taken_candidates;
  GArray *points;
  GArray *candidates; /* size_t; only from a pool. */
} TdChoices;

/* An empty list. */
TdChoices *td_choices_new(const TdLedger *ledger);
void td_choices_free(TdChoices *choices);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TdChoices, td_choices_free)

static inline double *td_choices_point(const TdChoices *choices, size_t index) {
  return (double *)choices->points->data + index * choices->plan->space.input_count;
}

static inline const size_t *td_choices_candidates(const TdChoices *choices, size_t first) {
  return choices->plan->candidates ? (size_t *)choices->candidates->data + first : NULL;
}

/* How many points the space has, requirements aside. */
double td_plan_size(const TdPlan *plan);

bool td_choices_allow(TdChoices *choices, const double *point);

/* Each of these adds to the list those of its points that are allowed. */

/* Goes through a pool or a finite space in order, until the list has `most`. */
void td_choices_list(TdChoices *choices, size_t most);
/* Random points of a region. Those that break a requirement are walked until they meet it. */
void td_choices_scatter(TdChoices *choices, const TdRegion *region, size_t count, TdRandom *random);
/* Random points of a region near `centre`, at distances on every scale from the whole region down. */
void td_choices_surround(TdChoices *choices, const TdRegion *region, const double *centre, size_t count,
                         TdRandom *random);

/* Cuts the list to a random `most`. */
void td_choices_thin(TdChoices *choices, size_t most, TdRandom *random);
