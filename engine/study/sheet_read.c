/* Results from a spreadsheet. */
#include "study/json.h"
#include "study/sheet.h"
#include "study/study.h"

#include <tidings/study_io.h>
#include <tidings/table.h>

#define NO_COLUMN SIZE_MAX

typedef struct {
  const TdSpace *space;
  TdTable *table;
  size_t width;    /* The inputs, the output cells, and the trial's number. */
  size_t *columns; /* For each of those, or NO_COLUMN. */
  size_t state, reason;
  bool *noted;    /* For each column of the table. */
  double *values; /* [row][width] */
  TdResult *results;
  GStringChunk *texts;
} Sheet;

static void clear_sheet(Sheet *sheet) {
  td_table_free(sheet->table);
  g_free(sheet->columns);
  g_free(sheet->noted);
  g_free(sheet->values);
  g_free(sheet->results);
  g_string_chunk_free(sheet->texts);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sheet, clear_sheet)

/* The column of that name, which is then no note; or NO_COLUMN. */
static size_t claim(Sheet *sheet, const char *name) {
  size_t column = 0;
  if (!td_columns_find(td_table_columns(sheet->table), name, &column, NULL) || !sheet->noted[column])
    return NO_COLUMN;
  sheet->noted[column] = false;
  return column;
}

static size_t claim_own(Sheet *sheet, const char *name) {
  g_autofree char *heading = td_own_column_name(sheet->space, name);
  return claim(sheet, heading);
}

static bool find_columns(Sheet *sheet, const char *const *names, bool cancel, GError **error) {
  const TdSpace *space = sheet->space;
  TdColumns *columns = td_table_columns(sheet->table);
  sheet->noted = g_new(bool, td_columns_count(columns));
  for (size_t column = 0; column < td_columns_count(columns); column++)
    sheet->noted[column] = true;
  sheet->columns = g_new(size_t, sheet->width);
  bool any_output = cancel;
  for (size_t slot = 0; slot < sheet->width; slot++) {
    sheet->columns[slot] = claim(sheet, names[slot]);
    any_output |= slot >= space->input_count && slot + 1 < sheet->width && sheet->columns[slot] != NO_COLUMN;
  }
  size_t unused = 0;
  for (size_t slot = 0; sheet->columns[sheet->width - 1] == NO_COLUMN && slot < space->input_count; slot++)
    if (!td_columns_find(columns, names[slot], &unused, error))
      return false;
  if (!any_output && !td_columns_find(columns, space->cell_names[0], &unused, error))
    return false;
  /* In a file that `trials` wrote, the computed columns are no notes. */
  sheet->state = sheet->reason = NO_COLUMN;
  g_autofree char *feasible = td_own_column_name(space, "feasible");
  if (!td_columns_find(columns, feasible, &unused, NULL) || (sheet->state = claim_own(sheet, "state")) == NO_COLUMN)
    return true;
  sheet->reason = claim_own(sheet, "reason");
  for (const char *const *name = td_own_columns; *name; name++)
    claim_own(sheet, *name);
  for (size_t index = 0; index < space->known_count; index++)
    claim(sheet, space->known_names[index]);
  return true;
}

static bool says(const Sheet *sheet, size_t row, size_t column, const char *word) {
  return column != NO_COLUMN && g_ascii_strcasecmp(td_table_text(sheet->table, row, column), word) == 0;
}

static bool is_label(const Sheet *sheet, size_t slot) {
  return slot < sheet->space->input_count && sheet->space->inputs[slot].kind == TD_INPUT_CATEGORY;
}

static bool read_numbers(Sheet *sheet, GError **error) {
  size_t count = td_table_rows(sheet->table) * sheet->width;
  sheet->values = g_new(double, count);
  for (size_t index = 0; index < count; index++)
    sheet->values[index] = NAN;
  g_autofree TdColumnTarget *targets = g_new(TdColumnTarget, sheet->width);
  size_t target_count = 0;
  for (size_t slot = 0; count && slot < sheet->width; slot++)
    if (sheet->columns[slot] != NO_COLUMN && !is_label(sheet, slot))
      targets[target_count++] = (TdColumnTarget){sheet->columns[slot], sheet->values + slot, sheet->width};
  return td_table_numbers(sheet->table, targets, target_count, error);
}

static bool read_labels(const Sheet *sheet, size_t row, double *point, GError **error) {
  for (size_t slot = 0; slot < sheet->space->input_count; slot++) {
    if (!is_label(sheet, slot) || sheet->columns[slot] == NO_COLUMN)
      continue;
    const char *text = td_table_text(sheet->table, row, sheet->columns[slot]);
    if (*text && !td_input_find_label(&sheet->space->inputs[slot], text, &point[slot]))
      return td_input_refuse(&sheet->space->inputs[slot], text, error);
  }
  return true;
}

static const char *read_notes(const Sheet *sheet, size_t row) {
  TdColumns *columns = td_table_columns(sheet->table);
  g_autoptr(json_t) notes = json_object();
  for (size_t column = 0; column < td_columns_count(columns); column++) {
    const char *text = sheet->noted[column] ? td_table_text(sheet->table, row, column) : "";
    if (!*text)
      continue;
    const char *name = td_columns_name(columns, column);
    g_autofree char *key = *name ? g_strdup(name) : g_strdup_printf("column %zu", column + 1);
    json_object_set_new(notes, key, json_string(text));
  }
  g_autofree char *text = json_object_size(notes) ? json_dumps(notes, 0) : NULL;
  return text ? g_string_chunk_insert(sheet->texts, text) : NULL;
}

static bool read_row(const Sheet *sheet, size_t row, const TdSheetOptions *options, GError **error) {
  const TdSpace *space = sheet->space;
  double *values = &sheet->values[row * sheet->width];
  TdResult *result = &sheet->results[row];
  g_autofree char *place = g_strdup_printf("%s:%zu", td_table_name(sheet->table), td_table_line(sheet->table, row));
  *result = (TdResult){.point = values,
                       .outputs = values + space->input_count,
                       .cancel = options->cancel || says(sheet, row, sheet->state, "cancelled"),
                       .replace = options->replace,
                       .notes = read_notes(sheet, row),
                       .place = g_string_chunk_insert(sheet->texts, place)};
  if (result->cancel)
    result->outputs = NULL;
  bool failed = says(sheet, row, sheet->state, "failed");
  for (size_t cell = 0; cell < space->cell_count; cell++)
    failed |= says(sheet, row, sheet->columns[space->input_count + cell], "failed");
  if (failed)
    result->failure = sheet->reason == NO_COLUMN ? "marked as failed" : td_table_text(sheet->table, row, sheet->reason);
  double number = values[sheet->width - 1];
  if (!isnan(number) && (number < 1 || number > G_MAXINT || number != round(number)))
    return td_fail(error, TD_ERROR_LOCATED, "%s: error: column 'trial' must be a whole number from 1, or blank", place);
  result->trial = isnan(number) ? 0 : (size_t)number;
  return read_labels(sheet, row, values, error) || td_fail_in_place(error, place);
}

static bool read_sheet(Sheet *sheet, const char *path, const TdSheetOptions *options, GError **error) {
  const TdSpace *space = sheet->space;
  g_autofree const char **names = g_new0(const char *, sheet->width + 1);
  for (size_t slot = 0; slot < space->input_count; slot++)
    names[slot] = space->inputs[slot].name;
  memcpy(names + space->input_count, space->cell_names, space->cell_count * sizeof(char *));
  names[sheet->width - 1] = "trial";
  g_autoptr(GPtrArray) missing = g_ptr_array_new_null_terminated(0, NULL, true);
  for (const char *const *mark = (const char *const[]){"failed", "Failed", "FAILED", NULL}; *mark; mark++)
    g_ptr_array_add(missing, (void *)*mark);
  for (const char *const *mark = options->missing; mark && *mark; mark++)
    g_ptr_array_add(missing, (void *)*mark);
  sheet->table = td_table_load(path, &(TdTableOptions){(const char **)missing->pdata, options->types, names}, error);
  if (!sheet->table || !find_columns(sheet, names, options->cancel, error) || !read_numbers(sheet, error))
    return false;
  sheet->results = g_new(TdResult, td_table_rows(sheet->table));
  for (size_t row = 0; row < td_table_rows(sheet->table); row++)
    if (!read_row(sheet, row, options, error))
      return false;
  return true;
}

static bool is_blank(const TdSpace *space, const TdResult *result) {
  for (size_t cell = 0; result->outputs && cell < space->cell_count; cell++)
    if (!isnan(result->outputs[cell]))
      return false;
  return !result->failure && !result->cancel;
}

/* How well a row with no number fits a trial at the same point. */
typedef enum { FIT_EQUAL, FIT_MORE, FIT_CONFLICT, FIT_NONE } Fit;

static Fit fit_of(const TdSpace *space, const TdResult *result, const TdTrial *trial) {
  for (size_t index = 0; index < space->input_count; index++)
    if (!td_same_number(result->point[index], trial->point[index]))
      return FIT_NONE;
  if (result->cancel || trial->state == TD_TRIAL_PENDING)
    return FIT_MORE;
  if (result->failure || trial->reason)
    return result->failure && trial->reason ? FIT_EQUAL : FIT_CONFLICT;
  Fit fit = FIT_EQUAL;
  bool shared = false;
  for (size_t cell = 0; cell < space->cell_count; cell++) {
    double given = result->outputs[cell];
    if (!isnan(given) && !isnan(trial->outputs[cell]) && !td_same_number(given, trial->outputs[cell]))
      return FIT_CONFLICT;
    shared |= td_same_number(given, trial->outputs[cell]);
    fit = isnan(given) == isnan(trial->outputs[cell]) ? fit : FIT_MORE;
  }
  return shared ? fit : FIT_NONE;
}

/* Gives rows with no number the trials that they repeat or complete, one row to a trial, the closest fits first.
 * So a file told twice adds nothing, while equal rows within it are replicates. */
static void match_rows(const Sheet *sheet, const TdStudy *study, bool replace) {
  size_t rows = td_table_rows(sheet->table);
  size_t count = td_study_trial_count(study);
  g_autofree bool *matched = g_new0(bool, count + 1);
  for (size_t row = 0; row < rows; row++)
    if (sheet->results[row].trial <= count)
      matched[sheet->results[row].trial] = true;
  for (Fit fit = FIT_EQUAL; fit <= (replace ? FIT_CONFLICT : FIT_MORE); fit++) {
    for (TdResult *result = sheet->results; result < sheet->results + rows; result++) {
      bool open = !result->trial && !is_blank(sheet->space, result);
      for (size_t number = 1; open && number <= count; number++) {
        const TdTrial *trial = td_study_trial(study, number);
        if (matched[number] || fit_of(sheet->space, result, trial) != fit)
          continue;
        matched[number] = true;
        open = false;
        result->trial = number;
        if (trial->state == TD_TRIAL_CANCELLED && !replace)
          *result = (TdResult){.trial = number, .cancel = true};
      }
    }
  }
}

static bool apply_rows(const Sheet *sheet, TdStudy *study, TdSheetSummary *summary, GError **error) {
  size_t bytes = (sheet->space->input_count + sheet->space->cell_count) * sizeof(double);
  g_autofree double *former = g_malloc(bytes);
  for (size_t row = 0; row < td_table_rows(sheet->table); row++) {
    const TdResult *result = &sheet->results[row];
    bool blank = is_blank(sheet->space, result);
    const TdTrial *trial = td_study_trial(study, result->trial);
    TdTrialState state = trial ? trial->state : TD_TRIAL_PENDING;
    if (trial)
      memcpy(former, trial->point, bytes); /* The outputs follow the point. */
    if ((result->trial || !blank) && !td_study_apply(study, result, error))
      return false;
    bool changed = trial && (trial->state != state || memcmp(former, trial->point, bytes) != 0);
    (*(changed ? &summary->changed : blank ? &summary->blank : trial ? &summary->repeated : &summary->added))++;
  }
  return true;
}

bool td_study_tell_sheet(TdStudy *study, const char *path, const TdSheetOptions *options, TdSheetSummary *summary,
                         GError **error) {
  const TdSpace *space = td_study_space(study);
  TdSheetOptions chosen = options ? *options : (TdSheetOptions){0};
  g_auto(Sheet)
      sheet = {.space = space, .width = space->input_count + space->cell_count + 1, .texts = g_string_chunk_new(1024)};
  *summary = (TdSheetSummary){0};
  if (!read_sheet(&sheet, path, &chosen, error) || !td_study_begin(study, error))
    return false;
  match_rows(&sheet, study, chosen.replace);
  return td_study_finish(study, apply_rows(&sheet, study, summary, error), error);
}
