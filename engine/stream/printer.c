#include "stream/printer.h"

#include "exchange/layout.h"
#include "io/columns.h"
#include "io/writer.h"

#include <tidings/results.h>

#include <math.h>

static void write_marginals(TdWriter *writer, const char *key, const TdMarginals *marginals) {
  td_json_key(writer, key);
  td_json_open(writer, '{');
  for (size_t index = 0; index < marginals->count; index++) {
    td_json_key(writer, marginals->names[index]);
    td_posterior_write_json(&marginals->posteriors[index], writer);
  }
  td_json_close(writer, '}');
}

/* The sorted variable goes by its own name, unless a line has another use for that. */
static void write_time(const TdPrinter *printer, const double *cells) {
  static const char *const taken[] = {"row",       "error",  "log_evidence", "predicted",
                                      "posterior", "method", "dropped",      NULL};
  const TdLayout *layout = printer->layout;
  for (size_t variable = 0; variable < layout->count; cells += td_layout_width(layout, variable++)) {
    const TdDataDeclaration *data = layout->feeds[variable].declaration;
    if (!data->sorted)
      continue;
    td_json_key(printer->writer, g_strv_contains(taken, data->name) ? "t" : data->name);
    td_json_number(printer->writer, *cells);
    if (td_columns_is_date(layout->columns, td_layout_column(layout, variable, 0))) {
      char text[TD_TEXT_SIZE];
      td_date_format(*cells, td_date_detail(*cells), text);
      td_json_key(printer->writer, g_str_equal(data->name, "date") ? "date_text" : "date");
      td_json_text(printer->writer, text);
    }
  }
}

static void write_answers(const TdPrinter *printer, const TdReport *report) {
  TdWriter *writer = printer->writer;
  write_time(printer, report->cells);
  td_json_key(writer, "log_evidence");
  td_json_number(writer, report->log_evidence);
  if (!g_str_equal(report->status.method, "exact")) {
    td_json_key(writer, "method");
    td_json_text(writer, report->status.method);
    td_json_key(writer, "converged");
    td_json_bool(writer, report->status.converged);
  }
  if (report->predicted.count)
    write_marginals(writer, "predicted", &report->predicted);
  write_marginals(writer, "posterior", &report->posterior);
  if (report->dropped) {
    td_json_key(writer, "dropped");
    td_json_text(writer, report->dropped);
  }
}

void td_printer_write_json(const TdPrinter *printer, const TdReport *report) {
  TdWriter *writer = printer->writer;
  td_json_open(writer, '{');
  td_json_key(writer, "row");
  td_json_number(writer, (double)report->row);
  if (report->error) {
    td_json_key(writer, "error");
    td_json_text(writer, report->error);
  } else {
    write_answers(printer, report);
  }
  td_json_close(writer, '}');
  td_write_line_end(writer);
}

static void write_header(const TdPrinter *printer, const TdReport *report) {
  const TdLayout *layout = printer->layout;
  td_columns_write_header(layout->columns, printer->writer);
  td_posterior_write_names(layout, report->posterior.count, report->posterior.names, report->posterior.posteriors,
                           printer->writer);
  for (size_t index = 0; index < report->predicted.count; index++) {
    size_t variable = td_layout_feed(layout, report->predicted.names[index]) - layout->feeds;
    for (size_t cell = 0; cell < 2 * td_layout_width(layout, variable); cell++) {
      g_autofree char *name =
          g_strconcat(td_layout_name(layout, variable, cell / 2), cell % 2 ? "_predicted_sd" : "_predicted", NULL);
      td_csv_text(printer->writer, name);
    }
  }
  td_csv_text(printer->writer, "log_evidence");
  td_write_line_end(printer->writer);
}

/* For a row whose own text is not at hand. */
static void write_cells(const TdPrinter *printer, const double *cells) {
  const TdLayout *layout = printer->layout;
  g_autofree const double **by_column = g_new0(const double *, layout->columns->width);
  for (size_t variable = 0; variable < layout->count; variable++)
    for (size_t element = 0; element < td_layout_width(layout, variable); element++)
      by_column[td_layout_column(layout, variable, element)] = cells++;
  for (size_t column = 0; column < layout->columns->width; column++) {
    double value = by_column[column] ? *by_column[column] : NAN;
    if (isnan(value) || !td_columns_is_date(layout->columns, column)) {
      td_csv_number(printer->writer, value);
      continue;
    }
    char text[TD_TEXT_SIZE];
    td_date_format(value, td_date_detail(value), text);
    td_csv_text(printer->writer, text);
  }
}

void td_printer_write_csv(TdPrinter *printer, const TdReport *report) {
  TdWriter *writer = printer->writer;
  if (report->error)
    return;
  if (!printer->wrote_header)
    write_header(printer, report);
  printer->wrote_header = true;
  if (report->note) {
    td_write_text(writer, report->note);
    writer->after_item = true;
  } else {
    write_cells(printer, report->cells);
  }
  for (size_t index = 0; index < report->posterior.count; index++)
    td_posterior_write_cells(&report->posterior.posteriors[index], writer);
  for (size_t index = 0; index < report->predicted.count; index++) {
    const TdPosterior *predicted = &report->predicted.posteriors[index];
    for (size_t element = 0; element < td_shape_count(&predicted->shape); element++) {
      td_csv_number(writer, predicted->mean[element]);
      td_csv_number(writer, predicted->sd[element]);
    }
  }
  td_csv_number(writer, report->log_evidence);
  td_write_line_end(writer);
}
