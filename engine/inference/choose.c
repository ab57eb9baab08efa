/* Chooses the method for a graph. */
#include "inference/linear/system.h"

TdMethod *td_method_new(TdGraph *graph, TdRows *rows, GError **error) {
  g_autoptr(TdLinearSystem) system = td_linear_new(graph, rows);
  for (guint index = 0; index < graph->factors->len; index++)
    if (!td_linear_add_factor(system, td_graph_factor(graph, index))) {
      td_fail_at(error, td_graph_factor(graph, index)->span, "there is no rule for this factor");
      return NULL;
    }
  for (guint index = 0; index < graph->shown->len; index++)
    if (!td_linear_add_shown(system, index)) {
      const TdVariable *variable = td_graph_variable(graph, g_array_index(graph->shown, TdShown, index).variable);
      td_fail_at(error, variable->span, "there is no rule for the posterior of '%s'", variable->name);
      return NULL;
    }
  return td_linear_solver_new(g_steal_pointer(&system), error);
}
