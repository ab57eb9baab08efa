/* Factors of known values, beliefs and categorical variables. With categorical variables the factor is a table of
 * expected log densities in the discrete core, and it is a site only if it has beliefs too. */
#include "inference/mixed/bind.h"
#include "inference/mixed/domain.h"
#include "inference/mixed/energy.h"
#include "inference/rules/observed.h"
#include <math.h>

/* In a stream each row keeps its own table, so that a new belief does not reach back into old rows. */
static bool keep_table(TdSite *site, gint64 first, size_t lanes, TdSweep *sweep G_GNUC_UNUSED, GError **error) {
  if (site->own == 0)
    return true;
  if (!td_energy_run(site->energy, first, lanes, error))
    return false;
  for (size_t lane = 0; lane < lanes; lane++)
    for (size_t assignment = 0; assignment < site->own; assignment++)
      td_site_numbers(site, first + (gint64)lane)[assignment] =
          td_register_get(&site->energy->values[assignment], lane);
  return true;
}

static bool reverse(TdSite *site, gint64 first, size_t lanes, TdSweep *sweep G_GNUC_UNUSED, GError **error) {
  if (!td_energy_run(site->energy, first, lanes, error))
    return false;
  td_energy_reverse(site->energy, lanes, site->weights);
  return true;
}

/* A belief starts as its prior. */
static bool start(TdSite *site, gint64 first, size_t lanes, TdSweep *sweep, GError **error) {
  if (!keep_table(site, first, lanes, sweep, error))
    return false;
  if (!site->mixed->variables[site->factor.variable].beliefs)
    return true;
  size_t count = site->energy->count * TD_LANES;
  g_autofree double *even = g_new(double, count);
  for (size_t entry = 0; entry < count; entry++)
    even[entry] = 1 / (double)site->energy->count;
  if (!td_energy_run(site->energy, first, lanes, error))
    return false;
  td_energy_reverse(site->energy, lanes, even);
  return td_energy_send(site->energy, site, first, lanes, NULL, error);
}

/* The discrete core has counted its table already, so the share is only what U has gained since. */
static bool update(TdSite *site, gint64 first, size_t lanes, TdSweep *sweep, GError **error) {
  if (sweep->quiet)
    return true;
  if (!reverse(site, first, lanes, sweep, error))
    return false;
  const TdRegister *values = site->energy->values;
  double shares[TD_LANES];
  for (size_t lane = 0; lane < lanes; lane++) {
    shares[lane] = site->potential ? 0 : td_register_get(values, lane);
    for (size_t assignment = 0; assignment < site->own; assignment++) {
      double weight = site->weights[assignment * TD_LANES + lane];
      double gain =
          td_register_get(&values[assignment], lane) - td_site_numbers(site, first + (gint64)lane)[assignment];
      shares[lane] += weight > 0 ? weight * gain : 0;
    }
  }
  return td_energy_send(site->energy, site, first, lanes, shares, error);
}

static const TdSiteClass alone_class = {.start = start,
                                        .update = update,
                                        .begin_reverse = td_energy_begin_reverse,
                                        .reverse = reverse,
                                        .end_reverse = td_energy_end_reverse};

static const TdSiteClass tabled_class = {.start = start, .update = update, .respond = keep_table};

/* For the observed category: picks among log densities that are the same in every row, and so computed once. */
static bool choose_observed(TdMixed *mixed, const TdBound *bound, TdTerm observed, TdTerm *result, GError **error) {
  TdTerms *terms = mixed->graph->terms;
  size_t count = td_factor_categories(bound->factor);
  double first = td_factor_first_category(bound->factor);
  g_autofree TdTerm *options = g_new(TdTerm, count);
  for (size_t category = 0; category < count; category++)
    if (!td_bound_log_density(mixed, bound, &(TdTerm){td_term_constant(terms, first + (double)category)}, NULL,
                              &options[category], error))
      return false;
  TdTerm selector = td_term_binary(terms, TD_OP_SUBTRACT, observed, td_term_constant(terms, first));
  TdTerm either[] = {TD_ZERO, td_term_choose(terms, selector, count, options)};
  *result = td_term_choose(terms, td_term_present(mixed->graph, bound->factor->observed[0]), 2, either);
  return true;
}

typedef struct {
  TdMixed *mixed;
  const TdFactor *factor;
  TdDomain domain;
  TdTerm observed; /* A checked category, or TD_NO_TERM. */
  GArray *references;
  size_t most_beliefs; /* In any one assignment. */
} Builder;

/* The most categories for which it pays to compute every one's log density ahead. */
#define MOST_CHOICES 256

static bool is_same_in_every_row(const TdTerms *terms, const TdFactor *factor) {
  g_autoptr(GArray) arguments = td_factor_arguments(factor);
  for (size_t index = 0; index < arguments->len; index++)
    if (td_term_info(terms, g_array_index(arguments, TdTerm, index))->uses & (TD_USES_INDEX | TD_USES_ELEMENT))
      return false;
  return factor->plate.rolled;
}

/* log 0 unless the category is the observed one, or that is missing. */
static TdTerm log_indicator(const Builder *builder, TdTerm category) {
  TdTerms *terms = builder->mixed->graph->terms;
  TdTerm other =
      td_term_binary(terms, TD_OP_SUBTRACT, td_term_present(builder->mixed->graph, builder->factor->observed[0]),
                     td_term_binary(terms, TD_OP_EQUALS, builder->observed, category));
  return td_term_choose(terms, other, 2, (TdTerm[]){TD_ZERO, td_term_constant(terms, -INFINITY)});
}

static bool find_entry(Builder *builder, size_t assignment, TdTerm *entry, GError **error) {
  TdMixed *mixed = builder->mixed;
  TdTerms *terms = mixed->graph->terms;
  TdFactor factor = *builder->factor;
  TdBound bound;
  if (!td_domain_assign_factor(mixed, &builder->domain, assignment, &factor, error) ||
      !td_bind(mixed, &factor, &bound, error))
    return false;
  size_t before = builder->references->len;
  td_bound_list(&bound, builder->references);
  double value = td_domain_value(mixed, &builder->domain, assignment, factor.outputs[0]);
  TdTerm category = td_term_constant(terms, isnan(value) ? 0 : value);
  bool chosen = isnan(value) && builder->observed != TD_NO_TERM && td_factor_categories(&factor) <= MOST_CHOICES &&
                is_same_in_every_row(terms, &factor);
  if (chosen ? !choose_observed(mixed, &bound, builder->observed, entry, error)
             : !td_bound_log_density(mixed, &bound, isnan(value) ? factor.observed : &category, builder->references,
                                     entry, error))
    return false;
  if (!isnan(value) && factor.observed)
    *entry = td_term_binary(terms, TD_OP_ADD, *entry, log_indicator(builder, category));
  builder->most_beliefs = MAX(builder->most_beliefs, builder->references->len - before);
  return true;
}

static void add_site(const Builder *builder, TdTerm *logs) {
  TdMixed *mixed = builder->mixed;
  const TdDomain *domain = &builder->domain;
  TdEnergy *energy = td_energy_new(mixed, builder->factor, domain->assignments, logs, builder->references, 0, NULL);
  size_t own = domain->count > 0 && mixed->graph->live ? domain->assignments : 0;
  TdSite *site =
      td_site_new(mixed, domain->count ? &tabled_class : &alone_class, sizeof(TdSite), builder->factor, own, energy);
  if (builder->most_beliefs + (domain->count > 0) > 1)
    mixed->approximations |= TD_BY_VARIATION;
  if (domain->count == 0)
    return;
  for (size_t assignment = 0; assignment < own; assignment++)
    logs[assignment] = td_site_load(site, assignment);
  mixed->stationary &= own == 0;
  site->potential = td_discrete_add(mixed->discrete, site->origin, *domain, logs);
  site->potential->reader = site;
}

bool td_table_add(TdMixed *mixed, const TdFactor *factor, GError **error) {
  TdGraph *graph = mixed->graph;
  g_autoptr(GArray) used = td_factor_arguments(factor);
  g_autoptr(GArray) references = g_array_new(false, false, sizeof(TdReference));
  Builder builder = {.mixed = mixed, .factor = factor, .observed = TD_NO_TERM, .references = references};
  if (mixed->variables[factor->variable].sort == TD_SORT_DISCRETE)
    g_array_append_vals(used, factor->outputs, factor->count);
  if (!td_domain_find(mixed, used, factor->span, &builder.domain, error))
    return false;
  if (factor->observed && td_factor_categories(factor) > 0)
    builder.observed = td_factor_observed(graph, factor, NULL)[0];
  TdTerm *logs = td_terms_new_array(graph->terms, TdTerm, builder.domain.assignments);
  for (size_t assignment = 0; assignment < builder.domain.assignments; assignment++)
    if (!find_entry(&builder, assignment, &logs[assignment], error))
      return false;
  if (builder.domain.count > 0 && references->len == 0)
    td_discrete_add(mixed->discrete, td_factor_origin(graph, factor), builder.domain, logs);
  else
    add_site(&builder, logs);
  return true;
}
