#include "nodes/builtin.h"

static const TdDescriptor *const descriptors[] = {
    &td_flat_node.descriptor,        &td_normal_node.descriptor,      &td_mvnormal_node.descriptor,
    &td_matern12_node.descriptor,    &td_matern32_node.descriptor,    &td_matern52_node.descriptor,
    &td_oscillator_node.descriptor,  &td_gamma_node.descriptor,       &td_wishart_node.descriptor,
    &td_beta_node.descriptor,        &td_dirichlet_node.descriptor,   &td_bernoulli_node.descriptor,
    &td_categorical_node.descriptor, &td_probit_node.descriptor,      &td_poisson_node.descriptor,
    &td_student_t_node.descriptor,   &td_gamma_family.descriptor,     &td_wishart_family.descriptor,
    &td_beta_family.descriptor,      &td_dirichlet_family.descriptor, NULL,
};

const TdPlugin td_builtin_plugin = {TD_ABI_VERSION, descriptors};
