#include "nodes/builtin.h"

static const TdDescriptor *const descriptors[] = {
    &td_flat_node.descriptor,       &td_normal_node.descriptor,
    &td_mvnormal_node.descriptor,   &td_matern12_node.descriptor,
    &td_matern32_node.descriptor,   &td_matern52_node.descriptor,
    &td_oscillator_node.descriptor, NULL,
};

const TdPlugin td_builtin_plugin = {TD_ABI_VERSION, descriptors};
