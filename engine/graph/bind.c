/* The call of a node: matching its arguments to its ports. */
#include "graph/builder.h"
#include "language/bounds.h"

#include "language/suggest.h"

static bool fail_unknown_node(TdHost *host, const TdSyntax *call, const GError *cause, GError **error) {
  g_autoptr(GPtrArray) names = td_host_list(host, TD_KIND_NODE);
  for (guint index = 0; index < names->len; index++)
    names->pdata[index] = (void *)((const TdDescriptor *)names->pdata[index])->name;
  g_autofree char *suggestion = td_suggest(call->text, names->len, (const char *const *)names->pdata);
  return td_fail_at(error, call->span, "%s%s", cause->message, suggestion);
}

bool td_build_find_nodes(TdBuilder *builder, GError **error) {
  for (guint index = 0; index < builder->model->node_calls->len; index++) {
    const TdSyntax *call = builder->model->node_calls->pdata[index];
    if (g_hash_table_contains(builder->nodes, call->text))
      continue;
    g_autoptr(GError) cause = NULL;
    const TdDescriptor *node = td_host_find(builder->graph->host, TD_KIND_NODE, call->text, &cause);
    if (!node)
      return fail_unknown_node(builder->graph->host, call, cause, error);
    g_hash_table_insert(builder->nodes, (void *)call->text, (void *)node);
  }
  return true;
}

static size_t port_count(const TdNode *node) {
  size_t count = 0;
  while (count < TD_MOST_PORTS && node->ports[count].name)
    count++;
  return count;
}

/* Fails with `problem`, which it frees, and a line that shows the node's arguments. */
static bool fail_arguments(const TdNode *node, TdSpan span, char *problem, GError **error) {
  g_autoptr(GString) usage = g_string_new("");
  for (size_t port = 0; port < port_count(node); port++)
    g_string_append_printf(usage, "%s%s%s", port ? ", " : "", node->ports[port].name,
                           node->ports[port].flags & TD_PORT_NAMED ? " =" : "");
  td_fail_at(error, span, "%s\nThe arguments are %s(%s).", problem, node->descriptor.name, usage->str);
  g_free(problem);
  return false;
}

static bool find_named_port(const TdNode *node, const TdToken *label, size_t *port, GError **error) {
  const char *names[TD_MOST_PORTS] = {0};
  for (*port = 0; *port < port_count(node); ++*port) {
    names[*port] = node->ports[*port].name;
    if (g_str_equal(names[*port], label->text))
      return true;
  }
  g_autofree char *suggestion = td_suggest(label->text, port_count(node), names);
  return fail_arguments(node, label->span,
                        g_strdup_printf("%s has no argument '%s'%s", node->descriptor.name, label->text, suggestion),
                        error);
}

static bool check_position(const TdNode *node, const TdSyntax *call, size_t place, GError **error) {
  TdSpan span = call->children[place]->span;
  if (place >= port_count(node))
    return fail_arguments(node, span, g_strdup_printf("this is one argument too many for %s", call->text), error);
  if (!(node->ports[place].flags & TD_PORT_NAMED) && !(place && call->children[place - 1]->label))
    return true;
  return fail_arguments(
      node, span, g_strdup_printf("this argument needs its name, as in %s = ...", node->ports[place].name), error);
}

static bool match_ports(const TdNode *node, const TdSyntax *call, const TdSyntax **arguments, GError **error) {
  for (size_t place = 0; place < call->count; place++) {
    const TdSyntax *argument = call->children[place];
    size_t port = place;
    if (!(argument->label ? find_named_port(node, argument->label, &port, error)
                          : check_position(node, call, place, error)))
      return false;
    if (arguments[port])
      return td_fail_at(error, argument->label ? argument->label->span : argument->span,
                        "the argument '%s' is given twice", node->ports[port].name);
    arguments[port] = argument;
  }
  for (size_t port = 0; port < port_count(node); port++)
    if (!arguments[port] && !(node->ports[port].flags & TD_PORT_OPTIONAL))
      return fail_arguments(node, call->span,
                            g_strdup_printf("%s needs the argument '%s'", call->text, node->ports[port].name), error);
  return true;
}

static bool same_binding(const TdBinding *kept, const TdBinding *binding, const TdFactor *factor) {
  for (size_t port = 0; port < TD_MOST_PORTS; port++) {
    if (!td_shape_equal(&kept->shapes[port], &binding->shapes[port]))
      return false;
    for (size_t element = 0; binding->given[port] && element < td_shape_count(&binding->shapes[port]); element++)
      if (kept->zeros[port][element] != (factor->arguments[port][element] == TD_ZERO))
        return false;
  }
  return true;
}

static void find_zeros(TdTerms *pool, const TdFactor *factor, TdBinding *binding) {
  for (size_t port = 0; port < TD_MOST_PORTS; port++) {
    size_t count = td_shape_count(&binding->shapes[port]);
    bool *zeros = binding->given[port] ? td_terms_new_array(pool, bool, count) : NULL;
    for (size_t element = 0; zeros && element < count; element++)
      zeros[element] = factor->arguments[port][element] == TD_ZERO;
    binding->zeros[port] = zeros;
  }
}

const TdBinding *td_build_keep_binding(TdBuilder *builder, const TdBinding *binding, const TdFactor *factor) {
  void *key = GUINT_TO_POINTER(factor->span.offset);
  TdBinding *kept = g_hash_table_lookup(builder->bindings, key);
  if (kept && td_shape_equal(&kept->output, &binding->output) && same_binding(kept, binding, factor))
    return kept;
  kept = td_terms_new_array(builder->terms, TdBinding, 1);
  *kept = *binding;
  find_zeros(builder->terms, factor, kept);
  g_hash_table_insert(builder->bindings, key, kept);
  return kept;
}

static bool check_binding(TdBuilder *builder, const TdFactor *factor, const TdSyntax *call, TdBinding *binding,
                          GError **error) {
  const TdNode *node = factor->node;
  if (node->bind) {
    find_zeros(builder->terms, factor, binding);
    TdFault fault = {0};
    if (!node->bind(binding, &fault))
      return td_fail_at(error, call->span, "%s", fault.message);
    return !node->linear || td_shape_count(&binding->output) <= TD_MOST_OUTPUTS ||
           td_fail_at(error, call->span,
                      "this node would have %zu outputs, and the limit is %d\nWrite it as a loop over smaller ones.",
                      td_shape_count(&binding->output), TD_MOST_OUTPUTS);
  }
  for (size_t port = 0; port < TD_MOST_PORTS; port++)
    if (binding->shapes[port].rank)
      return td_fail_at(error, factor->argument_spans[port], "%s's %s must be a scalar, but this is %s", call->text,
                        node->ports[port].name, td_shape_words(&binding->shapes[port]).text);
  return true;
}

bool td_build_call(TdBuilder *builder, const TdSyntax *call, TdPending *pending, TdBinding *binding, GError **error) {
  TdFactor *factor = &pending->factor;
  const TdSyntax *arguments[TD_MOST_PORTS] = {0};
  TdTensor values[TD_MOST_PORTS];
  factor->node = g_hash_table_lookup(builder->nodes, call->text);
  if (!match_ports(factor->node, call, arguments, error))
    return false;
  for (size_t port = 0; port < TD_MOST_PORTS; port++) {
    if (!arguments[port])
      continue;
    if (!td_lower(builder->scope, arguments[port], &values[port], error))
      return false;
    binding->given[port] = true;
    binding->shapes[port] = values[port].shape;
    factor->argument_spans[port] = arguments[port]->span;
    pending->root_count += td_shape_count(&values[port].shape);
  }
  if (!td_scope_spend(builder->scope, 0, pending->root_count, call->span, error))
    return false;
  TdTerm *next = pending->roots = td_terms_new_array(builder->terms, TdTerm, pending->root_count);
  for (size_t port = 0; port < TD_MOST_PORTS; port++) {
    factor->arguments[port] = arguments[port] ? next : NULL;
    for (size_t element = 0; arguments[port] && element < td_shape_count(&values[port].shape); element++)
      *next++ = td_tensor_term(builder->terms, &values[port], element);
  }
  return check_binding(builder, factor, call, binding, error);
}
