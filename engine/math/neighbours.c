/* A balanced k-d tree from which points can be taken out. Node n has the children 2n and 2n + 1, and the root is 1.
 * Each node knows the box around its remaining points and the earliest of them, which together bound any search. */
#include <tidings/numerics/neighbours.h>

#include <glib.h>
#include <math.h>

#define LEAF_POINTS 16
#define NO_POINT SIZE_MAX

typedef struct {
  size_t first, end; /* Its slots. */
  size_t remaining;  /* These come first. */
} Leaf;

struct TdNeighbours {
  size_t count, dimensions;
  size_t leaf_count; /* A power of two, which is also the first leaf's node. */
  double *points;    /* [slot][dimension] */
  size_t *indices;   /* [slot]: the point's place as given. */
  Leaf *leaves;
  double *boxes;    /* [node][low, high][dimension] */
  size_t *earliest; /* [node], NO_POINT if none remains. */
};

/* Ordered by distance, then by index. */
typedef struct {
  double square;
  size_t index;
} Rank;

typedef struct {
  Rank rank;
  size_t slot, node;
  Rank floor; /* Only points after this count. */
} Found;

static bool precedes(Rank one, Rank other) {
  return one.square < other.square || (one.square == other.square && one.index < other.index);
}

static double *point_at(const TdNeighbours *tree, size_t slot) {
  return tree->points + slot * tree->dimensions;
}

static double *box_of(const TdNeighbours *tree, size_t node) {
  return tree->boxes + 2 * node * tree->dimensions;
}

static void swap_slots(TdNeighbours *tree, size_t one, size_t other) {
  double *left = point_at(tree, one), *right = point_at(tree, other);
  for (size_t axis = 0; axis < tree->dimensions; axis++) {
    double kept = left[axis];
    left[axis] = right[axis];
    right[axis] = kept;
  }
  size_t kept = tree->indices[one];
  tree->indices[one] = tree->indices[other];
  tree->indices[other] = kept;
}

static void enclose_slots(TdNeighbours *tree, size_t node, size_t first, size_t end) {
  double *box = box_of(tree, node);
  for (size_t axis = 0; axis < tree->dimensions; axis++) {
    double low = INFINITY, high = -INFINITY;
    for (size_t slot = first; slot < end; slot++) {
      low = MIN(low, point_at(tree, slot)[axis]);
      high = MAX(high, point_at(tree, slot)[axis]);
    }
    box[axis] = low;
    box[tree->dimensions + axis] = high;
  }
  size_t earliest = NO_POINT;
  for (size_t slot = first; slot < end; slot++)
    earliest = MIN(earliest, tree->indices[slot]);
  tree->earliest[node] = earliest;
}

/* Brings a node in line with its points or its children. Returns whether that changed it. */
static bool refit(TdNeighbours *tree, size_t node) {
  if (node >= tree->leaf_count) {
    const Leaf *leaf = &tree->leaves[node - tree->leaf_count];
    enclose_slots(tree, node, leaf->first, leaf->first + leaf->remaining);
    return true;
  }
  size_t earliest = MIN(tree->earliest[2 * node], tree->earliest[2 * node + 1]);
  bool changed = earliest != tree->earliest[node];
  tree->earliest[node] = earliest;
  double *box = box_of(tree, node);
  const double *left = box_of(tree, 2 * node), *right = box_of(tree, 2 * node + 1);
  for (size_t axis = 0, top = tree->dimensions; axis < tree->dimensions; axis++, top++) {
    double low = MIN(left[axis], right[axis]), high = MAX(left[top], right[top]);
    changed |= (low != box[axis]) | (high != box[top]);
    box[axis] = low;
    box[top] = high;
  }
  return changed;
}

/* Hoare's selection: no slot before `middle` is above it on `axis`, and none after it is below. */
static void select_middle(TdNeighbours *tree, size_t axis, gssize low, gssize middle, gssize high) {
  while (low < high) {
    double one = point_at(tree, low + (high - low) / 4)[axis], other = point_at(tree, high - (high - low) / 4)[axis];
    double pivot = CLAMP(point_at(tree, middle)[axis], MIN(one, other), MAX(one, other));
    gssize left = low, right = high;
    while (left <= right) {
      while (point_at(tree, left)[axis] < pivot)
        left++;
      while (point_at(tree, right)[axis] > pivot)
        right--;
      if (left <= right)
        swap_slots(tree, left++, right--);
    }
    if (right < middle)
      low = left;
    if (middle < left)
      high = right;
  }
}

static void build(TdNeighbours *tree, size_t node, size_t first, size_t end) {
  enclose_slots(tree, node, first, end);
  if (node >= tree->leaf_count) {
    tree->leaves[node - tree->leaf_count] = (Leaf){first, end, end - first};
    return;
  }
  const double *low = box_of(tree, node), *high = low + tree->dimensions;
  size_t widest = 0;
  for (size_t axis = 1; axis < tree->dimensions; axis++)
    if (high[axis] - low[axis] > high[widest] - low[widest])
      widest = axis;
  size_t middle = first + (end - first) / 2;
  select_middle(tree, widest, (gssize)first, (gssize)middle, (gssize)end - 1);
  build(tree, 2 * node, first, middle);
  build(tree, 2 * node + 1, middle, end);
}

TdNeighbours *td_neighbours_new(size_t count, size_t dimensions, const double *points) {
  g_return_val_if_fail(count > 0 && dimensions > 0, NULL);
  TdNeighbours *tree = g_new(TdNeighbours, 1);
  size_t leaves = 1;
  while (leaves * LEAF_POINTS < count)
    leaves *= 2;
  *tree = (TdNeighbours){.count = count,
                         .dimensions = dimensions,
                         .leaf_count = leaves,
                         .points = g_memdup2(points, count * dimensions * sizeof *points),
                         .indices = g_new(size_t, count),
                         .leaves = g_new(Leaf, leaves),
                         .boxes = g_new(double, 4 * leaves * dimensions),
                         .earliest = g_new(size_t, 2 * leaves)};
  for (size_t slot = 0; slot < count; slot++)
    tree->indices[slot] = slot;
  build(tree, 1, 0, count);
  return tree;
}

void td_neighbours_free(TdNeighbours *neighbours) {
  if (!neighbours)
    return;
  g_free(neighbours->points);
  g_free(neighbours->indices);
  g_free(neighbours->leaves);
  g_free(neighbours->boxes);
  g_free(neighbours->earliest);
  g_free(neighbours);
}

/* No remaining point of the node precedes this. An empty box is infinitely far. */
static inline Rank bound(const TdNeighbours *tree, size_t node, const double *point) {
  const double *low = box_of(tree, node), *high = low + tree->dimensions;
  double square = 0;
  for (size_t axis = 0; axis < tree->dimensions; axis++) {
    double below_top = MIN(point[axis], high[axis]);
    double gap = MAX(below_top, low[axis]) - point[axis];
    square += gap * gap;
  }
  return (Rank){square, tree->earliest[node]};
}

static void search_leaf(const TdNeighbours *tree, size_t node, const double *point, Found *best) {
  const Leaf *leaf = &tree->leaves[node - tree->leaf_count];
  for (size_t slot = leaf->first; slot < leaf->first + leaf->remaining; slot++) {
    const double *other = point_at(tree, slot);
    Rank rank = {0, tree->indices[slot]};
    for (size_t axis = 0; axis < tree->dimensions; axis++)
      rank.square += (other[axis] - point[axis]) * (other[axis] - point[axis]);
    if (precedes(rank, best->rank) && precedes(best->floor, rank))
      *best = (Found){rank, slot, node, best->floor};
  }
}

static void search(const TdNeighbours *tree, size_t node, const double *point, Found *best) {
  if (node >= tree->leaf_count) {
    search_leaf(tree, node, point, best);
    return;
  }
  Rank bounds[] = {bound(tree, 2 * node, point), bound(tree, 2 * node + 1, point)};
  size_t nearer = precedes(bounds[1], bounds[0]);
  if (precedes(bounds[nearer], best->rank))
    search(tree, 2 * node + nearer, point, best);
  if (precedes(bounds[!nearer], best->rank))
    search(tree, 2 * node + !nearer, point, best);
}

static const Found nothing = {.rank = {INFINITY, NO_POINT}, .floor = {-1, 0}};

static Found find_after(const TdNeighbours *tree, const double *point, Rank floor) {
  Found best = nothing;
  best.floor = floor;
  search(tree, 1, point, &best);
  return best;
}

size_t td_neighbours_nearest(const TdNeighbours *neighbours, const double *point, size_t most, size_t *indices,
                             double *distances) {
  Rank last = nothing.floor;
  for (size_t count = 0; count < most; count++) {
    last = find_after(neighbours, point, last).rank;
    if (last.index == NO_POINT)
      return count;
    indices[count] = last.index;
    distances[count] = sqrt(last.square);
  }
  return most;
}

/* Starting in the point's own leaf gives a close bound at once, and the rest is the siblings of its ancestors. */
static Found find_from_leaf(const TdNeighbours *tree, size_t node, const double *point) {
  Found best = nothing;
  search_leaf(tree, node, point, &best);
  for (; node > 1; node /= 2)
    if (precedes(bound(tree, node ^ 1, point), best.rank))
      search(tree, node ^ 1, point, &best);
  return best;
}

/* Returns the slot that the point has moved to. */
static size_t take_out(TdNeighbours *tree, Found found) {
  Leaf *leaf = &tree->leaves[found.node - tree->leaf_count];
  size_t last = leaf->first + --leaf->remaining;
  swap_slots(tree, found.slot, last);
  for (size_t node = found.node; node && refit(tree, node);)
    node /= 2;
  return last;
}

static void put_all_back(TdNeighbours *tree) {
  for (Leaf *leaf = tree->leaves; leaf < tree->leaves + tree->leaf_count; leaf++)
    leaf->remaining = leaf->end - leaf->first;
  for (size_t node = 2 * tree->leaf_count - 1; node; node--)
    refit(tree, node);
}

void td_neighbours_chain(TdNeighbours *neighbours, size_t *order, double *hops) {
  size_t start = 0;
  while (neighbours->indices[start] != 0)
    start++;
  Found next = find_after(neighbours, point_at(neighbours, start), nothing.floor);
  for (size_t step = 0; step < neighbours->count; step++) {
    order[step] = next.rank.index;
    if (hops)
      hops[step] = sqrt(next.rank.square);
    size_t slot = take_out(neighbours, next);
    next = find_from_leaf(neighbours, next.node, point_at(neighbours, slot));
  }
  put_all_back(neighbours);
}
