#include "inference/chain/message.h"

#include <float.h>
#include <math.h>

#define AGREEMENT 1e-13

static bool near(double left, double right, double unit) {
  return left == right || fabs(left - right) <= AGREEMENT * unit + 2 * DBL_EPSILON * fabs(left);
}

/* Root forms are compared number by number, each against its own size. */
static bool roots_agree(const TdMessage *left, const TdMessage *right) {
  for (size_t index = 0; index < td_message_count(left->size); index++) {
    double unit = index < left->size ? 0 : fabs(left->vector[index]);
    if (left->vector[index] != right->vector[index] &&
        (isinf(left->vector[index]) || !near(left->vector[index], right->vector[index], unit)))
      return false;
  }
  return true;
}

/* `power` is 1 for moments, whose unit is the standard deviation, and -1 for duals. */
static bool fast_forms_agree(const TdMessage *left, const TdMessage *right, const TdMessage *forward, int power,
                             const bool *compared) {
  size_t size = left->size;
  const double *covariance = td_message_matrix(forward);
  for (size_t row = 0; row < size; row++)
    for (size_t column = 0; column <= row && (!compared || compared[row]); column++) {
      double unit = sqrt(fabs(covariance[row * (size + 1)] * covariance[column * (size + 1)]));
      unit = power > 0 || unit == 0 ? unit : 1 / unit;
      if ((!compared || compared[column]) &&
          !near(td_message_matrix(left)[row * size + column], td_message_matrix(right)[row * size + column], unit))
        return false;
      if (column == row && !near(left->vector[row], right->vector[row], sqrt(unit)))
        return false;
    }
  return true;
}

bool td_forward_messages_agree(const TdMessage *left, const TdMessage *right, const bool *carried) {
  return left->form == right->form &&
         (left->form == TD_FORM_FAST ? fast_forms_agree(left, right, left, 1, carried) : roots_agree(left, right));
}

bool td_backward_messages_agree(const TdMessage *left, const TdMessage *right, const TdMessage *forward) {
  return left->form == right->form &&
         (left->form == TD_FORM_FAST ? fast_forms_agree(left, right, forward, -1, NULL) : roots_agree(left, right));
}
