#include "language/statistics.h"

#include "language/arithmetic.h"
#include <math.h>

typedef struct {
  double count;
  double origin; /* The first cell. Sums are taken about it, so that a constant column has no variance at all. */
  double sum;
  double squares;
  double least;
  double greatest;
} Column;

static double mean_of(const Column *column) {
  return column->origin + column->sum / MAX(column->count, 1);
}

static double statistic_of(TdStatistic statistic, const Column *column) {
  double variance = column->squares / MAX(column->count - 1, 1);
  switch (statistic) {
  case TD_STATISTIC_MEAN:
    return mean_of(column);
  case TD_STATISTIC_VARIANCE:
    return variance;
  case TD_STATISTIC_SPREAD:
    return variance > 0 ? sqrt(variance) : mean_of(column) ? fabs(mean_of(column)) : 1;
  case TD_STATISTIC_LEAST:
    return column->least;
  default:
    return column->greatest;
  }
}

void td_column_statistic(TdStatistic statistic, const double *data, size_t rows, size_t columns, double *results) {
  g_autofree Column *sums = g_new0(Column, columns);
  for (const double *row = data; row < data + rows * columns; row += columns)
    for (size_t index = 0; index < columns; index++) {
      Column *column = &sums[index];
      double cell = row[index];
      if (isnan(cell))
        continue;
      if (!column->count++)
        column->origin = column->least = column->greatest = cell;
      column->sum += cell - column->origin;
      column->least = MIN(column->least, cell);
      column->greatest = MAX(column->greatest, cell);
    }
  for (size_t index = 0; index < columns; index++)
    results[index] = mean_of(&sums[index]);
  if (statistic == TD_STATISTIC_VARIANCE || statistic == TD_STATISTIC_SPREAD)
    for (const double *row = data; row < data + rows * columns; row += columns)
      for (size_t index = 0; index < columns; index++)
        sums[index].squares += isnan(row[index]) ? 0 : (row[index] - results[index]) * (row[index] - results[index]);
  for (size_t index = 0; index < columns; index++)
    results[index] = statistic_of(statistic, &sums[index]);
}

/* The greater or the lesser of two terms. */
typedef struct {
  TdFunction function;
  bool greatest;
} Extreme;

static bool second_wins(const TdFunction *function, double first, double second) {
  return isnan(second) || (((const Extreme *)function)->greatest ? second > first : second < first);
}

static bool evaluate_extreme(const TdFunction *function, size_t lanes, double *const *arguments, double *const *results,
                             G_GNUC_UNUSED GError **error, G_GNUC_UNUSED size_t *failed_lane) {
  for (size_t lane = 0; lane < lanes; lane++)
    results[0][lane] = arguments[second_wins(function, arguments[0][lane], arguments[1][lane])][lane];
  return true;
}

static void reverse_extreme(const TdFunction *function, size_t lanes, double *const *arguments,
                            G_GNUC_UNUSED double *const *results, double *const *argument_adjoints,
                            double *const *result_adjoints) {
  for (size_t lane = 0; lane < lanes; lane++)
    argument_adjoints[second_wins(function, arguments[0][lane], arguments[1][lane])][lane] += result_adjoints[0][lane];
}

static const TdFunction *extreme_function(TdStatistic statistic) {
  static const Extreme extremes[] = {
      {{.result_count = 1, .evaluate = evaluate_extreme, .adjoint = reverse_extreme}, false},
      {{.result_count = 1, .evaluate = evaluate_extreme, .adjoint = reverse_extreme}, true}};
  return &extremes[statistic == TD_STATISTIC_GREATEST].function;
}

static TdTerm extreme_term(TdTerms *terms, TdStatistic statistic, TdTerm left, TdTerm right) {
  return td_term_result(terms, td_term_call(terms, extreme_function(statistic), 2, (TdTerm[]){left, right}), 0);
}

bool td_tensor_extreme(TdScope *scope, TdStatistic statistic, const TdTensor *left, const TdTensor *right, TdSpan span,
                       TdTensor *result, GError **error) {
  TdShape shape;
  if (!td_tensor_combine_shapes(statistic == TD_STATISTIC_LEAST ? "min" : "max", left, right, span, &shape, error))
    return false;
  size_t left_step = left->shape.rank > 0;
  size_t right_step = right->shape.rank > 0;
  if (left->numbers && right->numbers) {
    double *numbers = td_scope_new_numbers(scope, &shape, span, result, error);
    for (size_t element = 0; numbers && element < td_shape_count(&shape); element++) {
      const double pair[] = {left->numbers[element * left_step], right->numbers[element * right_step]};
      numbers[element] = pair[second_wins(extreme_function(statistic), pair[0], pair[1])];
    }
    return numbers != NULL;
  }
  TdTerm *terms = td_scope_new_terms(scope, &shape, span, result, error);
  for (size_t element = 0; terms && element < td_shape_count(&shape); element++)
    terms[element] = extreme_term(scope->terms, statistic, td_tensor_term(scope->terms, left, element * left_step),
                                  td_tensor_term(scope->terms, right, element * right_step));
  return terms != NULL;
}

/* A statistic of `count` terms that lie `step` apart. */
static TdTerm statistic_term(TdTerms *terms, TdStatistic statistic, const TdTerm *cells, size_t count, size_t step) {
  bool extreme = statistic == TD_STATISTIC_LEAST || statistic == TD_STATISTIC_GREATEST;
  TdTerm total = cells[0];
  for (size_t row = 1; row < count; row++)
    total = extreme ? extreme_term(terms, statistic, total, cells[row * step])
                    : td_term_binary(terms, TD_OP_ADD, total, cells[row * step]);
  if (extreme)
    return total;
  TdTerm mean = td_term_binary(terms, TD_OP_DIVIDE, total, td_term_constant(terms, count));
  if (statistic == TD_STATISTIC_MEAN)
    return mean;
  TdTerm squares = TD_ZERO;
  for (size_t row = 0; row < count; row++) {
    TdTerm deviation = td_term_binary(terms, TD_OP_SUBTRACT, cells[row * step], mean);
    squares = td_term_binary(terms, TD_OP_ADD, squares, td_term_binary(terms, TD_OP_MULTIPLY, deviation, deviation));
  }
  return td_term_binary(terms, TD_OP_DIVIDE, squares, td_term_constant(terms, MAX(count - 1, 1)));
}

bool td_tensor_statistic(TdScope *scope, TdStatistic statistic, const TdTensor *data, TdSpan span, TdTensor *result,
                         GError **error) {
  TdShape shape = {0};
  for (size_t axis = 1; axis < data->shape.rank; axis++)
    shape.sizes[shape.rank++] = data->shape.sizes[axis];
  size_t rows = data->shape.rank ? data->shape.sizes[0] : 1;
  size_t columns = td_shape_count(&shape);
  double cells = (double)rows * columns;
  if (!td_scope_spend(scope, 8 * cells, data->numbers ? 0 : 2 * cells, span, error))
    return false;
  if (data->numbers) {
    double *numbers = td_scope_new_numbers(scope, &shape, span, result, error);
    if (numbers)
      td_column_statistic(statistic, data->numbers, rows, columns, numbers);
    return numbers != NULL;
  }
  if (statistic == TD_STATISTIC_SPREAD)
    return td_fail_at(error, span, "spread needs values that are known before the run\nWrite sqrt(var(...)).");
  TdTerm *terms = td_scope_new_terms(scope, &shape, span, result, error);
  for (size_t column = 0; terms && column < columns; column++)
    terms[column] = statistic_term(scope->terms, statistic, data->terms + column, rows, columns);
  return terms != NULL;
}
