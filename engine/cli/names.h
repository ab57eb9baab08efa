/* Lists of names on the command line. */
#pragma once

#include <glib.h>

/* The names in options such as `--fix a,b --fix c`, in a new array that ends with NULL. */
char **split_names(char **lists);

/* Its parts, for lists with other sources too. Each name is added once, as a copy. */
void names_add(GPtrArray *names, const char *name);
void names_add_lists(GPtrArray *names, char **lists);
char **names_end(GPtrArray *names);
