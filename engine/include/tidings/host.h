/* The host holds what models and studies can name: built-in nodes, plugins and linked libraries.
 * It must outlive everything made from it. Look-ups are safe from any thread. */
#pragma once

#include <tidings/error.h>

TD_API const char *td_version(void);

TD_API TdHost *td_host_new(void);
TD_API void td_host_free(TdHost *host);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TdHost, td_host_free)

/* The most threads that any one job uses. The default is the number of processors. Results do not depend on it. */
TD_API void td_host_set_threads(TdHost *host, unsigned threads);
TD_API unsigned td_host_threads(const TdHost *host);

/* Adds a plugin's descriptors. They override earlier ones of the same kind and name. */
TD_API bool td_host_load(TdHost *host, const char *path, GError **error);
/* The same for descriptors in the calling program. `origin` names them in errors. */
TD_API bool td_host_add(TdHost *host, const TdPlugin *plugin, const char *origin, GError **error);

/* Makes a shared library's functions available to `extern`. */
TD_API bool td_host_link(TdHost *host, const char *library, GError **error);

/* Finds a descriptor, loading it from TIDINGS_PLUGIN_PATH or the installed plugins if need be.
 * Cast the result to its kind's type. The error lists the names there are. */
TD_API const TdDescriptor *td_host_find(TdHost *host, TdKind kind, const char *name, GError **error);

/* Every descriptor of a kind, by name, after loading all the plugins on the path. */
TD_API GPtrArray *td_host_list(TdHost *host, TdKind kind);

/* The file that a descriptor from td_host_find or td_host_list came from, or "built in". */
TD_API const char *td_descriptor_origin(const TdDescriptor *descriptor);

/* "node", "surrogate" and so on. */
TD_API const char *td_kind_name(TdKind kind);

/* The folder of the shipped models, experiments and sample files. */
TD_API char *td_shipped_folder(void);

/* `name` if that is a file, or else the path of the shipped `name` + `extension`. The error lists the shipped ones. */
TD_API char *td_shipped_path(const char *name, const char *extension, GError **error);
