/* Gives each factor to a core, or makes it a site. */
#include "inference/mixed/display.h"
#include "inference/mixed/site.h"
#include "inference/rules/integrand.h"
#include "inference/rules/observed.h"

static bool add_curved(TdMixed *mixed, const TdFactor *factor, GError **error) {
  TdTerms *terms = mixed->graph->terms;
  TdGaussianTerms noise = td_factor_gaussian(terms, factor);
  TdGaussianTerms affine = noise;
  if (!td_linearization_add(mixed, factor, &affine, error))
    return false;
  g_autofree TdTerm *covariance = g_new(TdTerm, factor->count * factor->count);
  for (size_t entry = 0; entry < factor->count * factor->count; entry++)
    covariance[entry] = td_term_binary(terms, TD_OP_ADD, noise.covariance[entry],
                                       affine.covariance ? affine.covariance[entry] : TD_ZERO);
  return td_linear_add_step(mixed->system, factor, affine.means, covariance);
}

/* A latent output starts flat, and its prior is then one more likelihood. */
static bool add_likelihood(TdMixed *mixed, const TdBound *bound, GError **error) {
  static const TdLinearRules flat_rules = {.flat = true};
  static const TdNode flat = {.linear = &flat_rules};
  const TdFactor *factor = bound->factor;
  TdTerm log_density;
  if (!td_bound_log_density(mixed, bound, factor->observed ? factor->observed : factor->outputs, NULL, &log_density,
                            error))
    return false;
  size_t gaussians;
  g_autoptr(GArray) forms =
      td_terms_sources(mixed->graph->terms, 1, &log_density, td_element_is_gaussian, mixed, &gaussians);
  if (forms->len != 1 || gaussians != 1)
    return td_fail_no_rule(mixed, factor, "its density must depend on the Gaussian variables through one affine form",
                           error);
  if (!factor->observed) {
    TdFactor start = *factor;
    start.node = &flat;
    td_linear_add_factor(mixed->system, &start);
  }
  td_propagation_add(mixed, factor, log_density, forms);
  return true;
}

static bool has_gaussian_port_after_first(const TdMixed *mixed, const TdFactor *factor) {
  for (size_t port = 1; port < TD_MOST_PORTS; port++)
    if (td_sorts_used(mixed, td_factor_argument_count(factor, port), factor->arguments[port]) &
        TD_SORT_BIT(TD_SORT_GAUSSIAN))
      return true;
  return false;
}

/* For a factor that has Gaussian variables, or missing cells that only the Gaussian core can fill. */
static bool add_gaussian(TdMixed *mixed, const TdFactor *factor, TdHandling *handling, GError **error) {
  TdBound bound;
  if (td_factor_sorts(mixed, factor) & TD_SORT_BIT(TD_SORT_DISCRETE))
    return td_fail_no_rule(
        mixed, factor,
        factor->observed && factor->outputs_used
            ? "a cell of its output that is missing or forecast is read by another row or statement, which makes it "
              "Gaussian, and categorical and Gaussian variables cannot meet in one factor"
            : "categorical and Gaussian variables cannot meet in one factor",
        error);
  if (!td_bind(mixed, factor, &bound, error))
    return false;
  bool one_input = !has_gaussian_port_after_first(mixed, factor);
  if (one_input && !bound.rule) {
    *handling = TD_AS_CURVED;
    return add_curved(mixed, factor, error);
  }
  if (one_input && td_rule_is_residual(bound.rule)) {
    TdGaussianTerms gaussian = {factor->count, factor->arguments[0], NULL};
    *handling = TD_AS_RESIDUAL;
    if (!td_linearization_add(mixed, factor, &gaussian, error))
      return false;
    td_residual_add(mixed, &bound, gaussian);
    return true;
  }
  TdSort sort = mixed->variables[factor->variable].sort;
  if (td_factor_sorts(mixed, factor) & TD_SORT_BIT(TD_SORT_BELIEF))
    return td_fail_no_rule(mixed, factor, NULL, error);
  if (sort != TD_SORT_KNOWN && (sort != TD_SORT_GAUSSIAN || factor->observed))
    return td_fail_no_rule(mixed, factor,
                           "other statements read its output, so that must be data with no missing cells", error);
  *handling = TD_AS_LIKELIHOOD;
  return add_likelihood(mixed, &bound, error);
}

static bool may_be_partly_missing(TdMixed *mixed, const TdFactor *factor) {
  TdBound bound;
  return factor->count > 1 && factor->observed && td_term_may_be_missing(mixed->graph, factor->observed[0]) &&
         !(td_factor_sorts(mixed, factor) & TD_SORT_BIT(TD_SORT_DISCRETE)) && td_bind(mixed, factor, &bound, NULL) &&
         td_rule_is_residual(bound.rule);
}

static bool add_factor(TdMixed *mixed, const TdFactor *factor, TdHandling *handling, GError **error) {
  TdSort sort = mixed->variables[factor->variable].sort;
  if (sort == TD_SORT_LEAF || factor->count == 0 || factor->plate.last < factor->plate.first)
    return true;
  unsigned sorts = td_factor_sorts(mixed, factor);
  *handling = TD_AS_LINEAR;
  if ((sorts & ~TD_SORT_BIT(TD_SORT_GAUSSIAN)) == 0 && td_linear_add_factor(mixed->system, factor))
    return true;
  if (sort == TD_SORT_GAUSSIAN || (sorts & TD_SORT_BIT(TD_SORT_GAUSSIAN)) || may_be_partly_missing(mixed, factor))
    return add_gaussian(mixed, factor, handling, error);
  *handling = TD_AS_TABLE;
  return td_table_add(mixed, factor, error);
}

bool td_mixed_plan(TdMixed *mixed, GError **error) {
  TdGraph *graph = mixed->graph;
  for (size_t number = 0; number < graph->factors->len; number++) {
    TdFactor factor = td_mixed_factor(mixed, number);
    if (!add_factor(mixed, &factor, &mixed->handlings[number], error))
      return false;
  }
  for (size_t shown = 0; shown < graph->shown->len; shown++)
    if (!td_displays_add(mixed, shown, error))
      return false;
  mixed->answers = g_new0(TdAnswer, graph->shown->len + mixed->marginals->len + 1);
  if (mixed->discrete->potentials->len == 0)
    g_clear_pointer(&mixed->discrete, td_discrete_free);
  else if (!td_discrete_plan(mixed->discrete, error))
    return false;
  if (mixed->system->pieces->len == 0)
    return true;
  mixed->core = td_linear_solver_new(g_steal_pointer(&mixed->system), error);
  return mixed->core != NULL;
}
