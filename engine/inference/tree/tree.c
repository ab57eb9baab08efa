#include "inference/tree/tree.h"

/* Variances this far apart make a system stiff: a row with little noise, solved for a variable that it hardly
 * involves, then multiplies rounding errors, and a chain of such rows does so exponentially. */
#define STIFF_RATIO 1e-10
/* What a stiff system may spend on the directed order, in which each such row is solved for its own output. */
#define DIRECTED_FACTOR 20
#define DIRECTED_WORK 4e9
#define ROUNDING_ALLOWED 1e-8

static void free_plan(TdTree *tree) {
  td_junction_tree_free(tree->junctions);
  g_free(tree->triangles);
  g_free(tree->rows);
}

/* Takes a junction tree, unless it is NULL or there is no memory for it. */
static bool adopt(TdTree *tree, TdJunctionTree *junctions, GError **error) {
  if (!junctions)
    return false;
  double *triangles = g_try_new(double, junctions->storage + 1);
  if (!triangles) {
    td_fail(error, TD_ERROR_FAILED, "the junction tree needs %zu MB, which is not available",
            junctions->storage * sizeof(double) >> 20);
    td_junction_tree_free(junctions);
    return false;
  }
  size_t most_tied = 1;
  for (guint index = 0; index < tree->system->pieces->len; index++)
    if (g_array_index(tree->system->pieces, TdPiece, index).role == TD_CONDITIONAL)
      most_tied = MAX(most_tied, g_array_index(tree->system->pieces, TdPiece, index).count);
  free_plan(tree);
  tree->junctions = junctions;
  tree->triangles = triangles;
  tree->rows = g_new(double, (junctions->widest + 1) * most_tied);
  if (!tree->factor) {
    tree->factor = td_covariance_factor_new(most_tied);
    tree->means = g_new(double, junctions->position_count + 1);
    tree->columns = g_new(guint32, junctions->position_count + 1);
  }
  return true;
}

/* A pass with other rounding shows whether the answer can be trusted. */
static bool collect_twice(TdTree *tree, GError **error) {
  tree->nudge = 1.1;
  bool valid = td_tree_collect(tree, error);
  tree->nudge = 0;
  double evidence = tree->evidence;
  g_autofree double *means = g_memdup2(tree->means, (tree->junctions->position_count + 1) * sizeof(double));
  if (!valid || !td_tree_collect(tree, error))
    return false;
  double largest = 0;
  double change = 0;
  for (size_t position = 0; position < tree->junctions->position_count; position++) {
    largest = MAX(largest, fabs(means[position]));
    change = MAX(change, fabs(means[position] - tree->means[position]));
  }
  return (change <= ROUNDING_ALLOWED * largest &&
          fabs(evidence - tree->evidence) <= ROUNDING_ALLOWED * (1 + fabs(evidence))) ||
         td_fail(error, TD_ERROR_FAILED,
                 "rounding errors would spoil the answer: the model has long runs of variables with "
                 "little or no noise, and is too densely connected to solve in their order\nGive those variables some "
                 "noise.");
}

static bool replan(TdTree *tree, bool directed, double most_work) {
  bool adopted = adopt(tree, td_junction_tree_new(tree->unrolled, directed, most_work, NULL), NULL);
  tree->order = directed && adopted ? TD_ORDER_DIRECTED : TD_ORDER_ONLY_SPARSE;
  return adopted;
}

/* An observation without any noise has no output of its own, so no order is sure to suit it. */
static bool collect_stiff(TdTree *tree, GError **error) {
  if (tree->order == TD_ORDER_SPARSE)
    replan(tree, true, MIN(TD_MOST_WORK, MAX(DIRECTED_FACTOR * tree->junctions->work, DIRECTED_WORK)));
  if (tree->order == TD_ORDER_DIRECTED) {
    if (!td_tree_collect(tree, error))
      return false;
    if (!tree->exact_observations || collect_twice(tree, NULL))
      return true;
    replan(tree, false, TD_MOST_WORK);
  }
  return collect_twice(tree, error);
}

static bool solve(TdTree *tree, GError **error) {
  if (tree->collected)
    return true;
  if (!td_unrolled_evaluate(tree->unrolled, error))
    return false;
  if (tree->order != TD_ORDER_DIRECTED) {
    g_autoptr(GError) cause = NULL;
    tree->collected = td_tree_collect(tree, &cause);
    bool stiff = tree->least_variance <= STIFF_RATIO * tree->most_variance;
    if (!stiff && cause)
      g_propagate_error(error, g_steal_pointer(&cause));
    if (!stiff)
      return tree->collected;
  }
  tree->collected = collect_stiff(tree, error);
  return tree->collected;
}

static void tree_free(TdMethod *method) {
  TdTree *tree = (TdTree *)method;
  td_covariance_factor_free(tree->factor);
  td_triangle_clear(&tree->triangle);
  free_plan(tree);
  td_unrolled_free(tree->unrolled);
  td_linear_free(tree->system);
  g_free(tree->means);
  g_free(tree->columns);
  g_free(tree);
}

static void explain(TdMethod *method, GString *text) {
  const TdJunctionTree *junctions = ((TdTree *)method)->junctions;
  g_string_append_printf(text,
                         "Gaussian variables: exact, by a junction tree.\n"
                         "  Variables: %zu. Clusters: %u. Variables in the widest: %zu.\n",
                         junctions->position_count, junctions->cliques->len - 1, junctions->widest);
}

static void list_clusters(TdMethod *method, GPtrArray *clusters, size_t most) {
  const TdTree *tree = (TdTree *)method;
  size_t before = clusters->len;
  size_t count = MIN(most, tree->junctions->cliques->len - 1);
  for (size_t index = 0; index < count; index++) {
    const TdClique *clique = td_clique(tree->junctions, index);
    GStrv labels = g_new0(char *, clique->width + 1);
    for (size_t column = 0; column < clique->width; column++)
      labels[column] = td_unrolled_label(tree->unrolled,
                                         tree->junctions->scalars[td_clique_position(tree->junctions, clique, column)]);
    td_cluster_add(clusters, g_strdup(""), clique->parent < count ? (gssize)(before + clique->parent) : -1, labels);
  }
}

static void invalidate(TdMethod *method) {
  ((TdTree *)method)->collected = false;
}

static bool evidence(TdMethod *method, double *log_evidence, GError **error) {
  TdTree *tree = (TdTree *)method;
  if (!solve(tree, error))
    return false;
  *log_evidence = tree->evidence;
  return true;
}

static bool answer(TdMethod *method, TdAnswer *answers, gint64 row G_GNUC_UNUSED, GError **error) {
  TdTree *tree = (TdTree *)method;
  if (!solve(tree, error))
    return false;
  td_tree_answer(tree, answers);
  return true;
}

static bool gradient(TdMethod *method, double *sums, GError **error) {
  TdTree *tree = (TdTree *)method;
  if (!solve(tree, error))
    return false;
  td_unrolled_clear_adjoints(tree->unrolled);
  td_tree_differentiate(tree);
  return td_unrolled_reverse(tree->unrolled, sums, error);
}

static const TdMethodClass tree_class = {.free = tree_free,
                                         .explain = explain,
                                         .list_clusters = list_clusters,
                                         .invalidate = invalidate,
                                         .evidence = evidence,
                                         .answer = answer,
                                         .gradient = gradient};

TdMethod *td_tree_new(TdLinearSystem *system, GError **error) {
  TdTree *tree = g_new0(TdTree, 1);
  tree->method = (TdMethod){.class = &tree_class, .status = {"exact", 0, true}};
  tree->system = system;
  td_triangle_init(&tree->triangle, td_linear_tolerance(system));
  tree->unrolled = td_unrolled_new(system, error);
  if (tree->unrolled && adopt(tree, td_junction_tree_new(tree->unrolled, false, TD_MOST_WORK, error), error))
    return &tree->method;
  tree_free(&tree->method);
  return NULL;
}
