/* The gradient of the log evidence. At a fixed point of variational or expectation-propagation updates the evidence is
 * stationary in the sites, so they are held. Elsewhere it is found by differences, refining the sites at each point. */
#include "inference/mixed/sweep.h"

#include <math.h>

#define DIFFERENCE_STEP 1e-4

static bool add_direct_terms(TdMixed *mixed, double *gradient, GError **error) {
  if ((mixed->core && !mixed->core->class->gradient(mixed->core, gradient, error)) ||
      (mixed->discrete && !td_discrete_gradient(mixed->discrete, gradient, error)))
    return false;
  for (size_t number = 0; number < mixed->sites->len; number++) {
    TdSite *site = mixed->sites->pdata[number];
    if (!site->class->reverse)
      continue;
    site->class->begin_reverse(site);
    if (!td_site_run(site, site->class->reverse, &(TdSweep){.range = TD_WHOLE_RANGE}, error))
      return false;
    site->class->end_reverse(site, gradient);
  }
  return true;
}

static bool add_difference(TdMixed *mixed, const TdParameter *parameter, size_t input, double *gradient,
                           GError **error) {
  double *value = &g_array_index(mixed->graph->values, double, input);
  double centre = *value;
  double step =
      DIFFERENCE_STEP * fmin(fmax(fabs(centre), 0.1), fmin(centre - parameter->low, parameter->high - centre));
  bool done = true;
  for (int sign = -1; done && sign <= 1; sign += 2) {
    double evidence = 0;
    *value = centre + sign * step;
    td_mixed_invalidate(&mixed->method);
    done = td_mixed_evidence(&mixed->method, &evidence, error);
    gradient[input] += sign * evidence / (2 * step);
  }
  *value = centre;
  td_mixed_invalidate(&mixed->method);
  return done;
}

bool td_mixed_gradient(TdMethod *method, double *gradient, GError **error) {
  TdMixed *mixed = (TdMixed *)method;
  if (mixed->graph->live && mixed->sites->len > 0)
    td_mixed_invalidate(method);
  if (!td_mixed_settle(mixed, error))
    return false;
  if (mixed->stationary && !mixed->clipped)
    return add_direct_terms(mixed, gradient, error);
  for (size_t number = 0; number < mixed->graph->parameters->len; number++) {
    const TdParameter *parameter = &g_array_index(mixed->graph->parameters, TdParameter, number);
    for (size_t element = 0; element < td_shape_count(&parameter->shape); element++)
      if (!add_difference(mixed, parameter, parameter->offset + element, gradient, error))
        return false;
  }
  return td_mixed_settle(mixed, error);
}
