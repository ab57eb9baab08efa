#include "study/ledger.h"

static size_t value_count(const TdSpace *space) {
  return space->input_count + space->cell_count + space->known_count;
}

static size_t record_bytes(const TdLedger *ledger) {
  return sizeof(TdRecord) + value_count(&ledger->plan->space) * sizeof(double);
}

TdLedger *td_ledger_new(const TdPlan *plan) {
  TdLedger *ledger = g_new0(TdLedger, 1);
  ledger->plan = plan;
  ledger->evaluator = td_evaluator_new_criteria(plan, true);
  ledger->records = g_ptr_array_new_with_free_func(g_free);
  ledger->texts = g_string_chunk_new(1024);
  ledger->keys = g_hash_table_new(g_str_hash, g_str_equal);
  ledger->changes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  return ledger;
}

void td_ledger_free(TdLedger *ledger) {
  if (!ledger)
    return;
  g_hash_table_unref(ledger->changes);
  g_hash_table_unref(ledger->keys);
  g_string_chunk_free(ledger->texts);
  g_ptr_array_unref(ledger->records);
  td_evaluator_free(ledger->evaluator);
  g_free(ledger);
}

TdRecord *td_ledger_add(TdLedger *ledger) {
  const TdSpace *space = &ledger->plan->space;
  TdRecord *record = g_malloc0(record_bytes(ledger));
  for (size_t index = 0; index < value_count(space); index++)
    record->values[index] = NAN;
  record->point = record->values;
  record->outputs = record->point + space->input_count;
  record->trial = (TdTrial){.number = td_ledger_count(ledger) + 1,
                            .point = record->point,
                            .outputs = record->outputs,
                            .knowns = record->outputs + space->cell_count,
                            .asked = NAN,
                            .told = NAN};
  g_ptr_array_add(ledger->records, record);
  g_hash_table_insert(ledger->changes, record, NULL);
  return record;
}

void td_ledger_touch(TdLedger *ledger, TdRecord *record) {
  if (!g_hash_table_contains(ledger->changes, record))
    g_hash_table_insert(ledger->changes, record, g_memdup2(record, record_bytes(ledger)));
}

static bool has_cells(const TdCriterion *criterion, const double *outputs) {
  for (size_t index = 0; index < criterion->cell_count; index++)
    if (!outputs || isnan(outputs[criterion->cells[index]]))
      return false;
  return true;
}

bool td_ledger_evaluate(TdLedger *ledger, const double *point, size_t candidate, const double *outputs, double *knowns,
                        double *objective, bool *feasible, GError **error) {
  const TdPlan *plan = ledger->plan;
  TdEvaluator *evaluator = ledger->evaluator;
  td_evaluator_set_point(evaluator, 0, 1, point, candidate);
  td_evaluator_set_outputs(evaluator, 0, outputs);
  bool ran = td_evaluator_run(evaluator, 1, error);
  for (size_t index = 0; knowns && index < plan->space.known_count; index++)
    knowns[index] = td_evaluator_root(evaluator, plan->criterion_count + index, 0);
  double value = td_evaluator_root(evaluator, 0, 0);
  if (objective)
    *objective = !isfinite(value) || !has_cells(plan->criteria, outputs) ? NAN : plan->space.maximize ? value : -value;
  bool met = true;
  for (size_t index = 1; index < plan->criterion_count; index++)
    met &= td_criterion_holds(&plan->criteria[index], td_evaluator_root(evaluator, index, 0)) &&
           has_cells(&plan->criteria[index], outputs);
  if (feasible)
    *feasible = met;
  return ran;
}

void td_ledger_assess(TdLedger *ledger, TdRecord *record) {
  const TdSpace *space = &ledger->plan->space;
  TdTrial *trial = &record->trial;
  record->inside = true;
  for (size_t index = 0; index < space->input_count; index++) {
    double value = record->point[index] += 0.0;
    record->inside &= td_input_admit(&space->inputs[index], &value);
  }
  record->candidate = td_plan_find_candidate(ledger->plan, record->point);
  if (record->candidate != TD_NO_POINT)
    memcpy(record->point, &space->candidates[record->candidate * space->input_count],
           space->input_count * sizeof(double));
  td_ledger_evaluate(ledger, record->point, record->candidate, record->outputs, record->outputs + space->cell_count,
                     &trial->objective, &trial->feasible, NULL);
  trial->feasible &= trial->state == TD_TRIAL_DONE && record->inside;
  if (trial->state != TD_TRIAL_DONE)
    trial->objective = NAN;
  if (trial->state != TD_TRIAL_PENDING)
    record->runner = NULL;
  if (record->key)
    g_hash_table_insert(ledger->keys, (void *)record->key, record);
  ledger->version++;
}

const char *td_ledger_text(TdLedger *ledger, const char *text) {
  return text ? g_string_chunk_insert_const(ledger->texts, text) : NULL;
}

void td_ledger_settle(TdLedger *ledger) {
  g_hash_table_remove_all(ledger->changes);
  ledger->settled_count = td_ledger_count(ledger);
}

void td_ledger_undo(TdLedger *ledger) {
  GHashTableIter changes;
  g_hash_table_iter_init(&changes, ledger->changes);
  for (void *changed, *former; g_hash_table_iter_next(&changes, &changed, &former);) {
    TdRecord *record = changed;
    if (former)
      memcpy(record, former, record_bytes(ledger));
    else if (record->key)
      g_hash_table_remove(ledger->keys, record->key);
    ledger->version++;
  }
  g_ptr_array_set_size(ledger->records, (int)ledger->settled_count);
  td_ledger_settle(ledger);
}

double td_ledger_now(void) {
  return round((double)g_get_real_time() / 1000) / 1000;
}
