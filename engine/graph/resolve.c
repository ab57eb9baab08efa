/* What the names on a right side stand for. */
#include "graph/builder.h"

#include "graph/cells.h"
#include "language/subscripts.h"
#include <math.h>

TdTerm td_build_load(TdBuilder *builder, size_t variable, const TdTerm *indices) {
  const TdVariable *owner = td_graph_variable(builder->graph, variable);
  TdTerm load = td_array_load(builder->terms, owner->array, &owner->shape, indices);
  return owner->kind == TD_VARIABLE_CONSTANT ? td_term_read_cells(builder->terms, load) : load;
}

/* In a batch the data do not change, so an index that reads fixed cells is a constant. A bad one is left as it is, for
 * the check that will name its cell. */
static TdTerm fix_index(const TdBuilder *builder, TdTerm index, size_t size) {
  double number = 0;
  if (builder->graph->live || td_term_info(builder->terms, index)->uses != TD_USES_LOAD)
    return index;
  TdTerm fixed = td_term_read_cells(builder->terms, index);
  bool good = td_term_is_constant(builder->terms, fixed, &number) && number >= 1 && number <= size;
  return good && number == floor(number) ? fixed : index;
}

static bool require_index(void *user, TdTerm index, size_t size, TdSpan span, G_GNUC_UNUSED GError **error) {
  TdBuilder *builder = user;
  TdReference reference = {span, TD_NO_VARIABLE, 1, size, {fix_index(builder, index, size)}};
  if (!td_term_is_constant(builder->terms, reference.indices[0], NULL))
    g_array_append_val(builder->references, reference);
  return true;
}

static bool has_missing(TdBuilder *builder, size_t variable) {
  TdProgress *progress = &builder->progress[variable];
  const TdArray *array = td_graph_variable(builder->graph, variable)->array;
  for (size_t cell = 0; !progress->searched && !progress->has_missing && cell < array->rows * array->width; cell++)
    progress->has_missing = isnan(array->values[cell]);
  progress->searched = true;
  return progress->has_missing;
}

static bool may_be_missing(TdBuilder *builder, const TdReference *reference) {
  TdLine line;
  if (builder->graph->live)
    return true;
  if (!has_missing(builder, reference->variable))
    return false;
  if (!td_reference_line(builder->terms, reference, &line))
    return true;
  const TdArray *array = td_graph_variable(builder->graph, reference->variable)->array;
  gint64 last = line.axis < 0 ? builder->plate.first : builder->plate.last;
  for (gint64 index = builder->plate.first; index <= last; index++) {
    TdPoint point = td_line_point(&line, index);
    size_t row = point.at[0] - 1;
    size_t column = reference->rank == 2 ? point.at[1] - 1 : 0;
    if (row >= array->rows || column >= array->width || isnan(array->values[row * array->width + column]))
      return true;
  }
  return false;
}

/* A fixed element from an earlier sweep is settled at once, so that a function can give a size. The others wait for the
 * end of this sweep. */
static TdTerm refer(TdBuilder *builder, const TdName *name, const TdReference *reference) {
  bool data = name->kind == TD_VARIABLE_DATA;
  if (data && !(name->drawn && may_be_missing(builder, reference)))
    return td_build_load(builder, name->number, reference->indices);
  TdLine line;
  bool fixed = td_reference_line(builder->terms, reference, &line) && line.axis < 0;
  const TdRun *run = fixed ? td_cover_find(builder->graph->covers->pdata[name->number], &line.start) : NULL;
  if (data || !run || run->origin->sweep == builder->origin.sweep) {
    g_array_append_vals(builder->references, reference, 1);
  } else if (name->kind == TD_VARIABLE_FUNCTION) {
    TdTerm value = td_build_value_at(builder, name->number, run, &line.start);
    return builder->scope->knowns && !builder->graph->live ? td_term_read_cells(builder->terms, value) : value;
  }
  return td_term_element(builder->terms, name->number, reference->rank, reference->indices);
}

static bool check_streamable(const TdBuilder *builder, const TdVariable *variable, const TdSubscripts *subscripts,
                             GError **error) {
  if (!variable->shape.rank || !td_is_endless(variable->shape.sizes[0]))
    return true;
  const TdSubscript *row = &subscripts->axes[0];
  gint64 shift = 0;
  if (td_is_endless(row->count))
    return td_fail_not_live(error, subscripts->span, "this takes all the rows of '%s' at once", variable->name);
  if (builder->origin.streamed && td_term_is_shifted_index(builder->terms, row->first, &shift) &&
      shift + (gint64)row->count - 1 > builder->origin.shift)
    return td_fail_not_live(error, subscripts->span, "this reads a later row than the one on the left");
  return true;
}

static bool resolve_elements(TdBuilder *builder, const TdName *name, const TdSubscripts *given, TdTensor *value,
                             GError **error) {
  const TdVariable *variable = td_graph_variable(builder->graph, name->number);
  TdSubscripts subscripts = *given;
  if (!td_subscripts_complete(&subscripts, &variable->shape, error) ||
      !check_streamable(builder, variable, &subscripts, error))
    return false;
  for (size_t axis = 0; axis < subscripts.count; axis++) {
    TdSpan *whole = &builder->progress[name->number].whole[axis];
    subscripts.axes[axis].first = fix_index(builder, subscripts.axes[axis].first, variable->shape.sizes[axis]);
    if (axis >= given->count && !whole->source && !builder->rehearsing)
      *whole = subscripts.span;
  }
  if (name->kind == TD_VARIABLE_DATA && !td_subscripts_check(builder->scope, &subscripts, &variable->shape, error))
    return false;
  TdShape shape = td_subscripts_shape(&subscripts);
  TdTerm *terms = td_scope_new_terms(builder->scope, &shape, subscripts.span, value, error);
  if (!terms || !td_scope_spend(builder->scope, 0, 2.0 * td_shape_count(&shape), subscripts.span, error))
    return false;
  for (size_t element = 0; element < td_shape_count(&shape); element++) {
    TdReference reference = {subscripts.span, name->number, subscripts.count, 0, {0}};
    td_subscripts_indices(builder->terms, &subscripts, element, reference.indices);
    terms[element] = refer(builder, name, &reference);
  }
  return true;
}

static bool fail_no_rows(const TdSyntax *name, GError **error) {
  return td_fail_not_live(error, name->span,
                          "this value needs '%s' before any row has come\n"
                          "Make it a const or a param if it is not one, and give it with --set or --params.",
                          name->text);
}

/* The numbers themselves, for a constant or a statistic. A stream has only the rows that it was built with. */
static bool resolve_cells(TdBuilder *builder, const TdSyntax *syntax, const TdVariable *variable,
                          const TdSubscripts *subscripts, TdTensor *value, GError **error) {
  TdTensor cells = {.shape = variable->shape, .numbers = variable->array->values, .array = variable->array};
  cells.shape.sizes[0] = builder->graph->rows;
  if (builder->graph->live && !builder->graph->rows)
    return fail_no_rows(syntax, error);
  if (builder->graph->live && !subscripts->count && !builder->scope->summaries && !builder->starting)
    return td_fail_not_live(error, syntax->span, "this takes all the rows of '%s' at once", variable->name);
  *(builder->scope->summaries ? &builder->read_statistic : &builder->read_cells) = true;
  return td_tensor_index(builder->scope, &cells, subscripts, value, error);
}

/* The number of rows in a stream. */
static bool resolve_rows(TdBuilder *builder, const TdSyntax *syntax, const TdSubscripts *subscripts, TdTensor *value,
                         GError **error) {
  if (!builder->bounding && !builder->starting)
    return td_fail_not_live(error, syntax->span, "'%s' keeps growing, so it can only end a loop over the rows",
                            syntax->text);
  if (builder->starting && !builder->graph->rows)
    return fail_no_rows(syntax, error);
  TdTensor rows;
  double *number = td_scope_new_numbers(builder->scope, &(TdShape){0}, syntax->span, &rows, error);
  if (!number)
    return false;
  *number = builder->starting ? (double)builder->graph->rows : (double)TD_ENDLESS;
  return td_tensor_index(builder->scope, &rows, subscripts, value, error);
}

static bool are_constant(const TdTerms *terms, const TdSubscripts *subscripts) {
  for (size_t axis = 0; axis < subscripts->count; axis++)
    if (!td_term_is_constant(terms, subscripts->axes[axis].first, NULL))
      return false;
  return true;
}

static bool resolve(void *user, const TdSyntax *syntax, const TdSubscripts *subscripts, TdTensor *value,
                    GError **error) {
  TdBuilder *builder = user;
  const TdScope *scope = builder->scope;
  const TdName *name = td_model_name(builder->model, syntax->text);
  if (!name)
    return td_scope_fail_unknown(scope, syntax, error);
  const TdProgress *progress = &builder->progress[name->number];
  if (!progress->shaped)
    return td_fail_at(error, subscripts->span,
                      "nothing has defined '%s' before this\n"
                      "Define its first element above the loop, and start the loop after that.",
                      name->text);
  if (name->kind == TD_VARIABLE_CONSTANT)
    return resolve_rows(builder, syntax, subscripts, value, error);
  if (name->kind == TD_VARIABLE_PARAMETER)
    return td_tensor_index(builder->scope, builder->starting ? &progress->start : &progress->inputs, subscripts, value,
                           error);
  bool now = scope->knowns || (scope->summaries && !(builder->graph->live && subscripts->count));
  if (name->kind == TD_VARIABLE_DATA && now && are_constant(builder->terms, subscripts))
    return resolve_cells(builder, syntax, td_graph_variable(builder->graph, name->number), subscripts, value, error);
  return resolve_elements(builder, name, subscripts, value, error);
}

static void list_names(void *user, GPtrArray *names) {
  const TdModel *model = ((TdBuilder *)user)->model;
  for (guint number = 0; number < model->names->len; number++)
    g_ptr_array_add(names, (void *)((const TdName *)model->names->pdata[number])->text);
}

const TdScopeHooks td_builder_hooks = {resolve, list_names, require_index};
