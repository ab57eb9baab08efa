/* A file descriptor as a source of a GLib main loop. Each turn takes one read, so that other sources get theirs. */
#include "stream/pipe.h"

#include <errno.h>
#include <unistd.h>

#define READ_BYTES 65536
#define SYNC_MICROSECONDS G_USEC_PER_SEC

typedef struct {
  GSource source;
  TdPipe *pipe;
  int descriptor;
  void *tag;
  TdPipeDone done;
  void *user;
  char bytes[READ_BYTES];
} PipeSource;

/* Returns whether there may be more to read. */
static bool read_once(PipeSource *self, GError **error) {
  ssize_t count = read(self->descriptor, self->bytes, sizeof self->bytes);
  if (count < 0)
    return errno == EINTR || errno == EAGAIN ||
           td_fail(error, TD_ERROR_FAILED, "cannot read the input: %s", g_strerror(errno));
  if (count == 0) {
    td_pipe_end(self->pipe, error);
    return false;
  }
  if (td_pipe_has_state(self->pipe) && g_source_get_ready_time(&self->source) < 0)
    g_source_set_ready_time(&self->source, g_source_get_time(&self->source) + SYNC_MICROSECONDS);
  return td_pipe_feed(self->pipe, self->bytes, count, error);
}

static bool sync_if_due(PipeSource *self, GError **error) {
  gint64 due = g_source_get_ready_time(&self->source);
  if (due < 0 || due > g_source_get_time(&self->source))
    return true;
  g_source_set_ready_time(&self->source, -1);
  return td_pipe_sync(self->pipe, error);
}

static gboolean dispatch(GSource *source, G_GNUC_UNUSED GSourceFunc callback, G_GNUC_UNUSED void *user) {
  PipeSource *self = (PipeSource *)source;
  g_autoptr(GError) error = NULL;
  if (sync_if_due(self, &error) && (!g_source_query_unix_fd(source, self->tag) || read_once(self, &error)))
    return G_SOURCE_CONTINUE;
  if (self->done)
    self->done(error, self->user);
  return G_SOURCE_REMOVE;
}

GSource *td_pipe_source_new(TdPipe *pipe, int descriptor, TdPipeDone done, void *user) {
  static GSourceFuncs functions = {.dispatch = dispatch};
  PipeSource *self = (PipeSource *)g_source_new(&functions, sizeof *self);
  self->pipe = pipe;
  self->descriptor = descriptor;
  self->tag = g_source_add_unix_fd(&self->source, descriptor, G_IO_IN | G_IO_HUP | G_IO_ERR | G_IO_NVAL);
  self->done = done;
  self->user = user;
  return &self->source;
}
