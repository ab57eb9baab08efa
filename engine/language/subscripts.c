#include "language/subscripts.h"

bool td_subscripts_complete(TdSubscripts *subscripts, const TdShape *shape, GError **error) {
  if (subscripts->count > shape->rank)
    return td_fail_at(error, subscripts->span, "this gives %zu %s to %s", subscripts->count,
                      subscripts->count == 1 ? "index" : "indices", td_shape_words(shape).text);
  for (; subscripts->count < shape->rank; subscripts->count++)
    subscripts->axes[subscripts->count] =
        (TdSubscript){TD_ONE, shape->sizes[subscripts->count], true, subscripts->span};
  return true;
}

TdShape td_subscripts_shape(const TdSubscripts *subscripts) {
  TdShape shape = {0};
  for (size_t axis = 0; axis < subscripts->count; axis++)
    if (subscripts->axes[axis].range)
      shape.sizes[shape.rank++] = subscripts->axes[axis].count;
  return shape;
}

static TdTerm add_number(TdTerms *terms, TdTerm term, double number) {
  return number ? td_term_binary(terms, TD_OP_ADD, term, td_term_constant(terms, number)) : term;
}

void td_subscripts_indices(TdTerms *terms, const TdSubscripts *subscripts, size_t element, TdTerm *indices) {
  for (size_t axis = subscripts->count; axis--;) {
    const TdSubscript *subscript = &subscripts->axes[axis];
    indices[axis] = add_number(terms, subscript->first, element % subscript->count);
    element /= subscript->count;
  }
}

static bool check_index(TdScope *scope, TdTerm index, size_t size, TdSpan span, GError **error) {
  double number = 0;
  if (!td_term_is_constant(scope->terms, index, &number))
    return !scope->hooks->require_index || scope->hooks->require_index(scope->user, index, size, span, error);
  return (number >= 1 && number <= size) ||
         td_fail_at(error, span, "the index %s is outside 1..%zu%s", td_number_words(number).text, size,
                    number == 0 ? "\nIndices start at 1." : "");
}

bool td_subscripts_check(TdScope *scope, const TdSubscripts *subscripts, const TdShape *shape, GError **error) {
  for (size_t axis = 0; axis < subscripts->count; axis++) {
    const TdSubscript *subscript = &subscripts->axes[axis];
    if (subscript->count > 0 && !check_index(scope, subscript->first, shape->sizes[axis], subscript->span, error))
      return false;
    if (subscript->count > 1 && !check_index(scope, add_number(scope->terms, subscript->first, subscript->count - 1.0),
                                             shape->sizes[axis], subscript->span, error))
      return false;
  }
  return true;
}

/* Where the subscripts lead in the whole's elements. An axis whose index varies counts as if it were at 1. */
typedef struct {
  const TdSubscripts *subscripts;
  const TdShape *shape;
  size_t strides[TD_MOST_RANK];
  bool varies[TD_MOST_RANK];
  size_t start;
  size_t options; /* How many places the varying indices can lead to. */
  bool constant;
} Layout;

static Layout layout_of(const TdTerms *terms, const TdShape *shape, const TdSubscripts *subscripts) {
  Layout layout = {.subscripts = subscripts, .shape = shape, .options = 1, .constant = true};
  size_t stride = 1;
  for (size_t axis = shape->rank; axis--; stride *= shape->sizes[axis]) {
    double first = 0;
    layout.strides[axis] = stride;
    layout.varies[axis] = !td_term_is_constant(terms, subscripts->axes[axis].first, &first);
    layout.constant &= !layout.varies[axis];
    if (layout.varies[axis])
      layout.options *= shape->sizes[axis];
    else
      layout.start += ((size_t)first - 1) * stride;
  }
  return layout;
}

/* The place in the whole of an element of the part, with the varying indices at the given option. */
static size_t place_of(const Layout *layout, size_t element, size_t option) {
  size_t place = layout->start;
  for (size_t axis = layout->shape->rank; axis--;) {
    size_t count = layout->subscripts->axes[axis].count;
    place += (layout->varies[axis] ? option % layout->shape->sizes[axis] : element % count) * layout->strides[axis];
    option /= layout->varies[axis] ? layout->shape->sizes[axis] : 1;
    element /= count;
  }
  return place;
}

static bool take_fixed(TdScope *scope, const TdTensor *whole, const Layout *layout, TdTensor *part, GError **error) {
  TdShape shape = td_subscripts_shape(layout->subscripts);
  size_t count = td_shape_count(&shape);
  if (place_of(layout, count - 1, 0) == layout->start + count - 1) {
    *part = whole->numbers ? (TdTensor){.shape = shape, .numbers = whole->numbers + layout->start}
                           : (TdTensor){.shape = shape, .terms = whole->terms + layout->start};
    return true;
  }
  if (whole->numbers) {
    double *numbers = td_scope_new_numbers(scope, &shape, layout->subscripts->span, part, error);
    for (size_t element = 0; numbers && element < count; element++)
      numbers[element] = whole->numbers[place_of(layout, element, 0)];
    return numbers != NULL;
  }
  TdTerm *terms = td_scope_new_terms(scope, &shape, layout->subscripts->span, part, error);
  for (size_t element = 0; terms && element < count; element++)
    terms[element] = whole->terms[place_of(layout, element, 0)];
  return terms != NULL;
}

TdTerm td_place_append(TdTerms *terms, TdTerm place, size_t size, TdTerm index) {
  TdTerm scaled = td_term_binary(terms, TD_OP_MULTIPLY, place, td_term_constant(terms, size));
  return td_term_binary(terms, TD_OP_ADD, scaled, add_number(terms, index, -1));
}

TdTerm td_array_load(TdTerms *terms, const TdArray *array, const TdShape *shape, const TdTerm *indices) {
  TdTerm column = TD_ZERO;
  for (size_t axis = 1; axis < shape->rank; axis++)
    column = td_place_append(terms, column, shape->sizes[axis], indices[axis]);
  return td_term_load(terms, array, shape->rank ? indices[0] : TD_ONE, column);
}

static TdTerm choose_element(TdTerms *terms, const TdTerm *whole, const Layout *layout, size_t element,
                             const TdTerm *indices) {
  TdTerm selector = TD_ZERO;
  for (size_t axis = 0; axis < layout->shape->rank; axis++)
    if (layout->varies[axis])
      selector = td_place_append(terms, selector, layout->shape->sizes[axis], indices[axis]);
  g_autofree TdTerm *options = g_new(TdTerm, layout->options);
  for (size_t option = 0; option < layout->options; option++)
    options[option] = whole[place_of(layout, element, option)];
  return td_term_choose(terms, selector, layout->options, options);
}

static bool take_varying(TdScope *scope, const TdTensor *whole, const Layout *layout, TdTensor *part, GError **error) {
  TdSpan span = layout->subscripts->span;
  TdShape shape = td_subscripts_shape(layout->subscripts);
  if (!td_shape_count(&whole->shape))
    return td_fail_at(error, span, "this takes an element of %s, which has none", td_shape_words(&whole->shape).text);
  const TdArray *array = whole->numbers && !whole->array ? td_scope_keep(scope, "an array", whole).array : whole->array;
  TdTerm *terms = td_scope_new_terms(scope, &shape, span, part, error);
  size_t count = td_shape_count(&shape);
  if (!terms || (!array && !td_scope_spend(scope, 0, (double)count * layout->options, span, error)))
    return false;
  for (size_t element = 0; element < count; element++) {
    TdTerm indices[TD_MOST_RANK] = {0};
    td_subscripts_indices(scope->terms, layout->subscripts, element, indices);
    terms[element] = array ? td_array_load(scope->terms, array, layout->shape, indices)
                           : choose_element(scope->terms, whole->terms, layout, element, indices);
  }
  return true;
}

bool td_tensor_index(TdScope *scope, const TdTensor *whole, const TdSubscripts *subscripts, TdTensor *part,
                     GError **error) {
  if (!subscripts->count) {
    *part = *whole;
    return true;
  }
  TdSubscripts complete = *subscripts;
  if (!td_subscripts_complete(&complete, &whole->shape, error) ||
      !td_subscripts_check(scope, subscripts, &whole->shape, error))
    return false;
  TdShape shape = td_subscripts_shape(&complete);
  if (!td_shape_count(&shape))
    return td_scope_new_numbers(scope, &shape, complete.span, part, error) != NULL;
  Layout layout = layout_of(scope->terms, &whole->shape, &complete);
  return layout.constant ? take_fixed(scope, whole, &layout, part, error)
                         : take_varying(scope, whole, &layout, part, error);
}
