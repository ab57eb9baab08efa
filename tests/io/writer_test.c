#include "tests/support/test.h"

#include <errno.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

TEST(writer, json) {
  g_autoptr(TdWriter) writer = td_writer_new_memory();
  td_json_open(writer, '{');
  td_json_key(writer, "a\"\\\n\t\xFFé");
  td_json_array(writer, &(TdShape){2, {2, 2}}, (double[]){1, NAN, -0.5, INFINITY});
  td_json_key(writer, "empty");
  td_json_array(writer, &(TdShape){2, {0, 2}}, NULL);
  td_json_key(writer, "done");
  td_json_bool(writer, true);
  td_json_close(writer, '}');
  CHECK_CONTAINS(td_writer_text(writer, NULL),
                 "{\"a\\\"\\\\\\n\\u0009\\ufffdé\": [[1, null], [-0.5, null]], \"empty\": [], \"done\": true}");
}

static bool holds(const char *path, const char *want) {
  g_autofree char *text = td_text_load(path, 100, NULL, NULL);
  return g_strcmp0(text, want) == 0;
}

TEST(writer, a_file_changes_only_when_finished) {
  const char *path = test_file("out", "old");
  g_autofree char *link = g_strconcat(path, ".link", NULL);
  REQUIRE(chmod(path, 0600) == 0 && symlink(path, link) == 0, NULL);
  g_autoptr(TdWriter) writer = td_writer_new_file(link, NULL);
  td_write_text(writer, "new");
  CHECK(td_writer_flush(writer, NULL) && holds(path, "old"));
  CHECK(td_writer_finish(writer, NULL) && holds(path, "new"));
  struct stat status;
  CHECK(stat(path, &status) == 0 && (status.st_mode & 0777) == 0600);
}

TEST(writer, failures_are_reported) {
  g_autoptr(GError) error = NULL;
  g_autoptr(TdWriter) writer = td_writer_new_file("/dev/full", &error);
  REQUIRE(writer, error);
  td_write_number(writer, 1);
  CHECK(!td_writer_finish(writer, NULL) && td_writer_failure(writer) == ENOSPC);
  g_autofree char *path = g_build_filename(test_folder(), "absent", "out", NULL);
  REQUIRE(!td_writer_new_file(path, &error), NULL);
  CHECK_CONTAINS(error->message, "absent/out: No such file");
}
