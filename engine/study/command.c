#include "study/command.h"

#include "language/suggest.h"
#include "study/json.h"

#include <math.h>

/* The text for {name}, or NULL if there is no such name. */
static char *value_of(const TdSpace *space, const TdTrial *trial, const char *name) {
  for (size_t index = 0; index < space->input_count; index++)
    if (g_str_equal(name, space->inputs[index].name))
      return td_input_text(&space->inputs[index], trial ? trial->point[index] : 0);
  for (size_t index = 0; index < space->known_count; index++)
    if (g_str_equal(name, space->known_names[index]))
      return td_number_text(trial ? trial->knowns[index] : 0);
  return g_str_equal(name, "trial") ? g_strdup_printf("%zu", trial ? trial->number : 0) : NULL;
}

static bool is_word(const char *text) {
  for (const char *next = text; *next; next++)
    if (!g_ascii_isalnum(*next) && *next != '_' && (guchar)*next < 0x80)
      return false;
  return *text && !g_ascii_isdigit(*text);
}

static bool fail_unknown(const TdSpace *space, const char *name, GError **error) {
  g_autofree const char **names = g_new(const char *, space->input_count);
  for (size_t index = 0; index < space->input_count; index++)
    names[index] = space->inputs[index].name;
  g_autofree char *nearest = td_suggest(name, space->input_count, names);
  return td_fail(error, TD_ERROR_USAGE, "the command has {%s}, but the study has no such input%s", name,
                 *nearest ? nearest : "\nWrite {{ for a brace.");
}

/* Braces around anything but a name stay as they are, so most scripts need no escapes. A `}}` closes a `{{`. */
static char *expand(const TdSpace *space, const char *argument, const TdTrial *trial, GError **error) {
  g_autoptr(GString) text = g_string_new(NULL);
  size_t open = 0;
  for (const char *next = argument; *next;) {
    if (g_str_has_prefix(next, "{{") || (open > 0 && g_str_has_prefix(next, "}}"))) {
      open += *next == '{' ? 1 : -1;
      g_string_append_c(text, *next);
      next += 2;
      continue;
    }
    const char *close = *next == '{' ? strchr(next, '}') : NULL;
    g_autofree char *name = close ? g_strndup(next + 1, close - next - 1) : NULL;
    g_autofree char *value = name ? value_of(space, trial, name) : NULL;
    if (value) {
      g_string_append(text, value);
      next = close + 1;
    } else if (name && is_word(name)) {
      fail_unknown(space, name, error);
      return NULL;
    } else {
      g_string_append_c(text, *next++);
    }
  }
  return g_string_free(g_steal_pointer(&text), false);
}

char **td_command_expand(const TdSpace *space, const char *const *command, const TdTrial *trial, GError **error) {
  g_auto(GStrv) arguments = g_new0(char *, g_strv_length((char **)command) + 1);
  for (size_t index = 0; command[index]; index++)
    if (!(arguments[index] = expand(space, command[index], trial, error)))
      return NULL;
  return g_steal_pointer(&arguments);
}

char *td_command_input(const TdSpace *space, const TdTrial *trial) {
  g_autoptr(TdWriter) writer = td_writer_new_memory();
  td_json_point(writer, space, trial->point);
  td_write_line_end(writer);
  return g_strdup(td_writer_text(writer, NULL));
}

/* An unknown name beside a missing output is taken for a misspelling, and refused. */
static bool read_object(const TdSpace *space, const char *line, double *outputs, char **notes, GError **error) {
  g_autoptr(json_t) object = td_json_parse(line, strlen(line), error);
  if (!object)
    return false;
  g_autoptr(json_t) known = json_object();
  g_autoptr(json_t) extra = json_object();
  for (void *member = json_object_iter(object); member; member = json_object_iter_next(object, member)) {
    const char *name = json_object_iter_key(member);
    json_t *value = json_object_iter_value(member);
    if (td_space_output(space, name)) {
      json_object_set(known, name, value);
      continue;
    }
    g_autofree char *text = td_json_plain_text(value);
    json_object_set_new(extra, name, json_string(text));
  }
  bool complete = json_object_size(known) == space->output_count;
  if (complete && json_object_size(extra))
    *notes = json_dumps(extra, 0);
  return td_json_read_outputs(space, complete ? known : object, outputs, error);
}

static bool is_missing(const char *word) {
  static const char *const marks[] = {"nan", "-nan", "na", "null", "none", NULL};
  g_autofree char *lower = g_ascii_strdown(word, -1);
  return g_strv_contains(marks, lower);
}

static bool read_numbers(const TdSpace *space, const char *line, double *outputs, GError **error) {
  g_auto(GStrv) words = g_strsplit_set(line, " \t,;[]()", -1);
  size_t count = 0;
  for (char **word = words; *word; word++) {
    double value = NAN;
    if (!**word)
      continue;
    if (!is_missing(*word) && !td_number_parse(*word, strlen(*word), &value))
      return td_fail(error, TD_ERROR_FAILED, "it is neither a JSON object nor finite numbers");
    if (count < space->cell_count)
      outputs[count] = value;
    count++;
  }
  return count == space->cell_count ||
         td_fail(error, TD_ERROR_FAILED, "it has %zu numbers, and the study needs %zu", count, space->cell_count);
}

bool td_command_read(const TdSpace *space, const char *line, double *outputs, char **notes, GError **error) {
  if (!*line)
    return td_fail(error, TD_ERROR_FAILED, "the command printed no outputs");
  g_autoptr(GError) cause = NULL;
  if (*line == '{' ? read_object(space, line, outputs, notes, &cause) : read_numbers(space, line, outputs, &cause))
    return true;
  g_autofree char *start = g_utf8_substring(line, 0, MIN(g_utf8_strlen(line, -1), 200));
  return td_fail(error, TD_ERROR_FAILED, "cannot read the last line of output, '%s': %s", start, cause->message);
}
