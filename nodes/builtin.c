#include "nodes/builtin.h"

static const TdDescriptor *const descriptors[] = {
    &td_flat_node.descriptor,
    NULL,
};

const TdPlugin td_builtin_plugin = {TD_ABI_VERSION, descriptors};
