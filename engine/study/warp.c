#include "study/warp.h"

#include "study/evaluator.h"

enum { LOWEST_LEVEL = -3, HIGHEST_LEVEL = 200 };
#define LEVEL_RATIO 4

TdWarpRole *td_warp_roles(const TdPlan *plan) {
  const TdSpace *space = &plan->space;
  TdWarpRole *roles = g_new0(TdWarpRole, space->cell_count);
  g_autoptr(TdEvaluator) evaluator = td_evaluator_new_criteria(plan, false);
  td_evaluator_run(evaluator, 1, NULL); /* With every variable 0, which gives each criterion's offset. */
  for (size_t index = 0; index < plan->criterion_count; index++) {
    const TdCriterion *criterion = &plan->criteria[index];
    if (!criterion->linear || criterion->by_inputs || criterion->cell_count != 1 ||
        plan->uses[criterion->cells[0]] != 1)
      continue;
    double weight = criterion->weights[0];
    double threshold = -td_evaluator_root(evaluator, index, 0) / weight;
    if (isfinite(threshold))
      roles[criterion->cells[0]] = (TdWarpRole){weight > 0 ? 1 : -1, index == 0 ? NAN : threshold};
  }
  return roles;
}

bool td_warp_has_level(const TdWarpRole *role, int level) {
  return level == 0 || (role->sign && level <= HIGHEST_LEVEL && level >= (isnan(role->threshold) ? LOWEST_LEVEL : 0));
}

TdWarp td_warp_at_level(const TdWarpRole *role, int level, double lowest, double highest) {
  if (level == 0 || !(highest > lowest))
    return (TdWarp){.level = level};
  double anchor = !isnan(role->threshold) ? role->threshold : (role->sign > 0) == (level > 0) ? highest : lowest;
  double reach = fmax(fabs(highest - anchor), fabs(lowest - anchor));
  return (TdWarp){level, anchor, reach * pow(LEVEL_RATIO, -abs(level))};
}

TdWarp td_warp_follow(const TdWarpRole *role, const TdWarp *warp, double lowest, double highest) {
  TdWarp same = td_warp_at_level(role, warp->level, lowest, highest);
  if (warp->level <= 0 || !(warp->width > 0 && same.width > 0))
    return same;
  double level = warp->level + round(log(same.width / warp->width) / log(LEVEL_RATIO));
  return td_warp_at_level(role, (int)CLAMP(level, 0, HIGHEST_LEVEL), lowest, highest);
}
