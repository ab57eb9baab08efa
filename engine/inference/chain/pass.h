/* One block of rows, as the two forms of the sweep both take it. The segment's programs have been run for it. */
#pragma once

#include "inference/chain/message.h"
#include "inference/chain/plan.h"

typedef struct {
  const TdSegment *segment;
  gint64 first;
  size_t count;
  const TdMessage *incoming; /* The forward message into the first row. */
} TdRowBlock;

/* What a backward pass is to do. */
typedef struct {
  const TdMessage *later; /* The backward message into the last row. */
  TdMessage *earlier;     /* Gets the one out of the first row, unless it is NULL. */
  TdAnswer *answers;      /* Get the queries of lanes `lowest` to `highest`, unless this is NULL. */
  size_t lowest;
  size_t highest;
  bool vague;    /* `later` says nothing. */
  bool gradient; /* Add to the adjoints of the segment's registers. */
} TdBackwardJob;
