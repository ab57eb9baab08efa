/* The framing of a state file: a line with the version, then records that each carry their length and checksum. */
#pragma once

#include <tidings/error.h>

/* The first line. */
GByteArray *td_records_start(void);

/* Takes a floating reference. */
void td_records_add(GByteArray *bytes, GVariant *record);

/* Returns copies of the records, as GBytes; none for an empty file. A last record other than the first may be cut
 * short, as a kill leaves it, and is then left out. Any other damage is an error. */
GPtrArray *td_records_read(const char *path, const char *bytes, size_t length, GError **error);
