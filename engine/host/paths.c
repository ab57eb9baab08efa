#include "host/paths.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <tidings/host.h>

/* The folder `tidings` beside this library, so that an installation can be moved. */
static char *installed_folder(void) {
  static const char anchor = 0;
  Dl_info library = {0};
  dladdr(&anchor, &library);
  g_autofree char *path = g_canonicalize_filename(library.dli_fname, NULL);
  g_autofree char *folder = g_path_get_dirname(path);
  return g_build_filename(folder, "tidings", NULL);
}

GStrv td_plugin_folders(void) {
  g_autoptr(GStrvBuilder) folders = g_strv_builder_new();
  const char *path = g_getenv("TIDINGS_PLUGIN_PATH");
  g_auto(GStrv) entries = g_strsplit(path ? path : "", ":", -1);
  for (char **entry = entries; *entry; entry++)
    if (**entry)
      g_strv_builder_add(folders, *entry);
  g_autofree char *installed = installed_folder();
  g_strv_builder_add(folders, installed);
  return g_strv_builder_end(folders);
}

static int compare_names(const void *left, const void *right) {
  return strcmp(*(char *const *)left, *(char *const *)right);
}

GPtrArray *td_folder_entries(const char *folder, const char *extension) {
  GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GDir) directory = g_dir_open(folder, 0, NULL);
  for (const char *name; directory && (name = g_dir_read_name(directory));)
    if (g_str_has_suffix(name, extension))
      g_ptr_array_add(names, g_strdup(name));
  g_ptr_array_sort(names, compare_names);
  return names;
}

char *td_shipped_folder(void) {
  g_autofree char *installed = installed_folder();
  g_autofree char *link = g_build_filename(installed, "models", NULL);
  char folder[PATH_MAX];
  return g_strdup(realpath(link, folder) ? folder : link);
}

char *td_shipped_path(const char *name, const char *extension, GError **error) {
  if (g_file_test(name, G_FILE_TEST_EXISTS) && !g_file_test(name, G_FILE_TEST_IS_DIR))
    return g_strdup(name);
  g_autofree char *folder = td_shipped_folder();
  g_autofree char *wanted = g_strconcat(name, extension, NULL);
  g_autoptr(GPtrArray) files = td_folder_entries(folder, extension);
  g_autoptr(GString) names = g_string_new("");
  for (guint index = 0; index < files->len; index++) {
    const char *file = files->pdata[index];
    if (g_str_equal(file, wanted))
      return g_build_filename(folder, file, NULL);
    g_string_append_printf(names, "%s%.*s", index ? ", " : "", (int)(strlen(file) - strlen(extension)), file);
  }
  td_fail(error, TD_ERROR_FAILED, "there is no file '%s', and no shipped %s of that name; the shipped ones are: %s",
          name, extension + 1, names->str);
  return NULL;
}
