/* The statements of a model file. */
#pragma once

#include "language/extern.h"

typedef enum {
  TD_STATEMENT_DATA,
  TD_STATEMENT_CONSTANT,
  TD_STATEMENT_PARAMETER,
  TD_STATEMENT_EXTERN,
  TD_STATEMENT_FACTOR,   /* target ~ value */
  TD_STATEMENT_FUNCTION, /* target = value */
  TD_STATEMENT_LOOP,     /* for name in low..high { body } */
} TdStatementKind;

typedef struct TdStatement TdStatement;

typedef struct {
  size_t count;
  const TdStatement *statements;
} TdStatements;

struct TdStatement {
  TdStatementKind kind;
  TdSpan span;
  const TdSyntax *name;   /* What is declared or defined, or the loop's index. */
  const TdSyntax *target; /* The name, with its sizes or subscripts if it has any. */
  const TdSyntax *value;
  const TdSyntax *low; /* Of a loop, or of a parameter, which may lack either. */
  const TdSyntax *high;
  bool sorted;
  const TdExtern *function;
  TdStatements body;
};

/* The result belongs to the parser. */
bool td_parse_model(TdParser *parser, TdStatements *statements, GError **error);
