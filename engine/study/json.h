/* Points, outputs and trials as JSON: the same in the database, in `serve`, and for commands. */
#pragma once

#include "study/input.h"

#include <jansson.h>
#include <tidings/writer.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* Every number is read as a real, and a key that comes twice is refused. */
json_t *td_json_parse(const char *text, size_t length, GError **error);

/* A string without its quotes, and any other value as JSON. */
char *td_json_plain_text(const json_t *value);

/* Reads an object of inputs, and refuses a name that the space lacks. An input that is left out is refused if `whole`
 * is set, and is otherwise NaN. A number may lie outside its range, but not where it has no logarithm. */
bool td_json_read_point(const TdSpace *space, json_t *object, bool whole, double *point, GError **error);
/* Reads an object of outputs. Those that are null or left out are NaN. */
bool td_json_read_outputs(const TdSpace *space, json_t *object, double *outputs, GError **error);

/* The output of that name, or NULL. */
const TdOutput *td_space_output(const TdSpace *space, const char *name);

void td_json_point(TdWriter *writer, const TdSpace *space, const double *point);
/* With `measured`, leaves out each output that has no value at all. */
void td_json_outputs(TdWriter *writer, const TdSpace *space, const double *outputs, bool measured);

/* Seconds since 1970 as 2025-03-04T12:30:15Z. NULL for NaN; otherwise `text`. */
const char *td_time_format(double seconds, char text[TD_TEXT_SIZE]);
