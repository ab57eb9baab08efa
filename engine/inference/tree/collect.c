/* The pass towards the root. */
#include "inference/tree/tree.h"

TdTurnView td_tree_turn(const TdTree *tree, size_t number) {
  TdTurn turn = tree->junctions->turns[number];
  const TdUnrolledPiece *unrolled = &tree->unrolled->pieces[turn.piece];
  const TdPiece *piece = unrolled->piece;
  const guint32 *variables = unrolled->variables + turn.turn * unrolled->element_count;
  size_t start = turn.turn * unrolled->term_count;
  return (TdTurnView){piece,
                      piece->origin.plate.first + turn.turn,
                      variables,
                      variables + (piece->outputs ? piece->count : 0),
                      unrolled->values + start,
                      unrolled->values + start + unrolled->term_count - piece->number_count,
                      unrolled->adjoints ? unrolled->adjoints + start : NULL};
}

bool td_turn_has_rows(const TdTurnView *turn) {
  return turn->piece->role == TD_OBSERVATION ? !isnan(turn->numbers[TD_OBSERVED_VALUE])
                                             : turn->piece->role == TD_CONDITIONAL && turn->piece->number_count > 0;
}

void td_tree_enter(TdTree *tree, const TdClique *clique) {
  for (size_t column = 0; column < clique->width; column++)
    tree->columns[td_clique_position(tree->junctions, clique, column)] = column;
}

typedef struct {
  TdTree *tree;
  double evidence;
  GArray *records;
} Assembly;

/* False if nothing but an exact residual is left of the incoming row. */
static bool absorb(Assembly *assembly, double variance) {
  TdTriangle *triangle = &assembly->tree->triangle;
  TdAbsorbed absorbed = td_triangle_absorb(triangle, variance);
  assembly->evidence += td_triangle_evidence(triangle, absorbed);
  if (assembly->records) {
    double precision = absorbed.settled ? 0 : 1 / absorbed.variance;
    TdRowRecord record = {triangle->tape->len, triangle->incoming[triangle->width] * precision, precision};
    g_array_append_val(assembly->records, record);
  }
  return absorbed.settled || absorbed.variance > 0;
}

static bool absorb_given(Assembly *assembly, const TdTurnView *turn, double variance, GError **error) {
  TdTree *tree = assembly->tree;
  if (turn->piece->outputs || variance == 0) {
    tree->least_variance = MIN(tree->least_variance, variance);
    tree->most_variance = MAX(tree->most_variance, variance);
  }
  tree->exact_observations |= !turn->piece->outputs && turn->numbers[TD_OBSERVED_SCALE] == 0;
  if (tree->nudge != 0) {
    for (size_t column = 0; column <= tree->triangle.width; column++)
      tree->triangle.incoming[column] *= tree->nudge;
    variance *= tree->nudge * tree->nudge;
    assembly->evidence += log(tree->nudge);
  }
  return absorb(assembly, variance) || td_piece_fail_degenerate(turn->piece, error);
}

static bool absorb_message(Assembly *assembly, const TdClique *child) {
  TdTree *tree = assembly->tree;
  const guint32 *separator = &g_array_index(tree->junctions->separators, guint32, child->separator_start);
  size_t size = child->width - child->front;
  for (size_t pivot = 0; pivot < size; pivot++) {
    const double *kept = tree->triangles + td_clique_row_start(child, child->front + pivot);
    if (kept[0] == INFINITY)
      continue;
    double *row = td_triangle_next(&tree->triangle);
    row[tree->columns[separator[pivot]]] = 1;
    for (size_t column = pivot + 1; column < size; column++)
      row[tree->columns[separator[column]]] = kept[column - pivot];
    row[tree->triangle.width] = kept[size - pivot];
    if (!absorb(assembly, kept[0]))
      return false;
  }
  return true;
}

/* An observation's row is form = value, and a conditional's is output - form = 0, with the offset on the right. */
static void write_rows(const TdTree *tree, const TdTurnView *turn, double *rows) {
  size_t width = tree->triangle.width;
  const guint32 *summand = turn->summands;
  const double *value = turn->values;
  double sign = turn->piece->outputs ? -1 : 1;
  for (size_t form = 0; form < turn->piece->count; form++, rows += width + 1) {
    for (size_t index = 0; index < turn->piece->forms[form].count; index++)
      rows[td_tree_column(tree, *summand++)] += sign * *value++;
    rows[width] = -sign * *value++;
    if (turn->piece->outputs)
      rows[td_tree_column(tree, turn->outputs[form])] += 1;
    else
      rows[width] += turn->numbers[TD_OBSERVED_VALUE];
  }
}

/* Rows with tied noises are first made independent, by the covariance's own factor. */
static bool absorb_tied(Assembly *assembly, const TdTurnView *turn, GError **error) {
  TdTree *tree = assembly->tree;
  const TdCovarianceFactor *factor = tree->factor;
  size_t count = turn->piece->count;
  size_t length = tree->triangle.width + 1;
  if (!td_covariance_factor(tree->factor, count, turn->numbers, count))
    return td_piece_fail_indefinite(turn->piece, error);
  write_rows(tree, turn, memset(tree->rows, 0, count * length * sizeof(double)));
  for (size_t step = 0; step < count; step++) {
    const double *source = tree->rows + factor->pivots[step] * length;
    for (size_t later = step + 1; later < count; later++) {
      double weight = factor->generators[step * count + factor->pivots[later]];
      for (size_t column = 0; weight != 0 && column < length; column++)
        tree->rows[factor->pivots[later] * length + column] -= weight * source[column];
    }
    memcpy(td_triangle_next(&tree->triangle), source, length * sizeof(double));
    if (!absorb_given(assembly, turn, factor->variances[step], error))
      return false;
  }
  return true;
}

static bool absorb_turn(Assembly *assembly, const TdTurnView *turn, GError **error) {
  TdTree *tree = assembly->tree;
  for (const double *value = turn->values; value < turn->numbers + turn->piece->number_count; value++)
    if (!isfinite(*value))
      return td_piece_fail_not_finite(tree->system, turn->piece, turn->index, error);
  if (turn->piece->count > 1)
    return absorb_tied(assembly, turn, error);
  double variance = turn->numbers[turn->piece->outputs ? 0 : TD_OBSERVED_VARIANCE];
  if (variance < 0)
    return td_piece_fail_indefinite(turn->piece, error);
  write_rows(tree, turn, td_triangle_next(&tree->triangle));
  return absorb_given(assembly, turn, variance, error);
}

/* Names an exact observation, as two messages can only clash through one. */
static bool fail_clash(const TdTree *tree, GError **error) {
  size_t number = 0;
  TdTurnView turn = td_tree_turn(tree, number);
  size_t count = td_clique(tree->junctions, tree->junctions->cliques->len - 1)->turn_end;
  while (++number < count && (turn.piece->role != TD_OBSERVATION || turn.numbers[TD_OBSERVED_VARIANCE] != 0))
    turn = td_tree_turn(tree, number);
  return td_piece_fail_degenerate(turn.piece, error);
}

bool td_tree_assemble(TdTree *tree, const TdClique *clique, double *evidence, GArray *records, GError **error) {
  Assembly assembly = {tree, 0, records};
  td_tree_enter(tree, clique);
  td_triangle_reset(&tree->triangle, clique->width, 1);
  for (guint32 child = clique->first_child; child != TD_NONE; child = td_clique(tree->junctions, child)->next_sibling)
    if (!absorb_message(&assembly, td_clique(tree->junctions, child)))
      return fail_clash(tree, error);
  for (size_t number = clique->turn_start; number < clique->turn_end; number++) {
    TdTurnView turn = td_tree_turn(tree, number);
    if (td_turn_has_rows(&turn) && !absorb_turn(&assembly, &turn, error))
      return false;
  }
  *evidence += assembly.evidence;
  return true;
}

static bool keep_triangle(TdTree *tree, const TdClique *clique, GError **error) {
  double *kept = tree->triangles + clique->storage;
  for (size_t pivot = 0; pivot < clique->width; pivot++) {
    *kept++ = tree->triangle.variances[pivot];
    if (pivot < clique->front && kept[-1] == INFINITY) {
      g_autofree char *label = td_unrolled_label(tree->unrolled, tree->junctions->scalars[clique->front_start + pivot]);
      return td_linear_fail_improper(tree->system, label, error);
    }
    const double *row = td_triangle_row(&tree->triangle, pivot);
    for (size_t column = pivot + 1; column <= clique->width; column++)
      *kept++ = row[column];
  }
  return true;
}

static void find_means(TdTree *tree) {
  for (size_t index = tree->junctions->cliques->len; index-- > 0;) {
    const TdClique *clique = td_clique(tree->junctions, index);
    for (size_t pivot = clique->front; pivot-- > 0;) {
      const double *kept = tree->triangles + td_clique_row_start(clique, pivot);
      double mean = kept[clique->width - pivot];
      for (size_t column = pivot + 1; column < clique->width; column++)
        mean -= kept[column - pivot] * tree->means[td_clique_position(tree->junctions, clique, column)];
      tree->means[clique->front_start + pivot] = mean;
    }
  }
}

bool td_tree_collect(TdTree *tree, GError **error) {
  tree->evidence = tree->most_variance = 0;
  tree->least_variance = INFINITY;
  for (size_t index = 0; index < tree->junctions->cliques->len; index++) {
    const TdClique *clique = td_clique(tree->junctions, index);
    if (!td_tree_assemble(tree, clique, &tree->evidence, NULL, error) || !keep_triangle(tree, clique, error))
      return false;
  }
  find_means(tree);
  return true;
}
