/* Traversing and rewriting terms. */
#include "language/term.h"

static int compare_terms(const void *left, const void *right) {
  TdTerm first = *(const TdTerm *)left;
  TdTerm second = *(const TdTerm *)right;
  return (first > second) - (first < second);
}

GArray *td_terms_walk(const TdTerms *terms, size_t count, const TdTerm *roots, TdAdmit admit, void *user) {
  GArray *order = g_array_new(false, false, sizeof(TdTerm));
  g_autoptr(GArray) pending = g_array_append_vals(g_array_new(false, false, sizeof(TdTerm)), roots, count);
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
  while (pending->len > 0) {
    TdTerm term = g_array_index(pending, TdTerm, pending->len - 1);
    g_array_set_size(pending, pending->len - 1);
    bool descend = true;
    if (!admit(terms, term, &descend, user) || !g_hash_table_add(seen, GUINT_TO_POINTER(term)))
      continue;
    g_array_append_val(order, term);
    const TdTermInfo *info = td_term_info(terms, term);
    if (descend)
      g_array_append_vals(pending, info->operands, info->operand_count);
  }
  g_array_sort(order, compare_terms);
  return order;
}

static bool admit_by_use(const TdTerms *terms, TdTerm term, bool *descend G_GNUC_UNUSED, void *uses) {
  return !uses || (td_term_info(terms, term)->uses & GPOINTER_TO_UINT(uses));
}

GArray *td_terms_reachable(const TdTerms *terms, size_t count, const TdTerm *roots, unsigned uses) {
  return td_terms_walk(terms, count, roots, admit_by_use, GUINT_TO_POINTER(uses));
}

gssize td_terms_place(const GArray *order, TdTerm term) {
  const TdTerm *terms = (const TdTerm *)order->data;
  size_t low = 0;
  for (size_t high = order->len; low < high;) {
    size_t middle = (low + high) / 2;
    if (terms[middle] < term)
      low = middle + 1;
    else
      high = middle;
  }
  return low < order->len && terms[low] == term ? (gssize)low : -1;
}

TdTerm td_term_remake(TdTerms *terms, TdTerm term, const TdTerm *operands) {
  const TdTermInfo *info = td_term_info(terms, term);
  if (info->operand_count == 0 || memcmp(operands, info->operands, info->operand_count * sizeof(TdTerm)) == 0)
    return term;
  switch (info->operation) {
  case TD_OP_LOAD:
    return td_term_load(terms, info->array, operands[0], operands[1]);
  case TD_OP_ELEMENT:
    return td_term_element(terms, info->number, info->operand_count, operands);
  case TD_OP_CHOOSE:
    return td_term_choose(terms, operands[0], info->operand_count - 1, operands + 1);
  case TD_OP_CALL:
    return td_term_call(terms, info->function, info->operand_count, operands);
  case TD_OP_RESULT:
    return td_term_result(terms, operands[0], info->number);
  default:
    return info->operand_count == 1 ? td_term_unary(terms, info->operation, operands[0])
                                    : td_term_binary(terms, info->operation, operands[0], operands[1]);
  }
}

static void replace_all(const GArray *order, const TdTerm *replacements, size_t count, TdTerm *terms) {
  for (size_t index = 0; index < count; index++) {
    gssize place = td_terms_place(order, terms[index]);
    if (place >= 0)
      terms[index] = replacements[place];
  }
}

void td_terms_rewrite(TdTerms *terms, size_t count, TdTerm *roots, unsigned uses, TdRewrite rewrite, void *user) {
  g_autoptr(GArray) order = td_terms_reachable(terms, count, roots, uses);
  g_autofree TdTerm *replacements = g_new0(TdTerm, order->len + 1);
  g_autoptr(GArray) operands = g_array_sized_new(false, false, sizeof(TdTerm), 4);
  for (size_t place = 0; place < order->len; place++) {
    TdTerm term = g_array_index(order, TdTerm, place);
    const TdTermInfo *info = td_term_info(terms, term);
    g_array_append_vals(g_array_set_size(operands, 0), info->operands, info->operand_count);
    replace_all(order, replacements, operands->len, (TdTerm *)operands->data);
    replacements[place] = rewrite(terms, td_term_remake(terms, term, (TdTerm *)operands->data), user);
  }
  replace_all(order, replacements, count, roots);
}

/* Only the index itself is replaced: a remade term may have folded down to the replacement, which must then stay. */
typedef struct {
  TdTerm index;
  bool done;
} Substitution;

static TdTerm substitute(TdTerms *terms, TdTerm term, void *user) {
  Substitution *substitution = user;
  if (substitution->done || td_term_info(terms, term)->operation != TD_OP_INDEX)
    return term;
  substitution->done = true;
  return substitution->index;
}

void td_terms_substitute_index(TdTerms *terms, size_t count, TdTerm *roots, TdTerm index) {
  if (td_term_info(terms, index)->operation != TD_OP_INDEX)
    td_terms_rewrite(terms, count, roots, TD_USES_INDEX, substitute, &(Substitution){index, false});
}
