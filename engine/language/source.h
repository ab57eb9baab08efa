/* Source text, places in it, and errors that point at them. */
#pragma once

#include <tidings/error.h>

typedef struct {
  char *name;
  char *text;
} TdSource;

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
