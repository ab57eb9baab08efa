/* Runs the examples in README.md and the manual. doc/development.md describes the convention. */
#include "tests/support/test.h"

#define FENCE "```"

/* Runs the command that starts at `line` in `folder`, and returns the line after its output. */
static char **run_command(const char *page, const char *folder, char **line) {
  g_autoptr(GString) command = g_string_new(*line + strlen("$ "));
  while (g_str_has_suffix(*line++, "\\") && *line)
    g_string_append_printf(command, "\n%s", *line);
  g_autoptr(GString) want = g_string_new(NULL);
  for (; *line && !g_str_has_prefix(*line, "$ ") && !g_str_has_prefix(*line, FENCE); line++)
    g_string_append_printf(want, "%s\n", *line);
  g_auto(TestRun) run = test_shell("cd '%s' && exec 2>&1\n%s", folder, command->str);
  bool right_status = run.status == 0 || (run.status <= 2 && strstr(want->str, "error"));
  bool right_output = want->len == 0 || test_text_matches(g_strchomp(want->str), g_strchomp(run.output));
  g_autofree char *message =
      g_strdup_printf("%s: `%s` gave status %d and:\n%.2000s", page, command->str, run.status, run.output);
  test_check(right_status && right_output, message, __FILE__, __LINE__);
  return line;
}

/* Handles the block whose opening fence is at `line`, and returns the line after it. */
static char **run_block(const char *page, const char *folder, char **line) {
  bool console = g_str_equal(*line, FENCE "console");
  const char *file = strstr(*line, "file=");
  g_autoptr(GString) text = g_string_new(NULL);
  for (line++; *line && !g_str_has_prefix(*line, FENCE);)
    if (console && g_str_has_prefix(*line, "$ "))
      line = run_command(page, folder, line);
    else
      g_string_append_printf(text, "%s\n", *line++);
  if (file) {
    g_autofree char *path = g_build_filename(folder, file + strlen("file="), NULL);
    test_file(path, text->str);
  }
  return *line ? line + 1 : line;
}

static void run_page(const char *page) {
  g_autofree char *path = g_build_filename(g_getenv("TIDINGS_SOURCE"), page, NULL);
  g_autofree char *folder = g_path_get_basename(page);
  g_autoptr(GError) error = NULL;
  g_autofree char *text = td_text_load(path, SIZE_MAX, NULL, &error);
  REQUIRE(text, error);
  g_auto(TestRun) copy = test_shell("mkdir '%s' && cd '%s' && cp -r --no-preserve=mode \"$TIDINGS_SOURCE/models\" "
                                    "\"$TIDINGS_SOURCE/plugins/examples\" .",
                                    folder, folder);
  REQUIRE(copy.status == 0, NULL);
  g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
  for (char **line = lines; *line;)
    line = g_str_has_prefix(*line, FENCE) ? run_block(page, folder, line) : line + 1;
}

TEST(manual, examples_give_the_output_shown) {
  g_auto(TestRun) list = test_shell("cd \"$TIDINGS_SOURCE\" && ls README.md doc/*.md | grep -F \"$PAGE\"");
  REQUIRE(CHECK(list.status == 0), NULL);
  g_auto(GStrv) pages = g_strsplit(g_strchomp(list.output), "\n", -1);
  for (char **page = pages; *page; page++)
    run_page(*page);
}

TEST(manual, output_is_compared_to_the_digits_shown) {
  CHECK(test_text_matches("a,1.23,-2.5e-3\n...\nend", "a,1.2345,-0.00254\nb\nc\nend"));
  CHECK(!test_text_matches("1.23", "1.25") && !test_text_matches("3", "3.1") && !test_text_matches("a", "ab") &&
        !test_text_matches("a...c", "ab"));
}
