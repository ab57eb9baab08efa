/* Where plugins and shipped files are found. */
#pragma once

#include <glib.h>

/* The folders of TIDINGS_PLUGIN_PATH, then the installed one. An empty entry is skipped: it is not the working
 * directory. */
GStrv td_plugin_folders(void);

/* The names in a folder that end in `extension`, sorted. */
GPtrArray *td_folder_entries(const char *folder, const char *extension);
