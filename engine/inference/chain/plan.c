#include "inference/chain/plan.h"

typedef struct {
  TdChainPlan *plan;
  const TdChainLayout *layout;
  TdTerms *terms;
  const TdProgram *program;
  size_t size;
} Builder;

/* A layer's matrices, dense. */
typedef struct {
  TdTerm *transition;
  TdTerm *covariance;
  TdTerm *offsets;
} Matrices;

static void add_term(const Builder *builder, TdTerm *sum, TdTerm term) {
  *sum = td_term_binary(builder->terms, TD_OP_ADD, *sum, term);
}

/* Layer 0 keeps the statics and shifts the lags; the others keep everything that they do not make. */
static void write_copies(const Builder *builder, const TdStage *stage, size_t layer, TdTerm *transition) {
  const GPtrArray *tracks = builder->layout->timeline->tracks;
  for (size_t slot = 0; layer > 0 && slot < builder->size; slot++)
    transition[slot * (builder->size + 1)] = TD_ONE;
  for (guint index = 0; layer == 0 && index < tracks->len; index++) {
    const TdTrack *track = tracks->pdata[index];
    if (track->axis < 0 && !track->passing)
      transition[td_chain_layout_slot(builder->layout, track, 0) * (builder->size + 1)] = TD_ONE;
    for (size_t lag = 1; lag < track->depth && stage->last > 1; lag++)
      transition[td_chain_layout_slot(builder->layout, track, lag) * builder->size +
                 td_chain_layout_slot(builder->layout, track, lag - 1)] = TD_ONE;
  }
}

static size_t output_slot(const Builder *builder, const TdPiece *piece, size_t output) {
  return td_chain_layout_slot(builder->layout, td_timeline_track(builder->layout->timeline, piece->outputs[output]), 0);
}

static void write_form(const Builder *builder, const TdMember *member, size_t form, TdTerm *row) {
  const TdAffine *affine = &member->timed->piece.forms[form];
  memset(row, 0, builder->size * sizeof(TdTerm));
  for (size_t index = 0; index < affine->count; index++)
    add_term(builder, &row[td_chain_layout_read(builder->layout, member, affine->summands[index].element)],
             affine->summands[index].coefficient);
}

static void write_matrices(const Builder *builder, const TdStage *stage, size_t layer, const Matrices *matrices) {
  size_t size = builder->size;
  memset(matrices->transition, 0, (2 * size + 1) * size * sizeof(TdTerm));
  write_copies(builder, stage, layer, matrices->transition);
  for (guint index = 0; index < stage->members->len; index++) {
    const TdMember *member = &g_array_index(stage->members, TdMember, index);
    const TdPiece *piece = &member->timed->piece;
    for (size_t output = 0; piece->outputs && member->layer == layer && output < piece->count; output++) {
      size_t slot = output_slot(builder, piece, output);
      write_form(builder, member, output, matrices->transition + slot * size);
      matrices->offsets[slot] = piece->forms[output].offset;
      for (size_t other = 0; piece->number_count > 0 && other < piece->count; other++)
        matrices->covariance[slot * size + output_slot(builder, piece, other)] =
            piece->numbers[output * piece->count + other];
    }
  }
}

static TdRegister *find_registers(const Builder *builder, size_t count, const TdTerm *terms) {
  TdRegister *registers = td_terms_new_array(builder->terms, TdRegister, count);
  for (size_t index = 0; index < count; index++)
    registers[index] = td_program_register(builder->program, terms[index]);
  return registers;
}

/* Entry (row, column) of the dense matrix is at row * row_step + column * column_step. */
static TdSparse compress(const Builder *builder, size_t rows, const TdTerm *dense, size_t row_step, size_t column_step,
                         bool keep_zeros) {
  size_t *starts = td_terms_new_array(builder->terms, size_t, rows + 1);
  g_autoptr(GArray) entries = g_array_sized_new(false, false, sizeof(TdSparseEntry), 1);
  bool in_pairs = true;
  for (size_t row = 0; row < rows; row++) {
    for (size_t column = 0; column < builder->size; column++) {
      TdTerm term = dense[row * row_step + column * column_step];
      if (term != TD_ZERO || keep_zeros)
        g_array_append_vals(entries, (&(TdSparseEntry){td_program_register(builder->program, term), column}), 1);
    }
    starts[row + 1] = entries->len;
    in_pairs &= entries->len == 2 * (row + 1);
  }
  TdSparseEntry *kept = td_terms_new_array(builder->terms, TdSparseEntry, entries->len);
  return (TdSparse){starts, memcpy(kept, entries->data, entries->len * sizeof(TdSparseEntry)), in_pairs};
}

static void add_noises(const Builder *builder, const TdStage *stage, size_t number, TdLayer *layer, bool *has_flat) {
  TdNoise *noises = td_terms_new_array(builder->terms, TdNoise, builder->size);
  layer->noises = noises;
  for (guint index = 0; index < stage->members->len; index++) {
    const TdMember *member = &g_array_index(stage->members, TdMember, index);
    const TdPiece *piece = &member->timed->piece;
    if (!piece->outputs || member->layer != number)
      continue;
    size_t *slots = td_terms_new_array(builder->terms, size_t, piece->count);
    for (size_t output = 0; output < piece->count; output++)
      slots[output] = output_slot(builder, piece, output);
    bool flat = piece->number_count == 0;
    noises[layer->noise_count++] =
        (TdNoise){piece, slots, flat ? NULL : find_registers(builder, piece->number_count, piece->numbers)};
    *has_flat |= flat;
  }
}

static TdLayer make_layer(const Builder *builder, const TdStage *stage, size_t number, const Matrices *matrices,
                          bool *has_flat) {
  size_t size = builder->size;
  bool narrow = size <= TD_NARROW_CHAIN;
  write_matrices(builder, stage, number, matrices);
  TdLayer layer = {.transition = compress(builder, size, matrices->transition, size, 1, narrow),
                   .transposed = compress(builder, size, matrices->transition, 1, size, narrow),
                   .covariance = compress(builder, size, matrices->covariance, size, 1, narrow),
                   .offsets = find_registers(builder, size, matrices->offsets)};
  add_noises(builder, stage, number, &layer, has_flat);
  layer.identity = layer.noise_count == 0;
  for (size_t entry = 0; entry < size * size; entry++) {
    layer.identity &= matrices->transition[entry] == (entry % (size + 1) == 0 ? TD_ONE : TD_ZERO);
    builder->plan->carried[entry % size] |= number == 0 && matrices->transition[entry] != TD_ZERO;
  }
  return layer;
}

static TdForm make_form(const Builder *builder, const TdMember *member, size_t number, TdForms *forms) {
  const TdPiece *piece = &member->timed->piece;
  g_autofree TdTerm *row = g_new(TdTerm, builder->size);
  write_form(builder, member, number, row);
  TdSparse sparse = compress(builder, 1, row, 0, 1, false);
  TdForm form = {piece, number, sparse.starts[1], sparse.entries,
                 .offset = td_program_register(builder->program, piece->forms[number].offset)};
  for (size_t index = 0; index < (piece->role == TD_QUERY ? 1 : TD_OBSERVED_COUNT); index++)
    form.numbers[index] = td_program_register(builder->program, piece->numbers[number + index]);
  for (const TdSparseEntry *entry = form.entries; entry < form.entries + form.count; entry++) {
    forms->span = MAX(forms->span, entry->column + 1);
    forms->reads[entry->column] = true;
    forms->varying |= entry->value.mask != 0;
    forms->learned |= entry->value.adjoints != NULL;
  }
  return form;
}

static TdForms make_forms(const Builder *builder, const GArray *members, TdRole role) {
  TdForms forms = {.reads = td_terms_new_array(builder->terms, bool, builder->size)};
  g_autoptr(GArray) list = g_array_sized_new(false, false, sizeof(TdForm), 1);
  for (guint index = 0; index < members->len; index++) {
    const TdMember *member = &g_array_index(members, TdMember, index);
    for (size_t number = 0; member->timed->piece.role == role && number < member->timed->piece.count; number++) {
      TdForm form = make_form(builder, member, number, &forms);
      g_array_append_val(list, form);
    }
  }
  forms.count = list->len;
  forms.forms = memcpy(td_terms_new_array(builder->terms, TdForm, list->len), list->data, list->len * sizeof(TdForm));
  return forms;
}

/* The program for the members that are queries, or for those that are not. */
static TdProgram *make_program(Builder *builder, const GArray *members, bool queries) {
  g_autoptr(GArray) roots =
      g_array_append_vals(g_array_new(false, false, sizeof(TdTerm)), ((TdTerm[]){TD_ZERO, TD_ONE}), 2);
  g_autofree TdTerm *row = g_new(TdTerm, builder->size);
  for (guint index = 0; index < members->len; index++) {
    const TdMember *member = &g_array_index(members, TdMember, index);
    const TdPiece *piece = &member->timed->piece;
    if ((piece->role == TD_QUERY) != queries)
      continue;
    td_piece_terms(piece, roots);
    for (size_t form = 0; form < piece->count; form++) {
      write_form(builder, member, form, row);
      for (size_t slot = 0; slot < builder->size; slot++)
        g_array_append_vals(roots, &row[slot], row[slot] != TD_ZERO);
    }
  }
  TdProgram *program = td_program_new(builder->terms, roots->len, (TdTerm *)roots->data, 0, NULL);
  builder->program = program;
  return program;
}

static TdSegment make_segment(Builder *builder, const TdStage *stage) {
  size_t size = builder->size;
  g_autofree TdTerm *room = g_new(TdTerm, (2 * size + 1) * size);
  Matrices matrices = {room, room + size * size, room + 2 * size * size};
  TdSegment segment = {stage->first, stage->last, make_program(builder, stage->members, false), stage->layer_count,
                       .has_flat = false};
  TdLayer *layers = td_terms_new_array(builder->terms, TdLayer, stage->layer_count);
  for (size_t layer = 0; layer < stage->layer_count; layer++)
    layers[layer] = make_layer(builder, stage, layer, &matrices, &segment.has_flat);
  segment.layers = layers;
  segment.observed = make_forms(builder, stage->members, TD_OBSERVATION);
  segment.query_program = make_program(builder, stage->members, true);
  segment.asked = make_forms(builder, stage->members, TD_QUERY);
  return segment;
}

static TdSegment make_final_segment(Builder *builder) {
  const GArray *pieces = builder->layout->timeline->pieces;
  g_autoptr(GArray) members = g_array_new(false, false, sizeof(TdMember));
  for (guint index = 0; index < pieces->len; index++)
    if (g_array_index(pieces, TdTimedPiece, index).final)
      g_array_append_vals(members, (&(TdMember){&g_array_index(pieces, TdTimedPiece, index), 0}), 1);
  return make_segment(builder, &(TdStage){.members = members});
}

TdChainPlan *td_chain_plan_new(TdLinearSystem *system, GError **error) {
  TdChainLayout *layout = td_chain_layout_new(system, error);
  if (layout && !system->graph->live && !td_chain_beats_a_tree(layout))
    g_clear_pointer(&layout, td_chain_layout_free);
  if (!layout)
    return NULL;
  TdChainPlan *plan = g_new0(TdChainPlan, 1);
  *plan = (TdChainPlan){layout, layout->size, g_new0(bool, layout->size), layout->stages->len,
                        g_new0(TdSegment, layout->stages->len + 1)};
  Builder builder = {plan, layout, system->terms, NULL, layout->size};
  for (size_t index = 0; index < plan->segment_count; index++)
    plan->segments[index] = make_segment(&builder, &g_array_index(layout->stages, TdStage, index));
  plan->segments[plan->segment_count] = make_final_segment(&builder);
  return plan;
}

void td_chain_plan_free(TdChainPlan *plan) {
  if (!plan)
    return;
  for (size_t index = 0; index <= plan->segment_count; index++) {
    td_program_free(plan->segments[index].program);
    td_program_free(plan->segments[index].query_program);
  }
  td_chain_layout_free(plan->layout);
  g_free(plan->carried);
  g_free(plan->segments);
  g_free(plan);
}
