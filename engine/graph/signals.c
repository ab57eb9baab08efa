#include "graph/signals.h"

#include "graph/cover.h"

char *td_signal_name(const char *data) {
  return g_strconcat("mean of ", data, NULL);
}

/* The node's first argument is the mean of its output, element by element. */
static bool has_signal(const TdFactor *factor) {
  const char *port = factor->node && factor->arguments[0] ? factor->node->ports[0].name : "";
  return (g_str_equal(port, "mean") || g_str_equal(port, "rate")) &&
         td_shape_count(&factor->binding->shapes[0]) == factor->count;
}

static TdDefinition define_signal(TdGraph *graph, const TdFactor *factor, size_t variable) {
  TdTerm *elements = td_terms_new_array(graph->terms, TdTerm, factor->count);
  for (size_t index = 0; index < factor->count; index++) {
    const TdTermInfo *output = td_term_info(graph->terms, factor->outputs[index]);
    elements[index] = td_term_element(graph->terms, variable, output->operand_count, output->operands);
  }
  return (TdDefinition){factor->plate, factor->span, factor->count, elements, factor->arguments[0]};
}

static void add_signal(TdGraph *graph, size_t data) {
  g_autoptr(GArray) definitions = g_array_new(false, false, sizeof(TdDefinition));
  for (guint number = 0; number < graph->factors->len; number++) {
    const TdFactor *factor = td_graph_factor(graph, number);
    if (factor->variable == data && has_signal(factor)) {
      TdDefinition definition = define_signal(graph, factor, graph->variables->len);
      g_array_append_val(definitions, definition);
    }
  }
  if (definitions->len == 0)
    return;
  const TdVariable *source = td_graph_variable(graph, data);
  g_autofree char *name = td_signal_name(source->name);
  TdVariable signal = {.name = memcpy(td_terms_allocate(graph->terms, strlen(name) + 1), name, strlen(name) + 1),
                       .span = source->span,
                       .kind = TD_VARIABLE_FUNCTION,
                       .shape = source->shape,
                       .by_row = source->by_row,
                       .definitions = g_steal_pointer(&definitions)};
  g_array_append_vals(graph->shown, &(TdShown){graph->variables->len, false}, 1);
  g_array_append_val(graph->variables, signal);
  g_ptr_array_add(graph->covers, td_cover_new());
}

void td_graph_add_signals(TdGraph *graph) {
  for (guint number = 0, count = graph->variables->len; number < count; number++)
    if (td_graph_variable(graph, number)->kind == TD_VARIABLE_DATA)
      add_signal(graph, number);
}
