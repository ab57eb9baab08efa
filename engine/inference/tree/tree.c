#include "inference/tree/tree.h"

static void tree_free(TdMethod *method) {
  TdTree *tree = (TdTree *)method;
  td_covariance_factor_free(tree->factor);
  td_triangle_clear(&tree->triangle);
  td_junction_tree_free(tree->junctions);
  td_unrolled_free(tree->unrolled);
  td_linear_free(tree->system);
  g_free(tree->triangles);
  g_free(tree->means);
  g_free(tree->columns);
  g_free(tree->rows);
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
  if (!td_tree_collect(tree, error))
    return false;
  *log_evidence = tree->evidence;
  return true;
}

static bool answer(TdMethod *method, TdAnswer *answers, gint64 row G_GNUC_UNUSED, GError **error) {
  TdTree *tree = (TdTree *)method;
  if (!td_tree_collect(tree, error))
    return false;
  td_tree_answer(tree, answers);
  return true;
}

static bool gradient(TdMethod *method, double *sums, GError **error) {
  TdTree *tree = (TdTree *)method;
  if (!td_tree_collect(tree, error))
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

static bool allocate(TdTree *tree, GError **error) {
  size_t most_tied = 1;
  for (guint index = 0; index < tree->system->pieces->len; index++)
    if (g_array_index(tree->system->pieces, TdPiece, index).role == TD_CONDITIONAL)
      most_tied = MAX(most_tied, g_array_index(tree->system->pieces, TdPiece, index).count);
  const TdJunctionTree *junctions = tree->junctions;
  tree->factor = td_covariance_factor_new(most_tied);
  tree->rows = g_new(double, (junctions->widest + 1) * most_tied);
  tree->means = g_new(double, junctions->position_count + 1);
  tree->columns = g_new(guint32, junctions->position_count + 1);
  tree->triangles = g_try_new(double, junctions->storage + 1);
  return tree->triangles || td_fail(error, TD_ERROR_FAILED, "the junction tree needs %zu MB, which is not available",
                                    junctions->storage * sizeof(double) >> 20);
}

TdMethod *td_tree_new(TdLinearSystem *system, GError **error) {
  TdTree *tree = g_new0(TdTree, 1);
  tree->method = (TdMethod){.class = &tree_class, .status = {"exact", 0, true}};
  tree->system = system;
  td_triangle_init(&tree->triangle, td_linear_tolerance(system));
  tree->unrolled = td_unrolled_new(system, error);
  tree->junctions = tree->unrolled ? td_junction_tree_new(tree->unrolled, error) : NULL;
  if (tree->junctions && allocate(tree, error))
    return &tree->method;
  tree_free(&tree->method);
  return NULL;
}
