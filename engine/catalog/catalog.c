#include "catalog/check.h"

#include "inference/rules/describe.h"
#include <math.h>
#include <tidings/surrogate.h>

static void describe_node(const TdNode *node, GString *text) {
  g_string_append_c(text, '(');
  for (size_t port = 0; port < TD_MOST_PORTS && node->ports[port].name; port++) {
    bool optional = node->ports[port].flags & TD_PORT_OPTIONAL;
    g_string_append_printf(text, "%s%s%s%s%s", port ? ", " : "", optional ? "[" : "", node->ports[port].name,
                           node->ports[port].flags & TD_PORT_NAMED ? " =" : "", optional ? "]" : "");
  }
  g_string_append_c(text, ')');
}

static void describe_options(const TdOption *options, GString *text) {
  for (const TdOption *option = options; option && option->name; option++) {
    g_autofree char *words = td_option_describe(option);
    g_string_append_printf(text, "  option %s\n", words);
    if (option->help)
      g_string_append_printf(text, "    %s\n", option->help);
  }
}

char *td_descriptor_describe(const TdDescriptor *descriptor) {
  GString *text = g_string_new("");
  g_string_append_printf(text, "%s %s", td_kind_name(descriptor->kind), descriptor->name);
  if (descriptor->kind == TD_KIND_NODE)
    describe_node((const TdNode *)descriptor, text);
  if (descriptor->summary)
    g_string_append_printf(text, "\n  %s", descriptor->summary);
  if (descriptor->kind == TD_KIND_NODE) {
    g_autofree char *rules = td_node_describe_rules((const TdNode *)descriptor, "\n  rule for ");
    g_string_append(text, rules);
  }
  g_string_append_c(text, '\n');
  if (descriptor->kind == TD_KIND_SURROGATE)
    describe_options(((const TdSurrogateType *)descriptor)->options, text);
  if (descriptor->kind == TD_KIND_ACQUISITION)
    describe_options(((const TdAcquisitionType *)descriptor)->options, text);
  return g_string_free(text, false);
}

bool td_check_fail(TdCheck *check, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *fault = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  return td_fail(check->error, TD_ERROR_FAILED, "the %s %s (%s) fails its check: %s",
                 td_kind_name(check->descriptor->kind), check->descriptor->name,
                 td_descriptor_origin(check->descriptor), fault);
}

void td_check_note(TdCheck *check, const char *subject) {
  if (!g_ptr_array_find_with_equal_func(check->subjects, subject, g_str_equal, NULL))
    g_ptr_array_add(check->subjects, (char *)subject);
}

bool td_check_within(TdCheck *check, double tolerance, const char *subject, double got, double wanted,
                     const char *format, ...) {
  td_check_note(check, subject);
  if (got == wanted || (isfinite(wanted) && fabs(got - wanted) <= tolerance * (1 + fabs(wanted))))
    return true;
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *name = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  if (isnan(got))
    return td_check_fail(check, "%s is NaN", name);
  return td_check_fail(check, "%s is %.8g, but should be %.8g", name, got, wanted);
}

char *td_descriptor_check(TdHost *host, const TdDescriptor *descriptor, GError **error) {
  g_autoptr(GPtrArray) subjects = g_ptr_array_new();
  TdCheck check = {host, descriptor, td_random_stream(1, 0, "plugin checks"), subjects, error};
  TdKind kind = descriptor->kind;
  if ((kind == TD_KIND_NODE && !td_check_node(&check, (const TdNode *)descriptor)) ||
      (kind == TD_KIND_SURROGATE && !td_check_surrogate(&check, (const TdSurrogateType *)descriptor)) ||
      (kind == TD_KIND_ACQUISITION && !td_check_acquisition(&check)))
    return NULL;
  if (subjects->len == 0)
    return g_strdup(kind == TD_KIND_FAMILY ? "with the nodes that give it" : "nothing to compare");
  g_ptr_array_add(subjects, NULL);
  return g_strjoinv(", ", (char **)subjects->pdata);
}
