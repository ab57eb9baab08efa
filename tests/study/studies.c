#include "tests/study/studies.h"

Trying trying(const char *text) {
  g_autoptr(GError) error = NULL;
  Trying made = {.host = td_host_new(), .answer = td_writer_new_memory()};
  td_host_set_threads(made.host, 1);
  g_autofree char *name = g_build_filename(test_folder(), "s.study", NULL);
  REQUIRE((made.study = td_study_parse(made.host, name, text, NULL, &error)), error);
  return made;
}

Trying trying_stored(const char *text) {
  g_autoptr(GError) error = NULL;
  test_file("s.study", text);
  Trying made = trying(text);
  REQUIRE(td_study_store(made.study, NULL, &error), error);
  return made;
}

void trying_clear(Trying *trying) {
  td_writer_free(trying->answer);
  td_study_free(trying->study);
  td_host_free(trying->host);
}

const char *say(Trying *trying, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *request = g_strdelimit(g_strdup_vprintf(format, arguments), "'", '"');
  va_end(arguments);
  td_writer_clear(trying->answer);
  td_study_answer(trying->study, request, strlen(request), trying->answer);
  g_autoptr(GString) answer = g_string_new(td_writer_text(trying->answer, NULL));
  g_string_replace(answer, "\": ", "\":", 0);
  g_string_replace(answer, ", \"", ",\"", 0);
  td_writer_clear(trying->answer);
  td_write_text(trying->answer, g_strdelimit(answer->str, "\"", '\''));
  return td_writer_text(trying->answer, NULL);
}

const TdTrial *ask_one(Trying *trying) {
  g_autoptr(GError) error = NULL;
  const TdTrial *trial = NULL;
  size_t made = 0;
  REQUIRE(td_study_ask(trying->study, 1, &trial, &made, &error) && made == 1, error);
  return trial;
}

void tell_one(Trying *trying, const TdResult *result) {
  g_autoptr(GError) error = NULL;
  REQUIRE(td_study_tell(trying->study, 1, result, NULL, &error), error);
}

void run_trials(Trying *trying, Truth truth, size_t count) {
  g_autofree double *outputs = g_new(double, td_study_space(trying->study)->cell_count);
  for (size_t index = 0; index < count; index++) {
    const TdTrial *trial = ask_one(trying);
    bool done = truth(trial->point, outputs);
    tell_one(trying, &(TdResult){trial->number, .outputs = done ? outputs : NULL, .failure = done ? NULL : "broke"});
  }
}

bool bowl(const double *point, double *outputs) {
  outputs[0] = pow(point[0] - 0.3, 2) + 2 * pow(point[1] - 0.7, 2);
  return true;
}

double best_objective(const Trying *trying) {
  const TdTrial *best = td_study_best(trying->study);
  return best ? best->objective : NAN;
}

double least_distance(const Trying *trying, size_t first) {
  double least = INFINITY;
  for (size_t later = first; later <= td_study_trial_count(trying->study); later++) {
    for (size_t earlier = first; earlier < later; earlier++) {
      double distance = 0;
      for (size_t index = 0; index < td_study_space(trying->study)->input_count; index++)
        distance = hypot(distance, td_study_trial(trying->study, later)->point[index] -
                                       td_study_trial(trying->study, earlier)->point[index]);
      least = fmin(least, distance);
    }
  }
  return least;
}
