/* Chooses between the two exact solvers. */
#include "inference/chain/chain.h"
#include "inference/tree/tree.h"

TdMethod *td_linear_solver_new(TdLinearSystem *system, GError **error) {
  for (guint index = system->pieces->len; index-- > 0;) {
    const TdPiece *piece = &g_array_index(system->pieces, TdPiece, index);
    if (piece->role == TD_CONDITIONAL && piece->number_count == 0)
      system->flat = piece;
  }
  bool live = system->graph->live;
  TdChainPlan *plan = td_chain_plan_new(system, live ? error : NULL);
  if (plan)
    return td_chain_new(system, plan, error);
  if (!live)
    return td_tree_new(system, error);
  td_linear_free(system);
  return NULL;
}
