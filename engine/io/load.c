/* Whole files as text. */
#include "base/memory.h"
#include "io/record.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define FIRST_SIZE 65536

static bool starts_with(const char *text, size_t length, const char *prefix) {
  return length >= strlen(prefix) && memcmp(text, prefix, strlen(prefix)) == 0;
}

static bool check_is_text(const char *name, const char *text, size_t length, GError **error) {
  if (starts_with(text, length, "PK\3\4") || starts_with(text, length, "\xD0\xCF\x11\xE0"))
    return td_fail(error, TD_ERROR_FAILED, "%s is a workbook or an archive, not text; save it as CSV", name);
  if (starts_with(text, length, "\x1F\x8B"))
    return td_fail(error, TD_ERROR_FAILED, "%s is compressed; unpack it, or pipe it in through zcat", name);
  if (memmem(text, MIN(length, 256), "\0\0\0\0", 4))
    return td_fail(error, TD_ERROR_FAILED, "%s is not a text file", name);
  return true;
}

static bool refuse_size(const char *name, size_t most_bytes, GError **error) {
  g_autofree char *limit = g_format_size_full(most_bytes, G_FORMAT_SIZE_IEC_UNITS);
  return td_fail(error, TD_ERROR_FAILED, "%s is larger than the limit of %s", name, limit);
}

static bool read_all(int file, const char *name, size_t most_bytes, char **text, size_t *length, GError **error) {
  struct stat status;
  size_t known = fstat(file, &status) == 0 && S_ISREG(status.st_mode) ? (size_t)status.st_size : 0;
  if (known > most_bytes)
    return refuse_size(name, most_bytes, error);
  for (size_t size = 0;;) {
    if (*length == size) {
      size = size ? MIN(2 * size - 1, most_bytes) + 1 : known ? known + 1 : FIRST_SIZE;
      char *grown = *text ? g_try_realloc(*text, size) : td_try_allocate_large(size);
      if (!grown)
        return td_fail(error, TD_ERROR_FAILED, "there is not enough memory to read %s", name);
      *text = grown;
    }
    ssize_t count = read(file, *text + *length, size - *length);
    if (count < 0 && errno == EINTR)
      continue;
    if (count < 0)
      return td_fail(error, TD_ERROR_FAILED, "cannot read %s: %s", name, g_strerror(errno));
    if (count == 0) {
      (*text)[*length] = '\0';
      return true;
    }
    *length += count;
    if (*length > most_bytes)
      return refuse_size(name, most_bytes, error);
    if (!check_is_text(name, *text, *length, error))
      return false;
  }
}

static bool decode(const char *name, char **text, size_t *length, GError **error) {
  if (starts_with(*text, *length, "\xFF\xFE") || starts_with(*text, *length, "\xFE\xFF")) {
    char *converted = g_convert(*text, (gssize)*length, "UTF-8", "UTF-16", NULL, length, NULL);
    if (!converted)
      return td_fail(error, TD_ERROR_FAILED, "%s starts as UTF-16 but is not; save it as UTF-8", name);
    g_free(*text);
    *text = converted;
  } else if (td_byte_order_mark_length(*text, *length)) {
    *length -= 3;
    memmove(*text, *text + 3, *length + 1);
  }
  return true;
}

char *td_text_load(const char *path, size_t most_bytes, size_t *length, GError **error) {
  bool standard = g_str_equal(path, "-");
  const char *name = standard ? "standard input" : path;
  int file = standard ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) {
    td_fail(error, TD_ERROR_FAILED, "cannot read %s: %s", name, g_strerror(errno));
    return NULL;
  }
  g_autofree char *text = NULL;
  size_t size = 0;
  bool done = read_all(file, name, most_bytes, &text, &size, error) && decode(name, &text, &size, error);
  if (!standard)
    close(file);
  if (length)
    *length = size;
  return done ? g_steal_pointer(&text) : NULL;
}
