/* Where output goes: a descriptor, memory, or a file that is replaced in one step. */
#include "io/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define DRAINED_SIZE 65536
#define FIRST_SIZE 256

static TdWriter *writer_new(int file, const char *name) {
  TdWriter *writer = g_new(TdWriter, 1);
  size_t size = file < 0 ? FIRST_SIZE : DRAINED_SIZE;
  *writer = (TdWriter){.buffer = g_malloc(size),
                       .size = size,
                       .file = file,
                       .name = g_strdup(name),
                       .separator = ',',
                       .decimal_mark = '.'};
  return writer;
}

TdWriter *td_writer_new_stdout(void) {
  return writer_new(STDOUT_FILENO, "standard output");
}

TdWriter *td_writer_new_memory(void) {
  return writer_new(-1, "memory");
}

static bool fail_to_write(const char *name, int cause, GError **error) {
  return td_fail(error, TD_ERROR_FAILED, "cannot write to %s: %s", name, g_strerror(cause));
}

static TdWriter *open_directly(const char *path) {
  int file = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
  if (file < 0)
    return NULL;
  TdWriter *writer = writer_new(file, path);
  writer->owns_file = true;
  return writer;
}

/* Checks now what would make the replacement fail, before the caller spends time on the contents. */
static TdWriter *open_replacement(const char *path, bool exists) {
  char resolved[PATH_MAX];
  const char *target = exists ? realpath(path, resolved) : path;
  if (!target || (exists && access(target, W_OK) != 0))
    return NULL;
  g_autofree char *folder = g_path_get_dirname(target);
  if (access(folder, W_OK | X_OK) != 0)
    return NULL;
  TdWriter *writer = writer_new(-1, path);
  writer->replaced = g_strdup(target);
  return writer;
}

TdWriter *td_writer_new_file(const char *path, GError **error) {
  if (g_str_equal(path, "-"))
    return td_writer_new_stdout();
  struct stat status;
  bool exists = stat(path, &status) == 0;
  bool descriptor = g_str_has_prefix(path, "/dev/std") || g_str_has_prefix(path, "/dev/fd/");
  TdWriter *writer =
      exists && (descriptor || !S_ISREG(status.st_mode)) ? open_directly(path) : open_replacement(path, exists);
  if (!writer)
    fail_to_write(path, errno, error);
  return writer;
}

void td_writer_free(TdWriter *writer) {
  if (!writer)
    return;
  if (writer->owns_file)
    close(writer->file);
  g_free(writer->buffer);
  g_free(writer->name);
  g_free(writer->replaced);
  g_free(writer);
}

static void drain(TdWriter *writer) {
  for (size_t done = 0; done < writer->length && !writer->failure;) {
    ssize_t count = write(writer->file, writer->buffer + done, writer->length - done);
    if (count >= 0)
      done += count;
    else if (errno == EAGAIN)
      poll(&(struct pollfd){.fd = writer->file, .events = POLLOUT}, 1, -1);
    else if (errno != EINTR)
      writer->failure = errno;
  }
  writer->length = 0;
}

void td_writer_make_room(TdWriter *writer, size_t length) {
  if (writer->file >= 0)
    drain(writer);
  if (writer->size - writer->length > length)
    return;
  writer->size = MAX(2 * writer->size, writer->length + length + 1);
  writer->buffer = g_realloc(writer->buffer, writer->size);
}

bool td_writer_flush(TdWriter *writer, GError **error) {
  if (writer->file >= 0)
    drain(writer);
  return !writer->failure || fail_to_write(writer->name, writer->failure, error);
}

bool td_writer_finish(TdWriter *writer, GError **error) {
  if (!writer->replaced)
    return td_writer_flush(writer, error);
  struct stat status;
  int mode = stat(writer->replaced, &status) == 0 ? (int)(status.st_mode & 0777) : 0666;
  g_autoptr(GError) cause = NULL;
  return g_file_set_contents_full(writer->replaced, writer->buffer, (gssize)writer->length,
                                  G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, mode, &cause) ||
         td_fail(error, TD_ERROR_FAILED, "cannot write to %s: %s", writer->name, cause->message);
}

int td_writer_failure(const TdWriter *writer) {
  return writer->failure;
}

const char *td_writer_text(TdWriter *writer, size_t *length) {
  *td_writer_reserve(writer, 0) = '\0';
  if (length)
    *length = writer->length;
  return writer->buffer;
}

void td_writer_clear(TdWriter *writer) {
  writer->length = 0;
  writer->after_item = false;
}

bool td_file_replace(const char *path, const void *bytes, size_t length, GError **error) {
  g_autoptr(TdWriter) writer = td_writer_new_file(path, error);
  if (!writer)
    return false;
  td_write_bytes(writer, bytes, length);
  return td_writer_finish(writer, error);
}

void td_write_bytes(TdWriter *writer, const void *bytes, size_t length) {
  if (!length)
    return;
  char *place = td_writer_reserve(writer, length);
  memcpy(place, bytes, length);
  writer->length += length;
}

void td_write_text(TdWriter *writer, const char *text) {
  td_write_bytes(writer, text, strlen(text));
}

void td_write_number(TdWriter *writer, double value) {
  char *place = td_writer_reserve(writer, TD_TEXT_SIZE);
  writer->length += td_number_format(value, place);
}

void td_write_line_end(TdWriter *writer) {
  td_write_bytes(writer, "\n", 1);
  writer->after_item = false;
}
