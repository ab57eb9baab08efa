/* Computing results, and writing them as JSON and as notes. */
#include <tidings/results.h>

#include "exchange/overrides.h"

#define MOST_NOTED_VALUES 24

/* Smoothing passes leave the evidence behind, so it comes last. */
bool td_results_compute(TdResults *results, TdInference *inference, const char *const *names, bool gradient,
                        GError **error) {
  size_t count = g_strv_length((char **)names);
  *results =
      (TdResults){.inference = inference, .count = count, .names = names, .posteriors = g_new(TdPosterior, count)};
  if (gradient && !td_inference_gradient(inference, &results->gradient, error))
    return false;
  for (size_t index = 0; index < count; index++)
    if (!td_inference_posterior(inference, names[index], &results->posteriors[index], error))
      return false;
  if (!td_inference_evidence(inference, &results->log_evidence, error))
    return false;
  static const double nothing = 0;
  if (gradient && !results->gradient)
    results->gradient = &nothing; /* A model without parameters has an empty gradient. */
  results->status = td_inference_status(inference);
  return true;
}

void td_results_clear(TdResults *results) {
  g_clear_pointer(&results->posteriors, g_free);
}

/* Writes an array that has one axis more than `shape`, which may already have the most. */
static void write_extended(TdWriter *writer, const TdShape *shape, size_t last, const double *values) {
  if (shape->rank == 0) {
    td_json_array(writer, &(TdShape){1, {last}}, values);
    return;
  }
  TdShape inner = {shape->rank - 1, {0}};
  memcpy(inner.sizes, shape->sizes + 1, inner.rank * sizeof *inner.sizes);
  td_json_open(writer, '[');
  for (size_t index = 0; index < shape->sizes[0]; index++)
    write_extended(writer, &inner, last, values + index * td_shape_count(&inner) * last);
  td_json_close(writer, ']');
}

void td_posterior_write_json(const TdPosterior *posterior, TdWriter *writer) {
  const TdShape *shape = &posterior->shape;
  td_json_open(writer, '{');
  td_json_key(writer, "mean");
  td_json_array(writer, shape, posterior->mean);
  td_json_key(writer, "sd");
  td_json_array(writer, shape, posterior->sd);
  if (posterior->covariance) {
    td_json_key(writer, "covariance");
    if (shape->rank == 0)
      td_json_number(writer, *posterior->covariance);
    else
      write_extended(writer, shape, shape->sizes[shape->rank - 1], posterior->covariance);
  }
  if (posterior->categories) {
    td_json_key(writer, "probabilities");
    write_extended(writer, shape, posterior->categories, posterior->probabilities);
  }
  td_json_close(writer, '}');
}

void td_results_write_json(const TdResults *results, const TdOverrides *overrides, TdWriter *writer) {
  const TdStatus *status = &results->status;
  td_json_open(writer, '{');
  td_json_key(writer, "method");
  td_json_text(writer, status->method);
  td_json_key(writer, "log_evidence");
  td_json_number(writer, results->log_evidence);
  if (results->fit || status->iterations) {
    td_json_key(writer, "iterations");
    td_json_number(writer, (double)(results->fit ? results->fit->iterations : status->iterations));
    td_json_key(writer, "converged");
    td_json_bool(writer, (!results->fit || results->fit->converged) && (!status->iterations || status->converged));
  }
  td_overrides_write_members(overrides, results->inference, writer);
  if (results->gradient) {
    td_json_key(writer, "gradient");
    td_parameters_write_json(results->inference, results->gradient, writer);
  }
  td_json_key(writer, "posterior");
  td_json_open(writer, '{');
  for (size_t index = 0; index < results->count; index++) {
    td_json_key(writer, results->names[index]);
    td_posterior_write_json(&results->posteriors[index], writer);
  }
  td_json_close(writer, '}');
  td_json_close(writer, '}');
  td_write_line_end(writer);
}

static double rounded(double value, const char *format) {
  char text[G_ASCII_DTOSTR_BUF_SIZE];
  return g_ascii_strtod(g_ascii_formatd(text, sizeof text, format, value), NULL);
}

static void note_parameters(const TdInference *inference, const char *prefix, const double *values, TdWriter *writer) {
  for (size_t index = 0; index < td_inference_parameter_count(inference); index++) {
    const TdParameter *parameter = td_inference_parameter(inference, index);
    size_t count = td_shape_count(&parameter->shape);
    td_write_text(writer, prefix);
    td_write_text(writer, parameter->name);
    td_write_text(writer, count > MOST_NOTED_VALUES ? ": see --format json" : " = ");
    if (count <= MOST_NOTED_VALUES) {
      double shown[MOST_NOTED_VALUES];
      for (size_t element = 0; element < count; element++)
        shown[element] = rounded(values[parameter->offset + element], "%.4g");
      td_json_array(writer, &parameter->shape, shown);
    }
    td_write_line_end(writer);
  }
}

void td_results_write_notes(const TdResults *results, TdWriter *writer) {
  td_write_text(writer, "log evidence ");
  td_write_number(writer, rounded(results->log_evidence, "%.10g"));
  g_autofree char *fit =
      results->fit ? g_strdup_printf(", after a fit of %zu iterations", results->fit->iterations) : NULL;
  g_autofree char *rest = g_strconcat(" (", results->status.method, ")", fit, NULL);
  td_write_text(writer, rest);
  td_write_line_end(writer);
  if (results->fit)
    note_parameters(results->inference, "  ", td_inference_values(results->inference, NULL), writer);
  if (results->gradient)
    note_parameters(results->inference, "  gradient in ", results->gradient, writer);
}
