/* The end of a sweep. Each statement's references are checked and replaced, and its plate is split wherever one of
 * them crosses from one definition to another. */
#include "graph/builder.h"

/* How far a reference, with these indices, has been checked. */
typedef struct {
  TdTerm indices[TD_MOST_RANK];
  gint64 last;
  bool valid;
} Checked;

typedef struct {
  TdBuilder *builder;
  const TdPending *pending;
  Checked *checked;
  GHashTable *replacements; /* From an element to its replacement plus one. */
  GError **error;
} Folding;

static TdTerm replace(G_GNUC_UNUSED TdTerms *terms, TdTerm term, void *replacements) {
  guint found = GPOINTER_TO_UINT(g_hash_table_lookup(replacements, GUINT_TO_POINTER(term)));
  return found ? found - 1 : term;
}

static void apply(const Folding *folding, size_t count, TdTerm *roots) {
  if (folding->replacements && g_hash_table_size(folding->replacements))
    td_terms_rewrite(folding->builder->terms, count, roots, TD_USES_ELEMENT, replace, folding->replacements);
}

static bool check_once(Folding *folding, size_t place, const TdReference *reference, gint64 first, gint64 last) {
  Checked *checked = &folding->checked[place];
  if (checked->valid && checked->last >= last &&
      memcmp(checked->indices, reference->indices, sizeof checked->indices) == 0)
    return true;
  *checked = (Checked){.last = last, .valid = true};
  memcpy(checked->indices, reference->indices, sizeof checked->indices);
  return td_reference_check(folding->builder->graph, folding->builder->scope, reference, folding->pending->origin,
                            first, last, folding->error);
}

static bool settle_reference(Folding *folding, size_t place, gint64 first, gint64 *last) {
  TdBuilder *builder = folding->builder;
  TdReference reference = g_array_index(builder->references, TdReference, folding->pending->first_reference + place);
  if (td_reference_uses(builder->terms, &reference) & TD_USES_ELEMENT)
    apply(folding, reference.rank, reference.indices);
  TdVariableKind kind = reference.variable == TD_NO_VARIABLE
                            ? TD_VARIABLE_CONSTANT
                            : td_graph_variable(builder->graph, reference.variable)->kind;
  if (kind != TD_VARIABLE_DATA && !check_once(folding, place, &reference, first, *last))
    return false;
  if (kind != TD_VARIABLE_DATA && kind != TD_VARIABLE_FUNCTION)
    return true;
  TdTerm element = td_term_element(builder->terms, reference.variable, reference.rank, reference.indices);
  TdTerm replacement = element;
  if (!td_build_replacement(builder, &reference, folding->pending->origin, first, last, &replacement, folding->error))
    return false;
  builder->outputs_in_terms |= replacement == element;
  if (!folding->replacements)
    folding->replacements = g_hash_table_new(NULL, NULL);
  g_hash_table_insert(folding->replacements, GUINT_TO_POINTER(element), GUINT_TO_POINTER(replacement + 1));
  return td_scope_spend(builder->scope, 0, 10, reference.span, folding->error);
}

static void add_piece(const Folding *folding, gint64 first, gint64 last) {
  TdBuilder *builder = folding->builder;
  const TdPending *pending = folding->pending;
  TdFactor factor = pending->factor;
  TdTerm *roots = pending->roots;
  if (last < factor.plate.last)
    roots = memcpy(td_terms_new_array(builder->terms, TdTerm, pending->root_count), roots,
                   pending->root_count * sizeof *roots);
  factor.plate.first = first;
  factor.plate.last = last;
  apply(folding, pending->root_count, roots);
  for (size_t port = 0; port < TD_MOST_PORTS; port++) {
    if (!factor.arguments[port])
      continue;
    TdTerm *argument = roots + (factor.arguments[port] - pending->roots);
    factor.arguments[port] = argument;
    if (builder->outputs_in_terms)
      td_build_settle_outputs(builder, td_shape_count(&factor.binding->shapes[port]), argument,
                              port == 0 && (!factor.node || factor.node->linear));
  }
  TdVariable *variable = td_graph_variable(builder->graph, factor.variable);
  bool function = variable->kind == TD_VARIABLE_FUNCTION;
  TdDefinition definition = {factor.plate, factor.span, factor.count, factor.outputs,
                             function ? roots : factor.outputs};
  g_array_append_val(variable->definitions, definition);
  if (function)
    return;
  if (folding->replacements)
    factor.binding = td_build_keep_binding(builder, factor.binding, &factor);
  g_array_append_val(builder->graph->factors, factor);
}

static bool fold_pieces(Folding *folding) {
  const TdPending *pending = folding->pending;
  const TdPlate *plate = &pending->factor.plate;
  for (gint64 first = plate->first, last = 0; first <= plate->last; first = last + 1) {
    last = plate->last;
    if (first > plate->first) {
      g_hash_table_remove_all(folding->replacements);
      if (!td_build_count(folding->builder, pending->factor.span, folding->error) ||
          !td_scope_spend(folding->builder->scope, 0, pending->root_count + pending->reference_count,
                          pending->factor.span, folding->error))
        return false;
    }
    for (size_t place = 0; place < pending->reference_count; place++)
      if (!settle_reference(folding, place, first, &last))
        return false;
    if (pending->factor.count)
      add_piece(folding, first, last);
  }
  return true;
}

static bool fold(TdBuilder *builder, const TdPending *pending, GError **error) {
  const GArray *definitions = td_graph_variable(builder->graph, pending->factor.variable)->definitions;
  Folding folding = {builder, pending, g_new0(Checked, pending->reference_count), NULL, error};
  pending->origin->first_definition = definitions->len;
  bool folded = fold_pieces(&folding);
  pending->origin->definition_count = definitions->len - pending->origin->first_definition;
  g_free(folding.checked);
  g_clear_pointer(&folding.replacements, g_hash_table_unref);
  return folded;
}

static size_t order_of(const TdModel *model, const TdPending *pending) {
  const TdName *name = model->names->pdata[pending->factor.variable];
  return name->kind == TD_VARIABLE_FUNCTION ? name->order : SIZE_MAX;
}

/* Functions come before their users, which may stand above them and read an earlier pass. The sort is stable. */
static int compare_pending(const void *left, const void *right, void *model) {
  size_t first = order_of(model, left);
  size_t second = order_of(model, right);
  return (first > second) - (first < second);
}

bool td_build_end_sweep(TdBuilder *builder, GError **error) {
  if (builder->pending->len > 1)
    g_array_sort_with_data(builder->pending, compare_pending, (void *)builder->model);
  for (guint place = 0; place < builder->pending->len; place++)
    if (!fold(builder, &g_array_index(builder->pending, TdPending, place), error))
      return false;
  g_array_set_size(builder->pending, 0);
  g_array_set_size(builder->references, 0);
  builder->origin.sweep++;
  return true;
}
