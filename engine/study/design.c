#include "study/design.h"

enum { LISTED_SIZE = 2048, SEARCHED_SIZE = 50000000, SCATTER_TRIES = 4, COMPARED = 16 };

bool td_choices_cover(TdChoices *choices, const TdRegion *region, size_t count, TdRandom *random, bool *whole,
                      GError **error) {
  double size = td_plan_size(choices->plan);
  *whole = choices->plan->candidates || size <= LISTED_SIZE;
  for (size_t tries = 0; !*whole && choices->points->len == 0 && tries < SCATTER_TRIES; tries++)
    td_choices_scatter(choices, region, tries ? TD_LANES : count, random);
  if (choices->points->len > 0)
    return true;
  if (!*whole && size > SEARCHED_SIZE)
    return td_fail(error, TD_ERROR_FAILED,
                   "found no new point that meets the requirements on the inputs of %s\n"
                   "They may contradict each other or the inputs' ranges.",
                   choices->plan->name);
  td_choices_list(choices, *whole ? SIZE_MAX : LISTED_SIZE);
  return true;
}

/* The sum of 1 / distance⁴ to the trials. Unlike the nearest distance it also tells apart the many ties of categories.
 */
static double crowding(const TdLedger *ledger, const double *point) {
  double sum = 0;
  for (size_t index = 0; index < td_ledger_count(ledger); index++) {
    double squared = td_point_distance(&ledger->plan->space, point, td_ledger_at(ledger, index)->point);
    sum += 1 / (squared * squared + 1e-100);
  }
  return sum;
}

bool td_design_propose(const TdLedger *ledger, const TdRegion *region, TdRandom *random, double *point, bool *found,
                       GError **error) {
  const TdPlan *plan = ledger->plan;
  size_t inputs = plan->space.input_count;
  g_autoptr(TdChoices) choices = td_choices_new(ledger);
  if (!plan->candidates) {
    td_random_design(td_random_stream(plan->method.seed, 0, "design"), inputs, td_ledger_count(ledger), 1, point);
    for (size_t index = 0; index < inputs; index++)
      point[index] = td_input_sample(&plan->space.inputs[index], point[index]);
    if ((*found = td_choices_allow(choices, point)))
      return true;
  }
  bool whole = false;
  if (!td_choices_cover(choices, region, TD_LANES, random, &whole, error))
    return false;
  td_choices_thin(choices, td_ledger_count(ledger) ? COMPARED : 1, random);
  double least = INFINITY;
  for (size_t index = 0; index < choices->points->len; index++) {
    double crowd = crowding(ledger, td_choices_point(choices, index));
    if (crowd < least)
      memcpy(point, td_choices_point(choices, index), inputs * sizeof(double));
    least = fmin(least, crowd);
  }
  *found = choices->points->len > 0;
  return true;
}
