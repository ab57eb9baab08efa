#include "inference/linear/affine.h"

static bool is_random(const TdTerms *terms, TdTerm term) {
  return td_term_info(terms, term)->uses & TD_USES_ELEMENT;
}

TdTerm td_term_add_product(TdTerms *terms, TdTerm sum, TdTerm weight, TdTerm term) {
  return td_term_binary(terms, TD_OP_ADD, sum, td_term_binary(terms, TD_OP_MULTIPLY, weight, term));
}

/* The coefficients are the root's derivatives, found backwards so that a long sum takes one pass. */
typedef struct {
  TdTerms *terms;
  const GArray *order;
  TdTerm *weights;
} Pass;

static void pass_weight(const Pass *pass, TdTerm operand, TdTerm weight, TdTerm factor) {
  gssize place = td_terms_place(pass->order, operand);
  if (place >= 0)
    pass->weights[place] = td_term_add_product(pass->terms, pass->weights[place], weight, factor);
}

static bool pass_back(const Pass *pass, const TdTermInfo *info, TdTerm weight) {
  TdTerms *terms = pass->terms;
  const TdTerm *operands = info->operands;
  switch (info->operation) {
  case TD_OP_ELEMENT:
    for (size_t axis = 0; axis < info->operand_count; axis++)
      if (is_random(terms, operands[axis]))
        return false;
    return true;
  case TD_OP_ADD:
  case TD_OP_SUBTRACT:
    pass_weight(pass, operands[0], weight, TD_ONE);
    pass_weight(pass, operands[1], weight, td_term_constant(terms, info->operation == TD_OP_ADD ? 1 : -1));
    return true;
  case TD_OP_NEGATE:
    pass_weight(pass, operands[0], weight, td_term_constant(terms, -1));
    return true;
  case TD_OP_MULTIPLY:
    pass_weight(pass, operands[0], weight, operands[1]);
    pass_weight(pass, operands[1], weight, operands[0]);
    return !is_random(terms, operands[0]) || !is_random(terms, operands[1]);
  case TD_OP_DIVIDE:
    pass_weight(pass, operands[0], td_term_binary(terms, TD_OP_DIVIDE, weight, operands[1]), TD_ONE);
    return !is_random(terms, operands[1]);
  case TD_OP_CHOOSE:
    for (size_t option = 1; option < info->operand_count; option++)
      pass_weight(pass, operands[option], weight,
                  td_term_binary(terms, TD_OP_EQUALS, operands[0], td_term_constant(terms, (double)option - 1)));
    return !is_random(terms, operands[0]);
  default:
    return false;
  }
}

static TdTerm without_elements(TdTerms *terms, TdTerm term, void *user G_GNUC_UNUSED) {
  return td_term_info(terms, term)->operation == TD_OP_ELEMENT ? TD_ZERO : term;
}

bool td_affine_from_term(TdTerms *terms, TdTerm term, TdAffine *affine) {
  *affine = (TdAffine){.offset = term};
  if (!is_random(terms, term))
    return true;
  g_autoptr(GArray) order = td_terms_reachable(terms, 1, &term, TD_USES_ELEMENT);
  g_autofree TdTerm *weights = g_new0(TdTerm, order->len);
  weights[order->len - 1] = TD_ONE;
  size_t elements = 0;
  for (size_t place = order->len; place-- > 0;) {
    const TdTermInfo *info = td_term_info(terms, g_array_index(order, TdTerm, place));
    if (!pass_back(&(Pass){terms, order, weights}, info, weights[place]))
      return false;
    elements += info->operation == TD_OP_ELEMENT;
  }
  TdSummand *summands = td_terms_new_array(terms, TdSummand, elements);
  for (size_t place = 0; place < order->len; place++) {
    TdTerm element = g_array_index(order, TdTerm, place);
    if (td_term_info(terms, element)->operation == TD_OP_ELEMENT && weights[place] != TD_ZERO)
      summands[affine->count++] = (TdSummand){element, weights[place]};
  }
  affine->summands = summands;
  td_terms_rewrite(terms, 1, &affine->offset, TD_USES_ELEMENT, without_elements, NULL);
  return true;
}
