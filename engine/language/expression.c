/* The grammar of expressions, from the loosest level: a range, a sum, a product, a sign, a power, indexing. */
#include "language/bounds.h"
#include "language/parser.h"

typedef struct {
  TdParser *parser;
  size_t depth;
  GError **error;
} Reader;

typedef TdSyntax *(*Level)(Reader *reader);

static TdSyntax *read_range(Reader *reader);
static TdSyntax *read_signed(Reader *reader);

static TdSyntax *new_node(Reader *reader, TdSyntaxKind kind, TdSpan first, size_t count, TdSyntax *const *children) {
  TdSyntax node = {.kind = kind, .span = td_parser_span_from(reader->parser, first), .count = count};
  if (count)
    node.children = td_parser_keep(reader->parser, children, count * sizeof *children);
  return td_parser_keep(reader->parser, &node, sizeof node);
}

static bool descend(Reader *reader) {
  return ++reader->depth <= TD_MOST_NESTING ||
         td_fail_at(reader->error, td_parser_peek(reader->parser, 0)->span,
                    "this expression is nested deeper than the limit of %d", TD_MOST_NESTING);
}

/* Reads from after an opening bracket to after its closing one. `base` is what is indexed, or NULL. */
static TdSyntax *read_items(Reader *reader, TdSyntaxKind kind, TdSpan first, TdSyntax *base, TdTokenKind closing) {
  TdParser *parser = reader->parser;
  g_autoptr(GPtrArray) items = g_ptr_array_new();
  if (base)
    g_ptr_array_add(items, base);
  while ((base && items->len == 1) || !td_parser_accept(parser, closing)) {
    const TdToken *label = NULL;
    if (kind == TD_SYNTAX_CALL && td_parser_peek(parser, 1)->kind == TD_TOKEN_EQUALS &&
        (label = td_parser_accept(parser, TD_TOKEN_NAME)))
      td_parser_take(parser);
    TdSyntax *item = read_range(reader);
    if (!item)
      return NULL;
    item->label = label;
    g_ptr_array_add(items, item);
    if (!td_parser_accept(parser, TD_TOKEN_COMMA) && td_parser_peek(parser, 0)->kind != closing) {
      g_autofree char *what = g_strdup_printf("',' or '%s'", td_token_sign(closing));
      td_parser_fail_expected(parser, what, reader->error);
      return NULL;
    }
  }
  return new_node(reader, kind, first, items->len, (TdSyntax **)items->pdata);
}

static TdSyntax *read_word(Reader *reader, const TdToken *token) {
  TdSyntax *node =
      token->kind == TD_TOKEN_NAME && td_parser_accept(reader->parser, TD_TOKEN_OPEN_PAREN)
          ? read_items(reader, TD_SYNTAX_CALL, token->span, NULL, TD_TOKEN_CLOSE_PAREN)
          : new_node(reader, token->kind == TD_TOKEN_NAME ? TD_SYNTAX_NAME : TD_SYNTAX_STRING, token->span, 0, NULL);
  if (node)
    node->text = token->text;
  return node;
}

static TdSyntax *read_primary(Reader *reader) {
  TdParser *parser = reader->parser;
  const TdToken *token = td_parser_peek(parser, 0);
  if (td_parser_accept(parser, TD_TOKEN_NUMBER)) {
    TdSyntax *node = new_node(reader, TD_SYNTAX_NUMBER, token->span, 0, NULL);
    node->number = token->number;
    return node;
  }
  if (td_parser_accept(parser, TD_TOKEN_NAME) || td_parser_accept(parser, TD_TOKEN_STRING))
    return read_word(reader, token);
  if (td_parser_accept(parser, TD_TOKEN_OPEN_BRACKET))
    return read_items(reader, TD_SYNTAX_ARRAY, token->span, NULL, TD_TOKEN_CLOSE_BRACKET);
  if (td_parser_accept(parser, TD_TOKEN_OPEN_BRACE))
    return read_items(reader, TD_SYNTAX_LIST, token->span, NULL, TD_TOKEN_CLOSE_BRACE);
  if (!td_parser_expect(parser, TD_TOKEN_OPEN_PAREN, "a value", reader->error))
    return NULL;
  TdSyntax *inner = read_range(reader);
  if (!inner || !td_parser_expect(parser, TD_TOKEN_CLOSE_PAREN, "')'", reader->error))
    return NULL;
  inner->span = td_parser_span_from(parser, token->span);
  return inner;
}

static TdSyntax *read_power(Reader *reader) {
  size_t depth = reader->depth;
  TdSyntax *base = read_primary(reader);
  while (base && td_parser_accept(reader->parser, TD_TOKEN_OPEN_BRACKET))
    base = descend(reader) ? read_items(reader, TD_SYNTAX_INDEX, base->span, base, TD_TOKEN_CLOSE_BRACKET) : NULL;
  reader->depth = depth;
  const TdToken *joint = base ? td_parser_accept(reader->parser, TD_TOKEN_POWER) : NULL;
  if (!joint)
    return base;
  TdSyntax *exponent = read_signed(reader);
  if (!exponent)
    return NULL;
  exponent->joint = joint;
  return new_node(reader, TD_SYNTAX_CHAIN, base->span, 2, (TdSyntax *[]){base, exponent});
}

static TdSyntax *read_signed(Reader *reader) {
  if (!descend(reader))
    return NULL;
  const TdToken *minus = td_parser_accept(reader->parser, TD_TOKEN_MINUS);
  TdSyntax *node = minus || td_parser_accept(reader->parser, TD_TOKEN_PLUS) ? read_signed(reader) : read_power(reader);
  reader->depth--;
  return node && minus ? new_node(reader, TD_SYNTAX_NEGATE, minus->span, 1, &node) : node;
}

/* `operators` has a bit for each kind of token that continues the chain. */
static TdSyntax *read_chain(Reader *reader, Level operand, guint32 operators) {
  TdSyntax *first = operand(reader);
  if (!first || !(operators >> td_parser_peek(reader->parser, 0)->kind & 1))
    return first;
  g_autoptr(GPtrArray) items = g_ptr_array_new();
  g_ptr_array_add(items, first);
  while (operators >> td_parser_peek(reader->parser, 0)->kind & 1) {
    const TdToken *joint = td_parser_take(reader->parser);
    TdSyntax *item = operand(reader);
    if (!item)
      return NULL;
    item->joint = joint;
    g_ptr_array_add(items, item);
  }
  return new_node(reader, TD_SYNTAX_CHAIN, first->span, items->len, (TdSyntax **)items->pdata);
}

static TdSyntax *read_product(Reader *reader) {
  return read_chain(reader, read_signed, 1U << TD_TOKEN_TIMES | 1U << TD_TOKEN_DIVIDE | 1U << TD_TOKEN_DOT_TIMES);
}

static TdSyntax *read_sum(Reader *reader) {
  return read_chain(reader, read_product, 1U << TD_TOKEN_PLUS | 1U << TD_TOKEN_MINUS);
}

static TdSyntax *read_range(Reader *reader) {
  TdSyntax *first = read_sum(reader);
  if (!first || !td_parser_accept(reader->parser, TD_TOKEN_RANGE))
    return first;
  TdSyntax *last = read_sum(reader);
  return last ? new_node(reader, TD_SYNTAX_RANGE, first->span, 2, (TdSyntax *[]){first, last}) : NULL;
}

const TdSyntax *td_parse_expression(TdParser *parser, GError **error) {
  return read_range(&(Reader){parser, 0, error});
}

const TdSyntax *td_parse_sole_expression(TdParser *parser, GError **error) {
  const TdSyntax *syntax = td_parse_expression(parser, error);
  if (!syntax || !td_parser_next_statement(parser))
    return syntax;
  td_parser_fail_expected(parser, "the end of the expression", error);
  return NULL;
}
