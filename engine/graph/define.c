/* Statements with `~` or `=`: the elements on their left, and the shapes that those give to variables. */
#include "graph/builder.h"

#include "language/bounds.h"
#include "language/subscripts.h"

typedef struct {
  TdBuilder *builder;
  const TdStatement *statement;
  const TdName *name;
  TdVariable *variable;
  TdProgress *progress;
  TdSubscripts subscripts;
  TdLine line; /* Of its first element. */
  GError **error;
} Target;

static bool is_observed(const Target *target) {
  return target->name->kind == TD_VARIABLE_DATA || target->name->kind == TD_VARIABLE_CONSTANT;
}

static bool lower_target(Target *target) {
  TdBuilder *builder = target->builder;
  TdSubscripts *subscripts = &target->subscripts;
  builder->scope->knowns++;
  bool lowered = td_lower_subscripts(builder->scope, target->statement->target, subscripts, target->error);
  builder->scope->knowns--;
  if (!lowered)
    return false;
  TdReference first = {.rank = subscripts->count};
  for (size_t axis = 0; axis < subscripts->count; axis++)
    first.indices[axis] = subscripts->axes[axis].first;
  if (!td_reference_line(builder->terms, &first, &target->line) || builder->plate.rolled != (target->line.axis >= 0))
    return td_fail_at(target->error, subscripts->span,
                      "the indices on the left must be whole numbers that are known before the run");
  builder->origin.shift = builder->plate.rolled ? target->line.start.at[target->line.axis] : 0;
  if (builder->origin.streamed && target->line.axis)
    return td_fail_not_live(target->error, subscripts->span, "the row's index must come first");
  if (!is_observed(target))
    return true;
  if (!td_subscripts_complete(subscripts, &target->variable->shape, target->error))
    return false;
  if (td_is_endless(subscripts->axes[0].count))
    return td_fail_not_live(target->error, subscripts->span, "this takes all the rows at once");
  return td_subscripts_check(builder->scope, subscripts, &target->variable->shape, target->error);
}

/* A flat node has the shape of its left side. */
static TdShape flat_shape(Target *target) {
  if (target->progress->shaped && target->subscripts.count < target->variable->shape.rank)
    td_subscripts_complete(&target->subscripts, &target->variable->shape, NULL);
  return td_subscripts_shape(&target->subscripts);
}

/* Checks the right side's shape against the ranges on the left, and makes its further axes the variable's last. */
static bool match_shape(Target *target, const TdShape *value) {
  TdSubscripts *subscripts = &target->subscripts;
  TdShape left = td_subscripts_shape(subscripts);
  TdShape leading = *value;
  leading.rank = is_observed(target) ? value->rank : MIN(value->rank, left.rank);
  if (is_observed(target) && td_shape_count(&left) == 1 && td_shape_count(value) == 1)
    return true;
  if (!td_shape_equal(&left, &leading))
    return td_fail_at(target->error, subscripts->span, "this is %s, but the right side gives %s%s",
                      td_shape_words(&left).text, td_shape_words(value).text,
                      value->rank < left.rank ? "\nWrite a loop, with one statement for each element." : "");
  if (subscripts->count + value->rank - left.rank > TD_MOST_RANK)
    return td_fail_at(target->error, subscripts->span, "an array has at most %d axes", TD_MOST_RANK);
  for (size_t axis = left.rank; axis < value->rank; axis++)
    subscripts->axes[subscripts->count++] = (TdSubscript){TD_ONE, value->sizes[axis], true, subscripts->span};
  size_t rank = target->variable->shape.rank;
  return !target->progress->shaped || rank == subscripts->count ||
         td_fail_at(target->error, subscripts->span,
                    "with %s on the right, '%s' would have %zu %s, but it has %zu since line %zu",
                    td_shape_words(value).text, target->name->text, subscripts->count,
                    subscripts->count == 1 ? "axis" : "axes", rank, td_span_line(target->name->span));
}

static bool grow_axis(Target *target, size_t axis) {
  const TdBuilder *builder = target->builder;
  const TdSubscript *subscript = &target->subscripts.axes[axis];
  bool moves = (int)axis == target->line.axis;
  if (!subscript->count || (moves && builder->rehearsing))
    return true;
  gint64 start = axis + 1 < target->statement->target->count ? target->line.start.at[axis] : 1;
  gint64 low = start + (moves ? builder->plate.first : 0);
  gint64 high = start + (moves ? builder->plate.last : (gint64)subscript->count - 1);
  if (low < 1)
    return td_fail_at(target->error, subscript->span, "this index is %" G_GINT64_FORMAT ", but indices start at 1",
                      low);
  if ((moves && builder->origin.streamed ? low : high) > TD_MOST_SIZE)
    return td_fail_at(target->error, subscript->span, "this index is above the limit of %d", TD_MOST_SIZE);
  size_t *size = &target->variable->shape.sizes[axis];
  if ((size_t)high > *size && target->progress->whole[axis].source)
    return td_fail_at(target->error, target->progress->whole[axis],
                      "this takes a whole axis of '%s', before line %zu has defined the rest of it\n"
                      "Move it after that, or give a range of indices.",
                      target->name->text, td_span_line(subscript->span));
  *size = MAX(*size, (size_t)high);
  return true;
}

static bool follows_rows(const TdSyntax *syntax, const void *model) {
  const TdName *name = syntax->kind == TD_SYNTAX_NAME ? td_model_name(model, syntax->text) : NULL;
  return name && (name->rows || name->kind == TD_VARIABLE_DATA);
}

static bool grow(Target *target) {
  const TdBuilder *builder = target->builder;
  const TdSyntax *left = target->statement->target;
  bool has_elements = target->progress->defined > 0;
  target->variable->shape.rank = target->subscripts.count;
  target->progress->shaped = true;
  for (guint open = 0; left->count && open < builder->row_indices->len; open++)
    target->progress->along_rows |= td_syntax_mentions(left->children[1], builder->row_indices->pdata[open]);
  if (!left->count && target->subscripts.count)
    target->progress->along_rows |= td_syntax_find(target->statement->value, follows_rows, builder->model) != NULL;
  if (builder->rehearsing && has_elements)
    return true;
  for (size_t axis = 0; axis < target->subscripts.count; axis++)
    if (!grow_axis(target, axis))
      return false;
  return true;
}

static bool claim(Target *target, const TdReference *element, const TdOrigin *origin, size_t place) {
  TdBuilder *builder = target->builder;
  TdCover *cover = builder->graph->covers->pdata[target->name->number];
  TdLine line;
  td_reference_line(builder->terms, element, &line);
  TdRun run = {.first = td_line_point(&line, builder->plate.first),
               .origin = origin,
               .element = place,
               .axis = MAX(line.axis, 0),
               .rolled = line.axis >= 0};
  run.last = td_line_point(&line, builder->plate.last).at[run.axis];
  if (!td_scope_spend(builder->scope, 10.0 * td_cover_crossings(cover, &run), 0, origin->span, target->error))
    return false;
  TdPoint shared;
  const TdRun *other = td_cover_overlap(cover, builder->terms, &run, &shared);
  if (!other) {
    td_cover_add(cover, builder->terms, &run);
    target->progress->defined += builder->plate.last - builder->plate.first + 1;
    return true;
  }
  g_autofree char *text = td_element_name(builder->graph, target->name->number, element->rank, &shared);
  if (other->origin->span.offset == origin->span.offset)
    return td_fail_at(target->error, target->subscripts.span,
                      "%s is defined twice, by two passes of a loop\nEach pass needs its own element, as in %s[i].",
                      text, target->name->text);
  return td_fail_at(target->error, target->subscripts.span, "%s is defined twice: here, and on line %zu", text,
                    td_span_line(other->origin->span));
}

static bool claim_elements(Target *target, TdPending *pending) {
  TdBuilder *builder = target->builder;
  TdFactor *factor = &pending->factor;
  TdShape shape = td_subscripts_shape(&target->subscripts);
  double count = 1;
  for (size_t axis = 0; axis < shape.rank; axis++)
    count *= shape.sizes[axis];
  if (!td_scope_spend(builder->scope, 0, 4 * count, target->subscripts.span, target->error))
    return false;
  factor->count = count;
  TdTerm *outputs = td_terms_new_array(builder->terms, TdTerm, factor->count);
  TdTerm *observed = is_observed(target) ? td_terms_new_array(builder->terms, TdTerm, factor->count) : NULL;
  factor->outputs = outputs;
  factor->observed = observed;
  for (size_t place = 0; place < factor->count; place++) {
    TdReference element = {.rank = target->subscripts.count};
    td_subscripts_indices(builder->terms, &target->subscripts, place, element.indices);
    outputs[place] = td_term_element(builder->terms, factor->variable, element.rank, element.indices);
    if (observed)
      observed[place] = td_build_load(builder, factor->variable, element.indices);
    if (!claim(target, &element, pending->origin, place))
      return false;
  }
  return true;
}

static bool lower_function(Target *target, TdPending *pending, TdBinding *binding) {
  TdBuilder *builder = target->builder;
  const TdSyntax *syntax = target->statement->value;
  TdTensor value;
  if (!td_lower(builder->scope, syntax, &value, target->error))
    return false;
  pending->root_count = td_shape_count(&value.shape);
  if (!td_scope_spend(builder->scope, 0, pending->root_count, syntax->span, target->error))
    return false;
  pending->factor.arguments[0] = pending->roots = td_tensor_keep_terms(builder->terms, &value);
  pending->factor.argument_spans[0] = syntax->span;
  *binding = (TdBinding){.given = {true}, .shapes = {value.shape}, .output = value.shape};
  return true;
}

bool td_build_definition(TdBuilder *builder, const TdStatement *statement, GError **error) {
  const TdName *name = td_model_name(builder->model, statement->name->text);
  Target target = {.builder = builder,
                   .statement = statement,
                   .name = name,
                   .variable = td_graph_variable(builder->graph, name->number),
                   .progress = &builder->progress[name->number],
                   .error = error};
  TdPending pending = {.factor = {.plate = builder->plate, .span = statement->span, .variable = name->number},
                       .first_reference = builder->references->len};
  TdBinding binding = {0};
  builder->origin.span = statement->span;
  builder->origin.sequence = builder->pending->len;
  if (!lower_target(&target) ||
      !(statement->kind == TD_STATEMENT_FACTOR ? td_build_call(builder, statement->value, &pending, &binding, error)
                                               : lower_function(&target, &pending, &binding)))
    return false;
  const TdNode *node = pending.factor.node;
  if (node && node->linear && node->linear->flat)
    binding.output = flat_shape(&target);
  if (!match_shape(&target, &binding.output) || (!is_observed(&target) && !grow(&target)))
    return false;
  if (builder->rehearsing)
    return true;
  pending.origin = td_terms_new_array(builder->terms, TdOrigin, 1);
  *pending.origin = builder->origin;
  pending.reference_count = builder->references->len - pending.first_reference;
  pending.factor.binding = td_build_keep_binding(builder, &binding, &pending.factor);
  if (!claim_elements(&target, &pending))
    return false;
  g_array_append_val(builder->pending, pending);
  return true;
}
