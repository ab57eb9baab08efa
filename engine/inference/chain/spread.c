#include "inference/chain/spread.h"

#include <float.h>
#include <tidings/vector.h>

/* Bierman's update, one source at a time. The innovation so far, of variance s and with gain k, meets a source g of
 * variance d that loads on it by f. Their rotation leaves the source g - f k, of variance d s / (s + d f^2). */
TD_INLINE void rotate_source(const TdSpread *spread, size_t source, double loading, double tolerance,
                             TdSurprise *surprise, double *restrict gain) {
  double *restrict generator = spread->generators + source * spread->size;
  double variance = spread->variances[source];
  double keep = 1;
  double take = 0;
  if (variance == INFINITY && surprise->variance < INFINITY) {
    keep = 0;
    take = 1 / loading;
    spread->variances[source] = surprise->variance * take * take;
    surprise->variance = INFINITY;
    surprise->loading = loading;
  } else if (surprise->variance < INFINITY) {
    double total = surprise->variance + loading * variance * loading;
    if (total < DBL_MIN)
      return;
    keep = surprise->variance / total;
    take = loading * variance / total;
    spread->variances[source] = variance * keep;
    surprise->variance = total;
  }
  for (size_t slot = 0; slot < spread->size; slot++) {
    double held = generator[slot];
    double rest = held - loading * gain[slot];
    generator[slot] = fabs(rest) < tolerance * fabs(held) ? 0 : rest;
    gain[slot] = keep * gain[slot] + take * held;
  }
}

TD_INLINE double source_tolerance(const TdSpread *spread, size_t source, double tolerance) {
  return spread->variances[source] == INFINITY ? tolerance : 4 * DBL_EPSILON;
}

TD_VECTORIZED static TdSurprise observe(const TdSpread *spread, const TdForm *form, size_t lane, size_t count,
                                        const double *coefficients, TdSurprise surprise, double tolerance,
                                        double *gain) {
  memset(gain, 0, spread->size * sizeof(double));
  for (size_t source = 0; source < spread->count; source++) {
    if (spread->variances[source] == 0)
      continue;
    const double *generator = spread->generators + source * spread->size;
    double noise = source_tolerance(spread, source, tolerance);
    double loading = form ? td_sparse_dot(form->entries, form->count, lane, generator, noise)
                          : td_clean_dot(count, coefficients, generator, noise);
    if (loading != 0)
      rotate_source(spread, source, loading, noise, &surprise, gain);
  }
  for (size_t slot = 0; slot < spread->size; slot++)
    spread->mean[slot] += gain[slot] * surprise.innovation;
  return surprise;
}

TdSurprise td_spread_observe(const TdSpread *spread, const TdForm *form, size_t lane, double tolerance, double *gain) {
  TdSurprise surprise = {td_register_get(&form->numbers[TD_OBSERVED_VALUE], lane) -
                             td_register_get(&form->offset, lane) -
                             td_sparse_dot(form->entries, form->count, lane, spread->mean, 0),
                         td_register_get(&form->numbers[TD_OBSERVED_VARIANCE], lane), 0};
  return observe(spread, form, lane, 0, NULL, surprise, tolerance, gain);
}

TdSurprise td_spread_observe_row(const TdSpread *spread, size_t count, const double *coefficients, double value,
                                 double variance, double tolerance, double *gain) {
  TdSurprise surprise = {value - td_clean_dot(count, coefficients, spread->mean, 0), variance, 0};
  return observe(spread, NULL, 0, count, coefficients, surprise, tolerance, gain);
}

/* A source of variance v is a row of variance 1 / v, as both add to a sum of weighted outer products. Flat sources go
 * first, so that each settles on a pivot of its own. */
bool td_spread_compress(const TdSpread *spread, TdTriangle *triangle, const TdSpread *result, double *evidence) {
  size_t size = spread->size;
  td_triangle_reset(triangle, size, 0);
  for (int flat = 1; flat >= 0; flat--)
    for (size_t source = 0; source < spread->count; source++) {
      if ((spread->variances[source] == INFINITY) != flat || spread->variances[source] < DBL_MIN)
        continue;
      memcpy(td_triangle_next(triangle), spread->generators + source * size, size * sizeof(double));
      TdAbsorbed absorbed = td_triangle_absorb(triangle, 1 / spread->variances[source]);
      if (flat && !absorbed.settled)
        return false;
      *evidence += flat ? td_triangle_evidence(triangle, absorbed) : 0;
    }
  memmove(result->mean, spread->mean, size * sizeof(double));
  for (size_t pivot = 0; pivot < size; pivot++) {
    memcpy(result->generators + pivot * size, td_triangle_row(triangle, pivot), size * sizeof(double));
    result->generators[pivot * (size + 1)] = 1;
    result->variances[pivot] = 1 / triangle->variances[pivot];
  }
  return true;
}

bool td_spread_is_proper(const TdSpread *spread) {
  for (size_t source = 0; source < spread->count; source++)
    if (spread->variances[source] == INFINITY)
      return false;
  return true;
}

void td_spread_answer(const TdSpread *spread, const TdForms *asked, size_t lane, gint64 row, double tolerance,
                      TdAnswer *answers, double *work) {
  for (const TdForm *form = asked->forms; form < asked->forms + asked->count; form++) {
    double *loadings = work + form->number * spread->count;
    double mean =
        td_register_get(&form->offset, lane) + td_sparse_dot(form->entries, form->count, lane, spread->mean, 0);
    for (size_t source = 0; source < spread->count; source++)
      loadings[source] = td_sparse_dot(form->entries, form->count, lane, spread->generators + source * spread->size,
                                       spread->variances[source] == INFINITY ? tolerance : 0);
    for (size_t other = 0; other <= form->number; other++) {
      double covariance = other == form->number ? td_register_get(&form->numbers[0], lane) : 0;
      for (size_t source = 0; source < spread->count; source++) {
        double product = loadings[source] * work[other * spread->count + source];
        covariance += product == 0 ? 0 : product * spread->variances[source];
      }
      td_query_store(form->piece, answers, row, form->number, other, isinf(covariance) ? NAN : mean, covariance);
    }
  }
}
