#include "inference/mixed/expectation.h"

#include "inference/mixed/bind.h"
#include "inference/rules/integrand.h"
#include "math/quadrature.h"
#include <math.h>

enum { MOST_BELIEFS = 3, MOST_FORMS = 200, MOST_ORDER = 64, MOST_POINTS = 1024 };

/* A function may be undefined on this much of the posterior, as a log is far out in a tail. */
#define MOST_UNDEFINED 1e-9

typedef struct {
  const TdBeliefs *beliefs;
  TdRegister *registers;
  double *natural; /* Then room for statistics. */
  TdGrid *grid;
} Source;

struct TdExpectation {
  TdMixed *mixed;
  size_t count;
  bool exact;
  TdIntegrand *integrand;
  size_t forms;
  const TdMarginal *marginal;
  TdNormalPoints points;
  TdCovarianceFactor *factor;
  double *loadings;
  size_t source_count;
  Source sources[MOST_BELIEFS];
  TdProgram *naturals;
  double *sums;
};

static bool differ_surely(const TdTerms *terms, TdTerm left, TdTerm right) {
  return left != right &&
         ((td_term_is_constant(terms, left, NULL) && td_term_is_constant(terms, right, NULL)) ||
          (td_term_is_shifted_index(terms, left, NULL) && td_term_is_shifted_index(terms, right, NULL)));
}

static bool are_independent(const TdTerms *terms, size_t count, const TdReference *references) {
  for (const TdReference *first = references; first < references + count; first++)
    for (const TdReference *second = references; second < first; second++)
      if (first->beliefs == second->beliefs && !differ_surely(terms, first->row, second->row) &&
          !differ_surely(terms, first->column, second->column))
        return false;
  return true;
}

void td_expand_beliefs(TdMixed *mixed, TdTerm *value, TdTerm *noise) {
  TdTerms *terms = mixed->graph->terms;
  TdAffine affine;
  if (!td_affine_from_term(terms, *value, &affine))
    return;
  g_autofree TdReference *references = g_new0(TdReference, affine.count + 1);
  TdTerm mean = affine.offset;
  TdTerm variance = *noise;
  for (size_t index = 0; index < affine.count; index++) {
    TdTerm weight = affine.summands[index].coefficient;
    size_t place;
    if (!td_reference_of_element(mixed, affine.summands[index].element, &references[index], &place))
      return;
    const TdTerm *moments = td_reference_moments(terms, &references[index]);
    mean = td_term_add_product(terms, mean, weight, moments[place]);
    variance = td_term_add_product(terms, variance, td_term_binary(terms, TD_OP_MULTIPLY, weight, weight),
                                   moments[td_shape_count(&references[index].beliefs->shape) + place]);
  }
  if (are_independent(terms, affine.count, references)) {
    *value = mean;
    *noise = variance;
  }
}

static bool add_sources(TdExpectation *expectation, const TdTerm *elements) {
  TdMixed *mixed = expectation->mixed;
  TdTerms *terms = mixed->graph->terms;
  TdReference references[MOST_BELIEFS];
  g_autoptr(GArray) loads = g_array_new(false, false, sizeof(TdTerm));
  for (size_t index = 0; index < expectation->source_count; index++) {
    if (!td_reference_find(mixed, 1, &elements[index], &references[index]))
      return false;
    g_array_append_vals(loads, td_reference_loads(terms, &references[index], TD_BELIEF_NATURAL),
                        references[index].beliefs->size);
  }
  const TdTerm *load = (TdTerm *)loads->data;
  expectation->naturals = td_program_new(terms, loads->len, load, 0, NULL);
  for (size_t index = 0; index < expectation->source_count; index++) {
    size_t size = references[index].beliefs->size;
    Source *source = &expectation->sources[index];
    *source = (Source){references[index].beliefs, g_new(TdRegister, size), g_new(double, 2 * size), g_new(TdGrid, 1)};
    for (size_t statistic = 0; statistic < size; statistic++)
      source->registers[statistic] = td_program_register(expectation->naturals, *load++);
  }
  return are_independent(terms, expectation->source_count, references);
}

TdExpectation *td_expectation_new(TdMixed *mixed, TdOrigin origin, size_t count, const TdTerm *terms) {
  TdTerms *pool = mixed->graph->terms;
  size_t forms;
  g_autoptr(GArray) sources = td_terms_sources(pool, count, terms, td_element_is_gaussian, mixed, &forms);
  if (forms > MOST_FORMS || sources->len - forms > MOST_BELIEFS)
    return NULL;
  TdExpectation *expectation = g_new0(TdExpectation, 1);
  *expectation = (TdExpectation){.mixed = mixed, .count = count, .forms = forms, .source_count = sources->len - forms};
  if (!add_sources(expectation, (TdTerm *)sources->data + forms)) {
    td_expectation_free(expectation);
    return NULL;
  }
  expectation->exact = sources->len == 1 && forms == 1 && td_affine_from_term(pool, terms[0], &(TdAffine){0}) &&
                       !td_terms_use_elements(pool, count - 1, terms + 1);
  expectation->integrand = td_integrand_new(mixed->graph, count, terms, sources, TD_ZERO);
  expectation->marginal = forms ? td_marginal_add(mixed, origin, forms, (TdTerm *)sources->data, true) : NULL;
  expectation->points = td_normal_points_new(forms, expectation->exact ? 2 : MOST_ORDER, MOST_POINTS);
  expectation->factor = td_covariance_factor_new(forms + 1);
  expectation->sums = g_new(double, count + forms * forms);
  expectation->loadings = expectation->sums + count;
  return expectation;
}

void td_expectation_free(TdExpectation *expectation) {
  if (!expectation)
    return;
  for (Source *source = expectation->sources; source < expectation->sources + MOST_BELIEFS; source++) {
    g_free(source->registers);
    g_free(source->natural);
    g_free(source->grid);
  }
  td_integrand_free(expectation->integrand);
  td_normal_points_clear(&expectation->points);
  if (expectation->factor)
    td_covariance_factor_free(expectation->factor);
  td_program_free(expectation->naturals);
  g_free(expectation->sums);
  g_free(expectation);
}

bool td_expectation_is_exact(const TdExpectation *expectation) {
  return expectation->exact;
}

bool td_expectation_prepare(TdExpectation *expectation, GError **error) {
  return td_program_prepare(expectation->naturals, td_mixed_inputs(expectation->mixed), error) &&
         td_integrand_prepare(expectation->integrand, error);
}

bool td_expectation_load(TdExpectation *expectation, gint64 first, size_t lanes, GError **error) {
  return td_program_run(expectation->naturals, first, lanes, error) &&
         td_integrand_load(expectation->integrand, first, lanes, error);
}

static bool belief_density(void *user, size_t count, const double *points, double *logs, GError **error G_GNUC_UNUSED) {
  const Source *source = user;
  const TdBeliefs *beliefs = source->beliefs;
  double *statistics = source->natural + beliefs->size;
  for (size_t point = 0; point < count; point++) {
    logs[point] = beliefs->family->statistics(&beliefs->shape, &points[point], statistics) ? 0 : NAN;
    for (size_t statistic = 0; statistic < beliefs->size; statistic++)
      logs[point] += source->natural[statistic] * statistics[statistic];
  }
  return true;
}

/* Returns the number of points in the product. */
static size_t fit_grids(TdExpectation *expectation, size_t lane) {
  size_t count = expectation->points.count;
  for (Source *source = expectation->sources; source < expectation->sources + expectation->source_count; source++) {
    for (size_t statistic = 0; statistic < source->beliefs->size; statistic++)
      source->natural[statistic] = td_register_get(&source->registers[statistic], lane);
    td_grid_fit(source->grid, &(TdGridTask){belief_density, source, source->beliefs->support, 0, 1, 1e-24}, NULL);
    count *= source->grid->count;
  }
  return count;
}

/* Writes one point of the product into a lane, and returns its weight. */
static double place_point(const TdExpectation *expectation, const double *means, size_t point, size_t lane) {
  const TdNormalPoints *normal = &expectation->points;
  const TdRegister *sources = expectation->integrand->sources;
  size_t forms = expectation->forms;
  double weight = 1;
  for (size_t index = 0; index < expectation->source_count; index++) {
    const TdGrid *grid = expectation->sources[index].grid;
    sources[forms + index].values[lane] = grid->points[point % grid->count];
    weight *= grid->weights[point % grid->count];
    point /= grid->count;
  }
  for (size_t form = 0; means && form < forms; form++) {
    double value = means[form];
    for (size_t source = 0; source < forms; source++)
      value += expectation->loadings[source * forms + form] * normal->points[point * forms + source];
    sources[form].values[lane] = value;
  }
  return weight * normal->weights[point];
}

typedef struct {
  double total;
  double squares;
} Tally;

/* Pools the moments of the lanes with those so far. */
static void pool(TdExpectation *expectation, size_t lanes, double *weights, Tally *tally) {
  const TdRegister *results = expectation->integrand->results;
  double total = 0;
  for (size_t lane = 0; lane < lanes; lane++) {
    weights[lane] = isfinite(td_register_get(results, lane)) ? weights[lane] : 0;
    total += weights[lane];
  }
  for (size_t term = 0; total > 0 && term < expectation->count; term++) {
    double mean = 0;
    for (size_t lane = 0; lane < lanes; lane++)
      mean += weights[lane] > 0 ? weights[lane] * td_register_get(&results[term], lane) : 0;
    mean /= total;
    for (size_t lane = 0; term == 0 && lane < lanes; lane++) {
      double offset = weights[lane] > 0 ? td_register_get(results, lane) - mean : 0;
      tally->squares += weights[lane] * offset * offset;
    }
    if (term == 0 && tally->total > 0)
      tally->squares +=
          pow(mean - expectation->sums[0] / tally->total, 2) * total * tally->total / (total + tally->total);
    expectation->sums[term] += mean * total;
  }
  tally->total += total;
}

bool td_expectation_find(TdExpectation *expectation, gint64 index, size_t lane, const double **means, double *variance,
                         GError **error) {
  const double *centre = expectation->forms ? td_marginal_means(expectation->marginal, index) : NULL;
  if (centre && !td_marginal_is_proper(expectation->marginal, index)) {
    for (size_t term = 0; term < expectation->count; term++)
      expectation->sums[term] = NAN;
    *means = expectation->sums;
    *variance = INFINITY;
    return true;
  }
  if (centre)
    td_normal_loadings(expectation->factor, expectation->forms, td_marginal_covariance(expectation->marginal, index),
                       expectation->loadings);
  size_t count = fit_grids(expectation, lane);
  Tally tally = {0};
  memset(expectation->sums, 0, expectation->count * sizeof(double));
  td_integrand_enter(expectation->integrand, lane);
  for (size_t first = 0; first < count; first += TD_LANES) {
    size_t lanes = MIN(TD_LANES, count - first);
    double weights[TD_LANES];
    for (size_t point = 0; point < lanes; point++)
      weights[point] = place_point(expectation, centre, first + point, point);
    if (!td_integrand_run(expectation->integrand, lanes, error))
      return false;
    pool(expectation, lanes, weights, &tally);
  }
  double total = tally.total > 1 - MOST_UNDEFINED ? tally.total : NAN;
  for (size_t term = 0; term < expectation->count; term++)
    expectation->sums[term] /= total;
  *means = expectation->sums;
  *variance = tally.squares / total;
  return true;
}
