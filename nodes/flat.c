#include "nodes/builtin.h"

static const TdLinearRules rules = {.flat = true};

const TdNode td_flat_node = {
    .descriptor = {sizeof(TdNode), TD_KIND_NODE, "flat", "Density 1: an exact diffuse start."},
    .linear = &rules,
};
