#include "graph/gather.h"

/* The most terms in the options' common form, which also bounds the depth of the recursion. */
enum { LARGEST_FORM = 200 };

typedef struct {
  TdTerms *terms;
  TdTerm selector;
  size_t count;
  size_t visited;
} Gathering;

static bool is_random(const TdTerms *terms, TdTerm term) {
  return td_term_info(terms, term)->uses & TD_USES_ELEMENT;
}

static TdTerm merge(Gathering *gathering, const TdTerm *options) {
  TdTerms *terms = gathering->terms;
  const TdTermInfo *first = td_term_info(terms, options[0]);
  bool equal = true;
  bool known = true;
  bool alike = true;
  for (size_t option = 0; option < gathering->count; option++) {
    const TdTermInfo *info = td_term_info(terms, options[option]);
    equal &= info == first;
    known &= !is_random(terms, options[option]);
    alike &= info->operation == first->operation && info->number == first->number &&
             info->operand_count == first->operand_count;
  }
  if (++gathering->visited > LARGEST_FORM || !(known || alike))
    return TD_NO_TERM;
  if (equal || known)
    return equal ? options[0] : td_term_choose(terms, gathering->selector, gathering->count, options);
  g_autofree TdTerm *operands = g_new(TdTerm, first->operand_count);
  g_autofree TdTerm *parts = g_new0(TdTerm, gathering->count + 1);
  for (size_t operand = 0; operand < first->operand_count; operand++) {
    for (size_t option = 0; option < gathering->count; option++)
      parts[option] = td_term_info(terms, options[option])->operands[operand];
    operands[operand] = merge(gathering, parts);
    if (operands[operand] == TD_NO_TERM)
      return TD_NO_TERM;
  }
  return td_term_remake(terms, options[0], operands);
}

/* Known options, such as a reference level of 0, are split off: option = known part + weight * random part. */
TdTerm td_term_gather(TdTerms *terms, TdTerm selector, size_t count, const TdTerm *options) {
  if (!count)
    return TD_NO_TERM;
  g_autofree TdTerm *knowns = g_new0(TdTerm, count);
  g_autofree TdTerm *weights = g_new0(TdTerm, count);
  g_autofree TdTerm *randoms = g_new0(TdTerm, count);
  TdTerm stand_in = TD_ZERO;
  for (size_t option = 0; option < count && stand_in == TD_ZERO; option++)
    stand_in = is_random(terms, options[option]) ? options[option] : TD_ZERO;
  for (size_t option = 0; option < count; option++) {
    bool random = is_random(terms, options[option]);
    knowns[option] = random ? TD_ZERO : options[option];
    weights[option] = random ? TD_ONE : TD_ZERO;
    randoms[option] = random ? options[option] : stand_in;
  }
  Gathering gathering = {terms, selector, count, 0};
  TdTerm known = merge(&gathering, knowns);
  TdTerm weight = merge(&gathering, weights);
  TdTerm random = merge(&gathering, randoms);
  if (random == TD_NO_TERM)
    return TD_NO_TERM;
  return td_term_binary(terms, TD_OP_ADD, known, td_term_binary(terms, TD_OP_MULTIPLY, weight, random));
}
