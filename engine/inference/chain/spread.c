#include "inference/chain/spread.h"

#include <float.h>

void td_spread_begin(const TdSpread *spread, TdTriangle *triangle, size_t right_sides) {
  td_triangle_reset(triangle, spread->count, right_sides);
  memcpy(triangle->variances, spread->variances, spread->count * sizeof(double));
}

double *td_spread_load_row(const TdSpread *spread, TdTriangle *triangle, const double *coefficients, double value) {
  double *row = td_triangle_next(triangle);
  for (size_t source = 0; source < spread->count; source++)
    if (spread->variances[source] > 0)
      row[source] =
          td_clean_dot(spread->size, coefficients, spread->generators + source * spread->size, triangle->tolerance);
  row[spread->count] = value - td_clean_dot(spread->size, coefficients, spread->mean, 0);
  return row;
}

double *td_spread_load_form(const TdSpread *spread, TdTriangle *triangle, const TdForm *form, size_t lane) {
  double *row = td_triangle_next(triangle);
  for (size_t source = 0; source < spread->count; source++)
    if (spread->variances[source] > 0)
      row[source] = td_sparse_dot(form->entries, form->count, lane, spread->generators + source * spread->size,
                                  triangle->tolerance);
  row[spread->count] = td_register_get(&form->numbers[TD_OBSERVED_VALUE], lane) - td_register_get(&form->offset, lane) -
                       td_sparse_dot(form->entries, form->count, lane, spread->mean, 0);
  return row;
}

/* The triangle says U sources = b + new sources, so the new generators solve G' U = G, and the mean moves by G' b. */
void td_spread_finish(const TdSpread *spread, const TdTriangle *triangle, const TdSpread *posterior) {
  size_t size = spread->size;
  memmove(posterior->mean, spread->mean, size * sizeof(double));
  memmove(posterior->generators, spread->generators, spread->count * size * sizeof(double));
  for (size_t source = 0; source < spread->count; source++) {
    const double *row = td_triangle_row(triangle, source);
    const double *generator = posterior->generators + source * size;
    for (size_t later = source + 1; later < spread->count; later++)
      for (size_t slot = 0; row[later] != 0 && slot < size; slot++) {
        double *entry = &posterior->generators[later * size + slot];
        double rest = *entry - row[later] * generator[slot];
        *entry = fabs(rest) < triangle->tolerance * fabs(*entry) ? 0 : rest;
      }
    for (size_t slot = 0; slot < size; slot++)
      posterior->mean[slot] += row[spread->count] * generator[slot];
    posterior->variances[source] = triangle->variances[source];
  }
}

/* A source of variance v is a row of variance 1 / v, as both add to a sum of weighted outer products. */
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
  size_t next = 0;
  for (int flat = 1; flat >= 0; flat--)
    for (size_t pivot = 0; pivot < size; pivot++)
      if ((triangle->variances[pivot] == 0) == flat) {
        memcpy(result->generators + next * size, td_triangle_row(triangle, pivot), size * sizeof(double));
        result->generators[next * size + pivot] = 1;
        result->variances[next++] = 1 / triangle->variances[pivot];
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
