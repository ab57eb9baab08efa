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
