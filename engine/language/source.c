#include "language/source.h"

#include "language/bounds.h"
#include <errno.h>
#include <stdio.h>

/* How many characters of a long line are shown on each side of the caret. */
enum { CONTEXT = 80 };

void td_source_free(TdSource *source) {
  if (!source)
    return;
  g_free(source->name);
  g_free(source->text);
  g_free(source);
}

/* Copies `length` bytes with CRLF and CR as LF, and returns the new length. */
static size_t copy_lines(char *copy, const char *text, size_t length) {
  size_t used = 0;
  for (size_t at = 0; at < length; at++) {
    if (text[at] != '\r')
      copy[used++] = text[at];
    else if (at + 1 == length || text[at + 1] != '\n')
      copy[used++] = '\n';
  }
  copy[used] = '\0';
  return used;
}

TdSource *td_source_new(const char *name, const char *text, gssize length, GError **error) {
  size_t bytes = length < 0 ? strlen(text) : (size_t)length;
  if (bytes > TD_MOST_SOURCE_BYTES) {
    td_fail(error, TD_ERROR_LOCATED, "%s:1: error: the file is larger than the limit of %d bytes", name,
            TD_MOST_SOURCE_BYTES);
    return NULL;
  }
  size_t mark = bytes >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
  g_autoptr(TdSource) source = g_new(TdSource, 1);
  *source = (TdSource){g_strdup(name), g_malloc(bytes + 1)};
  bytes = copy_lines(source->text, text + mark, bytes - mark);
  const char *end = NULL;
  if (!g_utf8_validate_len(source->text, bytes, &end)) {
    td_fail(error, TD_ERROR_LOCATED, "%s:%zu: error: the file is not UTF-8 text\nSave it with the encoding UTF-8.",
            name, td_span_line((TdSpan){source, end - source->text, 0}));
    return NULL;
  }
  return g_steal_pointer(&source);
}

/* Stops just past the limit, so that an endless file is refused like a large one. */
TdSource *td_source_load(const char *path, GError **error) {
  g_autoptr(GString) text = g_string_new("");
  FILE *file = fopen(path, "rbe");
  int cause = file ? 0 : errno;
  while (!cause && !feof(file) && text->len <= TD_MOST_SOURCE_BYTES) {
    char block[4096];
    g_string_append_len(text, block, fread(block, 1, sizeof block, file));
    cause = ferror(file) ? errno : 0;
  }
  if (file)
    fclose(file);
  if (cause) {
    td_fail(error, TD_ERROR_FAILED, "cannot read %s: %s", path, g_strerror(cause));
    return NULL;
  }
  return td_source_new(path, text->str, text->len, error);
}

size_t td_span_line(TdSpan span) {
  size_t line = 1;
  for (size_t at = 0; at < span.offset; at++)
    line += span.source->text[at] == '\n';
  return line;
}

/* Adds the characters from `first` to `end` to the quoted line, and as many columns of `fill` under them. */
static void quote(GString *line, GString *marks, const char *first, const char *end, char fill) {
  for (const char *at = first; at < end; at = g_utf8_next_char(at)) {
    gunichar character = g_utf8_get_char(at);
    g_string_append_unichar(line, g_unichar_iscntrl(character) ? ' ' : character);
    int width = g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
    while (width--)
      g_string_append_c(marks, fill);
  }
}

/* Appends the line that starts at `start`, and under it a caret at `place` and tildes to the span's end. */
static void append_excerpt(GString *line, const char *start, const char *place, size_t length) {
  const char *end = strchrnul(place, '\n');
  const char *first = g_utf8_strlen(start, place - start) > CONTEXT ? g_utf8_offset_to_pointer(place, -CONTEXT) : start;
  const char *last = g_utf8_strlen(place, end - place) > CONTEXT ? g_utf8_offset_to_pointer(place, CONTEXT) : end;
  const char *span_end = MIN(place + length, last);
  g_autoptr(GString) marks = g_string_new(first > start ? "\n     " : "\n  ");
  g_string_append(line, first > start ? "\n  ..." : "\n  ");
  quote(line, marks, first, place, ' ');
  size_t caret = marks->len;
  quote(line, marks, place, span_end, '~');
  g_string_overwrite(marks, caret, "^");
  size_t marked = marks->len;
  quote(line, marks, span_end, last, ' ');
  g_string_append(line, last < end ? "..." : "");
  g_string_append_len(line, marks->str, marked);
}

bool td_fail_at(GError **error, TdSpan span, const char *format, ...) {
  if (!error)
    return false;
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *message = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  const char *place = span.source->text + span.offset;
  const char *start = place;
  while (start > span.source->text && start[-1] != '\n')
    start--;
  const char *advice = strchrnul(message, '\n');
  g_autoptr(GString) text = g_string_new("");
  g_string_printf(text, "%s:%zu:%ld: error: ", span.source->name, td_span_line(span),
                  g_utf8_strlen(start, place - start) + 1);
  g_string_append_len(text, message, advice - message);
  append_excerpt(text, start, place, span.length);
  return td_fail(error, TD_ERROR_LOCATED, "%s%s", text->str, advice);
}
