/* The built-in nodes. They use the plugin ABI and nothing else of the engine. */
#pragma once

#include <tidings/plugin.h>

extern const TdNode td_flat_node;
extern const TdNode td_normal_node;
extern const TdNode td_mvnormal_node;
extern const TdNode td_matern12_node;
extern const TdNode td_matern32_node;
extern const TdNode td_matern52_node;
extern const TdNode td_oscillator_node;
extern const TdNode td_gamma_node;
extern const TdNode td_wishart_node;
extern const TdNode td_beta_node;
extern const TdNode td_dirichlet_node;
extern const TdNode td_bernoulli_node;
extern const TdNode td_categorical_node;
extern const TdNode td_probit_node;
extern const TdNode td_poisson_node;
extern const TdNode td_student_t_node;

extern const TdFamily td_gamma_family;
extern const TdFamily td_wishart_family;
extern const TdFamily td_beta_family;
extern const TdFamily td_dirichlet_family;
