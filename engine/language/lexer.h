/* The tokens of model, study and experiment files. */
#pragma once

#include "language/source.h"

typedef enum {
  TD_TOKEN_END,
  TD_TOKEN_NEWLINE, /* Left out while a `(`, a `[` or a list's `{` is open. */
  TD_TOKEN_NAME,    /* No word is reserved. */
  TD_TOKEN_NUMBER,
  TD_TOKEN_STRING,
  TD_TOKEN_RANGE,     /* .. */
  TD_TOKEN_DOT_TIMES, /* .* */
  TD_TOKEN_ARROW,     /* -> */
  TD_TOKEN_LESS_EQUAL,
  TD_TOKEN_GREATER_EQUAL,
  TD_TOKEN_EQUAL_EQUAL,
  TD_TOKEN_LESS,
  TD_TOKEN_GREATER,
  TD_TOKEN_EQUALS,
  TD_TOKEN_TILDE,
  TD_TOKEN_PLUS,
  TD_TOKEN_MINUS,
  TD_TOKEN_TIMES,
  TD_TOKEN_DIVIDE,
  TD_TOKEN_POWER,
  TD_TOKEN_COMMA,
  TD_TOKEN_OPEN_PAREN,
  TD_TOKEN_CLOSE_PAREN,
  TD_TOKEN_OPEN_BRACKET,
  TD_TOKEN_CLOSE_BRACKET,
  TD_TOKEN_OPEN_BRACE,
  TD_TOKEN_CLOSE_BRACE,
  TD_TOKEN_KIND_COUNT
} TdTokenKind;

typedef struct {
  TdTokenKind kind;
  bool quoted; /* A name in backticks, which is never a keyword. */
  TdSpan span;
  union {
    double number;
    const char *text; /* Of a name or a string, without its quotes. */
  };
} TdToken;

/* All the tokens of a source, the last being TD_TOKEN_END. Their texts are kept in `texts`. */
GArray *td_lex(const TdSource *source, GStringChunk *texts, GError **error);

/* How a sign is written, such as "<=". NULL for the kinds before TD_TOKEN_RANGE. */
const char *td_token_sign(TdTokenKind kind);

/* Whether a token is this word, without backticks. */
bool td_token_is_word(const TdToken *token, const char *word);
