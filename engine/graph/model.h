/* A parsed model, with all that can be said of its names before there are data. */
#pragma once

#include "graph/graph.h"
#include "language/statement.h"

typedef struct {
  const char *text;
  TdSpan span;      /* Where it first stands. */
  size_t statement; /* The place of the outermost statement that brings it in. */
  size_t number;    /* Its place among the names, which is that of its variable in a graph. */
  TdVariableKind kind;
  bool size;      /* A constant that a data statement brings in. */
  bool rows;      /* Stands for the number of rows in a data statement. */
  bool drawn;     /* Stands on the left of a `~`. */
  bool random;    /* Is latent, or a function of something that is. */
  bool recursive; /* A function that depends on itself. */
  size_t order;   /* A function that is not recursive has a higher one than the functions that it uses. */
} TdName;

struct TdModel {
  gatomicrefcount references;
  TdHost *host;
  TdParser *parser;
  TdStatements statements;
  GPtrArray *names;      /* TdName */
  GHashTable *by_text;   /* The same. */
  GArray *data;          /* TdDataDeclaration */
  GPtrArray *unobserved; /* Texts, then NULL. */
  GPtrArray *node_calls; /* TdSyntax: what stands after each `~`. */
  char *checksum;
};

static inline TdName *td_model_name(const TdModel *model, const char *text) {
  return g_hash_table_lookup(model->by_text, text);
}

/* Fills in the names, and checks that each is declared once and before it is used. */
bool td_model_collect_names(TdModel *model, GError **error);

/* Finds which functions are random or recursive, and orders them. One that is both becomes latent. */
void td_model_classify_functions(TdModel *model);

/* A new string as from td_suggest, among the names that `test` accepts, or all if it is NULL. */
char *td_model_suggest(const TdModel *model, const char *wrong, bool (*test)(const TdName *name));

/* "data", "a constant", "a size of the data", "a parameter" or "a variable". */
const char *td_name_role(const TdName *name);
