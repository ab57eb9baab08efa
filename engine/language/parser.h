/* A cursor over tokens, and the parser of expressions. Each kind of file builds its statements on these. */
#pragma once

#include "language/lexer.h"

typedef enum {
  TD_SYNTAX_NUMBER,
  TD_SYNTAX_STRING,
  TD_SYNTAX_NAME,
  TD_SYNTAX_ARRAY,  /* [children] */
  TD_SYNTAX_LIST,   /* {children} */
  TD_SYNTAX_CALL,   /* text(children), each of which may have a label. */
  TD_SYNTAX_INDEX,  /* children[0][the other children] */
  TD_SYNTAX_RANGE,  /* children[0]..children[1] */
  TD_SYNTAX_NEGATE, /* -children[0] */
  TD_SYNTAX_CHAIN,  /* Children joined from the left by operators, so that a long sum makes no deep tree. */
} TdSyntaxKind;

typedef struct TdSyntax TdSyntax;
struct TdSyntax {
  TdSyntaxKind kind;
  TdSpan span;
  double number;
  const char *text; /* Of a string, a name, or the function that is called. */
  size_t count;
  const TdSyntax *const *children;
  const TdToken *label; /* In a call: the name in `name = this`, or NULL. */
  const TdToken *joint; /* In a chain: the operator before this child, or NULL for the first. */
};

/* A parser owns its source, its tokens and every tree that it has made. */
typedef struct TdParser TdParser;

/* Takes the source, even if it fails. A NULL source gives NULL, for `td_parser_new(td_source_load(...), error)`. */
TdParser *td_parser_new(TdSource *source, GError **error);
void td_parser_free(TdParser *parser);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TdParser, td_parser_free)

/* A copy that lasts as long as the parser. */
void *td_parser_keep(TdParser *parser, const void *memory, size_t bytes);

/* The token `ahead` places after the next one; past the end, TD_TOKEN_END. */
const TdToken *td_parser_peek(const TdParser *parser, size_t ahead);
const TdToken *td_parser_take(TdParser *parser);
/* From `first` to the last token taken. */
TdSpan td_parser_span_from(const TdParser *parser, TdSpan first);

/* Take the next token if it is of this kind, or this word. Otherwise NULL. */
const TdToken *td_parser_accept(TdParser *parser, TdTokenKind kind);
const TdToken *td_parser_accept_word(TdParser *parser, const char *word);

/* Fails at the next token with "expected `what`, but found ...". Returns false. */
bool td_parser_fail_expected(const TdParser *parser, const char *what, GError **error);
/* Takes a token of this kind, or fails so. */
const TdToken *td_parser_expect(TdParser *parser, TdTokenKind kind, const char *what, GError **error);

/* Skips blank lines. False at the end of the source. */
bool td_parser_next_statement(TdParser *parser);
/* Checks that the line or the block ends here. */
bool td_parser_end_statement(TdParser *parser, GError **error);

/* An expression or a range. It stops before a comparison, a `=`, a `,` or a word such as `log`. */
const TdSyntax *td_parse_expression(TdParser *parser, GError **error);
/* The same, where nothing may follow it: for the value of an option. */
const TdSyntax *td_parse_sole_expression(TdParser *parser, GError **error);

/* A new SHA-256 of the tokens, which comments and spacing do not change. */
char *td_parser_checksum(const TdParser *parser);

/* Visits a tree's nodes, parents first, until `test` holds for one, and returns that one or NULL. */
typedef bool (*TdSyntaxTest)(const TdSyntax *syntax, const void *user);
const TdSyntax *td_syntax_find(const TdSyntax *syntax, TdSyntaxTest test, const void *user);
/* Whether a name is used anywhere in a tree. */
bool td_syntax_mentions(const TdSyntax *syntax, const char *name);
