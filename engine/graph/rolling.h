/* Which loops can stay rolled. It follows from the text alone. */
#pragma once

#include "graph/model.h"

typedef struct {
  bool over_rows;       /* Its bounds name the number of rows. */
  const char *obstacle; /* Why it cannot stay rolled, or NULL. */
  TdSpan obstacle_span;
  bool gives_way; /* A loop over the rows inside it is to stay rolled instead. */
} TdRolling;

TdRolling td_loop_rolling(const TdModel *model, const TdStatement *loop);
