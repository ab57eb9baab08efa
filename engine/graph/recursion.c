/* Which functions are random, and which depend on themselves: a search of the graph of names. */
#include "graph/model.h"

enum { USERS, USED };

typedef struct {
  TdModel *model;
  GPtrArray **links[2]; /* For each name: the functions that use it, and what it uses if it is a function. */
  TdName *user;
} Uses;

static bool link_name(const TdSyntax *syntax, const void *user) {
  const Uses *uses = user;
  TdName *used = syntax->kind == TD_SYNTAX_NAME ? td_model_name(uses->model, syntax->text) : NULL;
  if (used) {
    g_ptr_array_add(uses->links[USERS][used->number], uses->user);
    g_ptr_array_add(uses->links[USED][uses->user->number], used);
  }
  return false;
}

static void link_block(Uses *uses, const TdStatements *block) {
  for (size_t place = 0; place < block->count; place++) {
    const TdStatement *statement = &block->statements[place];
    link_block(uses, &statement->body);
    if (statement->kind != TD_STATEMENT_FUNCTION)
      continue;
    uses->user = td_model_name(uses->model, statement->name->text);
    if (uses->user->kind == TD_VARIABLE_FUNCTION)
      td_syntax_find(statement->value, link_name, uses);
  }
}

static void spread_randomness(const Uses *uses) {
  g_autoptr(GPtrArray) queue = g_ptr_array_new();
  for (guint number = 0; number < uses->model->names->len; number++) {
    TdName *name = uses->model->names->pdata[number];
    name->random = name->kind == TD_VARIABLE_LATENT;
    if (name->random)
      g_ptr_array_add(queue, name);
  }
  for (guint next = 0; next < queue->len; next++) {
    const GPtrArray *users = uses->links[USERS][((TdName *)queue->pdata[next])->number];
    for (guint index = 0; index < users->len; index++) {
      TdName *user = users->pdata[index];
      if (!user->random)
        g_ptr_array_add(queue, user);
      user->random = true;
    }
  }
}

/* Takes away, again and again, the names that have no links on `side`. Those are on no cycle. They are ordered from the
 * bottom up if they use nothing, and from the top down if nothing uses them. */
static void peel(const Uses *uses, int side) {
  size_t count = uses->model->names->len;
  g_autofree size_t *left = g_new(size_t, count);
  g_autoptr(GPtrArray) queue = g_ptr_array_new();
  for (size_t number = 0; number < count; number++) {
    left[number] = uses->links[side][number]->len;
    if (!left[number])
      g_ptr_array_add(queue, uses->model->names->pdata[number]);
  }
  for (guint next = 0; next < queue->len; next++) {
    TdName *name = queue->pdata[next];
    if (name->recursive)
      name->order = side == USED ? next : 2 * count - next;
    name->recursive = false;
    const GPtrArray *others = uses->links[!side][name->number];
    for (guint index = 0; index < others->len; index++)
      if (!--left[((TdName *)others->pdata[index])->number])
        g_ptr_array_add(queue, others->pdata[index]);
  }
}

void td_model_classify_functions(TdModel *model) {
  size_t count = model->names->len;
  g_autoptr(GPtrArray) lists = g_ptr_array_new_full(2 * count + 1, (GDestroyNotify)g_ptr_array_unref);
  for (size_t list = 0; list < 2 * count; list++)
    g_ptr_array_add(lists, g_ptr_array_new());
  Uses uses = {model, {(GPtrArray **)lists->pdata, (GPtrArray **)lists->pdata + count}, NULL};
  link_block(&uses, &model->statements);
  spread_randomness(&uses);
  for (size_t number = 0; number < count; number++)
    ((TdName *)model->names->pdata[number])->recursive = true;
  peel(&uses, USED);
  peel(&uses, USERS);
  for (size_t number = 0; number < count; number++) {
    TdName *name = model->names->pdata[number];
    if (name->recursive && name->random)
      name->kind = TD_VARIABLE_LATENT;
  }
}
