#include "inference/tree/clusters.h"

#include "inference/tree/order.h"

#define MOST_STORAGE ((size_t)1500000000)

typedef struct {
  const TdUnrolled *unrolled;
  const TdOrder *order;
  TdJunctionTree *tree;
  size_t *turn_starts; /* For each block. */
  guint32 *waiting;    /* For each block, the first clique that sends its message there. */
  guint32 *marks;      /* For each block, the last one whose separator it is in, plus 1. */
  GArray *separator;   /* The blocks of the clique being built, past its front, in order. */
  double most_work;
} Builder;

/* A turn belongs to the first of its blocks to be eliminated. */
static size_t owner(const Builder *builder, const TdUnrolledPiece *piece, size_t turn) {
  size_t first = builder->order->block_count;
  for (size_t element = 0; element < piece->element_count; element++)
    first = MIN(first, builder->order->blocks[piece->variables[turn * piece->element_count + element]]);
  return first;
}

static void assign_turns(Builder *builder) {
  const TdUnrolled *unrolled = builder->unrolled;
  size_t *starts = builder->turn_starts;
  for (size_t piece = 0; piece < unrolled->piece_count; piece++)
    for (size_t turn = 0; turn < unrolled->pieces[piece].turns; turn++)
      starts[owner(builder, &unrolled->pieces[piece], turn) + 2]++;
  for (size_t block = 0; block <= builder->order->block_count; block++)
    starts[block + 2] += starts[block + 1];
  builder->tree->turns = g_new(TdTurn, starts[builder->order->block_count + 2] + 1);
  for (size_t piece = 0; piece < unrolled->piece_count; piece++)
    for (size_t turn = 0; turn < unrolled->pieces[piece].turns; turn++)
      builder->tree->turns[starts[owner(builder, &unrolled->pieces[piece], turn) + 1]++] = (TdTurn){piece, turn};
}

static void note(Builder *builder, guint32 block, guint32 member, GArray *added) {
  if (member != block && builder->marks[member] != block + 1) {
    builder->marks[member] = block + 1;
    g_array_append_val(added, member);
  }
}

/* Finds the blocks that are tied to `block` when it is eliminated, other than those already marked. */
static void find_neighbours(Builder *builder, guint32 block, GArray *added) {
  const TdJunctionTree *tree = builder->tree;
  const TdOrder *order = builder->order;
  for (guint32 child = builder->waiting[block]; child != TD_NONE; child = td_clique(tree, child)->next_sibling)
    for (size_t column = td_clique(tree, child)->front; column < td_clique(tree, child)->width; column++)
      note(builder, block, order->blocks[order->scalars[td_clique_position(tree, td_clique(tree, child), column)]],
           added);
  for (size_t index = builder->turn_starts[block]; index < builder->turn_starts[block + 1]; index++) {
    const TdUnrolledPiece *piece = &builder->unrolled->pieces[tree->turns[index].piece];
    const guint32 *variables = piece->variables + tree->turns[index].turn * piece->element_count;
    for (size_t element = 0; element < piece->element_count; element++)
      note(builder, block, order->blocks[variables[element]], added);
  }
}

static bool fail_too_wide(const Builder *builder, const TdClique *clique, GError **error) {
  g_autoptr(GPtrArray) names = g_ptr_array_new();
  g_autoptr(GString) list = g_string_new("");
  for (size_t column = 0; column < clique->width; column++) {
    const char *name =
        td_unrolled_name(builder->unrolled, builder->order->scalars[td_clique_position(builder->tree, clique, column)]);
    if (!g_ptr_array_find(names, name, NULL)) {
      g_string_append_printf(list, "%s'%s'", names->len ? ", " : "", name);
      g_ptr_array_add(names, (char *)name);
    }
  }
  TdSpan span = builder->unrolled->pieces[builder->tree->turns[clique->turn_start].piece].piece->origin.span;
  return td_fail_at(error, span,
                    "the model is too densely connected for exact inference: %u elements of %s fall in one cluster\n"
                    "The limits are %d in a cluster, and %g multiplications and %zu numbers in all. Tie fewer of "
                    "these together, or use fewer.",
                    clique->width, list->str, TD_WIDEST_CLUSTER, TD_MOST_WORK, MOST_STORAGE);
}

/* Completes the last clique, and sends it to wait for the first block of its separator. */
static bool close_clique(Builder *builder, GError **error) {
  TdJunctionTree *tree = builder->tree;
  TdClique *clique = td_clique(tree, tree->cliques->len - 1);
  const guint32 *blocks = (guint32 *)builder->separator->data;
  clique->separator_start = tree->separators->len;
  for (guint index = 0; index < builder->separator->len; index++)
    for (guint32 position = builder->order->starts[blocks[index]]; position < builder->order->starts[blocks[index] + 1];
         position++)
      g_array_append_val(tree->separators, position);
  clique->width = clique->front + tree->separators->len - clique->separator_start;
  if (builder->separator->len > 0) {
    clique->next_sibling = builder->waiting[blocks[0]];
    builder->waiting[blocks[0]] = tree->cliques->len - 1;
  }
  clique->storage = tree->storage;
  tree->storage = td_clique_row_start(clique, clique->width);
  tree->widest = MAX(tree->widest, clique->width);
  tree->work += (double)clique->width * clique->width * (clique->width + clique->turn_end - clique->turn_start);
  return (clique->width <= TD_WIDEST_CLUSTER && tree->work <= builder->most_work && tree->storage <= MOST_STORAGE) ||
         fail_too_wide(builder, clique, error);
}

static void open_clique(Builder *builder, size_t block) {
  TdClique clique = {.front_start = builder->order->starts[block],
                     .parent = TD_NONE,
                     .first_child = TD_NONE,
                     .next_sibling = TD_NONE,
                     .turn_start = builder->turn_starts[block],
                     .turn_end = builder->turn_starts[block + 1]};
  g_array_append_val(builder->tree->cliques, clique);
}

static void join_front(Builder *builder, guint32 block) {
  TdJunctionTree *tree = builder->tree;
  TdClique *clique = td_clique(tree, tree->cliques->len - 1);
  clique->front = builder->order->starts[block + 1] - clique->front_start;
  clique->turn_end = builder->turn_starts[block + 1];
  for (guint32 child = builder->waiting[block], next; child != TD_NONE; child = next) {
    next = td_clique(tree, child)->next_sibling;
    td_clique(tree, child)->parent = tree->cliques->len - 1;
    td_clique(tree, child)->next_sibling = clique->first_child;
    clique->first_child = child;
  }
}

static int compare_blocks(const void *left, const void *right) {
  return (*(const guint32 *)left > *(const guint32 *)right) - (*(const guint32 *)left < *(const guint32 *)right);
}

/* A block joins the open clique if it is next in its separator and brings no new neighbours. */
static bool eliminate(Builder *builder, guint32 block, GArray *added, GError **error) {
  GArray *separator = builder->separator;
  bool follows = separator->len > 0 && g_array_index(separator, guint32, 0) == block;
  for (guint index = 1; follows && index < separator->len; index++)
    builder->marks[g_array_index(separator, guint32, index)] = block + 1;
  find_neighbours(builder, block, g_array_set_size(added, 0));
  bool joins = follows && added->len == 0;
  if (!joins && block > 0 && !close_clique(builder, error))
    return false;
  g_array_remove_range(separator, 0, follows ? 1 : separator->len);
  if (!joins) {
    open_clique(builder, block);
    g_array_append_vals(separator, added->data, added->len);
    if (separator->len > 1)
      qsort(separator->data, separator->len, sizeof(guint32), compare_blocks);
  }
  join_front(builder, block);
  return true;
}

static bool build(const TdUnrolled *unrolled, const TdOrder *order, TdJunctionTree *tree, double most_work,
                  GError **error) {
  size_t count = order->block_count;
  g_autofree size_t *turn_starts = g_new0(size_t, count + 3);
  g_autofree guint32 *waiting = memset(g_new(guint32, count + 1), 0xff, count * sizeof(guint32));
  g_autofree guint32 *marks = g_new0(guint32, count + 1);
  g_autoptr(GArray) separator = g_array_sized_new(false, false, sizeof(guint32), 1);
  g_autoptr(GArray) added = g_array_new(false, false, sizeof(guint32));
  Builder builder = {unrolled, order, tree, turn_starts, waiting, marks, separator, most_work};
  assign_turns(&builder);
  for (guint32 block = 0; block < count; block++)
    if (!eliminate(&builder, block, added, error))
      return false;
  if (count > 0 && !close_clique(&builder, error))
    return false;
  open_clique(&builder, count);
  return close_clique(&builder, error);
}

TdJunctionTree *td_junction_tree_new(const TdUnrolled *unrolled, bool directed, double most_work, GError **error) {
  g_auto(TdOrder) order = {0};
  TdJunctionTree *tree = g_new0(TdJunctionTree, 1);
  tree->cliques = g_array_new(false, false, sizeof(TdClique));
  tree->separators = g_array_new(false, false, sizeof(guint32));
  if (!td_order_find(unrolled, directed, &order, error) || !build(unrolled, &order, tree, most_work, error)) {
    td_junction_tree_free(tree);
    return NULL;
  }
  tree->position_count = order.starts[order.block_count];
  tree->positions = g_steal_pointer(&order.positions);
  tree->scalars = g_steal_pointer(&order.scalars);
  return tree;
}

void td_junction_tree_free(TdJunctionTree *tree) {
  if (!tree)
    return;
  g_array_unref(tree->cliques);
  g_array_unref(tree->separators);
  g_free(tree->turns);
  g_free(tree->positions);
  g_free(tree->scalars);
  g_free(tree);
}
