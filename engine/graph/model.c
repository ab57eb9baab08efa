#include "graph/model.h"

#include "language/bounds.h"
#include "language/suggest.h"
#include <math.h>

static bool declare_data(TdModel *model, const TdStatement *statement, GError **error) {
  const TdSyntax *target = statement->target;
  TdDataDeclaration data = {.name = statement->name->text,
                            .matrix = target->count == 3,
                            .columns = target->count == 2,
                            .sorted = statement->sorted,
                            .output = td_model_name(model, statement->name->text)->drawn};
  const TdSyntax *width = target->children[target->count - 1];
  if (data.matrix && width->kind == TD_SYNTAX_NUMBER) {
    if (width->number < 1 || width->number > TD_MOST_COLUMNS || width->number != floor(width->number))
      return td_fail_at(error, width->span, "the number of columns must be a whole number from 1 to the limit of %d",
                        TD_MOST_COLUMNS);
    data.columns = width->number;
  }
  for (guint index = 0; data.sorted && index < model->data->len; index++)
    if (td_model_data(model, index)->sorted)
      return td_fail_at(error, statement->span, "the rows are already sorted by '%s'",
                        td_model_data(model, index)->name);
  g_array_append_val(model->data, data);
  return true;
}

static bool analyse(TdModel *model, GError **error) {
  if (!td_parse_model(model->parser, &model->statements, error) || !td_model_collect_names(model, error))
    return false;
  td_model_classify_functions(model);
  for (size_t index = 0; index < model->statements.count; index++) {
    const TdStatement *statement = &model->statements.statements[index];
    if (statement->kind == TD_STATEMENT_DATA && !declare_data(model, statement, error))
      return false;
  }
  for (guint number = 0; number < model->names->len; number++) {
    const TdName *name = model->names->pdata[number];
    if (name->kind == TD_VARIABLE_LATENT || name->kind == TD_VARIABLE_FUNCTION)
      g_ptr_array_add(model->unobserved, (void *)name->text);
  }
  g_ptr_array_add(model->unobserved, NULL);
  model->checksum = td_parser_checksum(model->parser);
  return true;
}

static TdModel *model_new(TdHost *host, TdSource *source, GError **error) {
  g_autoptr(TdModel) model = g_new0(TdModel, 1);
  g_atomic_ref_count_init(&model->references);
  model->host = host;
  model->names = g_ptr_array_new_with_free_func(g_free);
  model->by_text = g_hash_table_new(g_str_hash, g_str_equal);
  model->data = g_array_new(false, false, sizeof(TdDataDeclaration));
  model->unobserved = g_ptr_array_new();
  model->node_calls = g_ptr_array_new();
  model->parser = td_parser_new(source, error);
  return model->parser && analyse(model, error) ? g_steal_pointer(&model) : NULL;
}

TdModel *td_model_load(TdHost *host, const char *name, GError **error) {
  g_autofree char *path = td_shipped_path(name, ".model", error);
  return path ? model_new(host, td_source_load(path, error), error) : NULL;
}

TdModel *td_model_parse(TdHost *host, const char *name, const char *text, GError **error) {
  return model_new(host, td_source_new(name, text, -1, error), error);
}

TdModel *td_model_ref(TdModel *model) {
  g_atomic_ref_count_inc(&model->references);
  return model;
}

void td_model_unref(TdModel *model) {
  if (!model || !g_atomic_ref_count_dec(&model->references))
    return;
  td_parser_free(model->parser);
  g_ptr_array_unref(model->names);
  g_hash_table_unref(model->by_text);
  g_array_unref(model->data);
  g_ptr_array_unref(model->unobserved);
  g_ptr_array_unref(model->node_calls);
  g_free(model->checksum);
  g_free(model);
}

size_t td_model_data_count(const TdModel *model) {
  return model->data->len;
}

const TdDataDeclaration *td_model_data(const TdModel *model, size_t index) {
  return &g_array_index(model->data, TdDataDeclaration, index);
}

const char *const *td_model_unobserved(const TdModel *model) {
  return (const char *const *)model->unobserved->pdata;
}

const char *td_model_checksum(const TdModel *model) {
  return model->checksum;
}

char *td_model_suggest(const TdModel *model, const char *wrong, bool (*test)(const TdName *name)) {
  g_autoptr(GPtrArray) texts = g_ptr_array_new();
  for (guint number = 0; number < model->names->len; number++) {
    const TdName *name = model->names->pdata[number];
    if (!test || test(name))
      g_ptr_array_add(texts, (void *)name->text);
  }
  return td_suggest(wrong, texts->len, (const char *const *)texts->pdata);
}

const char *td_name_role(const TdName *name) {
  switch (name->kind) {
  case TD_VARIABLE_DATA:
    return "data";
  case TD_VARIABLE_CONSTANT:
    return name->size ? "a size of the data" : "a constant";
  case TD_VARIABLE_PARAMETER:
    return "a parameter";
  default:
    return "a variable";
  }
}
