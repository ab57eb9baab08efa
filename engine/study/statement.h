/* The statements of a study file, as written. */
#pragma once

#include "language/extern.h"

typedef enum {
  TD_STATEMENT_CONST,
  TD_STATEMENT_EXTERN,
  TD_STATEMENT_INPUT,
  TD_STATEMENT_KNOWN,
  TD_STATEMENT_OUTPUT,
  TD_STATEMENT_REQUIRE,
  /* A study has at most one of each of the rest. */
  TD_STATEMENT_OBJECTIVE,
  TD_STATEMENT_CANDIDATES,
  TD_STATEMENT_SURROGATE,
  TD_STATEMENT_ACQUISITION,
  TD_STATEMENT_INITIAL,
  TD_STATEMENT_SEED,
} TdStudyStatementKind;

/* A list such as `output a, b`, or a chain such as `require 1 <= x <= 2`, becomes several statements. */
typedef struct {
  TdStudyStatementKind kind;
  const TdToken *word;
  const TdToken *name;
  const TdSyntax *value; /* A definition, a domain, a setting, or the left side of a requirement. May be NULL. */
  const TdSyntax *size;  /* Of a vector output. */
  const TdToken *comparison;
  const TdSyntax *right;
  const TdToken *log, *integer;
  const TdExtern *function;
} TdStudyStatement;

/* For kinds of file that add statements of their own. */
typedef struct {
  const char *const *words; /* That start them. Ends with NULL. */
  /* Parses what follows the word, up to the end of the line. */
  bool (*parse)(TdParser *parser, const TdToken *word, void *user, GError **error);
  void *user;
} TdStudyExtension;

/* Every TdStudyStatement up to the end of the source. `extension` may be NULL. */
GArray *td_parse_study(TdParser *parser, const TdStudyExtension *extension, GError **error);

/* The statement of a kind that comes at most once, or NULL. */
const TdStudyStatement *td_study_statement(const GArray *statements, TdStudyStatementKind kind);
