/* A rising map of one output, under which it is modelled. It is the identity, with slope 1, at its anchor, and grows
 * like a logarithm from `width` away on either side:  g(y) = anchor + width · asinh((y - anchor) / width). */
#pragma once

#include "study/plan.h"

typedef struct {
  int level; /* 0 is no warp. Each level narrows the width; those below 0 anchor at the worst value. */
  double anchor;
  double width; /* 0 is no warp. */
} TdWarp;

static inline double td_warp_apply(const TdWarp *warp, double value) {
  return warp->width > 0 ? warp->anchor + warp->width * asinh((value - warp->anchor) / warp->width) : value;
}

/* log g'(y), which makes likelihoods under different warps comparable. */
static inline double td_warp_log_slope(const TdWarp *warp, double value) {
  return warp->width > 0 ? -log(hypot(1, (value - warp->anchor) / warp->width)) : 0;
}

/* A cell may be warped only where that leaves the goal as it is: if it is the objective, up to a linear map, or if
 * its one use is to be compared with a constant, which is then the anchor. */
typedef struct {
  int sign;         /* 1 if higher is better, -1 if lower is, and 0 if the cell may not be warped. */
  double threshold; /* NaN for the objective. */
} TdWarpRole;

/* One for each cell. */
TdWarpRole *td_warp_roles(const TdPlan *plan);

bool td_warp_has_level(const TdWarpRole *role, int level);
/* The warp of that level for values from `lowest` to `highest`. */
TdWarp td_warp_at_level(const TdWarpRole *role, int level, double lowest, double highest);
/* The same warp for a new range of values. Above level 0 it keeps about its width, whatever outliers come or go. */
TdWarp td_warp_follow(const TdWarpRole *role, const TdWarp *warp, double lowest, double highest);
