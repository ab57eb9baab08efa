/* The trials in memory, with a log of changes that can be undone. */
#pragma once

#include "study/evaluator.h"

typedef struct {
  TdTrial trial;
  size_t candidate;   /* Or TD_NO_POINT. */
  bool inside;        /* The point lies in the space as it now is. */
  const char *key;    /* Or NULL. */
  const char *runner; /* Of a pending trial that a runner has taken, or NULL. */
  double *point;
  double *outputs;
  double values[]; /* The point, the outputs and the knowns. */
} TdRecord;

typedef struct {
  const TdPlan *plan;
  TdEvaluator *evaluator;
  GPtrArray *records;
  GStringChunk *texts;
  GHashTable *keys;    /* From a key to its record. */
  GHashTable *changes; /* From each record changed since td_ledger_settle to its former bytes, or NULL if it is new. */
  size_t settled_count;
  guint64 version; /* Grows with every change. */
} TdLedger;

TdLedger *td_ledger_new(const TdPlan *plan);
void td_ledger_free(TdLedger *ledger);

static inline size_t td_ledger_count(const TdLedger *ledger) {
  return ledger->records->len;
}

/* Counts from 0, where trials' numbers count from 1. */
static inline TdRecord *td_ledger_at(const TdLedger *ledger, size_t index) {
  return ledger->records->pdata[index];
}

/* A new pending record with no values. Fill it in, then call td_ledger_assess. */
TdRecord *td_ledger_add(TdLedger *ledger);
/* Call this before changing a record, and td_ledger_assess afterwards. */
void td_ledger_touch(TdLedger *ledger, TdRecord *record);
/* Works out all that follows from a record's state, point and outputs. */
void td_ledger_assess(TdLedger *ledger, TdRecord *record);

/* A copy that lasts as long as the ledger. NULL gives NULL. */
const char *td_ledger_text(TdLedger *ledger, const char *text);

/* Keep, or undo, the changes since the last call of either. */
void td_ledger_settle(TdLedger *ledger);
void td_ledger_undo(TdLedger *ledger);

/* The time now, to the millisecond, as trials keep it. */
double td_ledger_now(void);

/* As td_study_assess, for a point whose candidate is known. */
bool td_ledger_evaluate(TdLedger *ledger, const double *point, size_t candidate, const double *outputs, double *knowns,
                        double *objective, bool *feasible, GError **error);
