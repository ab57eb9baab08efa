/* Chooses the method for a graph. */
#include "inference/mixed/mixed.h"

static bool add_everything(TdLinearSystem *system) {
  const TdGraph *graph = system->graph;
  for (guint index = 0; index < graph->factors->len; index++)
    if (!td_linear_add_factor(system, td_graph_factor(graph, index)))
      return false;
  for (guint index = 0; index < graph->shown->len; index++)
    if (!td_linear_add_shown(system, index))
      return false;
  return true;
}

TdMethod *td_method_new(TdGraph *graph, TdRows *rows, GError **error) {
  g_autoptr(TdLinearSystem) system = td_linear_new(graph, rows);
  return add_everything(system) ? td_linear_solver_new(g_steal_pointer(&system), error)
                                : td_mixed_new(graph, rows, error);
}
