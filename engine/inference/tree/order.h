/* A fill-reducing order of elimination, by approximate minimum degree. */
#pragma once

#include "inference/tree/unrolled.h"

/* A block is the outputs of one turn of a conditional, which stay together and in their own order. */
typedef struct {
  size_t block_count;
  guint32 *blocks; /* The block of each scalar, by its place in the order. */
  guint32 *starts; /* The position of each block's first scalar, and then the count of all. */
  guint32 *positions;
  guint32 *scalars;
} TdOrder;

/* With `directed`, every block goes before those it is made from, whatever the fill. */
bool td_order_find(const TdUnrolled *unrolled, bool directed, TdOrder *order, GError **error);
void td_order_clear(TdOrder *order);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TdOrder, td_order_clear)
