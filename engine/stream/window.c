#include "stream/window.h"

#include <math.h>

/* Each reading has to pass its message through the queries that lie ahead of it. */
#define MOST_QUERIES_AHEAD 16
#define SAME_EVIDENCE 1e-13

void td_window_init(TdWindow *window, TdInference *inference, const TdModel *model, const size_t *widths, size_t size) {
  size_t width = td_inference_row_width(inference);
  *window = (TdWindow){.inference = inference,
                       .size = size,
                       .width = width,
                       .sorted_cell = -1,
                       .is_output = g_new(bool, width),
                       .horizon = -INFINITY,
                       .scratch = g_new(double, width)};
  for (size_t variable = 0, cell = 0; variable < td_model_data_count(model); variable++) {
    const TdDataDeclaration *data = td_model_data(model, variable);
    if (data->sorted)
      window->sorted_cell = (gssize)cell;
    for (size_t element = 0; element < widths[variable]; element++)
      window->is_output[cell++] = data->output && !data->sorted;
  }
}

void td_window_clear(TdWindow *window) {
  g_clear_pointer(&window->is_output, g_free);
  g_clear_pointer(&window->scratch, g_free);
}

bool td_window_has_output(const TdWindow *window, const double *row) {
  for (size_t cell = 0; cell < window->width; cell++)
    if (window->is_output[cell] && !isnan(row[cell]))
      return true;
  return false;
}

bool td_window_is_reading(const TdWindow *window, const double *row) {
  return window->sorted_cell < 0 || td_window_has_output(window, row);
}

/* Leaves the row in the scratch. */
static bool holds_reading(TdWindow *window, size_t position) {
  td_inference_row(window->inference, position, window->scratch);
  return td_window_is_reading(window, window->scratch);
}

bool td_window_admits(const TdWindow *window, const double *row, GError **error) {
  for (size_t cell = 0; cell < window->width; cell++)
    if (isinf(row[cell]))
      return td_fail(error, TD_ERROR_FAILED, "cell %zu of the row is infinite", cell + 1);
  if (window->sorted_cell < 0 || row[window->sorted_cell] >= window->horizon)
    return true;
  if (isnan(row[window->sorted_cell]))
    return td_fail(error, TD_ERROR_FAILED, "the row has no place, as its sorted cell is missing");
  return td_fail(error, TD_ERROR_FAILED, "the row is too late: its place is before the window of the last %zu rows",
                 window->readings);
}

void td_window_advance(TdWindow *window) {
  if (window->queries == TD_QUERIES_UNTESTABLE)
    window->queries = TD_QUERIES_UNTRIED;
  for (window->readings++; window->readings > window->size; window->readings--) {
    while (!holds_reading(window, window->start))
      window->start++;
    window->start++;
    if (window->sorted_cell >= 0)
      window->horizon = window->scratch[window->sorted_cell];
  }
}

/* Makes the scratch a query halfway between the last reading and the row before it, with other inputs. */
static bool make_probe(TdWindow *window) {
  size_t last = td_inference_rows(window->inference) - 1;
  while (last > window->start && !holds_reading(window, last))
    last--;
  if (last < 2 || last <= td_inference_folded(window->inference))
    return false;
  td_inference_row(window->inference, last - 1, window->scratch);
  double before = window->scratch[window->sorted_cell];
  if (!holds_reading(window, last))
    return false;
  double after = window->scratch[window->sorted_cell], middle = before + (after - before) / 2;
  for (size_t cell = 0; cell < window->width; cell++)
    window->scratch[cell] = window->is_output[cell] ? NAN : 2 * fabs(window->scratch[cell]) + 1;
  window->scratch[window->sorted_cell] = middle;
  return before < middle && middle < after;
}

/* That steps span the gaps is not enough: two half steps may differ from a whole one, or a step may take an input from
 * its row. Either shows in the evidence. */
static TdQueries try_a_query(TdWindow *window) {
  double without, with;
  size_t position;
  if (!td_inference_blank_rows_are_free(window->inference))
    return TD_QUERIES_MATTER;
  if (!make_probe(window) || !td_inference_evidence(window->inference, &without, NULL) || isnan(without))
    return TD_QUERIES_UNTESTABLE;
  if (!td_inference_insert(window->inference, window->scratch, &position, NULL))
    return TD_QUERIES_MATTER;
  bool same = td_inference_evidence(window->inference, &with, NULL) &&
              fabs(with - without) <= SAME_EVIDENCE * (1 + fabs(without));
  td_inference_remove(window->inference, position, NULL);
  return same ? TD_QUERIES_FREE : TD_QUERIES_MATTER;
}

static bool has_too_many_queries(TdWindow *window) {
  size_t rows = td_inference_rows(window->inference);
  if (rows - window->start - window->readings > MAX(window->size, MOST_QUERIES_AHEAD))
    return true;
  for (size_t ahead = 1; ahead <= MOST_QUERIES_AHEAD + 1; ahead++)
    if (ahead > rows - window->start || holds_reading(window, rows - ahead))
      return false;
  return true;
}

/* The first row stays, as it carries the model's start. One before the window will soon be folded. */
bool td_window_is_surplus(TdWindow *window, size_t position) {
  if (position == 0 || position < window->start || window->queries == TD_QUERIES_MATTER ||
      !has_too_many_queries(window))
    return false;
  if (window->queries == TD_QUERIES_UNTRIED)
    window->queries = try_a_query(window);
  return window->queries == TD_QUERIES_FREE;
}

bool td_window_restore(TdWindow *window, size_t start, double horizon) {
  size_t rows = td_inference_rows(window->inference);
  if (start < td_inference_folded(window->inference) || start > rows || isnan(horizon))
    return false;
  window->start = start;
  window->horizon = horizon;
  for (size_t position = start; position < rows; position++)
    window->readings += holds_reading(window, position);
  return true;
}
