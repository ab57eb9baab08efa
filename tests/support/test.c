#include "tests/support/test.h"

#include <ftw.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

static char *folder;

bool test_check(bool held, const char *text, const char *file, int line) {
  return CU_assertImplementation(held, line, text, file, "", CU_FALSE);
}

bool test_close(double got, double want, double tolerance, const char *text, const char *file, int line) {
  if (fabs(got - want) <= tolerance * fmax(1, fabs(want)))
    return test_check(true, text, file, line);
  g_autofree char *message = g_strdup_printf("%s is %.17g, not %.17g within %g", text, got, want, tolerance);
  return test_check(false, message, file, line);
}

bool test_contains(const char *text, const char *part, const char *file, int line) {
  g_autofree char *message = g_strdup_printf("'%s' is not in: %.2000s", part, text ? text : "(nothing)");
  return test_check(text && strstr(text, part), message, file, line);
}

void test_abandon(const char *text, const GError *error, const char *file, int line) {
  char message[2000];
  g_snprintf(message, sizeof message, "%s: %s", text, error ? error->message : "false");
  CU_assertImplementation(CU_FALSE, line, message, file, "", CU_TRUE);
  abort();
}

const char *test_folder(void) {
  if (!folder)
    folder = g_dir_make_tmp("tidings-test-XXXXXX", NULL);
  return folder;
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED, int type G_GNUC_UNUSED,
                        struct FTW *walk G_GNUC_UNUSED) {
  return remove(path);
}

void test_remove_folder(void) {
  if (folder)
    nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
  g_clear_pointer(&folder, g_free);
}

const char *test_file(const char *name, const char *text) {
  g_autofree char *path = g_build_filename(test_folder(), name, NULL);
  g_autoptr(GError) error = NULL;
  remove(path); /* GLib 2.74 does not truncate a file that it writes in place. */
  REQUIRE(g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0644, &error), error);
  return g_intern_string(path);
}

TestRun test_shell(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *line = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  g_autofree char *script = g_strconcat(
      "export PATH=\"$TIDINGS_BUILD:$PATH\" PKG_CONFIG_PATH=\"$TIDINGS_BUILD/engine:$PKG_CONFIG_PATH\"\n", line, NULL);
  char *command[] = {"/bin/bash", "-c", script, NULL};
  TestRun run = {0};
  g_autoptr(GError) error = NULL;
  REQUIRE(g_spawn_sync(test_folder(), command, NULL, 0, NULL, NULL, &run.output, &run.errors, &run.status, &error),
          error);
  run.status = WIFEXITED(run.status) ? WEXITSTATUS(run.status) : 128 + WTERMSIG(run.status);
  return run;
}

void test_run_clear(TestRun *run) {
  g_free(run->output);
  g_free(run->errors);
}
