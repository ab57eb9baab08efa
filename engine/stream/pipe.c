#include "stream/pipe.h"

#include "exchange/layout.h"
#include "io/columns.h"
#include "stream/json_lines.h"
#include "stream/printer.h"
#include "stream/state_file.h"
#include "stream/stream.h"

#include <math.h>

#define MOST_UNSEEN_COLUMNS 100

struct TdPipe {
  TdPipeOptions options;
  TdSetup *setup;
  TdLayout *layout;
  TdTableOptions reading;
  TdReader *csv; /* One of these is NULL. */
  TdJsonLines *json;
  bool had_text;
  TdStateFile *state;
  TdPipeCounts counts;
  /* The rest is made when the columns are known. */
  TdStream *stream;
  double *row;
  TdWriter *note;     /* The row's own text, if the output repeats it. */
  TdWriter *withheld; /* Lines whose rows are not yet in the state. */
  TdPrinter printer;
  TdSubscription *printing;
};

static size_t current_line(const TdPipe *pipe) {
  return pipe->csv ? td_reader_line(pipe->csv) : td_json_lines_line(pipe->json);
}

TdPipe *td_pipe_new(TdModel *model, TdSetup *setup, const TdPipeOptions *options, GError **error) {
  g_autoptr(TdPipe) pipe = g_new(TdPipe, 1);
  *pipe = (TdPipe){.options = *options, .setup = setup};
  pipe->options.name = options->name ? options->name : "standard input";
  pipe->layout = td_stream_check_model(model, error) ? td_layout_new(model, options->binds, error) : NULL;
  if (!pipe->layout || (options->state && !(pipe->state = td_state_file_open(options->state, model, error))))
    return NULL;
  pipe->counts.resumed = pipe->state ? td_state_file_rows(pipe->state) : 0;
  pipe->reading = (TdTableOptions){options->missing, options->types, td_layout_expected(pipe->layout)};
  if (options->json_input)
    pipe->json = td_json_lines_new(pipe->options.name, pipe->layout, &pipe->reading);
  else
    pipe->csv = td_reader_new(pipe->options.name, &pipe->reading);
  return g_steal_pointer(&pipe);
}

void td_pipe_free(TdPipe *pipe) {
  if (!pipe)
    return;
  td_subscription_free(pipe->printing);
  td_state_file_free(pipe->state);
  td_stream_free(pipe->stream);
  td_writer_free(pipe->note);
  td_writer_free(pipe->withheld);
  td_layout_free(pipe->layout);
  td_reader_free(pipe->csv);
  td_json_lines_free(pipe->json);
  g_free(pipe->row);
  g_free(pipe);
}

static bool make_stream(TdPipe *pipe, GError **error) {
  g_autofree size_t *widths = g_new(size_t, pipe->layout->count);
  for (size_t variable = 0; variable < pipe->layout->count; variable++)
    widths[variable] = td_layout_width(pipe->layout, variable);
  pipe->stream = td_stream_new(pipe->layout->model, pipe->setup, widths, &pipe->options.stream, error);
  return pipe->stream != NULL;
}

/* The first line may leave out the last outputs. Then only the model knows how many there are. */
static bool make_json_stream(TdPipe *pipe, GError **error) {
  bool guessed = false;
  g_autoptr(GError) first = NULL;
  for (size_t extra = 0; extra <= (guessed ? MOST_UNSEEN_COLUMNS : 0); extra++)
    if (td_json_lines_resolve(pipe->json, extra, &guessed, extra ? NULL : &first) &&
        make_stream(pipe, extra ? NULL : &first))
      return true;
  g_propagate_error(error, g_steal_pointer(&first));
  return false;
}

static bool attach_state(TdPipe *pipe, GError **error) {
  g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
  for (size_t variable = 0; variable < pipe->layout->count; variable++)
    for (size_t element = 0; element < td_layout_width(pipe->layout, variable); element++)
      g_ptr_array_add(names, td_loose_name(td_layout_name(pipe->layout, variable, element)));
  g_ptr_array_add(names, NULL);
  return td_state_file_attach(pipe->state, pipe->stream, (const char *const *)names->pdata, error);
}

static void print_report(const TdValue *value, void *user) {
  TdPipe *pipe = user;
  if (pipe->options.csv_output)
    td_printer_write_csv(&pipe->printer, value->report);
  else
    td_printer_write_json(&pipe->printer, value->report);
}

static void start_printing(TdPipe *pipe) {
  pipe->withheld = pipe->state ? td_writer_new_memory() : NULL;
  pipe->printer = (TdPrinter){pipe->layout, pipe->withheld ? pipe->withheld : pipe->options.output, false};
  if (pipe->csv && pipe->options.csv_output) {
    pipe->note = td_writer_new_memory();
    td_reader_style(pipe->csv, pipe->note);
  }
  g_autoptr(TdObservable) reports = td_stream_reports(pipe->stream);
  pipe->printing = td_observable_subscribe(reports, &(TdObserver){.next = print_report}, pipe);
}

static bool open_stream(TdPipe *pipe, GError **error) {
  bool made = pipe->csv
                  ? td_layout_resolve(pipe->layout, td_reader_columns(pipe->csv), error) && make_stream(pipe, error)
                  : make_json_stream(pipe, error);
  if (!made || (pipe->state && !attach_state(pipe, error)))
    return false;
  pipe->row = g_new(double, pipe->stream->window.width);
  if (pipe->options.output)
    start_printing(pipe);
  if (pipe->options.opened)
    pipe->options.opened(pipe->stream, pipe->options.user);
  return true;
}

static void count_refusal(TdPipe *pipe, const GError *why) {
  pipe->counts.refused++;
  if (pipe->state)
    td_state_file_add_refusal(pipe->state, why->message);
}

static void refuse(TdPipe *pipe, const GError *why) {
  td_stream_refuse(pipe->stream, why->message);
  count_refusal(pipe, why);
}

static bool check_sorted_cell(const TdPipe *pipe, GError **error) {
  const TdLayout *layout = pipe->layout;
  gssize cell = pipe->stream->window.sorted_cell;
  if (cell < 0 || !isnan(pipe->row[cell]))
    return true;
  size_t variable = 0;
  while (!layout->feeds[variable].declaration->sorted)
    variable++;
  return td_fail_at_line(error, pipe->options.name, current_line(pipe),
                         "column '%s' is missing, but it gives the row its place", td_layout_name(layout, variable, 0));
}

static void take_row(TdPipe *pipe) {
  g_autoptr(GError) why = NULL;
  bool read = pipe->csv ? td_layout_read_row(pipe->layout, pipe->csv, pipe->row, &why)
                        : td_json_lines_read_row(pipe->json, pipe->row, &why);
  if (!read || !check_sorted_cell(pipe, &why)) {
    refuse(pipe, why);
    return;
  }
  const char *note = NULL;
  if (pipe->note) {
    td_reader_style(pipe->csv, pipe->printer.writer);
    td_writer_clear(pipe->note);
    td_reader_write_row(pipe->csv, pipe->note);
    note = td_writer_text(pipe->note, NULL);
  }
  if (!td_stream_push(pipe->stream, pipe->row, note, &why))
    count_refusal(pipe, why);
  else if (pipe->state)
    td_state_file_add_row(pipe->state, pipe->row, note);
}

static bool take_rows(TdPipe *pipe, GError **error) {
  while (!pipe->stream || !pipe->stream->finished) {
    g_autoptr(GError) cause = NULL;
    switch (pipe->csv ? td_reader_next(pipe->csv, &cause) : td_json_lines_next(pipe->json, &cause)) {
    case TD_READ_HEADER:
      if (!open_stream(pipe, error))
        return false;
      break;
    case TD_READ_ROW:
    case TD_READ_BAD_ROW:
      g_assert(pipe->stream);
      if (cause)
        refuse(pipe, cause);
      else
        take_row(pipe);
      break;
    case TD_READ_FAILED:
      g_propagate_error(error, g_steal_pointer(&cause));
      return false;
    case TD_READ_MORE:
    case TD_READ_END:
      return true;
    }
  }
  return true;
}

/* Rows go into the state before their lines go out, so the state is never behind what has been written. */
static bool write_out(TdPipe *pipe, GError **error) {
  if (!pipe->stream)
    return true;
  if (pipe->state && !td_state_file_commit(pipe->state, error))
    return false;
  if (pipe->withheld) {
    size_t length;
    const char *text = td_writer_text(pipe->withheld, &length);
    td_write_bytes(pipe->options.output, text, length);
    td_writer_clear(pipe->withheld);
  }
  const GError *failure = pipe->stream->failure;
  return (!pipe->options.output || td_writer_flush(pipe->options.output, error)) &&
         (!failure || td_fail(error, failure->code, "%s", failure->message));
}

bool td_pipe_feed(TdPipe *pipe, const void *bytes, size_t length, GError **error) {
  for (size_t at = 0; at < length && !pipe->had_text; at++)
    pipe->had_text = !g_ascii_isspace(((const char *)bytes)[at]);
  if (pipe->csv)
    td_reader_feed(pipe->csv, bytes, length);
  else
    td_json_lines_feed(pipe->json, bytes, length);
  return take_rows(pipe, error) && write_out(pipe, error);
}

static bool finish(TdPipe *pipe, GError **error) {
  if (pipe->stream)
    td_stream_finish(pipe->stream);
  return write_out(pipe, error);
}

static bool save(TdPipe *pipe, GError **error) {
  return !pipe->stream || !pipe->state || td_state_file_save(pipe->state, error);
}

bool td_pipe_end(TdPipe *pipe, GError **error) {
  if (pipe->csv)
    td_reader_end(pipe->csv);
  else
    td_json_lines_end(pipe->json);
  return !pipe->had_text || (take_rows(pipe, error) && finish(pipe, error) && save(pipe, error));
}

bool td_pipe_stop(TdPipe *pipe, GError **error) {
  return pipe->state ? save(pipe, error) : finish(pipe, error);
}

TdPipeCounts td_pipe_counts(const TdPipe *pipe) {
  TdPipeCounts counts = pipe->counts;
  counts.rows = pipe->state ? td_state_file_rows(pipe->state) : pipe->stream ? td_stream_rows(pipe->stream) : 0;
  return counts;
}

bool td_pipe_has_state(const TdPipe *pipe) {
  return pipe->state != NULL;
}

bool td_pipe_sync(TdPipe *pipe, GError **error) {
  return td_state_file_sync(pipe->state, error);
}
