#include "language/term.h"

#include <math.h>

#define CHUNK_TERMS 1024
#define PAGE_BYTES 16384

struct TdTerms {
  GPtrArray *chunks; /* Arrays of CHUNK_TERMS TdTermInfo, which never move. */
  size_t count;
  TdTerm *table; /* Open addressing; holds a term plus one. */
  size_t table_size;
  GPtrArray *pages;
  char *page;
  size_t page_left;
};

TdTerms *td_terms_new(void) {
  TdTerms *terms = g_new0(TdTerms, 1);
  terms->chunks = g_ptr_array_new_with_free_func(g_free);
  terms->pages = g_ptr_array_new_with_free_func(g_free);
  terms->table_size = 256;
  terms->table = g_new0(TdTerm, terms->table_size);
  td_term_constant(terms, 0);
  td_term_constant(terms, 1);
  return terms;
}

void td_terms_free(TdTerms *terms) {
  if (!terms)
    return;
  g_ptr_array_unref(terms->chunks);
  g_ptr_array_unref(terms->pages);
  g_free(terms->table);
  g_free(terms);
}

size_t td_terms_count(const TdTerms *terms) {
  return terms->count;
}

void *td_terms_allocate(TdTerms *terms, size_t bytes) {
  bytes = MAX((bytes + 7) & ~(size_t)7, 8);
  if (bytes > PAGE_BYTES / 4) {
    void *memory = g_malloc0(bytes);
    g_ptr_array_add(terms->pages, memory);
    return memory;
  }
  if (bytes > terms->page_left) {
    terms->page = g_malloc0(PAGE_BYTES);
    terms->page_left = PAGE_BYTES;
    g_ptr_array_add(terms->pages, terms->page);
  }
  terms->page_left -= bytes;
  return terms->page + terms->page_left;
}

const TdTermInfo *td_term_info(const TdTerms *terms, TdTerm term) {
  return (const TdTermInfo *)terms->chunks->pdata[term / CHUNK_TERMS] + term % CHUNK_TERMS;
}

static size_t hash(const TdTermInfo *info) {
  const guint64 odd = 0x9e3779b97f4a7c15;
  guint64 mixed = (info->number ^ (info->number >> 32) ^ ((guint64)info->operation << 56)) * odd;
  for (size_t index = 0; index < info->operand_count; index++)
    mixed = ((mixed ^ (mixed >> 29)) + info->operands[index]) * odd;
  return mixed ^ (mixed >> 32);
}

static bool equal(const TdTermInfo *left, const TdTermInfo *right) {
  return left->operation == right->operation && left->number == right->number &&
         left->operand_count == right->operand_count &&
         (left->operand_count == 0 ||
          memcmp(left->operands, right->operands, left->operand_count * sizeof(TdTerm)) == 0);
}

static TdTerm *find_slot(const TdTerms *terms, const TdTermInfo *info) {
  size_t place = hash(info) & (terms->table_size - 1);
  while (terms->table[place] && !equal(td_term_info(terms, terms->table[place] - 1), info))
    place = (place + 1) & (terms->table_size - 1);
  return &terms->table[place];
}

static void grow_table(TdTerms *terms) {
  g_free(terms->table);
  terms->table_size *= 2;
  terms->table = g_new0(TdTerm, terms->table_size);
  for (TdTerm term = 0; term < terms->count; term++)
    *find_slot(terms, td_term_info(terms, term)) = term + 1;
}

static TdTerm intern(TdTerms *terms, TdTermInfo info) {
  if (2 * terms->count >= terms->table_size)
    grow_table(terms);
  TdTerm *slot = find_slot(terms, &info);
  if (*slot)
    return *slot - 1;
  TdTerm *operands = info.operand_count ? td_terms_new_array(terms, TdTerm, info.operand_count) : NULL;
  for (size_t index = 0; index < info.operand_count; index++) {
    operands[index] = info.operands[index];
    info.uses |= td_term_info(terms, operands[index])->uses;
  }
  info.operands = operands;
  if (terms->count % CHUNK_TERMS == 0)
    g_ptr_array_add(terms->chunks, g_new(TdTermInfo, CHUNK_TERMS));
  *(TdTermInfo *)td_term_info(terms, terms->count) = info;
  *slot = ++terms->count;
  return *slot - 1;
}

TdTerm td_term_constant(TdTerms *terms, double value) {
  return intern(terms, (TdTermInfo){.operation = TD_OP_CONSTANT, .constant = value == 0 ? 0 : value});
}

TdTerm td_term_input(TdTerms *terms, size_t number) {
  return intern(terms, (TdTermInfo){.operation = TD_OP_INPUT, .uses = TD_USES_INPUT, .number = number});
}

TdTerm td_term_index(TdTerms *terms, double shift) {
  TdTerm index = intern(terms, (TdTermInfo){.operation = TD_OP_INDEX, .uses = TD_USES_INDEX});
  if (shift == 0)
    return index;
  TdTerm operands[] = {index, td_term_constant(terms, shift)};
  return intern(terms, (TdTermInfo){TD_OP_ADD, 0, 2, operands, {0}});
}

TdTerm td_term_load(TdTerms *terms, const TdArray *array, TdTerm row, TdTerm column) {
  return intern(terms, (TdTermInfo){TD_OP_LOAD, TD_USES_LOAD, 2, (TdTerm[]){row, column}, {.array = array}});
}

TdTerm td_term_element(TdTerms *terms, size_t variable, size_t rank, const TdTerm *indices) {
  return intern(terms, (TdTermInfo){TD_OP_ELEMENT, TD_USES_ELEMENT, rank, indices, {.number = variable}});
}

TdTerm td_term_choose(TdTerms *terms, TdTerm selector, size_t count, const TdTerm *options) {
  double chosen;
  if (td_term_is_constant(terms, selector, &chosen))
    return chosen >= 0 && chosen < count && chosen == floor(chosen) ? options[(size_t)chosen]
                                                                    : td_term_constant(terms, NAN);
  g_autofree TdTerm *operands = g_new(TdTerm, count + 1);
  operands[0] = selector;
  memcpy(operands + 1, options, count * sizeof(TdTerm));
  return intern(terms, (TdTermInfo){TD_OP_CHOOSE, 0, count + 1, operands, {0}});
}

TdTerm td_term_call(TdTerms *terms, const TdFunction *function, size_t count, const TdTerm *arguments) {
  return intern(terms, (TdTermInfo){TD_OP_CALL, 0, count, arguments, {.function = function}});
}

TdTerm td_term_result(TdTerms *terms, TdTerm call, size_t number) {
  return intern(terms, (TdTermInfo){TD_OP_RESULT, 0, 1, &call, {.number = number}});
}

double td_operation_apply(TdOperation operation, double left, double right) {
  switch (operation) {
  case TD_OP_ADD:
    return left + right;
  case TD_OP_SUBTRACT:
    return left - right;
  case TD_OP_MULTIPLY:
    return left * right;
  case TD_OP_DIVIDE:
    return left / right;
  case TD_OP_POWER:
    return pow(left, right);
  case TD_OP_EQUALS:
    return left == right;
  case TD_OP_NEGATE:
    return -left;
  case TD_OP_EXP:
    return exp(left);
  case TD_OP_LOG:
    return log(left);
  case TD_OP_SQRT:
    return sqrt(left);
  case TD_OP_SIN:
    return sin(left);
  case TD_OP_COS:
    return cos(left);
  case TD_OP_TANH:
    return tanh(left);
  case TD_OP_ABS:
    return fabs(left);
  default:
    return NAN;
  }
}

bool td_term_is_constant(const TdTerms *terms, TdTerm term, double *value) {
  const TdTermInfo *info = td_term_info(terms, term);
  if (info->operation == TD_OP_CONSTANT && value)
    *value = info->constant;
  return info->operation == TD_OP_CONSTANT;
}

static bool is_whole(const TdTerms *terms, TdTerm term, double *value) {
  return td_term_is_constant(terms, term, value) && fabs(*value) < 0x1p53 && *value == floor(*value);
}

bool td_term_is_shifted_index(const TdTerms *terms, TdTerm term, gint64 *shift) {
  const TdTermInfo *info = td_term_info(terms, term);
  double value = 0;
  bool shifted = info->operation == TD_OP_INDEX ||
                 (info->operation == TD_OP_ADD && td_term_info(terms, info->operands[0])->operation == TD_OP_INDEX &&
                  is_whole(terms, info->operands[1], &value));
  if (shifted && shift)
    *shift = (gint64)value;
  return shifted;
}

/* Sums of the index and whole numbers have one form, so that equal references are equal terms. */
static TdTerm simplify_sum(TdTerms *terms, double sign, TdTerm left, TdTerm right) {
  gint64 shift;
  double value;
  if (right == TD_ZERO)
    return left;
  if (left == TD_ZERO)
    return sign > 0 ? right : td_term_unary(terms, TD_OP_NEGATE, right);
  if (td_term_is_shifted_index(terms, left, &shift) && is_whole(terms, right, &value))
    return td_term_index(terms, (double)shift + sign * value);
  if (sign > 0 && td_term_is_shifted_index(terms, right, &shift) && is_whole(terms, left, &value))
    return td_term_index(terms, (double)shift + value);
  return TD_NO_TERM;
}

static TdTerm simplify(TdTerms *terms, TdOperation operation, TdTerm left, TdTerm right) {
  double value;
  switch (operation) {
  case TD_OP_ADD:
  case TD_OP_SUBTRACT:
    return simplify_sum(terms, operation == TD_OP_ADD ? 1 : -1, left, right);
  case TD_OP_MULTIPLY:
    if (left == TD_ZERO || right == TD_ZERO)
      return TD_ZERO;
    return left == TD_ONE ? right : right == TD_ONE ? left : TD_NO_TERM;
  case TD_OP_DIVIDE:
    return left == TD_ZERO || right == TD_ONE ? left : TD_NO_TERM;
  case TD_OP_POWER:
    if (td_term_is_constant(terms, right, &value) && value == 2)
      return intern(terms, (TdTermInfo){TD_OP_MULTIPLY, 0, 2, (TdTerm[]){left, left}, {0}});
    return right == TD_ZERO ? TD_ONE : right == TD_ONE ? left : TD_NO_TERM;
  default:
    return TD_NO_TERM;
  }
}

TdTerm td_term_binary(TdTerms *terms, TdOperation operation, TdTerm left, TdTerm right) {
  double first;
  double second;
  if (td_term_is_constant(terms, left, &first) && td_term_is_constant(terms, right, &second))
    return td_term_constant(terms, td_operation_apply(operation, first, second));
  TdTerm simple = simplify(terms, operation, left, right);
  return simple != TD_NO_TERM ? simple : intern(terms, (TdTermInfo){operation, 0, 2, (TdTerm[]){left, right}, {0}});
}

TdTerm td_term_unary(TdTerms *terms, TdOperation operation, TdTerm operand) {
  double value;
  if (td_term_is_constant(terms, operand, &value))
    return td_term_constant(terms, td_operation_apply(operation, value, 0));
  return intern(terms, (TdTermInfo){operation, 0, 1, &operand, {0}});
}
