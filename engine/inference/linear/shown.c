/* The queries for a shown variable. */
#include "inference/linear/system.h"

#include <math.h>

static GArray *find_cells(const TdLinearSystem *system, size_t number) {
  GArray *cells = g_array_new(false, false, sizeof(TdCell));
  const TdVariable *variable = td_graph_variable(system->graph, number);
  if (variable->kind == TD_VARIABLE_DATA) {
    for (guint index = 0; index < system->cells->len; index++)
      if (td_term_info(system->terms, g_array_index(system->cells, TdCell, index).element)->number == number)
        g_array_append_val(cells, g_array_index(system->cells, TdCell, index));
    return cells;
  }
  for (guint index = 0; variable->definitions && index < variable->definitions->len; index++) {
    const TdDefinition *definition = &g_array_index(variable->definitions, TdDefinition, index);
    for (size_t at = 0; at < definition->count && definition->plate.first <= definition->plate.last; at++) {
      TdTerm element = definition->elements[at];
      TdCell cell = {td_origin_of(system->graph, definition->plate, definition->span, element), element,
                     definition->values[at], TD_ZERO};
      g_array_append_val(cells, cell);
    }
  }
  return cells;
}

static bool add_marginals(TdLinearSystem *system, size_t shown, const GArray *cells) {
  for (guint index = 0; index < cells->len; index++) {
    const TdCell *cell = &g_array_index(cells, TdCell, index);
    TdQuery query = {.origin = cell->origin, .count = 1, .noises = &cell->noise, .answer = shown};
    td_element_place(system->graph, cell->element, &query.place, &query.step);
    if (!td_linear_add_query(system, query, &cell->value))
      return false;
  }
  return true;
}

/* A cell, as one column of the lines `first` to `last`. A line is the elements along the last index. */
typedef struct {
  gint64 first;
  gint64 last;
  size_t column;
  TdCell cell; /* If it is rolled, its index is the line's number, from 1. */
} Stretch;

static Stretch move_cell(TdLinearSystem *system, TdCell cell, TdTerm index, gint64 place, gint64 lines, gint64 width) {
  TdTerm moved[] = {cell.element, cell.value, cell.noise};
  td_terms_substitute_index(system->terms, G_N_ELEMENTS(moved), moved, index);
  TdPlate plate = td_term_is_constant(system->terms, index, NULL) ? (TdPlate){0} : cell.origin.plate;
  cell = (TdCell){td_origin_of(system->graph, plate, cell.origin.span, moved[0]), moved[0], moved[1], moved[2]};
  return (Stretch){place / width + 1, place / width + lines, (size_t)(place % width), cell};
}

/* A loop stays rolled if each turn is the next line. */
static GArray *find_stretches(TdLinearSystem *system, const GArray *cells, gint64 width) {
  GArray *stretches = g_array_new(false, false, sizeof(Stretch));
  for (guint number = 0; number < cells->len; number++) {
    TdCell cell = g_array_index(cells, TdCell, number);
    TdPlate plate = cell.origin.plate;
    gint64 place;
    gint64 step;
    td_element_place(system->graph, cell.element, &place, &step);
    gint64 lines = step == width ? plate.last - plate.first + 1 : 1;
    for (gint64 turn = plate.first; turn <= plate.last; turn += lines) {
      gint64 start = place + step * turn;
      gint64 line = start / width + 1;
      TdTerm index = step == width ? td_term_index(system->terms, (double)(turn - line))
                                   : td_term_constant(system->terms, (double)turn);
      Stretch stretch = move_cell(system, cell, index, start, lines, width);
      g_array_append_val(stretches, stretch);
    }
  }
  return stretches;
}

static int compare_stretches(const void *left, const void *right) {
  return (((const Stretch *)left)->first > ((const Stretch *)right)->first) -
         (((const Stretch *)left)->first < ((const Stretch *)right)->first);
}

/* Asks for the lines `first` to `last`, whose columns are `current`. A column that nothing defines is NaN. */
static bool add_lines(TdLinearSystem *system, size_t shown, const Stretch *const *current, size_t width, gint64 first,
                      gint64 last) {
  g_autofree TdTerm *values = g_new0(TdTerm, 2 * width);
  TdQuery query = {.count = width, .noises = values + width, .joint = true, .answer = shown};
  for (size_t column = 0; column < width; column++) {
    bool defined = current[column] && current[column]->last >= first;
    values[column] = defined ? current[column]->cell.value : td_term_constant(system->terms, NAN);
    values[width + column] = defined ? current[column]->cell.noise : values[column];
    if (defined && !query.origin.plate.rolled)
      query.origin = current[column]->cell.origin;
  }
  if (query.origin.plate.rolled) {
    query.origin.plate.first = first;
    query.origin.plate.last = last;
    query.step = (gint64)width;
  }
  query.place = (first - 1) * (gint64)width - query.step * first;
  return !query.origin.span.source || td_linear_add_query(system, query, values);
}

static bool add_joints(TdLinearSystem *system, size_t shown, const GArray *cells, size_t width) {
  g_autoptr(GArray) stretches = find_stretches(system, cells, (gint64)width);
  g_array_sort(stretches, compare_stretches);
  g_autofree const Stretch **current = g_new0(const Stretch *, width);
  const Stretch *next = (Stretch *)stretches->data;
  const Stretch *end = next + stretches->len;
  for (gint64 first = 1, last = 0; last < G_MAXINT64 - 1; first = last + 1) {
    for (; next < end && next->first == first; next++)
      current[next->column] = next;
    last = (next < end ? next->first : G_MAXINT64) - 1;
    for (size_t column = 0; column < width; column++)
      if (current[column] && current[column]->last >= first)
        last = MIN(last, current[column]->last);
    if (!add_lines(system, shown, current, width, first, last))
      return false;
  }
  return true;
}

bool td_linear_add_shown(TdLinearSystem *system, size_t shown) {
  const TdShown *wanted = &g_array_index(system->graph->shown, TdShown, shown);
  const TdShape *shape = &td_graph_variable(system->graph, wanted->variable)->shape;
  g_autoptr(GArray) cells = find_cells(system, wanted->variable);
  guint before = system->pieces->len;
  size_t partials = system->partials;
  if (cells->len == 0 ||
      (wanted->covariance ? add_joints(system, shown, cells, shape->rank ? shape->sizes[shape->rank - 1] : 1)
                          : add_marginals(system, shown, cells)))
    return true;
  g_array_set_size(system->pieces, before);
  system->partials = partials;
  return false;
}
