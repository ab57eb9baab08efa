/* Expectation propagation for a log density of one Gaussian form u.
 *
 * The stand-in is an observation of u. Dividing the posterior of u by it gives the cavity, and the cavity times the
 * true factor gives the tilted density, which is integrated on a grid. The new stand-in is the one that gives the
 * posterior that density's mean and variance. */
#include "inference/mixed/marginal.h"
#include "inference/mixed/site.h"
#include "inference/rules/integrand.h"
#include "math/quadrature.h"
#include <math.h>

/* The stand-in's value is NaN while it is vague. The others are from the previous sweep. */
enum { VALUE, VARIANCE, LAST_MEAN, LAST_VARIANCE, LAST_SHIFT, LAST_GAIN, OWN };

/* The core takes no negative variance, so a stand-in's precision is at least this times its slope squared. That leaves
 * its value within 1000 of its standard deviations, where the evidence keeps ten digits. */
#define LEAST_CURVATURE 1e-6
/* A negative precision that is a smaller share of the posterior's than this may be the grid's error at a kink. */
#define QUADRATURE_NOISE 2e-3
#define FIRM_VARIANCE 100

typedef struct {
  TdSite site;
  TdIntegrand *integrand;
  const TdMarginal *marginal;
} Propagation;

/* About the posterior mean, the stand-in's log is slope * d - precision * d^2 / 2. */
typedef struct {
  TdIntegrand *integrand;
  double mean;
  double variance;
  double slope;
  double precision;
  double cavity_slope;
  double cavity_precision;
} Tilt;

static void clear(TdSite *site) {
  td_integrand_free(((Propagation *)site)->integrand);
}

static bool prepare(TdSite *site, GError **error) {
  return td_integrand_prepare(((Propagation *)site)->integrand, error);
}

static bool start(TdSite *site, gint64 first, size_t lanes, TdSweep *sweep, GError **error) {
  TdIntegrand *integrand = ((Propagation *)site)->integrand;
  if (sweep->firm && !td_integrand_load(integrand, first, lanes, error))
    return false;
  for (size_t lane = 0; lane < lanes; lane++) {
    double *numbers = td_site_numbers(site, first + (gint64)lane);
    numbers[VALUE] = sweep->firm && !isnan(td_register_get(&integrand->gate, lane)) ? 0 : NAN;
    numbers[VARIANCE] = FIRM_VARIANCE;
    numbers[LAST_MEAN] = numbers[LAST_VARIANCE] = NAN;
    numbers[LAST_SHIFT] = numbers[LAST_GAIN] = 0;
  }
  return true;
}

static bool tilted(void *user, size_t count, const double *points, double *logs, GError **error) {
  const Tilt *tilt = user;
  memcpy(tilt->integrand->sources[0].values, points, count * sizeof(double));
  if (!td_integrand_run(tilt->integrand, count, error))
    return false;
  for (size_t point = 0; point < count; point++) {
    double offset = points[point] - tilt->mean;
    logs[point] = td_register_get(tilt->integrand->results, point) +
                  offset * (tilt->cavity_slope - tilt->cavity_precision * offset / 2);
  }
  return true;
}

/* If the density is defined at the mean, or at a value that suits most arguments, then the failure was at a point of
 * the grid, which the user never gave. Returns false. */
static bool explain_failure(Tilt *tilt, GError **error) {
  double log_density;
  if (error &&
      (tilted(tilt, 1, &tilt->mean, &log_density, NULL) || tilted(tilt, 1, &(double){0.5}, &log_density, NULL))) {
    g_autofree char *cause = (*error)->message;
    (*error)->message = g_strconcat(cause,
                                    "\nThe value is not from the data: a Gaussian argument can be any number, "
                                    "negative too, and the density must be defined for all of them.",
                                    NULL);
  }
  return false;
}

/* A form that is certain is given a width too small to matter, so that its slope is still found. */
static bool integrate(Propagation *self, gint64 index, size_t lane, Tilt *tilt, TdGrid *grid, GError **error) {
  const double *numbers = td_site_numbers(&self->site, index);
  *tilt = (Tilt){.integrand = self->integrand, .mean = *td_marginal_means(self->marginal, index)};
  tilt->variance = *td_marginal_covariance(self->marginal, index);
  tilt->variance = fmax(tilt->variance,
                        tilt->variance > 0 ? 1e-24 * tilt->mean * tilt->mean : 1e-12 * (1 + tilt->mean * tilt->mean));
  if (!isnan(numbers[VALUE])) {
    tilt->precision = 1 / numbers[VARIANCE];
    tilt->slope = (numbers[VALUE] - tilt->mean) * tilt->precision;
  }
  if (1 - tilt->precision * tilt->variance > 1e-10) {
    tilt->cavity_precision = 1 / tilt->variance - tilt->precision;
    tilt->cavity_slope = -tilt->slope;
  }
  td_integrand_enter(self->integrand, lane);
  if (!td_grid_fit(grid, &(TdGridTask){tilted, tilt, TD_SUPPORT_REAL, tilt->mean, sqrt(tilt->variance), 1e-11}, error))
    return explain_failure(tilt, error);
  return (isfinite(grid->log_total) && grid->variance > 0) || td_site_fail(&self->site, index, false, error);
}

static void refine(TdSite *site, double *numbers, const Tilt *tilt, const TdGrid *grid, TdSweep *sweep) {
  double shift = grid->mean - tilt->mean;
  double pull = shift * tilt->cavity_precision - tilt->cavity_slope;
  double wanted = 1 / grid->variance - tilt->cavity_precision;
  double precision = fmax(wanted, fmax(LEAST_CURVATURE * pull * pull, 1e-14 / grid->variance));
  double slope = pull + shift * precision;
  site->mixed->clipped |= wanted * grid->variance < -QUADRATURE_NOISE;
  td_sweep_note(sweep, &numbers[LAST_SHIFT], shift / sqrt(tilt->variance));
  td_sweep_note(sweep, &numbers[LAST_GAIN], (precision - tilt->precision) * fmin(tilt->variance, grid->variance));
  double drift =
      fabs(tilt->mean - numbers[LAST_MEAN]) / sqrt(tilt->variance) + fabs(numbers[LAST_VARIANCE] / tilt->variance - 1);
  sweep->change = fmax(sweep->change, drift);
  numbers[VARIANCE] = 1 / (tilt->precision + sweep->step * (precision - tilt->precision));
  numbers[VALUE] = tilt->mean + (tilt->slope + sweep->step * (slope - tilt->slope)) * numbers[VARIANCE];
  numbers[LAST_MEAN] = tilt->mean;
  numbers[LAST_VARIANCE] = tilt->variance;
}

/* The share is the log of the integral of posterior * factor / stand-in. */
static double find_share(const Tilt *tilt, const TdGrid *grid) {
  if (tilt->precision == 0)
    return grid->log_total - log(2 * M_PI * tilt->variance) / 2;
  return grid->log_total + (tilt->slope * tilt->slope / tilt->precision - log(tilt->precision * tilt->variance)) / 2;
}

static bool update(TdSite *site, gint64 first, size_t lanes, TdSweep *sweep, GError **error) {
  Propagation *self = (Propagation *)site;
  if (!td_integrand_load(self->integrand, first, lanes, error))
    return false;
  TdGrid grid;
  for (size_t lane = 0; lane < lanes; lane++) {
    gint64 index = first + (gint64)lane;
    Tilt tilt;
    if (isnan(td_register_get(&self->integrand->gate, lane)))
      continue;
    if (!integrate(self, index, lane, &tilt, &grid, error))
      return false;
    if (tilt.variance > sweep->widest) {
      sweep->widest = tilt.variance;
      sweep->widest_origin = &site->origin;
    }
    /* The sweep goes on, so that it still finds any bad row. */
    if (!grid.complete) {
      sweep->unbounded = &site->origin;
      continue;
    }
    td_site_set_share(site, index, find_share(&tilt, &grid));
    if (sweep->step > 0)
      refine(site, td_site_numbers(site, index), &tilt, &grid, sweep);
  }
  return true;
}

static void begin_reverse(TdSite *site) {
  td_integrand_begin_reverse(((Propagation *)site)->integrand);
}

/* The tilted expectation of the log density's gradient. */
static bool reverse(TdSite *site, gint64 first, size_t lanes, TdSweep *sweep G_GNUC_UNUSED, GError **error) {
  Propagation *self = (Propagation *)site;
  if (!td_integrand_load(self->integrand, first, lanes, error))
    return false;
  TdGrid grid;
  for (size_t lane = 0; lane < lanes; lane++) {
    Tilt tilt;
    if (isnan(td_register_get(&self->integrand->gate, lane)))
      continue;
    if (!integrate(self, first + (gint64)lane, lane, &tilt, &grid, error))
      return false;
    for (size_t point = 0; point < grid.count; point += TD_LANES) {
      size_t count = MIN(TD_LANES, grid.count - point);
      double logs[TD_LANES];
      if (!tilted(&tilt, count, grid.points + point, logs, error))
        return false;
      td_integrand_reverse_points(self->integrand, lane, count, grid.weights + point);
    }
  }
  td_program_reverse(self->integrand->rows, lanes);
  return true;
}

static void end_reverse(TdSite *site, double *gradient) {
  td_integrand_end_reverse(((Propagation *)site)->integrand, gradient);
}

void td_propagation_add(TdMixed *mixed, const TdFactor *factor, TdTerm log_density, const GArray *form) {
  static const TdSiteClass class = {clear, prepare, start, update, NULL, begin_reverse, reverse, end_reverse, true};
  Propagation *self = td_site_new(mixed, &class, sizeof(Propagation), factor, OWN, NULL);
  TdSite *site = &self->site;
  self->integrand = td_integrand_new(mixed->graph, 1, &log_density, form, td_factor_gate(mixed->graph, factor));
  self->marginal = td_marginal_add(mixed, site->origin, 1, (TdTerm *)form->data, false);
  td_linear_add_observation(mixed->system, site->origin, g_array_index(form, TdTerm, 0), td_site_load(site, VALUE),
                            td_site_load(site, VARIANCE));
  mixed->approximations |= TD_BY_PROPAGATION;
}
