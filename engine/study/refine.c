#include "study/refine.h"

#include "study/climb.h"
#include "study/learner.h"
#include "study/standing.h"

typedef struct {
  double key;
  size_t row;
} Ranked;

static int compare_ranked(const void *left, const void *right) {
  const Ranked *a = left, *b = right;
  return a->key != b->key ? (a->key > b->key) - (a->key < b->key) : (a->row > b->row) - (a->row < b->row);
}

typedef struct {
  const TdRefinement *given;
  const TdPlan *plan;
  size_t inputs;
  double *lengths; /* In unit coordinates. */
  double *units;   /* [row][input] */
} Ground;

static void note_lengths(const TdHyperparameter *hyperparameter, void *user) {
  Ground *ground = user;
  if (!g_str_equal(hyperparameter->name, "length") || td_shape_count(&hyperparameter->shape) != ground->inputs ||
      (hyperparameter->output != TD_ALL_OUTPUTS && !ground->plan->uses[hyperparameter->output]))
    return;
  for (size_t index = 0; index < ground->inputs; index++) {
    const TdInput *input = &ground->plan->space.inputs[index];
    double length = hyperparameter->values[index] / (input->kind == TD_INPUT_CATEGORY ? 1 : td_input_span(input));
    ground->lengths[index] = fmin(ground->lengths[index], length);
  }
}

static double distance(const Ground *ground, size_t left, size_t right) {
  double sum = 0;
  for (size_t index = 0; index < ground->inputs; index++) {
    double gap = ground->units[left * ground->inputs + index] - ground->units[right * ground->inputs + index];
    gap = (ground->plan->space.inputs[index].kind == TD_INPUT_CATEGORY ? gap != 0 : gap) / ground->lengths[index];
    sum += gap * gap;
  }
  return sqrt(sum);
}

static bool is_settled(const TdRefinement *given, size_t row) {
  for (size_t index = 0; index < given->settled->len; index++)
    if (g_array_index(given->settled, size_t, index) == given->rows->records[row]->trial.number)
      return true;
  return false;
}

static bool has_valley(const Ground *ground, TdBeliever *believer, size_t row, size_t better) {
  enum { PROBES = 4 };
  size_t inputs = ground->inputs;
  const TdRefinement *given = ground->given;
  g_autofree double *points = g_new(double, PROBES *inputs);
  for (size_t probe = 0; probe < PROBES; probe++)
    for (size_t index = 0; index < inputs; index++) {
      double share = (probe + 1.0) / (PROBES + 1);
      const TdInput *input = &ground->plan->space.inputs[index];
      double unit = (1 - share) * ground->units[row * inputs + index] + share * ground->units[better * inputs + index];
      points[probe * inputs + index] = input->kind == TD_INPUT_CATEGORY
                                           ? given->rows->points[(share < 0.5 ? row : better) * inputs + index]
                                           : td_input_at_unit(input, unit);
    }
  if (!td_believer_run(believer, PROBES, points, NULL, false, NULL))
    return false;
  for (size_t probe = 0; probe < PROBES; probe++)
    if (believer->means[probe] < given->merits[row] - 0.002 * given->outlook->spread)
      return true;
  return false;
}

/* The best peak that is not settled. */
static size_t find_focus(const Ground *ground, double *room) {
  const TdRefinement *given = ground->given;
  g_autofree Ranked *ranked = g_new(Ranked, given->rows->count);
  size_t count = 0;
  for (size_t row = 0; row < given->rows->count; row++)
    if (!isnan(given->merits[row]))
      ranked[count++] = (Ranked){-given->merits[row], row};
  qsort(ranked, count, sizeof *ranked, compare_ranked);
  g_autoptr(TdBeliever) believer = NULL;
  for (size_t rank = 0; rank < MIN(count, 300); rank++) {
    size_t row = ranked[rank].row;
    if (is_settled(given, row))
      continue;
    *room = INFINITY;
    if (rank == 0)
      return row;
    size_t nearest = 0;
    for (size_t better = 0; better < rank; better++) {
      double gap = distance(ground, row, ranked[better].row);
      nearest = gap < *room ? ranked[better].row : nearest;
      *room = fmin(*room, gap);
    }
    if (*room < 0.3)
      continue;
    believer = believer ? believer : td_believer_new(given->outlook->forecast, false);
    if (has_valley(ground, believer, row, nearest))
      return row;
  }
  return SIZE_MAX;
}

static bool refine(const Ground *ground, double *point, bool *found, GError **error) {
  const TdRefinement *given = ground->given;
  const TdPlan *plan = ground->plan;
  const TdRows *rows = given->rows;
  size_t inputs = ground->inputs;
  double room = 0;
  size_t focus = find_focus(ground, &room);
  if (focus == SIZE_MAX)
    return true;
  g_autofree Ranked *near = g_new(Ranked, rows->count);
  for (size_t row = 0; row < rows->count; row++)
    near[row] = (Ranked){distance(ground, row, focus), row};
  qsort(near, rows->count, sizeof *near, compare_ranked);
  size_t count = MIN(rows->count, MIN(6 + 3 * inputs + 0.5 * inputs * inputs, 80));
  g_auto(TdRows) local = td_forecast_rows_new(&plan->space, count, rows->width);
  for (size_t rank = 0; rank < count; rank++)
    td_rows_add(&local, rows->records[near[rank].row], rows->values + near[rank].row * rows->width);
  g_autofree double *bounds = g_new(double, 4 * inputs);
  TdRegion scale = {bounds, bounds + inputs};
  TdRegion region = {bounds + 2 * inputs, bounds + 3 * inputs};
  double reach = near[count - 1].key;
  double radius = fmin(1 * near[MIN(count - 1, (size_t)(1 + 1 * inputs))].key, 0.6 * room) / sqrt(inputs);
  for (size_t index = 0; index < inputs; index++) {
    double centre = ground->units[focus * inputs + index];
    double length = ground->lengths[index];
    const TdInput *input = &plan->space.inputs[index];
    scale.low[index] = fmax(0, centre - reach * length / sqrt(inputs));
    scale.high[index] = fmin(1, centre + reach * length / sqrt(inputs));
    bool fixed = input->kind == TD_INPUT_CATEGORY || input->low == input->high;
    region.low[index] = fixed ? centre : fmax(0, centre - radius * length);
    region.high[index] = fixed ? centre : fmin(1, centre + radius * length);
  }
  TdSpec *spec = plan->method.surrogate;
  g_auto(TdLearner) learner = {.forecast = td_forecast_new(plan, spec, &scale, error)};
  if (!learner.forecast || !td_learner_learn(&learner, &local, error))
    return false;
  g_autofree double *merits = td_merits(learner.forecast, &local, error);
  if (!merits)
    return false;
  TdOutlook outlook = *given->outlook;
  outlook.forecast = learner.forecast;
  outlook.region = &region;
  td_outlook_rank(&outlook, count, merits);
  if (isfinite(room))
    outlook.best = merits[0];
  if (isnan(outlook.best))
    return true;
  g_autoptr(GArray) pending = g_array_new(false, false, inputs * sizeof(double));
  g_autoptr(TdChoices) choices = td_choices_new(given->ledger);
  td_choices_scatter(choices, &region, 32, given->random);
  td_choices_surround(choices, &region, rows->records[focus]->point, 64, given->random);
  double score = 0;
  if (choices->points->len == 0)
    return true;
  if (!td_outlook_imagine(&outlook, learner.forecast, given->ledger, pending, error) ||
      !td_climb(&outlook, choices, 2, point, &score, error))
    return false;
  /* in user's units */
  double sign = plan->space.maximize ? 1 : -1;
  g_autofree Ranked *values = g_new(Ranked, rows->count);
  size_t known = 0;
  double top = -INFINITY;
  for (size_t row = 0; row < rows->count; row++) {
    double value = sign * rows->records[row]->trial.objective;
    if (!isnan(value) && known < 4 + inputs)
      values[known++] = (Ranked){value, row};
    if (!isnan(given->merits[row]))
      top = fmax(top, value);
  }
  qsort(values, known, sizeof *values, compare_ranked);
  double typical = known ? fabs(top - values[known * 3 / 4].key) : 0;
  double gap = fmax(0, top - sign * rows->records[focus]->trial.objective);
  double needed = 1e-7 * typical + (isfinite(room) ? 0.01 * gap : 0);
  *found = score > log(needed);
  if (!*found && pending->len == 0)
    g_array_append_val(given->settled, rows->records[focus]->trial.number);
  return true;
}

bool td_refine(const TdRefinement *given, double *point, bool *found, GError **error) {
  const TdPlan *plan = given->ledger->plan;
  size_t inputs = plan->space.input_count;
  size_t number = td_ledger_count(given->ledger) + 1;
  if (given->rows->count < 8 + 3 * inputs || number % (size_t)2 == 0)
    return true;
  g_autofree double *lengths = g_new(double, inputs);
  g_autofree double *units = g_new(double, given->rows->count *inputs);
  Ground ground = {given, plan, inputs, lengths, units};
  for (size_t index = 0; index < inputs; index++)
    lengths[index] = 100;
  td_surrogate_hyperparameters(given->outlook->forecast->surrogate, note_lengths, &ground);
  for (size_t index = 0; index < given->rows->count * inputs; index++)
    units[index] = td_input_unit(&plan->space.inputs[index % inputs], given->rows->points[index]);
  return refine(&ground, point, found, error);
}
