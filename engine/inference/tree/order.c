#include "inference/tree/order.h"

#include <suitesparse/amd.h>

#define MOST_LINKS 4e8

/* The turn of the conditional that makes a block. */
typedef struct {
  const TdUnrolledPiece *piece;
  const guint32 *variables;
} Maker;

static void number_blocks(const TdUnrolled *unrolled, TdOrder *order, GArray *makers) {
  for (const TdUnrolledPiece *each = unrolled->pieces; each < unrolled->pieces + unrolled->piece_count; each++)
    for (size_t turn = 0; each->piece->outputs && turn < each->turns; turn++) {
      Maker maker = {each, each->variables + turn * each->element_count};
      for (size_t output = 0; output < each->piece->count; output++) {
        order->blocks[maker.variables[output]] = makers->len;
        order->positions[maker.variables[output]] = output;
      }
      g_array_append_val(makers, maker);
    }
  order->block_count = makers->len;
}

/* A block's depth is 1 more than the greatest among those it is made from. 0 is not yet known. */
static void find_depth(const TdOrder *order, const Maker *makers, guint32 start, guint32 *depths, GArray *pending) {
  g_array_append_val(pending, start);
  while (pending->len > 0) {
    guint waiting = pending->len;
    guint32 block = g_array_index(pending, guint32, waiting - 1);
    const Maker *maker = &makers[block];
    guint32 deepest = 0;
    for (size_t element = maker->piece->piece->count; !depths[block] && element < maker->piece->element_count;
         element++) {
      guint32 parent = order->blocks[maker->variables[element]];
      deepest = MAX(deepest, depths[parent]);
      if (!depths[parent])
        g_array_append_val(pending, parent);
    }
    if (pending->len == waiting) {
      depths[block] = depths[block] ? depths[block] : deepest + 1;
      g_array_set_size(pending, waiting - 1);
    }
  }
}

static int compare_depths(const void *left, const void *right, void *depths) {
  guint32 first = ((guint32 *)depths)[*(const int *)left];
  guint32 second = ((guint32 *)depths)[*(const int *)right];
  return (first < second) - (first > second);
}

/* The deepest first; the sort is stable, so blocks of one depth keep their fill-reducing order. */
static void direct(const TdOrder *order, const Maker *makers, int *sequence) {
  g_autofree guint32 *depths = g_new0(guint32, order->block_count + 1);
  g_autoptr(GArray) pending = g_array_new(false, false, sizeof(guint32));
  for (guint32 block = 0; block < order->block_count; block++)
    find_depth(order, makers, block, depths, pending);
  g_autoptr(GArray) sorted =
      g_array_append_vals(g_array_sized_new(false, false, sizeof(int), 1), sequence, order->block_count);
  g_array_sort_with_data(sorted, compare_depths, depths);
  memcpy(sequence, sorted->data, order->block_count * sizeof(int));
}

/* The pairs of blocks that share a turn, by columns. Without `rows` it only counts. */
typedef struct {
  const TdOrder *order;
  int *ends;
  int *rows;
  guint32 *members;
  guint8 *seen;
  double count;
} Links;

/* Lists a turn's blocks once each, those that change from turn to turn first, and returns how many those are. */
static size_t list_members(Links *links, const TdUnrolledPiece *piece, size_t turn, size_t *count) {
  size_t changing = 0;
  *count = 0;
  for (int fixed = 0; fixed < 2; fixed++) {
    changing = *count;
    for (size_t element = 0; element < piece->element_count; element++) {
      guint32 block = links->order->blocks[piece->variables[turn * piece->element_count + element]];
      if (piece->fixed[element] == fixed && !links->seen[block]) {
        links->seen[block] = true;
        links->members[(*count)++] = block;
      }
    }
  }
  for (size_t member = 0; member < *count; member++)
    links->seen[links->members[member]] = false;
  return changing;
}

static void add_links(Links *links, const TdUnrolled *unrolled) {
  for (const TdUnrolledPiece *each = unrolled->pieces; each < unrolled->pieces + unrolled->piece_count; each++)
    for (size_t turn = 0; turn < each->turns && links->count <= MOST_LINKS; turn++) {
      size_t count;
      size_t changing = list_members(links, each, turn, &count);
      for (size_t first = 0; first < (turn == 0 ? count : changing); first++) {
        int *end = &links->ends[links->members[first] + 1];
        if (links->rows)
          memcpy(links->rows + *end, links->members + first + 1, (count - first - 1) * sizeof(int));
        *end += (int)(count - first - 1);
        links->count += (double)(count - first - 1);
      }
    }
}

static bool order_blocks(const TdUnrolled *unrolled, const TdOrder *order, int *sequence, GError **error) {
  size_t count = order->block_count;
  g_autofree int *starts = g_new0(int, count + 2);
  g_autofree guint32 *members = g_new(guint32, count);
  g_autofree guint8 *seen = g_new0(guint8, count);
  Links links = {order, starts + 1, NULL, members, seen, 0};
  add_links(&links, unrolled);
  g_autofree int *rows = links.count <= MOST_LINKS ? g_try_new(int, (size_t)links.count + 1) : NULL;
  if (rows) {
    for (size_t block = 0; block < count; block++)
      starts[block + 2] += starts[block + 1];
    add_links(&(Links){order, starts, rows, members, seen, 0}, unrolled);
  }
  return (rows && amd_order((int)count, starts, rows, sequence, NULL, NULL) >= AMD_OK) ||
         td_fail(error, TD_ERROR_FAILED,
                 "the model is too large: it ties %g pairs of variables or more, past the limit of %g or the memory "
                 "there is",
                 links.count, MOST_LINKS);
}

bool td_order_find(const TdUnrolled *unrolled, bool directed, TdOrder *order, GError **error) {
  order->blocks =
      memset(g_new(guint32, unrolled->variable_count + 1), 0xff, unrolled->variable_count * sizeof(guint32));
  order->positions = g_new0(guint32, unrolled->variable_count + 1);
  g_autoptr(GArray) makers = g_array_new(false, false, sizeof(Maker));
  number_blocks(unrolled, order, makers);
  g_autofree int *sequence = g_new0(int, order->block_count + 1);
  if (order->block_count > 0 && !order_blocks(unrolled, order, sequence, error))
    return false;
  if (directed)
    direct(order, (Maker *)makers->data, sequence);
  g_autofree guint32 *ranks = g_new0(guint32, order->block_count + 1);
  order->starts = g_new0(guint32, order->block_count + 1);
  for (size_t rank = 0; rank < order->block_count; rank++) {
    ranks[sequence[rank]] = rank;
    order->starts[rank + 1] = order->starts[rank] + g_array_index(makers, Maker, sequence[rank]).piece->piece->count;
  }
  order->scalars = g_new(guint32, order->starts[order->block_count] + 1);
  for (size_t scalar = 0; scalar < unrolled->variable_count; scalar++)
    if (order->blocks[scalar] != G_MAXUINT32) {
      order->blocks[scalar] = ranks[order->blocks[scalar]];
      order->positions[scalar] += order->starts[order->blocks[scalar]];
      order->scalars[order->positions[scalar]] = scalar;
    }
  return true;
}

void td_order_clear(TdOrder *order) {
  g_free(order->blocks);
  g_free(order->starts);
  g_free(order->positions);
  g_free(order->scalars);
}
