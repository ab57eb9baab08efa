#include "study/search.h"

#include "study/climb.h"
#include "study/design.h"
#include "study/json.h"
#include "study/learner.h"
#include "study/refine.h"
#include "study/standing.h"

/* The random points that a step over the whole space scores, and the best of them that it climbs from. */
#define SCATTERED 128
#define SCATTERED_AN_INPUT 24
#define STARTS 4
/* While refinement can reach the edges, most of these steps lean away from them. */
#define INWARD_CHANCE 0.7
#define INWARD 0.3
/* Once the best peak is settled they lean further, and look for a gain of this share of the objective's range.
 * They look for the same gain over a pending trial that is expected to beat the best. */
#define SETTLED_INWARD 1
#define SETTLED_MARGIN 0.02
/* A requirement is taken to be broken this many standard deviations beyond its limit. */
#define BREACH_SDS 2

/* Failure is expected this far below the forecast of success for the done trials. Failures that come at random lower
 * both alike. */
#define SUCCESS_SLACK 0.8

/* Late in the search of a pool, only long shots could beat the best trial, while good candidates are left untried.
 * The mark to beat then moves down the ranking, by a place for each so many trials. */
enum { EARLY_ROWS = 40, ROWS_A_RANK = 5, LOWEST_RANK = 8 };

enum { LEADERS = 3, MOST_SCATTERED = 1024, MOST_DRAWN = 1000 };

/* The parts of the memory, each an array of doubles. */
enum { PART_OUTPUTS, PART_SUCCESS, PART_LOCAL, PART_SETTLED, PART_POLISHED, PART_COUNT };
static const char *const part_names[] = {"outputs", "success", "local", "settled", "polished"};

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
  GArray *parts[PART_COUNT];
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
                       .fingerprint = g_strconcat(checksum, " ", plan->method.surrogate_text, NULL)};
  for (size_t part = 0; part < PART_COUNT; part++)
    search->parts[part] = g_array_new(false, false, sizeof(double));
  return search;
}

void td_search_free(TdSearch *search) {
  td_acquisition_free(search->acquisition);
  td_learner_clear(&search->outputs);
  td_learner_clear(&search->success);
  for (size_t part = 0; part < PART_COUNT; part++)
    g_array_unref(search->parts[part]);
  g_free(search->roles);
  td_region_clear(&search->whole);
  g_free(search->fingerprint);
  g_free(search->memory);
  g_free(search);
}

static void read_parts(TdSearch *search, const char *memory) {
  g_autoptr(json_t) object = memory ? td_json_parse(memory, strlen(memory), NULL) : NULL;
  bool ours = g_strcmp0(json_string_value(json_object_get(object, "plan")), search->fingerprint) == 0;
  for (size_t part = 0; part < PART_COUNT; part++) {
    const json_t *numbers = ours ? json_object_get(object, part_names[part]) : NULL;
    g_array_set_size(search->parts[part], json_array_size(numbers));
    for (size_t index = 0; index < json_array_size(numbers); index++)
      g_array_index(search->parts[part], double, index) = json_number_value(json_array_get(numbers, index));
  }
}

bool td_search_recall(TdSearch *search, const char *memory, GError **error) {
  g_autofree char *former = g_steal_pointer(&search->memory);
  if (former && g_strcmp0(former, memory) == 0)
    return true;
  read_parts(search, memory);
  td_learner_clear(&search->outputs);
  td_learner_clear(&search->success);
  search->outputs.roles = search->roles;
  if (!(search->outputs.forecast = td_forecast_new(search->plan, search->plan->method.surrogate, NULL, error)))
    return false;
  td_learner_restore(&search->outputs, search->parts[PART_OUTPUTS]);
  return true;
}

char *td_search_remember(TdSearch *search) {
  td_learner_save(&search->outputs, search->parts[PART_OUTPUTS]);
  if (search->success.forecast)
    td_learner_save(&search->success, search->parts[PART_SUCCESS]);
  g_autoptr(TdWriter) writer = td_writer_new_memory();
  td_json_open(writer, '{');
  td_json_key(writer, "plan");
  td_json_text(writer, search->fingerprint);
  for (size_t part = 0; part < PART_COUNT; part++) {
    td_json_key(writer, part_names[part]);
    td_json_array(writer, &(TdShape){1, {search->parts[part]->len}}, (const double *)search->parts[part]->data);
  }
  td_json_close(writer, '}');
  g_free(search->memory);
  search->memory = g_strdup(td_writer_text(writer, NULL));
  return g_strdup(search->memory);
}

/* The first trials have been made, and enough of them tell of the objective. */
static bool can_model(const TdSearch *search, const TdTrialRows *rows) {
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
  g_auto(TdTrialRows) rows = td_trial_rows_new(&search->plan->space, td_ledger_count(ledger), 1);
  bool failed = false;
  for (size_t index = 0; index < td_ledger_count(ledger); index++) {
    const TdRecord *record = td_ledger_at(ledger, index);
    failed |= record->trial.state == TD_TRIAL_FAILED;
    if (record->trial.state == TD_TRIAL_DONE || record->trial.state == TD_TRIAL_FAILED)
      td_trial_rows_add(&rows, record, &(double){record->trial.state == TD_TRIAL_DONE ? 1 : -1});
  }
  if (!failed)
    return true;
  if (!search->success.forecast) {
    if (!(search->success.forecast = td_forecast_new_single(search->plan, "success", error)))
      return false;
    td_learner_restore(&search->success, search->parts[PART_SUCCESS]);
  }
  if (!td_learner_learn(&search->success, &rows, error))
    return false;
  outlook->success = search->success.forecast;
  g_autofree double *means = g_new(double, rows.count);
  if (!td_forecast_predict(outlook->success, rows.count, rows.points, NULL, &(TdPrediction){.mean = means}, error))
    return false;
  double sum = 0;
  size_t done = 0;
  for (size_t row = 0; row < rows.count; row++) {
    sum += rows.values[row] > 0 ? means[row] : 0;
    done += rows.values[row] > 0;
  }
  outlook->least_success = sum / (double)MAX(done, 1) - SUCCESS_SLACK;
  return true;
}

/* Adds points near the best few trials. */
static void surround_leaders(TdChoices *choices, const TdRegion *region, const TdTrialRows *rows, const double *merits,
                             size_t count, TdRandom *random) {
  double ceiling = INFINITY;
  for (size_t rank = 0; rank < LEADERS; rank++, count /= 2) {
    size_t leader = td_leader(rows->count, merits, ceiling);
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

/* Whether the forecast all but rules out that a point meets the modelled requirements. */
static bool expects_breach(const TdForecast *forecast, const double *point) {
  const TdPlan *plan = forecast->plan;
  if (plan->criterion_count == 1)
    return false;
  g_autoptr(TdBeliever) believer = td_believer_new(forecast, false);
  if (!td_believer_run(believer, 1, point, NULL, false, NULL))
    return false;
  for (size_t index = 1; index < plan->criterion_count; index++)
    if (plan->criteria[index].modelled &&
        believer->means[index * TD_LANES] < -BREACH_SDS * sqrt(believer->variances[index * TD_LANES]))
      return true;
  return false;
}

static bool propose_globally(TdSearch *search, TdOutlook *outlook, const TdTrialRows *rows, const double *merits,
                             TdRandom *random, double *point, bool *found, GError **error) {
  size_t inputs = search->plan->space.input_count;
  g_autoptr(TdChoices) choices = td_choices_new(search->ledger);
  size_t count = MIN(SCATTERED + SCATTERED_AN_INPUT * inputs, MOST_SCATTERED);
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
  size_t starts = whole ? 0 : STARTS;
  if (!td_climb(outlook, choices, starts, point, &score, error))
    return false;
  if (!outlook->raised || !expects_breach(outlook->forecast, point))
    return true;
  /* The large gain lies only beyond a requirement, so any gain will do. */
  outlook->best -= outlook->margin;
  return td_climb(outlook, choices, starts, point, &score, error);
}

/* Fits the forecasts, and completes the outlook. Returns the rows' merits. */
static double *look(TdSearch *search, const TdTrialRows *rows, TdOutlook *outlook, GError **error) {
  if (!td_learner_learn(&search->outputs, rows, error) || !learn_success(search, outlook, error))
    return NULL;
  outlook->forecast = search->outputs.forecast;
  double *merits = td_merits(outlook->forecast, rows, error);
  if (!merits)
    return NULL;
  td_outlook_rank(outlook, rows->count, merits);
  size_t late = search->plan->candidates && rows->count > EARLY_ROWS ? rows->count - EARLY_ROWS : 0;
  for (size_t rank = MIN(late / ROWS_A_RANK, LOWEST_RANK); rank > 0; rank--) {
    size_t next = td_leader(rows->count, merits, outlook->best);
    outlook->best = next == SIZE_MAX ? outlook->best : merits[next];
  }
  return merits;
}

static TdTrialRows gather_rows(const TdSearch *search) {
  return td_trial_rows_of_done(search->ledger, !td_surrogate_type(search->outputs.forecast->surrogate)->coupled);
}

static bool propose(TdSearch *search, double *point, bool *found, GError **error) {
  const TdPlan *plan = search->plan;
  size_t number = td_ledger_count(search->ledger) + 1;
  TdRandom random = td_random_stream(plan->method.seed, number, "proposal");
  TdOutlook outlook = {.acquisition = search->acquisition, .region = &search->whole, .seed = td_random_bits(&random)};
  if (td_acquisition_needs(search->acquisition) == TD_BELIEF_NONE && number > plan->method.initial)
    return propose_globally(search, &outlook, NULL, NULL, &random, point, found, error);
  g_auto(TdTrialRows) rows = gather_rows(search);
  if (!can_model(search, &rows))
    return td_design_propose(search->ledger, &search->whole, &random, point, found, error);
  g_autofree double *merits = look(search, &rows, &outlook, error);
  if (!merits)
    return false;
  *found = false;
  if (td_plan_refines(plan)) {
    TdTerrain terrain = {&outlook, &rows, merits, .settled = search->parts[PART_SETTLED]};
    TdRefinement refinement = {search->ledger, search->roles, search->parts[PART_LOCAL], search->parts[PART_POLISHED],
                               &random};
    if (!td_refine(&refinement, &terrain, point, found, error))
      return false;
    size_t leader = td_leader(rows.count, merits, INFINITY);
    bool settled = leader != SIZE_MAX && td_terrain_lists(&terrain, terrain.settled, leader);
    outlook.inward = td_random_uniform(&random) > INWARD_CHANCE ? 0 : settled ? SETTLED_INWARD : INWARD;
    outlook.margin = SETTLED_MARGIN * outlook.spread;
    outlook.raised = settled;
    outlook.best += settled ? outlook.margin : 0;
  }
  return *found || propose_globally(search, &outlook, &rows, merits, &random, point, found, error);
}

bool td_search_score(TdSearch *search, size_t count, const double *points, double *scores, GError **error) {
  TdOutlook outlook = {.acquisition = search->acquisition, .region = &search->whole};
  TdBeliefKind needs = td_acquisition_needs(search->acquisition);
  g_auto(TdTrialRows) rows = gather_rows(search);
  g_autofree size_t *candidates = search->plan->candidates ? g_new(size_t, count) : NULL;
  for (size_t index = 0; index < count; index++) {
    scores[index] = NAN;
    if (candidates)
      candidates[index] = td_plan_find_candidate(search->plan, points + index * search->plan->space.input_count);
  }
  if (needs == TD_BELIEF_NONE || needs == TD_BELIEF_DRAW || !can_model(search, &rows))
    return true;
  g_autofree double *merits = look(search, &rows, &outlook, error);
  if (!merits)
    return false;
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
