#include "stream/state_file.h"

#include "stream/records.h"
#include "stream/stream.h"

#include <tidings/writer.h>

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* The model's checksum, the columns, the count of rows, the lag, the window and the saved stream. */
#define SNAPSHOT_TYPE "(saaytttay)"
/* The cells of the rows that were taken, and for every row a mark, its note or error, and a NUL. */
#define JOURNAL_TYPE "(aday)"
#define MARK_TAKEN '+'
#define MARK_REFUSED '-'

/* A journal may grow to this, or to the size of its snapshot, so snapshots cost a bounded share of the time. */
#define JOURNAL_BYTES (4 << 20)

struct TdStateFile {
  char *path;
  char *checksum;
  int descriptor;
  bool created; /* By this run, and still empty. */
  bool synced;
  GPtrArray *loaded; /* GBytes: the snapshot and the journal's records, until they are restored. */
  size_t rows;
  TdStream *stream;
  GStrv columns;
  size_t snapshot_bytes, journal_bytes;
  GArray *cells;
  GString *texts;
};

static bool fail_to(const TdStateFile *file, const char *verb, GError **error) {
  return td_fail(error, TD_ERROR_FAILED, "cannot %s the state %s: %s", verb, file->path, g_strerror(errno));
}

/* A snapshot puts a new file at the path, so a lock counts only if the path still leads to what was locked. */
static bool open_locked(TdStateFile *file, GError **error) {
  if (file->descriptor >= 0)
    close(file->descriptor);
  file->descriptor = open(file->path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  struct stat opened, named;
  if (file->descriptor < 0 || fstat(file->descriptor, &opened) != 0)
    return fail_to(file, "open", error);
  if (!S_ISREG(opened.st_mode))
    return td_fail(error, TD_ERROR_FAILED, "the state %s is not a regular file", file->path);
  if ((flock(file->descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) || stat(file->path, &named) != 0 ||
      named.st_ino != opened.st_ino)
    return td_fail(error, TD_ERROR_FAILED, "the state %s is in use by another stream", file->path);
  return true;
}

static GVariant *loaded_record(const TdStateFile *file, size_t index) {
  const GVariantType *type = G_VARIANT_TYPE(index ? JOURNAL_TYPE : SNAPSHOT_TYPE);
  return g_variant_ref_sink(g_variant_new_from_bytes(type, file->loaded->pdata[index], false));
}

static size_t count_rows(const char *texts, size_t length) {
  size_t rows = 0;
  for (size_t index = 0; index < length; index++)
    rows += texts[index] == '\0';
  return rows;
}

static bool load(TdStateFile *file, GError **error) {
  g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(file->descriptor, false, error);
  if (!mapped)
    return false;
  file->loaded =
      td_records_read(file->path, g_mapped_file_get_contents(mapped), g_mapped_file_get_length(mapped), error);
  if (!file->loaded || file->loaded->len == 0)
    return file->loaded != NULL;
  g_autoptr(GVariant) snapshot = loaded_record(file, 0);
  const char *checksum;
  guint64 rows;
  g_variant_get(snapshot, "(&s@aayttt@ay)", &checksum, NULL, &rows, NULL, NULL, NULL);
  if (!g_str_equal(checksum, file->checksum))
    return td_fail(error, TD_ERROR_FAILED, "the state %s is of another model; name another file, or remove it",
                   file->path);
  file->rows = rows;
  for (size_t index = 1; index < file->loaded->len; index++) {
    g_autoptr(GVariant) record = loaded_record(file, index);
    g_autoptr(GVariant) texts = g_variant_get_child_value(record, 1);
    file->rows += count_rows(g_variant_get_data(texts), g_variant_get_size(texts));
  }
  return true;
}

TdStateFile *td_state_file_open(const char *path, const TdModel *model, GError **error) {
  g_autoptr(TdStateFile) file = g_new(TdStateFile, 1);
  *file = (TdStateFile){.path = g_canonicalize_filename(path, NULL),
                        .checksum = g_strdup(td_model_checksum(model)),
                        .descriptor = -1,
                        .synced = true,
                        .cells = g_array_new(false, false, sizeof(double)),
                        .texts = g_string_new(NULL)};
  bool existed = g_file_test(path, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK);
  if (!open_locked(file, error) || !load(file, error))
    return NULL;
  file->created = !existed && file->loaded->len == 0;
  return g_steal_pointer(&file);
}

void td_state_file_free(TdStateFile *file) {
  if (!file)
    return;
  if (file->created)
    unlink(file->path);
  if (file->descriptor >= 0)
    close(file->descriptor);
  g_clear_pointer(&file->loaded, g_ptr_array_unref);
  g_strfreev(file->columns);
  g_array_unref(file->cells);
  g_string_free(file->texts, true);
  g_free(file->path);
  g_free(file->checksum);
  g_free(file);
}

size_t td_state_file_rows(const TdStateFile *file) {
  return file->rows;
}

static bool replay(TdStream *stream, GVariant *record, GError **error) {
  g_autoptr(GVariant) saved_cells = g_variant_get_child_value(record, 0);
  g_autoptr(GVariant) saved_texts = g_variant_get_child_value(record, 1);
  gsize cell_count, length;
  const double *cells = g_variant_get_fixed_array(saved_cells, &cell_count, sizeof *cells);
  const char *texts = g_variant_get_fixed_array(saved_texts, &length, 1);
  for (size_t at = 0, used = 0; at < length; at += strlen(texts + at) + 1) {
    bool taken = texts[at] == MARK_TAKEN && cell_count - used >= stream->window.width;
    if (texts[length - 1] || !(taken || texts[at] == MARK_REFUSED))
      return td_fail(error, TD_ERROR_FAILED, "its journal is damaged");
    if (!taken)
      td_stream_refuse(stream, texts + at + 1);
    else if (!td_stream_push(stream, cells + used, texts[at + 1] ? texts + at + 1 : NULL, error))
      return false;
    used += taken ? stream->window.width : 0;
  }
  return true;
}

static bool check_columns(const TdStateFile *file, const char *const *saved, GError **error) {
  if (g_strv_equal(saved, (const char *const *)file->columns))
    return true;
  g_autofree char *before = g_strjoinv(", ", (char **)saved);
  g_autofree char *now = g_strjoinv(", ", file->columns);
  return td_fail(error, TD_ERROR_FAILED, "it was fed the columns %s, and not %s", before, now);
}

/* The journal is replayed with the lag and the window of the run that wrote it, to take and hold the same rows. */
static bool restore(TdStateFile *file, GError **error) {
  TdStream *stream = file->stream;
  g_autoptr(GVariant) snapshot = loaded_record(file, 0);
  g_auto(GStrv) columns = NULL;
  g_autoptr(GVariant) saved = NULL;
  guint64 lag, window;
  g_variant_get(snapshot, "(&s^aayttt@ay)", NULL, &columns, NULL, &lag, &window, &saved);
  g_autoptr(GBytes) bytes = g_variant_get_data_as_bytes(saved);
  if (!check_columns(file, (const char *const *)columns, error) || !td_stream_restore(stream, bytes, error))
    return false;
  size_t own_lag = stream->lag, own_window = stream->window.size;
  stream->lag = lag;
  stream->window.size = MAX(window, 1);
  for (size_t index = 1; index < file->loaded->len; index++) {
    g_autoptr(GVariant) record = loaded_record(file, index);
    if (!replay(stream, record, error))
      return false;
  }
  stream->lag = own_lag;
  stream->window.size = own_window;
  return true;
}

bool td_state_file_attach(TdStateFile *file, TdStream *stream, const char *const *columns, GError **error) {
  file->stream = stream;
  file->columns = g_strdupv((char **)columns);
  g_autoptr(GError) cause = NULL;
  if (file->loaded->len && !restore(file, &cause))
    return td_fail(error, TD_ERROR_FAILED, "cannot resume from the state %s: %s", file->path, cause->message);
  g_clear_pointer(&file->loaded, g_ptr_array_unref);
  return td_state_file_save(file, error);
}

static void add_text(TdStateFile *file, char mark, const char *text) {
  g_string_append_c(file->texts, mark);
  if (text)
    g_string_append(file->texts, text);
  g_string_append_c(file->texts, '\0');
}

void td_state_file_add_row(TdStateFile *file, const double *row, const char *note) {
  g_array_append_vals(file->cells, row, file->stream->window.width);
  add_text(file, MARK_TAKEN, file->stream->lag ? note : NULL);
}

void td_state_file_add_refusal(TdStateFile *file, const char *why) {
  add_text(file, MARK_REFUSED, why);
}

static void mark_written(TdStateFile *file, bool synced) {
  g_array_set_size(file->cells, 0);
  g_string_truncate(file->texts, 0);
  file->rows = td_stream_rows(file->stream);
  file->synced = synced;
}

bool td_state_file_save(TdStateFile *file, GError **error) {
  const TdStream *stream = file->stream;
  g_autoptr(GBytes) saved = td_stream_save(file->stream, error);
  if (!saved)
    return false;
  g_autoptr(GByteArray) bytes = td_records_start();
  td_records_add(bytes, g_variant_new("(s^aayttt@ay)", file->checksum, file->columns, (guint64)stream->rows,
                                      (guint64)stream->lag, (guint64)stream->window.size,
                                      g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, saved, true)));
  if (!td_file_replace(file->path, bytes->data, bytes->len, error))
    return false;
  file->created = false;
  file->snapshot_bytes = bytes->len;
  file->journal_bytes = 0;
  mark_written(file, true);
  return open_locked(file, error);
}

bool td_state_file_commit(TdStateFile *file, GError **error) {
  if (file->texts->len == 0)
    return true;
  if (file->journal_bytes > MAX(JOURNAL_BYTES, file->snapshot_bytes))
    return td_state_file_save(file, error);
  g_autoptr(GByteArray) bytes = g_byte_array_new();
  td_records_add(bytes,
                 g_variant_new("(@ad@ay)",
                               g_variant_new_fixed_array(G_VARIANT_TYPE_DOUBLE, file->cells->data, file->cells->len,
                                                         sizeof(double)),
                               g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, file->texts->str, file->texts->len, 1)));
  for (size_t done = 0; done < bytes->len;) {
    ssize_t count = write(file->descriptor, bytes->data + done, bytes->len - done);
    if (count < 0 && errno != EINTR)
      return fail_to(file, "write", error);
    done += MAX(count, 0);
  }
  file->journal_bytes += bytes->len;
  mark_written(file, false);
  return true;
}

bool td_state_file_sync(TdStateFile *file, GError **error) {
  file->synced = file->synced || fdatasync(file->descriptor) == 0;
  return file->synced || fail_to(file, "write", error);
}
