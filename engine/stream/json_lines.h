/* Rows from JSON Lines. Each line is an object whose keys are columns, as in a CSV header. A data variable with
 * several columns may also be a list under its own name. A key that is left out is a missing cell. */
#pragma once

#include <tidings/dataset.h>

typedef struct TdJsonLines TdJsonLines;

/* Borrows all three. */
TdJsonLines *td_json_lines_new(const char *name, TdLayout *layout, const TdTableOptions *options);
void td_json_lines_free(TdJsonLines *lines);

/* As for a TdReader. TD_READ_HEADER says that the first line is there; it comes again as a row. */
void td_json_lines_feed(TdJsonLines *lines, const void *bytes, size_t length);
void td_json_lines_end(TdJsonLines *lines);
TdReadStatus td_json_lines_next(TdJsonLines *lines, GError **error);
size_t td_json_lines_line(const TdJsonLines *lines);

/* After TD_READ_HEADER: resolves the layout. Where the first line cannot show how many columns a variable has, since
 * it may leave some out, this sets `guessed`, and takes `extra` more than it shows. */
bool td_json_lines_resolve(TdJsonLines *lines, size_t extra, bool *guessed, GError **error);

/* After TD_READ_ROW: as td_layout_read_row. */
bool td_json_lines_read_row(TdJsonLines *lines, double *row, GError **error);
