/* The names of a model. They are checked in every statement, even in a loop that turns out to be empty. */
#include "graph/model.h"

#include "language/bounds.h"

typedef struct {
  TdModel *model;
  size_t statement; /* The place of the outermost statement. */
  size_t depth;
  const char *indices[TD_MOST_LOOP_DEPTH];
  GError **error;
} Walk;

typedef bool (*Visit)(Walk *walk, const TdStatement *statement);

static bool visit_block(Walk *walk, const TdStatements *block, Visit visit) {
  for (size_t place = 0; place < block->count; place++) {
    const TdStatement *statement = &block->statements[place];
    walk->statement = walk->depth ? walk->statement : place;
    if (!visit(walk, statement))
      return false;
    if (statement->kind != TD_STATEMENT_LOOP)
      continue;
    walk->indices[walk->depth++] = statement->name->text;
    if (!visit_block(walk, &statement->body, visit))
      return false;
    walk->depth--;
  }
  return true;
}

static bool is_index(const Walk *walk, const char *text) {
  for (size_t depth = 0; depth < walk->depth; depth++)
    if (g_str_equal(walk->indices[depth], text))
      return true;
  return false;
}

static bool check_new(const Walk *walk, const TdSyntax *syntax) {
  const TdName *name = td_model_name(walk->model, syntax->text);
  if (is_index(walk, syntax->text))
    return td_fail_at(walk->error, syntax->span, "'%s' is already the index of a loop around this", syntax->text);
  return !name || td_fail_at(walk->error, syntax->span, "'%s' is already %s, from line %zu", syntax->text,
                             td_name_role(name), td_span_line(name->span));
}

static TdName *add_name(Walk *walk, const TdSyntax *syntax, TdVariableKind kind) {
  if (!check_new(walk, syntax))
    return NULL;
  TdName *name = g_new(TdName, 1);
  *name = (TdName){.text = syntax->text,
                   .span = syntax->span,
                   .statement = walk->statement,
                   .number = walk->model->names->len,
                   .kind = kind};
  g_ptr_array_add(walk->model->names, name);
  g_hash_table_insert(walk->model->by_text, (void *)name->text, name);
  return name;
}

static bool declare_data(Walk *walk, const TdStatement *statement) {
  if (!add_name(walk, statement->name, TD_VARIABLE_DATA))
    return false;
  for (size_t axis = 1; axis < statement->target->count; axis++) {
    const TdSyntax *size = statement->target->children[axis];
    if (size->kind != TD_SYNTAX_NAME)
      continue;
    TdName *name = td_model_name(walk->model, size->text);
    if (!name || name->kind != TD_VARIABLE_CONSTANT) {
      name = add_name(walk, size, TD_VARIABLE_CONSTANT);
      if (!name)
        return false;
      name->size = true;
    }
    name->rows |= axis == 1;
  }
  return true;
}

static bool declare_target(Walk *walk, const TdStatement *statement) {
  bool drawn = statement->kind == TD_STATEMENT_FACTOR;
  TdName *name = td_model_name(walk->model, statement->name->text);
  if (!name || is_index(walk, name->text))
    name = add_name(walk, statement->name, TD_VARIABLE_FUNCTION);
  if (!name)
    return false;
  bool unobserved = name->kind == TD_VARIABLE_FUNCTION || name->kind == TD_VARIABLE_LATENT;
  if (!unobserved && (!drawn || name->size || name->kind == TD_VARIABLE_PARAMETER))
    return td_fail_at(walk->error, statement->name->span, "'%s' is %s, from line %zu, and cannot stand before '%s'%s",
                      name->text, td_name_role(name), td_span_line(name->span), drawn ? "~" : "=",
                      drawn && !name->size ? "\nTo give it a prior, take away its param statement." : "");
  name->drawn |= drawn;
  if (drawn && unobserved)
    name->kind = TD_VARIABLE_LATENT;
  if (drawn)
    g_ptr_array_add(walk->model->node_calls, (void *)statement->value);
  return true;
}

static bool declare(Walk *walk, const TdStatement *statement) {
  switch (statement->kind) {
  case TD_STATEMENT_DATA:
    return declare_data(walk, statement);
  case TD_STATEMENT_CONSTANT:
    return add_name(walk, statement->name, TD_VARIABLE_CONSTANT) != NULL;
  case TD_STATEMENT_PARAMETER:
    return add_name(walk, statement->name, TD_VARIABLE_PARAMETER) != NULL;
  case TD_STATEMENT_LOOP:
    return check_new(walk, statement->name);
  case TD_STATEMENT_EXTERN:
    return true;
  default:
    return declare_target(walk, statement);
  }
}

/* Within a loop a name may come from a later statement, as an earlier pass can have defined it. */
static bool is_out_of_reach(const TdSyntax *syntax, const void *user) {
  const Walk *walk = user;
  if (syntax->kind != TD_SYNTAX_NAME || is_index(walk, syntax->text))
    return false;
  const TdName *name = td_model_name(walk->model, syntax->text);
  if (!name)
    return !g_str_equal(syntax->text, "pi");
  return name->statement > walk->statement || (name->statement == walk->statement && !walk->depth && !name->size);
}

static bool check_expression(const Walk *walk, const TdSyntax *expression) {
  const TdSyntax *use = expression ? td_syntax_find(expression, is_out_of_reach, walk) : NULL;
  if (!use)
    return true;
  const TdName *name = td_model_name(walk->model, use->text);
  if (name)
    return td_fail_at(walk->error, use->span, "'%s' is used before it is defined, on line %zu", use->text,
                      td_span_line(name->span));
  g_autofree char *suggestion = td_model_suggest(walk->model, use->text, NULL);
  return td_fail_at(walk->error, use->span, "unknown name '%s'%s", use->text, suggestion);
}

static bool check_uses(Walk *walk, const TdStatement *statement) {
  for (size_t child = 1; statement->target && child < statement->target->count; child++)
    if (!check_expression(walk, statement->target->children[child]))
      return false;
  return check_expression(walk, statement->low) && check_expression(walk, statement->high) &&
         check_expression(walk, statement->value);
}

bool td_model_collect_names(TdModel *model, GError **error) {
  Walk walk = {.model = model, .error = error};
  return visit_block(&walk, &model->statements, declare) && visit_block(&walk, &model->statements, check_uses);
}
