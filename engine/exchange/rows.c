/* Results beside the data's rows. */
#include <tidings/results.h>

#include "exchange/layout.h"
#include "io/columns.h"

#include <math.h>

static size_t last_size(const TdShape *shape) {
  return shape->rank ? MAX(shape->sizes[shape->rank - 1], 1) : 1;
}

TdPosterior td_posterior_row(const TdPosterior *posterior, size_t position) {
  TdPosterior row = *posterior;
  row.shape.rank--;
  for (size_t axis = 0; axis < row.shape.rank; axis++)
    row.shape.sizes[axis] = posterior->shape.sizes[axis + 1];
  size_t first = position * td_shape_count(&row.shape);
  row.mean += first;
  row.sd += first;
  /* Along the rows themselves, a covariance is no part of one row. */
  row.covariance = row.covariance && row.shape.rank ? row.covariance + first * last_size(&row.shape) : NULL;
  if (row.categories)
    row.probabilities += first * row.categories;
  return row;
}

static void write_cells(const TdPosterior *row, bool defined, TdWriter *writer) {
  size_t count = td_shape_count(&row->shape);
  for (size_t element = 0; element < count; element++) {
    td_csv_number(writer, defined ? row->mean[element] : NAN);
    td_csv_number(writer, defined ? row->sd[element] : NAN);
    for (size_t category = 0; category < row->categories; category++)
      td_csv_number(writer, defined ? row->probabilities[element * row->categories + category] : NAN);
  }
  for (size_t element = 0, last = last_size(&row->shape); row->covariance && element < count; element++)
    for (size_t other = element % last + 1; other < last; other++)
      td_csv_number(writer, defined ? row->covariance[element * last + other] : NAN);
}

void td_posterior_write_cells(const TdPosterior *row, TdWriter *writer) {
  write_cells(row, true, writer);
}

/* f, f2 or f2_1. */
static char *name_element(const char *name, const TdShape *shape, size_t element) {
  GString *text = g_string_new(name);
  size_t stride = td_shape_count(shape);
  for (size_t axis = 0; axis < shape->rank; axis++) {
    stride /= shape->sizes[axis];
    g_string_append_printf(text, "%s%zu", axis ? "_" : "", element / stride % shape->sizes[axis] + 1);
  }
  return g_string_free(text, false);
}

/* Returns a stem that no column has, which `taken` then owns. */
static const char *claim_stem(GHashTable *taken, const TdColumns *columns, const char *wanted) {
  for (size_t copy = 1;; copy++) {
    g_autofree char *stem = copy == 1 ? g_strdup(wanted) : g_strdup_printf("%s_%zu", wanted, copy);
    g_autofree char *mean = g_strconcat(stem, "_mean", NULL);
    g_autofree char *sd = g_strconcat(stem, "_sd", NULL);
    if (!g_hash_table_contains(taken, stem) && !td_columns_has(columns, mean) && !td_columns_has(columns, sd)) {
      g_hash_table_add(taken, stem);
      return g_steal_pointer(&stem);
    }
  }
}

G_GNUC_PRINTF(2, 3) static void write_name(TdWriter *writer, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *name = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  td_csv_text(writer, name);
}

static void write_names(const TdLayout *layout, const char *name, const TdPosterior *row, GHashTable *taken,
                        TdWriter *writer) {
  const TdFeed *feed = td_layout_feed(layout, name);
  size_t count = td_shape_count(&row->shape);
  g_autofree const char **stems = g_new(const char *, count);
  for (size_t element = 0; element < count; element++) {
    g_autofree char *wanted = feed ? g_strdup(td_layout_name(layout, feed - layout->feeds, element))
                                   : name_element(name, &row->shape, element);
    stems[element] = claim_stem(taken, layout->columns, wanted);
    write_name(writer, "%s_mean", stems[element]);
    write_name(writer, "%s_sd", stems[element]);
    for (size_t category = 0; category < row->categories; category++)
      write_name(writer, "%s_p%zu", stems[element], category + 1);
  }
  for (size_t element = 0, last = last_size(&row->shape); row->covariance && element < count; element++)
    for (size_t other = element % last + 1; other < last; other++)
      write_name(writer, "%s_%s_cov", stems[element], stems[element - element % last + other]);
}

void td_posterior_write_names(const TdLayout *layout, size_t count, const char *const *names, const TdPosterior *rows,
                              TdWriter *writer) {
  g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  for (size_t index = 0; index < count; index++)
    write_names(layout, names[index], &rows[index], taken, writer);
}

/* Each given row's place in sorted order, or NULL if no row has moved. */
static size_t *find_positions(const TdInference *inference) {
  size_t rows = td_inference_rows(inference);
  size_t position = 0;
  while (position < rows && td_inference_given_row(inference, position) == position)
    position++;
  size_t *positions = position < rows ? g_new(size_t, rows) : NULL;
  for (position = 0; positions && position < rows; position++)
    positions[td_inference_given_row(inference, position)] = position;
  return positions;
}

void td_results_write_rows(const TdResults *results, TdDataset *dataset, TdWriter *writer) {
  g_autofree const char **names = g_new(const char *, results->count);
  g_autofree TdPosterior *wholes = g_new(TdPosterior, results->count);
  g_autofree TdPosterior *first_rows = g_new(TdPosterior, results->count);
  size_t count = 0;
  for (size_t index = 0; index < results->count; index++)
    if (results->posteriors[index].by_row) {
      names[count] = results->names[index];
      wholes[count] = results->posteriors[index];
      first_rows[count++] = td_posterior_row(&results->posteriors[index], 0);
    }
  td_dataset_write_header(dataset, writer);
  td_posterior_write_names(td_dataset_layout(dataset), count, names, first_rows, writer);
  td_write_line_end(writer);
  g_autofree size_t *positions = find_positions(results->inference);
  for (size_t row = 0; row < td_dataset_rows(dataset) && !td_writer_failure(writer); row++) {
    size_t position = positions ? positions[row] : row;
    td_dataset_write_row(dataset, row, writer);
    for (size_t index = 0; index < count; index++) {
      bool defined = position < wholes[index].shape.sizes[0];
      TdPosterior part = td_posterior_row(&wholes[index], defined ? position : 0);
      write_cells(&part, defined, writer);
    }
    td_write_line_end(writer);
  }
}
