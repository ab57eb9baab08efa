/* A node's rules in words, and the families that they name. */
#pragma once

#include "graph/graph.h"

/* Each rule, after `separator`, as a new string. */
char *td_node_describe_rules(const TdNode *node, const char *separator);

/* Finds a family that a node's rule names, and checks that it is complete. */
const TdFamily *td_node_family(TdHost *host, const TdNode *node, const char *name, GError **error);
