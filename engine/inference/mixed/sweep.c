#include "inference/mixed/sweep.h"

#include "inference/mixed/energy.h"
#include "inference/mixed/leap.h"
#include "inference/mixed/marginal.h"
#include <math.h>

enum { MOST_SWEEPS = 2000, MOST_ROW_SWEEPS = 200, MOST_TANGENT_SWEEPS = 60, PATIENCE = 6, LEAPING_PATIENCE = 30 };

/* The greatest move that counts as none, in standard deviations: for all the rows, and for one row of a stream. */
#define TOLERANCE 1e-8
#define ROW_TOLERANCE 1e-6
/* Tangents need only come near the mode. */
#define TANGENT_TOLERANCE 0.3

/* Moves below this that no longer shrink are rounding error. */
#define STALLED 1e-5
/* Moves below this that keep turning round, until the step is this short, are a grid switching between two spacings. */
#define JITTER 1e-3
#define JITTER_STEP 0.1
#define LEAST_STEP 0.01

/* From a flat start that the rows do not settle, the variances grow without end, and the moves stay large. A stream
 * gives up after some sweeps of that, as it will try again with the next row. */
enum { EARLY_SWEEP = 4, RUNAWAY_SWEEPS = 20 };
#define RUNAWAY_GROWTH 10
#define RUNAWAY_MOVE 0.05

#define EACH_SITE                                                                                                      \
  for (TdSite **site = (TdSite **)mixed->sites->pdata, **end = site + mixed->sites->len; site != end; site++)

bool td_mixed_iterates(const TdMixed *mixed) {
  return (mixed->approximations & ~TD_BY_QUADRATURE) || mixed->tally.partial > 0;
}

bool td_mixed_prepare(TdMixed *mixed, GError **error) {
  for (size_t number = 0; !mixed->prepared && number < mixed->sites->len; number++) {
    TdSite *site = mixed->sites->pdata[number];
    if ((site->class->prepare && !site->class->prepare(site, error)) ||
        (site->energy && !td_energy_prepare(site->energy, error)))
      return false;
  }
  mixed->prepared = true;
  return true;
}

bool td_mixed_update_beliefs(TdMixed *mixed, TdRange range, double *change, GError **error) {
  for (size_t number = 0; number < mixed->beliefs->len; number++)
    if (!td_beliefs_update(mixed, mixed->beliefs->pdata[number], range, change, error))
      return false;
  return true;
}

/* A batch keeps no messages, and sums them afresh in each sweep. */
static void clear_beliefs(TdMixed *mixed) {
  for (size_t number = 0; !mixed->graph->live && number < mixed->beliefs->len; number++)
    td_beliefs_clear(mixed->beliefs->pdata[number]);
}

/* Tells the cores that the sites in a range have changed. */
static void notify(TdMixed *mixed, TdRange range) {
  bool gaussian = false;
  bool discrete = false;
  EACH_SITE {
    gaussian |= (*site)->class->gaussian;
    discrete |= (*site)->potential != NULL;
  }
  if (discrete)
    td_discrete_invalidate(mixed->discrete, range.statics ? 0 : range.first);
  if (gaussian && (range.statics || range.first != range.last))
    mixed->core->class->invalidate(mixed->core);
  else if (gaussian)
    mixed->core->class->edited(mixed->core, TD_EDIT_REPLACED, range.first);
}

bool td_mixed_start(TdMixed *mixed, TdRange range, bool firm, GError **error) {
  TdSweep sweep = {.range = range, .step = 1, .firm = firm, .first = true};
  mixed->firm = firm;
  if (range.statics)
    clear_beliefs(mixed);
  notify(mixed, range);
  EACH_SITE {
    TdBeliefs *own = mixed->variables[(*site)->factor.variable].beliefs;
    if (own && !mixed->graph->live && !range.statics)
      continue;
    if (!td_site_run(*site, (*site)->class->start, &sweep, error) ||
        (own && !td_beliefs_update(mixed, own, range, &sweep.change, error)))
      return false;
  }
  return true;
}

static bool update_tabled(TdPotential *potential, gint64 first, size_t lanes, const double *weights, GError **error) {
  TdSite *site = potential->reader;
  site->weights = weights;
  return site->class->update(site, first, lanes, &(TdSweep){0}, error);
}

static bool fail_unbounded(TdMixed *mixed, const TdOrigin *origin, GError **error) {
  mixed->unbounded = true;
  return td_fail_at(error, origin->span,
                    "the posterior here has no finite variance\nGive a proper prior in place of flat().");
}

static bool update_sites(TdMixed *mixed, TdSweep *sweep, GError **error) {
  if (!sweep->quiet)
    clear_beliefs(mixed);
  EACH_SITE {
    if (!(*site)->potential && !td_site_run(*site, (*site)->class->update, sweep, error))
      return false;
  }
  if (sweep->unbounded)
    return fail_unbounded(mixed, sweep->unbounded, error);
  if (sweep->quiet)
    return true;
  EACH_SITE {
    if ((*site)->potential)
      (*site)->potential->wanted = true;
  }
  return (!mixed->discrete || td_discrete_visit(mixed->discrete, sweep->range, update_tabled, error)) &&
         td_mixed_update_beliefs(mixed, sweep->range, &sweep->change, error);
}

static bool respond(TdMixed *mixed, TdSweep *sweep, GError **error) {
  EACH_SITE {
    if (!td_site_run(*site, (*site)->class->respond, sweep, error))
      return false;
  }
  return true;
}

/* Sites start vague, which fails only under a flat prior. */
static bool find_moments(TdMixed *mixed, gint64 row, const TdSweep *sweep, GError **error) {
  if (!sweep->first || !(mixed->approximations & (TD_BY_PROPAGATION | TD_BY_SIGMA_POINTS)))
    return td_marginals_update(mixed, NULL, row, error);
  return (td_marginals_update(mixed, NULL, row, NULL) && td_marginals_are_proper(mixed, sweep->range)) ||
         (td_mixed_start(mixed, sweep->range, true, error) && td_marginals_update(mixed, NULL, row, error));
}

/* `leap` may be NULL. */
static bool run_sweep(TdMixed *mixed, gint64 row, TdSweep *sweep, TdLeap *leap, GError **error) {
  if (!find_moments(mixed, row, sweep, error))
    return false;
  bool done = update_sites(mixed, sweep, error) && (!leap || sweep->change < TOLERANCE || td_leap_take(leap, error)) &&
              (sweep->step == 0 || respond(mixed, sweep, error));
  if (sweep->step > 0)
    notify(mixed, sweep->range);
  return done;
}

/* If each move is `ratio` times the one before, this step would land on the fixed point. */
static double next_step(const TdSweep *sweep) {
  double ratio = sweep->previous > 0 ? CLAMP(sweep->agreement / sweep->previous, -3, 0.3) : 0;
  return CLAMP(sweep->step / (1 - ratio), LEAST_STEP, 1);
}

/* Damped Gauss-Newton steps, from which the regressions then widen. Adds to `sweeps`. */
static bool approach_mode(TdMixed *mixed, gint64 row, bool fresh, bool quiet, size_t *sweeps, GError **error) {
  TdSweep sweep = {.step = 1, .change = INFINITY};
  for (; sweep.change >= TANGENT_TOLERANCE && *sweeps < MOST_TANGENT_SWEEPS; ++*sweeps) {
    sweep = (TdSweep){.range = td_range_of_row(row),
                      .step = next_step(&sweep),
                      .first = fresh && *sweeps == 0,
                      .quiet = quiet,
                      .tangent = true};
    if (!run_sweep(mixed, row, &sweep, NULL, error))
      return false;
    /* The first moves were measured under the stand-ins from before the tangents. */
    if (*sweeps == 0)
      sweep.change = INFINITY;
  }
  sweep = (TdSweep){.range = sweep.range, .step = 1, .quiet = quiet};
  ++*sweeps;
  return run_sweep(mixed, row, &sweep, NULL, error);
}

bool td_mixed_converge(TdMixed *mixed, gint64 row, bool fresh, bool quiet, GError **error) {
  TdStatus *status = &mixed->method.status;
  TdSweep sweep = {.step = 1};
  g_autoptr(TdLeap) leap = row < 0 ? td_leap_new(mixed) : NULL;
  double least = INFINITY;
  double early_variance = INFINITY;
  size_t waited = 0;
  size_t sweeps = 0;
  bool converged = false;
  if ((mixed->approximations & TD_BY_SIGMA_POINTS) && !mixed->warm &&
      !approach_mode(mixed, row, fresh, quiet, &sweeps, error))
    return false;
  size_t approach = sweeps;
  while (!converged && sweeps < (row > 0 ? MOST_ROW_SWEEPS : MOST_SWEEPS)) {
    sweep = (TdSweep){
        .range = td_range_of_row(row), .step = next_step(&sweep), .first = fresh && sweeps == 0, .quiet = quiet};
    mixed->clipped &= row > 0;
    if (!run_sweep(mixed, row, &sweep, sweeps > approach + 1 ? leap : NULL, error))
      return false;
    sweeps++;
    waited = sweep.change < least ? 0 : waited + 1;
    least = fmin(least, sweep.change);
    if (sweeps == approach + EARLY_SWEEP)
      early_variance = sweep.widest;
    if (mixed->graph->live && mixed->firm && sweeps >= approach + RUNAWAY_SWEEPS && least > RUNAWAY_MOVE &&
        sweep.widest > RUNAWAY_GROWTH * early_variance)
      return fail_unbounded(mixed, sweep.widest_origin, error);
    /* New parameters do not reach a linearisation until it has been made again, so its first moves say nothing. */
    if (sweeps == 1 && (mixed->approximations & TD_BY_SIGMA_POINTS)) {
      least = INFINITY;
      continue;
    }
    converged = !td_mixed_iterates(mixed) ||
                sweep.change < (quiet     ? 1e-2
                                : row > 0 ? ROW_TOLERANCE
                                          : TOLERANCE) ||
                (sweep.change < JITTER && sweep.step < JITTER_STEP) ||
                (sweep.change < STALLED && waited >= (leap ? LEAPING_PATIENCE : PATIENCE));
  }
  *status = (TdStatus){status->method, td_mixed_iterates(mixed) ? sweeps : 0, converged};
  if (quiet || mixed->sites->len == 0 || (row > 0 && converged && td_mixed_iterates(mixed)))
    return true;
  /* One more pass, in which nothing moves, sums the evidence for the stand-ins that the cores now have. */
  return run_sweep(mixed, row, &(TdSweep){.range = sweep.range}, NULL, error);
}
