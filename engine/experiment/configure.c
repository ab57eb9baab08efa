/* What an arm's method may refer to: values that differ from seed to seed. */
#include "experiment/run.h"
#include "language/lower.h"

#include <tidings/numerics.h>

void td_run_chain(TdRun *run) {
  const TdSpace *space = td_study_space(run->study);
  size_t count = space->candidate_count;
  g_autofree double *sites = g_new(double, count * space->input_count);
  td_point_coordinates(space, count, space->candidates, sites);
  td_standardise(count, space->input_count, sites);
  TdNeighbours *neighbours = td_neighbours_new(count, space->input_count, sites);
  g_autofree size_t *order = g_new(size_t, count);
  g_autofree double *hops = g_new(double, count);
  td_neighbours_chain(neighbours, order, hops);
  td_neighbours_free(neighbours);
  run->positions = g_new(size_t, count);
  for (size_t position = 0; position < count; position++)
    run->positions[order[position]] = position;
  run->hop = td_median(count - 1, hops + 1);
}

static bool draw_value(const TdRun *run, const TdSeedValue *statement, TdTensor *value, GError **error) {
  TdScope *scope = run->study->plan->scope;
  TdShape shape = {.rank = statement->value->count ? statement->value->count - 1 : 0};
  for (size_t axis = 0; axis < shape.rank; axis++)
    if (!td_lower_size(scope, statement->value->children[axis + 1], "a size", &shape.sizes[axis], error))
      return false;
  double *numbers = td_scope_new_numbers(scope, &shape, statement->value->span, value, error);
  g_autofree char *purpose = g_strconcat("draw ", statement->name, NULL);
  TdRandom random = td_random_stream(run->result->seed, 0, purpose);
  for (size_t element = 0; numbers && element < td_shape_count(&shape); element++)
    numbers[element] = td_random_normal(&random);
  return numbers != NULL;
}

static bool define_values(const TdRun *run, GError **error) {
  TdScope *scope = run->study->plan->scope;
  TdShape shape = {2, {run->first->len, td_study_space(run->study)->cell_count}};
  if (!td_scope_find(scope, "first") && run->first->len > 0)
    td_scope_define(scope, "first", &(TdTensor){shape, .numbers = (const double *)run->first->data});
  if (!td_scope_find(scope, "hop") && run->positions)
    td_scope_define(scope, "hop", &(TdTensor){.numbers = &run->hop});
  const GArray *values = run->experiment->script->values;
  for (guint index = 0; index < values->len; index++) {
    const TdSeedValue *statement = &g_array_index(values, TdSeedValue, index);
    TdTensor value;
    if (td_scope_find(scope, statement->name))
      return td_fail_at(error, statement->span, "'%s' is defined twice", statement->name);
    if (statement->drawn ? !draw_value(run, statement, &value, error)
                         : !td_lower_known(scope, statement->value, "the value of a 'let'", &value, error))
      return false;
    td_scope_define(scope, statement->name, &value);
    td_scope_release(scope);
  }
  return true;
}

bool td_run_configure(TdRun *run, GError **error) {
  g_autoptr(GArray) statements = g_array_new(FALSE, FALSE, sizeof(TdStudyStatement));
  g_array_append_vals(statements, &run->arm->surrogate, run->arm->surrogate.value != NULL);
  g_array_append_vals(statements, &run->arm->acquisition, run->arm->acquisition.value != NULL);
  return define_values(run, error) && td_study_set_method(run->study, statements, error);
}
