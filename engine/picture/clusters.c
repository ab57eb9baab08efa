/* The plan of an inference: its clusters, and the order of their messages. */
#include "picture/dot.h"

#include <stdlib.h>

#define MOST_CLUSTERS 60
#define MOST_VARIABLES 24
#define LINE_BYTES 36

static int compare_names(const void *left, const void *right) {
  return strverscmp(*(char *const *)left, *(char *const *)right);
}

static char *label_of(const TdCluster *cluster) {
  GString *label = g_string_new(cluster->title);
  size_t count = g_strv_length(cluster->variables);
  qsort(cluster->variables, count, sizeof(char *), compare_names);
  g_string_append(label, *cluster->title ? ":" : "");
  size_t line = LINE_BYTES;
  for (size_t index = 0; index < MIN(count, MOST_VARIABLES); index++) {
    size_t length = strlen(cluster->variables[index]) + 2;
    line = line + length > LINE_BYTES ? length : line + length;
    g_string_append(label, label->len == 0 ? "" : line == length ? "\n" : "  ");
    g_string_append(label, cluster->variables[index]);
  }
  if (count > MOST_VARIABLES)
    g_string_append_printf(label, "\nand %zu more", count - MOST_VARIABLES);
  return g_string_free(label, FALSE);
}

char *td_dot_clusters(TdInference *inference) {
  g_autoptr(GPtrArray) clusters = td_inference_clusters(inference, MOST_CLUSTERS + 1);
  size_t count = MIN(clusters->len, MOST_CLUSTERS);
  g_auto(TdDot) dot = td_dot_begin();
  for (size_t index = 0; index < count; index++) {
    g_autofree char *label = label_of(clusters->pdata[index]);
    td_dot_node(&dot, TD_DOT_CLUSTER, label);
  }
  size_t messages = 0;
  for (size_t index = 0; index < count; index++) {
    const TdCluster *cluster = clusters->pdata[index];
    g_autofree char *along = cluster->repeated ? g_strdup_printf("%zu: row to row", ++messages) : NULL;
    g_autofree char *onward = cluster->parent >= 0 ? g_strdup_printf(" %zu ", ++messages) : NULL;
    if (along)
      td_dot_edge(&dot, index + 1, index + 1, TD_EDGE_PLAIN, along);
    if (onward && (size_t)cluster->parent < count)
      td_dot_edge(&dot, index + 1, cluster->parent + 1, TD_EDGE_PLAIN, onward);
  }
  const char *order = messages ? "Messages go in the numbered order, and then back."
                      : count  ? "No messages are needed."
                               : "The plan has no Gaussian clusters. tidings check describes it.";
  g_autofree char *caption =
      clusters->len > count ? g_strdup_printf("The first %d clusters. %s", MOST_CLUSTERS, order) : g_strdup(order);
  return td_dot_end(&dot, caption);
}
