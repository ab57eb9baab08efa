#include "tests/graph/listing.h"

#include "language/tensor.h"
#include <math.h>

typedef struct {
  const TdGraph *graph;
  GHashTable *defined;
  GHashTable *used;
  GPtrArray *lines;
} Listing;

static double load(const TdArray *array, double row, double column) {
  bool inside = row >= 1 && row <= array->rows && column >= 0 && column < array->width;
  return inside ? array->values[((size_t)row - 1) * array->width + (size_t)column] : NAN;
}

static double step(const TdTermInfo *info, const double *operands, const double *inputs, gint64 index) {
  double digits = 0;
  switch (info->operation) {
  case TD_OP_CONSTANT:
    return info->constant;
  case TD_OP_INPUT:
    return inputs[info->number];
  case TD_OP_INDEX:
    return index;
  case TD_OP_LOAD:
    return load(info->array, operands[0], operands[1]);
  case TD_OP_ELEMENT:
    for (size_t axis = 0; axis < info->operand_count; axis++)
      digits = 10 * digits + operands[axis];
    return 1000.0 * (info->number + 1) + digits;
  case TD_OP_CHOOSE:
    return operands[0] >= 0 && operands[0] < info->operand_count - 1 ? operands[1 + (size_t)operands[0]] : NAN;
  default:
    return td_operation_apply(info->operation, operands[0], operands[1]);
  }
}

static bool has_latent_index(const TdTerms *terms, const TdTermInfo *info) {
  for (size_t axis = 0; axis < info->operand_count; axis++)
    if (td_term_info(terms, info->operands[axis])->uses & TD_USES_ELEMENT)
      return true;
  return false;
}

static char *name_element(const TdGraph *graph, const TdTermInfo *info, const double *indices) {
  GString *name = g_string_new(td_graph_variable(graph, info->number)->name);
  for (size_t axis = 0; axis < info->operand_count; axis++)
    g_string_append_printf(name, "%s%.0f%s", axis ? "," : "[", indices[axis],
                           axis + 1 == info->operand_count ? "]" : "");
  return g_string_free(name, false);
}

/* Adds the names of the elements that it meets to `names`, and the term's value or name to `line`. */
static void evaluate(const TdGraph *graph, TdTerm term, gint64 index, GHashTable *names, bool by_name, GString *line) {
  g_autoptr(GArray) order = td_terms_reachable(graph->terms, 1, &term, 0);
  g_autofree double *values = g_new0(double, order->len);
  for (guint place = 0; place < order->len; place++) {
    const TdTermInfo *info = td_term_info(graph->terms, g_array_index(order, TdTerm, place));
    g_autofree double *operands = g_new0(double, info->operand_count + 2);
    for (size_t operand = 0; operand < info->operand_count; operand++)
      operands[operand] = values[td_terms_place(order, info->operands[operand])];
    values[place] = step(info, operands, (const double *)graph->values->data, index);
    if (info->operation != TD_OP_ELEMENT || has_latent_index(graph->terms, info))
      continue;
    const TdVariable *variable = td_graph_variable(graph, info->number);
    if (variable->kind == TD_VARIABLE_DATA && !graph->live) {
      double cell = load(variable->array, operands[0], info->operand_count == 2 ? operands[1] - 1 : 0);
      values[place] = isnan(cell) ? values[place] : cell;
    }
    g_autofree char *name = name_element(graph, info, operands);
    if (by_name)
      g_string_append_printf(line, "%s ", name);
    if (names)
      g_hash_table_add(names, g_steal_pointer(&name));
  }
  if (!by_name)
    g_string_append_printf(line, " %s", td_number_words(values[order->len - 1]).text);
}

static gint64 last_index(const TdGraph *graph, const TdPlate *plate) {
  return plate->last > TD_ENDLESS / 2 ? plate->last - TD_ENDLESS + (gint64)graph->rows : plate->last;
}

static void list_factor(Listing *listing, const TdFactor *factor) {
  for (gint64 index = factor->plate.first; index <= last_index(listing->graph, &factor->plate); index++) {
    GString *line = g_string_new("");
    for (size_t element = 0; element < factor->count; element++)
      evaluate(listing->graph, factor->outputs[element], index, listing->defined, true, line);
    g_string_append(line, factor->node ? "~" : ":=");
    for (size_t port = 0; port < TD_MOST_PORTS; port++)
      for (size_t element = 0; factor->arguments[port] && element < td_shape_count(&factor->binding->shapes[port]);
           element++)
        evaluate(listing->graph, factor->arguments[port][element], index, listing->used, false, line);
    g_ptr_array_add(listing->lines, g_string_free(line, false));
  }
}

static void list_function(Listing *listing, const TdDefinition *definition) {
  for (gint64 index = definition->plate.first; index <= last_index(listing->graph, &definition->plate); index++)
    for (size_t element = 0; element < definition->count; element++) {
      GString *line = g_string_new("");
      evaluate(listing->graph, definition->elements[element], index, NULL, true, line);
      g_string_append_c(line, '=');
      evaluate(listing->graph, definition->values[element], index, listing->used, false, line);
      g_ptr_array_add(listing->lines, g_string_free(line, false));
    }
}

static int compare_lines(const void *left, const void *right) {
  return strcmp(*(char *const *)left, *(char *const *)right);
}

char *test_list_graph(const TdGraph *graph) {
  g_autoptr(GHashTable) defined = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr(GHashTable) used = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
  Listing listing = {graph, defined, used, lines};
  for (guint number = 0; number < graph->factors->len; number++)
    list_factor(&listing, td_graph_factor(graph, number));
  for (guint number = 0; number < graph->variables->len; number++) {
    const TdVariable *variable = td_graph_variable(graph, number);
    for (guint place = 0; variable->kind == TD_VARIABLE_FUNCTION && place < variable->definitions->len; place++)
      list_function(&listing, &g_array_index(variable->definitions, TdDefinition, place));
  }
  GHashTableIter each;
  g_hash_table_iter_init(&each, used);
  for (void *name = NULL; g_hash_table_iter_next(&each, &name, NULL);)
    if (!g_hash_table_contains(defined, name))
      return NULL;
  g_ptr_array_sort(lines, compare_lines);
  g_ptr_array_add(lines, NULL);
  return g_strjoinv("; ", (char **)lines->pdata);
}
