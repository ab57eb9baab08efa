#include "cli/names.h"

void names_add(GPtrArray *names, const char *name) {
  if (*name && !g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
    g_ptr_array_add(names, g_strdup(name));
}

void names_add_lists(GPtrArray *names, char **lists) {
  for (char **list = lists; list && *list; list++) {
    g_auto(GStrv) parts = g_strsplit(*list, ",", -1);
    for (char **part = parts; *part; part++)
      names_add(names, g_strstrip(*part));
  }
}

char **names_end(GPtrArray *names) {
  g_ptr_array_add(names, NULL);
  return (char **)g_ptr_array_free(names, FALSE);
}

char **split_names(char **lists) {
  GPtrArray *names = g_ptr_array_new();
  names_add_lists(names, lists);
  return names_end(names);
}
