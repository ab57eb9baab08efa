/* Running through the statements: a loop either stays rolled or is written out. */
#include "graph/builder.h"

#include "graph/rolling.h"
#include "language/bounds.h"
#include <math.h>

bool td_build_count(TdBuilder *builder, TdSpan span, GError **error) {
  return ++builder->statements <= TD_MOST_STATEMENTS ||
         td_fail_at(error, span, "written out, the model has more statements than the limit of %d", TD_MOST_STATEMENTS);
}

static const TdRolling *rolling_of(TdBuilder *builder, const TdStatement *loop) {
  TdRolling *rolling = g_hash_table_lookup(builder->loops, loop);
  if (!rolling) {
    rolling = g_new(TdRolling, 1);
    *rolling = td_loop_rolling(builder->model, loop);
    g_hash_table_insert(builder->loops, (void *)loop, rolling);
  }
  return rolling;
}

static bool lower_bound(TdBuilder *builder, const TdSyntax *syntax, bool may_be_endless, gint64 *bound,
                        GError **error) {
  double number = 0;
  builder->bounding = may_be_endless;
  bool lowered = td_lower_number(builder->scope, syntax, "a loop's bound", &number, error);
  builder->bounding = false;
  if (!lowered)
    return false;
  if (may_be_endless && !(fabs(number - TD_ENDLESS) <= TD_MOST_SIZE))
    return td_fail_not_live(error, syntax->span, "a loop over the rows must end at their number, plus a constant");
  if (number != floor(number))
    return td_fail_at(error, syntax->span, "a loop's bound must be a whole number, and this is %s",
                      td_number_words(number).text);
  if (!may_be_endless && fabs(number) > TD_MOST_SIZE)
    return td_fail_at(error, syntax->span, "this bound is %s, and the limit is %d", td_number_words(number).text,
                      TD_MOST_SIZE);
  *bound = (gint64)number;
  return true;
}

/* An empty loop still gives its variables their shapes. It defines nothing, so what goes wrong in it does no harm. */
static bool run_rolled(TdBuilder *builder, const TdStatement *loop, TdPlate plate, GError **error) {
  TdTerm index = td_term_index(builder->terms, 0);
  td_scope_lend(builder->scope, loop->name->text, &(TdTensor){.terms = &index});
  builder->plate = plate;
  builder->origin.index = loop->name->text;
  builder->origin.streamed = td_is_endless(plate.last);
  builder->origin.lag = builder->origin.streamed ? TD_ENDLESS - plate.last : 0;
  builder->rehearsing = plate.first > plate.last;
  bool built = td_build_block(builder, &loop->body, builder->rehearsing ? NULL : error) || builder->rehearsing;
  built = built && td_build_end_sweep(builder, error);
  builder->rehearsing = false;
  builder->plate = (TdPlate){0};
  builder->origin = (TdOrigin){.sweep = builder->origin.sweep};
  td_scope_lend(builder->scope, loop->name->text, NULL);
  return built;
}

static bool write_out(TdBuilder *builder, const TdStatement *loop, TdPlate plate, const TdRolling *rolling,
                      GError **error) {
  if (builder->statements + (double)(plate.last - plate.first + 1) * loop->body.count > TD_MOST_STATEMENTS)
    return td_fail_at(
        error, loop->span,
        "written out, this loop makes more statements than the limit of %d\nIt cannot stay rolled, as %s.",
        TD_MOST_STATEMENTS, rolling->obstacle ?: "only one loop of a nest can");
  double number = 0;
  td_scope_lend(builder->scope, loop->name->text, &(TdTensor){.numbers = &number});
  bool built = true;
  for (gint64 index = plate.first; built && loop->body.count && index <= plate.last; index++) {
    number = index;
    built = td_build_block(builder, &loop->body, error);
  }
  td_scope_lend(builder->scope, loop->name->text, NULL);
  return built;
}

static bool build_loop(TdBuilder *builder, const TdStatement *loop, GError **error) {
  const TdRolling *rolling = rolling_of(builder, loop);
  TdPlate plate = {.rolled = !builder->plate.rolled && !rolling->obstacle && !rolling->gives_way,
                   .over_rows = rolling->over_rows};
  bool endless = builder->graph->live && rolling->over_rows;
  if (endless && !plate.rolled)
    return td_fail_not_live(error, rolling->obstacle ? rolling->obstacle_span : loop->span, "%s",
                            rolling->obstacle ?: "one loop over the rows is inside another");
  if (!lower_bound(builder, loop->low, false, &plate.first, error) ||
      !lower_bound(builder, loop->high, endless, &plate.last, error))
    return false;
  if (plate.over_rows)
    g_ptr_array_add(builder->row_indices, (void *)loop->name->text);
  bool built = plate.rolled ? run_rolled(builder, loop, plate, error) : write_out(builder, loop, plate, rolling, error);
  g_ptr_array_set_size(builder->row_indices, builder->row_indices->len - plate.over_rows);
  return built;
}

static bool build_statement(TdBuilder *builder, const TdStatement *statement, GError **error) {
  switch (statement->kind) {
  case TD_STATEMENT_LOOP:
    return build_loop(builder, statement, error);
  case TD_STATEMENT_EXTERN:
    return td_scope_declare(builder->scope, builder->graph->host, statement->function, error);
  case TD_STATEMENT_FACTOR:
  case TD_STATEMENT_FUNCTION:
    return td_build_definition(builder, statement, error) &&
           (builder->plate.rolled || td_build_end_sweep(builder, error));
  default:
    return td_build_declaration(builder, statement, error);
  }
}

bool td_build_block(TdBuilder *builder, const TdStatements *block, GError **error) {
  for (size_t place = 0; place < block->count; place++) {
    const TdStatement *statement = &block->statements[place];
    if (!td_build_count(builder, statement->span, error) || !build_statement(builder, statement, error))
      return false;
    td_scope_release(builder->scope);
  }
  return true;
}
