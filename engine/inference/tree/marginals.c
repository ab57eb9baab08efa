/* Marginals, from the root outwards.
 *
 * A clique's variables are written as loadings on independent sources, so every variance is a sum of squares and none
 * is a difference, however wide the prior. */
#include "inference/tree/tree.h"

#include <tidings/vector.h>

typedef struct {
  TdTree *tree;
  TdAnswer *answers;
  double **handed;   /* For each clique, its separator's sources: the variances, then the loadings by variable. */
  double *loadings;  /* width by width: [variable][source]. The separator's sources come first. */
  double *variances; /* Of the sources. */
  double *forms;     /* The loadings of a query's forms. */
} Pass;

TD_VECTORIZED static void load_clique(Pass *pass, const TdClique *clique, const double *handed) {
  size_t width = clique->width;
  size_t shared = width - clique->front;
  memset(pass->loadings, 0, width * width * sizeof(double));
  for (size_t index = 0; index < shared; index++) {
    pass->variances[index] = handed[index];
    for (size_t source = 0; source < shared; source++)
      pass->loadings[(clique->front + index) * width + source] = handed[(index + 1) * shared + source];
  }
  for (size_t pivot = clique->front; pivot-- > 0;) {
    const double *kept = pass->tree->triangles + td_clique_row_start(clique, pivot);
    double *restrict loading = pass->loadings + pivot * width;
    size_t own = width - 1 - pivot;
    pass->variances[own] = kept[0];
    loading[own] = 1;
    for (size_t column = pivot + 1; column < width; column++) {
      const double *restrict later = pass->loadings + column * width;
      size_t sources = MAX(shared, width - column);
      for (size_t source = 0; source < sources; source++)
        loading[source] -= kept[column - pivot] * later[source];
    }
  }
}

/* Rotates the sources into as few as the child's separator has variables. A source of variance v is a row of variance
 * 1 / v, as both add to a sum of weighted outer products. */
static double *hand_down(Pass *pass, size_t width, const TdClique *child) {
  TdTree *tree = pass->tree;
  size_t size = child->width - child->front;
  const guint32 *separator = &g_array_index(tree->junctions->separators, guint32, child->separator_start);
  td_triangle_reset(&tree->triangle, size, 0);
  for (size_t source = width; source-- > 0;) {
    if (!(pass->variances[source] >= G_MINDOUBLE))
      continue;
    double *row = td_triangle_next(&tree->triangle);
    for (size_t index = 0; index < size; index++)
      row[index] = pass->loadings[tree->columns[separator[size - 1 - index]] * width + source];
    td_triangle_absorb(&tree->triangle, 1 / pass->variances[source]);
  }
  double *handed = g_new(double, size *(size + 1));
  for (size_t source = 0; source < size; source++) {
    handed[source] = 1 / tree->triangle.variances[source];
    for (size_t index = 0; index < size; index++)
      handed[(size - index) * size + source] = index == source ? 1 : td_triangle_row(&tree->triangle, source)[index];
  }
  return handed;
}

TD_VECTORIZED static void answer_query(Pass *pass, size_t width, const TdTurnView *turn) {
  const TdTree *tree = pass->tree;
  const guint32 *summand = turn->summands;
  const double *value = turn->values;
  for (size_t form = 0; form < turn->piece->count; form++) {
    double *restrict loading = memset(pass->forms + form * width, 0, width * sizeof(double));
    double mean = 0;
    for (size_t index = 0; index < turn->piece->forms[form].count; index++, summand++, value++) {
      mean += *value * tree->means[tree->junctions->positions[*summand]];
      const double *restrict variable = pass->loadings + td_tree_column(tree, *summand) * width;
      for (size_t source = 0; source < width; source++)
        loading[source] += *value * variable[source];
    }
    mean += *value++;
    for (size_t other = 0; other <= form; other++) {
      double covariance = other == form ? turn->numbers[form] : 0;
      for (size_t source = 0; source < width; source++)
        covariance += loading[source] * pass->variances[source] * pass->forms[other * width + source];
      td_query_store(turn->piece, pass->answers, turn->index, form, other, mean, covariance);
    }
  }
}

void td_tree_answer(TdTree *tree, TdAnswer *answers) {
  const TdJunctionTree *junctions = tree->junctions;
  size_t most_forms = 1;
  for (size_t index = 0; index < tree->unrolled->piece_count; index++)
    most_forms = MAX(most_forms, tree->unrolled->pieces[index].piece->count);
  size_t widest = junctions->widest;
  g_autofree double **handed = g_new0(double *, junctions->cliques->len);
  g_autofree double *room = g_new(double, (widest + 1 + most_forms) * widest + 1);
  Pass pass = {tree, answers, handed, room, room + widest * widest, room + (widest + 1) * widest};
  for (size_t index = junctions->cliques->len; index-- > 0;) {
    const TdClique *clique = td_clique(junctions, index);
    td_tree_enter(tree, clique);
    load_clique(&pass, clique, handed[index]);
    g_free(handed[index]);
    for (size_t number = clique->turn_start; number < clique->turn_end; number++) {
      TdTurnView turn = td_tree_turn(tree, number);
      if (turn.piece->role == TD_QUERY)
        answer_query(&pass, clique->width, &turn);
    }
    for (guint32 child = clique->first_child; child != TD_NONE; child = td_clique(junctions, child)->next_sibling)
      handed[child] = hand_down(&pass, clique->width, td_clique(junctions, child));
  }
}
