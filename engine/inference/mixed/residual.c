/* Variational updates for a rule of the residual r = output - mean.
 *
 * The stand-in is Gaussian noise with the precision -2 dU / dE[r r']. As U is linear or convex in E[r r'], that tangent
 * is a lower bound, and each update raises it. */
#include "inference/mixed/energy.h"
#include "inference/mixed/marginal.h"
#include <math.h>
#include <tidings/covariance.h>
#include <tidings/numerics/normal.h>

/* The site's numbers are the stand-in's covariance and then E[r r'], each n by n. */
typedef struct {
  TdSite site;
  size_t size;
  const TdMarginal *marginal; /* Of the output less the mean; or of the mean, if the output is only observed. */
  bool hidden;                /* The first of those. */
  bool curved;                /* The mean has a remainder. */
  TdProgram *known;
  TdRegister *observed; /* Then the remainder's covariance. */
  TdCovarianceFactor *factor;
  double *work;
  size_t *present;
} Residual;

static void clear(TdSite *site) {
  Residual *self = (Residual *)site;
  td_program_free(self->known);
  td_covariance_factor_free(self->factor);
  g_free(self->observed);
  g_free(self->work);
  g_free(self->present);
}

static bool prepare(TdSite *site, GError **error) {
  return td_program_prepare(((Residual *)site)->known, td_mixed_inputs(site->mixed), error);
}

static double remainder_at(const Residual *self, size_t entry, size_t lane) {
  return td_register_get(&self->observed[self->size + entry], lane);
}

/* The expected difference between an output and its affine mean. NaN where the output is missing. */
static double difference(const Residual *self, gint64 index, size_t lane, size_t output) {
  double mean = td_marginal_means(self->marginal, index)[output];
  return self->hidden ? mean : td_register_get(&self->observed[output], lane) - mean;
}

static bool is_present(const Residual *self, size_t output, size_t lane) {
  return self->hidden || !isnan(td_register_get(&self->observed[output], lane));
}

/* With the stand-in's covariance V, the difference d = r + remainder has the covariance C. Given its observed part,
 * E[r r'] = V + G (E[d d'] - C) G', for the gain G = V inverse(C). False if no part is observed. */
static bool expect_vector(Residual *self, gint64 index, size_t lane, double *numbers) {
  size_t size = self->size;
  size_t count = 0;
  for (size_t output = 0; output < size; output++)
    if (is_present(self, output, lane))
      self->present[count++] = output;
  if (count == 0)
    return false;
  self->site.mixed->tally.partial = fmax(self->site.mixed->tally.partial, count < size);
  double *excess = self->work;
  double *gain = excess + size * size;
  for (size_t entry = 0; entry < count * count; entry++) {
    size_t place = self->present[entry / count] * size + self->present[entry % count];
    excess[entry] = numbers[place] + remainder_at(self, place, lane);
  }
  td_covariance_factor(self->factor, count, excess, count);
  for (size_t entry = 0; entry < count * count; entry++) {
    size_t row = self->present[entry / count];
    size_t column = self->present[entry % count];
    excess[entry] = td_marginal_covariance(self->marginal, index)[row * size + column] - excess[entry] +
                    difference(self, index, lane, row) * difference(self, index, lane, column);
  }
  for (size_t row = 0; row < size; row++) {
    for (size_t place = 0; place < count; place++)
      gain[row * count + place] = numbers[row * size + self->present[place]];
    td_covariance_solve(self->factor, gain + row * count);
  }
  double *products = memcpy(numbers + size * size, numbers, size * size * sizeof(double));
  for (size_t row = 0; row < size; row++)
    for (size_t place = 0; place < count; place++) {
      double carried = 0;
      for (size_t inner = 0; inner < count; inner++)
        carried += gain[row * count + inner] * excess[inner * count + place];
      for (size_t column = 0; column < size; column++)
        products[row * size + column] += carried * gain[column * count + place];
    }
  return true;
}

/* The same for a scalar. A bound that has no belief starts from the residual that the other factors predict, as an
 * outlier that has already pulled the posterior to itself would look like a good reading. */
static bool expect_scalar(const Residual *self, gint64 index, size_t lane, const TdSweep *sweep, double *numbers) {
  if (!is_present(self, 0, lane))
    return false;
  double mean = difference(self, index, lane, 0);
  double variance = *td_marginal_covariance(self->marginal, index);
  double remainder = self->curved ? remainder_at(self, 0, lane) : 0;
  double gain = self->curved ? numbers[0] / (numbers[0] + remainder) : 1;
  double others = 1 - variance / (numbers[0] + remainder);
  if (sweep->first && !self->hidden && self->site.energy->recipient_count == 0 && others > 1e-9)
    numbers[1] = (mean * mean / others + variance) / others;
  else
    numbers[1] = gain * (gain * (mean * mean + variance) + remainder);
  return true;
}

/* Factors a matrix and overwrites it with its inverse. Returns its log determinant, or NaN. */
static double invert(Residual *self, double *matrix) {
  size_t size = self->size;
  double log_determinant = td_covariance_factor(self->factor, size, matrix, size) ? 0 : NAN;
  memset(matrix, 0, size * size * sizeof(double));
  for (size_t row = 0; row < size && !isnan(log_determinant); row++) {
    matrix[row * (size + 1)] = 1;
    td_covariance_solve(self->factor, matrix + row * size);
    log_determinant += self->factor->variances[row] > 0 ? log(self->factor->variances[row]) : NAN;
  }
  return log_determinant;
}

/* -E log of the stand-in's density. */
static double cross_entropy(Residual *self, const double *numbers) {
  size_t entries = self->size * self->size;
  if (entries == 1)
    return (log(numbers[0]) + numbers[1] / numbers[0] + TD_LOG_TWO_PI) / 2;
  double total = invert(self, memcpy(self->work, numbers, entries * sizeof(double)));
  for (size_t entry = 0; entry < entries; entry++)
    total += self->work[entry] * numbers[entries + entry];
  return (total + (double)self->size * TD_LOG_TWO_PI) / 2;
}

/* Runs U and its slopes on the stored E[r r'], which is NaN where the output is missing. */
static bool reverse(TdSite *site, gint64 first, size_t lanes, TdSweep *sweep G_GNUC_UNUSED, GError **error) {
  size_t entries = site->own / 2;
  for (size_t entry = 0; entry < entries; entry++)
    for (size_t lane = 0; lane < lanes; lane++)
      site->energy->extras[entry].values[lane] = td_site_numbers(site, first + (gint64)lane)[entries + entry];
  if (!td_energy_run(site->energy, first, lanes, error))
    return false;
  td_energy_reverse(site->energy, lanes, NULL);
  return true;
}

static bool update(TdSite *site, gint64 first, size_t lanes, TdSweep *sweep, GError **error) {
  Residual *self = (Residual *)site;
  size_t entries = self->size * self->size;
  double shares[TD_LANES];
  if (!td_program_run(self->known, first, lanes, error))
    return false;
  for (size_t lane = 0; lane < lanes; lane++) {
    gint64 index = first + (gint64)lane;
    double *numbers = td_site_numbers(site, index);
    bool present =
        entries == 1 ? expect_scalar(self, index, lane, sweep, numbers) : expect_vector(self, index, lane, numbers);
    shares[lane] = present ? cross_entropy(self, numbers) : 0;
    for (size_t entry = 0; !present && entry < entries; entry++)
      numbers[entries + entry] = NAN;
  }
  if (sweep->quiet)
    return true;
  if (!reverse(site, first, lanes, sweep, error))
    return false;
  for (size_t lane = 0; lane < lanes; lane++)
    shares[lane] += td_register_get(site->energy->values, lane);
  return td_energy_send(site->energy, site, first, lanes, shares, error);
}

/* False unless the slopes in a lane are those of a Gaussian. */
static bool find_covariance(Residual *self, size_t lane) {
  size_t size = self->size;
  const TdRegister *slopes = self->site.energy->extras;
  if (size == 1) {
    self->work[0] = -0.5 / slopes->adjoints[lane];
    return self->work[0] > 0 && self->work[0] < INFINITY;
  }
  for (size_t entry = 0; entry < size * size; entry++)
    self->work[entry] = -slopes[entry].adjoints[lane] - slopes[entry % size * size + entry / size].adjoints[lane];
  return isfinite(invert(self, self->work));
}

static bool respond(TdSite *site, gint64 first, size_t lanes, TdSweep *sweep, GError **error) {
  Residual *self = (Residual *)site;
  size_t entries = self->size * self->size;
  if (!reverse(site, first, lanes, sweep, error))
    return false;
  for (size_t lane = 0; lane < lanes; lane++) {
    double *numbers = td_site_numbers(site, first + (gint64)lane);
    if (isnan(numbers[entries]))
      continue;
    if (!find_covariance(self, lane)) {
      if (sweep->first)
        continue;
      return td_factor_fail_plugin(&site->factor, "returned a precision that is not positive and finite", error);
    }
    for (size_t entry = 0; entry < entries; entry += self->size + 1)
      sweep->change = MAX(sweep->change, fabs(numbers[entry] / self->work[entry] - 1));
    memcpy(numbers, self->work, entries * sizeof(double));
  }
  return true;
}

/* The tangent at r = 0; or, where there is none, the identity. */
static bool start(TdSite *site, gint64 first, size_t lanes, TdSweep *sweep, GError **error) {
  size_t size = ((Residual *)site)->size;
  for (size_t lane = 0; lane < lanes; lane++) {
    double *numbers = memset(td_site_numbers(site, first + (gint64)lane), 0, site->own * sizeof(double));
    for (size_t row = 0; row < size; row++)
      numbers[row * (size + 1)] = 1;
  }
  return respond(site, first, lanes, sweep, error);
}

static TdEnergy *make_energy(TdMixed *mixed, const TdBound *bound) {
  TdTerms *terms = mixed->graph->terms;
  size_t entries = bound->factor->count * bound->factor->count;
  const TdArray *unread = td_terms_new_array(terms, TdArray, 1);
  g_autofree TdTerm *products = g_new(TdTerm, entries);
  for (size_t entry = 0; entry < entries; entry++)
    products[entry] = td_term_load(terms, unread, TD_ONE, td_term_constant(terms, (double)entry));
  TdOperands operands = td_bound_operands(mixed, bound, TD_BELIEF_EXPECTED);
  operands.terms[TD_OUTPUT] = products;
  operands.counts[TD_OUTPUT] = entries;
  TdTerm value = td_rule_log_density(mixed->graph, bound->factor, bound->rule, &operands);
  g_autoptr(GArray) references = g_array_new(false, false, sizeof(TdReference));
  td_bound_list(bound, references);
  return td_energy_new(mixed, bound->factor, 1, &value, references, entries, products);
}

static void compile_known(Residual *self, TdGaussianTerms gaussian) {
  const TdFactor *factor = &self->site.factor;
  size_t count = self->size * (self->size + 1);
  g_autofree TdTerm *known = g_new0(TdTerm, count);
  if (!self->hidden)
    memcpy(known, factor->observed, self->size * sizeof(TdTerm));
  if (gaussian.covariance)
    memcpy(known + self->size, gaussian.covariance, self->size * self->size * sizeof(TdTerm));
  self->known = td_program_new(self->site.mixed->graph->terms, count, known, 0, NULL);
  self->observed = g_new(TdRegister, count);
  for (size_t index = 0; index < count; index++)
    self->observed[index] = td_program_register(self->known, known[index]);
}

void td_residual_add(TdMixed *mixed, const TdBound *bound, TdGaussianTerms gaussian) {
  static const TdSiteClass class = {
      clear, prepare, start, update, respond, td_energy_begin_reverse, reverse, td_energy_end_reverse, true};
  TdTerms *terms = mixed->graph->terms;
  const TdFactor *factor = bound->factor;
  size_t size = factor->count;
  Residual *self = td_site_new(mixed, &class, sizeof(Residual), factor, 2 * size * size, make_energy(mixed, bound));
  self->size = size;
  self->hidden = !factor->observed || factor->outputs_used;
  self->curved = gaussian.covariance != NULL;
  self->factor = td_covariance_factor_new(size);
  self->work = g_new(double, 2 * size * size);
  self->present = g_new(size_t, size);
  compile_known(self, gaussian);
  g_autofree TdTerm *forms = g_new(TdTerm, size * (size + 1));
  for (size_t output = 0; output < size; output++)
    forms[output] = self->hidden
                        ? td_term_binary(terms, TD_OP_SUBTRACT, factor->outputs[output], gaussian.means[output])
                        : gaussian.means[output];
  self->marginal = td_marginal_add(mixed, self->site.origin, size, forms, false);
  for (size_t row = 0; row < size; row++)
    for (size_t column = 0; column <= row; column++)
      forms[size + row * size + column] = forms[size + column * size + row] =
          td_term_binary(terms, TD_OP_ADD, td_site_load(&self->site, row * size + column),
                         gaussian.covariance ? gaussian.covariance[row * size + column] : TD_ZERO);
  td_linear_add_step(mixed->system, factor, gaussian.means, forms + size);
  if (td_terms_use_elements(terms, size, forms) || self->site.energy->recipient_count > 1)
    mixed->approximations |= TD_BY_VARIATION;
}
