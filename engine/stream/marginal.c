#include "stream/marginal.h"

typedef struct {
  size_t elements, covariances, probabilities, total;
} Sizes;

static Sizes sizes_for(const TdShape *shape, bool covariance, size_t categories) {
  Sizes sizes = {.elements = td_shape_count(shape)};
  sizes.covariances = !covariance ? 0 : sizes.elements * (shape->rank ? shape->sizes[shape->rank - 1] : 1);
  sizes.probabilities = sizes.elements * categories;
  sizes.total = 2 * sizes.elements + sizes.covariances + sizes.probabilities;
  return sizes;
}

static Sizes sizes_of(const TdPosterior *posterior) {
  return sizes_for(&posterior->shape, posterior->covariance, posterior->categories);
}

static void point_into(TdPosterior *posterior, Sizes sizes, const double *block) {
  posterior->mean = block;
  posterior->sd = block + sizes.elements;
  posterior->covariance = sizes.covariances ? block + 2 * sizes.elements : NULL;
  posterior->probabilities = sizes.probabilities ? block + 2 * sizes.elements + sizes.covariances : NULL;
}

void td_marginal_copy(TdPosterior *copy, const TdPosterior *posterior) {
  Sizes sizes = sizes_of(posterior);
  double *block = (double *)copy->mean;
  if (!block || sizes_of(copy).total != sizes.total)
    block = g_renew(double, block, sizes.total + 1);
  *copy = *posterior;
  point_into(copy, sizes, block);
  for (size_t element = 0; element < sizes.elements; element++) {
    block[element] = posterior->mean[element];
    block[sizes.elements + element] = posterior->sd[element];
  }
  double *rest = block + 2 * sizes.elements;
  if (posterior->covariance)
    memcpy(rest, posterior->covariance, sizes.covariances * sizeof *block);
  if (posterior->probabilities)
    memcpy(rest + sizes.covariances, posterior->probabilities, sizes.probabilities * sizeof *block);
}

void td_marginal_clear(TdPosterior *copy) {
  g_free((double *)copy->mean);
  *copy = (TdPosterior){0};
}

static bool same_numbers(const double *one, const double *other, size_t count) {
  return count == 0 || memcmp(one, other, count * sizeof *one) == 0;
}

bool td_marginal_equal(const TdPosterior *copy, const TdPosterior *posterior) {
  Sizes sizes = sizes_of(posterior);
  return copy->mean && sizes_of(copy).total == sizes.total &&
         same_numbers(copy->mean, posterior->mean, sizes.elements) &&
         same_numbers(copy->sd, posterior->sd, sizes.elements) &&
         same_numbers(copy->covariance, posterior->covariance, sizes.covariances) &&
         same_numbers(copy->probabilities, posterior->probabilities, sizes.probabilities);
}

GVariant *td_marginal_save(const TdPosterior *copy) {
  guint64 axes[TD_MOST_RANK];
  for (size_t axis = 0; axis < copy->shape.rank; axis++)
    axes[axis] = copy->shape.sizes[axis];
  return g_variant_new(
      "(@atbbt@ad)", g_variant_new_fixed_array(G_VARIANT_TYPE_UINT64, axes, copy->shape.rank, sizeof *axes),
      copy->by_row, copy->covariance != NULL, (guint64)copy->categories,
      g_variant_new_fixed_array(G_VARIANT_TYPE_DOUBLE, copy->mean, sizes_of(copy).total, sizeof(double)));
}

bool td_marginal_restore(TdPosterior *copy, GVariant *saved) {
  g_autoptr(GVariant) saved_axes = NULL;
  g_autoptr(GVariant) saved_numbers = NULL;
  gboolean by_row, covariance;
  guint64 categories;
  g_variant_get(saved, "(@atbbt@ad)", &saved_axes, &by_row, &covariance, &categories, &saved_numbers);
  gsize rank, count;
  const guint64 *axes = g_variant_get_fixed_array(saved_axes, &rank, sizeof *axes);
  const double *numbers = g_variant_get_fixed_array(saved_numbers, &count, sizeof *numbers);
  if (rank > TD_MOST_RANK || count == 0 || count > G_MAXINT32 || categories > count)
    return false;
  TdPosterior posterior = {.shape = {.rank = rank}, .by_row = by_row, .categories = categories};
  for (size_t axis = 0, elements = 1; axis < rank; elements *= axes[axis++]) {
    if (axes[axis] == 0 || axes[axis] > count / elements)
      return false;
    posterior.shape.sizes[axis] = axes[axis];
  }
  Sizes sizes = sizes_for(&posterior.shape, covariance, categories);
  if (sizes.total != count)
    return false;
  point_into(&posterior, sizes, numbers);
  td_marginal_copy(copy, &posterior);
  return true;
}
