/* The requests of `serve`. */
#include "study/json.h"
#include "study/study.h"

#include <tidings/study_io.h>

/* Writes the members of the answer, once nothing more can fail. */
typedef bool (*Operation)(TdStudy *study, json_t *request, TdWriter *answer, GError **error);

static bool read_whole(const json_t *request, const char *key, double most, size_t *number, GError **error) {
  const json_t *given = json_object_get(request, key);
  double value = json_number_value(given);
  if (given && (value < 1 || value > most || value != round(value)))
    return td_fail(error, TD_ERROR_FAILED, "\"%s\" must be a whole number from 1 to %.0f", key, most);
  *number = given ? (size_t)value : *number;
  return true;
}

static bool read_flag(const json_t *request, const char *key, bool *flag, GError **error) {
  const json_t *given = json_object_get(request, key);
  *flag = json_is_true(given);
  return !given || json_is_boolean(given) || td_fail(error, TD_ERROR_FAILED, "\"%s\" must be true or false", key);
}

static void write_number_and_point(TdWriter *answer, const TdSpace *space, const TdTrial *trial) {
  td_json_key(answer, "trial");
  td_json_number(answer, (double)trial->number);
  td_json_key(answer, "x");
  td_json_point(answer, space, trial->point);
}

static void write_results(TdWriter *answer, const TdSpace *space, const TdTrial *trial) {
  write_number_and_point(answer, space, trial);
  td_json_key(answer, "y");
  td_json_outputs(answer, space, trial->outputs, false);
  td_json_key(answer, "objective");
  td_json_number(answer, trial->objective);
  if (space->known_count == 0)
    return;
  td_json_key(answer, "known");
  td_json_open(answer, '{');
  for (size_t index = 0; index < space->known_count; index++) {
    td_json_key(answer, space->known_names[index]);
    td_json_number(answer, trial->knowns[index]);
  }
  td_json_close(answer, '}');
}

static void write_text(TdWriter *answer, const char *key, const char *text) {
  td_json_key(answer, key);
  td_json_text(answer, text);
}

static bool ask(TdStudy *study, json_t *request, TdWriter *answer, GError **error) {
  size_t count = 1;
  if (!read_whole(request, "count", TD_MOST_BATCH, &count, error))
    return false;
  g_autofree const TdTrial **trials = g_new(const TdTrial *, count);
  size_t made = 0;
  if (!td_study_ask(study, count, trials, &made, error))
    return false;
  if (json_object_get(request, "count")) {
    td_json_key(answer, "trials");
    td_json_open(answer, '[');
    for (size_t index = 0; index < made; index++) {
      td_json_open(answer, '{');
      write_number_and_point(answer, td_study_space(study), trials[index]);
      td_json_close(answer, '}');
    }
    td_json_close(answer, ']');
  } else if (made) {
    write_number_and_point(answer, td_study_space(study), trials[0]);
  }
  if (made < count) {
    td_json_key(answer, "exhausted");
    td_json_bool(answer, true);
  }
  return true;
}

static bool read_key(const json_t *request, char **key, GError **error) {
  const json_t *given = json_object_get(request, "key");
  if (json_is_string(given))
    *key = g_strdup(json_string_value(given));
  else if (json_is_number(given) && fabs(json_number_value(given)) < 0x1p53) /* Larger ones may have lost digits. */
    *key = td_number_text(json_number_value(given));
  return !given || *key || td_fail(error, TD_ERROR_FAILED, "\"key\" must be a text, or a number of at most 15 digits");
}

static bool tell(TdStudy *study, json_t *request, TdWriter *answer, GError **error) {
  const TdSpace *space = td_study_space(study);
  json_t *x = json_object_get(request, "x");
  json_t *y = json_object_get(request, "y");
  const json_t *failed = json_object_get(request, "failed");
  const json_t *given_notes = json_object_get(request, "notes");
  g_autofree double *point = x ? g_new(double, space->input_count) : NULL;
  g_autofree double *outputs = y ? g_new(double, space->cell_count) : NULL;
  g_autofree char *notes = given_notes ? json_dumps(given_notes, JSON_ENCODE_ANY) : NULL;
  g_autofree char *key = NULL;
  TdResult result = {.point = point, .outputs = outputs, .failure = json_string_value(failed), .notes = notes};
  if (!read_whole(request, "trial", G_MAXINT, &result.trial, error) || !read_key(request, &key, error) ||
      !read_flag(request, "cancel", &result.cancel, error) || !read_flag(request, "replace", &result.replace, error) ||
      (x && !td_json_read_point(space, x, !result.trial, point, error)) ||
      (y && !td_json_read_outputs(space, y, outputs, error)))
    return false;
  result.key = key;
  if (failed && !result.failure)
    return td_fail(error, TD_ERROR_FAILED, "\"failed\" must be a text that gives the reason");
  if (!y && !failed && !result.cancel && !notes && !(x && result.replace))
    return td_fail(error, TD_ERROR_FAILED, "a tell needs \"y\", \"failed\" or \"cancel\"");
  const TdTrial *trial = NULL;
  if (!td_study_tell(study, 1, &result, &trial, error))
    return false;
  td_json_key(answer, "trial");
  td_json_number(answer, (double)trial->number);
  write_text(answer, "state", td_trial_state_name(trial->state));
  return true;
}

static bool predict(TdStudy *study, json_t *request, TdWriter *answer, GError **error) {
  const TdSpace *space = td_study_space(study);
  g_autofree double *point = g_new(double, space->input_count);
  g_autofree double *means = g_new(double, space->cell_count);
  g_autofree double *sds = g_new(double, space->cell_count);
  if (!json_object_get(request, "x"))
    return td_fail(error, TD_ERROR_FAILED, "a predict needs \"x\"");
  if (!td_json_read_point(space, json_object_get(request, "x"), true, point, error) ||
      !td_study_refresh(study, error) ||
      !td_study_predict(study, 1, point, &(TdStudyPrediction){.means = means, .sds = sds}, error))
    return false;
  td_json_key(answer, "mean");
  td_json_outputs(answer, space, means, false);
  td_json_key(answer, "sd");
  td_json_outputs(answer, space, sds, false);
  return true;
}

static bool best(TdStudy *study, G_GNUC_UNUSED json_t *request, TdWriter *answer, GError **error) {
  if (!td_study_refresh(study, error))
    return false;
  const TdTrial *trial = td_study_best(study);
  if (trial)
    write_results(answer, td_study_space(study), trial);
  else
    write_text(answer, "trial", NULL);
  return true;
}

static bool trials(TdStudy *study, G_GNUC_UNUSED json_t *request, TdWriter *answer, GError **error) {
  if (!td_study_refresh(study, error))
    return false;
  td_json_key(answer, "trials");
  td_json_open(answer, '[');
  for (size_t number = 1; number <= td_study_trial_count(study); number++) {
    const TdTrial *trial = td_study_trial(study, number);
    char time[TD_TEXT_SIZE];
    td_json_open(answer, '{');
    write_results(answer, td_study_space(study), trial);
    write_text(answer, "state", td_trial_state_name(trial->state));
    td_json_key(answer, "feasible");
    td_json_bool(answer, trial->feasible);
    write_text(answer, "asked", td_time_format(trial->asked, time));
    write_text(answer, "told", td_time_format(trial->told, time));
    if (trial->reason)
      write_text(answer, "reason", trial->reason);
    if (trial->notes) {
      td_json_key(answer, "notes");
      td_json_raw(answer, trial->notes);
    }
    td_json_close(answer, '}');
  }
  td_json_close(answer, ']');
  return true;
}

static const struct {
  const char *name;
  Operation run;
  const char *const *keys;
} operations[] = {
    {"ask", ask, (const char *const[]){"op", "count", NULL}},
    {"tell", tell, (const char *const[]){"op", "trial", "x", "y", "failed", "cancel", "replace", "key", "notes", NULL}},
    {"predict", predict, (const char *const[]){"op", "x", NULL}},
    {"best", best, (const char *const[]){"op", NULL}},
    {"trials", trials, (const char *const[]){"op", NULL}},
};

static bool check_keys(json_t *request, const char *name, const char *const *keys, GError **error) {
  for (void *member = json_object_iter(request); member; member = json_object_iter_next(request, member)) {
    if (g_strv_contains(keys, json_object_iter_key(member)))
      continue;
    g_autofree char *known = g_strjoinv(", ", (char **)keys);
    return td_fail(error, TD_ERROR_FAILED, "%s takes no key \"%s\"; its keys are: %s", name,
                   json_object_iter_key(member), known);
  }
  return true;
}

static bool dispatch(TdStudy *study, const char *line, size_t length, TdWriter *answer, GError **error) {
  if (length > TD_MOST_REQUEST_BYTES)
    return td_fail(error, TD_ERROR_FAILED, "a request may have at most %d bytes", TD_MOST_REQUEST_BYTES);
  g_autoptr(json_t) request = td_json_parse(line, length, error);
  if (!request)
    return false;
  const char *name = json_string_value(json_object_get(request, "op"));
  for (size_t index = 0; name && index < G_N_ELEMENTS(operations); index++)
    if (g_str_equal(name, operations[index].name))
      return check_keys(request, name, operations[index].keys, error) &&
             operations[index].run(study, request, answer, error);
  if (name)
    return td_fail(error, TD_ERROR_FAILED, "there is no op \"%s\"; there are: ask, tell, predict, best, trials", name);
  return td_fail(error, TD_ERROR_FAILED, "a request is an object with an \"op\", such as {\"op\": \"ask\"}");
}

bool td_study_answer(TdStudy *study, const char *request, size_t length, TdWriter *answer) {
  g_autoptr(GError) error = NULL;
  td_json_open(answer, '{');
  bool done = dispatch(study, request, length, answer, &error);
  if (!done)
    write_text(answer, "error", error->message);
  td_json_close(answer, '}');
  td_write_line_end(answer);
  return done;
}
