/* Data, constants and parameters. */
#include "graph/builder.h"

#include <math.h>

static void add_to_checksum(TdBuilder *builder, const TdTensor *value) {
  g_checksum_update(builder->checksum, (const guchar *)td_shape_words(&value->shape).text, -1);
  g_checksum_update(builder->checksum, (const guchar *)value->numbers, td_shape_count(&value->shape) * sizeof(double));
}

static void define_constant(TdBuilder *builder, const TdName *name, const TdTensor *value) {
  TdVariable *variable = td_graph_variable(builder->graph, name->number);
  variable->shape = value->shape;
  variable->array = (TdArray *)td_scope_define(builder->scope, name->text, value)->array;
  builder->progress[name->number].shaped = true;
  if (!name->size || !name->rows)
    add_to_checksum(builder, value);
}

/* Gives a new size name its value, or checks a size that is already known. */
static bool match_size(TdBuilder *builder, const TdStatement *statement, size_t axis, size_t actual, GError **error) {
  const TdSyntax *size = statement->target->children[axis + 1];
  const TdName *name = size->kind == TD_SYNTAX_NAME ? td_model_name(builder->model, size->text) : NULL;
  if (axis == 0 && builder->graph->live) {
    if (!name || !name->size || td_scope_find(builder->scope, name->text))
      return td_fail_not_live(error, size->span, "this fixes the number of rows\nWrite a new name, such as N.");
    builder->progress[name->number].shaped = true;
    return true;
  }
  if (name && name->size && !builder->progress[name->number].shaped) {
    define_constant(builder, name, &(TdTensor){.numbers = &(double){actual}});
    return true;
  }
  size_t declared = 0;
  return td_lower_size(builder->scope, size, "a size", &declared, error) &&
         (declared == actual ||
          td_fail_at(error, size->span, "this is %zu, but '%s' has %zu %s%s", declared, statement->name->text, actual,
                     axis ? "column" : "row", actual == 1 ? "" : "s"));
}

static bool declare_data(TdBuilder *builder, const TdStatement *statement, const TdName *name, GError **error) {
  TdVariable *variable = td_graph_variable(builder->graph, name->number);
  const TdArray *array = variable->array;
  size_t rank = statement->target->count - 1;
  if (!match_size(builder, statement, 0, array->rows, error) ||
      (rank == 2 && !match_size(builder, statement, 1, array->width, error)))
    return false;
  variable->shape = (TdShape){rank, {builder->graph->live ? TD_ENDLESS : array->rows, rank == 2 ? array->width : 0}};
  builder->progress[name->number].shaped = builder->progress[name->number].along_rows = true;
  return true;
}

static bool lower_shape(TdBuilder *builder, const TdSyntax *target, TdShape *shape, GError **error) {
  *shape = (TdShape){0};
  for (size_t child = 1; child < target->count; child++)
    if (!td_lower_size(builder->scope, target->children[child], "a size", &shape->sizes[shape->rank++], error))
      return false;
  return true;
}

static bool lower_start(TdBuilder *builder, const TdName *name, const TdSyntax *syntax, TdTensor *value,
                        GError **error) {
  builder->starting = name->kind == TD_VARIABLE_PARAMETER;
  bool lowered =
      td_lower_known(builder->scope, syntax, builder->starting ? "a start value" : "a constant", value, error);
  builder->starting = false;
  return lowered;
}

/* The declared or the given value, in the declared shape. */
static bool find_value(TdBuilder *builder, const TdStatement *statement, const TdName *name, TdTensor *value,
                       GError **error) {
  static const double nothing = 0;
  const TdGiven *given = &builder->setup->given[name->number];
  bool set = given->values || given->expression;
  TdShape shape;
  if (!lower_shape(builder, statement->target, &shape, error))
    return false;
  bool shaped = shape.rank > 0;
  /* With no sizes, a parameter has the shape of its declared start, wherever that can be computed. */
  if (!shaped && set && name->kind == TD_VARIABLE_PARAMETER &&
      lower_start(builder, name, statement->value, value, NULL)) {
    shape = value->shape;
    shaped = true;
  }
  if (given->values)
    *value = (TdTensor){.shape = given->shape, .numbers = g_bytes_get_data(given->values, NULL) ?: &nothing};
  else if (!lower_start(builder, name, set ? given->expression : statement->value, value, error))
    return false;
  if (!shaped || td_shape_equal(&shape, &value->shape))
    return true;
  if (value->shape.rank)
    return td_fail_at(error, set ? statement->target->span : statement->value->span, "'%s' is %s, but %s is %s",
                      name->text, td_shape_words(&shape).text, set ? "the value that it was given" : "this",
                      td_shape_words(&value->shape).text);
  double fill = value->numbers[0];
  double *numbers = td_scope_new_numbers(builder->scope, &shape, statement->target->span, value, error);
  for (size_t element = 0; numbers && element < td_shape_count(&shape); element++)
    numbers[element] = fill;
  return numbers != NULL;
}

static bool check_value(const TdBuilder *builder, const TdStatement *statement, const TdName *name,
                        const TdTensor *value, double low, double high, GError **error) {
  size_t element = 0;
  size_t count = td_shape_count(&value->shape);
  while (element < count && value->numbers[element] > low && value->numbers[element] < high)
    element++;
  if (element == count)
    return true;
  double number = value->numbers[element];
  TdPoint point = {{0}};
  for (size_t axis = value->shape.rank; axis--; element /= value->shape.sizes[axis])
    point.at[axis] = element % value->shape.sizes[axis] + 1;
  g_autofree char *text = td_element_name(builder->graph, name->number, value->shape.rank, &point);
  const TdGiven *given = &builder->setup->given[name->number];
  bool set = given->values || given->expression;
  return td_fail_at(error, set ? statement->target->span : statement->value->span, "%s must be %s%s, but %s %s", text,
                    !isfinite(number) ? "finite"
                    : number <= low   ? "above "
                                      : "below ",
                    isfinite(number) ? td_number_words(number <= low ? low : high).text : "",
                    set ? "it was given" : "this gives", td_number_words(number).text);
}

static bool declare_parameter(TdBuilder *builder, const TdStatement *statement, const TdName *name, GError **error) {
  TdGraph *graph = builder->graph;
  TdParameter parameter = {.name = name->text, .offset = graph->values->len, .low = -INFINITY, .high = INFINITY};
  if ((statement->low && !td_lower_number(builder->scope, statement->low, "a bound", &parameter.low, error)) ||
      (statement->high && !td_lower_number(builder->scope, statement->high, "a bound", &parameter.high, error)))
    return false;
  if (parameter.low >= parameter.high)
    return td_fail_at(error, statement->span, "no value lies between these bounds");
  TdTensor start;
  TdTensor inputs;
  if (!find_value(builder, statement, name, &start, error) ||
      !check_value(builder, statement, name, &start, parameter.low, parameter.high, error))
    return false;
  TdTerm *terms = td_scope_new_terms(builder->scope, &start.shape, statement->target->span, &inputs, error);
  if (!terms)
    return false;
  size_t count = td_shape_count(&start.shape);
  for (size_t element = 0; element < count; element++)
    terms[element] = td_term_input(builder->terms, parameter.offset + element);
  parameter.shape = td_graph_variable(graph, name->number)->shape = start.shape;
  builder->progress[name->number] = (TdProgress){.shaped = true,
                                                 .start = td_scope_keep(builder->scope, name->text, &start),
                                                 .inputs = td_scope_keep(builder->scope, name->text, &inputs)};
  g_array_append_val(graph->parameters, parameter);
  g_array_append_vals(graph->values, start.numbers, count);
  return true;
}

bool td_build_declaration(TdBuilder *builder, const TdStatement *statement, GError **error) {
  const TdName *name = td_model_name(builder->model, statement->name->text);
  if (statement->kind == TD_STATEMENT_DATA)
    return declare_data(builder, statement, name, error);
  if (statement->kind == TD_STATEMENT_PARAMETER)
    return declare_parameter(builder, statement, name, error);
  TdTensor value;
  builder->read_statistic = builder->read_cells = false;
  if (!find_value(builder, statement, name, &value, error) ||
      !check_value(builder, statement, name, &value, -INFINITY, INFINITY, error))
    return false;
  define_constant(builder, name, &value);
  td_graph_variable(builder->graph, name->number)->statistic = builder->read_statistic && !builder->read_cells;
  return true;
}
