/* The elimination plan of a discrete system that is written out: one bucket for each variable, in order. */
#pragma once

#include "inference/discrete/system.h"

#define TD_NO_BUCKET G_MAXUINT32

/* One index of a potential. */
typedef struct {
  guint32 potential;
  guint32 turn;
} TdInstance;

typedef struct {
  size_t turns;
  guint32 *members; /* [turn][member of the domain]: its bucket. */
} TdWrittenOut;

/* A bucket's table is over its separator and then its own variable, which runs fastest. */
typedef struct {
  guint32 size;
  guint32 separator_count;
  size_t separator; /* Where it starts in `separators`. The first of it is the parent. */
  size_t message;   /* Where the table over the separator starts. */
  size_t message_size;
  size_t instances; /* Where they start; they end at the next bucket's. */
  guint32 first_child;
  guint32 next_sibling;
} TdBucket;

typedef struct {
  size_t count;
  TdBucket *buckets;
  TdWrittenOut *potentials;
  size_t potential_count;
  TdInstance *instances;
  GArray *separators; /* guint32 */
  size_t message_room;
  size_t widest; /* The greatest table. */
} TdBuckets;

TdBuckets *td_buckets_new(const TdDiscrete *system, GError **error);
void td_buckets_free(TdBuckets *plan);

static inline const guint32 *td_bucket_separator(const TdBuckets *plan, const TdBucket *bucket) {
  return (const guint32 *)plan->separators->data + bucket->separator;
}
