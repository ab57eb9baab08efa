/* Iterated sigma-point linearisation (García-Fernández, Svensson and Särkkä, 2017).
 *
 * Means f(u) of some Gaussian forms u are replaced by their regression on u under the posterior of u: offset + slopes *
 * u, plus noise with the covariance of the regression's errors. */
#include "inference/mixed/bind.h"
#include "inference/mixed/marginal.h"
#include "inference/mixed/site.h"
#include "inference/rules/integrand.h"
#include "math/quadrature.h"
#include <math.h>

enum { MOST_ORDER = 7, MOST_POINTS = 81, MOST_NARROWINGS = 20 };

/* A regression over this share of the standard deviation is close to a tangent. Tangents find their way in from a wide
 * prior, where the errors of a regression over all of it would swamp the noise, and so keep the posterior wide. */
#define TANGENT_WIDTH 1e-2

typedef struct {
  TdSite site;
  TdIntegrand *integrand;
  const TdMarginal *marginal;
  size_t outputs; /* The means that are not affine. */
  size_t forms;
  TdNormalPoints points;
  TdCovarianceFactor *factor;
  double *values;   /* [point][output] */
  double *loadings; /* [source][form] */
  double *origin;   /* [form]: the mean before a move. */
} Linearization;

/* The site's numbers. The mean and covariance are of the Gaussian that the regression is under. */
typedef struct {
  size_t offsets, slopes, remainder, mean, covariance, moves, count;
} Layout;

static Layout layout_of(size_t outputs, size_t forms) {
  size_t mean = outputs * (1 + forms + outputs);
  return (Layout){
      0, outputs, outputs * (1 + forms), mean, mean + forms, mean + forms * (1 + forms), mean + forms * (3 + forms)};
}

static void clear(TdSite *site) {
  Linearization *self = (Linearization *)site;
  td_integrand_free(self->integrand);
  td_normal_points_clear(&self->points);
  td_covariance_factor_free(self->factor);
  g_free(self->values);
}

static bool prepare(TdSite *site, GError **error) {
  return td_integrand_prepare(((Linearization *)site)->integrand, error);
}

/* Writes the values at the points, spread `width` times as far as the covariance says. */
static bool evaluate(Linearization *self, const double *mean, double width, bool *finite, GError **error) {
  size_t forms = self->forms;
  *finite = true;
  for (size_t first = 0; first < self->points.count; first += TD_LANES) {
    size_t count = MIN(TD_LANES, self->points.count - first);
    for (size_t form = 0; form < forms; form++) {
      double *lanes = self->integrand->sources[form].values;
      for (size_t point = 0; point < count; point++)
        lanes[point] = mean[form];
      for (size_t source = 0; source < forms; source++)
        for (size_t point = 0; point < count; point++)
          lanes[point] +=
              width * self->loadings[source * forms + form] * self->points.points[(first + point) * forms + source];
    }
    if (!td_integrand_run(self->integrand, count, error))
      return false;
    for (size_t output = 0; output < self->outputs; output++)
      for (size_t point = 0; point < count; point++) {
        double value = td_register_get(&self->integrand->results[output], point);
        self->values[(first + point) * self->outputs + output] = value;
        *finite &= isfinite(value) != 0;
      }
  }
  return true;
}

/* Regresses one output on the independent sources, and leaves its errors in place of its values. */
static void regress(Linearization *self, size_t output, double width, double *numbers) {
  Layout layout = layout_of(self->outputs, self->forms);
  const TdNormalPoints *points = &self->points;
  size_t forms = self->forms;
  double *values = self->values + output;
  double *slopes = memset(numbers + layout.slopes + output * forms, 0, forms * sizeof(double));
  double mean = 0;
  for (size_t point = 0; point < points->count; point++)
    mean += points->weights[point] * values[point * self->outputs];
  for (size_t point = 0; point < points->count; point++)
    values[point * self->outputs] -= mean;
  for (size_t source = 0; source < forms; source++) {
    double weight = 0;
    for (size_t point = 0; point < points->count; point++)
      weight += points->weights[point] * points->points[point * forms + source] * values[point * self->outputs];
    for (size_t point = 0; point < points->count; point++)
      values[point * self->outputs] -= weight * points->points[point * forms + source];
    for (size_t form = 0; form < forms; form++)
      slopes[form] += weight / width * self->loadings[source * forms + form];
  }
  td_covariance_solve(self->factor, slopes);
  for (size_t form = 0; form < forms; form++)
    mean -= slopes[form] * numbers[layout.mean + form];
  numbers[layout.offsets + output] = mean;
}

/* Points outside the function's domain, as with a log, are drawn in until they are inside it. */
static bool linearize(Linearization *self, gint64 index, size_t lane, bool tangent, GError **error) {
  Layout layout = layout_of(self->outputs, self->forms);
  double *numbers = td_site_numbers(&self->site, index);
  size_t outputs = self->outputs;
  td_normal_loadings(self->factor, self->forms, numbers + layout.covariance, self->loadings);
  td_integrand_enter(self->integrand, lane);
  bool finite = false;
  double width = 2 * (tangent ? TANGENT_WIDTH : 1);
  for (int turn = 0; !finite && turn < MOST_NARROWINGS; turn++)
    if (!evaluate(self, numbers + layout.mean, width /= 2, &finite, error))
      return false;
  if (!finite)
    return td_site_fail(&self->site, index, false, error);
  for (size_t output = 0; output < outputs; output++)
    regress(self, output, width, numbers);
  for (size_t entry = 0; entry < outputs * outputs; entry++) {
    double sum = 0;
    for (size_t point = 0; point < self->points.count; point++)
      sum += self->points.weights[point] *
             (self->values[point * outputs + entry / outputs] * self->values[point * outputs + entry % outputs]);
    numbers[layout.remainder + entry] = sum;
  }
  return true;
}

/* A firm start is the tangent at a point that is in the domain of most functions, and special for none. */
static bool start(TdSite *site, gint64 first, size_t lanes, TdSweep *sweep, GError **error) {
  Linearization *self = (Linearization *)site;
  Layout layout = layout_of(self->outputs, self->forms);
  if (sweep->firm && !td_integrand_load(self->integrand, first, lanes, error))
    return false;
  for (size_t lane = 0; lane < lanes; lane++) {
    double *numbers = memset(td_site_numbers(site, first + (gint64)lane), 0, layout.count * sizeof(double));
    for (size_t output = 0; output < self->outputs; output++)
      numbers[layout.remainder + output * (self->outputs + 1)] = 1;
    for (size_t form = 0; form < self->forms; form++) {
      numbers[layout.mean + form] = 0.3 + 0.1 * (double)form;
      numbers[layout.covariance + form * (self->forms + 1)] = 1;
    }
    if (sweep->firm && !isnan(td_register_get(&self->integrand->gate, lane)) &&
        !linearize(self, first + (gint64)lane, lane, true, error))
      return false;
    numbers[layout.mean] = NAN;
  }
  return true;
}

/* Moves the Gaussian of the regression towards the posterior. */
static void follow(Linearization *self, gint64 index, TdSweep *sweep) {
  size_t forms = self->forms;
  double *mean = td_site_numbers(&self->site, index) + layout_of(self->outputs, forms).mean;
  double *covariance = mean + forms;
  double *moves = covariance + forms * forms;
  const double *new_mean = td_marginal_means(self->marginal, index);
  const double *new_covariance = td_marginal_covariance(self->marginal, index);
  bool fresh = isnan(mean[0]);
  for (size_t form = 0; form < forms; form++) {
    double variance = new_covariance[form * (forms + 1)];
    double old_variance = covariance[form * (forms + 1)];
    double unit = variance + old_variance + 1e-12 * new_mean[form] * new_mean[form] + G_MINDOUBLE;
    if (fresh) {
      sweep->change = INFINITY;
    } else {
      td_sweep_note(sweep, &moves[2 * form], (new_mean[form] - mean[form]) / sqrt(unit));
      td_sweep_note(sweep, &moves[2 * form + 1], (variance - old_variance) / unit);
    }
    mean[form] = fresh ? new_mean[form] : mean[form] + sweep->step * (new_mean[form] - mean[form]);
  }
  for (size_t entry = 0; entry < forms * forms; entry++)
    covariance[entry] =
        fresh ? new_covariance[entry] : covariance[entry] + sweep->step * (new_covariance[entry] - covariance[entry]);
}

/* Whether the stand-in's error at the mean is within the change that it foresaw on the way from `origin`. */
static bool is_foreseen(const Linearization *self, const double *numbers) {
  Layout layout = layout_of(self->outputs, self->forms);
  double missed = 0;
  double foreseen = 0;
  for (size_t output = 0; output < self->outputs; output++) {
    const double *slopes = numbers + layout.slopes + output * self->forms;
    double value = td_register_get(&self->integrand->results[output], 0);
    double line = numbers[layout.offsets + output];
    for (size_t form = 0; form < self->forms; form++) {
      line += slopes[form] * numbers[layout.mean + form];
      foreseen += fabs(slopes[form] * (numbers[layout.mean + form] - self->origin[form]));
    }
    missed += fabs(value - line);
    foreseen += sqrt(numbers[layout.remainder + output * (self->outputs + 1)]) + 1e-6 * fabs(line);
  }
  return missed <= foreseen;
}

/* A tangent can overshoot by far, as up an exponential, so the move is halved until the tangent still holds. */
static bool shorten_move(Linearization *self, double *numbers, size_t lane, GError **error) {
  double *mean = numbers + layout_of(self->outputs, self->forms).mean;
  td_integrand_enter(self->integrand, lane);
  for (int turn = 0; turn < MOST_NARROWINGS; turn++) {
    for (size_t form = 0; form < self->forms; form++)
      self->integrand->sources[form].values[0] = mean[form];
    if (!td_integrand_run(self->integrand, 1, error))
      return false;
    if (is_foreseen(self, numbers))
      break;
    for (size_t form = 0; form < self->forms; form++)
      mean[form] = (mean[form] + self->origin[form]) / 2;
  }
  return true;
}

/* It runs with the responses, as a residual site's update reads the remainder that the core was given. */
static bool respond(TdSite *site, gint64 first, size_t lanes, TdSweep *sweep, GError **error) {
  Linearization *self = (Linearization *)site;
  if (!td_integrand_load(self->integrand, first, lanes, error))
    return false;
  for (size_t lane = 0; lane < lanes; lane++) {
    if (isnan(td_register_get(&self->integrand->gate, lane)) ||
        !td_marginal_is_proper(self->marginal, first + (gint64)lane))
      continue;
    double *numbers = td_site_numbers(site, first + (gint64)lane);
    memcpy(self->origin, numbers + layout_of(self->outputs, self->forms).mean, self->forms * sizeof(double));
    bool fresh = isnan(self->origin[0]);
    follow(self, first + (gint64)lane, sweep);
    if ((sweep->tangent && !fresh && !shorten_move(self, numbers, lane, error)) ||
        !linearize(self, first + (gint64)lane, lane, fresh || sweep->tangent, error))
      return false;
  }
  return true;
}

static TdGaussianTerms stand_in(const Linearization *self, const TdTerm *means, const size_t *places,
                                const TdTerm *forms) {
  const TdSite *site = &self->site;
  TdTerms *terms = site->mixed->graph->terms;
  Layout layout = layout_of(self->outputs, self->forms);
  size_t count = site->factor.count;
  TdTerm *affine = memcpy(td_terms_new_array(terms, TdTerm, count * (count + 1)), means, count * sizeof(TdTerm));
  for (size_t output = 0; output < self->outputs; output++) {
    TdTerm sum = td_site_load(site, layout.offsets + output);
    for (size_t form = 0; form < self->forms; form++)
      sum =
          td_term_add_product(terms, sum, td_site_load(site, layout.slopes + output * self->forms + form), forms[form]);
    affine[places[output]] = sum;
    for (size_t other = 0; other < self->outputs; other++)
      affine[count * (1 + places[output]) + places[other]] =
          td_site_load(site, layout.remainder + MAX(output, other) * self->outputs + MIN(output, other));
  }
  return (TdGaussianTerms){count, affine, affine + count};
}

/* Beyond this, the covariances that each row keeps are too large. */
#define MOST_FORMS 200

bool td_linearization_add(TdMixed *mixed, const TdFactor *factor, TdGaussianTerms *gaussian, GError **error) {
  static const TdSiteClass class = {
      .clear = clear, .prepare = prepare, .start = start, .respond = respond, .gaussian = true};
  g_autofree size_t *places = g_new(size_t, factor->count);
  g_autofree TdTerm *curved = g_new(TdTerm, factor->count);
  size_t outputs = 0;
  for (size_t output = 0; output < factor->count; output++)
    if (!td_affine_from_term(mixed->graph->terms, gaussian->means[output], &(TdAffine){0})) {
      curved[outputs] = gaussian->means[output];
      places[outputs++] = output;
    }
  gaussian->covariance = NULL;
  if (outputs == 0)
    return true;
  size_t count;
  g_autoptr(GArray) forms =
      td_terms_sources(mixed->graph->terms, outputs, curved, td_element_is_gaussian, mixed, &count);
  if (count < forms->len)
    return td_fail_at(error, factor->span, "a Gaussian variable cannot be an index");
  if (count > MOST_FORMS)
    return td_fail_at(error, factor->span, "this is a nonlinear function of %zu Gaussian values, and the most is %d",
                      count, MOST_FORMS);
  Linearization *self =
      td_site_new(mixed, &class, sizeof(Linearization), factor, layout_of(outputs, count).count, NULL);
  self->outputs = outputs;
  self->forms = count;
  self->integrand = td_integrand_new(mixed->graph, outputs, curved, forms, td_factor_gate(mixed->graph, factor));
  self->marginal = td_marginal_add(mixed, self->site.origin, count, (TdTerm *)forms->data, false);
  self->points = td_normal_points_new(count, count > 1 ? MOST_ORDER - 2 : MOST_ORDER, MOST_POINTS);
  self->factor = td_covariance_factor_new(count);
  self->values = g_new(double, self->points.count *outputs + count * (count + 1));
  self->loadings = self->values + self->points.count * outputs;
  self->origin = self->loadings + count * count;
  mixed->approximations |= TD_BY_SIGMA_POINTS;
  mixed->stationary = false;
  *gaussian = stand_in(self, gaussian->means, places, (TdTerm *)forms->data);
  return true;
}
