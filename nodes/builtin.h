/* The built-in nodes. They use the plugin ABI and nothing else of the engine. */
#pragma once

#include <tidings/plugin.h>

extern const TdNode td_flat_node;
