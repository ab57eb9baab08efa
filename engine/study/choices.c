#include "study/choices.h"

/* Steps of a walk, for each input: to spread out once inside the requirements, to wait for the slower lanes, and to
 * give up. */
enum { MIXING_STEPS = 2, PATIENT_STEPS = 20, MOST_STEPS = 500 };

static TdEvaluator *compile_limits(const TdPlan *plan) {
  for (size_t index = 1; index < plan->criterion_count; index++)
    if (!plan->criteria[index].modelled)
      return td_evaluator_new_criteria(plan, false);
  return NULL;
}

TdChoices *td_choices_new(const TdLedger *ledger) {
  const TdPlan *plan = ledger->plan;
  TdChoices *choices = g_new(TdChoices, 1);
  *choices = (TdChoices){.plan = plan,
                         .limits = compile_limits(plan),
                         .taken = td_point_set_new(plan->space.input_count),
                         .taken_candidates = g_new0(bool, plan->space.candidate_count),
                         .points = g_array_new(false, false, plan->space.input_count * sizeof(double)),
                         .candidates = g_array_new(false, false, sizeof(size_t))};
  for (size_t index = 0; index < td_ledger_count(ledger); index++) {
    const TdRecord *record = td_ledger_at(ledger, index);
    if (record->trial.state == TD_TRIAL_CANCELLED)
      continue;
    if (record->candidate != TD_NO_POINT)
      choices->taken_candidates[record->candidate] = true;
    else
      td_point_set_add(choices->taken, record->point, index);
  }
  return choices;
}

void td_choices_free(TdChoices *choices) {
  if (!choices)
    return;
  td_evaluator_free(choices->limits);
  td_point_set_free(choices->taken);
  g_free(choices->taken_candidates);
  g_array_unref(choices->points);
  g_array_unref(choices->candidates);
  g_free(choices);
}

double td_plan_size(const TdPlan *plan) {
  double size = 1;
  for (size_t index = 0; index < plan->space.input_count; index++)
    size *= td_input_size(&plan->space.inputs[index]);
  return plan->candidates ? (double)plan->space.candidate_count : size;
}

/* By how much each of at most TD_LANES points breaks the requirements on inputs: 0 if it meets them.
 * The points are the candidates from `candidate` on, unless that is TD_NO_POINT. */
static void measure_violations(TdChoices *choices, size_t count, const double *points, size_t candidate,
                               double *violations) {
  const TdPlan *plan = choices->plan;
  memset(violations, 0, count * sizeof(double));
  if (!choices->limits)
    return;
  for (size_t lane = 0; lane < count; lane++)
    td_evaluator_set_point(choices->limits, lane, 1, points + lane * plan->space.input_count,
                           candidate == TD_NO_POINT ? candidate : candidate + lane);
  td_evaluator_run(choices->limits, count, NULL);
  for (size_t index = 1; index < plan->criterion_count; index++) {
    for (size_t lane = 0; !plan->criteria[index].modelled && lane < count; lane++) {
      double margin = td_evaluator_root(choices->limits, index, lane);
      if (!td_criterion_holds(&plan->criteria[index], margin))
        violations[lane] += isnan(margin) ? INFINITY : G_MINDOUBLE - margin;
    }
  }
}

bool td_choices_allow(TdChoices *choices, const double *point) {
  double violation = 0;
  measure_violations(choices, 1, point, TD_NO_POINT, &violation);
  return violation == 0 && td_point_set_find(choices->taken, point) == TD_NO_POINT;
}

static void add_allowed(TdChoices *choices, size_t count, const double *points, size_t first_candidate) {
  double violations[TD_LANES];
  measure_violations(choices, count, points, first_candidate, violations);
  bool pooled = first_candidate != TD_NO_POINT;
  for (size_t lane = 0; lane < count; lane++) {
    const double *point = points + lane * choices->plan->space.input_count;
    size_t candidate = first_candidate + lane;
    if (violations[lane] > 0 ||
        (pooled ? choices->taken_candidates[candidate] : td_point_set_find(choices->taken, point) != TD_NO_POINT))
      continue;
    g_array_append_vals(choices->points, point, 1);
    if (pooled)
      g_array_append_val(choices->candidates, candidate);
  }
}

void td_choices_list(TdChoices *choices, size_t most) {
  const TdSpace *space = &choices->plan->space;
  size_t size = (size_t)td_plan_size(choices->plan);
  g_autofree double *points = g_new(double, TD_LANES * space->input_count);
  for (size_t first = 0; first < size && choices->points->len < most; first += TD_LANES) {
    size_t count = MIN(TD_LANES, size - first);
    if (space->candidate_count) {
      add_allowed(choices, count, space->candidates + first * space->input_count, first);
      continue;
    }
    for (size_t lane = 0; lane < count; lane++) {
      size_t rest = first + lane;
      for (size_t index = 0; index < space->input_count; index++) {
        size_t values = (size_t)td_input_size(&space->inputs[index]);
        points[lane * space->input_count + index] = td_input_value_at(&space->inputs[index], (double)(rest % values));
        rest /= values;
      }
    }
    add_allowed(choices, count, points, TD_NO_POINT);
  }
}

static double draw_value(const TdInput *input, double low, double high, TdRandom *random) {
  double uniform = td_random_uniform(random);
  if (input->kind != TD_INPUT_REAL && low == 0 && high == 1)
    return td_input_sample(input, uniform);
  return td_input_at_unit(input, low + uniform * (high - low));
}

/* Moves one input by up to `reach` of the region. A discrete one moves by at least a place, if the region allows. */
static void nudge(const TdSpace *space, const TdRegion *region, size_t index, double reach, TdRandom *random,
                  double *point) {
  const TdInput *input = &space->inputs[index];
  double low = region->low[index];
  double high = region->high[index];
  if (low == high)
    return;
  if (input->kind == TD_INPUT_CATEGORY) {
    point[index] = draw_value(input, low, high, random);
    return;
  }
  double step = reach * (high - low) * (2 * td_random_uniform(random) - 1);
  double unit = td_input_unit(input, point[index]) + step;
  double moved = td_input_at_unit(input, CLAMP(unit, low, high));
  if (moved == point[index] && input->kind != TD_INPUT_REAL) {
    double place = td_input_place(input, moved) + (step > 0 ? 1 : -1);
    moved = td_input_value_at(input, CLAMP(place, 0, td_input_size(input) - 1));
  }
  point[index] = moved;
}

/* Each lane tries moves of one or two inputs, and keeps those that break the requirements no more than before. */
static void walk(TdChoices *choices, const TdRegion *region, size_t count, double *points, TdRandom *random) {
  const TdSpace *space = &choices->plan->space;
  size_t inputs = space->input_count;
  g_autofree double *tried = g_new(double, count *inputs);
  double violations[TD_LANES];
  double tried_violations[TD_LANES];
  measure_violations(choices, count, points, TD_NO_POINT, violations);
  size_t last = MOST_STEPS * inputs;
  for (size_t step = 0; step < last; step++) {
    size_t inside = 0;
    for (size_t lane = 0; lane < count; lane++)
      inside += violations[lane] == 0;
    if (inside > 0)
      last = MIN(last, step + (2 * inside >= count ? MIXING_STEPS : PATIENT_STEPS) * inputs);
    memcpy(tried, points, count * inputs * sizeof(double));
    for (size_t lane = 0; lane < count; lane++) {
      double reach = ldexp(1, -(int)td_random_below(random, inside ? 4 : 4 + MIN(step / inputs / 8, 30)));
      for (size_t moves = 1 + td_random_below(random, 2); moves > 0; moves--)
        nudge(space, region, td_random_below(random, inputs), reach, random, tried + lane * inputs);
    }
    measure_violations(choices, count, tried, TD_NO_POINT, tried_violations);
    for (size_t lane = 0; lane < count; lane++) {
      if (tried_violations[lane] > violations[lane])
        continue;
      violations[lane] = tried_violations[lane];
      memcpy(points + lane * inputs, tried + lane * inputs, inputs * sizeof(double));
    }
  }
}

void td_choices_scatter(TdChoices *choices, const TdRegion *region, size_t count, TdRandom *random) {
  const TdSpace *space = &choices->plan->space;
  g_autofree double *points = g_new(double, TD_LANES * space->input_count);
  for (size_t first = 0; first < count; first += TD_LANES) {
    size_t lanes = MIN(TD_LANES, count - first);
    for (size_t lane = 0; lane < lanes; lane++)
      for (size_t index = 0; index < space->input_count; index++)
        points[lane * space->input_count + index] =
            draw_value(&space->inputs[index], region->low[index], region->high[index], random);
    size_t before = choices->points->len;
    add_allowed(choices, lanes, points, TD_NO_POINT);
    if (choices->limits && 4 * (choices->points->len - before) < lanes) {
      g_array_set_size(choices->points, before);
      walk(choices, region, lanes, points, random);
      add_allowed(choices, lanes, points, TD_NO_POINT);
    }
  }
}

void td_choices_surround(TdChoices *choices, const TdRegion *region, const double *centre, size_t count,
                         TdRandom *random) {
  const TdSpace *space = &choices->plan->space;
  size_t inputs = space->input_count;
  g_autofree double *points = g_new(double, TD_LANES *inputs);
  for (size_t first = 0; first < count; first += TD_LANES) {
    size_t lanes = MIN(TD_LANES, count - first);
    for (double *point = points; point < points + lanes * inputs; point += inputs) {
      memcpy(point, centre, inputs * sizeof(double));
      double reach = ldexp(1, -(int)td_random_below(random, 9));
      double share = td_random_uniform(random);
      size_t certain = td_random_below(random, inputs);
      for (size_t index = 0; index < inputs; index++) {
        double chance = space->inputs[index].kind == TD_INPUT_REAL ? share : share * MAX(reach, 0.25);
        if (index == certain || td_random_uniform(random) < chance)
          nudge(space, region, index, reach, random, point);
      }
    }
    add_allowed(choices, lanes, points, TD_NO_POINT);
  }
}

void td_choices_thin(TdChoices *choices, size_t most, TdRandom *random) {
  size_t count = choices->points->len;
  size_t kept = 0;
  for (size_t index = 0; count > most && kept < most; index++) {
    if (td_random_below(random, count - index) >= most - kept)
      continue;
    memmove(td_choices_point(choices, kept), td_choices_point(choices, index),
            choices->plan->space.input_count * sizeof(double));
    if (choices->candidates->len)
      g_array_index(choices->candidates, size_t, kept) = g_array_index(choices->candidates, size_t, index);
    kept++;
  }
  g_array_set_size(choices->points, MIN(count, most));
  g_array_set_size(choices->candidates, MIN(choices->candidates->len, most));
}
