#include "inference/discrete/states.h"

/* A step costs the square of the states, so a junction tree is better for a state of many digits. */
enum { MOST_STATES = 2048, MOST_STACKED_STATES = 64, MOST_DIGITS = 32 };

/* One scalar of a row's variables, or a static one. */
typedef struct {
  size_t variable;
  gint64 place; /* Within the row, or within a static variable. */
  bool by_row;
  size_t size;
  gint64 depth;  /* Its digits: one for the row itself and for each earlier row that is kept. */
  size_t stride; /* Of the row's own digit. That of the row before is `size` times as much. */
} Column;

typedef struct {
  const TdDiscrete *system;
  Column columns[MOST_DIGITS];
  size_t column_count;
} Layout;

/* Finds or adds an element's column, and its row at index 0. NULL if its place is not regular. */
static Column *locate(Layout *layout, const TdPotential *potential, size_t member, gint64 *shift) {
  const TdGraph *graph = layout->system->graph;
  const TdTermInfo *info = td_term_info(graph->terms, potential->domain.elements[member]);
  const TdVariable *variable = td_graph_variable(graph, info->number);
  Column column = {info->number, 0, variable->by_row, potential->domain.sizes[member], 1, 0};
  TdOrigin origin = {.plate = potential->origin.plate, .row = column.by_row ? info->operands[0] : TD_NO_TERM};
  if (column.by_row && !td_origin_shift(graph, &origin, shift))
    return NULL;
  for (size_t axis = column.by_row; axis < info->operand_count; axis++) {
    double index;
    if (!td_term_is_constant(graph->terms, info->operands[axis], &index))
      return NULL;
    column.place = column.place * (gint64)variable->shape.sizes[axis] + (gint64)index - 1;
  }
  for (Column *known = layout->columns; known < layout->columns + layout->column_count; known++)
    if (known->variable == column.variable && known->place == column.place)
      return known;
  if (layout->column_count == MOST_DIGITS)
    return NULL;
  layout->columns[layout->column_count] = column;
  return &layout->columns[layout->column_count++];
}

/* Finds the last row that a potential is about, and keeps the earlier ones that it reads. */
static bool place_link(Layout *layout, TdLink *link, TdStates *states) {
  const TdGraph *graph = layout->system->graph;
  const TdPotential *potential = link->potential;
  link->origin = potential->origin;
  link->by_row = td_origin_shift(graph, &link->origin, &link->shift);
  gint64 shift = 0;
  for (size_t member = 0; member < potential->domain.count; member++) {
    const Column *column = locate(layout, potential, member, &shift);
    if (!column)
      return false;
    if (!column->by_row || (link->by_row && shift <= link->shift))
      continue;
    if (graph->live)
      return false;
    link->by_row = true;
    link->shift = shift;
    link->origin.row = td_term_info(graph->terms, potential->domain.elements[member])->operands[0];
  }
  for (size_t member = 0; member < potential->domain.count; member++) {
    Column *column = locate(layout, potential, member, &shift);
    if (!column->by_row)
      continue;
    column->depth = MAX(column->depth, link->shift - shift);
    states->reach = MAX(states->reach, (size_t)(link->shift - shift));
  }
  if (link->by_row && link->origin.plate.first <= link->origin.plate.last)
    states->rows = MAX(states->rows, link->origin.plate.last + link->shift);
  return true;
}

static bool is_defined_at_every_row(const TdGraph *graph, const Column *column, gint64 rows) {
  const TdVariable *variable = td_graph_variable(graph, column->variable);
  gint64 width = 1;
  for (size_t axis = 1; axis < variable->shape.rank; axis++)
    width *= (gint64)variable->shape.sizes[axis];
  gint64 defined = 0;
  for (size_t number = 0; number < graph->factors->len; number++) {
    const TdFactor *factor = td_graph_factor(graph, number);
    for (size_t output = 0; factor->variable == column->variable && output < factor->count; output++) {
      gint64 place;
      gint64 step;
      td_element_place(graph, factor->outputs[output], &place, &step);
      if ((place % width + width) % width == column->place)
        defined += MAX(factor->plate.last - factor->plate.first + 1, 0);
    }
  }
  return defined == rows;
}

static bool set_strides(Layout *layout, TdStates *states) {
  const TdGraph *graph = layout->system->graph;
  gint64 digits = 0;
  states->size = 1;
  for (int by_row = 0; by_row <= 1; by_row++) {
    states->kept = states->size;
    for (Column *column = layout->columns; column < layout->columns + layout->column_count; column++) {
      if (column->by_row != by_row)
        continue;
      digits += column->depth;
      if (digits > MOST_DIGITS || (by_row && !is_defined_at_every_row(graph, column, states->rows)))
        return false;
      column->stride = states->size;
      for (gint64 lag = 0; lag < column->depth && states->size <= MOST_STATES; lag++)
        states->size *= column->size;
    }
  }
  return states->size <= (digits == 1 || graph->live ? MOST_STATES : MOST_STACKED_STATES);
}

static size_t digit(const Column *column, gint64 lag, size_t state) {
  state /= column->stride;
  for (gint64 step = 0; step < lag; step++)
    state /= column->size;
  return state % column->size;
}

static void map_link(Layout *layout, TdLink *link, size_t size) {
  const TdDomain *domain = &link->potential->domain;
  size_t weight = domain->assignments;
  link->after = g_new0(size_t, size);
  for (size_t member = 0; member < domain->count; member++) {
    gint64 shift = link->shift;
    const Column *column = locate(layout, link->potential, member, &shift);
    gint64 lag = link->shift - shift;
    bool earlier = lag == column->depth;
    if (earlier && !link->before)
      link->before = g_new0(size_t, size);
    weight /= domain->sizes[member];
    for (size_t state = 0; state < size; state++)
      (earlier ? link->before : link->after)[state] += weight * digit(column, lag - earlier, state);
  }
}

static bool follows(const Layout *layout, const TdStates *states, size_t previous, size_t state) {
  for (const Column *column = layout->columns; column < layout->columns + layout->column_count; column++)
    for (gint64 lag = 1; lag < column->depth; lag++)
      if (digit(column, lag, state) != digit(column, lag - 1, previous))
        return false;
  return previous % states->kept == state % states->kept;
}

TdStates *td_states_new(const TdDiscrete *system) {
  Layout layout = {.system = system};
  TdStates *states = g_new0(TdStates, 1);
  states->link_count = system->potentials->len;
  states->links = g_new0(TdLink, states->link_count);
  bool regular = true;
  for (size_t number = 0; regular && number < states->link_count; number++) {
    states->links[number].potential = td_discrete_potential(system, number);
    regular = place_link(&layout, &states->links[number], states);
  }
  if (!regular || states->rows == 0 || !set_strides(&layout, states)) {
    td_states_free(states);
    return NULL;
  }
  for (size_t number = 0; number < states->link_count; number++)
    map_link(&layout, &states->links[number], states->size);
  states->follows = g_new(bool, states->size * states->size);
  for (size_t pair = 0; pair < states->size * states->size; pair++)
    states->follows[pair] = follows(&layout, states, pair / states->size, pair % states->size);
  return states;
}

void td_states_free(TdStates *states) {
  for (size_t number = 0; number < states->link_count; number++) {
    g_free(states->links[number].before);
    g_free(states->links[number].after);
  }
  g_free(states->links);
  g_free(states->follows);
  g_free(states);
}
