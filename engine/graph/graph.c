#include "graph/builder.h"

#include "graph/cells.h"
#include "graph/signals.h"
#include "language/bounds.h"

static void clear_variable(void *variable) {
  g_array_unref(((TdVariable *)variable)->definitions);
}

static TdGraph *empty_graph(const TdSetup *setup) {
  TdGraph *graph = g_new(TdGraph, 1);
  *graph = (TdGraph){.model = td_model_ref(setup->model),
                     .host = setup->model->host,
                     .terms = td_terms_new(),
                     .variables = g_array_new(false, false, sizeof(TdVariable)),
                     .factors = g_array_new(false, false, sizeof(TdFactor)),
                     .shown = g_array_new(false, false, sizeof(TdShown)),
                     .parameters = g_array_new(false, false, sizeof(TdParameter)),
                     .values = g_array_sized_new(false, false, sizeof(double), 1),
                     .data = g_ptr_array_new(),
                     .sorted = -1,
                     .live = setup->live,
                     .namer = setup->namer,
                     .namer_user = setup->namer_user,
                     .kept = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref),
                     .covers = g_ptr_array_new_with_free_func((GDestroyNotify)td_cover_free),
                     .row_checks = td_row_checks_new()};
  g_array_append_vals(graph->shown, setup->shown->data, setup->shown->len);
  g_array_set_clear_func(graph->variables, clear_variable);
  for (guint number = 0; number < setup->model->names->len; number++) {
    const TdName *name = setup->model->names->pdata[number];
    TdVariable variable = {.name = name->text, .span = name->span, .kind = name->kind};
    variable.definitions = g_array_new(false, false, sizeof(TdDefinition));
    g_array_append_val(graph->variables, variable);
    g_ptr_array_add(graph->covers, td_cover_new());
  }
  return graph;
}

void td_graph_free(TdGraph *graph) {
  if (!graph)
    return;
  g_array_unref(graph->row_checks);
  g_ptr_array_unref(graph->covers);
  g_array_unref(graph->variables);
  g_array_unref(graph->factors);
  g_array_unref(graph->shown);
  g_array_unref(graph->parameters);
  g_array_unref(graph->values);
  g_ptr_array_unref(graph->data);
  g_ptr_array_unref(graph->kept);
  g_free(graph->given_rows);
  g_free(graph->checksum);
  td_terms_free(graph->terms);
  td_model_unref(graph->model);
  g_free(graph);
}

static void builder_init(TdBuilder *builder, TdGraph *graph, const TdSetup *setup) {
  *builder = (TdBuilder){.setup = setup,
                         .model = graph->model,
                         .graph = graph,
                         .terms = graph->terms,
                         .scope = td_scope_new(graph->terms),
                         .progress = g_new0(TdProgress, graph->variables->len),
                         .checksum = g_checksum_new(G_CHECKSUM_SHA256),
                         .nodes = g_hash_table_new(g_str_hash, g_str_equal),
                         .bindings = g_hash_table_new(NULL, NULL),
                         .loops = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                         .pending = g_array_new(false, false, sizeof(TdPending)),
                         .references = g_array_new(false, false, sizeof(TdReference)),
                         .row_indices = g_ptr_array_new()};
  builder->scope->hooks = &td_builder_hooks;
  builder->scope->user = builder;
  builder->scope->pi_is_taken = td_model_name(graph->model, "pi") != NULL;
  for (guint place = 0; place < graph->data->len; place++)
    builder->scope->data_cells += graph->rows * ((TdArray *)graph->data->pdata[place])->width;
  g_checksum_update(builder->checksum, (const guchar *)graph->model->checksum, -1);
}

static void builder_clear(TdBuilder *builder) {
  td_scope_free(builder->scope);
  g_free(builder->progress);
  g_checksum_free(builder->checksum);
  g_hash_table_unref(builder->nodes);
  g_hash_table_unref(builder->bindings);
  g_hash_table_unref(builder->loops);
  g_array_unref(builder->pending);
  g_array_unref(builder->references);
  g_ptr_array_unref(builder->row_indices);
}

static bool finish_variable(const TdBuilder *builder, size_t number, GError **error) {
  const TdGraph *graph = builder->graph;
  const TdProgress *progress = &builder->progress[number];
  TdVariable *variable = td_graph_variable(graph, number);
  if (!progress->shaped)
    variable->shape = (TdShape){1, {0}};
  size_t rows = variable->shape.sizes[0];
  variable->by_row = graph->live ? td_is_endless(rows) : progress->along_rows && rows == graph->rows;
  if (variable->kind != TD_VARIABLE_LATENT && variable->kind != TD_VARIABLE_FUNCTION)
    return true;
  /* Results are dense arrays, so x[1e9] alone would take gigabytes. */
  double elements = 1;
  for (size_t axis = 0; axis < variable->shape.rank; axis++)
    elements *= variable->shape.sizes[axis];
  double repeats = td_is_endless(rows) ? rows : 1;
  if (elements / repeats > TD_MOST_SIZE)
    return td_fail_at(error, variable->span, "'%s' is %s, and the limit is %d elements", variable->name,
                      td_shape_words(&variable->shape).text, TD_MOST_SIZE);
  return (elements - progress->defined) / repeats <= TD_MOST_NUMBERS + builder->scope->data_cells ||
         td_fail_at(error, variable->span, "'%s' is %s, and the limit is %d elements that are not defined",
                    variable->name, td_shape_words(&variable->shape).text, TD_MOST_NUMBERS);
}

static bool finish(TdBuilder *builder, GError **error) {
  TdGraph *graph = builder->graph;
  for (guint number = 0; number < graph->variables->len; number++)
    if (!finish_variable(builder, number, error))
      return false;
  for (guint number = 0; number < graph->factors->len; number++) {
    TdFactor *factor = td_graph_factor(graph, number);
    factor->outputs_used = builder->progress[factor->variable].outputs_used;
  }
  graph->checksum = g_strdup(g_checksum_get_string(builder->checksum));
  return td_graph_check_rows(graph, 1, graph->rows, error);
}

TdGraph *td_graph_new(const TdSetup *setup, GError **error) {
  g_autoptr(TdGraph) graph = empty_graph(setup);
  if (!td_graph_take_data(graph, setup, error))
    return NULL;
  TdBuilder builder;
  builder_init(&builder, graph, setup);
  bool built = td_build_find_nodes(&builder, error) && td_build_block(&builder, &graph->model->statements, error) &&
               finish(&builder, error);
  builder_clear(&builder);
  if (built && setup->signals)
    td_graph_add_signals(graph);
  return built ? g_steal_pointer(&graph) : NULL;
}
