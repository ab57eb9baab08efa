#include "inference/discrete/system.h"

#include "inference/discrete/steps.h"
#include <math.h>

static void potential_free(void *data) {
  TdPotential *potential = data;
  td_program_free(potential->program);
  g_free(potential->registers);
  g_free(potential);
}

TdDiscrete *td_discrete_new(TdGraph *graph, TdRows *rows) {
  TdDiscrete *system = g_new0(TdDiscrete, 1);
  *system = (TdDiscrete){.graph = graph, .rows = rows, .potentials = g_ptr_array_new_with_free_func(potential_free)};
  return system;
}

void td_discrete_free(TdDiscrete *system) {
  if (!system)
    return;
  if (system->solver)
    system->class->free(system->solver);
  g_ptr_array_unref(system->potentials);
  g_free(system);
}

TdPotential *td_discrete_add(TdDiscrete *system, TdOrigin origin, TdDomain domain, const TdTerm *logs) {
  TdPotential *potential = g_new0(TdPotential, 1);
  *potential = (TdPotential){.origin = origin, .domain = domain, .logs = logs, .shared = true, .held = {1, 0}};
  g_ptr_array_add(system->potentials, potential);
  if (!logs)
    return potential;
  potential->program = td_program_new(system->graph->terms, domain.assignments, logs, 0, NULL);
  potential->registers = g_new(TdRegister, domain.assignments);
  for (size_t assignment = 0; assignment < domain.assignments; assignment++) {
    potential->registers[assignment] = td_program_register(potential->program, logs[assignment]);
    potential->shared &= potential->registers[assignment].mask == 0;
  }
  return potential;
}

bool td_discrete_plan(TdDiscrete *system, GError **error) {
  if (td_discrete_chain_new(system))
    return true;
  for (size_t number = 0; system->graph->live && number < system->potentials->len; number++)
    if (td_discrete_potential(system, number)->origin.row != TD_NO_TERM)
      return td_fail_at(error, td_discrete_potential(system, number)->origin.span,
                        "these categorical variables cannot run row by row\nIn a stream each row defines the same "
                        "variables, and reads only its own, those of the last few rows and a few static ones.");
  return td_discrete_tree_new(system, error);
}

void td_discrete_invalidate(TdDiscrete *system, gint64 row) {
  system->prepared = false;
  system->class->invalidate(system->solver, row);
}

static bool prepare(TdDiscrete *system, GError **error) {
  for (size_t number = 0; !system->prepared && number < system->potentials->len; number++) {
    TdPotential *potential = td_discrete_potential(system, number);
    potential->held = (TdIndices){1, 0};
    if (potential->program && !td_program_prepare(potential->program, (double *)system->graph->values->data, error))
      return false;
  }
  system->prepared = true;
  return true;
}

bool td_discrete_evidence(TdDiscrete *system, double *log_evidence, GError **error) {
  return prepare(system, error) && system->class->evidence(system->solver, log_evidence, error);
}

bool td_discrete_fold(TdDiscrete *system, gint64 row, GError **error) {
  return !system->class->fold || (prepare(system, error) && system->class->fold(system->solver, row, error));
}

void td_discrete_unmark(TdDiscrete *system) {
  for (size_t number = 0; number < system->potentials->len; number++)
    td_discrete_potential(system, number)->wanted = false;
}

bool td_discrete_visit(TdDiscrete *system, TdRange range, TdWeightVisitor visitor, GError **error) {
  bool any = false;
  for (size_t number = 0; number < system->potentials->len; number++)
    any |= td_discrete_potential(system, number)->wanted;
  bool done = !any || (prepare(system, error) && system->class->visit(system->solver, range, visitor, error));
  td_discrete_unmark(system);
  return done;
}

bool td_potential_run(TdPotential *potential, gint64 first, size_t lanes, GError **error) {
  TdIndices indices = {first, first + (gint64)lanes - 1};
  if (potential->held.first == indices.first && potential->held.last == indices.last)
    return true;
  bool done = potential->shared || td_program_run(potential->program, first, lanes, error);
  potential->held = done ? indices : (TdIndices){1, 0};
  return done;
}

/* The derivative of the log evidence along a log potential is that assignment's posterior probability. */
static bool reverse(TdPotential *potential, gint64 first, size_t lanes, const double *weights, GError **error) {
  if (!td_potential_run(potential, first, lanes, error))
    return false;
  const TdDiscreteSteps *kernels = TD_BEST(td_discrete_steps);
  for (size_t assignment = 0; assignment < potential->domain.assignments; assignment++, weights += TD_LANES) {
    const TdRegister *target = &potential->registers[assignment];
    if (!target->adjoints)
      continue;
    if (target->mask)
      kernels->add(lanes, weights, target->adjoints);
    else
      target->adjoints[0] += kernels->sum(lanes, weights);
  }
  td_program_reverse(potential->program, lanes);
  return true;
}

static bool has_adjoints(const TdPotential *potential) {
  for (size_t assignment = 0; potential->logs && assignment < potential->domain.assignments; assignment++)
    if (potential->registers[assignment].adjoints)
      return true;
  return false;
}

bool td_discrete_gradient(TdDiscrete *system, double *gradient, GError **error) {
  for (size_t number = 0; number < system->potentials->len; number++) {
    TdPotential *potential = td_discrete_potential(system, number);
    potential->wanted = has_adjoints(potential);
    if (potential->wanted)
      td_program_begin_reverse(potential->program);
  }
  if (!td_discrete_visit(system, TD_WHOLE_RANGE, reverse, error))
    return false;
  for (size_t number = 0; number < system->potentials->len; number++)
    if (has_adjoints(td_discrete_potential(system, number)))
      td_program_end_reverse(td_discrete_potential(system, number)->program, gradient);
  return true;
}

bool td_potential_check(const TdDiscrete *system, const TdPotential *potential, size_t lane, GError **error) {
  for (size_t assignment = 0; assignment < potential->domain.assignments; assignment++)
    if (!(td_register_get(&potential->registers[assignment], lane) < INFINITY))
      return td_graph_fail_not_finite(system->graph, potential->origin.span, 1, &potential->logs[assignment],
                                      potential->held.first + (gint64)lane, error);
  return true;
}

bool td_potential_fail_impossible(const TdPotential *potential, gint64 index, GError **error) {
  if (!potential->origin.plate.rolled)
    return td_fail_at(error, potential->origin.span, "the data have probability 0 under the model");
  return td_fail_at(error, potential->origin.span,
                    "the data have probability 0 under the model, at index %" G_GINT64_FORMAT " of the loop", index);
}

double td_log_sum_exp(size_t count, const double *values) {
  double peak = -INFINITY;
  for (size_t index = 0; index < count; index++)
    peak = values[index] <= peak || isnan(peak) ? peak : values[index];
  if (!isfinite(peak))
    return peak;
  double total = 0;
  for (size_t index = 0; index < count; index++)
    if (values[index] > peak - 50)
      total += exp(values[index] - peak);
  return peak + log(total);
}
