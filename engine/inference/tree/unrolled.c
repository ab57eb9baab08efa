#include "inference/tree/unrolled.h"

#include <math.h>

/* The pieces that share a range of the index, and the program for their terms. */
typedef struct {
  TdPlate plate;
  GPtrArray *pieces;
  TdProgram *program;
} Batch;

static TdShape variable_shape(const TdLinearSystem *system, size_t variable) {
  return variable < system->graph->variables->len ? td_graph_variable(system->graph, variable)->shape
                                                  : (TdShape){1, {system->partials}};
}

static void number_variables(TdUnrolled *unrolled) {
  const TdLinearSystem *system = unrolled->system;
  size_t count = system->graph->variables->len + 1;
  g_autofree bool *defined = g_new0(bool, count);
  for (size_t index = 0; index < unrolled->piece_count; index++)
    if (unrolled->pieces[index].piece->outputs)
      defined[td_term_info(system->terms, unrolled->pieces[index].piece->outputs[0])->number] = true;
  unrolled->bases = g_new0(size_t, count + 1);
  for (size_t variable = 0; variable < count; variable++) {
    TdShape shape = variable_shape(system, variable);
    unrolled->bases[variable + 1] = unrolled->bases[variable] + (defined[variable] ? td_shape_count(&shape) : 0);
  }
  unrolled->variable_count = unrolled->bases[count];
}

/* The number of an element, as a term. */
static TdTerm address(const TdUnrolled *unrolled, TdTerm element) {
  TdTerms *terms = unrolled->system->terms;
  const TdTermInfo *info = td_term_info(terms, element);
  TdShape shape = variable_shape(unrolled->system, info->number);
  TdTerm sum = TD_ZERO;
  double start = (double)unrolled->bases[info->number];
  double stride = 1;
  for (size_t axis = info->operand_count; axis-- > 0; stride *= (double)shape.sizes[axis]) {
    sum = td_term_add_product(terms, sum, td_term_constant(terms, stride), info->operands[axis]);
    start -= stride;
  }
  return td_term_binary(terms, TD_OP_ADD, sum, td_term_constant(terms, start));
}

static void append_addresses(const TdUnrolled *unrolled, const TdPiece *piece, GArray *addresses) {
  for (size_t output = 0; piece->outputs && output < piece->count; output++)
    g_array_append_vals(addresses, &(TdTerm){address(unrolled, piece->outputs[output])}, 1);
  for (const TdAffine *form = piece->forms; form < piece->forms + piece->count; form++)
    for (size_t summand = 0; summand < form->count; summand++)
      g_array_append_vals(addresses, &(TdTerm){address(unrolled, form->summands[summand].element)}, 1);
}

static size_t lanes_from(const Batch *batch, gint64 first) {
  return (size_t)MIN(TD_LANES, batch->plate.last - first + 1);
}

static bool find_variables(const TdUnrolled *unrolled, const Batch *batch, GError **error) {
  const TdLinearSystem *system = unrolled->system;
  g_autoptr(GArray) addresses = g_array_new(false, false, sizeof(TdTerm));
  for (guint index = 0; index < batch->pieces->len; index++)
    append_addresses(unrolled, ((TdUnrolledPiece *)batch->pieces->pdata[index])->piece, addresses);
  g_autoptr(TdProgram) program = td_program_new(system->terms, addresses->len, (TdTerm *)addresses->data, 0, NULL);
  if (!td_program_prepare(program, (double *)system->graph->values->data, error))
    return false;
  for (gint64 first = batch->plate.first; first <= batch->plate.last; first += TD_LANES) {
    if (!td_program_run(program, first, lanes_from(batch, first), error))
      return false;
    const TdTerm *term = (TdTerm *)addresses->data;
    for (guint index = 0; index < batch->pieces->len; index++) {
      TdUnrolledPiece *piece = batch->pieces->pdata[index];
      guint32 *variables = piece->variables + (first - batch->plate.first) * piece->element_count;
      for (size_t element = 0; element < piece->element_count; element++, term++) {
        TdRegister scalar = td_program_register(program, *term);
        piece->fixed[element] = scalar.mask == 0;
        for (size_t lane = 0; lane < lanes_from(batch, first); lane++) {
          double number = td_register_get(&scalar, lane);
          if (!(number >= 0 && number < unrolled->variable_count))
            return td_graph_fail_not_finite(system->graph, piece->piece->origin.span, 1, term, first + (gint64)lane,
                                            error);
          variables[lane * piece->element_count + element] = (guint32)number;
        }
      }
    }
  }
  return true;
}

static void compile_batch(const TdUnrolled *unrolled, Batch *batch) {
  g_autoptr(GArray) terms = g_array_new(false, false, sizeof(TdTerm));
  for (guint index = 0; index < batch->pieces->len; index++)
    td_piece_terms(((TdUnrolledPiece *)batch->pieces->pdata[index])->piece, terms);
  const TdTerm *term = (TdTerm *)terms->data;
  batch->program = td_program_new(unrolled->system->terms, terms->len, term, 0, NULL);
  for (guint index = 0; index < batch->pieces->len; index++) {
    TdUnrolledPiece *piece = batch->pieces->pdata[index];
    for (size_t number = 0; number < piece->term_count; number++)
      piece->registers[number] = td_program_register(batch->program, *term++);
  }
}

static void group_batches(TdUnrolled *unrolled) {
  g_autoptr(GHashTable) places =
      g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
  for (size_t index = 0; index < unrolled->piece_count; index++) {
    TdPlate plate = unrolled->pieces[index].piece->origin.plate;
    g_autoptr(GBytes) key = g_bytes_new((gint64[]){plate.first, plate.last}, 2 * sizeof(gint64));
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, key));
    if (place == 0) {
      g_array_append_vals(unrolled->batches, (&(Batch){plate, g_ptr_array_new(), NULL}), 1);
      place = unrolled->batches->len;
      g_hash_table_insert(places, g_bytes_ref(key), GUINT_TO_POINTER(place));
    }
    g_ptr_array_add(g_array_index(unrolled->batches, Batch, place - 1).pieces, &unrolled->pieces[index]);
  }
}

static bool allocate_pieces(TdUnrolled *unrolled, GError **error) {
  double numbers = 0;
  for (TdUnrolledPiece *each = unrolled->pieces; each < unrolled->pieces + unrolled->piece_count; each++) {
    const TdPiece *piece = each->piece;
    for (size_t form = 0; form < piece->count; form++)
      each->element_count += piece->forms[form].count;
    each->term_count = each->element_count + piece->count + piece->number_count;
    each->element_count += piece->outputs ? piece->count : 0;
    each->turns = td_piece_turns(piece);
    numbers += (double)each->turns * (double)each->term_count;
    if (unrolled->variable_count > TD_MOST_UNROLLED || numbers > TD_MOST_UNROLLED_NUMBERS)
      return td_fail_at(error, piece->origin.span,
                        "the model is too large: unless its rows form a chain, it may have at most %zu variables and "
                        "%zu coefficients",
                        TD_MOST_UNROLLED, TD_MOST_UNROLLED_NUMBERS);
  }
  TdTerms *terms = unrolled->system->terms;
  for (TdUnrolledPiece *each = unrolled->pieces; each < unrolled->pieces + unrolled->piece_count; each++) {
    each->variables = td_terms_new_array(terms, guint32, each->turns * each->element_count);
    each->fixed = td_terms_new_array(terms, bool, each->element_count);
    each->values = td_terms_new_array(terms, double, each->turns * each->term_count);
    each->registers = td_terms_new_array(terms, TdRegister, each->term_count);
  }
  return true;
}

TdUnrolled *td_unrolled_new(TdLinearSystem *system, GError **error) {
  TdUnrolled *unrolled = g_new0(TdUnrolled, 1);
  unrolled->system = system;
  unrolled->piece_count = system->pieces->len;
  unrolled->pieces = g_new0(TdUnrolledPiece, unrolled->piece_count + 1);
  unrolled->batches = g_array_new(false, false, sizeof(Batch));
  for (size_t index = 0; index < unrolled->piece_count; index++)
    unrolled->pieces[index].piece = &g_array_index(system->pieces, TdPiece, index);
  number_variables(unrolled);
  bool valid = allocate_pieces(unrolled, error);
  if (valid)
    group_batches(unrolled);
  for (guint index = 0; valid && index < unrolled->batches->len; index++) {
    valid = find_variables(unrolled, &g_array_index(unrolled->batches, Batch, index), error);
    compile_batch(unrolled, &g_array_index(unrolled->batches, Batch, index));
  }
  if (!valid)
    g_clear_pointer(&unrolled, td_unrolled_free);
  return unrolled;
}

void td_unrolled_free(TdUnrolled *unrolled) {
  if (!unrolled)
    return;
  for (guint index = 0; index < unrolled->batches->len; index++) {
    g_ptr_array_unref(g_array_index(unrolled->batches, Batch, index).pieces);
    td_program_free(g_array_index(unrolled->batches, Batch, index).program);
  }
  g_array_unref(unrolled->batches);
  g_free(unrolled->pieces);
  g_free(unrolled->bases);
  g_free(unrolled);
}

/* Copies one block of turns from the registers, or adds its adjoints to them. */
static void transfer(const Batch *batch, gint64 first, bool reverse) {
  size_t lanes = lanes_from(batch, first);
  for (guint index = 0; index < batch->pieces->len; index++) {
    const TdUnrolledPiece *piece = batch->pieces->pdata[index];
    size_t start = (size_t)(first - batch->plate.first) * piece->term_count;
    for (size_t term = 0; term < piece->term_count; term++)
      for (size_t lane = 0, place = start + term; lane < lanes; lane++, place += piece->term_count)
        if (reverse)
          td_register_add_adjoint(&piece->registers[term], lane, piece->adjoints[place]);
        else
          piece->values[place] = td_register_get(&piece->registers[term], lane);
  }
}

bool td_unrolled_evaluate(TdUnrolled *unrolled, GError **error) {
  for (guint index = 0; index < unrolled->batches->len; index++) {
    const Batch *batch = &g_array_index(unrolled->batches, Batch, index);
    if (!td_program_prepare(batch->program, (double *)unrolled->system->graph->values->data, error))
      return false;
    for (gint64 first = batch->plate.first; first <= batch->plate.last; first += TD_LANES) {
      if (!td_program_run(batch->program, first, lanes_from(batch, first), error))
        return false;
      transfer(batch, first, false);
    }
  }
  return true;
}

void td_unrolled_clear_adjoints(TdUnrolled *unrolled) {
  for (TdUnrolledPiece *each = unrolled->pieces; each < unrolled->pieces + unrolled->piece_count; each++)
    if (each->adjoints)
      memset(each->adjoints, 0, each->turns * each->term_count * sizeof(double));
    else
      each->adjoints = td_terms_new_array(unrolled->system->terms, double, each->turns * each->term_count);
}

bool td_unrolled_reverse(TdUnrolled *unrolled, double *gradient, GError **error) {
  for (guint index = 0; index < unrolled->batches->len; index++) {
    const Batch *batch = &g_array_index(unrolled->batches, Batch, index);
    td_program_begin_reverse(batch->program);
    for (gint64 first = batch->plate.first; first <= batch->plate.last; first += TD_LANES) {
      if (!td_program_run(batch->program, first, lanes_from(batch, first), error))
        return false;
      transfer(batch, first, true);
      td_program_reverse(batch->program, lanes_from(batch, first));
    }
    td_program_end_reverse(batch->program, gradient);
  }
  return true;
}

static size_t variable_of(const TdUnrolled *unrolled, size_t scalar) {
  size_t variable = 0;
  while (unrolled->bases[variable + 1] <= scalar)
    variable++;
  return variable;
}

const char *td_unrolled_name(const TdUnrolled *unrolled, size_t scalar) {
  const TdGraph *graph = unrolled->system->graph;
  size_t variable = variable_of(unrolled, scalar);
  return variable < graph->variables->len ? td_graph_variable(graph, variable)->name : "partial sum";
}

char *td_unrolled_label(const TdUnrolled *unrolled, size_t scalar) {
  size_t variable = variable_of(unrolled, scalar);
  TdShape shape = variable_shape(unrolled->system, variable);
  GString *label = g_string_new(td_unrolled_name(unrolled, scalar));
  size_t stride = td_shape_count(&shape);
  for (size_t axis = 0; axis < shape.rank; axis++) {
    stride /= shape.sizes[axis];
    g_string_append_printf(label, "%s%zu", axis ? ", " : "[",
                           (scalar - unrolled->bases[variable]) / stride % shape.sizes[axis] + 1);
  }
  return g_string_free(g_string_append(label, shape.rank ? "]" : ""), false);
}
