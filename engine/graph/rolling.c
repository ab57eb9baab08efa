#include "graph/rolling.h"

#include "language/functions.h"

/* Whether an expression is the index, with only things that do not mention it added or taken away. */
static bool is_shift(const TdSyntax *syntax, const char *index) {
  if (syntax->kind != TD_SYNTAX_CHAIN)
    return syntax->kind == TD_SYNTAX_NAME && g_str_equal(syntax->text, index);
  TdTokenKind level = syntax->children[1]->joint->kind;
  if (level != TD_TOKEN_PLUS && level != TD_TOKEN_MINUS)
    return false;
  size_t shifts = 0;
  for (size_t place = 0; place < syntax->count; place++) {
    const TdSyntax *child = syntax->children[place];
    if (!td_syntax_mentions(child, index))
      continue;
    if ((place && child->joint->kind == TD_TOKEN_MINUS) || !is_shift(child, index))
      return false;
    shifts++;
  }
  return shifts == 1;
}

static bool has_varying_size(const TdSyntax *syntax, const void *index) {
  if (syntax->kind == TD_SYNTAX_RANGE)
    return td_syntax_mentions(syntax, index) &&
           !(is_shift(syntax->children[0], index) && is_shift(syntax->children[1], index));
  for (size_t place = 0; syntax->kind == TD_SYNTAX_CALL && place < syntax->count; place++)
    if (td_function_takes_size(syntax->text, place) && td_syntax_mentions(syntax->children[place], index))
      return true;
  return false;
}

static bool moves_on_one_axis(const TdSyntax *target, const char *index) {
  size_t mentions = 0;
  size_t shifts = 0;
  for (size_t child = 1; child < target->count; child++) {
    mentions += td_syntax_mentions(target->children[child], index);
    shifts += is_shift(target->children[child], index);
  }
  return mentions == 1 && shifts == 1;
}

static const char *find_obstacle(const TdModel *model, const TdStatements *block, const char *index, TdSpan *span) {
  for (size_t place = 0; place < block->count; place++) {
    const TdStatement *statement = &block->statements[place];
    if (statement->kind == TD_STATEMENT_LOOP) {
      *span = statement->span;
      const char *obstacle = td_syntax_mentions(statement->low, index) || td_syntax_mentions(statement->high, index)
                                 ? "an inner loop's bounds depend on the loop's index"
                                 : find_obstacle(model, &statement->body, index, span);
      if (obstacle)
        return obstacle;
      continue;
    }
    *span = statement->target->span;
    const TdName *name = td_model_name(model, statement->name->text);
    if (!moves_on_one_axis(statement->target, index))
      return "a left side does not have the loop's index, plus a constant, on just one axis";
    if (name->recursive && name->kind == TD_VARIABLE_FUNCTION)
      return "a known value is computed from its own earlier values";
    const TdSyntax *sized = td_syntax_find(statement->value, has_varying_size, index);
    if (sized) {
      *span = sized->span;
      return "a size depends on the loop's index";
    }
  }
  return NULL;
}

static bool names_rows(const TdSyntax *syntax, const void *model) {
  const TdName *name = syntax->kind == TD_SYNTAX_NAME ? td_model_name(model, syntax->text) : NULL;
  return name && name->rows;
}

TdRolling td_loop_rolling(const TdModel *model, const TdStatement *loop) {
  TdRolling rolling = {.over_rows = td_syntax_find(loop->low, names_rows, model) ||
                                    td_syntax_find(loop->high, names_rows, model)};
  rolling.obstacle = find_obstacle(model, &loop->body, loop->name->text, &rolling.obstacle_span);
  for (size_t place = 0; (!rolling.over_rows || rolling.obstacle) && place < loop->body.count; place++) {
    if (loop->body.statements[place].kind != TD_STATEMENT_LOOP)
      continue;
    TdRolling inner = td_loop_rolling(model, &loop->body.statements[place]);
    rolling.gives_way |= inner.gives_way || (inner.over_rows && !inner.obstacle);
  }
  return rolling;
}
