/* Results as CSV of variable,mean,sd. */
#include <tidings/results.h>

#include <math.h>

/* Appends a name such as x[3,1]. */
static void append_element(GString *label, const char *name, const TdShape *shape, size_t element) {
  size_t indices[TD_MOST_RANK];
  for (size_t axis = shape->rank; axis-- > 0; element /= shape->sizes[axis])
    indices[axis] = element % shape->sizes[axis] + 1;
  g_string_append(label, name);
  for (size_t axis = 0; axis < shape->rank; axis++) {
    char text[TD_TEXT_SIZE];
    g_string_append_c(label, axis ? ',' : '[');
    g_string_append_len(label, text, (gssize)td_number_format((double)indices[axis], text));
  }
  if (shape->rank)
    g_string_append_c(label, ']');
}

static void write_line(TdWriter *writer, GString *label, double mean, double sd) {
  td_csv_text(writer, label->str);
  td_csv_number(writer, mean);
  td_csv_number(writer, sd);
  td_write_line_end(writer);
  g_string_truncate(label, 0);
}

/* The line z[3]=2 is the indicator of that category, whose mean is its probability. */
static void write_element(const char *name, const TdPosterior *posterior, size_t element, GString *label,
                          TdWriter *writer) {
  append_element(label, name, &posterior->shape, element);
  write_line(writer, label, posterior->mean[element], posterior->sd[element]);
  for (size_t category = 0; category < posterior->categories; category++) {
    double probability = posterior->probabilities[element * posterior->categories + category];
    append_element(label, name, &posterior->shape, element);
    g_string_append_printf(label, "=%zu", category + 1);
    write_line(writer, label, probability, sqrt(fmax(0, probability * (1 - probability))));
  }
}

/* Those of an element with the later ones on its last axis. */
static void write_covariances(const char *name, const TdPosterior *posterior, size_t element, GString *label,
                              TdWriter *writer) {
  const TdShape *shape = &posterior->shape;
  size_t last = shape->rank ? shape->sizes[shape->rank - 1] : 1;
  for (size_t other = element % last + 1; other < last; other++) {
    g_string_append(label, "cov(");
    append_element(label, name, shape, element);
    g_string_append_c(label, ',');
    append_element(label, name, shape, element - element % last + other);
    g_string_append_c(label, ')');
    write_line(writer, label, posterior->covariance[element * last + other], NAN);
  }
}

void td_results_write_summary(const TdResults *results, TdWriter *writer) {
  g_autoptr(GString) label = g_string_new(NULL);
  td_write_text(writer, "variable,mean,sd");
  td_write_line_end(writer);
  for (size_t index = 0; index < results->count; index++) {
    const TdPosterior *posterior = &results->posteriors[index];
    size_t count = td_shape_count(&posterior->shape);
    for (size_t element = 0; element < count; element++)
      if (!isnan(posterior->mean[element]))
        write_element(results->names[index], posterior, element, label, writer);
    for (size_t element = 0; posterior->covariance && element < count; element++)
      if (!isnan(posterior->mean[element]))
        write_covariances(results->names[index], posterior, element, label, writer);
  }
}
