/* Finding the header and the separator, below any titles and comments. */
#pragma once

#include "io/columns.h"

typedef struct {
  TdColumns *columns;
  TdRecord record;
} TdHeader;

/* `complete` says that the text will not grow. Returns false on an error; otherwise `header->columns` is new, or is
 * NULL if more text is needed. */
bool td_header_find(const char *file, const char *text, const char *end, bool complete, const TdTableOptions *options,
                    TdHeader *header, GError **error);
