#include "study/statement.h"

#include "language/suggest.h"

/* Fills in the statement, whose word has been taken, and adds it or several like it. */
typedef bool (*Parse)(TdParser *parser, TdStudyStatement statement, GArray *statements, GError **error);

static bool parse_value(TdParser *parser, TdStudyStatement statement, GArray *statements, GError **error) {
  if (!(statement.value = td_parse_expression(parser, error)))
    return false;
  g_array_append_val(statements, statement);
  return true;
}

static bool parse_const(TdParser *parser, TdStudyStatement statement, GArray *statements, GError **error) {
  statement.name = td_parser_expect(parser, TD_TOKEN_NAME, "a name", error);
  return statement.name && td_parser_expect(parser, TD_TOKEN_EQUALS, "'='", error) &&
         parse_value(parser, statement, statements, error);
}

static bool parse_extern(TdParser *parser, TdStudyStatement statement, GArray *statements, GError **error) {
  if (!(statement.function = td_parse_extern(parser, error)))
    return false;
  g_array_append_val(statements, statement);
  return true;
}

static bool accept_flag(TdParser *parser, const char *word, const TdToken **flag) {
  const TdToken *token = *flag ? NULL : td_parser_accept_word(parser, word);
  if (token)
    *flag = token;
  return token;
}

/* input NAME, ... [in DOMAIN] [log] [integer] */
static bool parse_input(TdParser *parser, TdStudyStatement statement, GArray *statements, GError **error) {
  g_autoptr(GPtrArray) names = g_ptr_array_new();
  do {
    const TdToken *name = td_parser_expect(parser, TD_TOKEN_NAME, "the input's name", error);
    if (!name)
      return false;
    g_ptr_array_add(names, (void *)name);
  } while (td_parser_accept(parser, TD_TOKEN_COMMA));
  if (td_parser_accept_word(parser, "in") && !(statement.value = td_parse_expression(parser, error)))
    return false;
  while (accept_flag(parser, "log", &statement.log) || accept_flag(parser, "integer", &statement.integer))
    continue;
  TdTokenKind next = td_parser_peek(parser, 0)->kind;
  if (next != TD_TOKEN_NEWLINE && next != TD_TOKEN_END)
    return td_parser_fail_expected(
        parser, statement.value ? "'log', 'integer' or the end of the line" : "'in' and a range or a list", error);
  for (size_t index = 0; index < names->len; index++) {
    statement.name = names->pdata[index];
    g_array_append_val(statements, statement);
  }
  return true;
}

/* known NAME [= VALUE], ...   and   output NAME[[SIZE]] [= VALUE], ... */
static bool parse_names(TdParser *parser, TdStudyStatement statement, GArray *statements, GError **error) {
  do {
    TdStudyStatement one = statement;
    if (!(one.name = td_parser_expect(parser, TD_TOKEN_NAME, "a name", error)))
      return false;
    if (one.kind == TD_STATEMENT_OUTPUT && td_parser_accept(parser, TD_TOKEN_OPEN_BRACKET)) {
      one.size = td_parse_expression(parser, error);
      if (!one.size || !td_parser_expect(parser, TD_TOKEN_CLOSE_BRACKET, "']'", error))
        return false;
    }
    if (td_parser_accept(parser, TD_TOKEN_EQUALS) && !(one.value = td_parse_expression(parser, error)))
      return false;
    g_array_append_val(statements, one);
  } while (td_parser_accept(parser, TD_TOKEN_COMMA));
  return true;
}

static bool at_comparison(const TdParser *parser) {
  TdTokenKind kind = td_parser_peek(parser, 0)->kind;
  return kind == TD_TOKEN_LESS_EQUAL || kind == TD_TOKEN_GREATER_EQUAL || kind == TD_TOKEN_EQUAL_EQUAL ||
         kind == TD_TOKEN_LESS || kind == TD_TOKEN_GREATER;
}

static bool parse_require(TdParser *parser, TdStudyStatement statement, GArray *statements, GError **error) {
  if (!(statement.right = td_parse_expression(parser, error)))
    return false;
  if (!at_comparison(parser))
    return td_parser_fail_expected(parser, "a comparison, such as '<=' or '>='", error);
  while (at_comparison(parser)) {
    statement.value = statement.right;
    statement.comparison = td_parser_take(parser);
    if (!(statement.right = td_parse_expression(parser, error)))
      return false;
    g_array_append_val(statements, statement);
  }
  return true;
}

static const struct {
  const char *word;
  TdStudyStatementKind kind;
  Parse parse;
} forms[] = {
    {"input", TD_STATEMENT_INPUT, parse_input},
    {"known", TD_STATEMENT_KNOWN, parse_names},
    {"output", TD_STATEMENT_OUTPUT, parse_names},
    {"maximize", TD_STATEMENT_OBJECTIVE, parse_value},
    {"minimize", TD_STATEMENT_OBJECTIVE, parse_value},
    {"require", TD_STATEMENT_REQUIRE, parse_require},
    {"const", TD_STATEMENT_CONST, parse_const},
    {"extern", TD_STATEMENT_EXTERN, parse_extern},
    {"candidates", TD_STATEMENT_CANDIDATES, parse_value},
    {"surrogate", TD_STATEMENT_SURROGATE, parse_value},
    {"acquisition", TD_STATEMENT_ACQUISITION, parse_value},
    {"initial", TD_STATEMENT_INITIAL, parse_value},
    {"seed", TD_STATEMENT_SEED, parse_value},
};

const TdStudyStatement *td_study_statement(const GArray *statements, TdStudyStatementKind kind) {
  for (size_t index = 0; index < statements->len; index++)
    if (g_array_index(statements, TdStudyStatement, index).kind == kind)
      return &g_array_index(statements, TdStudyStatement, index);
  return NULL;
}

static bool fail_unknown(const TdToken *word, const TdStudyExtension *extension, GError **error) {
  g_autoptr(GPtrArray) words = g_ptr_array_new_null_terminated(0, NULL, true);
  for (size_t index = 0; index < G_N_ELEMENTS(forms); index++)
    g_ptr_array_add(words, (void *)forms[index].word);
  for (size_t index = 0; extension && extension->words[index]; index++)
    g_ptr_array_add(words, (void *)extension->words[index]);
  g_autofree char *nearest = td_suggest(word->text, words->len, (const char *const *)words->pdata);
  g_autofree char *all = g_strjoinv(", ", (char **)words->pdata);
  return td_fail_at(error, word->span, "there is no statement '%s'%s%s", word->text,
                    *nearest ? nearest : "\nA line starts with one of: ", *nearest ? "" : all);
}

static bool parse_statement(TdParser *parser, const TdStudyExtension *extension, GArray *statements, GError **error) {
  const TdToken *word = td_parser_expect(parser, TD_TOKEN_NAME, "a statement, such as 'input'", error);
  if (!word)
    return false;
  if (extension && !word->quoted && g_strv_contains(extension->words, word->text))
    return extension->parse(parser, word, extension->user, error);
  for (size_t index = 0; index < G_N_ELEMENTS(forms); index++) {
    if (!td_token_is_word(word, forms[index].word))
      continue;
    TdStudyStatementKind kind = forms[index].kind;
    const TdStudyStatement *earlier = kind >= TD_STATEMENT_OBJECTIVE ? td_study_statement(statements, kind) : NULL;
    if (earlier)
      return td_fail_at(error, word->span, "line %zu already has '%s'%s", td_span_line(earlier->word->span),
                        earlier->word->text,
                        kind == TD_STATEMENT_OBJECTIVE
                            ? "\nA study has one objective. Combine the two in one expression, or make one a 'require'."
                            : "");
    return forms[index].parse(parser, (TdStudyStatement){.kind = kind, .word = word}, statements, error);
  }
  return fail_unknown(word, extension, error);
}

GArray *td_parse_study(TdParser *parser, const TdStudyExtension *extension, GError **error) {
  g_autoptr(GArray) statements = g_array_new(false, false, sizeof(TdStudyStatement));
  while (td_parser_next_statement(parser))
    if (!parse_statement(parser, extension, statements, error) || !td_parser_end_statement(parser, error))
      return NULL;
  return g_steal_pointer(&statements);
}
