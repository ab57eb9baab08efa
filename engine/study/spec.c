#include "study/spec.h"

#include "language/lower.h"
#include "language/suggest.h"
#include <math.h>
#include <tidings/text.h>

#define MOST_COUNT 1e9

struct TdSpec {
  const TdDescriptor *descriptor;
  const TdOption *options;
  size_t option_count;
  bool open;
  TdSetting *items;
  TdSettings settings;
  TdSource *source; /* A copy, for errors that come later. */
  TdSpan span;
  GPtrArray *memory;
};

static void *keep(TdSpec *spec, void *memory) {
  g_ptr_array_add(spec->memory, memory);
  return memory;
}

static void spec_clear(void *memory) {
  TdSpec *spec = memory;
  td_source_free(spec->source);
  g_ptr_array_unref(spec->memory);
}

TdSpec *td_spec_ref(TdSpec *spec) {
  return g_atomic_rc_box_acquire(spec);
}

void td_spec_unref(TdSpec *spec) {
  if (spec)
    g_atomic_rc_box_release_full(spec, spec_clear);
}

const TdDescriptor *td_spec_descriptor(const TdSpec *spec) {
  return spec->descriptor;
}

const TdSettings *td_spec_settings(const TdSpec *spec) {
  return &spec->settings;
}

bool td_spec_fail(const TdSpec *spec, const TdFault *fault, GError **error) {
  return td_fail_at(error, spec->span, "%s: %s", spec->descriptor->name, fault->message);
}

/* Such as "auto | none | NUMBER >= 0". */
static char *describe_values(const TdOption *option) {
  static const char *const types[] = {NULL, "NUMBER", "NUMBER > 0", "NUMBER >= 0", "COUNT", "TEXT"};
  g_auto(GStrv) words = g_strsplit(option->words ? option->words : "", "|", 0);
  g_autofree char *listed = g_strjoinv(" | ", words);
  const char *type = option->type < G_N_ELEMENTS(types) ? types[option->type] : NULL;
  return g_strconcat(listed, *listed && type ? " | " : "", type, option->most_rank ? ", or an array of them" : "",
                     NULL);
}

char *td_option_describe(const TdOption *option) {
  g_autofree char *values = describe_values(option);
  return g_strconcat(option->name, " = ", values, option->initial ? " (default: " : NULL, option->initial, ")", NULL);
}

/* Takes `word` if the option allows it. */
static bool set_word(TdSpec *spec, const TdOption *option, const char *word, TdSetting *setting) {
  g_auto(GStrv) words = g_strsplit(option->words ? option->words : "", "|", 0);
  size_t choice = 0;
  while (words[choice] && !g_str_equal(words[choice], word))
    choice++;
  if (!words[choice] && option->type != TD_OPTION_TEXT)
    return false;
  *setting = (TdSetting){.name = option->name, .word = keep(spec, g_strdup(word)), .choice = choice};
  return true;
}

static void set_numbers(TdSpec *spec, const char *name, TdShape shape, const double *values, TdSetting *setting) {
  const double *copy = keep(spec, g_memdup2(values, td_shape_count(&shape) * sizeof(double)));
  *setting = (TdSetting){.name = name, .values = copy, .shape = shape};
}

static void set_default(TdSpec *spec, const TdOption *option, TdSetting *setting) {
  *setting = (TdSetting){.name = option->name};
  double number = 0;
  if (option->initial && !set_word(spec, option, option->initial, setting) &&
      td_number_parse(option->initial, strlen(option->initial), &number))
    set_numbers(spec, option->name, (TdShape){0}, &number, setting);
}

static bool allows(const TdOption *option, const TdTensor *value) {
  size_t count = td_shape_count(&value->shape);
  bool allowed = count && value->shape.rank <= option->most_rank;
  for (size_t index = 0; allowed && index < count; index++) {
    double number = value->numbers[index];
    allowed = isfinite(number) && (option->type == TD_OPTION_NUMBER || number >= 0) &&
              (option->type != TD_OPTION_POSITIVE || number > 0) &&
              (option->type != TD_OPTION_COUNT || (number == floor(number) && number <= MOST_COUNT));
  }
  return allowed;
}

static bool set_option(TdSpec *spec, TdScope *scope, const TdOption *option, const TdSyntax *argument,
                       TdSetting *setting, GError **error) {
  bool wordlike = argument->kind == TD_SYNTAX_NAME || argument->kind == TD_SYNTAX_STRING;
  if (wordlike && set_word(spec, option, argument->text, setting))
    return true;
  bool misspelt = wordlike && option->words && !td_scope_find(scope, argument->text);
  if (option->type != TD_OPTION_WORD && option->type != TD_OPTION_TEXT && !misspelt) {
    TdTensor value;
    if (!td_lower_known(scope, argument, "an option", &value, error))
      return false;
    if (allows(option, &value)) {
      set_numbers(spec, option->name, value.shape, value.numbers, setting);
      return true;
    }
  }
  g_autofree char *values = describe_values(option);
  return td_fail_at(error, argument->span, "the option '%s' of %s takes %s", option->name, spec->descriptor->name,
                    values);
}

static bool fail_unknown(const TdSpec *spec, const TdToken *label, GError **error) {
  g_autofree const char **names = g_new0(const char *, spec->option_count + 1);
  for (size_t index = 0; index < spec->option_count; index++)
    names[index] = spec->options[index].name;
  g_autofree char *listed = g_strjoinv(", ", (char **)names);
  g_autofree char *suggestion = td_suggest(label->text, spec->option_count, names);
  return td_fail_at(error, label->span, "%s has no option '%s'; it has %s%s", spec->descriptor->name, label->text,
                    *listed ? listed : "none", suggestion);
}

static bool set_argument(TdSpec *spec, TdScope *scope, const TdSyntax *argument, GHashTable *seen, GError **error) {
  const TdToken *label = argument->label;
  if (!label)
    return td_fail_at(error, argument->span, "an option needs its name\nWrite %s(NAME = VALUE).",
                      spec->descriptor->name);
  if (!g_hash_table_add(seen, (void *)label->text))
    return td_fail_at(error, label->span, "the option '%s' is given twice", label->text);
  for (size_t index = 0; index < spec->option_count; index++)
    if (g_str_equal(spec->options[index].name, label->text))
      return set_option(spec, scope, &spec->options[index], argument, &spec->items[index], error);
  if (!spec->open)
    return fail_unknown(spec, label, error);
  TdOption option = {.name = keep(spec, g_strdup(label->text)), .type = TD_OPTION_NUMBER, .most_rank = TD_MOST_RANK};
  return set_option(spec, scope, &option, argument, &spec->items[spec->settings.count++], error);
}

/* Whether the plugin has every callback that the host relies on. */
static bool take_descriptor(TdSpec *spec, const TdDescriptor *descriptor) {
  spec->descriptor = descriptor;
  if (descriptor->kind == TD_KIND_ACQUISITION) {
    const TdAcquisitionType *type = (const TdAcquisitionType *)descriptor;
    spec->options = type->options;
    return type->score;
  }
  const TdSurrogateType *type = (const TdSurrogateType *)descriptor;
  spec->options = type->options;
  spec->open = type->open_options;
  return type->create && type->destroy && type->condition && type->predict;
}

static bool find_plugin(TdSpec *spec, TdHost *host, TdKind kind, const TdSyntax *syntax, GError **error) {
  if (syntax->kind != TD_SYNTAX_NAME && syntax->kind != TD_SYNTAX_CALL)
    return td_fail_at(error, syntax->span, "expected the %s's name, with any options as NAME(OPTION = VALUE)",
                      td_kind_name(kind));
  g_autoptr(GError) cause = NULL;
  const TdDescriptor *descriptor = td_host_find(host, kind, syntax->text, &cause);
  if (!descriptor)
    return td_fail_at(error, syntax->span, "%s", cause->message);
  return take_descriptor(spec, descriptor) ||
         td_fail_at(error, syntax->span, "the %s %s from %s lacks a callback that it must have", td_kind_name(kind),
                    descriptor->name, td_descriptor_origin(descriptor));
}

TdSpec *td_spec_lower(TdHost *host, TdKind kind, TdScope *scope, const TdSyntax *syntax, const char *folder,
                      GError **error) {
  g_autoptr(TdSpec) spec = g_atomic_rc_box_new0(TdSpec);
  spec->memory = g_ptr_array_new_with_free_func(g_free);
  spec->source = td_source_new(syntax->span.source->name, syntax->span.source->text, -1, error);
  spec->span = (TdSpan){spec->source, syntax->span.offset, syntax->span.length};
  if (!spec->source || !find_plugin(spec, host, kind, syntax, error))
    return NULL;
  static const TdOption no_options = {0};
  if (!spec->options)
    spec->options = &no_options;
  while (spec->options[spec->option_count].name)
    spec->option_count++;
  spec->items = keep(spec, g_new0(TdSetting, spec->option_count + syntax->count + 1));
  spec->settings = (TdSettings){spec->option_count, spec->items, keep(spec, g_strdup(folder))};
  for (size_t index = 0; index < spec->option_count; index++)
    set_default(spec, &spec->options[index], &spec->items[index]);
  g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
  for (size_t index = 0; index < syntax->count; index++)
    if (!set_argument(spec, scope, syntax->children[index], seen, error))
      return NULL;
  return g_steal_pointer(&spec);
}

TdSpec *td_spec_parse(TdHost *host, TdKind kind, const char *text, GError **error) {
  g_autoptr(TdParser) parser = td_parser_new(td_source_new(td_kind_name(kind), text, -1, error), error);
  const TdSyntax *syntax = parser ? td_parse_sole_expression(parser, error) : NULL;
  if (!syntax)
    return NULL;
  g_autoptr(TdTerms) terms = td_terms_new();
  g_autoptr(TdScope) scope = td_scope_new(terms);
  return td_spec_lower(host, kind, scope, syntax, ".", error);
}
