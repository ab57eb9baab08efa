/* Reads any bytes as a study file, and runs a few trials of what it accepts. */
#include "tests/fuzz/study_host.h"

#include <stdlib.h>

enum { TRIALS = 5, MOST_SIZE = 12 };

/* Whatever is asked must be accepted back. */
static void run_trials(TdStudy *study) {
  const TdSpace *space = td_study_space(study);
  double outputs[MOST_SIZE];
  for (size_t number = 1; number <= TRIALS; number++) {
    const TdTrial *trial = NULL;
    size_t made = 0;
    if (!td_study_ask(study, 1, &trial, &made, NULL) || made == 0)
      return;
    for (size_t cell = 0; cell < space->cell_count; cell++)
      outputs[cell] = (double)((number * 7 + cell * 3) % 5) - 1;
    if (!td_study_tell(study, 1, &(TdResult){.point = trial->point, .outputs = outputs}, NULL, NULL))
      abort();
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
  g_autofree char *text = g_strndup((const char *)bytes, length);
  if (!text || (strchr(text, '/') && (strstr(text, "candidates") || strstr(text, "model")))) /* It reads no files. */
    return 0;
  g_autoptr(TdStudy) study = td_study_parse(study_host(), "/nonexistent/fuzz.study", text, NULL, NULL);
  if (!study)
    return 0;
  g_free(td_study_describe(study));
  const TdSpace *space = td_study_space(study);
  if (space->input_count <= MOST_SIZE && space->cell_count <= MOST_SIZE && td_study_configure(study, "initial 2", NULL))
    run_trials(study);
  return 0;
}
