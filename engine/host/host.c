#include "host/host.h"

#include "host/paths.h"
#include <dlfcn.h>
#include <gmodule.h>

/* Room for the largest descriptor. Each is copied into this much zeroed memory, so newer members read as zero. */
#define DESCRIPTOR_ROOM 1024

typedef struct {
  union {
    TdDescriptor descriptor;
    char room[DESCRIPTOR_ROOM];
  };
  char *origin;
} Entry;

struct TdHost {
  GMutex lock;
  GPtrArray *entries;   /* Entry, in order of precedence. */
  GPtrArray *libraries; /* GModule, for extern. */
  GHashTable *tried;    /* Files on the plugin path. */
  unsigned threads;
};

const char *td_version(void) {
  return PACKAGE_VERSION;
}

const char *td_kind_name(TdKind kind) {
  static const char *const names[TD_KIND_COUNT] = {"node",        "family",    "surrogate",
                                                   "acquisition", "objective", "renderer"};
  return names[kind];
}

static void entry_free(void *entry) {
  g_free(((Entry *)entry)->origin);
  g_free(entry);
}

static bool check_plugin(const TdPlugin *plugin, const char *origin, GError **error) {
  if (plugin->abi_version != TD_ABI_VERSION)
    return td_fail(error, TD_ERROR_FAILED, "plugin %s has ABI version %u, and this is version %d; rebuild it", origin,
                   plugin->abi_version, TD_ABI_VERSION);
  if (!plugin->descriptors)
    return td_fail(error, TD_ERROR_FAILED, "plugin %s has no list of descriptors", origin);
  for (const TdDescriptor *const *each = plugin->descriptors; *each; each++)
    if ((*each)->size <= sizeof(TdDescriptor) || (unsigned)(*each)->kind >= TD_KIND_COUNT || !(*each)->name)
      return td_fail(error, TD_ERROR_FAILED, "plugin %s: descriptor %td needs a size, a kind and a name", origin,
                     each - plugin->descriptors + 1);
  return true;
}

/* `place` is 0 to override what is there, and -1 to give way to it. */
static bool add_plugin(TdHost *host, const TdPlugin *plugin, const char *origin, int place, GError **error) {
  if (!check_plugin(plugin, origin, error))
    return false;
  for (const TdDescriptor *const *each = plugin->descriptors; *each; each++) {
    Entry *entry = g_new0(Entry, 1);
    memcpy(entry->room, *each, MIN((*each)->size, sizeof entry->room));
    entry->origin = g_strdup(origin);
    g_ptr_array_insert(host->entries, place, entry);
  }
  return true;
}

/* Modules stay loaded, as what a plugin has made may outlive the host that loaded it. */
static bool load_plugin(TdHost *host, const char *path, int place, GError **error) {
  g_autofree char *absolute = g_canonicalize_filename(path, NULL);
  GModule *module = g_module_open(absolute, G_MODULE_BIND_LOCAL);
  if (!module)
    return td_fail(error, TD_ERROR_FAILED, "cannot load plugin %s: %s", path, g_module_error());
  void *plugin = NULL;
  if (!g_module_symbol(module, "tidings_plugin", &plugin) || !plugin)
    return td_fail(error, TD_ERROR_FAILED, "plugin %s does not export tidings_plugin; end its source with TD_PLUGIN",
                   path);
  return add_plugin(host, plugin, path, place, error);
}

TdHost *td_host_new(void) {
  TdHost *host = g_new0(TdHost, 1);
  g_mutex_init(&host->lock);
  host->entries = g_ptr_array_new_with_free_func(entry_free);
  host->libraries = g_ptr_array_new();
  host->tried = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  host->threads = g_get_num_processors();
  add_plugin(host, &td_builtin_plugin, "built in", -1, NULL);
  return host;
}

void td_host_free(TdHost *host) {
  if (!host)
    return;
  g_mutex_clear(&host->lock);
  g_ptr_array_unref(host->entries);
  g_ptr_array_unref(host->libraries);
  g_hash_table_unref(host->tried);
  g_free(host);
}

void td_host_set_threads(TdHost *host, unsigned threads) {
  host->threads = MAX(threads, 1);
}

unsigned td_host_threads(const TdHost *host) {
  return host->threads;
}

bool td_host_load(TdHost *host, const char *path, GError **error) {
  return load_plugin(host, path, 0, error);
}

bool td_host_add(TdHost *host, const TdPlugin *plugin, const char *origin, GError **error) {
  return add_plugin(host, plugin, origin, 0, error);
}

bool td_host_link(TdHost *host, const char *library, GError **error) {
  g_autofree char *path =
      g_file_test(library, G_FILE_TEST_IS_REGULAR) ? g_canonicalize_filename(library, NULL) : g_strdup(library);
  GModule *module = g_module_open(path, G_MODULE_BIND_LOCAL);
  if (!module)
    return td_fail(error, TD_ERROR_FAILED, "cannot link %s: %s", library, g_module_error());
  g_ptr_array_add(host->libraries, module);
  return true;
}

/* A look-up also searches what a library depends on. Those are not offered, or any model could call `system`. */
static bool is_own_symbol(GModule *library, void *symbol) {
  Dl_info place;
  GModule *owner = dladdr(symbol, &place) ? g_module_open(place.dli_fname, G_MODULE_BIND_MASK) : NULL;
  if (owner)
    g_module_close(owner);
  return owner == library;
}

void *td_host_symbol(TdHost *host, const char *name) {
  for (guint index = 0; index < host->libraries->len; index++) {
    void *symbol = NULL;
    if (g_module_symbol(host->libraries->pdata[index], name, &symbol) &&
        is_own_symbol(host->libraries->pdata[index], symbol))
      return symbol;
  }
  return NULL;
}

static const TdDescriptor *find_loaded(const TdHost *host, TdKind kind, const char *name) {
  for (guint index = 0; index < host->entries->len; index++) {
    const TdDescriptor *descriptor = host->entries->pdata[index];
    if (descriptor->kind == kind && g_str_equal(descriptor->name, name))
      return descriptor;
  }
  return NULL;
}

/* Loads the files on the plugin path that are called `file`, or all of them if that is NULL. Keeps the first error. */
static void load_from_path(TdHost *host, const char *file, GError **error) {
  g_auto(GStrv) folders = td_plugin_folders();
  for (char **folder = folders; *folder; folder++) {
    g_autoptr(GPtrArray) files = td_folder_entries(*folder, ".so");
    for (guint index = 0; index < files->len; index++) {
      g_autofree char *path = g_build_filename(*folder, files->pdata[index], NULL);
      if ((file && !g_str_equal(file, files->pdata[index])) || g_hash_table_contains(host->tried, path))
        continue;
      if (load_plugin(host, path, -1, error && !*error ? error : NULL))
        g_hash_table_add(host->tried, g_steal_pointer(&path));
    }
  }
}

static int compare_descriptors(const void *left, const void *right) {
  return strcmp((*(const TdDescriptor *const *)left)->name, (*(const TdDescriptor *const *)right)->name);
}

GPtrArray *td_host_list(TdHost *host, TdKind kind) {
  g_mutex_lock(&host->lock);
  load_from_path(host, NULL, NULL);
  GPtrArray *list = g_ptr_array_new();
  for (guint index = 0; index < host->entries->len; index++) {
    TdDescriptor *descriptor = host->entries->pdata[index];
    if (find_loaded(host, kind, descriptor->name) == descriptor)
      g_ptr_array_add(list, descriptor);
  }
  g_mutex_unlock(&host->lock);
  g_ptr_array_sort(list, compare_descriptors);
  return list;
}

static void fail_unknown(TdHost *host, TdKind kind, const char *name, const GError *cause, GError **error) {
  g_autoptr(GPtrArray) list = td_host_list(host, kind);
  g_autoptr(GString) names = g_string_new("");
  for (guint index = 0; index < list->len; index++)
    g_string_append_printf(names, "%s%s", index ? ", " : "", ((TdDescriptor *)list->pdata[index])->name);
  td_fail(error, TD_ERROR_FAILED, "there is no %s '%s'; there are: %s%s%s", td_kind_name(kind), name, names->str,
          cause ? "\n" : "", cause ? cause->message : "");
}

const TdDescriptor *td_host_find(TdHost *host, TdKind kind, const char *name, GError **error) {
  g_autoptr(GError) cause = NULL;
  g_mutex_lock(&host->lock);
  if (!find_loaded(host, kind, name)) {
    g_autofree char *file = g_strconcat(name, ".so", NULL);
    load_from_path(host, file, &cause);
  }
  /* A file such as acquisitions.so comes next, which spares loading the renderers' large libraries. */
  if (!find_loaded(host, kind, name)) {
    g_autofree char *file = g_strconcat(td_kind_name(kind), "s.so", NULL);
    load_from_path(host, file, &cause);
  }
  if (!find_loaded(host, kind, name))
    load_from_path(host, NULL, &cause);
  const TdDescriptor *descriptor = find_loaded(host, kind, name);
  g_mutex_unlock(&host->lock);
  if (!descriptor)
    fail_unknown(host, kind, name, cause, error);
  return descriptor;
}

const char *td_descriptor_origin(const TdDescriptor *descriptor) {
  return ((const Entry *)descriptor)->origin;
}
