#include "cli/cli.h"

#include <stdio.h>

static bool is_named(const Cli *cli, const TdDescriptor *descriptor) {
  for (int index = 0; index < cli->count; index++)
    if (g_str_equal(cli->arguments[index], descriptor->name) ||
        g_str_equal(cli->arguments[index], td_kind_name(descriptor->kind)))
      return true;
  return false;
}

static bool is_new(const Cli *cli, const TdDescriptor *descriptor) {
  return cli->plugins && g_strv_contains((const char *const *)cli->plugins, td_descriptor_origin(descriptor));
}

static bool show(const Cli *cli, const TdDescriptor *descriptor, bool check, GError **error) {
  g_autofree char *text = td_descriptor_describe(descriptor);
  printf("%s  from %s\n", text, td_descriptor_origin(descriptor));
  fflush(stdout);
  g_autofree char *checked = check ? td_descriptor_check(cli->host, descriptor, error) : NULL;
  if (checked)
    printf("  checked: %s\n", checked);
  return checked || !check;
}

static bool check_names(const Cli *cli, const GPtrArray *all, GError **error) {
  for (int index = 0; index < cli->count; index++) {
    Cli one = {.count = 1, .arguments = cli->arguments + index};
    bool known = false;
    for (size_t place = 0; place < all->len; place++)
      known |= is_named(&one, all->pdata[place]);
    if (!known)
      return td_fail(error, TD_ERROR_FAILED,
                     "no plugin has '%s'\n'tidings plugins' lists them all; to check a file, give --plugin FILE.",
                     cli->arguments[index]);
  }
  return true;
}

static bool run(Cli *cli, GError **error) {
  gboolean check = false;
  const GOptionEntry options[] = {
      OPTION_FLAG("check", &check, "Check what is listed against numerical answers (always, with --plugin)"),
      G_OPTION_ENTRY_NULL};
  if (!cli_parse(cli, options, 0, G_MAXINT, error))
    return false;
  g_autoptr(GPtrArray) all = g_ptr_array_new();
  for (TdKind kind = 0; kind < TD_KIND_COUNT; kind++)
    g_ptr_array_extend_and_steal(all, td_host_list(cli->host, kind));
  if (!check_names(cli, all, error))
    return false;
  for (size_t place = 0; place < all->len; place++) {
    const TdDescriptor *descriptor = all->pdata[place];
    bool listed = cli->count > 0 ? is_named(cli, descriptor) : !cli->plugins || is_new(cli, descriptor);
    if (listed && !show(cli, descriptor, check || is_new(cli, descriptor), error))
      return false;
  }
  return true;
}

const Command plugins_command = {"plugins", "[NAME...]",
                                 "List nodes, surrogates and acquisitions, or check a new plugin",
                                 "tidings plugins surrogate\n  tidings plugins poisson --check", run};
