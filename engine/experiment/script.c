#include "experiment/script.h"

#include <math.h>

#define USUAL_STEPS 50
#define USUAL_SEEDS 5

TdScript *td_script_new(void) {
  TdScript *script = g_new(TdScript, 1);
  *script = (TdScript){.steps = USUAL_STEPS,
                       .seeds = USUAL_SEEDS,
                       .arms = g_array_new(FALSE, FALSE, sizeof(TdArm)),
                       .values = g_array_new(FALSE, FALSE, sizeof(TdSeedValue)),
                       .said = g_hash_table_new(g_str_hash, g_str_equal)};
  return script;
}

void td_script_free(TdScript *script) {
  if (!script)
    return;
  g_array_unref(script->arms);
  g_array_unref(script->values);
  g_hash_table_unref(script->said);
  g_free(script);
}

static TdArm *present_arm(TdScript *script) {
  return script->arms->len ? &g_array_index(script->arms, TdArm, script->arms->len - 1) : &script->usual;
}

static bool parse_count(TdParser *parser, int most, size_t *count, GError **error) {
  const TdToken *token = td_parser_expect(parser, TD_TOKEN_NUMBER, "a whole number", error);
  if (!token)
    return false;
  if (token->number < 1 || token->number > most || token->number != floor(token->number))
    return td_fail_at(error, token->span, "expected a whole number from 1 to %d", most);
  *count = (size_t)token->number;
  return true;
}

static bool parse_steps(TdParser *parser, G_GNUC_UNUSED const TdToken *word, TdScript *script, GError **error) {
  return parse_count(parser, TD_MOST_STEPS, &script->steps, error);
}

static bool parse_seeds(TdParser *parser, G_GNUC_UNUSED const TdToken *word, TdScript *script, GError **error) {
  return parse_count(parser, TD_MOST_SEEDS, &script->seeds, error);
}

static bool parse_pool(TdParser *parser, G_GNUC_UNUSED const TdToken *word, TdScript *script, GError **error) {
  if (!parse_count(parser, TD_MOST_POOL, &script->pool_size, error))
    return false;
  script->normal_pool = td_parser_accept_word(parser, "normal");
  return script->normal_pool || td_parser_accept_word(parser, "uniform") ||
         td_parser_fail_expected(parser, "'uniform' or 'normal'", error);
}

static bool parse_problem(TdParser *parser, G_GNUC_UNUSED const TdToken *word, TdScript *script, GError **error) {
  if (!(script->problem = td_parse_expression(parser, error)))
    return false;
  return script->problem->kind == TD_SYNTAX_NAME || script->problem->kind == TD_SYNTAX_CALL ||
         td_fail_at(error, script->problem->span, "expected an objective, as in 'branin' or 'branin(x, y)'");
}

static bool parse_noise(TdParser *parser, G_GNUC_UNUSED const TdToken *word, TdScript *script, GError **error) {
  return (script->noise = td_parse_expression(parser, error)) != NULL;
}

static bool parse_let(TdParser *parser, G_GNUC_UNUSED const TdToken *word, TdScript *script, GError **error) {
  const TdToken *name = td_parser_expect(parser, TD_TOKEN_NAME, "a name", error);
  const TdSyntax *value =
      name && td_parser_expect(parser, TD_TOKEN_EQUALS, "'='", error) ? td_parse_expression(parser, error) : NULL;
  if (value)
    g_array_append_val(script->values, ((TdSeedValue){false, value, name->text, name->span}));
  return value != NULL;
}

static bool parse_draw(TdParser *parser, G_GNUC_UNUSED const TdToken *word, TdScript *script, GError **error) {
  const TdSyntax *value = td_parse_expression(parser, error);
  if (!value)
    return false;
  const TdSyntax *name = value->kind == TD_SYNTAX_INDEX ? value->children[0] : value;
  if (name->kind != TD_SYNTAX_NAME || value->count > TD_MOST_RANK + 1)
    return td_fail_at(error, value->span, "expected a name with any sizes, as in: draw W[12, 6]");
  g_array_append_val(script->values, ((TdSeedValue){true, value, name->text, name->span}));
  return true;
}

static bool parse_arm(TdParser *parser, const TdToken *word, TdScript *script, GError **error) {
  TdArm arm = script->usual;
  if (!(arm.name = td_parser_expect(parser, TD_TOKEN_STRING, "the arm's name in quotes", error)))
    return false;
  for (guint index = 0; index < script->arms->len; index++)
    if (g_str_equal(g_array_index(script->arms, TdArm, index).name->text, arm.name->text))
      return td_fail_at(error, arm.name->span, "there is already an arm of this name");
  if (script->arms->len == TD_MOST_ARMS)
    return td_fail_at(error, word->span, "an experiment may have at most %d arms", TD_MOST_ARMS);
  g_array_append_val(script->arms, arm);
  g_hash_table_remove(script->said, "surrogate");
  g_hash_table_remove(script->said, "acquisition");
  g_hash_table_remove(script->said, "observe");
  return true;
}

static bool parse_method(TdParser *parser, const TdToken *word, TdScript *script, GError **error) {
  bool surrogate = td_token_is_word(word, "surrogate");
  TdStudyStatement *statement = surrogate ? &present_arm(script)->surrogate : &present_arm(script)->acquisition;
  *statement = (TdStudyStatement){.kind = surrogate ? TD_STATEMENT_SURROGATE : TD_STATEMENT_ACQUISITION,
                                  .word = word,
                                  .value = td_parse_expression(parser, error)};
  return statement->value != NULL;
}

static bool parse_observe(TdParser *parser, G_GNUC_UNUSED const TdToken *word, TdScript *script, GError **error) {
  TdArm *arm = present_arm(script);
  const TdToken *token = td_parser_peek(parser, 0);
  if (td_token_is_word(token, "all"))
    arm->observation = TD_OBSERVE_ALL;
  else if (td_token_is_word(token, "alternating"))
    arm->observation = TD_OBSERVE_ALTERNATING;
  else if (token->kind == TD_TOKEN_NUMBER && token->number > 0 && token->number <= 1)
    arm->observation = TD_OBSERVE_SHARE;
  else
    return td_parser_fail_expected(parser, "'all', 'alternating', or a share above 0 and at most 1", error);
  arm->share = arm->observation == TD_OBSERVE_SHARE ? token->number : 1;
  td_parser_take(parser);
  return true;
}

static const char *const words[] = {"problem",     "noise",   "pool", "steps", "seeds", "surrogate",
                                    "acquisition", "observe", "let",  "draw",  "arm",   NULL};
static bool (*const parsers[])(TdParser *, const TdToken *, TdScript *, GError **) = {
    parse_problem, parse_noise,   parse_pool, parse_steps, parse_seeds, parse_method,
    parse_method,  parse_observe, parse_let,  parse_draw,  parse_arm};
/* The words before this place may come only once. */
#define FIRST_REPEATABLE 8

static bool parse_statement(TdParser *parser, const TdToken *word, void *user, GError **error) {
  TdScript *script = user;
  size_t form = 0;
  while (!g_str_equal(words[form], word->text))
    form++;
  const TdToken *earlier = g_hash_table_lookup(script->said, words[form]);
  if (earlier)
    return td_fail_at(error, word->span, "line %zu already has '%s'", td_span_line(earlier->span), word->text);
  if (form < FIRST_REPEATABLE)
    g_hash_table_insert(script->said, (char *)words[form], (TdToken *)word);
  return parsers[form](parser, word, script, error);
}

TdStudyExtension td_script_extension(TdScript *script) {
  return (TdStudyExtension){words, parse_statement, script};
}
