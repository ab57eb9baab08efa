#include "tests/support/test.h"

#include <tidings/plugin.h>

TEST(host, an_added_name_overrides_a_built_in_one) {
  g_autoptr(TdHost) host = td_host_new();
  CHECK_CONTAINS(td_descriptor_origin(td_host_find(host, TD_KIND_NODE, "flat", NULL)), "built in");
  static const TdNode node = {.descriptor = {sizeof(TdNode), TD_KIND_NODE, "flat", "Another."}};
  const TdPlugin plugin = {TD_ABI_VERSION, (const TdDescriptor *const[]){&node.descriptor, NULL}};
  CHECK(td_host_add(host, &plugin, "mine", NULL));
  CHECK_CONTAINS(td_descriptor_origin(td_host_find(host, TD_KIND_NODE, "flat", NULL)), "mine");
}

TEST(host, an_unknown_name_lists_those_there_are) {
  g_autoptr(TdHost) host = td_host_new();
  g_autoptr(GError) error = NULL;
  REQUIRE(!td_host_find(host, TD_KIND_NODE, "../flat", &error), NULL);
  CHECK_CONTAINS(error->message, "flat");
}
