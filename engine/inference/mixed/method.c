#include "inference/mixed/display.h"
#include "inference/mixed/live.h"
#include "inference/mixed/sweep.h"

TdArray *td_mixed_array(TdMixed *mixed, bool attached, size_t count, size_t width) {
  if (attached)
    return td_rows_attach(mixed->rows, "a site", width, 0);
  TdArray *array = td_terms_new_array(mixed->graph->terms, TdArray, 1);
  *array = (TdArray){.name = "a site", .rows = count, .width = width};
  array->values = td_terms_new_array(mixed->graph->terms, double, count *width);
  g_ptr_array_add(mixed->arrays, array);
  return array;
}

static void mixed_free(TdMethod *method) {
  TdMixed *mixed = (TdMixed *)method;
  GPtrArray *lists[] = {mixed->sites, mixed->beliefs, mixed->displays, mixed->marginals, mixed->arrays};
  for (size_t index = 0; index < G_N_ELEMENTS(lists); index++)
    g_ptr_array_unref(lists[index]);
  td_linear_free(mixed->system);
  td_method_free(mixed->core);
  td_discrete_free(mixed->discrete);
  g_free(mixed->variables);
  g_free(mixed->handlings);
  g_free(mixed->answers);
  g_free(mixed->solved_values);
  g_free(mixed);
}

static void name_method(TdMixed *mixed) {
  static const char *const names[] = {"variational", "expectation propagation", "sigma points", "quadrature"};
  unsigned used = mixed->approximations | (mixed->tally.partial > 0 ? TD_BY_VARIATION : 0);
  if (td_mixed_iterates(mixed))
    used &= ~TD_BY_QUADRATURE;
  if (mixed->method.status.method && used == mixed->named)
    return;
  g_autoptr(GString) name = g_string_new(used ? "" : "exact");
  for (size_t bit = 0; bit < G_N_ELEMENTS(names); bit++)
    if (used & 1U << bit)
      g_string_append_printf(name, "%s%s", name->len ? " + " : "", names[bit]);
  if (mixed->graph->live && td_mixed_iterates(mixed))
    g_string_prepend(name, "online ");
  mixed->method.status.method = g_intern_string(name->str);
  mixed->named = used;
}

static void explain_factor(const TdMixed *mixed, size_t number, GString *text) {
  static const char *const ways[] = {
      [TD_AS_LIKELIHOOD] = "a Gaussian stand-in, by expectation propagation",
      [TD_AS_CURVED] = "an affine stand-in, by iterated sigma-point linearisation",
      [TD_AS_RESIDUAL] = "a Gaussian stand-in, by variational updates of its precision",
  };
  const TdFactor *factor = td_graph_factor(mixed->graph, number);
  const char *way = ways[mixed->handlings[number]];
  if (way && (number == 0 || factor[-1].span.offset != factor->span.offset))
    g_string_append_printf(text, "Line %zu, %s: %s.\n", td_span_line(factor->span),
                           factor->node ? factor->node->descriptor.name : "a function", way);
}

static void explain(TdMethod *method, GString *text) {
  TdMixed *mixed = (TdMixed *)method;
  g_string_append_printf(text, "Method: %s.\n", method->status.method);
  for (size_t number = 0; number < mixed->graph->factors->len; number++)
    explain_factor(mixed, number, text);
  for (size_t number = 0; number < mixed->beliefs->len; number++) {
    const TdBeliefs *beliefs = mixed->beliefs->pdata[number];
    g_string_append_printf(text, "%s: beliefs of the family %s.\n", beliefs->variable->name,
                           beliefs->family->descriptor.name);
  }
  if (td_mixed_iterates(mixed) && (mixed->core || mixed->discrete))
    g_string_append(text, "In each sweep, with the rest held:\n");
  if (mixed->discrete)
    mixed->discrete->class->explain(mixed->discrete->solver, text);
  if (mixed->core)
    mixed->core->class->explain(mixed->core, text);
}

static void list_clusters(TdMethod *method, GPtrArray *clusters, size_t most) {
  TdMethod *core = ((TdMixed *)method)->core;
  if (core && core->class->list_clusters)
    core->class->list_clusters(core, clusters, most);
}

static size_t categories(TdMethod *method, size_t shown) {
  return td_shown_categories((TdMixed *)method, shown);
}

void td_mixed_invalidate(TdMethod *method) {
  TdMixed *mixed = (TdMixed *)method;
  mixed->prepared = mixed->settled = false;
  mixed->unsettled.statics = true;
  if (mixed->core)
    mixed->core->class->invalidate(mixed->core);
  if (mixed->discrete)
    td_discrete_invalidate(mixed->discrete, 0);
}

bool td_mixed_sum_evidence(TdMixed *mixed, double *log_evidence, GError **error) {
  double gaussian = 0;
  double discrete = 0;
  if ((mixed->core && !mixed->core->class->evidence(mixed->core, &gaussian, error)) ||
      (mixed->discrete && !td_discrete_evidence(mixed->discrete, &discrete, error)))
    return false;
  *log_evidence = gaussian + discrete + (mixed->tally.evidence.high + mixed->tally.evidence.low);
  return true;
}

bool td_mixed_evidence(TdMethod *method, double *log_evidence, GError **error) {
  TdMixed *mixed = (TdMixed *)method;
  bool done = td_mixed_settle(mixed, error) && td_mixed_sum_evidence(mixed, log_evidence, error);
  name_method(mixed);
  return done;
}

/* The sweeps have used the core's memory of its last answer, so what has changed is everything. */
static bool answer(TdMethod *method, TdAnswer *answers, gint64 row, GError **error) {
  TdMixed *mixed = (TdMixed *)method;
  bool done = td_mixed_settle(mixed, error) && td_displays_answer(mixed, answers, MAX(row, TD_EVERYTHING), error);
  name_method(mixed);
  return done;
}

static TdFactor factor_as_run(TdMethod *method, size_t number) {
  TdMixed *mixed = (TdMixed *)method;
  return mixed->handlings[number] == TD_AS_NOTHING ? (TdFactor){0} : td_mixed_factor(mixed, number);
}

static const TdMethodClass mixed_class = {.free = mixed_free,
                                          .explain = explain,
                                          .list_clusters = list_clusters,
                                          .categories = categories,
                                          .invalidate = td_mixed_invalidate,
                                          .evidence = td_mixed_evidence,
                                          .answer = answer,
                                          .gradient = td_mixed_gradient,
                                          .editing = td_mixed_editing,
                                          .edited = td_mixed_edited,
                                          .factor = factor_as_run,
                                          .fold = td_mixed_fold,
                                          .save = td_mixed_save,
                                          .restore = td_mixed_restore};

/* A blank row is a step of any categorical chain. */
static void describe_stream(TdMixed *mixed) {
  TdMethod *method = &mixed->method;
  method->reach = MAX((size_t)mixed->site_reach, mixed->core ? mixed->core->reach : 0);
  method->blank_rows_are_free = !mixed->core || mixed->core->blank_rows_are_free;
  if (mixed->discrete) {
    method->reach = MAX(method->reach, mixed->discrete->reach);
    method->blank_rows_are_free &= mixed->discrete->reach == 0;
  }
  if (mixed->sites->len > 0)
    mixed->pending = td_rows_attach(mixed->rows, "pending", 1, 1);
  mixed->tally.readings = (double)td_rows_count(mixed->rows);
}

TdMethod *td_mixed_new(TdGraph *graph, TdRows *rows, GError **error) {
  TdMixed *mixed = g_new0(TdMixed, 1);
  *mixed = (TdMixed){.method = {.class = &mixed_class, .status.converged = true},
                     .graph = graph,
                     .rows = rows,
                     .variables = g_new0(TdTreatment, graph->variables->len + 1),
                     .handlings = g_new0(TdHandling, graph->factors->len + 1),
                     .system = td_linear_new(graph, rows),
                     .discrete = td_discrete_new(graph, rows),
                     .sites = g_ptr_array_new_with_free_func(td_site_free),
                     .beliefs = g_ptr_array_new(),
                     .displays = g_ptr_array_new_with_free_func(td_display_free),
                     .marginals = g_ptr_array_new_with_free_func(td_marginal_free),
                     .arrays = g_ptr_array_new(),
                     .stationary = true,
                     .solved_values = g_new0(double, graph->values->len + 1),
                     .unsettled = TD_WHOLE_RANGE};
  if (!td_mixed_sort(mixed, error) || !td_mixed_plan(mixed, error)) {
    mixed_free(&mixed->method);
    return NULL;
  }
  if (graph->live)
    describe_stream(mixed);
  name_method(mixed);
  return &mixed->method;
}
