/* The first rows of the factor graph as the engine has it: a node for each use of a factor, and for what it defines. */
#include "graph/graph.h"
#include "language/program.h"
#include "picture/dot.h"

#include <math.h>

#define ADVICE "; unroll fewer rows, or leave the plates rolled"

/* One use of a factor. */
typedef struct {
  const TdFactor *factor;
  gint64 index;
  size_t node;
} Use;

typedef struct {
  TdGraph *graph;
  gint64 rows;
  bool has_rows; /* Some plate runs over the rows of the data. */
  TdDot dot;
  GHashTable *nodes; /* An element's text to its node. */
  GArray *uses;      /* Use */
} Drawing;

/* The values of known terms at an index, as a new array. */
static double *evaluate(const TdGraph *graph, size_t count, const TdTerm *terms, gint64 index, GError **error) {
  g_autoptr(TdProgram) program = td_program_new(graph->terms, count, terms, 0, NULL);
  if (!td_program_prepare(program, (const double *)graph->values->data, error) ||
      !td_program_run(program, index, 1, error))
    return NULL;
  double *values = g_new0(double, count + 1);
  for (size_t place = 0; place < count; place++) {
    TdRegister result = td_program_register(program, terms[place]);
    values[place] = td_register_get(&result, 0);
  }
  return values;
}

typedef struct {
  const char *name;
  size_t rank;
  double indices[TD_MOST_RANK];
} Element;

/* An index that is itself random is NaN. */
static bool locate(const TdGraph *graph, TdTerm term, gint64 index, Element *element, GError **error) {
  const TdTermInfo *info = td_term_info(graph->terms, term);
  *element = (Element){td_graph_variable(graph, info->number)->name, .rank = info->operand_count};
  for (size_t axis = 0; axis < element->rank; axis++) {
    bool known = !(td_term_info(graph->terms, info->operands[axis])->uses & TD_USES_ELEMENT);
    g_autofree double *value = known ? evaluate(graph, 1, &info->operands[axis], index, error) : NULL;
    if (known && !value)
      return false;
    element->indices[axis] = known ? *value : NAN;
  }
  return true;
}

/* `x[3, 1..4]` for the block from one element to another. */
static char *block_text(const Element *first, const Element *last) {
  GString *text = g_string_new(first->name);
  for (size_t axis = 0; axis < first->rank; axis++) {
    g_string_append_printf(text, "%s%.0f", axis ? ", " : "[", first->indices[axis]);
    if (last->indices[axis] != first->indices[axis])
      g_string_append_printf(text, "..%.0f", last->indices[axis]);
  }
  return g_string_free(g_string_append(text, first->rank ? "]" : ""), FALSE);
}

/* Without rows, every index is cut instead. */
static bool is_shown(const Drawing *drawing, const Element *first) {
  for (size_t axis = 0; !drawing->has_rows && axis < first->rank; axis++)
    if (first->indices[axis] > (double)drawing->rows)
      return false;
  return true;
}

/* Unobserved outputs share one node. Observed ones get one each, as any may be missing. */
static bool draw_use(Drawing *drawing, const TdFactor *factor, gint64 index, GError **error) {
  Element first, last;
  if (!locate(drawing->graph, factor->outputs[0], index, &first, error) ||
      !locate(drawing->graph, factor->outputs[factor->count - 1], index, &last, error))
    return false;
  if (!is_shown(drawing, &first) || (first.rank && td_graph_variable(drawing->graph, factor->variable)->by_row &&
                                     first.indices[0] > (double)drawing->rows))
    return true;
  g_autofree double *values =
      factor->observed ? evaluate(drawing->graph, factor->count, factor->observed, index, error) : NULL;
  if (factor->observed && !values)
    return false;
  Use use = {factor, index,
             td_dot_node(&drawing->dot, factor->node ? TD_DOT_FACTOR : TD_DOT_FUNCTION,
                         factor->node ? factor->node->descriptor.name : "=")};
  g_array_append_val(drawing->uses, use);
  for (size_t output = 0, node = 0; output < factor->count; output++) {
    Element element;
    if (!locate(drawing->graph, factor->outputs[output], index, &element, error))
      return false;
    if (values || output == 0) {
      g_autofree char *label = values ? block_text(&element, &element) : block_text(&first, &last);
      TdDotKind unobserved = factor->node ? TD_DOT_LATENT : TD_DOT_DERIVED;
      node = td_dot_node(&drawing->dot,
                         !values                 ? unobserved
                         : isnan(values[output]) ? TD_DOT_MISSING
                                                 : TD_DOT_OBSERVED,
                         label);
      td_dot_edge(&drawing->dot, use.node, node, TD_EDGE_SPINE, NULL);
    }
    g_hash_table_insert(drawing->nodes, block_text(&element, &element), GSIZE_TO_POINTER(node));
  }
  return td_dot_check_size(&drawing->dot, ADVICE, error);
}

static bool link_element(Drawing *drawing, const Use *use, TdTerm term, GHashTable *linked, GError **error) {
  Element element;
  if (!locate(drawing->graph, term, use->index, &element, error))
    return false;
  g_autofree char *text = block_text(&element, &element);
  size_t node = GPOINTER_TO_SIZE(g_hash_table_lookup(drawing->nodes, text));
  if (!node) {
    node = td_dot_node(&drawing->dot, TD_DOT_LATENT, text);
    g_hash_table_insert(drawing->nodes, g_steal_pointer(&text), GSIZE_TO_POINTER(node));
  }
  if (g_hash_table_add(linked, GSIZE_TO_POINTER(node)))
    td_dot_edge(&drawing->dot, node, use->node, use->factor->observed ? TD_EDGE_PLAIN : TD_EDGE_SPINE, NULL);
  return td_dot_check_size(&drawing->dot, ADVICE, error);
}

static bool link_use(Drawing *drawing, const Use *use, GError **error) {
  const TdFactor *factor = use->factor;
  g_autoptr(GHashTable) linked = g_hash_table_new(NULL, NULL);
  for (size_t port = 0; port < TD_MOST_PORTS; port++) {
    if (!factor->arguments[port])
      continue;
    size_t count = factor->node ? td_shape_count(&factor->binding->shapes[port]) : factor->count;
    g_autoptr(GArray) reached =
        td_terms_reachable(drawing->graph->terms, count, factor->arguments[port], TD_USES_ELEMENT);
    for (guint index = 0; index < reached->len; index++) {
      TdTerm term = g_array_index(reached, TdTerm, index);
      if (td_term_info(drawing->graph->terms, term)->operation == TD_OP_ELEMENT &&
          !link_element(drawing, use, term, linked, error))
        return false;
    }
  }
  return true;
}

static bool draw(Drawing *drawing, GError **error) {
  const TdGraph *graph = drawing->graph;
  for (guint number = 0; number < graph->factors->len; number++)
    drawing->has_rows |= td_graph_factor(graph, number)->plate.over_rows;
  for (guint number = 0; number < graph->factors->len; number++) {
    const TdFactor *factor = td_graph_factor(graph, number);
    gint64 last = factor->plate.last;
    /* The outputs' indices may be shifted from the loop's, so they decide, and this only bounds the search. */
    if (factor->plate.over_rows || !drawing->has_rows)
      last = MIN(last, factor->plate.first + drawing->rows - 1);
    for (gint64 index = factor->plate.first; factor->count > 0 && index <= last; index++)
      if (!draw_use(drawing, factor, index, error))
        return false;
  }
  for (guint index = 0; index < drawing->uses->len; index++)
    if (!link_use(drawing, &g_array_index(drawing->uses, Use, index), error))
      return false;
  return true;
}

char *td_dot_unrolled(const TdSetup *setup, size_t rows, GError **error) {
  g_autoptr(TdGraph) graph = td_graph_new(setup, error);
  if (!graph)
    return NULL;
  g_autoptr(GHashTable) nodes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr(GArray) uses = g_array_new(FALSE, FALSE, sizeof(Use));
  Drawing drawing = {graph, (gint64)MIN(rows, TD_MOST_DOT_NODES), false, td_dot_begin(), nodes, uses};
  char *text = draw(&drawing, error) ? td_dot_end(&drawing.dot, NULL) : NULL;
  td_dot_clear(&drawing.dot);
  return text;
}
