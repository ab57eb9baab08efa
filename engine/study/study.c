#include "study/study.h"

TdStudy *td_study_new(TdPlan *plan) {
  if (!plan)
    return NULL;
  TdStudy *study = g_new0(TdStudy, 1);
  study->plan = plan;
  study->ledger = td_ledger_new(plan);
  return study;
}

TdStudy *td_study_load(TdHost *host, const char *path, GError **error) {
  return td_study_new(td_plan_new(host, td_parser_new(td_source_load(path, error), error), NULL, NULL, error));
}

TdStudy *td_study_parse(TdHost *host, const char *name, const char *text, const TdPool *pool, GError **error) {
  TdParser *parser = td_parser_new(td_source_new(name, text, -1, error), error);
  return td_study_new(td_plan_new(host, parser, pool, NULL, error));
}

static void forget_method(TdStudy *study) {
  g_clear_pointer(&study->search, td_search_free);
  td_learner_clear(&study->predictor);
}

void td_study_free(TdStudy *study) {
  if (!study)
    return;
  forget_method(study);
  g_free(study->known_cells);
  g_free(study->memory);
  td_store_free(study->store);
  td_ledger_free(study->ledger);
  td_plan_free(study->plan);
  g_free(study);
}

bool td_study_set_method(TdStudy *study, const GArray *statements, GError **error) {
  forget_method(study);
  return td_plan_read_method(study->plan, statements, error);
}

bool td_study_configure(TdStudy *study, const char *statements, GError **error) {
  g_autoptr(TdParser) parser = td_parser_new(td_source_new("settings", statements, -1, error), error);
  g_autoptr(GArray) parsed = parser ? td_parse_study(parser, NULL, error) : NULL;
  if (!parsed)
    return false;
  for (size_t index = 0; index < parsed->len; index++) {
    const TdStudyStatement *statement = &g_array_index(parsed, TdStudyStatement, index);
    if (statement->kind < TD_STATEMENT_SURROGATE)
      return td_fail_at(error, statement->word->span,
                        "only 'surrogate', 'acquisition', 'initial' and 'seed' can be set");
  }
  return td_study_set_method(study, parsed, error);
}

static char *default_database(const char *study) {
  size_t length = strlen(study) - (g_str_has_suffix(study, ".study") ? strlen(".study") : 0);
  return g_strdup_printf("%.*s.db", (int)length, study);
}

bool td_study_store(TdStudy *study, const char *database, GError **error) {
  if (study->store || td_study_trial_count(study) > 0)
    return td_fail(error, TD_ERROR_USAGE, "a study's database must be chosen once, before it has trials");
  if (database && !*database)
    return td_fail(error, TD_ERROR_USAGE, "the database's name is empty");
  if (g_strcmp0(database, ":memory:") == 0)
    return true;
  g_autofree char *path = database ? g_strdup(database) : default_database(study->plan->name);
  study->store = td_store_new(path, study->ledger);
  return td_study_refresh(study, error);
}

bool td_study_refresh(TdStudy *study, GError **error) {
  return !study->store || td_store_read(study->store, error);
}

bool td_study_begin(TdStudy *study, GError **error) {
  return !study->store || td_store_begin(study->store, error);
}

bool td_study_finish(TdStudy *study, bool keep, GError **error) {
  if (study->store && keep)
    keep = td_store_commit(study->store, error);
  else if (study->store)
    td_store_abandon(study->store);
  (keep ? td_ledger_settle : td_ledger_undo)(study->ledger);
  return keep;
}

const TdSpace *td_study_space(const TdStudy *study) {
  return &study->plan->space;
}

const char *td_trial_state_name(TdTrialState state) {
  static const char *const names[] = {"pending", "done", "failed", "cancelled"};
  return names[state];
}

size_t td_study_trial_count(const TdStudy *study) {
  return td_ledger_count(study->ledger);
}

const TdTrial *td_study_trial(const TdStudy *study, size_t number) {
  return number >= 1 && number <= td_study_trial_count(study) ? &td_ledger_at(study->ledger, number - 1)->trial : NULL;
}

const TdTrial *td_study_best(const TdStudy *study) {
  double sign = study->plan->space.maximize ? 1 : -1;
  const TdTrial *best = NULL;
  for (size_t number = 1; number <= td_study_trial_count(study); number++) {
    const TdTrial *trial = td_study_trial(study, number);
    if (trial->feasible && !isnan(trial->objective) && (!best || sign * trial->objective > sign * best->objective))
      best = trial;
  }
  return best;
}

bool td_study_assess(TdStudy *study, const double *point, const double *outputs, double *knowns, double *objective,
                     bool *feasible, GError **error) {
  size_t candidate = study->plan->column_count ? td_plan_find_candidate(study->plan, point) : TD_NO_POINT;
  return td_ledger_evaluate(study->ledger, point, candidate, outputs, knowns, objective, feasible, error);
}

static bool propose_each(TdStudy *study, size_t count, const TdTrial **trials, size_t *made, GError **error) {
  size_t inputs = study->plan->space.input_count;
  g_autofree double *point = g_new(double, inputs);
  for (bool found = true; *made < count;) {
    if (!td_search_propose(study->search, point, &found, error))
      return false;
    if (!found)
      break;
    TdRecord *record = td_ledger_add(study->ledger);
    memcpy(record->point, point, inputs * sizeof(double));
    record->trial.asked = td_ledger_now();
    td_ledger_assess(study->ledger, record);
    trials[(*made)++] = &record->trial;
  }
  return true;
}

bool td_study_add_asks(TdStudy *study, size_t count, const TdTrial **trials, size_t *made, GError **error) {
  *made = 0;
  if (!study->search)
    study->search = td_search_new(study->ledger);
  if (study->store) {
    g_clear_pointer(&study->memory, g_free);
    if (!td_store_load_memory(study->store, &study->memory, error))
      return false;
  }
  if (!td_search_recall(study->search, study->memory, error) || !propose_each(study, count, trials, made, error))
    return false;
  g_free(study->memory);
  study->memory = td_search_remember(study->search);
  return !study->store || td_store_save_memory(study->store, study->memory, error);
}

bool td_study_ask(TdStudy *study, size_t count, const TdTrial **trials, size_t *made, GError **error) {
  if (td_study_begin(study, error) &&
      td_study_finish(study, td_study_add_asks(study, count, trials, made, error), error))
    return true;
  *made = 0;
  return false;
}

bool td_study_tell(TdStudy *study, size_t count, const TdResult *results, const TdTrial **trials, GError **error) {
  if (!td_study_begin(study, error))
    return false;
  bool applied = true;
  for (size_t index = 0; applied && index < count; index++) {
    const TdTrial *trial = td_study_apply(study, &results[index], error);
    applied = trial != NULL;
    if (trials)
      trials[index] = trial;
  }
  return td_study_finish(study, applied, error);
}
