#include "graph/references.h"

#include "graph/cells.h"
#include <math.h>

/* The work of checking one computed index, in multiplications. */
#define WORK_OF_A_CHECK 20.0

/* A reference whose indices are computed, with the part of a plate that makes it. */
typedef struct {
  TdReference reference;
  const TdOrigin *user;
  gint64 first;
  gint64 last;
  gint64 distance; /* In a stream: how many rows ahead the indices are known. */
  TdProgram *program;
  TdRegister indices[TD_MOST_RANK];
} Scan;

bool td_fail_not_live(GError **error, TdSpan span, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *reason = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  return td_fail_at(error, span, "this model cannot run row by row: %s", reason);
}

char *td_element_name(const TdGraph *graph, size_t variable, size_t rank, const TdPoint *point) {
  GString *text = g_string_new(td_graph_variable(graph, variable)->name);
  for (size_t axis = 0; axis < rank; axis++)
    g_string_append_printf(text, "%s%" G_GINT64_FORMAT "%s", axis ? ", " : "[", point->at[axis],
                           axis + 1 == rank ? "]" : "");
  return g_string_free(text, false);
}

static bool is_whole(double number) {
  return fabs(number) < 0x1p53 && number == (double)(gint64)number;
}

bool td_reference_line(const TdTerms *terms, const TdReference *reference, TdLine *line) {
  *line = (TdLine){.axis = -1};
  for (size_t axis = 0; axis < reference->rank; axis++) {
    double number = 0;
    if (td_term_is_constant(terms, reference->indices[axis], &number) && is_whole(number))
      line->start.at[axis] = (gint64)number;
    else if (line->axis < 0 && td_term_is_shifted_index(terms, reference->indices[axis], &line->start.at[axis]))
      line->axis = axis;
    else
      return false;
  }
  return true;
}

TdPoint td_line_point(const TdLine *line, gint64 index) {
  TdPoint point = line->start;
  if (line->axis >= 0)
    point.at[line->axis] += index;
  return point;
}

gint64 td_line_last_in(const TdLine *line, const TdRun *run, gint64 index) {
  if (line->axis < 0)
    return G_MAXINT64;
  return run->rolled && run->axis == line->axis ? run->last - line->start.at[line->axis] : index;
}

unsigned td_reference_uses(const TdTerms *terms, const TdReference *reference) {
  unsigned uses = 0;
  for (size_t axis = 0; axis < reference->rank; axis++)
    uses |= td_term_info(terms, reference->indices[axis])->uses;
  return uses;
}

/* A new string that says at which index, and for which cell of the data, something went wrong. */
static char *occasion(const TdGraph *graph, const TdReference *reference, const TdOrigin *user, gint64 index) {
  GString *text = g_string_new("");
  g_autofree char *cell = td_graph_name_cell_read(graph, reference->rank, reference->indices, index, false);
  if (user->index)
    g_string_append_printf(text, " when %s is %" G_GINT64_FORMAT, user->index, index);
  if (cell)
    g_string_append_printf(text, "\nThe index comes from %s.", cell);
  return g_string_free(text, false);
}

static bool fail_point(const TdGraph *graph, const TdReference *reference, const TdOrigin *user, gint64 index,
                       const TdPoint *point, GError **error) {
  if (!error)
    return false;
  if (td_is_endless(index))
    return td_fail_not_live(error, reference->span, "this reads past the last row");
  g_autofree char *when = occasion(graph, reference, user, index);
  bool zero = false;
  for (size_t axis = 0; axis < reference->rank; axis++)
    zero |= point->at[axis] == 0;
  const char *advice = zero ? "\nIndices start at 1." : "";
  if (reference->variable == TD_NO_VARIABLE && td_is_endless(reference->size))
    return td_fail_at(error, reference->span, "there is no row %" G_GINT64_FORMAT "%s%s", point->at[0], when, advice);
  if (reference->variable == TD_NO_VARIABLE)
    return td_fail_at(error, reference->span, "the index %" G_GINT64_FORMAT " is outside 1..%zu%s%s", point->at[0],
                      reference->size, when, advice);
  g_autofree char *element = td_element_name(graph, reference->variable, reference->rank, point);
  const TdRun *run = td_cover_find(graph->covers->pdata[reference->variable], point);
  return td_fail_at(error, reference->span, run ? "%s is used before it is defined%s%s" : "%s has not been defined%s%s",
                    element, when, advice);
}

static bool check_line(const TdGraph *graph, TdScope *scope, const TdReference *reference, const TdLine *line,
                       const TdOrigin *user, gint64 first, gint64 last, GError **error) {
  const TdRun range = {.first = {{1}}, .last = reference->size, .rolled = true};
  for (gint64 index = first;; index++) {
    TdPoint point = td_line_point(line, index);
    bool element = reference->variable != TD_NO_VARIABLE;
    const TdRun *run = element ? td_cover_find(graph->covers->pdata[reference->variable], &point) : &range;
    if (element ? !run || !td_run_precedes(run, &point, user, index) : !td_run_holds(run, &point))
      return fail_point(graph, reference, user, index, &point, error);
    index = td_line_last_in(line, run, index);
    if (index >= last)
      return true;
    if (!td_scope_spend(scope, 10 * WORK_OF_A_CHECK, 0, reference->span, error))
      return false;
  }
}

static void scan_clear(Scan *scan) {
  td_program_free(scan->program);
}

static Scan scan_new(const TdGraph *graph, const TdReference *reference, const TdOrigin *user, gint64 first,
                     gint64 last) {
  Scan scan = {.reference = *reference, .user = user, .first = first, .last = last};
  scan.program = td_program_new(graph->terms, reference->rank, reference->indices, 0, NULL);
  for (size_t axis = 0; axis < TD_MOST_RANK; axis++)
    scan.indices[axis] = td_program_register(scan.program, reference->indices[axis < reference->rank ? axis : 0]);
  return scan;
}

static bool read_point(const TdGraph *graph, const Scan *scan, size_t lane, gint64 index, TdPoint *point,
                       GError **error) {
  const TdReference *reference = &scan->reference;
  *point = (TdPoint){{0}};
  for (size_t axis = 0; axis < reference->rank; axis++) {
    double number = td_register_get(&scan->indices[axis], lane);
    if (!isfinite(number))
      return td_graph_fail_not_finite(graph, reference->span, reference->rank, reference->indices, index, error);
    if (!is_whole(number)) {
      g_autofree char *when = occasion(graph, reference, scan->user, index);
      return td_fail_at(error, reference->span, "an index must be a whole number, and this is %s%s",
                        td_number_words(number).text, when);
    }
    point->at[axis] = (gint64)number;
  }
  return true;
}

/* `run` holds the element before, and so most likely this one. */
static bool check_point(const TdGraph *graph, const Scan *scan, gint64 index, const TdPoint *point, const TdRun **run,
                        GError **error) {
  const TdReference *reference = &scan->reference;
  bool element = reference->variable != TD_NO_VARIABLE;
  if (element && (!*run || !td_run_holds(*run, point)))
    *run = td_cover_find(graph->covers->pdata[reference->variable], point);
  if (element ? !*run || !td_run_precedes(*run, point, scan->user, index)
              : point->at[0] < 1 || point->at[0] > (gint64)reference->size)
    return fail_point(graph, reference, scan->user, index, point, error);
  if (!td_is_endless(element ? (*run)->last : (gint64)reference->size) || point->at[0] <= index + scan->user->shift)
    return true;
  g_autofree char *when = occasion(graph, reference, scan->user, index);
  return td_fail_at(error, reference->span, "this reads the later row %" G_GINT64_FORMAT "%s", point->at[0], when);
}

static bool run_scan(const TdGraph *graph, const Scan *scan, gint64 first, gint64 last, GError **error) {
  if (first <= last && !td_program_prepare(scan->program, NULL, error))
    return false;
  const TdRun *run = NULL;
  for (; first <= last; first += TD_LANES) {
    size_t lanes = MIN(TD_LANES, last - first + 1);
    if (!td_program_run(scan->program, first, lanes, error))
      return false;
    for (size_t lane = 0; lane < lanes; lane++) {
      TdPoint point;
      gint64 index = first + (gint64)lane;
      if (!read_point(graph, scan, lane, index, &point, error) || !check_point(graph, scan, index, &point, &run, error))
        return false;
    }
  }
  return true;
}

/* How many rows back the nearest cell is that some indices read. The first row counts as the row before. */
static gint64 find_distance(const TdGraph *graph, const TdReference *reference, gint64 lag) {
  g_autoptr(GArray) loads = td_terms_reachable(graph->terms, reference->rank, reference->indices, TD_USES_LOAD);
  gint64 distance = TD_ENDLESS;
  for (guint place = 0; place < loads->len; place++) {
    const TdTermInfo *info = td_term_info(graph->terms, g_array_index(loads, TdTerm, place));
    gint64 shift;
    if (info->operation == TD_OP_LOAD && g_ptr_array_find(graph->data, info->array, NULL))
      distance = MIN(distance, td_term_is_shifted_index(graph->terms, info->operands[0], &shift)
                                   ? lag - shift
                                   : info->operands[0] == TD_ONE);
  }
  return distance < TD_ENDLESS ? distance : 0;
}

bool td_reference_check(TdGraph *graph, TdScope *scope, const TdReference *reference, const TdOrigin *user,
                        gint64 first, gint64 last, GError **error) {
  TdLine line;
  if (td_reference_line(graph->terms, reference, &line))
    return check_line(graph, scope, reference, &line, user, first, last, error);
  unsigned uses = td_reference_uses(graph->terms, reference);
  if (uses & TD_USES_INPUT)
    return td_fail_at(error, reference->span, "an index cannot depend on a parameter\nMake it a const.");
  if (uses & TD_USES_ELEMENT)
    return true;
  if (user->streamed) {
    Scan scan = scan_new(graph, reference, user, first, last);
    scan.distance = find_distance(graph, reference, user->lag);
    g_array_append_val(graph->row_checks, scan);
    return true;
  }
  if (graph->live && (uses & TD_USES_LOAD) && td_graph_terms_read_data(graph, reference->rank, reference->indices))
    return td_fail_not_live(error, reference->span, "this index comes from the data, outside a loop over the rows");
  if (!td_scope_spend(scope, WORK_OF_A_CHECK * (last - first + 100), 0, reference->span, error))
    return false;
  Scan scan = scan_new(graph, reference, user, first, last);
  bool passed = run_scan(graph, &scan, first, last, error);
  scan_clear(&scan);
  return passed;
}

bool td_reference_point(const TdGraph *graph, const TdReference *reference, gint64 index, TdPoint *point,
                        GError **error) {
  Scan scan = scan_new(graph, reference, &(TdOrigin){0}, index, index);
  bool read = td_program_prepare(scan.program, NULL, error) && td_program_run(scan.program, index, 1, error) &&
              read_point(graph, &scan, 0, index, point, error);
  scan_clear(&scan);
  return read;
}

GArray *td_row_checks_new(void) {
  GArray *checks = g_array_new(false, false, sizeof(Scan));
  g_array_set_clear_func(checks, (GDestroyNotify)scan_clear);
  return checks;
}

bool td_graph_check_rows(TdGraph *graph, gint64 first, gint64 last, GError **error) {
  for (guint place = 0; place < graph->row_checks->len; place++) {
    const Scan *scan = &g_array_index(graph->row_checks, Scan, place);
    gint64 lag = scan->user->lag;
    if (!run_scan(graph, scan, MAX(first - lag, scan->first), MIN(last - lag, scan->last), error))
      return false;
  }
  return true;
}

bool td_graph_check_rows_ahead(TdGraph *graph, gint64 first, gint64 last, GError **error) {
  for (guint place = 0; place < graph->row_checks->len; place++) {
    const Scan *scan = &g_array_index(graph->row_checks, Scan, place);
    gint64 lag = scan->user->lag;
    gint64 reader = MAX(first + scan->distance, last + 1);
    if (!run_scan(graph, scan, MAX(reader - lag, scan->first), MIN(last + scan->distance - lag, scan->last), error))
      return false;
  }
  return true;
}
