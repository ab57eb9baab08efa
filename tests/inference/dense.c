#include "tests/inference/dense.h"

#include <math.h>

Dense *dense_new(size_t capacity) {
  Dense *dense = g_new0(Dense, 1);
  *dense = (Dense){capacity, 0, g_new0(Quad, capacity), g_new0(Quad, capacity * capacity), g_new0(double, capacity)};
  return dense;
}

void dense_free(Dense *dense) {
  g_free(dense->means);
  g_free(dense->covariance);
  g_free(dense->values);
  g_free(dense);
}

size_t dense_add(Dense *dense, Quad offset, size_t count, const size_t *parents, const Quad *weights, Quad variance) {
  size_t added = dense->count++;
  g_assert(added < dense->capacity);
  Quad *row = dense->covariance + added * dense->capacity;
  dense->means[added] = offset;
  dense->values[added] = NAN;
  for (size_t index = 0; index < count; index++) {
    dense->means[added] += weights[index] * dense->means[parents[index]];
    for (size_t other = 0; other < added; other++)
      row[other] += weights[index] * dense->covariance[parents[index] * dense->capacity + other];
  }
  for (size_t other = 0; other < added; other++)
    dense->covariance[other * dense->capacity + added] = row[other];
  row[added] = variance;
  for (size_t index = 0; index < count; index++)
    row[added] += weights[index] * row[parents[index]];
  return added;
}

/* Each observation in turn, with its covariances given the ones before it. */
double dense_condition(const Dense *dense, double *means, double *variances) {
  size_t count = dense->count;
  g_autofree Quad *crosses = g_new0(Quad, count * count + 1);
  g_autofree Quad *spreads = g_new0(Quad, count + 1);
  g_autofree Quad *mean = g_memdup2(dense->means, count * sizeof(Quad));
  g_autofree Quad *shrinkage = g_new0(Quad, count + 1);
  size_t done = 0;
  double evidence = 0;
  for (size_t observed = 0; observed < count; observed++) {
    if (isnan(dense->values[observed]))
      continue;
    Quad *cross = memcpy(crosses + done * count, dense->covariance + observed * dense->capacity, count * sizeof(Quad));
    for (size_t earlier = 0; earlier < done; earlier++) {
      Quad weight = crosses[earlier * count + observed] / spreads[earlier];
      for (size_t other = means ? 0 : observed; other < count; other++)
        if (means || !isnan(dense->values[other]))
          cross[other] -= weight * crosses[earlier * count + other];
    }
    Quad spread = spreads[done++] = cross[observed];
    Quad innovation = dense->values[observed] - mean[observed];
    evidence -= 0.5 * (log(2 * M_PI * (double)spread) + (double)(innovation * innovation / spread));
    for (size_t other = 0; other < count; other++) {
      mean[other] += cross[other] / spread * innovation;
      shrinkage[other] += cross[other] / spread * cross[other];
    }
  }
  for (size_t index = 0; means && index < count; index++) {
    means[index] = (double)mean[index];
    variances[index] = (double)(dense->covariance[index * (dense->capacity + 1)] - shrinkage[index]);
  }
  return evidence;
}
