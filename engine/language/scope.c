#include "language/scope.h"

#include "language/bounds.h"
#include "language/suggest.h"

/* Work is counted in multiplications of plain numbers. The budget is a few seconds, and more with more data. */
#define MOST_WORK 4e9
#define WORK_FOR_A_CELL 1e3
#define WORK_OF_A_TERM 1e2
#define WORK_OF_A_NEW_NUMBER 4
/* All the arrays together may be this many times the largest. */
#define MOST_ARRAYS 4

TdScope *td_scope_new(TdTerms *terms) {
  static const TdScopeHooks none;
  TdScope *scope = g_new0(TdScope, 1);
  scope->terms = terms;
  scope->hooks = &none;
  scope->values = g_hash_table_new(g_str_hash, g_str_equal);
  scope->externs = g_hash_table_new(g_str_hash, g_str_equal);
  scope->scratch = g_ptr_array_new_with_free_func(g_free);
  return scope;
}

void td_scope_free(TdScope *scope) {
  if (!scope)
    return;
  g_hash_table_unref(scope->values);
  g_hash_table_unref(scope->externs);
  g_ptr_array_unref(scope->scratch);
  g_free(scope);
}

TdTensor td_scope_keep(TdScope *scope, const char *name, const TdTensor *value) {
  size_t count = td_shape_count(&value->shape);
  scope->kept_bytes += count * (value->numbers ? sizeof(double) : sizeof(TdTerm));
  if (!value->numbers)
    return (TdTensor){.shape = value->shape, .terms = td_tensor_keep_terms(scope->terms, value)};
  TdArray *array = td_terms_new_array(scope->terms, TdArray, 1);
  array->name = name;
  array->rows = value->shape.rank ? value->shape.sizes[0] : 1;
  array->width = array->rows ? count / array->rows : 0;
  array->values = td_terms_new_array(scope->terms, double, MAX(count, 1));
  memcpy(array->values, value->numbers, count * sizeof(double));
  return (TdTensor){.shape = value->shape, .numbers = array->values, .array = array};
}

void td_scope_lend(TdScope *scope, const char *name, const TdTensor *value) {
  if (value)
    g_hash_table_insert(scope->values, (void *)name, (void *)value);
  else
    g_hash_table_remove(scope->values, name);
}

const TdTensor *td_scope_define(TdScope *scope, const char *name, const TdTensor *value) {
  TdTensor *kept = td_terms_new_array(scope->terms, TdTensor, 1);
  *kept = td_scope_keep(scope, name, value);
  td_scope_lend(scope, name, kept);
  return kept;
}

const TdTensor *td_scope_find(const TdScope *scope, const char *name) {
  return g_hash_table_lookup(scope->values, name);
}

bool td_scope_fail_unknown(const TdScope *scope, const TdSyntax *name, GError **error) {
  g_autoptr(GPtrArray) names = g_ptr_array_new();
  GHashTableIter each;
  g_hash_table_iter_init(&each, scope->values);
  for (void *key = NULL; g_hash_table_iter_next(&each, &key, NULL);)
    g_ptr_array_add(names, key);
  if (scope->hooks->list_names)
    scope->hooks->list_names(scope->user, names);
  g_autofree char *suggestion = td_suggest(name->text, names->len, (const char *const *)names->pdata);
  return td_fail_at(error, name->span, "unknown name '%s'%s", name->text, suggestion);
}

bool td_scope_spend(TdScope *scope, double on_numbers, double on_terms, TdSpan span, GError **error) {
  scope->work += on_numbers + WORK_OF_A_TERM * on_terms;
  if (td_terms_count(scope->terms) + on_terms > TD_MOST_TERMS)
    return td_fail_at(error, span,
                      "this makes more scalar operations than the limit of %d\nWrite it as a loop over the rows.",
                      TD_MOST_TERMS);
  return scope->work <= MOST_WORK + WORK_FOR_A_CELL * scope->data_cells ||
         td_fail_at(error, span, "working out the expressions up to here takes more arithmetic than the limit");
}

static void *new_elements(TdScope *scope, const TdShape *shape, bool numbers, TdSpan span, GError **error) {
  double count = 1;
  for (size_t axis = 0; axis < shape->rank; axis++)
    count *= shape->sizes[axis];
  size_t most = TD_MOST_NUMBERS + scope->data_cells;
  if (count > most) {
    td_fail_at(error, span, "this is %s, and the limit is %zu elements", td_shape_words(shape).text, most);
    return NULL;
  }
  size_t bytes = MAX((size_t)count, 1) * (numbers ? sizeof(double) : sizeof(TdTerm));
  if (scope->scratch_bytes + scope->kept_bytes + bytes > MOST_ARRAYS * most * sizeof(double)) {
    td_fail_at(error, span, "the arrays up to here hold more than the limit of %zu numbers", MOST_ARRAYS * most);
    return NULL;
  }
  if (!td_scope_spend(scope, WORK_OF_A_NEW_NUMBER * count, numbers ? 0 : count, span, error))
    return NULL;
  void *elements = g_malloc0(bytes);
  scope->scratch_bytes += bytes;
  g_ptr_array_add(scope->scratch, elements);
  return elements;
}

double *td_scope_new_numbers(TdScope *scope, const TdShape *shape, TdSpan span, TdTensor *tensor, GError **error) {
  double *numbers = new_elements(scope, shape, true, span, error);
  *tensor = (TdTensor){.shape = *shape, .numbers = numbers};
  return numbers;
}

TdTerm *td_scope_new_terms(TdScope *scope, const TdShape *shape, TdSpan span, TdTensor *tensor, GError **error) {
  TdTerm *terms = new_elements(scope, shape, false, span, error);
  *tensor = (TdTensor){.shape = *shape, .terms = terms};
  return terms;
}

void td_scope_release(TdScope *scope) {
  g_ptr_array_set_size(scope->scratch, 0);
  scope->scratch_bytes = 0;
}
