#include "language/tensor.h"

#include "language/bounds.h"
#include <math.h>

TdTerm *td_tensor_keep_terms(TdTerms *terms, const TdTensor *tensor) {
  size_t count = td_shape_count(&tensor->shape);
  TdTerm *kept = td_terms_new_array(terms, TdTerm, MAX(count, 1));
  for (size_t element = 0; element < count; element++)
    kept[element] = td_tensor_term(terms, tensor, element);
  return kept;
}

bool td_shape_equal(const TdShape *left, const TdShape *right) {
  return left->rank == right->rank && memcmp(left->sizes, right->sizes, left->rank * sizeof *left->sizes) == 0;
}

TdShapeWords td_shape_words(const TdShape *shape) {
  static const char *const before[] = {"a scalar", "a vector of ", "a ", "a "};
  static const char *const after[] = {"", "", " matrix", " array"};
  g_autoptr(GString) text = g_string_new(before[MIN(shape->rank, 3)]);
  for (size_t axis = 0; axis < shape->rank; axis++) {
    g_string_append(text, axis ? "×" : "");
    if (shape->sizes[axis] > TD_MOST_SIZE) /* The rows of a stream. */
      g_string_append(text, "N");
    else
      g_string_append_printf(text, "%zu", shape->sizes[axis]);
  }
  g_string_append(text, after[MIN(shape->rank, 3)]);
  TdShapeWords words;
  g_strlcpy(words.text, text->str, sizeof words.text);
  return words;
}

TdNumberWords td_number_words(double number) {
  TdNumberWords words = {"NaN"};
  if (!isnan(number))
    g_ascii_formatd(words.text, sizeof words.text, "%.15g", number);
  return words;
}
