#include "language/lexer.h"

#include "language/bounds.h"
#include <math.h>

typedef struct {
  const TdSource *source;
  const char *at;
  GStringChunk *texts;
  GArray *tokens;
  bool in_loop_header; /* After `for NAME in`, where a `{` starts a block and not a list. */
  size_t open_count;
  TdToken open[TD_MOST_NESTING];
} Lexer;

/* A sign comes before any other that it starts with. */
static const char *const signs[TD_TOKEN_KIND_COUNT] = {[TD_TOKEN_RANGE] = "..",
                                                       ".*",
                                                       "->",
                                                       "<=",
                                                       ">=",
                                                       "==",
                                                       "<",
                                                       ">",
                                                       "=",
                                                       "~",
                                                       "+",
                                                       "-",
                                                       "*",
                                                       "/",
                                                       "^",
                                                       ",",
                                                       "(",
                                                       ")",
                                                       "[",
                                                       "]",
                                                       "{",
                                                       "}"};

const char *td_token_sign(TdTokenKind kind) {
  return signs[kind];
}

static TdSpan span_of(const Lexer *lexer, const char *first, const char *end) {
  return (TdSpan){lexer->source, first - lexer->source->text, end - first};
}

/* What to do about characters that word processors and other languages bring. */
static const char *advice_for(gunichar character) {
  static const struct {
    const char *characters;
    const char *advice;
  } table[] = {
      {"“”„‘’«»'", "\nWrite text in plain double quotes (\"), and a transpose as transpose(A)."},
      {"−–—‐‑", "\nThis is a typographic dash or minus. Write a plain minus (-)."},
      {"×·⋅∗", "\nWrite a product with *."},
      {"≤≥", "\nWrite <= or >=."},
      {"∼˜～", "\nWrite a plain tilde (~)."},
      {"…:", "\nWrite a range with two dots, as in 1..N."},
      {";", "\nA statement ends at the end of its line, and a matrix is written [[1, 0], [0, 1]]."},
      {".", "\nA decimal point needs a digit after it. Put a name that holds a dot in backticks."},
  };
  for (size_t row = 0; row < G_N_ELEMENTS(table); row++)
    if (g_utf8_strchr(table[row].characters, -1, character))
      return table[row].advice;
  if (g_unichar_isspace(character) || g_unichar_type(character) == G_UNICODE_FORMAT)
    return "\nThis is a no-break space or another invisible character. Replace it with a plain space.";
  return "\nA name in backticks may hold any character.";
}

static bool fail_character(const Lexer *lexer, GError **error) {
  gunichar character = g_utf8_get_char(lexer->at);
  TdSpan span = span_of(lexer, lexer->at, g_utf8_next_char(lexer->at));
  if (g_unichar_isgraph(character) && !g_unichar_isspace(character))
    return td_fail_at(error, span, "unexpected character '%.*s'%s", (int)span.length, lexer->at, advice_for(character));
  return td_fail_at(error, span, "unexpected character U+%04X%s", character, advice_for(character));
}

static const char *skip_digits(const char *at) {
  while (g_ascii_isdigit(*at))
    at++;
  return at;
}

static bool lex_number(Lexer *lexer, TdToken *token, GError **error) {
  const char *end = skip_digits(lexer->at);
  if (end[0] == '.' && g_ascii_isdigit(end[1]))
    end = skip_digits(end + 1);
  if (*end == 'e' || *end == 'E') {
    const char *exponent = end + 1 + (end[1] == '+' || end[1] == '-');
    end = g_ascii_isdigit(*exponent) ? skip_digits(exponent) : end;
  }
  g_autofree char *digits = g_strndup(lexer->at, end - lexer->at);
  token->kind = TD_TOKEN_NUMBER;
  token->number = g_ascii_strtod(digits, NULL);
  if (!isfinite(token->number))
    return td_fail_at(error, span_of(lexer, lexer->at, end), "this number is too large");
  lexer->at = end;
  return true;
}

static bool is_name_character(const char *at) {
  if ((guchar)*at < 0x80)
    return g_ascii_isalnum(*at) || *at == '_';
  return g_unichar_isalnum(g_utf8_get_char(at)) || g_unichar_ismark(g_utf8_get_char(at));
}

static void lex_name(Lexer *lexer, TdToken *token) {
  const char *first = lexer->at;
  while (is_name_character(lexer->at))
    lexer->at = g_utf8_next_char(lexer->at);
  token->kind = TD_TOKEN_NAME;
  token->text = g_string_chunk_insert_len(lexer->texts, first, lexer->at - first);
}

/* A string, or a name in backticks. The quote itself is written twice. */
static bool lex_quoted(Lexer *lexer, TdToken *token, GError **error) {
  char quote = *lexer->at;
  g_autoptr(GString) text = g_string_new("");
  const char *at = lexer->at + 1;
  for (; at[0] != quote || at[1] == quote; at += 1 + (*at == quote)) {
    if (!*at || *at == '\n')
      return td_fail_at(error, span_of(lexer, lexer->at, at), "this %c is not closed on its line", quote);
    g_string_append_c(text, *at);
  }
  token->quoted = quote == '`';
  if (token->quoted && !text->len)
    return td_fail_at(error, span_of(lexer, lexer->at, at + 1), "a name cannot be empty");
  token->kind = token->quoted ? TD_TOKEN_NAME : TD_TOKEN_STRING;
  token->text = g_string_chunk_insert(lexer->texts, text->str);
  lexer->at = at + 1;
  return true;
}

static bool lex_token(Lexer *lexer, TdToken *token, GError **error) {
  const char *at = lexer->at;
  if (*at == '\n') {
    token->kind = TD_TOKEN_NEWLINE;
    lexer->at++;
    return true;
  }
  if (g_ascii_isdigit(at[0]) || (at[0] == '.' && g_ascii_isdigit(at[1])))
    return lex_number(lexer, token, error);
  if (*at == '"' || *at == '`')
    return lex_quoted(lexer, token, error);
  if (is_name_character(at)) {
    lex_name(lexer, token);
    return true;
  }
  for (TdTokenKind kind = TD_TOKEN_RANGE; kind < TD_TOKEN_KIND_COUNT; kind++)
    if (signs[kind][0] == at[0] && (!signs[kind][1] || signs[kind][1] == at[1])) {
      token->kind = kind;
      lexer->at += strlen(signs[kind]);
      return true;
    }
  return fail_character(lexer, error);
}

static bool follows_for_name(const GArray *tokens) {
  if (tokens->len < 2)
    return false;
  const TdToken *last = &g_array_index(tokens, TdToken, tokens->len - 1);
  return last->kind == TD_TOKEN_NAME && td_token_is_word(last - 1, "for");
}

bool td_token_is_word(const TdToken *token, const char *word) {
  return token->kind == TD_TOKEN_NAME && !token->quoted && g_str_equal(token->text, word);
}

static bool fail_unclosed(const Lexer *lexer, GError **error) {
  const TdToken *open = &lexer->open[lexer->open_count - 1];
  return td_fail_at(error, open->span, "this '%s' is not closed\nA '%s' is missing.", signs[open->kind],
                    signs[open->kind + 1]);
}

/* Keeps the stack of open brackets. A block's braces are the parser's business. */
static bool track_brackets(Lexer *lexer, const TdToken *token, GError **error) {
  TdTokenKind kind = token->kind;
  if (!lexer->open_count && td_token_is_word(token, "in") && follows_for_name(lexer->tokens)) {
    lexer->in_loop_header = true;
  } else if (kind == TD_TOKEN_OPEN_BRACE && lexer->in_loop_header && !lexer->open_count) {
    lexer->in_loop_header = false;
  } else if (kind == TD_TOKEN_OPEN_PAREN || kind == TD_TOKEN_OPEN_BRACKET || kind == TD_TOKEN_OPEN_BRACE) {
    if (lexer->open_count == TD_MOST_NESTING)
      return td_fail_at(error, token->span, "brackets are nested deeper than the limit of %d", TD_MOST_NESTING);
    lexer->open[lexer->open_count++] = *token;
  } else if (lexer->open_count &&
             (kind == TD_TOKEN_CLOSE_PAREN || kind == TD_TOKEN_CLOSE_BRACKET || kind == TD_TOKEN_CLOSE_BRACE)) {
    if (lexer->open[lexer->open_count - 1].kind + 1 != kind)
      return fail_unclosed(lexer, error);
    lexer->open_count--;
  }
  return true;
}

GArray *td_lex(const TdSource *source, GStringChunk *texts, GError **error) {
  g_autoptr(GArray) tokens = g_array_new(false, false, sizeof(TdToken));
  Lexer lexer = {.source = source, .at = source->text, .texts = texts, .tokens = tokens};
  for (;;) {
    lexer.at += strspn(lexer.at, " \t\f");
    if (*lexer.at == '#')
      lexer.at = strchrnul(lexer.at, '\n');
    const char *first = lexer.at;
    TdToken token = {.kind = TD_TOKEN_END};
    if (*first && !lex_token(&lexer, &token, error))
      return NULL;
    token.span = span_of(&lexer, first, lexer.at);
    if (!track_brackets(&lexer, &token, error))
      return NULL;
    bool line_has_tokens = tokens->len && g_array_index(tokens, TdToken, tokens->len - 1).kind != TD_TOKEN_NEWLINE;
    if (token.kind != TD_TOKEN_NEWLINE || (line_has_tokens && !lexer.open_count))
      g_array_append_val(tokens, token);
    if (token.kind == TD_TOKEN_END)
      return lexer.open_count && !fail_unclosed(&lexer, error) ? NULL : g_steal_pointer(&tokens);
  }
}
