/* The gradient of the evidence, from the root outwards.
 *
 * For rows A x = b + noise of covariance V, let the posterior mean be m = H' b, and let the evidence's quadratic form
 * be b' P b, with u = P b. Then the adjoints are -u for b, u m' - H for A, and (u u' - P) / 2 for V. These duals are
 * plain for the final rows: a residual has P = 1 / variance, and a pivot has a column of the triangle's inverse for H.
 * Undoing the rotations, transposed, carries them to the rows as they were given, and divides by no variance. */
#include "inference/tree/tree.h"

#include <tidings/vector.h>

/* The duals of a clique's pivots, and then of one group of incoming rows. A slot's line is u, then H, then P. */
typedef struct {
  TdTree *tree;
  double **handed; /* For each clique, the lines of its message's rows. */
  double *lines;
  size_t width;
  size_t slots; /* In use. */
  size_t stride;
  GArray *records;
  GArray *children;
} Pass;

TD_INLINE double *line(const Pass *pass, size_t slot) {
  return pass->lines + slot * pass->stride;
}

TD_INLINE double *projection(const Pass *pass, size_t slot) {
  return line(pass, slot) + 1 + pass->width;
}

TD_VECTORIZED static void undo(const Pass *pass, size_t slot, const TdRotation *rotation) {
  double *restrict pivot = line(pass, rotation->pivot);
  double *restrict row = line(pass, slot);
  double keep = rotation->keep;
  double gain = rotation->gain;
  double scale = rotation->scale;
  double taken = scale * rotation->coefficient;
  for (size_t column = 0; column < 1 + pass->width + pass->slots; column++) {
    double held = pivot[column];
    pivot[column] = keep * held - taken * row[column];
    row[column] = gain * held + scale * row[column];
  }
  for (size_t other = 0; other < pass->slots; other++) {
    double *entries = projection(pass, other);
    double held = entries[rotation->pivot];
    entries[rotation->pivot] = keep * held - taken * entries[slot];
    entries[slot] = gain * held + scale * entries[slot];
  }
}

static void begin_group(Pass *pass, size_t size) {
  pass->slots = pass->width + size;
  for (size_t slot = 0; slot < pass->width; slot++)
    memset(projection(pass, slot) + pass->width, 0, size * sizeof(double));
  for (size_t slot = pass->width; slot < pass->slots; slot++)
    memset(line(pass, slot), 0, (1 + pass->width + pass->slots) * sizeof(double));
}

/* Takes the last absorbed row back out, as a member of the group. */
static void undo_row(Pass *pass, size_t member) {
  GArray *tape = pass->tree->triangle.tape;
  size_t last = pass->records->len - 1;
  const TdRowRecord *record = &g_array_index(pass->records, TdRowRecord, last);
  size_t slot = pass->width + member;
  line(pass, slot)[0] = record->residual;
  projection(pass, slot)[slot] = record->precision;
  for (size_t index = record->rotation_end; index-- > (last ? record[-1].rotation_end : 0);)
    undo(pass, slot, &g_array_index(tape, TdRotation, index));
  g_array_set_size(pass->records, last);
}

static void undo_tied(Pass *pass, const TdTurnView *turn) {
  TdCovarianceFactor *factor = pass->tree->factor;
  size_t count = turn->piece->count;
  td_covariance_factor(factor, count, turn->numbers, count);
  for (size_t step = count; step-- > 0;) {
    undo_row(pass, factor->pivots[step]);
    for (size_t later = step + 1; later < count; later++) {
      TdRotation mixing = {pass->width + factor->pivots[step], factor->generators[step * count + factor->pivots[later]],
                           1, 0, 1};
      undo(pass, pass->width + factor->pivots[later], &mixing);
    }
  }
}

static void undo_turn(Pass *pass, const TdTurnView *turn) {
  const TdTree *tree = pass->tree;
  const TdPiece *piece = turn->piece;
  begin_group(pass, piece->count);
  if (piece->count > 1)
    undo_tied(pass, turn);
  else
    undo_row(pass, 0);
  const guint32 *summand = turn->summands;
  double *adjoint = turn->adjoints;
  double *numbers = turn->adjoints + (turn->numbers - turn->values);
  double sign = piece->outputs ? -1 : 1;
  for (size_t form = 0; form < piece->count; form++) {
    const double *duals = line(pass, pass->width + form);
    for (size_t index = 0; index < piece->forms[form].count; index++, summand++)
      *adjoint++ = sign * (duals[0] * tree->means[tree->junctions->positions[*summand]] -
                           duals[1 + td_tree_column(tree, *summand)]);
    *adjoint++ = sign * duals[0];
    if (!piece->outputs)
      numbers[TD_OBSERVED_VALUE] = -duals[0];
    for (size_t other = 0; other < piece->count; other++)
      numbers[piece->outputs ? form * piece->count + other : TD_OBSERVED_VARIANCE] =
          (duals[0] * line(pass, pass->width + other)[0] - projection(pass, pass->width + form)[pass->width + other]) /
          2;
  }
}

static double *undo_message(Pass *pass, const TdClique *child) {
  const TdTree *tree = pass->tree;
  size_t size = child->width - child->front;
  begin_group(pass, size);
  for (size_t member = size; member-- > 0;)
    if (tree->triangles[td_clique_row_start(child, child->front + member)] != INFINITY)
      undo_row(pass, member);
  double *handed = g_new(double, size *(1 + 2 * size));
  for (size_t member = 0; member < size; member++) {
    double *duals = handed + member * (1 + 2 * size);
    duals[0] = line(pass, pass->width + member)[0];
    for (size_t index = 0; index < size; index++) {
      size_t column = tree->columns[td_clique_position(tree->junctions, child, child->front + index)];
      duals[1 + index] = line(pass, pass->width + member)[1 + column];
      duals[1 + size + index] = projection(pass, pass->width + member)[pass->width + index];
    }
  }
  return handed;
}

static void begin_clique(Pass *pass, const TdClique *clique, const double *handed) {
  size_t size = clique->width - clique->front;
  pass->width = clique->width;
  for (size_t slot = 0; slot < clique->width; slot++) {
    double *duals = memset(line(pass, slot), 0, (1 + 2 * pass->width) * sizeof(double));
    if (slot < clique->front) {
      duals[1 + slot] = 1;
    } else {
      const double *given = handed + (slot - clique->front) * (1 + 2 * size);
      duals[0] = given[0];
      memcpy(duals + 1 + clique->front, given + 1, size * sizeof(double));
      memcpy(projection(pass, slot) + clique->front, given + 1 + size, size * sizeof(double));
    }
    for (size_t pivot = MIN(slot, clique->front); pivot-- > 0;) {
      const double *row = td_triangle_row(&pass->tree->triangle, pivot);
      for (size_t column = pivot + 1; column < clique->width; column++)
        duals[1 + pivot] -= row[column] * duals[1 + column];
    }
  }
}

static void undo_clique(Pass *pass, size_t index) {
  TdTree *tree = pass->tree;
  const TdClique *clique = td_clique(tree->junctions, index);
  g_array_set_size(tree->triangle.tape, 0);
  td_tree_assemble(tree, clique, &(double){0}, pass->records, NULL);
  begin_clique(pass, clique, pass->handed[index]);
  g_free(pass->handed[index]);
  for (size_t number = clique->turn_end; number-- > clique->turn_start;) {
    TdTurnView turn = td_tree_turn(tree, number);
    if (td_turn_has_rows(&turn))
      undo_turn(pass, &turn);
  }
  g_array_set_size(pass->children, 0);
  for (guint32 child = clique->first_child; child != TD_NONE; child = td_clique(tree->junctions, child)->next_sibling)
    g_array_append_val(pass->children, child);
  for (size_t place = pass->children->len; place-- > 0;) {
    guint32 child = g_array_index(pass->children, guint32, place);
    pass->handed[child] = undo_message(pass, td_clique(tree->junctions, child));
  }
}

void td_tree_differentiate(TdTree *tree) {
  size_t widest = tree->junctions->widest + 1;
  g_autofree double **handed = g_new0(double *, tree->junctions->cliques->len);
  g_autofree double *lines = g_new(double, 2 * widest * (1 + 3 * widest));
  g_autoptr(GArray) records = g_array_new(false, false, sizeof(TdRowRecord));
  g_autoptr(GArray) children = g_array_new(false, false, sizeof(guint32));
  g_autoptr(GArray) tape = g_array_new(false, false, sizeof(TdRotation));
  Pass pass = {.tree = tree, .handed = handed, .lines = lines, .records = records, .children = children};
  tree->triangle.tape = tape;
  for (size_t index = tree->junctions->cliques->len; index-- > 0;) {
    pass.stride = 1 + 3 * ((size_t)td_clique(tree->junctions, index)->width + 1);
    undo_clique(&pass, index);
  }
  tree->triangle.tape = NULL;
}
