/* Source text, places in it, and errors that point at them. */
#pragma once

#include <tidings/error.h>

typedef struct {
  char *name;
  char *text;
} TdSource;

/* Takes UTF-8 text of `length` bytes, or up to its NUL if that is -1. Drops a byte-order mark, and makes every line
 * end in LF. `name` stands for the file in errors. */
TdSource *td_source_new(const char *name, const char *text, gssize length, GError **error);
TdSource *td_source_load(const char *path, GError **error);
void td_source_free(TdSource *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TdSource, td_source_free)

/* The source must outlive the span. */
typedef struct {
  const TdSource *source;
  guint32 offset;
  guint32 length;
} TdSpan;

/* Sets a TD_ERROR_LOCATED error: `FILE:LINE:COLUMN: error: ` and the message's first line, then the source line with a
 * caret, then the rest of the message, which says what to do. Returns false. */
bool td_fail_at(GError **error, TdSpan span, const char *format, ...) G_GNUC_PRINTF(3, 4);

size_t td_span_line(TdSpan span);

/* From the start of `first` to the end of `last`. */
static inline TdSpan td_span_join(TdSpan first, TdSpan last) {
  return (TdSpan){first.source, first.offset, last.offset + last.length - first.offset};
}
