#include "stream/records.h"

#define SIGNATURE "tidings stream state "
#define FORMAT_VERSION 1

typedef struct {
  guint64 length;
  guint64 length_inverted; /* Tells a damaged length from a record that was cut short. */
  guint8 digest[16];
} Frame;

static Frame frame_of(const void *payload, size_t length) {
  Frame frame = {length, ~(guint64)length, {0}};
  g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_MD5);
  g_checksum_update(checksum, payload, (gssize)length);
  g_checksum_get_digest(checksum, frame.digest, &(gsize){sizeof frame.digest});
  return frame;
}

GByteArray *td_records_start(void) {
  static const char line[] = SIGNATURE G_STRINGIFY(FORMAT_VERSION) "\n";
  return g_byte_array_append(g_byte_array_new(), (const guint8 *)line, sizeof line - 1);
}

void td_records_add(GByteArray *bytes, GVariant *record) {
  g_autoptr(GVariant) owned = g_variant_ref_sink(record);
  Frame frame = frame_of(g_variant_get_data(owned), g_variant_get_size(owned));
  g_byte_array_append(bytes, (const guint8 *)&frame, sizeof frame);
  g_byte_array_append(bytes, g_variant_get_data(owned), frame.length);
}

/* Returns the length of the first line, or 0. */
static size_t read_first_line(const char *path, const char *bytes, size_t length, GError **error) {
  g_autofree char *line = g_strndup(bytes, MIN(length, sizeof SIGNATURE + 10));
  char *end = strchr(line, '\n');
  guint64 version = 0;
  if (end && g_str_has_prefix(line, SIGNATURE)) {
    *end = '\0';
    g_ascii_string_to_unsigned(line + strlen(SIGNATURE), 10, 1, G_MAXUINT32, &version, NULL);
  }
  if (version == FORMAT_VERSION)
    return end + 1 - line;
  if (version)
    td_fail(error, TD_ERROR_FAILED, "the state %s has version %u of the format, and this Tidings reads version %d",
            path, (unsigned)version, FORMAT_VERSION);
  else
    td_fail(error, TD_ERROR_FAILED, "%s is not a stream's state; name another file", path);
  return 0;
}

static bool all_zero(const char *bytes, size_t length) {
  return !bytes[0] && memcmp(bytes, bytes + 1, length - 1) == 0;
}

/* Returns false at damage. A power cut can leave zeros where the last records were to go. */
static bool read_records(const char *bytes, size_t length, GPtrArray *records) {
  while (length >= sizeof(Frame) && !all_zero(bytes, length)) {
    Frame frame;
    memcpy(&frame, bytes, sizeof frame);
    bytes += sizeof frame;
    length -= sizeof frame;
    if (frame.length != ~frame.length_inverted)
      return false;
    if (frame.length > length)
      break;
    if (memcmp(frame_of(bytes, frame.length).digest, frame.digest, sizeof frame.digest) != 0)
      return false;
    g_ptr_array_add(records, g_bytes_new(bytes, frame.length));
    bytes += frame.length;
    length -= frame.length;
  }
  return records->len > 0;
}

GPtrArray *td_records_read(const char *path, const char *bytes, size_t length, GError **error) {
  g_autoptr(GPtrArray) records = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
  if (length == 0)
    return g_steal_pointer(&records);
  size_t start = read_first_line(path, bytes, length, error);
  if (start == 0)
    return NULL;
  if (read_records(bytes + start, length - start, records))
    return g_steal_pointer(&records);
  td_fail(error, TD_ERROR_FAILED, "the state %s is damaged; restore a copy, or remove it to start again", path);
  return NULL;
}
