#include "inference/inference.h"

#include <math.h>

#define MOST_COVARIANCES 2e8

static bool check_shown(const TdGraph *graph, GError **error) {
  for (guint index = 0; index < graph->shown->len; index++) {
    const TdShown *shown = &g_array_index(graph->shown, TdShown, index);
    const TdVariable *variable = td_graph_variable(graph, shown->variable);
    const TdShape *shape = &variable->shape;
    double count = 1;
    for (size_t axis = graph->live && variable->by_row; axis < shape->rank; axis++)
      count *= (double)shape->sizes[axis];
    if (count > (double)TD_ENDLESS / 2)
      return td_fail_at(error, variable->span, "'%s' cannot be shown row by row, as the row is not its first index",
                        variable->name);
    if (shown->covariance && shape->rank > 0 && count * (double)shape->sizes[shape->rank - 1] > MOST_COVARIANCES)
      return td_fail_at(error, variable->span, "the covariance of '%s' along its last index would have over %g entries",
                        variable->name, MOST_COVARIANCES);
  }
  return true;
}

TdInference *td_inference_new(const TdSetup *setup, GError **error) {
  g_autoptr(TdInference) inference = g_new0(TdInference, 1);
  inference->single_row = -1;
  inference->graph = td_graph_new(setup, error);
  if (!inference->graph || !check_shown(inference->graph, error))
    return NULL;
  inference->rows = td_rows_new(inference->graph);
  inference->method = td_method_new(inference->graph, inference->rows, error);
  return inference->method ? g_steal_pointer(&inference) : NULL;
}

void td_inference_free(TdInference *inference) {
  if (!inference)
    return;
  if (inference->method) {
    td_answers_clear(&inference->whole, inference->graph->shown->len);
    td_answers_clear(&inference->single, inference->graph->shown->len);
  }
  td_method_free(inference->method);
  td_rows_free(inference->rows);
  td_graph_free(inference->graph);
  g_free(inference->gradient);
  g_free(inference);
}

void td_inference_forget(TdInference *inference, bool moved) {
  inference->whole_state = moved ? TD_WHOLE_EMPTY : MIN(inference->whole_state, TD_WHOLE_STALE);
  inference->single_row = -1;
  inference->single_statics = inference->gradient_fresh = false;
}

char *td_inference_explain(TdInference *inference) {
  GString *text = g_string_new("");
  inference->method->class->explain(inference->method, text);
  return g_string_free(text, false);
}

static void free_cluster(void *cluster) {
  g_free(((TdCluster *)cluster)->title);
  g_strfreev(((TdCluster *)cluster)->variables);
  g_free(cluster);
}

GPtrArray *td_inference_clusters(TdInference *inference, size_t most) {
  GPtrArray *clusters = g_ptr_array_new_with_free_func(free_cluster);
  if (inference->method->class->list_clusters)
    inference->method->class->list_clusters(inference->method, clusters, most);
  return clusters;
}

void td_cluster_add(GPtrArray *clusters, char *title, gssize parent, GStrv variables) {
  g_ptr_array_add(clusters, g_memdup2(&(TdCluster){title, variables, parent, false}, sizeof(TdCluster)));
}

TdStatus td_inference_status(const TdInference *inference) {
  return inference->method->status;
}

size_t td_inference_rows(const TdInference *inference) {
  return td_rows_count(inference->rows);
}

size_t td_inference_given_row(const TdInference *inference, size_t position) {
  const TdGraph *graph = inference->graph;
  return graph->given_rows && position < graph->rows ? graph->given_rows[position] : position;
}

bool td_inference_evidence(TdInference *inference, double *log_evidence, GError **error) {
  return inference->method->class->evidence(inference->method, log_evidence, error) &&
         (inference->graph->live || !isnan(*log_evidence) ||
          td_fail(error, TD_ERROR_FAILED,
                  "the evidence cannot be computed, as its numbers overflow; rescale the data"));
}

size_t td_inference_parameter_count(const TdInference *inference) {
  return inference->graph->parameters->len;
}

const TdParameter *td_inference_parameter(const TdInference *inference, size_t index) {
  return &g_array_index(inference->graph->parameters, TdParameter, index);
}

const double *td_inference_values(const TdInference *inference, size_t *count) {
  if (count)
    *count = inference->graph->values->len;
  return (const double *)inference->graph->values->data;
}

void td_inference_set_values(TdInference *inference, const double *values) {
  GArray *held = inference->graph->values;
  if (held->len > 0)
    memmove(held->data, values, held->len * sizeof(double));
  inference->method->class->invalidate(inference->method);
  td_inference_forget(inference, false);
}

bool td_inference_statistic(const TdInference *inference, size_t index, TdConstant *constant) {
  for (guint number = 0; number < inference->graph->variables->len; number++) {
    const TdVariable *variable = td_graph_variable(inference->graph, number);
    if (variable->kind == TD_VARIABLE_CONSTANT && variable->statistic && index-- == 0) {
      *constant = (TdConstant){variable->name, variable->shape, variable->array->values};
      return true;
    }
  }
  return false;
}

bool td_inference_gradient(TdInference *inference, const double **gradient, GError **error) {
  if (inference->folded > 0)
    return td_fail(error, TD_ERROR_USAGE, "the gradient needs every row, but %zu are folded", inference->folded);
  if (!inference->gradient_fresh) {
    g_free(inference->gradient);
    inference->gradient = g_new0(double, inference->graph->values->len + 1);
    inference->gradient_fresh = inference->method->class->gradient(inference->method, inference->gradient, error);
  }
  *gradient = inference->gradient;
  return inference->gradient_fresh;
}
