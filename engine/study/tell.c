/* The rules for what may be told of a trial. */
#include "study/json.h"
#include "study/study.h"

#define HOW_TO_CORRECT "\nTo correct it, tell it again with --replace, or \"replace\": true."

/* A rounded input still names its trial if it is no further off than this share of its range. */
#define MOST_ROUNDING 0.01

/* Gives a new or a corrected point its exact values, or says why the study cannot have it. */
static bool admit_point(const TdPlan *plan, double *point, GError **error) {
  for (size_t index = 0; index < plan->space.input_count; index++) {
    const TdInput *input = &plan->space.inputs[index];
    if (isnan(point[index]))
      return td_fail(error, TD_ERROR_FAILED, "input '%s' has no value", input->name);
    if (!td_input_admit(input, &point[index])) {
      g_autofree char *text = td_input_text(input, point[index]);
      return td_input_refuse(input, text, error);
    }
  }
  return !plan->candidates || td_plan_find_candidate(plan, point) != TD_NO_POINT ||
         td_fail(error, TD_ERROR_FAILED, "these inputs match no row of the candidates");
}

/* Whether `shown` is `exact` with fewer decimals, as a spreadsheet or a person would write it. */
static bool is_rounding(const TdInput *input, double exact, double shown) {
  if (input->kind != TD_INPUT_REAL || (input->log && shown <= 0) ||
      !(fabs(td_input_unit(input, exact) - td_input_unit(input, shown)) <= MOST_ROUNDING))
    return false;
  double step = pow(10, ceil(log10(2 * fabs(exact - shown) * (1 - 1e-6))));
  return td_same_number(shown, round(shown / step) * step);
}

/* A pending trial takes a rounded input, since that is what was run. Any other difference needs `replace`. */
static bool merge_point(const TdPlan *plan, TdRecord *record, const TdResult *result, GError **error) {
  bool moved = false;
  for (size_t index = 0; result->point && index < plan->space.input_count; index++) {
    const TdInput *input = &plan->space.inputs[index];
    double given = result->point[index];
    double *stored = &record->point[index];
    if (isnan(given) || td_same_number(given, *stored))
      continue;
    if (is_rounding(input, *stored, given)) {
      bool fresh = record->trial.state == TD_TRIAL_PENDING || result->replace;
      if (fresh && !plan->candidates && td_input_admit(input, &given))
        *stored = given;
      continue;
    }
    if (!result->replace) {
      g_autofree char *old = td_input_text(input, *stored);
      g_autofree char *new = td_input_text(input, given);
      return td_fail(error, TD_ERROR_FAILED, "trial %zu has %s = %s, not %s" HOW_TO_CORRECT, record->trial.number,
                     input->name, old, new);
    }
    *stored = given;
    moved = true;
  }
  return !moved || admit_point(plan, record->point, error);
}

static void clear_outputs(const TdSpace *space, TdRecord *record) {
  for (size_t cell = 0; cell < space->cell_count; cell++)
    record->outputs[cell] = NAN;
}

static bool merge_outputs(const TdSpace *space, TdRecord *record, const TdResult *result, GError **error) {
  for (size_t cell = 0; cell < space->cell_count; cell++) {
    double given = result->outputs[cell];
    double *stored = &record->outputs[cell];
    if (isinf(given))
      return td_fail(error, TD_ERROR_FAILED, "output '%s' is infinite\nTell the trial as failed instead.",
                     space->cell_names[cell]);
    if (isnan(given) || (!result->replace && td_same_number(given, *stored)))
      continue;
    if (!isnan(*stored) && !result->replace) {
      g_autofree char *old = td_number_text(*stored);
      g_autofree char *new = td_number_text(given);
      return td_fail(error, TD_ERROR_FAILED, "trial %zu already has %s = %s, not %s" HOW_TO_CORRECT,
                     record->trial.number, space->cell_names[cell], old, new);
    }
    *stored = given;
  }
  return true;
}

static bool merge_notes(TdLedger *ledger, TdRecord *record, const char *notes, GError **error) {
  g_autoptr(json_t) added = td_json_parse(notes, strlen(notes), NULL);
  bool texts = json_is_object(added);
  for (void *member = json_object_iter(added); member; member = json_object_iter_next(added, member))
    texts &= json_is_string(json_object_iter_value(member));
  if (!texts)
    return td_fail(error, TD_ERROR_FAILED, "notes must be a JSON object of texts");
  const char *former = record->trial.notes ? record->trial.notes : "{}";
  g_autoptr(json_t) all = td_json_parse(former, strlen(former), NULL);
  json_object_update(all, added);
  g_autofree char *text = json_object_size(all) ? json_dumps(all, 0) : NULL;
  record->trial.notes = td_ledger_text(ledger, text);
  return true;
}

static TdTrialState state_told(const TdSpace *space, const TdResult *result) {
  if (result->cancel || result->failure)
    return result->cancel ? TD_TRIAL_CANCELLED : TD_TRIAL_FAILED;
  for (size_t cell = 0; result->outputs && cell < space->cell_count; cell++)
    if (!isnan(result->outputs[cell]))
      return TD_TRIAL_DONE;
  return TD_TRIAL_PENDING;
}

static bool merge_state(TdLedger *ledger, TdRecord *record, const TdResult *result, GError **error) {
  const TdSpace *space = &ledger->plan->space;
  TdTrial *trial = &record->trial;
  TdTrialState state = state_told(space, result);
  if (state == TD_TRIAL_PENDING)
    return true;
  if (state != TD_TRIAL_DONE && state_told(space, &(TdResult){.outputs = result->outputs}) == TD_TRIAL_DONE)
    return td_fail(error, TD_ERROR_FAILED, "a trial that is %s cannot be given outputs", td_trial_state_name(state));
  if (trial->state != TD_TRIAL_PENDING && trial->state != state && state != TD_TRIAL_CANCELLED && !result->replace)
    return td_fail(error, TD_ERROR_FAILED, "trial %zu is already %s" HOW_TO_CORRECT, trial->number,
                   td_trial_state_name(trial->state));
  if (state == TD_TRIAL_FAILED && (trial->state != state || result->replace)) {
    g_autofree char *reason = g_utf8_make_valid(result->failure, -1);
    trial->reason = td_ledger_text(ledger, reason);
    clear_outputs(space, record);
  }
  trial->state = state;
  if (state != TD_TRIAL_DONE)
    return true;
  trial->reason = NULL;
  return merge_outputs(space, record, result, error);
}

static TdRecord *add_record(TdLedger *ledger, const TdResult *result, GError **error) {
  const TdSpace *space = &ledger->plan->space;
  TdTrialState state = state_told(space, result);
  const char *fault = !result->point                ? "give the trial's number, or its inputs"
                      : state == TD_TRIAL_CANCELLED ? "give the number of the trial to cancel"
                      : state == TD_TRIAL_PENDING   ? "a new trial needs at least one output, or a failure"
                                                    : NULL;
  if (fault) {
    td_fail(error, TD_ERROR_FAILED, "%s", fault);
    return NULL;
  }
  TdRecord *record = td_ledger_add(ledger);
  memcpy(record->point, result->point, space->input_count * sizeof(double));
  record->key = td_ledger_text(ledger, result->key);
  return admit_point(ledger->plan, record->point, error) ? record : NULL;
}

static TdRecord *find_record(TdLedger *ledger, const TdResult *result, GError **error) {
  size_t count = td_ledger_count(ledger);
  if (result->trial > count) {
    td_fail(error, TD_ERROR_FAILED, "there is no trial %zu: the study has %zu", result->trial, count);
    return NULL;
  }
  if (result->trial)
    return td_ledger_at(ledger, result->trial - 1);
  TdRecord *keyed = result->key ? g_hash_table_lookup(ledger->keys, result->key) : NULL;
  return keyed ? keyed : add_record(ledger, result, error);
}

static const TdTrial *apply(TdLedger *ledger, const TdResult *result, GError **error) {
  const TdSpace *space = &ledger->plan->space;
  TdRecord *record = find_record(ledger, result, error);
  if (!record)
    return NULL;
  td_ledger_touch(ledger, record);
  TdTrialState former_state = record->trial.state;
  g_autofree double *former = g_memdup2(record->outputs, space->cell_count * sizeof(double));
  bool blank = former_state == TD_TRIAL_PENDING && state_told(space, result) == TD_TRIAL_PENDING;
  if (((!blank || result->replace) && !merge_point(ledger->plan, record, result, error)) ||
      !merge_state(ledger, record, result, error) ||
      (result->notes && !merge_notes(ledger, record, result->notes, error)))
    return NULL;
  if (record->trial.state != former_state || memcmp(former, record->outputs, space->cell_count * sizeof(double)) != 0)
    record->trial.told = td_ledger_now();
  td_ledger_assess(ledger, record);
  return &record->trial;
}

bool td_fail_in_place(GError **error, const char *place) {
  if (place && error && (*error)->code != TD_ERROR_LOCATED) {
    g_prefix_error(error, "%s: error: ", place);
    (*error)->code = TD_ERROR_LOCATED;
  }
  return false;
}

const TdTrial *td_study_apply(TdStudy *study, const TdResult *result, GError **error) {
  const TdTrial *trial = apply(study->ledger, result, error);
  if (!trial)
    td_fail_in_place(error, result->place);
  return trial;
}
