#include "cli/problem.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <stdio.h>
#include <unistd.h>

/* After a signal, a reader that takes no more output holds up the end for this long. The state is safe by then. */
#define GRACE_SECONDS 5

typedef struct {
  Problem problem;
  char *input;
  char *format;
  char *state;
  gint64 lag;
  gint64 window;
  TdWriter *output;
  TdPipe *pipe;
  TdSubscription *complaints;
  bool done;    /* The input has ended, or the pipe has failed. */
  bool stopped; /* By a signal, or as nobody reads the output. */
  GError *failure;
} Stream;

static void stream_clear(Stream *stream) {
  td_subscription_free(stream->complaints);
  td_pipe_free(stream->pipe);
  td_writer_free(stream->output);
  problem_clear(&stream->problem);
  g_clear_error(&stream->failure);
  g_free(stream->input);
  g_free(stream->format);
  g_free(stream->state);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Stream, stream_clear)

static bool check_choice(const char *option, const char *value, const char *usual, const char *other, GError **error) {
  return !value || g_str_equal(value, usual) || g_str_equal(value, other) ||
         td_fail(error, TD_ERROR_USAGE, "--%s is %s or %s, not '%s'", option, usual, other, value);
}

static bool parse(Stream *stream, Cli *cli, GError **error) {
  const GOptionEntry options[] = {
      PROBLEM_OPTIONS(stream->problem),
      SHOW_OPTIONS(stream->problem),
      OPTION_TEXT("input", &stream->input, "FORMAT", "csv (the default) or jsonl"),
      OPTION_TEXT("format", &stream->format, "FORMAT", "json (the default) or rows"),
      {"lag", 0, 0, G_OPTION_ARG_INT64, &stream->lag, "Hold a row's line back until L more rows have come", "L"},
      {"window", 0, 0, G_OPTION_ARG_INT64, &stream->window, "Take late rows among the last N (default: 10000)", "N"},
      OPTION_TEXT("state", &stream->state, "FILE", "Resume from this file, and keep it up to date"),
      G_OPTION_ENTRY_NULL};
  if (!cli_parse(cli, options, 1, 1, error) || !check_choice("input", stream->input, "csv", "jsonl", error) ||
      !check_choice("format", stream->format, "json", "rows", error))
    return false;
  if (stream->lag < 0)
    return td_fail(error, TD_ERROR_USAGE, "--lag cannot be negative");
  return stream->window > 0 || td_fail(error, TD_ERROR_USAGE, "--window must be at least 1");
}

static void complain(const TdValue *value, G_GNUC_UNUSED void *user) {
  if (value->report->error)
    fprintf(stderr, "tidings: row %zu: %s\n", value->report->row, value->report->error);
}

/* CSV has no place for a refused row. */
static void start_complaints(TdStream *rows, void *user) {
  g_autoptr(TdObservable) reports = td_stream_reports(rows);
  ((Stream *)user)->complaints = td_observable_subscribe(reports, &(TdObserver){.next = complain}, NULL);
}

static bool prepare(Stream *stream, Cli *cli, GError **error) {
  Problem *problem = &stream->problem;
  bool rows = g_strcmp0(stream->format, "rows") == 0;
  if (!problem_load(problem, cli, cli->arguments[0], error) || !problem_show(problem, rows, error))
    return false;
  stream->output = td_writer_new_stdout();
  TdPipeOptions options = {.json_input = g_strcmp0(stream->input, "jsonl") == 0,
                           .binds = (const char *const *)problem->binds,
                           .missing = (const char *const *)problem->missing,
                           .types = (const char *const *)problem->types,
                           .stream = {(const char *const *)problem->shown, true, stream->lag, stream->window},
                           .output = stream->output,
                           .csv_output = rows,
                           .state = stream->state,
                           .opened = rows ? start_complaints : NULL,
                           .user = stream};
  stream->pipe = td_pipe_new(problem->model, problem->setup, &options, error);
  cli_stage_done(cli, STAGE_READ);
  return stream->pipe != NULL;
}

/* The next file to be opened would take a closed one's place. */
static bool check_descriptors(GError **error) {
  return (fcntl(STDIN_FILENO, F_GETFD) >= 0 && fcntl(STDOUT_FILENO, F_GETFD) >= 0) ||
         td_fail(error, TD_ERROR_FAILED, "standard input or standard output is closed");
}

static int signal_pipe[2];

static void on_signal(G_GNUC_UNUSED int number) {
  int saved = errno;
  if (write(signal_pipe[1], "", 1) == 1)
    alarm(GRACE_SECONDS);
  errno = saved;
}

/* A signal that is ignored, as under nohup, stays so. */
static bool catch_signals(GError **error) {
  if (!g_unix_open_pipe(signal_pipe, FD_CLOEXEC, error) || !g_unix_set_fd_nonblocking(signal_pipe[1], true, error))
    return false;
  static const int numbers[] = {SIGTERM, SIGINT, SIGHUP};
  for (size_t index = 0; index < G_N_ELEMENTS(numbers); index++) {
    struct sigaction before;
    if (sigaction(numbers[index], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
      sigaction(numbers[index], &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART}, NULL);
  }
  signal(SIGPIPE, SIG_IGN);
  return true;
}

static gboolean stop(G_GNUC_UNUSED int descriptor, G_GNUC_UNUSED GIOCondition condition, void *user) {
  ((Stream *)user)->stopped = true;
  return G_SOURCE_CONTINUE;
}

static void note_done(const GError *error, void *user) {
  Stream *stream = user;
  stream->done = true;
  stream->failure = error ? g_error_copy(error) : NULL;
}

static void attach(GMainContext *context, GSource *source) {
  g_source_attach(source, context);
  g_source_unref(source);
}

/* It comes before the input, so no row is taken once it is known that its line cannot be written. */
static GSource *stop_source_new(Stream *stream, int descriptor, GIOCondition condition) {
  GSource *source = g_unix_fd_source_new(descriptor, condition);
  g_source_set_callback(source, G_SOURCE_FUNC(stop), stream, NULL);
  g_source_set_priority(source, G_PRIORITY_HIGH);
  return source;
}

static void pump(Stream *stream) {
  g_autoptr(GMainContext) context = g_main_context_new();
  attach(context, stop_source_new(stream, signal_pipe[0], G_IO_IN));
  attach(context, stop_source_new(stream, STDOUT_FILENO, G_IO_ERR | G_IO_HUP));
  attach(context, td_pipe_source_new(stream->pipe, STDIN_FILENO, note_done, stream));
  while (!stream->done && !stream->stopped)
    g_main_context_iteration(context, true);
  if (!stream->done)
    td_pipe_stop(stream->pipe, &stream->failure);
  if (td_writer_failure(stream->output) == EPIPE)
    g_clear_error(&stream->failure);
}

static bool run(Cli *cli, GError **error) {
  g_auto(Stream) stream = {.window = TD_DEFAULT_WINDOW};
  if (!parse(&stream, cli, error) || !check_descriptors(error) || !catch_signals(error) ||
      !prepare(&stream, cli, error))
    return false;
  size_t resumed = td_pipe_counts(stream.pipe).resumed;
  if (resumed)
    fprintf(stderr, "tidings: note: resuming after row %zu\n", resumed);
  if (isatty(STDIN_FILENO))
    fputs("tidings: note: reading rows from the terminal; end them with Ctrl-D\n", stderr);
  pump(&stream);
  cli_stage_done(cli, STAGE_INFER);
  TdPipeCounts counts = td_pipe_counts(stream.pipe);
  if (stream.state && counts.rows > resumed)
    fprintf(stderr, "tidings: note: %s holds rows 1 to %zu\n", stream.state, counts.rows);
  if (stream.failure) {
    g_propagate_error(error, g_steal_pointer(&stream.failure));
    return false;
  }
  return !counts.refused || td_fail(error, TD_ERROR_FAILED, "%zu of %zu rows %s refused", counts.refused,
                                    counts.rows - resumed, counts.refused == 1 ? "was" : "were");
}

const Command stream_command = {
    "stream", "MODEL", "Run a model row by row, from standard input",
    "tidings infer level sales.csv --bind t=month --bind y=sales --fit --save-params fit.json\n"
    "  tidings stream level --bind t=month --bind y=sales --params fit.json < sales.csv",
    run};
