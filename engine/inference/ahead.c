#include "inference/ahead.h"

#include "inference/inference.h"
#include "inference/linear/step.h"
#include "inference/mixed/bind.h"
#include "inference/mixed/site.h"
#include "inference/rules/describe.h"
#include "inference/rules/range.h"
#include <math.h>

/* The next sorted cell is not known, so a check fails only if it does after a short gap and after a long one. */
#define SHORT_GAP 0x1p-10
#define LONG_GAP 0x1p20

/* How early a term is known. The sorted cells do not count. */
typedef struct {
  gint64 distance; /* The nearest cell is so many rows back. 0: it is not known ahead. TD_ENDLESS: there is none. */
  gint64 fixed;    /* The last row that it reads by number, or 0. */
} Notice;

typedef struct {
  TdPlate plate;
  TdSpan span;
  gint64 lag; /* The row that runs the statement, less the index. */
  Notice notice;
  TdProgram *program;
  TdTerm finite; /* What must be a finite number, or TD_NO_TERM if the program only has to run. */
  GArray *keys;  /* TdTerm: its loads of sorted cells, which are the program's free terms. */
} Check;

struct TdAhead {
  TdInference *inference;
  TdGraph *graph;
  GArray *checks;
};

/* One factor, with the notice of every term in its arguments. */
typedef struct {
  TdAhead *ahead;
  const TdFactor *factor;
  gint64 lag;
  GArray *order;
  Notice *notices;
} Survey;

static bool is_early(Notice notice) {
  return notice.distance > 0 && (notice.distance < TD_ENDLESS || notice.fixed > 0);
}

static Notice later_of(Notice left, Notice right) {
  return (Notice){MIN(left.distance, right.distance), MAX(left.fixed, right.fixed)};
}

static bool loads_key(const TdGraph *graph, const TdTermInfo *info) {
  return info->operation == TD_OP_LOAD && graph->sorted >= 0 && info->array == graph->data->pdata[graph->sorted];
}

static Notice notice_of(const Survey *survey, TdTerm term) {
  return survey->notices[td_terms_place(survey->order, term)];
}

/* Of the term itself, without its operands. */
static Notice own_notice(const Survey *survey, const TdTermInfo *info) {
  const TdGraph *graph = survey->ahead->graph;
  gint64 shift;
  double row;
  if (info->operation != TD_OP_LOAD || !g_ptr_array_find(graph->data, info->array, NULL))
    return (Notice){info->operation == TD_OP_ELEMENT ? 0 : TD_ENDLESS, 0};
  if (td_term_is_shifted_index(graph->terms, info->operands[0], &shift))
    return (Notice){loads_key(graph, info) ? TD_ENDLESS : MAX(survey->lag - shift, 0), 0};
  if (!td_term_is_constant(graph->terms, info->operands[0], &row))
    return (Notice){0, 0};
  if (row == 1 && loads_key(graph, info))
    return (Notice){TD_ENDLESS, 0};
  return (Notice){(gint64)row < survey->factor->plate.first + survey->lag ? TD_ENDLESS : 0, (gint64)row};
}

static void add_check(const Survey *survey, Notice notice, size_t count, const TdTerm *roots, TdTerm finite) {
  const TdGraph *graph = survey->ahead->graph;
  Check check = {survey->factor->plate, survey->factor->span, survey->lag, notice, NULL, finite, NULL};
  check.keys = g_array_new(false, false, sizeof(TdTerm));
  g_autoptr(GArray) loads = td_terms_reachable(graph->terms, count, roots, TD_USES_LOAD);
  for (guint place = 0; place < loads->len; place++) {
    const TdTermInfo *info = td_term_info(graph->terms, g_array_index(loads, TdTerm, place));
    if (loads_key(graph, info) && td_term_is_shifted_index(graph->terms, info->operands[0], &(gint64){0}))
      g_array_append_val(check.keys, g_array_index(loads, TdTerm, place));
  }
  check.program = td_program_new(graph->terms, count, roots, check.keys->len, (TdTerm *)check.keys->data);
  g_array_append_val(survey->ahead->checks, check);
}

/* Each argument must be finite, and so must each part of it that is known earlier than the whole. An option that the
 * data choose may never be needed. */
static void add_finite_checks(const Survey *survey, const GArray *arguments) {
  enum { NEEDED = 1, CHECKED = 2 };
  const TdTerms *terms = survey->ahead->graph->terms;
  g_autofree guint8 *marks = g_new0(guint8, survey->order->len + 1);
  for (guint index = 0; index < arguments->len; index++)
    marks[td_terms_place(survey->order, g_array_index(arguments, TdTerm, index))] = NEEDED | CHECKED;
  for (guint place = survey->order->len; place-- > 0;) {
    TdTerm term = g_array_index(survey->order, TdTerm, place);
    const TdTermInfo *info = td_term_info(terms, term);
    Notice notice = survey->notices[place];
    if ((marks[place] & CHECKED) && is_early(notice))
      add_check(survey, notice, 1, &term, term);
    bool chosen = info->operation == TD_OP_CHOOSE && !(td_term_info(terms, info->operands[0])->uses & TD_USES_ELEMENT);
    for (size_t operand = 0; marks[place] && operand < (chosen ? 1 : info->operand_count); operand++) {
      gssize part = td_terms_place(survey->order, info->operands[operand]);
      bool earlier = survey->notices[part].distance > notice.distance || survey->notices[part].fixed < notice.fixed;
      marks[part] |= NEEDED | (earlier ? CHECKED : 0);
    }
  }
}

/* The first rule whose arguments are plain values, or NULL. */
static const TdRule *find_plain_rule(const TdNode *node) {
  for (const TdRule *rule = node->rules; rule && rule->log_density; rule++) {
    bool plain = true;
    for (size_t port = 0; port < TD_MOST_PORTS; port++)
      plain &= !rule->ports[port];
    if (plain)
      return rule;
  }
  return NULL;
}

/* A rule is run for an output of ones. Only its faults matter, and those are of its arguments. */
static void add_rule_check(const Survey *survey, const TdFactor *factor, Notice notice) {
  TdGraph *graph = survey->ahead->graph;
  const TdRule *rule = find_plain_rule(factor->node);
  if (!rule)
    return;
  bool residual = td_rule_is_residual(rule);
  const TdFamily *family =
      rule->output && !residual ? td_node_family(graph->host, factor->node, rule->output, NULL) : NULL;
  size_t count = family ? family->size(&factor->binding->output) : factor->count * (residual ? factor->count : 1);
  g_autofree TdTerm *ones = g_new(TdTerm, count);
  for (size_t index = 0; index < count; index++)
    ones[index] = TD_ONE;
  TdOperands operands = {.terms[TD_OUTPUT] = ones, .counts[TD_OUTPUT] = count};
  for (size_t port = residual; port < TD_MOST_PORTS; port++) {
    operands.terms[port] = factor->arguments[port];
    operands.counts[port] = td_factor_argument_count(factor, port);
  }
  add_check(survey, notice, 1, (TdTerm[]){td_rule_log_density(graph, factor, rule, &operands)}, TD_NO_TERM);
}

/* Lets the node judge the arguments that are known `distance` rows ahead. The others are NaN, which it lets through,
 * but for a location, which may as well be 0. */
static void add_node_check(const Survey *survey, gint64 distance) {
  TdTerms *terms = survey->ahead->graph->terms;
  TdFactor factor = *survey->factor;
  Notice notice = {TD_ENDLESS, 0};
  for (size_t port = 0; port < TD_MOST_PORTS; port++) {
    size_t count = td_factor_argument_count(&factor, port);
    TdTerm *known = td_terms_new_array(terms, TdTerm, count);
    TdTerm unknown = port == 0 && factor.node->support == TD_SUPPORT_REAL ? TD_ZERO : td_term_constant(terms, NAN);
    for (size_t index = 0; index < count && (port > 0 || !factor.node->linear); index++) {
      Notice own = notice_of(survey, factor.arguments[port][index]);
      known[index] = own.distance >= distance ? factor.arguments[port][index] : unknown;
      notice = own.distance >= distance ? later_of(notice, own) : notice;
    }
    factor.arguments[port] = known;
  }
  if (!is_early(notice))
    return;
  if (!factor.node->linear) {
    add_rule_check(survey, &factor, notice);
    return;
  }
  size_t count = factor.count * (1 + factor.count);
  g_autofree TdTerm *moments = g_new(TdTerm, count);
  td_step_terms(terms, &factor, moments, moments + factor.count);
  add_check(survey, notice, count, moments, TD_NO_TERM);
}

static void add_factor(TdAhead *ahead, const TdFactor *factor) {
  const TdGraph *graph = ahead->graph;
  if (factor->count == 0 || factor->plate.last < factor->plate.first)
    return;
  Survey survey = {.ahead = ahead, .factor = factor, .lag = TD_ENDLESS - factor->plate.last};
  TdOrigin origin = td_factor_origin(graph, factor);
  if (factor->plate.last <= TD_ENDLESS / 2 && !td_origin_shift(graph, &origin, &survey.lag))
    return;
  g_autoptr(GArray) arguments = td_factor_arguments(factor);
  g_autoptr(GArray) order = survey.order =
      td_terms_reachable(graph->terms, arguments->len, (TdTerm *)arguments->data, 0);
  g_autofree Notice *notices = survey.notices = g_new0(Notice, order->len + 1);
  for (guint place = 0; place < order->len; place++) {
    const TdTermInfo *info = td_term_info(graph->terms, g_array_index(order, TdTerm, place));
    notices[place] = own_notice(&survey, info);
    for (size_t operand = 0; operand < info->operand_count; operand++)
      notices[place] = later_of(notices[place], notice_of(&survey, info->operands[operand]));
  }
  add_finite_checks(&survey, arguments);
  g_autoptr(GHashTable) distances = g_hash_table_new(g_int64_hash, g_int64_equal);
  for (guint index = 0; factor->node && index < arguments->len; index++) {
    Notice *notice = &notices[td_terms_place(order, g_array_index(arguments, TdTerm, index))];
    if (is_early(*notice) && g_hash_table_add(distances, &notice->distance))
      add_node_check(&survey, notice->distance);
  }
}

static void clear_check(void *check) {
  td_program_free(((Check *)check)->program);
  g_array_unref(((Check *)check)->keys);
}

TdAhead *td_ahead_new(TdInference *inference) {
  TdAhead *ahead = g_new(TdAhead, 1);
  *ahead = (TdAhead){inference, inference->graph, g_array_new(false, false, sizeof(Check))};
  g_array_set_clear_func(ahead->checks, clear_check);
  TdMethod *method = inference->method;
  for (size_t number = 0; number < ahead->graph->factors->len; number++) {
    TdFactor factor =
        method->class->factor ? method->class->factor(method, number) : *td_graph_factor(ahead->graph, number);
    add_factor(ahead, &factor);
  }
  if (ahead->checks->len == 0)
    g_clear_pointer(&ahead, td_ahead_free);
  return ahead;
}

void td_ahead_free(TdAhead *ahead) {
  if (!ahead)
    return;
  g_array_unref(ahead->checks);
  g_free(ahead);
}

/* The rows to come are `gap` apart. */
static bool run_check(const TdGraph *graph, const Check *check, gint64 index, double gap, GError **error) {
  if (!td_program_prepare(check->program, (const double *)graph->values->data, error))
    return false;
  for (guint place = 0; place < check->keys->len; place++) {
    TdTerm key = g_array_index(check->keys, TdTerm, place);
    const TdTermInfo *info = td_term_info(graph->terms, key);
    gint64 shift = 0;
    td_term_is_shifted_index(graph->terms, info->operands[0], &shift);
    gint64 row = CLAMP(index + shift, (gint64)info->array->dropped + 1, (gint64)info->array->rows);
    *td_program_register(check->program, key).values =
        *td_array_row(info->array, (size_t)row) + gap * (double)(index + shift - row);
  }
  if (!td_program_run(check->program, index, 1, error))
    return false;
  return check->finite == TD_NO_TERM || isfinite(*td_program_register(check->program, check->finite).values) ||
         (error && td_graph_fail_not_finite(graph, check->span, 1, &check->finite, index, error));
}

/* The indices, among those of rows to come, at which a check reads no row after `count` and may read the new `row`. */
static TdIndices find_indices(const Check *check, gint64 row, gint64 count) {
  Notice notice = check->notice;
  if (count < notice.fixed || (notice.distance == TD_ENDLESS && row > notice.fixed))
    return (TdIndices){1, 0};
  gint64 next = MAX(count + 1 - check->lag, check->plate.first);
  if (notice.distance == TD_ENDLESS)
    return (TdIndices){next, MIN(next, check->plate.last)};
  return (TdIndices){MAX(next, row + notice.distance - check->lag),
                     MIN(count + notice.distance - check->lag, check->plate.last)};
}

bool td_ahead_check(TdAhead *ahead, size_t position, GError **error) {
  gint64 row = (gint64)position + 1;
  gint64 count = (gint64)td_rows_count(ahead->inference->rows);
  bool usable = td_graph_check_rows_ahead(ahead->graph, row, count, error);
  for (guint place = 0; usable && place < ahead->checks->len; place++) {
    const Check *check = &g_array_index(ahead->checks, Check, place);
    TdIndices indices = find_indices(check, row, count);
    for (gint64 index = indices.first; usable && index <= indices.last; index++)
      usable = run_check(ahead->graph, check, index, SHORT_GAP, NULL) ||
               run_check(ahead->graph, check, index, LONG_GAP, error);
  }
  if (!usable)
    g_prefix_error(error, "later rows could not use this row: ");
  return usable;
}
