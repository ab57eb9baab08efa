/* Buffered output of text, CSV and JSON. A failed write is remembered, and reported by the next flush or finish. */
#pragma once

#include <tidings/text.h>

typedef struct TdWriter TdWriter;

/* Writes to standard output, past stdio's buffer. */
TD_API TdWriter *td_writer_new_stdout(void);
TD_API TdWriter *td_writer_new_memory(void);
/* The file at `path` is replaced, whole and durably, by td_writer_finish, and is otherwise left as it was.
 * A device or a pipe is written directly, and "-" is standard output. */
TD_API TdWriter *td_writer_new_file(const char *path, GError **error);
/* Drops whatever has not been flushed or finished. */
TD_API void td_writer_free(TdWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TdWriter, td_writer_free)

TD_API bool td_writer_flush(TdWriter *writer, GError **error);
TD_API bool td_writer_finish(TdWriter *writer, GError **error);
/* The errno of the first failed write, such as EPIPE, or 0. */
TD_API int td_writer_failure(const TdWriter *writer);

/* What a memory writer holds, NUL-terminated, until the next write. `length` may be NULL. */
TD_API const char *td_writer_text(TdWriter *writer, size_t *length);
/* Empties a memory writer. */
TD_API void td_writer_clear(TdWriter *writer);

/* Replaces a file by these bytes, as a file writer does. */
TD_API bool td_file_replace(const char *path, const void *bytes, size_t length, GError **error);

/* Text as it is. */
TD_API void td_write_bytes(TdWriter *writer, const void *bytes, size_t length);
TD_API void td_write_text(TdWriter *writer, const char *text);
TD_API void td_write_number(TdWriter *writer, double value);
/* Ends a CSV row or a line of JSON. */
TD_API void td_write_line_end(TdWriter *writer);

/* CSV cells; the separators between them are added. NaN and NULL are blank cells. Text that a spreadsheet would run
 * as a formula gets a leading apostrophe, which tables drop again when they read it. */
TD_API void td_csv_text(TdWriter *writer, const char *text);
TD_API void td_csv_number(TdWriter *writer, double value);

/* JSON on one line; the commas are added. A number that is not finite, and NULL text, are null. */
TD_API void td_json_open(TdWriter *writer, char bracket);  /* '{' or '[' */
TD_API void td_json_close(TdWriter *writer, char bracket); /* '}' or ']' */
TD_API void td_json_key(TdWriter *writer, const char *key);
TD_API void td_json_text(TdWriter *writer, const char *text);
TD_API void td_json_number(TdWriter *writer, double value);
TD_API void td_json_bool(TdWriter *writer, bool value);
/* Arrays nested in index order; a bare number for rank 0. */
TD_API void td_json_array(TdWriter *writer, const TdShape *shape, const double *values);
/* A value that is already JSON. */
TD_API void td_json_raw(TdWriter *writer, const char *json);
