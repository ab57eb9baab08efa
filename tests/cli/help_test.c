/* --help, and the man page and the completion that are derived from it. */
#include "cli/commands.h"
#include "tests/support/test.h"

#define NAME(name) #name,
static const char *const commands[] = {COMMANDS(NAME) NULL};

TEST(help, every_example_runs_in_a_copy_of_the_shipped_folder) {
  for (const char *const *command = commands; *command; command++) {
    g_auto(TestRun) run =
        test_shell("set -e -o pipefail; command=%s\n"
                   "cp -r --no-preserve=mode \"$(tidings --help | sed -n 's/.* copy of the folder //p')\" $command\n"
                   "cd $command; tidings help $command | sed '1,/^Example:/d' > example\n"
                   "grep -q \"tidings $command \" example; . ./example",
                   *command);
    g_autofree char *message = g_strdup_printf("%s: status %d: %s", *command, run.status, run.errors);
    test_check(run.status == 0, message, __FILE__, __LINE__);
  }
}

TEST(help, the_man_page_has_every_command_and_option) {
  g_auto(TestRun) page = test_shell("sed 's/\\\\-/-/g' \"$TIDINGS_BUILD/doc/tidings.1\"");
  for (const char *const *command = commands; *command; command++) {
    g_autofree char *heading = g_strdup_printf("\n.SS tidings %s ", *command);
    CHECK_CONTAINS(page.output, heading);
    g_auto(TestRun) help = test_shell("tidings %s --help | grep -oP '^  \\K(-[^h], )?--[a-z-]+'", *command);
    g_auto(GStrv) options = g_strsplit(g_strchomp(help.output), "\n", -1);
    for (char **option = options; *option; option++) {
      g_autofree char *entry = g_strdup_printf(".TP\n\\fB%s", *option);
      CHECK_CONTAINS(page.output, entry);
    }
  }
  CHECK(!strstr(page.output, "\n@"));
}

static void check_completion(const char *line, const char *want) {
  g_auto(TestRun) run = test_shell(". \"$TIDINGS_SOURCE/engine/cli/completion/tidings\"\n"
                                   "COMP_WORDS=(tidings %s); COMP_CWORD=$((${#COMP_WORDS[@]} - 1))\n"
                                   "_tidings tidings \"${COMP_WORDS[-1]}\"; echo \"<${COMPREPLY[*]}>\"",
                                   line);
  CHECK_CONTAINS(run.output, want);
}

TEST(help, completion_offers_commands_options_and_shipped_names) {
  test_file("lm.model", "");
  check_completion("t", "<tell trials>");
  check_completion("infer lmc --fi", "<--fit --fix>");
  check_completion("report s.study --o", "<--output>");
  check_completion("infer lm", "<lmc lm.model>");
  check_completion("compare par", "<partial-obs>");
  check_completion("optimize s.study -- simulate --t", "<>");
}
