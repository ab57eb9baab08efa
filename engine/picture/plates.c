/* The factor graph as the model writes it: a node for each name, a factor for each statement, a plate for each loop. */
#include "graph/graph.h"
#include "graph/model.h"
#include "picture/dot.h"

#include <math.h>

typedef struct {
  const TdVariable *variable;
  const TdStatement *declaration;
  const TdStatement *home; /* The statement in whose plate it is drawn: the first of the deepest that define it. */
  int depth;
  bool random;    /* Some `~` defines it. */
  size_t node;    /* 0 until it is drawn. */
  size_t missing; /* The node for its missing cells, or 0. */
} Name;

typedef struct {
  TdDot dot;
  GHashTable *names;    /* Name */
  GPtrArray *factors;   /* TdStatement */
  GArray *factor_nodes; /* size_t */
  bool count_cells;
} Drawing;

/* The source text, on one line. */
static char *text_of(TdSpan span) {
  GString *text = g_string_new("");
  for (const char *next = span.source->text + span.offset; next < span.source->text + span.offset + span.length; next++)
    if (!g_ascii_isspace(*next) && *next != '`')
      g_string_append_c(text, *next);
    else if (*next != '`' && text->len > 0 && text->str[text->len - 1] != ' ')
      g_string_append_c(text, ' ');
  return g_string_free(text, FALSE);
}

static bool defines(const TdStatement *statement) {
  return statement->kind == TD_STATEMENT_FACTOR || statement->kind == TD_STATEMENT_FUNCTION;
}

/* The parser's limits bound the depth of this recursion, and of those below. */
static void find_homes(Drawing *drawing, TdStatements block, int depth) {
  for (const TdStatement *statement = block.statements; statement < block.statements + block.count; statement++) {
    find_homes(drawing, statement->body, depth + 1);
    bool named = statement->kind != TD_STATEMENT_LOOP && statement->kind != TD_STATEMENT_EXTERN;
    Name *name = named ? g_hash_table_lookup(drawing->names, statement->name->text) : NULL;
    if (name && !defines(statement)) {
      name->declaration = statement;
    } else if (name) {
      name->random |= statement->kind == TD_STATEMENT_FACTOR;
      name->home = !name->home || depth > name->depth ? statement : name->home;
      name->depth = MAX(name->depth, depth);
    }
  }
}

static void draw_data(Drawing *drawing, Name *name, const char *label) {
  const TdArray *array = name->variable->array;
  size_t missing = 0;
  for (size_t cell = 0; cell < array->rows * array->width; cell++)
    missing += isnan(array->values[cell]) != 0;
  g_autofree char *seen = g_strdup_printf("%s\n%zu observed", label, array->rows * array->width - missing);
  g_autofree char *unseen = g_strdup_printf("%s\n%zu missing", label, missing);
  name->node = td_dot_node(&drawing->dot, TD_DOT_OBSERVED, seen);
  name->missing = missing ? td_dot_node(&drawing->dot, TD_DOT_MISSING, unseen) : 0;
}

static void draw_variable(Drawing *drawing, Name *name) {
  g_autofree char *label = text_of(name->home->target->span);
  if (name->variable->kind == TD_VARIABLE_DATA && drawing->count_cells)
    draw_data(drawing, name, label);
  else
    name->node = td_dot_node(&drawing->dot,
                             name->declaration ? TD_DOT_OBSERVED
                             : name->random    ? TD_DOT_LATENT
                                               : TD_DOT_DERIVED,
                             label);
}

static void draw_block(Drawing *drawing, TdStatements block) {
  for (const TdStatement *statement = block.statements; statement < block.statements + block.count; statement++) {
    if (statement->kind == TD_STATEMENT_LOOP) {
      g_autofree char *range = text_of(td_span_join(statement->low->span, statement->high->span));
      g_autofree char *label = g_strconcat(statement->name->text, " in ", range, NULL);
      td_dot_open_plate(&drawing->dot, label);
      draw_block(drawing, statement->body);
      td_dot_close_plate(&drawing->dot);
    }
    Name *name = defines(statement) ? g_hash_table_lookup(drawing->names, statement->name->text) : NULL;
    if (!name)
      continue;
    bool random = statement->kind == TD_STATEMENT_FACTOR;
    g_autofree char *label = random ? g_strdup(statement->value->text) : text_of(statement->value->span);
    size_t node = td_dot_node(&drawing->dot, random ? TD_DOT_FACTOR : TD_DOT_FUNCTION, label);
    g_ptr_array_add(drawing->factors, (TdStatement *)statement);
    g_array_append_val(drawing->factor_nodes, node);
    if (name->home == statement)
      draw_variable(drawing, name);
  }
}

/* The names that one factor reads, in order, each with the ways in which it is written. */
typedef struct {
  GPtrArray *names;    /* Name */
  GPtrArray *writings; /* For each name, an array of texts that ends with NULL. */
} Uses;

static void find_uses(const Drawing *drawing, const TdSyntax *syntax, Uses *uses) {
  bool indexed = syntax->kind == TD_SYNTAX_INDEX && syntax->children[0]->kind == TD_SYNTAX_NAME;
  const TdSyntax *head = indexed ? syntax->children[0] : syntax;
  Name *name = head->kind == TD_SYNTAX_NAME ? g_hash_table_lookup(drawing->names, head->text) : NULL;
  guint place = uses->names->len;
  if (name && !g_ptr_array_find(uses->names, name, &place)) {
    g_ptr_array_add(uses->names, name);
    g_ptr_array_add(uses->writings, g_ptr_array_new_null_terminated(1, g_free, TRUE));
  }
  g_autofree char *writing = name ? text_of(syntax->span) : NULL;
  if (name && !g_ptr_array_find_with_equal_func(uses->writings->pdata[place], writing, g_str_equal, NULL))
    g_ptr_array_add(uses->writings->pdata[place], g_steal_pointer(&writing));
  for (size_t child = indexed; child < syntax->count; child++)
    find_uses(drawing, syntax->children[child], uses);
}

/* An edge says how a variable is written only where its node says otherwise. */
static char *label_unless_plain(const Name *name, char *writing) {
  g_autofree char *plain = text_of(name->home->target->span);
  if (g_str_equal(writing, plain))
    g_clear_pointer(&writing, g_free);
  return writing;
}

/* Parameters and input data are drawn when first used. Constants are left out. */
static void link_known(Drawing *drawing, Name *name, size_t factor) {
  TdVariableKind kind = name->variable->kind;
  if (kind != TD_VARIABLE_PARAMETER && kind != TD_VARIABLE_DATA)
    return;
  if (!name->node)
    name->node =
        td_dot_node(&drawing->dot, kind == TD_VARIABLE_DATA ? TD_DOT_INPUT : TD_DOT_PARAMETER, name->variable->name);
  td_dot_edge(&drawing->dot, name->node, factor, TD_EDGE_FAINT, NULL);
}

static void link_factor(Drawing *drawing, const TdStatement *statement, size_t factor) {
  const Name *target = g_hash_table_lookup(drawing->names, statement->name->text);
  g_autofree char *written = label_unless_plain(target, text_of(statement->target->span));
  td_dot_edge(&drawing->dot, factor, target->node, TD_EDGE_PLAIN, written);
  if (target->missing)
    td_dot_edge(&drawing->dot, factor, target->missing, TD_EDGE_PLAIN, NULL);
  g_autoptr(GPtrArray) names = g_ptr_array_new();
  g_autoptr(GPtrArray) writings = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
  find_uses(drawing, statement->value, &(Uses){names, writings});
  for (guint index = 0; index < names->len; index++) {
    Name *name = names->pdata[index];
    if (!name->home) {
      link_known(drawing, name, factor);
      continue;
    }
    g_autofree char *label =
        label_unless_plain(name, g_strjoinv("\n", (char **)((GPtrArray *)writings->pdata[index])->pdata));
    td_dot_edge(&drawing->dot, name->node, factor, TD_EDGE_PLAIN,
                statement->kind == TD_STATEMENT_FACTOR ? label : NULL);
  }
}

char *td_dot_plates(const TdSetup *setup, bool count_cells, GError **error) {
  g_autoptr(TdGraph) graph = td_graph_new(setup, error);
  if (!graph)
    return NULL;
  g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
  for (guint index = 0; index < graph->variables->len; index++) {
    const TdVariable *variable = td_graph_variable(graph, index);
    g_hash_table_insert(names, (char *)variable->name, g_memdup2(&(Name){.variable = variable}, sizeof(Name)));
  }
  g_autoptr(GPtrArray) factors = g_ptr_array_new();
  g_autoptr(GArray) factor_nodes = g_array_new(FALSE, FALSE, sizeof(size_t));
  Drawing drawing = {td_dot_begin(), names, factors, factor_nodes, count_cells};
  find_homes(&drawing, graph->model->statements, 0);
  draw_block(&drawing, graph->model->statements);
  for (guint index = 0; index < factors->len && drawing.dot.count <= TD_MOST_DOT_NODES; index++)
    link_factor(&drawing, factors->pdata[index], g_array_index(factor_nodes, size_t, index));
  char *text = td_dot_check_size(&drawing.dot, "", error) ? td_dot_end(&drawing.dot, NULL) : NULL;
  td_dot_clear(&drawing.dot);
  return text;
}
