/* Gives every name of a study its value. */
#include "study/plan.h"

#include "language/lower.h"

typedef struct {
  TdPlan *plan;
  TdInput *inputs;
  size_t input_count;  /* So far. */
  size_t column_count; /* Likewise. */
  GArray *outputs;     /* TdOutput */
  GPtrArray *cell_names;
  GArray *formulas; /* TdTerm */
  GPtrArray *known_names;
  GArray *knowns;      /* TdTerm */
  GHashTable *columns; /* The names that head a column of `trials`, folded as tables match them. */
} Names;

void *td_plan_keep(TdPlan *plan, const void *memory, size_t bytes) {
  void *copy = td_terms_allocate(plan->terms, bytes + 1);
  return bytes ? memcpy(copy, memory, bytes) : copy;
}

const char *td_plan_keep_text(TdPlan *plan, const char *text) {
  return td_plan_keep(plan, text, strlen(text));
}

const char *td_plan_keep_span(TdPlan *plan, TdSpan span) {
  return td_plan_keep(plan, span.source->text + span.offset, span.length);
}

/* The depth of the recursion is bounded by the parser's limit on nesting. */
static bool check_categories(const TdPlan *plan, const TdSyntax *syntax, GError **error) {
  for (size_t index = 0; syntax->kind == TD_SYNTAX_NAME && index < plan->space.input_count; index++) {
    const TdInput *input = &plan->space.inputs[index];
    if (input->kind == TD_INPUT_CATEGORY && g_str_equal(input->name, syntax->text))
      return td_fail_at(error, syntax->span,
                        "'%s' is a category, not a number\nIt can index a constant with a value for each label, as in "
                        "price[%s].",
                        input->name, input->name);
  }
  bool passes = syntax->kind == TD_SYNTAX_CALL && td_scope_find_extern(plan->scope, syntax->text);
  for (size_t index = 0; index < syntax->count; index++) {
    const TdSyntax *child = syntax->children[index];
    bool allowed = child->kind == TD_SYNTAX_NAME && (passes || (syntax->kind == TD_SYNTAX_INDEX && index > 0));
    if (!allowed && !check_categories(plan, child, error))
      return false;
  }
  return true;
}

bool td_plan_lower(TdPlan *plan, const TdSyntax *syntax, TdTensor *value, GError **error) {
  return check_categories(plan, syntax, error) && td_lower(plan->scope, syntax, value, error);
}

/* An index that follows one input must stay inside its array for every value of that input. */
static bool require_index(void *user, TdTerm index, size_t size, TdSpan span, GError **error) {
  const TdPlan *plan = user;
  for (size_t place = 0; place < plan->space.input_count; place++) {
    const TdInput *input = &plan->space.inputs[place];
    const TdTensor *value = input->name ? td_scope_find(plan->scope, input->name) : NULL;
    if (!value || !value->terms || value->terms[0] != index)
      continue;
    if (input->kind == TD_INPUT_CATEGORY && input->choice_count != size)
      return td_fail_at(error, span, "'%s' has %zu labels, but there are %zu values to choose from", input->name,
                        input->choice_count, size);
    if (input->kind != TD_INPUT_CATEGORY && (input->low < 1 || input->high > (double)size))
      return td_fail_at(error, span, "as an index here, '%s' must lie in 1..%zu", input->name, size);
    if (input->kind == TD_INPUT_REAL && !plan->candidates)
      return td_fail_at(error, span, "as an index, '%s' must be 'integer'", input->name);
  }
  return true;
}

static const TdScopeHooks hooks = {.require_index = require_index};

static bool define(TdPlan *plan, const TdToken *name, const TdTensor *value, GError **error) {
  if (td_scope_find(plan->scope, name->text))
    return td_fail_at(error, name->span, "'%s' is defined twice", name->text);
  td_scope_define(plan->scope, name->text, value);
  return true;
}

/* Adds the name of each cell of a scalar or a vector to `list`, unless that is NULL. */
static bool name_columns(Names *names, const TdToken *name, const TdShape *shape, GPtrArray *list, GError **error) {
  size_t count = td_shape_count(shape);
  if (list && list->len + count > TD_MOST_CELLS)
    return td_fail_at(error, name->span, "a study may have at most %d numbers of this kind", TD_MOST_CELLS);
  for (size_t cell = 0; cell < count; cell++) {
    g_autofree char *column = shape->rank ? g_strdup_printf("%s%zu", name->text, cell + 1) : g_strdup(name->text);
    if (g_str_equal(column, "trial"))
      return td_fail_at(error, name->span, "'trial' is the name of a trial's number\nChoose another name.");
    if (!g_hash_table_add(names->columns, g_strdup(column)))
      return td_fail_at(error, name->span, "two columns would be named '%s'\nChoose another name.", column);
    if (list)
      g_ptr_array_add(list, (void *)td_plan_keep_text(names->plan, column));
  }
  return true;
}

static bool define_input(Names *names, const TdStudyStatement *statement, GError **error) {
  TdTerms *terms = names->plan->terms;
  size_t number = names->input_count++;
  TdTerm term = td_term_input(terms, number);
  if (names->inputs[number].kind == TD_INPUT_CATEGORY)
    term = td_term_binary(terms, TD_OP_ADD, term, TD_ONE);
  TdTensor value = {.terms = &term};
  return define(names->plan, statement->name, &value, error) &&
         name_columns(names, statement->name, &value.shape, NULL, error);
}

static bool define_known(Names *names, const TdStudyStatement *statement, GError **error) {
  TdPlan *plan = names->plan;
  TdTerm column = statement->value ? 0 : td_term_input(plan->terms, plan->space.input_count + names->column_count++);
  TdTensor value = {.terms = &column};
  if (statement->value && !td_plan_lower(plan, statement->value, &value, error))
    return false;
  if (!define(plan, statement->name, &value, error) ||
      !name_columns(names, statement->name, &value.shape, names->known_names, error))
    return false;
  g_array_append_vals(names->knowns, td_tensor_keep_terms(plan->terms, &value), td_shape_count(&value.shape));
  return true;
}

static bool read_formula(Names *names, const TdStudyStatement *statement, TdShape *shape, GError **error) {
  TdPlan *plan = names->plan;
  TdTensor value;
  if (!td_plan_lower(plan, statement->value, &value, error))
    return false;
  if (value.shape.rank > 1 || (statement->size && !td_shape_equal(&value.shape, shape)))
    return td_fail_at(error, statement->value->span, "this is %s, where the output needs %s",
                      td_shape_words(&value.shape).text,
                      statement->size ? td_shape_words(shape).text : "a scalar or a vector");
  *shape = value.shape;
  size_t count = td_shape_count(shape);
  const TdTerm *cells = td_tensor_keep_terms(plan->terms, &value);
  g_autoptr(GArray) reached = td_terms_reachable(plan->terms, count, cells, TD_USES_INPUT);
  for (size_t index = 0; index < reached->len; index++) {
    const TdTermInfo *info = td_term_info(plan->terms, g_array_index(reached, TdTerm, index));
    if (info->operation == TD_OP_INPUT && info->number >= td_plan_first_cell(plan))
      return td_fail_at(error, statement->value->span,
                        "an output's formula cannot use other outputs\nMake this a 'known' instead.");
  }
  g_array_append_vals(names->formulas, cells, count);
  return true;
}

static bool define_output(Names *names, const TdStudyStatement *statement, GError **error) {
  TdPlan *plan = names->plan;
  TdTensor value = {.shape.rank = statement->size ? 1 : 0};
  size_t first = names->cell_names->len;
  if (first > 0 && (names->formulas->len > 0) != (statement->value != NULL))
    return td_fail_at(error, statement->name->span, "either every output has a formula, or none has");
  if (statement->size && !td_lower_size(plan->scope, statement->size, "an output's size", value.shape.sizes, error))
    return false;
  if (statement->value && !read_formula(names, statement, &value.shape, error))
    return false;
  size_t count = td_shape_count(&value.shape);
  if (count == 0)
    return td_fail_at(error, statement->name->span, "an output needs at least one number");
  if (!name_columns(names, statement->name, &value.shape, names->cell_names, error))
    return false;
  TdTerm *cells = td_terms_new_array(plan->terms, TdTerm, count);
  for (size_t cell = 0; cell < count; cell++)
    cells[cell] = td_term_input(plan->terms, td_plan_first_cell(plan) + first + cell);
  value.terms = cells;
  TdOutput output = {statement->name->text, value.shape.rank > 0, first, count};
  g_array_append_val(names->outputs, output);
  return define(plan, statement->name, &value, error);
}

/* Constants and functions come first, and then the inputs' domains, since the pool is read before the rest. */
static bool read_fixed(Names *names, const TdStudyStatement *statement, GError **error) {
  TdPlan *plan = names->plan;
  TdTensor value;
  switch (statement->kind) {
  case TD_STATEMENT_CONST:
    return td_lower_known(plan->scope, statement->value, "a constant", &value, error) &&
           define(plan, statement->name, &value, error);
  case TD_STATEMENT_EXTERN:
    return td_scope_declare(plan->scope, plan->host, statement->function, error);
  case TD_STATEMENT_INPUT:
    if (plan->space.input_count == TD_MOST_INPUTS)
      return td_fail_at(error, statement->name->span, "a study may have at most %d inputs", TD_MOST_INPUTS);
    return td_plan_read_domain(plan, statement, &names->inputs[plan->space.input_count++], error);
  default:
    plan->column_count += statement->kind == TD_STATEMENT_KNOWN && !statement->value;
    return true;
  }
}

static bool read_variable(Names *names, const TdStudyStatement *statement, GError **error) {
  switch (statement->kind) {
  case TD_STATEMENT_INPUT:
    return define_input(names, statement, error);
  case TD_STATEMENT_KNOWN:
    return define_known(names, statement, error);
  case TD_STATEMENT_OUTPUT:
    return define_output(names, statement, error);
  default:
    return true;
  }
}

static bool read_each(Names *names, bool (*read)(Names *, const TdStudyStatement *, GError **), GError **error) {
  const GArray *statements = names->plan->statements;
  for (size_t index = 0; index < statements->len; index++) {
    if (!read(names, &g_array_index(statements, TdStudyStatement, index), error))
      return false;
    td_scope_release(names->plan->scope);
  }
  return true;
}

static void keep_names(const Names *names) {
  TdPlan *plan = names->plan;
  TdSpace *space = &plan->space;
  space->output_count = names->outputs->len;
  space->outputs = td_plan_keep(plan, names->outputs->data, space->output_count * sizeof(TdOutput));
  space->cell_count = names->cell_names->len;
  space->cell_names = td_plan_keep(plan, names->cell_names->pdata, space->cell_count * sizeof(char *));
  space->known_count = names->knowns->len;
  space->known_names = td_plan_keep(plan, names->known_names->pdata, space->known_count * sizeof(char *));
  plan->knowns = td_plan_keep(plan, names->knowns->data, space->known_count * sizeof(TdTerm));
  if (names->formulas->len)
    plan->formulas = td_plan_keep(plan, names->formulas->data, space->cell_count * sizeof(TdTerm));
  plan->variable_count = td_plan_first_cell(plan) + space->cell_count;
  TdTerm *variables = td_terms_new_array(plan->terms, TdTerm, plan->variable_count);
  for (size_t number = 0; number < plan->variable_count; number++)
    variables[number] = td_term_input(plan->terms, number);
  plan->variables = variables;
}

static bool read_names(TdPlan *plan, const TdPool *pool, GError **error) {
  g_autoptr(GArray) outputs = g_array_new(false, false, sizeof(TdOutput));
  g_autoptr(GPtrArray) cell_names = g_ptr_array_new();
  g_autoptr(GArray) formulas = g_array_new(false, false, sizeof(TdTerm));
  g_autoptr(GPtrArray) known_names = g_ptr_array_new();
  g_autoptr(GArray) knowns = g_array_new(false, false, sizeof(TdTerm));
  g_autoptr(GHashTable) columns = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  TdInput *inputs = td_terms_new_array(plan->terms, TdInput, MIN(plan->statements->len, TD_MOST_INPUTS));
  plan->space.inputs = inputs;
  Names names = {plan, inputs, 0, 0, outputs, cell_names, formulas, known_names, knowns, columns};
  if (!read_each(&names, read_fixed, error) || !td_plan_read_pool(plan, pool, inputs, error) ||
      !read_each(&names, read_variable, error))
    return false;
  keep_names(&names);
  return true;
}

static bool check_complete(const TdPlan *plan, GError **error) {
  static const struct {
    TdStudyStatementKind kind;
    const char *name, *example;
  } needed[] = {{TD_STATEMENT_INPUT, "input", "input x in 0..1"},
                {TD_STATEMENT_OUTPUT, "output", "output y"},
                {TD_STATEMENT_OBJECTIVE, "objective", "minimize y"}};
  for (size_t index = 0; index < G_N_ELEMENTS(needed); index++)
    if (!td_study_statement(plan->statements, needed[index].kind))
      return td_fail_at(error, td_parser_peek(plan->parser, 0)->span, "the study has no %s\nAdd a line such as: %s",
                        needed[index].name, needed[index].example);
  return true;
}

/* `minimize f(x)`, with an `extern` and no outputs, stands for `output value = f(x)` and `minimize value`. */
static void imply_output(TdPlan *plan) {
  TdStudyStatement *objective = (TdStudyStatement *)td_study_statement(plan->statements, TD_STATEMENT_OBJECTIVE);
  if (!objective || td_study_statement(plan->statements, TD_STATEMENT_OUTPUT) ||
      !td_study_statement(plan->statements, TD_STATEMENT_EXTERN))
    return;
  TdToken name = {.kind = TD_TOKEN_NAME, .span = objective->value->span, .text = "value"};
  TdSyntax use = {.kind = TD_SYNTAX_NAME, .span = name.span, .text = name.text};
  TdStudyStatement output = {.kind = TD_STATEMENT_OUTPUT,
                             .word = objective->word,
                             .name = td_plan_keep(plan, &name, sizeof name),
                             .value = objective->value};
  objective->value = td_plan_keep(plan, &use, sizeof use);
  g_array_append_val(plan->statements, output);
}

TdPlan *td_plan_new(TdHost *host, TdParser *parser, const TdPool *pool, const TdStudyExtension *extension,
                    GError **error) {
  if (!parser)
    return NULL;
  g_autoptr(TdPlan) plan = g_new0(TdPlan, 1);
  plan->host = host;
  plan->parser = parser;
  plan->terms = td_terms_new();
  plan->scope = td_scope_new(plan->terms);
  plan->scope->hooks = &hooks;
  plan->scope->user = plan;
  plan->name = td_parser_peek(parser, 0)->span.source->name;
  g_autofree char *folder = g_path_get_dirname(plan->name);
  plan->folder = td_plan_keep_text(plan, folder);
  if (!(plan->statements = td_parse_study(parser, extension, error)))
    return NULL;
  imply_output(plan);
  if (!check_complete(plan, error) || !read_names(plan, pool, error) || !td_plan_read_criteria(plan, error) ||
      !td_plan_read_method(plan, plan->statements, error))
    return NULL;
  return g_steal_pointer(&plan);
}

void td_plan_free(TdPlan *plan) {
  if (!plan)
    return;
  g_clear_pointer(&plan->method.surrogate, td_spec_unref);
  g_clear_pointer(&plan->method.acquisition, td_spec_unref);
  td_point_set_free(plan->candidates);
  g_clear_pointer(&plan->statements, g_array_unref);
  td_scope_free(plan->scope);
  td_terms_free(plan->terms);
  td_parser_free(plan->parser);
  g_free(plan);
}
