/* The memory of the posteriors, and what is the same in them for every method. */
#include "base/memory.h"
#include "inference/inference.h"

#include <math.h>

/* A shown variable at some rows. One that is not by row counts as a single row. */
typedef struct {
  const TdVariable *variable;
  bool covariance;
  size_t categories;
  size_t row_size;
  size_t line; /* The size of its last index. */
  size_t first;
  size_t rows;
} Extent;

/* `row` is counted from 1, or is TD_EVERYTHING. */
static Extent find_extent(TdInference *inference, size_t index, gint64 row) {
  const TdShown *shown = &g_array_index(inference->graph->shown, TdShown, index);
  const TdVariable *variable = td_graph_variable(inference->graph, shown->variable);
  const TdShape *shape = &variable->shape;
  const TdMethodClass *class = inference->method->class;
  Extent extent = {variable,
                   shown->covariance,
                   class->categories ? class->categories(inference->method, index) : 0,
                   1,
                   shape->rank ? shape->sizes[shape->rank - 1] : 1,
                   0,
                   1};
  for (size_t axis = variable->by_row; axis < shape->rank; axis++)
    extent.row_size *= shape->sizes[axis];
  if (variable->by_row && row >= 0) {
    extent.first = (size_t)MAX(row - 1, 0);
  } else if (variable->by_row) {
    extent.first = inference->folded;
    extent.rows = inference->graph->live ? td_rows_count(inference->rows) - inference->folded : shape->sizes[0];
  }
  return extent;
}

static bool is_all_defined(const Extent *extent) {
  double defined = 0;
  const GArray *definitions = extent->variable->definitions;
  for (guint index = 0; definitions && index < definitions->len; index++) {
    const TdDefinition *definition = &g_array_index(definitions, TdDefinition, index);
    defined += (double)definition->count * (double)MAX(definition->plate.last - definition->plate.first + 1, 0);
  }
  const TdShape *shape = &extent->variable->shape;
  return extent->variable->kind != TD_VARIABLE_DATA &&
         defined == (double)extent->row_size * (extent->variable->by_row ? (double)shape->sizes[0] : 1);
}

static bool make_room(TdAnswers *answers, size_t index, const Extent *extent, GError **error) {
  TdAnswer *answer = &answers->answers[index];
  size_t size = extent->rows * extent->row_size;
  size_t numbers = size * (2 + extent->categories + (extent->covariance ? extent->line : 0));
  if (!answer->means || answers->sizes[index] != size) {
    g_free(answer->means);
    answer->means = td_try_allocate_large((numbers + 1) * sizeof(double));
    if (!answer->means)
      return td_fail(error, TD_ERROR_FAILED, "the posterior of '%s' needs %zu MB, which is not available",
                     extent->variable->name, numbers * sizeof(double) >> 20);
    answers->sizes[index] = size;
    answer->deviations = answer->means + size;
    answer->probabilities = extent->categories ? answer->means + 2 * size : NULL;
    answer->covariances = extent->covariance ? answer->means + (2 + extent->categories) * size : NULL;
  }
  answer->origin = (gint64)(extent->first * extent->row_size);
  if (extent->rows == 1 || !is_all_defined(extent))
    for (size_t number = 0; number < numbers; number++)
      answer->means[number] = NAN;
  return true;
}

/* With `row` TD_STATIC_ONLY or a row, leaves the other kind of variable as it is once it has room. */
static bool make_all_room(TdInference *inference, TdAnswers *answers, gint64 row, GError **error) {
  size_t count = inference->graph->shown->len;
  if (!answers->answers)
    *answers = (TdAnswers){g_new0(TdAnswer, count + 1), g_new0(size_t, count + 1)};
  for (size_t index = 0; index < count; index++) {
    Extent extent = find_extent(inference, index, row);
    bool asked = row < 0 || extent.variable->by_row == (row > 0);
    if ((asked || !answers->answers[index].means) && !make_room(answers, index, &extent, error))
      return false;
  }
  return true;
}

void td_answers_clear(TdAnswers *answers, size_t count) {
  for (size_t index = 0; answers->answers && index < count; index++)
    g_free(answers->answers[index].means);
  g_free(answers->answers);
  g_free(answers->sizes);
}

static void clear_covariances(const Extent *extent, const TdAnswer *answer, size_t place) {
  size_t start = place - place % extent->line;
  for (size_t other = 0; other < extent->line; other++)
    answer->covariances[place * extent->line + other] =
        answer->covariances[(start + other) * extent->line + place % extent->line] = 0;
}

/* A cell that is present is its value, exactly. */
static void write_observed(const Extent *extent, const TdAnswer *answer) {
  const TdArray *array = extent->variable->array;
  if (extent->variable->kind != TD_VARIABLE_DATA || array->rows == 0)
    return;
  const double *cells = td_array_row(array, extent->first + 1);
  size_t size = extent->rows * extent->row_size;
  for (size_t place = 0; place < size; place++) {
    answer->means[place] = isnan(cells[place]) ? answer->means[place] : cells[place];
    answer->deviations[place] = isnan(cells[place]) ? answer->deviations[place] : 0;
  }
  for (size_t place = 0; (extent->covariance || extent->categories) && place < size; place++) {
    if (isnan(cells[place]))
      continue;
    if (extent->covariance)
      clear_covariances(extent, answer, place);
    for (size_t category = 0; category < extent->categories; category++)
      answer->probabilities[place * extent->categories + category] = cells[place] == (double)category + 1;
  }
}

static bool compute(TdInference *inference, TdAnswers *answers, gint64 row, GError **error) {
  if ((row != TD_WHAT_CHANGED && !make_all_room(inference, answers, row, error)) ||
      !inference->method->class->answer(inference->method, answers->answers, row, error))
    return false;
  for (size_t index = 0; row != TD_STATIC_ONLY && index < inference->graph->shown->len; index++)
    if (td_graph_variable(inference->graph, g_array_index(inference->graph->shown, TdShown, index).variable)->array) {
      Extent extent = find_extent(inference, index, row);
      write_observed(&extent, &answers->answers[index]);
    }
  return true;
}

static bool find_shown(const TdInference *inference, const char *name, size_t *index, GError **error) {
  const GArray *shown = inference->graph->shown;
  for (*index = 0; *index < shown->len; ++*index)
    if (g_str_equal(td_graph_variable(inference->graph, g_array_index(shown, TdShown, *index).variable)->name, name))
      return true;
  return td_fail(error, TD_ERROR_USAGE, "'%s' was not asked for with td_setup_show", name);
}

static TdPosterior describe(const Extent *extent, const TdAnswer *answer) {
  return (TdPosterior){extent->variable->shape, extent->variable->by_row, answer->means,        answer->deviations,
                       answer->covariances,     extent->categories,       answer->probabilities};
}

bool td_inference_posterior(TdInference *inference, const char *name, TdPosterior *posterior, GError **error) {
  size_t index;
  if (!find_shown(inference, name, &index, error))
    return false;
  if (inference->whole_state != TD_WHOLE_FRESH) {
    gint64 rows = inference->whole_state == TD_WHOLE_STALE ? TD_WHAT_CHANGED : TD_EVERYTHING;
    inference->whole_state = compute(inference, &inference->whole, rows, error) ? TD_WHOLE_FRESH : TD_WHOLE_EMPTY;
  }
  if (inference->whole_state != TD_WHOLE_FRESH)
    return false;
  Extent extent = find_extent(inference, index, TD_EVERYTHING);
  *posterior = describe(&extent, &inference->whole.answers[index]);
  if (posterior->by_row)
    posterior->shape.sizes[0] = extent.rows;
  return true;
}

bool td_inference_posterior_at(TdInference *inference, const char *name, size_t position, TdPosterior *posterior,
                               GError **error) {
  size_t index;
  if (!find_shown(inference, name, &index, error))
    return false;
  gint64 row = (gint64)position + 1;
  Extent extent = find_extent(inference, index, row);
  if (!td_inference_check_position(inference, extent.variable->by_row ? &position : NULL, error))
    return false;
  if (extent.variable->by_row && inference->single_row != row) {
    inference->single_row = compute(inference, &inference->single, row, error) ? row : -1;
    if (inference->single_row < 0)
      return false;
  } else if (!extent.variable->by_row && !inference->single_statics) {
    inference->single_statics = compute(inference, &inference->single, TD_STATIC_ONLY, error);
    if (!inference->single_statics)
      return false;
  }
  *posterior = describe(&extent, &inference->single.answers[index]);
  const TdShape *whole = &extent.variable->shape;
  if (posterior->by_row)
    posterior->shape = (TdShape){whole->rank - 1, {whole->sizes[1], whole->sizes[2], whole->sizes[3]}};
  return true;
}
