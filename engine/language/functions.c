#include "language/functions.h"

#include "language/arithmetic.h"
#include "language/lower.h"
#include "language/statistics.h"
#include "language/suggest.h"
#include <math.h>

typedef struct {
  TdScope *scope;
  const TdSyntax *syntax;
  int variant;
  TdTensor arguments[TD_MOST_RANK]; /* Of those that are not sizes. */
  TdShape sizes;                    /* Of those that are. */
  TdTensor *value;
  GError **error;
} Call;

typedef struct {
  const char *name;
  bool (*lower)(Call *call);
  int variant;
  guint8 least;
  guint8 most;
  guint8 first_size; /* The arguments from this one on are sizes. */
  bool summary;
} Function;

static double *new_numbers(Call *call, TdShape shape) {
  return td_scope_new_numbers(call->scope, &shape, call->syntax->span, call->value, call->error);
}

static TdTerm *new_terms(Call *call, TdShape shape) {
  return td_scope_new_terms(call->scope, &shape, call->syntax->span, call->value, call->error);
}

static bool fail_shape(Call *call, size_t argument, const char *wanted) {
  return td_fail_at(call->error, call->syntax->children[argument]->span, "%s needs %s, but this is %s",
                    call->syntax->text, wanted, td_shape_words(&call->arguments[argument].shape).text);
}

static bool lower_scalar_function(Call *call) {
  return td_tensor_unary(call->scope, call->variant, call->arguments, call->syntax->span, call->value, call->error);
}

static bool add_up(Call *call, const TdTensor *tensor) {
  size_t count = td_shape_count(&tensor->shape);
  if (!td_scope_spend(call->scope, count, tensor->numbers ? 0 : count, call->syntax->span, call->error))
    return false;
  if (tensor->numbers) {
    double *sum = new_numbers(call, (TdShape){0});
    for (size_t element = 0; sum && element < count; element++)
      *sum += tensor->numbers[element];
    return sum != NULL;
  }
  TdTerm *sum = new_terms(call, (TdShape){0});
  for (size_t element = 0; sum && element < count; element++)
    *sum = td_term_binary(call->scope->terms, TD_OP_ADD, *sum, tensor->terms[element]);
  return sum != NULL;
}

static bool lower_sum(Call *call) {
  return add_up(call, call->arguments);
}

static bool lower_dot(Call *call) {
  const TdTensor *left = &call->arguments[0];
  const TdTensor *right = &call->arguments[1];
  if (!td_shape_equal(&left->shape, &right->shape))
    return td_fail_at(call->error, call->syntax->span, "dot needs equal shapes, but has %s and %s",
                      td_shape_words(&left->shape).text, td_shape_words(&right->shape).text);
  TdTensor products;
  return td_tensor_binary(call->scope, TD_TOKEN_DOT_TIMES, left, right, call->syntax->span, &products, call->error) &&
         add_up(call, &products);
}

/* Moves the argument's elements into a new array of zeros: element (row, column) of a grid has the place
 * row * steps[0] + column * steps[1] in each. */
static bool rearrange(Call *call, TdShape shape, const size_t grid[2], const size_t from[2], const size_t to[2]) {
  const TdTensor *source = call->arguments;
  double *numbers = source->numbers ? new_numbers(call, shape) : NULL;
  TdTerm *terms = source->numbers ? NULL : new_terms(call, shape);
  if (!numbers && !terms)
    return false;
  for (size_t element = 0; element < grid[0] * grid[1]; element++) {
    size_t row = element / grid[1];
    size_t column = element % grid[1];
    if (numbers)
      numbers[row * to[0] + column * to[1]] = source->numbers[row * from[0] + column * from[1]];
    else
      terms[row * to[0] + column * to[1]] = source->terms[row * from[0] + column * from[1]];
  }
  return true;
}

static bool lower_diag(Call *call) {
  const TdShape *shape = &call->arguments->shape;
  size_t size = shape->sizes[0];
  const size_t grid[] = {size, 1};
  const size_t along[] = {1, 0};
  const size_t diagonal[] = {size + 1, 0};
  if (shape->rank == 1)
    return rearrange(call, (TdShape){2, {size, size}}, grid, along, diagonal);
  if (shape->rank == 2 && shape->sizes[1] == size)
    return rearrange(call, (TdShape){1, {size}}, grid, diagonal, along);
  return fail_shape(call, 0, "a vector or a square matrix");
}

static bool lower_transpose(Call *call) {
  const TdShape *shape = &call->arguments->shape;
  if (shape->rank != 1 && shape->rank != 2)
    return fail_shape(call, 0, "a matrix or a vector");
  const size_t grid[] = {shape->sizes[0], shape->rank == 2 ? shape->sizes[1] : 1};
  return rearrange(call, (TdShape){2, {grid[1], grid[0]}}, grid, (size_t[]){grid[1], 1}, (size_t[]){1, grid[0]});
}

static bool lower_filled(Call *call) {
  double *numbers = new_numbers(call, call->sizes);
  for (size_t element = 0; numbers && call->variant && element < td_shape_count(&call->sizes); element++)
    numbers[element] = call->variant;
  return numbers != NULL;
}

static bool lower_eye(Call *call) {
  size_t rows = call->sizes.sizes[0];
  size_t columns = call->sizes.sizes[call->sizes.rank - 1];
  double *numbers = new_numbers(call, (TdShape){2, {rows, columns}});
  for (size_t row = 0; numbers && row < MIN(rows, columns); row++)
    numbers[row * columns + row] = 1;
  return numbers != NULL;
}

/* Element k is ((n - k) first + k last) / n, for n steps. */
static bool lower_linspace(Call *call) {
  TdTensor parts[2];
  for (size_t end = 0; end < 2; end++) {
    if (call->arguments[end].shape.rank)
      return fail_shape(call, end, "scalar ends");
    double *weights = new_numbers(call, call->sizes);
    size_t count = call->sizes.sizes[0];
    for (size_t step = 0; weights && step < count; step++)
      weights[step] = count == 1 ? !end : (double)(end ? step : count - 1 - step);
    if (!weights || !td_tensor_binary(call->scope, TD_TOKEN_TIMES, &call->arguments[end], call->value,
                                      call->syntax->span, &parts[end], call->error))
      return false;
  }
  double steps = MAX(call->sizes.sizes[0], 2) - 1;
  TdTensor sum;
  return td_tensor_binary(call->scope, TD_TOKEN_PLUS, &parts[0], &parts[1], call->syntax->span, &sum, call->error) &&
         td_tensor_binary(call->scope, TD_TOKEN_DIVIDE, &sum, &(TdTensor){.numbers = &steps}, call->syntax->span,
                          call->value, call->error);
}

static bool lower_statistic(Call *call) {
  if (call->syntax->count == 2)
    return td_tensor_extreme(call->scope, call->variant, &call->arguments[0], &call->arguments[1], call->syntax->span,
                             call->value, call->error);
  return td_tensor_statistic(call->scope, call->variant, call->arguments, call->syntax->span, call->value, call->error);
}

static bool lower_components(Call *call) {
  const TdTensor *data = call->arguments;
  if (data->shape.rank != 1 && data->shape.rank != 2)
    return fail_shape(call, 0, "rows of data");
  if (!data->numbers)
    return td_fail_at(call->error, call->syntax->span, "components needs values that are known before the run");
  size_t rows = data->shape.sizes[0];
  size_t columns = data->shape.rank == 2 ? data->shape.sizes[1] : 1;
  size_t count = call->sizes.sizes[0];
  TdTensor room;
  double *square =
      td_scope_new_numbers(call->scope, &(TdShape){2, {columns, columns}}, call->syntax->span, &room, call->error);
  double *loadings = square ? new_numbers(call, (TdShape){2, {columns, count}}) : NULL;
  if (!loadings ||
      !td_scope_spend(call->scope, td_components_work(rows, columns, count), 0, call->syntax->span, call->error))
    return false;
  if (columns && count)
    td_components(data->numbers, rows, columns, count, square, loadings);
  return true;
}

enum { NO_SIZE = TD_MOST_RANK };

static const Function functions[] = {
    {"exp", lower_scalar_function, TD_OP_EXP, 1, 1, NO_SIZE, false},
    {"log", lower_scalar_function, TD_OP_LOG, 1, 1, NO_SIZE, false},
    {"sqrt", lower_scalar_function, TD_OP_SQRT, 1, 1, NO_SIZE, false},
    {"sin", lower_scalar_function, TD_OP_SIN, 1, 1, NO_SIZE, false},
    {"cos", lower_scalar_function, TD_OP_COS, 1, 1, NO_SIZE, false},
    {"tanh", lower_scalar_function, TD_OP_TANH, 1, 1, NO_SIZE, false},
    {"abs", lower_scalar_function, TD_OP_ABS, 1, 1, NO_SIZE, false},
    {"sum", lower_sum, 0, 1, 1, NO_SIZE, false},
    {"dot", lower_dot, 0, 2, 2, NO_SIZE, false},
    {"diag", lower_diag, 0, 1, 1, NO_SIZE, false},
    {"transpose", lower_transpose, 0, 1, 1, NO_SIZE, false},
    {"eye", lower_eye, 0, 1, 2, 0, false},
    {"zeros", lower_filled, 0, 1, TD_MOST_RANK, 0, false},
    {"ones", lower_filled, 1, 1, TD_MOST_RANK, 0, false},
    {"linspace", lower_linspace, 0, 3, 3, 2, false},
    {"mean", lower_statistic, TD_STATISTIC_MEAN, 1, 1, NO_SIZE, true},
    {"var", lower_statistic, TD_STATISTIC_VARIANCE, 1, 1, NO_SIZE, true},
    {"spread", lower_statistic, TD_STATISTIC_SPREAD, 1, 1, NO_SIZE, true},
    {"min", lower_statistic, TD_STATISTIC_LEAST, 1, 2, NO_SIZE, true},
    {"max", lower_statistic, TD_STATISTIC_GREATEST, 1, 2, NO_SIZE, true},
    {"components", lower_components, 0, 2, 2, 1, true},
};

static const Function *find_function(const char *name) {
  for (size_t index = 0; index < G_N_ELEMENTS(functions); index++)
    if (g_str_equal(functions[index].name, name))
      return &functions[index];
  return NULL;
}

bool td_function_takes_size(const char *name, size_t argument) {
  const Function *function = find_function(name);
  return function && argument >= function->first_size;
}

static bool fail_unknown(const TdScope *scope, const TdSyntax *call, GError **error) {
  g_autoptr(GPtrArray) names = g_ptr_array_new();
  g_autoptr(GString) list = g_string_new("\nA node follows '~', and an index goes in [ ]. The functions are:");
  for (size_t index = 0; index < G_N_ELEMENTS(functions); index++) {
    g_ptr_array_add(names, (void *)functions[index].name);
    g_string_append_printf(list, " %s", functions[index].name);
  }
  GHashTableIter each;
  g_hash_table_iter_init(&each, scope->externs);
  for (void *name = NULL; g_hash_table_iter_next(&each, &name, NULL);)
    g_ptr_array_add(names, name);
  g_autofree char *suggestion = td_suggest(call->text, names->len, (const char *const *)names->pdata);
  return td_fail_at(error, call->span, "unknown function '%s'%s", call->text, *suggestion ? suggestion : list->str);
}

bool td_check_arguments(const TdSyntax *call, size_t least, size_t most, GError **error) {
  for (size_t index = 0; index < call->count; index++)
    if (call->children[index]->label)
      return td_fail_at(error, call->children[index]->label->span, "the arguments of %s have no names", call->text);
  if (call->count >= least && call->count <= most)
    return true;
  if (least < most)
    return td_fail_at(error, call->span, "%s takes %zu to %zu arguments, not %zu", call->text, least, most,
                      call->count);
  return td_fail_at(error, call->span, "%s takes %zu argument%s, not %zu", call->text, least, least == 1 ? "" : "s",
                    call->count);
}

static bool lower_arguments(const Function *function, Call *call) {
  for (size_t index = 0; index < call->syntax->count; index++) {
    const TdSyntax *argument = call->syntax->children[index];
    if (!(index < function->first_size
              ? td_lower(call->scope, argument, &call->arguments[index], call->error)
              : td_lower_size(call->scope, argument, "a size", &call->sizes.sizes[call->sizes.rank++], call->error)))
      return false;
  }
  return true;
}

bool td_lower_function(TdScope *scope, const TdSyntax *syntax, TdTensor *value, GError **error) {
  const Function *function = find_function(syntax->text);
  if (!function)
    return fail_unknown(scope, syntax, error);
  if (!td_check_arguments(syntax, function->least, function->most, error))
    return false;
  Call call = {.scope = scope, .syntax = syntax, .variant = function->variant, .value = value, .error = error};
  bool summary = function->summary && syntax->count == function->least; /* Not min(a, b). */
  scope->summaries += summary;
  bool lowered = lower_arguments(function, &call);
  scope->summaries -= summary;
  return lowered && function->lower(&call);
}
