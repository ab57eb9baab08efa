#include "language/parser.h"

struct TdParser {
  TdSource *source;
  GStringChunk *texts;
  GArray *tokens;
  size_t position;
  GPtrArray *kept;
};

TdParser *td_parser_new(TdSource *source, GError **error) {
  if (!source)
    return NULL;
  g_autoptr(TdParser) parser = g_new0(TdParser, 1);
  parser->source = source;
  parser->texts = g_string_chunk_new(1024);
  parser->kept = g_ptr_array_new_with_free_func(g_free);
  parser->tokens = td_lex(source, parser->texts, error);
  return parser->tokens ? g_steal_pointer(&parser) : NULL;
}

void td_parser_free(TdParser *parser) {
  if (!parser)
    return;
  td_source_free(parser->source);
  g_string_chunk_free(parser->texts);
  g_clear_pointer(&parser->tokens, g_array_unref);
  g_ptr_array_unref(parser->kept);
  g_free(parser);
}

void *td_parser_keep(TdParser *parser, const void *memory, size_t bytes) {
  void *copy = g_memdup2(memory, bytes);
  g_ptr_array_add(parser->kept, copy);
  return copy;
}

const TdToken *td_parser_peek(const TdParser *parser, size_t ahead) {
  return &g_array_index(parser->tokens, TdToken, MIN(parser->position + ahead, parser->tokens->len - 1));
}

const TdToken *td_parser_take(TdParser *parser) {
  const TdToken *token = td_parser_peek(parser, 0);
  parser->position += token->kind != TD_TOKEN_END;
  return token;
}

TdSpan td_parser_span_from(const TdParser *parser, TdSpan first) {
  return td_span_join(first, g_array_index(parser->tokens, TdToken, MAX(parser->position, 1) - 1).span);
}

const TdToken *td_parser_accept(TdParser *parser, TdTokenKind kind) {
  return td_parser_peek(parser, 0)->kind == kind ? td_parser_take(parser) : NULL;
}

const TdToken *td_parser_accept_word(TdParser *parser, const char *word) {
  return td_token_is_word(td_parser_peek(parser, 0), word) ? td_parser_take(parser) : NULL;
}

bool td_parser_fail_expected(const TdParser *parser, const char *what, GError **error) {
  const TdToken *token = td_parser_peek(parser, 0);
  if (token->kind == TD_TOKEN_END || token->kind == TD_TOKEN_NEWLINE)
    return td_fail_at(error, token->span, "expected %s, but the line ends", what);
  g_autofree char *found = g_utf8_make_valid(parser->source->text + token->span.offset, MIN(token->span.length, 80));
  return td_fail_at(error, token->span, "expected %s, but found '%s'", what, found);
}

const TdToken *td_parser_expect(TdParser *parser, TdTokenKind kind, const char *what, GError **error) {
  const TdToken *token = td_parser_accept(parser, kind);
  if (!token)
    td_parser_fail_expected(parser, what, error);
  return token;
}

bool td_parser_next_statement(TdParser *parser) {
  td_parser_accept(parser, TD_TOKEN_NEWLINE);
  return td_parser_peek(parser, 0)->kind != TD_TOKEN_END;
}

bool td_parser_end_statement(TdParser *parser, GError **error) {
  TdTokenKind kind = td_parser_peek(parser, 0)->kind;
  return kind == TD_TOKEN_NEWLINE || kind == TD_TOKEN_END || kind == TD_TOKEN_CLOSE_BRACE ||
         td_parser_fail_expected(parser, "the end of the statement", error);
}

char *td_parser_checksum(const TdParser *parser) {
  g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
  for (guint index = 0; index < parser->tokens->len; index++) {
    const TdToken *token = &g_array_index(parser->tokens, TdToken, index);
    if (token->kind == TD_TOKEN_NEWLINE)
      continue;
    g_checksum_update(checksum, (const guchar *)parser->source->text + token->span.offset, token->span.length);
    g_checksum_update(checksum, (const guchar *)"\n", 1);
  }
  return g_strdup(g_checksum_get_string(checksum));
}

const TdSyntax *td_syntax_find(const TdSyntax *syntax, TdSyntaxTest test, const void *user) {
  if (test(syntax, user))
    return syntax;
  const TdSyntax *found = NULL;
  for (size_t child = 0; !found && child < syntax->count; child++)
    found = td_syntax_find(syntax->children[child], test, user);
  return found;
}

static bool is_name(const TdSyntax *syntax, const void *name) {
  return syntax->kind == TD_SYNTAX_NAME && g_str_equal(syntax->text, name);
}

bool td_syntax_mentions(const TdSyntax *syntax, const char *name) {
  return td_syntax_find(syntax, is_name, name) != NULL;
}
