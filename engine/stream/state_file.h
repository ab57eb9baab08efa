/* A stream's state on disk: a snapshot, then a journal of the rows that came after it (doc/streaming.md has the
 * format). Appending rows is cheap enough to do before every write of output. The file is locked while it is open. */
#pragma once

#include <tidings/stream.h>

typedef struct TdStateFile TdStateFile;

/* Reads and checks the file. One that is missing or empty holds no rows. */
TdStateFile *td_state_file_open(const char *path, const TdModel *model, GError **error);
void td_state_file_free(TdStateFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TdStateFile, td_state_file_free)

/* The rows that the file holds. */
size_t td_state_file_rows(const TdStateFile *file);

/* Restores a new stream, which has no subscribers yet, and from then on follows it. `columns` names a row's cells. */
bool td_state_file_attach(TdStateFile *file, TdStream *stream, const char *const *columns, GError **error);

/* These note what the stream was given, for the next commit. */
void td_state_file_add_row(TdStateFile *file, const double *row, const char *note);
void td_state_file_add_refusal(TdStateFile *file, const char *why);

/* Writes the noted rows, so that they outlast the process. After a sync they also outlast the machine. */
bool td_state_file_commit(TdStateFile *file, GError **error);
bool td_state_file_sync(TdStateFile *file, GError **error);

/* Replaces the file by a snapshot. */
bool td_state_file_save(TdStateFile *file, GError **error);
