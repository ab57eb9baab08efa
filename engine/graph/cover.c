#include "graph/cover.h"

/* An axis has a tree of the runs along it, and of all the single elements, so that one search finds either. */
struct TdCover {
  GTree *trees[TD_MOST_RANK];
  GPtrArray *rolled[TD_MOST_RANK];
};

/* Runs in a tree do not overlap, so overlapping can count as being equal. */
static int compare_runs(const void *first, const void *second) {
  const TdRun *left = first;
  const TdRun *right = second;
  for (size_t axis = 0; axis < TD_MOST_RANK; axis++)
    if (axis != left->axis && left->first.at[axis] != right->first.at[axis])
      return left->first.at[axis] < right->first.at[axis] ? -1 : 1;
  return left->last < right->first.at[left->axis] ? -1 : left->first.at[left->axis] > right->last;
}

TdCover *td_cover_new(void) {
  return g_new0(TdCover, 1);
}

void td_cover_free(TdCover *cover) {
  for (size_t axis = 0; axis < TD_MOST_RANK; axis++) {
    g_clear_pointer(&cover->trees[axis], g_tree_unref);
    g_clear_pointer(&cover->rolled[axis], g_ptr_array_unref);
  }
  g_free(cover);
}

static TdRun *insert(GTree *tree, TdTerms *pool, const TdRun *run, size_t axis) {
  TdRun *copy = td_terms_new_array(pool, TdRun, 1);
  *copy = *run;
  copy->axis = axis;
  copy->last = run->rolled ? run->last : run->first.at[axis];
  g_tree_insert(tree, copy, copy);
  return copy;
}

static void open_axis(TdCover *cover, TdTerms *pool, size_t axis) {
  if (cover->trees[axis])
    return;
  cover->trees[axis] = g_tree_new(compare_runs);
  cover->rolled[axis] = g_ptr_array_new();
  for (GTreeNode *node = axis && cover->trees[0] ? g_tree_node_first(cover->trees[0]) : NULL; node;
       node = g_tree_node_next(node)) {
    const TdRun *run = g_tree_node_key(node);
    if (!run->rolled)
      insert(cover->trees[axis], pool, run, axis);
  }
}

void td_cover_add(TdCover *cover, TdTerms *pool, const TdRun *run) {
  open_axis(cover, pool, run->axis);
  if (run->rolled)
    g_ptr_array_add(cover->rolled[run->axis], insert(cover->trees[run->axis], pool, run, run->axis));
  for (size_t axis = 0; !run->rolled && axis < TD_MOST_RANK; axis++)
    if (cover->trees[axis])
      insert(cover->trees[axis], pool, run, axis);
}

const TdRun *td_cover_find(const TdCover *cover, const TdPoint *point) {
  const TdRun *found = NULL;
  for (size_t axis = 0; !found && axis < TD_MOST_RANK; axis++)
    if (cover->trees[axis])
      found = g_tree_lookup(cover->trees[axis], &(TdRun){.first = *point, .last = point->at[axis], .axis = axis});
  return found;
}

bool td_run_holds(const TdRun *run, const TdPoint *point) {
  return compare_runs(run, &(TdRun){.first = *point, .last = point->at[run->axis]}) == 0;
}

const TdRun *td_cover_overlap(TdCover *cover, TdTerms *pool, const TdRun *run, TdPoint *shared) {
  *shared = run->first;
  if (!run->rolled)
    return td_cover_find(cover, shared);
  open_axis(cover, pool, run->axis);
  const TdRun *found = g_tree_lookup(cover->trees[run->axis], run);
  if (found) {
    shared->at[run->axis] = MAX(run->first.at[run->axis], found->first.at[run->axis]);
    return found;
  }
  for (size_t axis = 0; axis < TD_MOST_RANK; axis++)
    for (guint index = 0; axis != run->axis && cover->rolled[axis] && index < cover->rolled[axis]->len; index++) {
      const TdRun *across = cover->rolled[axis]->pdata[index];
      shared->at[run->axis] = across->first.at[run->axis];
      if (td_run_holds(run, shared) && td_run_holds(across, shared))
        return across;
    }
  return NULL;
}

size_t td_cover_crossings(const TdCover *cover, const TdRun *run) {
  size_t count = 0;
  for (size_t axis = 0; run->rolled && axis < TD_MOST_RANK; axis++)
    count += axis != run->axis && cover->rolled[axis] ? cover->rolled[axis]->len : 0;
  return count;
}

bool td_run_precedes(const TdRun *run, const TdPoint *point, const TdOrigin *user, gint64 index) {
  if (run->origin->sweep != user->sweep)
    return run->origin->sweep < user->sweep;
  gint64 defined_at = td_run_index(run, point);
  return defined_at < index || (defined_at == index && run->origin->sequence < user->sequence);
}
