/* Sends any lines to a study that has some trials. Each must get one line of valid JSON. */
#include "tests/fuzz/study_host.h"

#include <jansson.h>
#include <stdlib.h>

enum { MOST_TRIALS = 30 };

static const char text[] = "input r in 1e-3..1 log\ninput n in 1..3 integer\ninput s in {\"a\", \"b\"}\n"
                           "output y, c[2]\nminimize y\nrequire c[1] * c[2] >= 0\ninitial 2\n";

/* A line that starts with a digit stands for the start of a request, so that short inputs reach far. */
static const char *const starts[] = {
    "{\"op\":\"ask\"}",
    "{\"op\":\"trials\"}",
    "{\"op\":\"best\"}",
    "{\"op\":\"tell\",\"trial\":1,\"y\":{\"c\":[1,null],\"y\":",
    "{\"op\":\"tell\",\"trial\":2,\"replace\":true,\"failed\":\"\",\"notes\":{\"k\":",
    "{\"op\":\"tell\",\"x\":{\"r\":0.5,\"n\":1,\"s\":\"a\"},\"y\":{\"c\":[1,2],\"y\":",
    "{\"op\":\"tell\",\"y\":{\"y\":3},\"x\":{\"n\":2,\"s\":\"b\",\"r\":",
    "{\"op\":\"tell\",\"key\":1,\"x\":{\"r\":1,\"n\":3,\"s\":\"b\"},\"y\":{\"y\":1,\"c\":",
    "{\"op\":\"predict\",\"x\":{\"r\":0.1,\"s\":\"a\",\"n\":",
    "{\"op\":\"tell\",\"cancel\":true,\"trial\":",
};

static void answer(TdStudy *study, const char *line) {
  size_t start = g_ascii_isdigit(*line) ? (size_t)(*line - '0') : SIZE_MAX;
  const char *end = start < 3 ? "" : start == 9 ? "}" : "}}";
  g_autofree char *request = start == SIZE_MAX ? g_strdup(line) : g_strconcat(starts[start], line + 1, end, NULL);
  g_autoptr(TdWriter) writer = td_writer_new_memory();
  size_t before = td_study_trial_count(study);
  bool done = td_study_answer(study, request, strlen(request), writer);
  size_t length = 0;
  const char *written = td_writer_text(writer, &length);
  json_t *parsed = json_loads(written, JSON_DECODE_INT_AS_REAL, NULL);
  if (!parsed || strchr(written, '\n') != written + length - 1 || (!done && td_study_trial_count(study) != before))
    abort();
  json_decref(parsed);
  if (start == 0 && !line[1] && !done) /* No trials that were accepted may make asking fail. */
    abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
  g_autoptr(TdStudy) study = td_study_parse(study_host(), "fuzz", text, NULL, NULL);
  if (!study)
    abort();
  g_autofree char *input = g_strndup(length ? (const char *)bytes : "", length);
  g_auto(GStrv) lines = g_strsplit(input, "\n", -1);
  for (char **line = lines; *line && td_study_trial_count(study) < MOST_TRIALS; line++)
    if (!strstr(*line, "count")) /* A batch of thousands is allowed, and slow. */
      answer(study, *line);
  return 0;
}
