#include "language/instruction.h"

/* One vector more than the lanes, so that registers do not all fall into the same few cache sets. */
#define STRIDE (TD_LANES + TD_WIDEST)

/* Where a term's numbers live. The adjoints of each area are cleared at a different time. */
typedef enum { AREA_SHARED, AREA_BROADCAST, AREA_FREE, AREA_LANES, AREA_COUNT } Area;

typedef struct {
  Area area;
  bool active;
  bool broadcast; /* A shared term that some instruction wants in every lane. */
  TdRegister own;
  TdRegister spread;
  const TdCall *call;
} Slot;

typedef struct {
  double *values;
  double *adjoints;
  size_t value_count;
  size_t adjoint_count;
} Storage;

struct TdProgram {
  GArray *order; /* TdTerm */
  Slot *slots;   /* One for each of those. */
  Storage areas[AREA_COUNT];
  GArray *shared;  /* TdInstruction */
  GArray *varying; /* TdInstruction */
  GPtrArray *owned;
  const TdInterpreter *interpreter;
  double discarded[STRIDE]; /* For results and adjoints that nothing reads. */
  double zeros[STRIDE];
};

static bool loads_rows(const TdTerms *terms, const TdTermInfo *info) {
  double column;
  return info->operation == TD_OP_LOAD && td_term_is_shifted_index(terms, info->operands[0], NULL) &&
         td_term_is_constant(terms, info->operands[1], &column) && column >= 0 && column < info->array->width;
}

static bool admit(const TdTerms *terms, TdTerm term, bool *descend, void *free_terms) {
  *descend =
      !g_hash_table_contains(free_terms, GUINT_TO_POINTER(term)) && !loads_rows(terms, td_term_info(terms, term));
  return true;
}

static Slot *slot_of(const TdProgram *program, TdTerm term) {
  return &program->slots[td_terms_place(program->order, term)];
}

static void classify(TdProgram *program, const TdTerms *terms, const TdTermInfo *info, Slot *slot) {
  g_assert(info->operation != TD_OP_ELEMENT);
  slot->active = info->operation == TD_OP_INPUT;
  if (info->operation == TD_OP_INDEX || loads_rows(terms, info)) {
    slot->area = AREA_LANES;
    return;
  }
  for (size_t index = 0; index < info->operand_count; index++) {
    const Slot *operand = slot_of(program, info->operands[index]);
    if (operand->area != AREA_SHARED)
      slot->area = AREA_LANES;
    slot->active |= operand->active && info->operation != TD_OP_LOAD && info->operation != TD_OP_EQUALS;
  }
  size_t spread = info->operation == TD_OP_CHOOSE ? 1 : info->operand_count;
  for (size_t index = 0; slot->area == AREA_LANES && index < spread; index++) {
    Slot *operand = slot_of(program, info->operands[index]);
    operand->broadcast = operand->area == AREA_SHARED;
  }
}

static void count_register(TdProgram *program, Area area, bool active) {
  size_t size = area == AREA_SHARED ? 1 : STRIDE;
  program->areas[area].value_count += size;
  program->areas[area].adjoint_count += active ? size : 0;
}

/* Takes the next register of an area that has its memory. */
static TdRegister take(TdProgram *program, Area area, bool active) {
  const Storage *storage = &program->areas[area];
  TdRegister taken = {storage->values + storage->value_count,
                      active ? storage->adjoints + storage->adjoint_count : NULL, area == AREA_SHARED ? 0 : SIZE_MAX};
  count_register(program, area, active);
  return taken;
}

static void *own(TdProgram *program, size_t bytes) {
  void *memory = g_malloc0(bytes + 1);
  g_ptr_array_add(program->owned, memory);
  return memory;
}

static TdRegister operand_register(const TdProgram *program, const Slot *user, TdTerm operand) {
  const Slot *slot = slot_of(program, operand);
  return user->area == AREA_LANES && slot->area == AREA_SHARED ? slot->spread : slot->own;
}

static bool is_written(const TdFunction *function, size_t result) {
  return !function->written || function->written[result];
}

static const TdCall *make_call(TdProgram *program, const TdTermInfo *info, const Slot *slot) {
  size_t arguments = info->operand_count;
  size_t results = info->function->result_count;
  TdCall *call = own(program, sizeof(TdCall) + 2 * (arguments + results) * sizeof(double *));
  double **tables = (double **)(call + 1);
  *call = (TdCall){info->function,         arguments,          tables,
                   tables + 2 * arguments, tables + arguments, tables + 2 * arguments + results};
  for (size_t index = 0; index < arguments; index++) {
    TdRegister argument = operand_register(program, slot, info->operands[index]);
    call->arguments[index] = argument.values;
    call->argument_adjoints[index] = argument.adjoints ? argument.adjoints : program->discarded;
  }
  for (size_t index = 0; index < results; index++) {
    TdRegister result = is_written(info->function, index) ? take(program, slot->area, slot->active) : (TdRegister){0};
    call->results[index] = result.values ? result.values : program->discarded;
    call->result_adjoints[index] = result.adjoints ? result.adjoints : program->zeros;
  }
  return call;
}

static TdInstruction make_instruction(TdProgram *program, const TdTerms *terms, const TdTermInfo *info,
                                      const Slot *slot) {
  TdInstruction made = {.operation = info->operation, .active = slot->active, .result = slot->own};
  if (loads_rows(terms, info)) {
    made.operation = TD_OP_LOAD_ROWS;
    made.array = info->array;
    made.column = (size_t)td_term_info(terms, info->operands[1])->constant;
    td_term_is_shifted_index(terms, info->operands[0], &made.shift);
    return made;
  }
  if (info->operand_count > 0) {
    made.left = operand_register(program, slot, info->operands[0]);
    made.right = operand_register(program, slot, info->operands[info->operand_count - 1]);
  }
  if (info->operation == TD_OP_INPUT) {
    made.input = info->number;
  } else if (info->operation == TD_OP_LOAD) {
    made.array = info->array;
  } else if (info->operation == TD_OP_CALL) {
    made.call = slot->call;
  } else if (info->operation == TD_OP_CHOOSE) {
    made.option_count = info->operand_count - 1;
    TdRegister *options = own(program, made.option_count * sizeof(TdRegister));
    for (size_t index = 0; index < made.option_count; index++)
      options[index] = slot_of(program, info->operands[index + 1])->own;
    made.options = options;
  }
  return made;
}

static void count_registers(TdProgram *program, const TdTermInfo *info, const Slot *slot) {
  if (slot->area != AREA_FREE && info->operation == TD_OP_CALL) {
    for (size_t result = 0; result < info->function->result_count; result++)
      if (is_written(info->function, result))
        count_register(program, slot->area, slot->active);
  } else if (slot->area == AREA_FREE || info->operation != TD_OP_RESULT) {
    count_register(program, slot->area, slot->active);
  }
  if (slot->broadcast)
    count_register(program, AREA_BROADCAST, slot->active);
}

static void emit(TdProgram *program, const TdTerms *terms, const TdTermInfo *info, Slot *slot) {
  if (slot->area == AREA_FREE) {
    slot->own = take(program, slot->area, slot->active);
    return;
  }
  if (info->operation == TD_OP_CALL) {
    slot->call = make_call(program, info, slot);
  } else if (info->operation == TD_OP_RESULT) {
    const TdCall *call = slot_of(program, info->operands[0])->call;
    slot->own = (TdRegister){call->results[info->number], slot->active ? call->result_adjoints[info->number] : NULL,
                             slot->area == AREA_SHARED ? 0 : SIZE_MAX};
  } else {
    slot->own = take(program, slot->area, slot->active);
  }
  if (info->operation == TD_OP_CONSTANT) {
    slot->own.values[0] = info->constant;
  } else if (info->operation != TD_OP_RESULT) {
    TdInstruction instruction = make_instruction(program, terms, info, slot);
    g_array_append_val(slot->area == AREA_SHARED ? program->shared : program->varying, instruction);
  }
  if (slot->broadcast) {
    slot->spread = take(program, AREA_BROADCAST, slot->active);
    TdInstruction spread = {TD_OP_BROADCAST, slot->active, slot->spread, slot->own, slot->own, {0}};
    g_array_append_val(program->shared, spread);
  }
}

static void allocate_areas(TdProgram *program) {
  for (Storage *area = program->areas; area < program->areas + AREA_COUNT; area++) {
    double *values = g_aligned_alloc0(area->value_count + area->adjoint_count + 1, sizeof(double), 64);
    *area = (Storage){values, values + area->value_count, 0, 0};
  }
}

TdProgram *td_program_new(const TdTerms *terms, size_t root_count, const TdTerm *roots, size_t free_count,
                          const TdTerm *free_terms) {
  g_autoptr(GHashTable) free_set = g_hash_table_new(NULL, NULL);
  for (size_t index = 0; index < free_count; index++)
    g_hash_table_add(free_set, GUINT_TO_POINTER(free_terms[index]));
  g_autoptr(GArray) wanted = g_array_append_vals(g_array_new(false, false, sizeof(TdTerm)), roots, root_count);
  g_array_append_vals(wanted, free_terms, free_count);
  TdProgram *program = g_new0(TdProgram, 1);
  program->order = td_terms_walk(terms, wanted->len, (TdTerm *)wanted->data, admit, free_set);
  program->slots = g_new0(Slot, program->order->len + 1);
  program->shared = g_array_new(false, false, sizeof(TdInstruction));
  program->varying = g_array_new(false, false, sizeof(TdInstruction));
  program->owned = g_ptr_array_new_with_free_func(g_free);
  program->interpreter = TD_BEST(td_interpreter);
  const TdTerm *order = (TdTerm *)program->order->data;
  for (size_t place = 0; place < program->order->len; place++)
    if (g_hash_table_contains(free_set, GUINT_TO_POINTER(order[place])))
      program->slots[place] = (Slot){.area = AREA_FREE, .active = true};
    else
      classify(program, terms, td_term_info(terms, order[place]), &program->slots[place]);
  for (size_t place = 0; place < program->order->len; place++)
    count_registers(program, td_term_info(terms, order[place]), &program->slots[place]);
  allocate_areas(program);
  for (size_t place = 0; place < program->order->len; place++)
    emit(program, terms, td_term_info(terms, order[place]), &program->slots[place]);
  return program;
}

void td_program_free(TdProgram *program) {
  if (!program)
    return;
  for (Area area = 0; area < AREA_COUNT; area++)
    g_aligned_free(program->areas[area].values);
  g_array_unref(program->order);
  g_array_unref(program->shared);
  g_array_unref(program->varying);
  g_ptr_array_unref(program->owned);
  g_free(program->slots);
  g_free(program);
}

TdRegister td_program_register(const TdProgram *program, TdTerm term) {
  g_assert(td_terms_place(program->order, term) >= 0);
  return slot_of(program, term)->own;
}

static void clear_adjoints(TdProgram *program, Area area) {
  if (program->areas[area].adjoint_count > 0)
    memset(program->areas[area].adjoints, 0, program->areas[area].adjoint_count * sizeof(double));
}

bool td_program_prepare(TdProgram *program, const double *inputs, GError **error) {
  TdRun run = {.inputs = inputs, .lanes = 1};
  return program->interpreter->forward((TdInstruction *)program->shared->data, program->shared->len, &run, error);
}

bool td_program_run(TdProgram *program, gint64 first, size_t lanes, GError **error) {
  clear_adjoints(program, AREA_FREE);
  TdRun run = {.first = first, .lanes = lanes};
  if (program->interpreter->forward((TdInstruction *)program->varying->data, program->varying->len, &run, error))
    return true;
  if (error && *error && program->areas[AREA_FREE].value_count == 0) {
    g_autofree char *message = (*error)->message;
    (*error)->message = g_strdup_printf("%s\nThis is at index %" G_GINT64_FORMAT " of the loop.", message,
                                        first + (gint64)run.failed_lane);
  }
  return false;
}

void td_program_begin_reverse(TdProgram *program) {
  for (Area area = 0; area < AREA_COUNT; area++)
    clear_adjoints(program, area);
}

void td_program_reverse(TdProgram *program, size_t lanes) {
  program->interpreter->reverse((TdInstruction *)program->varying->data, program->varying->len,
                                &(TdRun){.lanes = lanes});
  clear_adjoints(program, AREA_LANES);
}

void td_program_end_reverse(TdProgram *program, double *input_adjoints) {
  program->interpreter->reverse((TdInstruction *)program->shared->data, program->shared->len,
                                &(TdRun){.input_adjoints = input_adjoints, .lanes = 1});
}
