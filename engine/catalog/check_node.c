/* Finds the ways in which a node can be used, and checks each. */
#include "catalog/sample.h"

/* Each port is tried with each of these shapes, and left out. */
static const TdShape shapes[] = {{0, {0}}, {1, {2}}, {1, {3}}, {2, {2, 2}}, {1, {4}}};
enum { CHOICES = G_N_ELEMENTS(shapes) + 1, MOST_BINDINGS = 24, MOST_OUTPUTS = 6 };

static bool make_binding(const TdNode *node, size_t ports, size_t code, TdBinding *binding) {
  static const bool no_zeros[TD_MOST_SAMPLED];
  *binding = (TdBinding){0};
  for (size_t port = 0; port < ports; port++, code /= CHOICES) {
    binding->given[port] = code % CHOICES > 0;
    if (!binding->given[port] && !(node->ports[port].flags & TD_PORT_OPTIONAL))
      return false;
    binding->shapes[port] = shapes[binding->given[port] ? code % CHOICES - 1 : 0];
    binding->zeros[port] = no_zeros;
    if (!node->bind && binding->shapes[port].rank > 0)
      return false;
  }
  TdFault fault;
  return (!node->bind || node->bind(binding, &fault)) && td_shape_count(&binding->output) <= MOST_OUTPUTS;
}

static bool check_binding(TdCheck *check, const TdNode *node, const TdBinding *binding, bool *tried) {
  if (node->linear && !td_check_linear(check, binding, tried))
    return false;
  for (const TdRule *rule = node->rules; rule && rule->log_density; rule++) {
    bool applies = true;
    for (size_t port = 0; port < TD_MOST_PORTS; port++)
      applies &= !rule->ports[port] || binding->given[port];
    if (applies && !td_check_rule(check, binding, rule, tried))
      return false;
  }
  return true;
}

bool td_check_node(TdCheck *check, const TdNode *node) {
  if (node->linear && node->linear->flat)
    return true;
  if (node->linear ? !node->linear->evaluate : !node->rules || !node->rules->log_density)
    return td_check_fail(check, "it has neither linear rules that evaluate nor a log density");
  if (node->support == TD_SUPPORT_CATEGORY && !node->categories)
    return td_check_fail(check, "its output is a category, but it has no `categories`");
  size_t ports = 0;
  size_t codes = 1;
  for (; ports < TD_MOST_PORTS && node->ports[ports].name; ports++)
    codes *= CHOICES;
  bool tried = false;
  for (size_t code = 0, bound = 0; code < codes && bound < MOST_BINDINGS; code++) {
    TdBinding binding;
    if (!make_binding(node, ports, code, &binding))
      continue;
    bound++;
    if (!check_binding(check, node, &binding, &tried))
      return false;
  }
  return tried || td_check_fail(check, "it took none of the positive scalars, vectors and matrices that were tried");
}
