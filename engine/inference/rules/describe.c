#include "inference/rules/describe.h"

static void describe_rule(const TdNode *node, const TdRule *rule, GString *text) {
  bool residual = g_strcmp0(rule->output, TD_RESIDUAL) == 0;
  bool plain = !residual;
  if (residual)
    g_string_append_printf(text, "%s: known or Gaussian; ", node->ports[0].name);
  for (size_t port = 0; port < TD_MOST_PORTS; port++)
    if (rule->ports[port]) {
      g_string_append_printf(text, "%s: %s; ", node->ports[port].name, rule->ports[port]);
      plain = false;
    }
  g_string_append(text, plain ? "arguments known, categorical, or functions of one Gaussian form" : "the rest known");
  if (rule->output && !residual)
    g_string_append_printf(text, "; output: %s", rule->output);
}

char *td_node_describe_rules(const TdNode *node, const char *separator) {
  GString *text = g_string_new("");
  if (node->linear && node->linear->flat)
    g_string_append_printf(text, "%sa flat start for a Gaussian variable", separator);
  else if (node->linear)
    g_string_append_printf(text,
                           "%s%s: known or Gaussian; the rest known%s"
                           "an observed output; arguments categorical, or functions of one Gaussian form",
                           separator, node->ports[0].name ? node->ports[0].name : "input", separator);
  for (const TdRule *rule = node->rules; rule && rule->log_density; rule++)
    describe_rule(node, rule, g_string_append(text, separator));
  return g_string_free(text, false);
}

const TdFamily *td_node_family(TdHost *host, const TdNode *node, const char *name, GError **error) {
  g_autoptr(GError) cause = NULL;
  const TdFamily *family = (const TdFamily *)td_host_find(host, TD_KIND_FAMILY, name, &cause);
  if (family && family->size && family->statistics && family->normalize && family->moments)
    return family;
  td_fail(error, TD_ERROR_FAILED, "the node %s (%s) has a rule for the family '%s', but %s", node->descriptor.name,
          td_descriptor_origin(&node->descriptor), name,
          family ? "that lacks one of size, statistics, normalize and moments" : cause->message);
  return NULL;
}
