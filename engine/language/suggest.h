/* Suggestions for misspelt names. */
#pragma once

#include <glib.h>

/* A new string to append to a message: "\nDid you mean 'NAME'?" for the nearest of `names`, or "" if none is near. */
char *td_suggest(const char *wrong, size_t count, const char *const *names);
