#include "inference/rules/call.h"

#include "inference/rules/algebra.h"
#include "math/quadrature.h"
#include <math.h>

typedef struct {
  TdFunction function;
  TdFactor factor;
  const TdRule *rule;
  size_t counts[TD_OUTPUT + 1];
  size_t total;
} RuleCall;

bool td_factor_fail_plugin(const TdFactor *factor, const char *fault, GError **error) {
  const TdDescriptor *node = &factor->node->descriptor;
  return td_fail_at(error, factor->span, "the node %s (%s) %s", node->name, td_descriptor_origin(node), fault);
}

/* Points a block at some lanes of a list of registers. `table` has room for the list. */
static TdRuleBlock make_block(const RuleCall *call, double *const *registers, size_t first, size_t end,
                              double **table) {
  TdRuleBlock block = {.count = end - first};
  for (size_t index = 0; index < call->total; index++)
    table[index] = registers[index] + first;
  for (size_t port = 0; port < TD_OUTPUT; table += call->counts[port++])
    block.arguments[port] = call->counts[port] ? table : NULL;
  block.output = call->counts[TD_OUTPUT] ? table : NULL;
  return block;
}

/* A bit for each lane in which any of the registers is NaN. */
static guint64 missing_lanes(size_t count, double *const *registers, size_t lanes) {
  guint64 missing = 0;
  for (size_t index = 0; index < count; index++) {
    double sum = 0;
    for (size_t lane = 0; lane < lanes; lane++)
      sum = isnan(registers[index][lane]) ? 1 : sum;
    for (size_t lane = 0; sum > 0 && lane < lanes; lane++)
      missing |= (guint64)(isnan(registers[index][lane]) != 0) << lane;
  }
  return missing;
}

/* Moves `first` to the next lane that is not missing, and returns the end of the run that starts there. */
static size_t next_run(guint64 missing, size_t lanes, size_t *first) {
  while (*first < lanes && (missing >> *first & 1))
    ++*first;
  guint64 later = *first < lanes ? missing >> *first : 0;
  return later ? *first + (size_t)__builtin_ctzll(later) : lanes;
}

static bool all_finite(const RuleCall *call, double *const *arguments, size_t lane) {
  for (size_t index = 0; index < call->total; index++)
    if (!isfinite(arguments[index][lane]))
      return false;
  return true;
}

static bool log_density(const TdFunction *function, size_t lanes, double *const *arguments, double *const *results,
                        GError **error, size_t *failed_lane) {
  const RuleCall *call = (const RuleCall *)function;
  g_autofree double **table = g_new(double *, call->total);
  guint64 missing = missing_lanes(call->total, arguments, lanes);
  const double *output = arguments[call->total - call->counts[TD_OUTPUT]];
  for (size_t lane = 0; missing && lane < lanes; lane++)
    results[0][lane] = isnan(output[lane]) ? 0 : NAN;
  for (size_t first = 0, end; (end = next_run(missing, lanes, &first)) > first; first = end) {
    TdRuleBlock block = make_block(call, arguments, first, end, table);
    TdFault fault;
    fault.lane = 0;
    fault.message[0] = 0;
    if (!call->rule->log_density(call->factor.binding, &block, results[0] + first, &fault)) {
      *failed_lane = first + fault.lane;
      return td_fail_at(error, call->factor.span, "%s", fault.message);
    }
    for (size_t lane = first; lane < end; lane++)
      if (isnan(results[0][lane]) && all_finite(call, arguments, lane)) {
        *failed_lane = lane;
        return td_factor_fail_plugin(&call->factor, "returned NaN for its log density", error);
      }
  }
  return true;
}

static void adjoint(const TdFunction *function, size_t lanes, double *const *arguments, double *const *results,
                    double *const *argument_adjoints, double *const *result_adjoints) {
  (void)results;
  const RuleCall *call = (const RuleCall *)function;
  g_autofree double **tables = g_new(double *, 3 * call->total);
  g_autofree double *slopes = g_new0(double, call->total *lanes);
  for (size_t index = 0; index < call->total; index++)
    tables[index] = slopes + index * lanes;
  guint64 missing = missing_lanes(call->total, arguments, lanes);
  for (size_t first = 0, end; (end = next_run(missing, lanes, &first)) > first; first = end) {
    TdRuleBlock block = make_block(call, arguments, first, end, tables + call->total);
    TdRuleBlock slope_block = make_block(call, tables, first, end, tables + 2 * call->total);
    call->rule->derivatives(call->factor.binding, &block, &slope_block);
  }
  const double *weights = result_adjoints[0];
  for (size_t index = 0; index < call->total; index++)
    for (size_t lane = 0; lane < lanes; lane++)
      argument_adjoints[index][lane] += weights[lane] == 0 ? 0 : weights[lane] * slopes[index * lanes + lane];
}

/* A scalar's density as a function of the output, with the arguments of one lane in every lane. */
typedef struct {
  const RuleCall *call;
  TdRuleBlock block;
} Density;

static bool density_at(void *user, size_t count, const double *points, double *logs, GError **error) {
  Density *density = user;
  const RuleCall *call = density->call;
  TdFault fault = {0};
  for (size_t point = 0; point < count; point++)
    density->block.output[0][point] = points[point] * (call->rule->output ? points[point] : 1);
  density->block.count = count;
  return call->rule->log_density(call->factor.binding, &density->block, logs, &fault) ||
         td_fail_at(error, call->factor.span, "%s", fault.message);
}

/* Stands in for a rule's `predict`. */
static bool integrate_moments(const RuleCall *call, size_t lane, double *const *arguments, double *const *results,
                              GError **error) {
  g_autofree double *lanes = g_new(double, (call->total + 1) * TD_LANES);
  g_autofree double **table = g_new(double *, 2 * call->total + 1);
  for (size_t index = 0; index <= call->total; index++)
    table[call->total + index] = lanes + index * TD_LANES;
  for (size_t index = 0; index < call->total * TD_LANES; index++)
    lanes[index] = arguments[index / TD_LANES][lane];
  Density density = {call, make_block(call, table + call->total, 0, TD_LANES, table)};
  density.block.output = table + 2 * call->total;
  TdSupport support = call->factor.node->support;
  double centre = support == TD_SUPPORT_REAL && call->counts[0] ? arguments[0][lane] : 0;
  g_autofree TdGrid *grid = g_new(TdGrid, 1);
  if (!td_grid_fit(grid, &(TdGridTask){density_at, &density, support, centre, 1, 1e-10}, error))
    return false;
  results[0][lane] = isfinite(grid->log_total) ? grid->mean : NAN;
  results[1][lane] = !isfinite(grid->log_total) ? NAN : grid->complete ? grid->variance : INFINITY;
  return true;
}

static bool predict(const TdFunction *function, size_t lanes, double *const *arguments, double *const *results,
                    GError **error, size_t *failed_lane) {
  const RuleCall *call = (const RuleCall *)function;
  g_autofree double **table = g_new(double *, call->total + function->result_count);
  guint64 missing = missing_lanes(call->total, arguments, lanes);
  for (size_t result = 0; missing && result < function->result_count; result++)
    for (size_t lane = 0; lane < lanes; lane++)
      results[result][lane] = NAN;
  for (size_t first = 0, end; (end = next_run(missing, lanes, &first)) > first; first = end) {
    TdRuleBlock block = make_block(call, arguments, first, end, table);
    for (size_t result = 0; result < function->result_count; result++)
      table[call->total + result] = results[result] + first;
    if (call->rule->predict)
      call->rule->predict(call->factor.binding, &block, table + call->total);
    for (*failed_lane = first; !call->rule->predict && *failed_lane < end; ++*failed_lane)
      if (!integrate_moments(call, *failed_lane, arguments, results, error))
        return false;
  }
  return true;
}

static const TdTerm *call_rule(TdGraph *graph, RuleCall prototype, const TdOperands *operands) {
  RuleCall *call = td_terms_new_array(graph->terms, RuleCall, 1);
  *call = prototype;
  g_autoptr(GArray) arguments = g_array_new(false, false, sizeof(TdTerm));
  for (size_t port = 0; port <= TD_OUTPUT; port++) {
    call->counts[port] = operands->counts[port];
    g_array_append_vals(arguments, operands->terms[port], operands->counts[port]);
  }
  call->total = arguments->len;
  return td_term_results(graph->terms, &call->function, arguments->len, (TdTerm *)arguments->data);
}

TdTerm td_rule_log_density(TdGraph *graph, const TdFactor *factor, const TdRule *rule, const TdOperands *operands) {
  TdFunction function = {1, NULL, log_density, rule->derivatives ? adjoint : NULL};
  return call_rule(graph, (RuleCall){.function = function, .factor = *factor, .rule = rule}, operands)[0];
}

const TdTerm *td_rule_predict(TdGraph *graph, const TdFactor *factor, const TdRule *rule, const TdOperands *operands,
                              size_t count) {
  TdFunction function = {count, NULL, predict, NULL};
  return call_rule(graph, (RuleCall){.function = function, .factor = *factor, .rule = rule}, operands);
}
