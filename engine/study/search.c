#include "study/search.h"

#include "study/climb.h"
#include "study/design.h"
#include "study/learner.h"
#include "study/refine.h"
#include "study/standing.h"

enum { LEADERS = 3, MOST_DRAWN = 1000 };

struct TdSearch {
  const TdLedger *ledger;
  const TdPlan *plan;
  TdAcquisition *acquisition;
  TdWarpRole *roles;
  TdRegion whole;
  char *fingerprint; /* Of the plan. */
  char *memory;      /* What the state below was last remembered as, or NULL once it has moved on. */
  TdLearner outputs;
  TdLearner success;
  GArray *settled; /* size_t: the trials that have been refined as far as is useful. */
};

bool td_plan_refines(const TdPlan *plan) {
  return plan->method.unitless && !plan->candidates && isinf(td_plan_size(plan)) &&
         ((const TdSurrogateType *)td_spec_descriptor(plan->method.surrogate))->gradients &&
         g_str_equal(td_spec_descriptor(plan->method.acquisition)->name, TD_DEFAULT_ACQUISITION);
}

TdSearch *td_search_new(const TdLedger *ledger) {
  const TdPlan *plan = ledger->plan;
  g_autofree char *checksum = td_parser_checksum(plan->parser);
  TdSearch *search = g_new(TdSearch, 1);
  *search = (TdSearch){.ledger = ledger,
                       .plan = plan,
                       .acquisition = td_acquisition_from_spec(plan->method.acquisition),
                       .roles = plan->method.unitless ? td_warp_roles(plan) : NULL,
                       .whole = td_region_whole(&plan->space),
                       .fingerprint = g_strconcat(checksum, " ", plan->method.surrogate_text, NULL),
                       .settled = g_array_new(false, false, sizeof(size_t))};
  return search;
}

void td_search_free(TdSearch *search) {
  td_acquisition_free(search->acquisition);
  td_learner_clear(&search->outputs);
  td_learner_clear(&search->success);
  g_array_unref(search->settled);
  g_free(search->roles);
  td_region_clear(&search->whole);
  g_free(search->fingerprint);
  g_free(search->memory);
  g_free(search);
}

static bool start_success(TdSearch *search, GError **error) {
  return search->success.forecast ||
         (search->success.forecast = td_forecast_new_single(search->plan, "success", error));
}

bool td_search_recall(TdSearch *search, const char *memory, GError **error) {
  g_autofree char *former = g_steal_pointer(&search->memory);
  if (former && g_strcmp0(former, memory) == 0)
    return true;
  td_learner_clear(&search->outputs);
  td_learner_clear(&search->success);
  g_array_set_size(search->settled, 0);
  search->outputs.roles = search->roles;
  if (!(search->outputs.forecast = td_forecast_new(search->plan, search->plan->method.surrogate, NULL, error)))
    return false;
  g_autoptr(json_t) object = memory ? td_json_parse(memory, strlen(memory), NULL) : NULL;
  if (g_strcmp0(json_string_value(json_object_get(object, "plan")), search->fingerprint) != 0)
    return true;
  td_learner_read(&search->outputs, json_object_get(object, "outputs"));
  const json_t *settled = json_object_get(object, "settled");
  for (size_t index = 0; index < json_array_size(settled); index++) {
    size_t number = (size_t)CLAMP(json_number_value(json_array_get(settled, index)), 0, G_MAXINT);
    g_array_append_val(search->settled, number);
  }
  const json_t *success = json_object_get(object, "success");
  if (json_array_size(success) == 0)
    return true;
  if (!start_success(search, error))
    return false;
  td_learner_read(&search->success, success);
  return true;
}

char *td_search_remember(TdSearch *search) {
  g_autoptr(TdWriter) writer = td_writer_new_memory();
  td_json_open(writer, '{');
  td_json_key(writer, "plan");
  td_json_text(writer, search->fingerprint);
  td_json_key(writer, "outputs");
  td_learner_write(&search->outputs, writer);
  td_json_key(writer, "success");
  td_learner_write(&search->success, writer);
  td_json_key(writer, "settled");
  td_json_open(writer, '[');
  for (size_t index = 0; index < search->settled->len; index++)
    td_json_number(writer, (double)g_array_index(search->settled, size_t, index));
  td_json_close(writer, ']');
  td_json_close(writer, '}');
  g_free(search->memory);
  search->memory = g_strdup(td_writer_text(writer, NULL));
  return g_strdup(search->memory);
}

/* The first trials have been made, and enough of them tell of the objective. */
static bool can_model(const TdSearch *search, const TdRows *rows) {
  const TdCriterion *objective = &search->plan->criteria[0];
  size_t made = 0;
  for (size_t index = 0; index < td_ledger_count(search->ledger); index++)
    made += td_ledger_at(search->ledger, index)->trial.state != TD_TRIAL_CANCELLED;
  bool all_count = !objective->modelled || td_surrogate_type(search->outputs.forecast->surrogate)->coupled;
  size_t telling = 0;
  for (size_t row = 0; row < rows->count; row++) {
    bool tells = all_count;
    for (size_t place = 0; !tells && place < objective->cell_count; place++)
      tells = !isnan(rows->values[row * rows->width + objective->cells[place]]);
    telling += tells;
  }
  size_t initial = search->plan->method.initial;
  return made >= initial && telling >= CLAMP(initial, 1, 3);
}

static bool learn_success(TdSearch *search, TdOutlook *outlook, GError **error) {
  const TdLedger *ledger = search->ledger;
  g_auto(TdRows) rows = td_forecast_rows_new(&search->plan->space, td_ledger_count(ledger), 1);
  bool failed = false;
  for (size_t index = 0; index < td_ledger_count(ledger); index++) {
    const TdRecord *record = td_ledger_at(ledger, index);
    failed |= record->trial.state == TD_TRIAL_FAILED;
    if (record->trial.state == TD_TRIAL_DONE || record->trial.state == TD_TRIAL_FAILED)
      td_rows_add(&rows, record, &(double){record->trial.state == TD_TRIAL_DONE ? 1 : -1});
  }
  if (!failed)
    return true;
  if (!start_success(search, error) || !td_learner_learn(&search->success, &rows, error))
    return false;
  outlook->success = search->success.forecast;
  return true;
}

/* Adds points near the best few trials. */
static void surround_leaders(TdChoices *choices, const TdRegion *region, const TdRows *rows, const double *merits,
                             size_t count, TdRandom *random) {
  double ceiling = INFINITY;
  for (size_t rank = 0; rank < LEADERS; rank++, count /= 2) {
    size_t leader = SIZE_MAX;
    for (size_t row = 0; row < rows->count; row++)
      if (merits[row] < ceiling && (leader == SIZE_MAX || merits[row] > merits[leader]))
        leader = row;
    if (leader == SIZE_MAX)
      return;
    td_choices_surround(choices, region, rows->records[leader]->point, count, random);
    ceiling = merits[leader];
  }
}

/* For acquisitions that have no gradient to follow. */
static bool pick_by_chance(const TdOutlook *outlook, TdChoices *choices, TdRandom *random, double *point,
                           GError **error) {
  td_choices_thin(choices, MOST_DRAWN, random);
  size_t count = choices->points->len;
  g_autofree double *scores = g_new(double, count);
  if (!outlook->forecast)
    td_acquisition_score(outlook->acquisition, &(TdBeliefs){.count = count, .resolution = 1, .seed = outlook->seed},
                         &(TdScores){.score = scores});
  else if (!td_outlook_draw(outlook, count, td_choices_point(choices, 0), td_choices_candidates(choices, 0), scores,
                            error))
    return false;
  memcpy(point, td_choices_point(choices, td_place_of_highest(count, scores)),
         choices->plan->space.input_count * sizeof(double));
  return true;
}

static bool propose_globally(TdSearch *search, TdOutlook *outlook, const TdRows *rows, const double *merits,
                             TdRandom *random, double *point, bool *found, GError **error) {
  size_t inputs = search->plan->space.input_count;
  g_autoptr(TdChoices) choices = td_choices_new(search->ledger);
  size_t count = MIN(128 + 24 * inputs, 1024);
  bool whole = false;
  if (!td_choices_cover(choices, &search->whole, count, random, &whole, error))
    return false;
  if (!(*found = choices->points->len > 0))
    return true;
  if (!outlook->forecast)
    return pick_by_chance(outlook, choices, random, point, error);
  if (!whole)
    surround_leaders(choices, &search->whole, rows, merits, count / 4, random);
  g_autoptr(GArray) pending = g_array_new(false, false, inputs * sizeof(double));
  if (!td_outlook_imagine(outlook, search->outputs.forecast, search->ledger, pending, error))
    return false;
  if (td_acquisition_needs(search->acquisition) == TD_BELIEF_DRAW)
    return pick_by_chance(outlook, choices, random, point, error);
  double score = 0;
  return td_climb(outlook, choices, whole ? 0 : 4, point, &score, error);
}

static bool propose(TdSearch *search, double *point, bool *found, GError **error) {
  const TdPlan *plan = search->plan;
  size_t number = td_ledger_count(search->ledger) + 1;
  TdRandom random = td_random_stream(plan->method.seed, number, "proposal");
  TdForecast *forecast = search->outputs.forecast;
  TdOutlook outlook = {.acquisition = search->acquisition, .region = &search->whole, .seed = td_random_bits(&random)};
  if (td_acquisition_needs(search->acquisition) == TD_BELIEF_NONE && number > plan->method.initial)
    return propose_globally(search, &outlook, NULL, NULL, &random, point, found, error);
  g_auto(TdRows) rows = td_rows_of_done(search->ledger, !td_surrogate_type(forecast->surrogate)->coupled);
  if (!can_model(search, &rows))
    return td_design_propose(search->ledger, &search->whole, &random, point, found, error);
  if (!td_learner_learn(&search->outputs, &rows, error) || !learn_success(search, &outlook, error))
    return false;
  g_autofree double *merits = td_merits(forecast, &rows, error);
  if (!merits)
    return false;
  outlook.forecast = forecast;
  td_outlook_rank(&outlook, rows.count, merits);
  *found = false;
  TdRefinement refinement = {search->ledger, &outlook, &rows, merits, search->roles, search->settled, &random};
  if (td_plan_refines(plan) && !td_refine(&refinement, point, found, error))
    return false;
  return *found || propose_globally(search, &outlook, &rows, merits, &random, point, found, error);
}

bool td_search_score(TdSearch *search, size_t count, const double *points, double *scores, GError **error) {
  TdForecast *forecast = search->outputs.forecast;
  TdOutlook outlook = {.forecast = forecast, .acquisition = search->acquisition, .region = &search->whole};
  TdBeliefKind needs = td_acquisition_needs(search->acquisition);
  g_auto(TdRows) rows = td_rows_of_done(search->ledger, !td_surrogate_type(forecast->surrogate)->coupled);
  g_autofree size_t *candidates = search->plan->candidates ? g_new(size_t, count) : NULL;
  for (size_t index = 0; index < count; index++) {
    scores[index] = NAN;
    if (candidates)
      candidates[index] = td_plan_find_candidate(search->plan, points + index * search->plan->space.input_count);
  }
  if (needs == TD_BELIEF_NONE || needs == TD_BELIEF_DRAW || !can_model(search, &rows))
    return true;
  if (!td_learner_learn(&search->outputs, &rows, error) || !learn_success(search, &outlook, error))
    return false;
  g_autofree double *merits = td_merits(forecast, &rows, error);
  if (!merits)
    return false;
  td_outlook_rank(&outlook, rows.count, merits);
  g_autoptr(TdScorer) scorer = td_scorer_new(&outlook);
  td_scorer_score(scorer, count, points, candidates, scores);
  if (!scorer->error)
    return true;
  g_propagate_error(error, g_steal_pointer(&scorer->error));
  return false;
}

bool td_search_propose(TdSearch *search, double *point, bool *found, GError **error) {
  const TdSpace *space = &search->plan->space;
  if (!propose(search, point, found, error))
    return false;
  if (!*found || search->plan->candidates)
    return true;
  double rounded[TD_MOST_INPUTS];
  for (size_t index = 0; index < space->input_count; index++)
    rounded[index] = td_input_snap(&space->inputs[index], point[index]);
  g_autoptr(TdChoices) choices = td_choices_new(search->ledger);
  if (td_choices_allow(choices, rounded))
    memcpy(point, rounded, space->input_count * sizeof(double));
  return true;
}
