/* Signals: observed data without their noise. A model need not have a name for them. */
#pragma once

#include "graph/graph.h"

/* Adds and shows a function for each data variable that is observed through a node with a mean or a rate. */
void td_graph_add_signals(TdGraph *graph);
