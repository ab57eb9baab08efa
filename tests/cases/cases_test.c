/* Whole commands against answers that were computed independently. Each folder GROUP/NAME has a case.json with the
 * arguments, and either the JSON to expect, where numbers agree to abs + rel * |expected|, or words of the error. */
#include "tests/support/test.h"

#include <jansson.h>
#include <math.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* Returns the place of the first difference as a new string, or NULL. Other keys may be there too. */
static char *find_difference(const json_t *spec, json_t *want, const json_t *got) {
  const char *key;
  size_t index;
  json_t *part;
  json_object_foreach(want, key, part) {
    g_autofree char *inner = find_difference(spec, part, json_object_get(got, key));
    if (inner)
      return g_strconcat(".", key, inner, NULL);
  }
  json_array_foreach(want, index, part) {
    g_autofree char *inner = find_difference(spec, part, json_array_get(got, index));
    if (inner)
      return g_strdup_printf("[%zu]%s", index + 1, inner);
  }
  if (json_is_number(want) && json_is_number(got)) {
    double wanted = json_number_value(want);
    double allowed = json_number_value(json_object_get(spec, "abs")) +
                     json_number_value(json_object_get(spec, "rel")) * fabs(wanted);
    return fabs(json_number_value(got) - wanted) <= allowed
               ? NULL
               : g_strdup_printf(" is %.17g, not %.17g", json_number_value(got), wanted);
  }
  bool same = json_is_object(want)  ? json_is_object(got)
              : json_is_array(want) ? json_is_array(got) && json_array_size(got) == json_array_size(want)
                                    : json_equal(want, got);
  return same ? NULL : g_strdup(" is missing or differs");
}

/* A stream's lines become one array. */
static json_t *parse_output(char *output, bool lines) {
  g_autofree char *text =
      lines ? g_strconcat("[", g_strdelimit(g_strchomp(output), "\n", ','), "]", NULL) : g_strdup(output);
  return json_loads(text, 0, NULL);
}

static TestRun run_command(const char *folder, const json_t *spec) {
  g_autoptr(GString) command = g_string_new("tidings");
  size_t index;
  json_t *argument;
  json_array_foreach(json_object_get(spec, "args"), index, argument) {
    g_autofree char *quoted = g_shell_quote(json_string_value(argument));
    g_string_append_printf(command, " %s", quoted);
  }
  const char *input = json_string_value(json_object_get(spec, "stdin"));
  g_autofree char *place = g_shell_quote(folder);
  return test_shell("cd %s && %s < %s", place, command->str, input ? input : "/dev/null");
}

static void run_case(const char *folder) {
  g_autofree char *path = g_build_filename(folder, "case.json", NULL);
  g_autoptr(json_t) spec = json_load_file(path, 0, NULL);
  REQUIRE(spec, NULL);
  g_auto(TestRun) run = run_command(folder, spec);
  json_t *words = json_object_get(spec, "error");
  g_autofree char *outcome = g_strdup_printf("%s: status %d: %s", folder, run.status, run.errors);
  if (!test_check(run.status == (words ? 1 : 0), outcome, __FILE__, __LINE__))
    return;
  for (size_t index = 0; index < json_array_size(words); index++)
    CHECK_CONTAINS(run.errors, json_string_value(json_array_get(words, index)));
  if (words)
    return;
  g_autoptr(json_t) got = parse_output(run.output, json_object_get(spec, "stdin"));
  g_autofree char *difference = find_difference(spec, json_object_get(spec, "expect"), got);
  g_autofree char *message = g_strconcat(folder, ": ", difference, NULL);
  test_check(!difference, message, __FILE__, __LINE__);
}

static void run_group(const char *group) {
  g_autofree char *path = g_build_filename(g_getenv("TIDINGS_SOURCE"), "tests", "cases", group, NULL);
  g_autoptr(GError) error = NULL;
  g_autoptr(GDir) folders = g_dir_open(path, 0, &error);
  REQUIRE(folders, error);
  for (const char *name = g_dir_read_name(folders); name; name = g_dir_read_name(folders)) {
    g_autofree char *folder = g_build_filename(path, name, NULL);
    run_case(folder);
  }
}

TEST(cases, chains) {
  run_group("chains");
}

TEST(cases, errors) {
  run_group("errors");
}

TEST(cases, learning) {
  run_group("learning");
}

TEST(cases, loops) {
  run_group("loops");
}

TEST(cases, precision) {
  run_group("precision");
}

TEST(cases, streams) {
  run_group("streams");
}

TEST(cases, surrogates) {
  run_group("surrogates");
}

TEST(cases, families) {
  run_group("families");
}
