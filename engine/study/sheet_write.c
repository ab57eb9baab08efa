/* Trials as CSV. */
#include "study/json.h"
#include "study/sheet.h"
#include "study/study.h"

#include <tidings/study_io.h>

const char *const td_own_columns[] = {"objective", "feasible", "asked", "told", "reason", NULL};

static void write_names(TdWriter *writer, size_t count, const char *const *names) {
  for (size_t index = 0; index < count; index++)
    td_csv_text(writer, names[index]);
}

static void write_numbers(TdWriter *writer, size_t count, const double *numbers) {
  for (size_t index = 0; index < count; index++)
    td_csv_number(writer, numbers[index]);
}

static void write_input_names(TdWriter *writer, const TdSpace *space) {
  for (size_t index = 0; index < space->input_count; index++)
    td_csv_text(writer, space->inputs[index].name);
}

static void write_point(TdWriter *writer, const TdSpace *space, const double *point) {
  for (size_t index = 0; index < space->input_count; index++) {
    const TdInput *input = &space->inputs[index];
    if (input->kind == TD_INPUT_CATEGORY)
      td_csv_text(writer, input->labels[(size_t)point[index]]);
    else
      td_csv_number(writer, point[index]);
  }
}

void td_study_write_batch(const TdStudy *study, size_t count, const TdTrial *const *trials, TdWriter *writer) {
  const TdSpace *space = td_study_space(study);
  td_csv_text(writer, "trial");
  write_input_names(writer, space);
  write_names(writer, space->cell_count, space->cell_names);
  td_write_line_end(writer);
  for (size_t index = 0; index < count; index++) {
    td_csv_number(writer, (double)trials[index]->number);
    write_point(writer, space, trials[index]->point);
    write_numbers(writer, space->cell_count, trials[index]->outputs);
    td_write_line_end(writer);
  }
}

static bool is_taken(const TdSpace *space, const char *name) {
  bool taken = false;
  for (size_t index = 0; index < space->input_count; index++)
    taken |= g_str_equal(name, space->inputs[index].name);
  for (size_t index = 0; index < space->known_count; index++)
    taken |= g_str_equal(name, space->known_names[index]);
  for (size_t index = 0; index < space->cell_count; index++)
    taken |= g_str_equal(name, space->cell_names[index]);
  return taken;
}

char *td_own_column_name(const TdSpace *space, const char *name) {
  return g_strconcat(is_taken(space, name) ? "trial_" : "", name, NULL);
}

static void write_own_name(TdWriter *writer, const TdSpace *space, const char *name) {
  g_autofree char *column = td_own_column_name(space, name);
  td_csv_text(writer, column);
}

static json_t *notes_of(const TdTrial *trial) {
  return trial->notes ? td_json_parse(trial->notes, strlen(trial->notes), NULL) : NULL;
}

/* `columns` has a member for each column of notes. */
static void write_trial(TdWriter *writer, const TdSpace *space, const TdTrial *trial, json_t *columns) {
  char time[TD_TEXT_SIZE];
  td_csv_number(writer, (double)trial->number);
  td_csv_text(writer, td_trial_state_name(trial->state));
  write_point(writer, space, trial->point);
  write_numbers(writer, space->known_count, trial->knowns);
  write_numbers(writer, space->cell_count, trial->outputs);
  td_csv_number(writer, trial->objective);
  td_csv_text(writer, trial->state != TD_TRIAL_DONE ? NULL : trial->feasible ? "yes" : "no");
  td_csv_text(writer, td_time_format(trial->asked, time));
  td_csv_text(writer, td_time_format(trial->told, time));
  td_csv_text(writer, trial->reason);
  g_autoptr(json_t) notes = notes_of(trial);
  for (void *column = json_object_iter(columns); column; column = json_object_iter_next(columns, column))
    td_csv_text(writer, json_string_value(json_object_get(notes, json_object_iter_key(column))));
  td_write_line_end(writer);
}

void td_study_write_trials(const TdStudy *study, size_t count, const TdTrial *const *trials, TdWriter *writer) {
  const TdSpace *space = td_study_space(study);
  g_autoptr(json_t) columns = json_object();
  for (size_t index = 0; index < count; index++)
    json_object_update_new(columns, notes_of(trials[index]));
  td_csv_text(writer, "trial");
  write_own_name(writer, space, "state");
  write_input_names(writer, space);
  write_names(writer, space->known_count, space->known_names);
  write_names(writer, space->cell_count, space->cell_names);
  for (const char *const *name = td_own_columns; *name; name++)
    write_own_name(writer, space, *name);
  for (void *column = json_object_iter(columns); column; column = json_object_iter_next(columns, column)) {
    const char *name = json_object_iter_key(column);
    bool taken = is_taken(space, name) || g_strv_contains(td_own_columns, name) || g_str_equal(name, "state") ||
                 g_str_equal(name, "trial");
    g_autofree char *heading = g_strconcat(taken ? "note_" : "", name, NULL);
    td_csv_text(writer, heading);
  }
  td_write_line_end(writer);
  for (size_t index = 0; index < count; index++)
    write_trial(writer, space, trials[index], columns);
}
