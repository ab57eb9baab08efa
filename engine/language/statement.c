#include "language/statement.h"

#include "language/bounds.h"
#include "language/suggest.h"

static const char *const keywords[] = {"data", "const", "param", "extern", "for"};

static bool parse_block(TdParser *parser, const TdToken *brace, size_t depth, TdStatements *block, GError **error);

static bool parse_target(TdParser *parser, TdStatement *statement, GError **error) {
  const TdSyntax *target = td_parse_expression(parser, error);
  if (!target)
    return false;
  statement->target = target;
  statement->name = target->kind == TD_SYNTAX_INDEX ? target->children[0] : target;
  if (statement->name->kind != TD_SYNTAX_NAME)
    return td_fail_at(error, target->span, "expected a name here, as in x or x[i, 2]");
  return target->count <= TD_MOST_RANK + 1 ||
         td_fail_at(error, target->span, "an array has at most %d axes", TD_MOST_RANK);
}

static bool parse_value(TdParser *parser, const char *what, TdStatement *statement, GError **error) {
  if (!td_parser_expect(parser, TD_TOKEN_EQUALS, what, error))
    return false;
  statement->value = td_parse_expression(parser, error);
  return statement->value != NULL;
}

static bool parse_range(TdParser *parser, TdStatement *statement, GError **error) {
  const TdSyntax *range = td_parse_expression(parser, error);
  if (!range)
    return false;
  if (range->kind != TD_SYNTAX_RANGE)
    return td_fail_at(error, range->span, "expected a range, as in 1..10");
  statement->low = range->children[0];
  statement->high = range->children[1];
  return true;
}

static bool parse_data(TdParser *parser, TdStatement *statement, GError **error) {
  statement->kind = TD_STATEMENT_DATA;
  if (!parse_target(parser, statement, error))
    return false;
  const TdSyntax *target = statement->target;
  if (target->count != 2 && target->count != 3)
    return td_fail_at(
        error, target->span,
        "data have rows, and perhaps columns\nWrite data y[N] or data y[N, D]. A single value is a const.");
  statement->sorted = td_parser_accept_word(parser, "sorted") != NULL;
  return !statement->sorted || target->count == 2 ||
         td_fail_at(error, target->span, "only a single column can be sorted, as in data t[N] sorted");
}

static bool parse_bounds(TdParser *parser, TdStatement *statement, GError **error) {
  if (td_parser_accept_word(parser, "in"))
    return parse_range(parser, statement, error);
  for (;;) {
    const TdToken *sign = td_parser_peek(parser, 0);
    if (sign->kind == TD_TOKEN_GREATER_EQUAL || sign->kind == TD_TOKEN_LESS_EQUAL)
      return td_fail_at(error, sign->span, "a parameter's bounds are open\nWrite > or <.");
    const TdSyntax **bound = sign->kind == TD_TOKEN_GREATER ? &statement->low : &statement->high;
    if ((sign->kind != TD_TOKEN_GREATER && sign->kind != TD_TOKEN_LESS) || *bound)
      return true;
    td_parser_take(parser);
    *bound = td_parse_expression(parser, error);
    if (!*bound)
      return false;
  }
}

static bool parse_loop(TdParser *parser, size_t depth, TdStatement *statement, GError **error) {
  statement->kind = TD_STATEMENT_LOOP;
  if (depth == TD_MOST_LOOP_DEPTH)
    return td_fail_at(error, statement->span, "loops are nested deeper than the limit of %d", TD_MOST_LOOP_DEPTH);
  const TdToken *index = td_parser_take(parser);
  TdSyntax name = {.kind = TD_SYNTAX_NAME, .span = index->span, .text = index->text};
  statement->name = td_parser_keep(parser, &name, sizeof name);
  if (!td_parser_accept_word(parser, "in"))
    return td_parser_fail_expected(parser, "'in', as in for i in 1..N {", error);
  if (!parse_range(parser, statement, error))
    return false;
  statement->span = td_parser_span_from(parser, statement->span);
  td_parser_accept(parser, TD_TOKEN_NEWLINE);
  const TdToken *brace = td_parser_expect(parser, TD_TOKEN_OPEN_BRACE, "'{'", error);
  return brace && parse_block(parser, brace, depth + 1, &statement->body, error);
}

static bool parse_definition(TdParser *parser, TdStatement *statement, GError **error) {
  if (!parse_target(parser, statement, error))
    return false;
  if (!td_parser_accept(parser, TD_TOKEN_TILDE)) {
    statement->kind = TD_STATEMENT_FUNCTION;
    return parse_value(parser, "'~' or '='", statement, error);
  }
  statement->kind = TD_STATEMENT_FACTOR;
  statement->value = td_parse_expression(parser, error);
  return statement->value &&
         (statement->value->kind == TD_SYNTAX_CALL ||
          td_fail_at(error, statement->value->span,
                     "expected one node after '~', as in normal(0, sd = 1)\nAn expression follows '='."));
}

/* Two names in a row start nothing but a declaration, so the keywords need not be reserved. */
static bool parse_declaration(TdParser *parser, size_t depth, TdStatement *statement, GError **error) {
  const TdToken *word = td_parser_take(parser);
  if (td_token_is_word(word, "for"))
    return parse_loop(parser, depth, statement, error);
  bool known = false;
  for (size_t index = 0; index < G_N_ELEMENTS(keywords); index++)
    known |= td_token_is_word(word, keywords[index]);
  if (!known) {
    g_autofree char *suggestion = td_suggest(word->text, G_N_ELEMENTS(keywords), keywords);
    return td_fail_at(error, word->span, "no statement starts with '%s' and a name%s", word->text,
                      *suggestion ? suggestion : "\nA model has data, const, param, extern, for, '~' and '='.");
  }
  if (depth)
    return td_fail_at(error, word->span, "'%s' cannot stand inside a loop\nMove it above the loop.", word->text);
  if (td_token_is_word(word, "data"))
    return parse_data(parser, statement, error);
  if (td_token_is_word(word, "extern")) {
    statement->kind = TD_STATEMENT_EXTERN;
    statement->function = td_parse_extern(parser, error);
    return statement->function != NULL;
  }
  bool constant = td_token_is_word(word, "const");
  statement->kind = constant ? TD_STATEMENT_CONSTANT : TD_STATEMENT_PARAMETER;
  return parse_target(parser, statement, error) && (constant || parse_bounds(parser, statement, error)) &&
         parse_value(parser, constant ? "'=' and a value" : "'=' and a start value", statement, error);
}

static bool parse_statement(TdParser *parser, size_t depth, TdStatement *statement, GError **error) {
  const TdToken *first = td_parser_peek(parser, 0);
  const TdToken *second = td_parser_peek(parser, 1);
  *statement = (TdStatement){.span = first->span};
  if (first->kind >= TD_TOKEN_PLUS && first->kind <= TD_TOKEN_POWER)
    return td_fail_at(error, first->span,
                      "a statement cannot start with '%s'\nTo continue an expression on a new line, put it in ( ).",
                      td_token_sign(first->kind));
  if (first->kind != TD_TOKEN_NAME)
    return td_parser_fail_expected(parser, "a statement", error);
  if (td_token_is_word(first, "for") && second->kind == TD_TOKEN_OPEN_PAREN)
    return td_fail_at(error, second->span, "a loop has no parentheses\nWrite for i in 1..N {");
  if (!(second->kind == TD_TOKEN_NAME ? parse_declaration(parser, depth, statement, error)
                                      : parse_definition(parser, statement, error)))
    return false;
  if (statement->kind == TD_STATEMENT_LOOP)
    return true;
  statement->span = td_parser_span_from(parser, first->span);
  return td_parser_end_statement(parser, error);
}

/* `brace` opens the block, and is NULL for the whole file. */
static bool parse_block(TdParser *parser, const TdToken *brace, size_t depth, TdStatements *block, GError **error) {
  g_autoptr(GArray) statements = g_array_new(false, false, sizeof(TdStatement));
  for (;;) {
    if (!td_parser_next_statement(parser)) {
      if (brace)
        return td_fail_at(error, brace->span, "this '{' is not closed\nA '}' is missing.");
      break;
    }
    if (brace && td_parser_accept(parser, TD_TOKEN_CLOSE_BRACE))
      break;
    TdStatement statement;
    if (!parse_statement(parser, depth, &statement, error))
      return false;
    g_array_append_val(statements, statement);
  }
  *block =
      (TdStatements){statements->len, td_parser_keep(parser, statements->data, statements->len * sizeof(TdStatement))};
  return true;
}

bool td_parse_model(TdParser *parser, TdStatements *statements, GError **error) {
  return parse_block(parser, NULL, 0, statements, error);
}
