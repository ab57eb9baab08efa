/* A study as one page. */
#include "picture/html.h"
#include "picture/trials.h"
#include "study/study.h"

#include <math.h>
#include <tidings/pictures.h>

#define BEST_ROWS 10
#define FAILURE_ROWS 10
/* With fewer done trials than this, a surrogate has nothing to say. */
#define LEAST_FOR_SURROGATE 3

static size_t count_in_state(const TdStudy *study, TdTrialState state) {
  size_t count = 0;
  for (size_t number = 1; number <= td_study_trial_count(study); number++)
    count += td_study_trial(study, number)->state == state;
  return count;
}

static void add_goal(GString *page, const TdStudy *study) {
  const TdSpace *space = td_study_space(study);
  g_string_append_printf(page, "\n<p>%s ", space->maximize ? "Maximise" : "Minimise");
  td_html_element(page, "code", space->objective);
  for (size_t index = 0; index < space->requirement_count; index++) {
    g_string_append(page, index ? " and " : ", subject to ");
    td_html_element(page, "code", space->requirements[index]);
  }
  size_t total = td_study_trial_count(study);
  g_string_append_printf(page, ".</p>\n<p class=\"note\">%zu trial%s", total, total == 1 ? "" : "s");
  const char *joint = ": ";
  for (TdTrialState state = TD_TRIAL_PENDING; state <= TD_TRIAL_CANCELLED; state++)
    if (count_in_state(study, state) > 0) {
      g_string_append_printf(page, "%s%zu %s", joint, count_in_state(study, state), td_trial_state_name(state));
      joint = ", ";
    }
  g_string_append(page, ".</p>\n");
}

static void add_best(GString *page, const TdStudy *study) {
  const TdSpace *space = td_study_space(study);
  const TdTrial *best = td_study_best(study);
  if (!best) {
    td_html_element(page, "p class=\"best\"",
                    count_in_state(study, TD_TRIAL_DONE)
                        ? "There is no best trial yet: none both has an objective and meets every requirement."
                        : "No trial is done yet. Run trials with tidings optimize, or with tidings ask and tell.");
    return;
  }
  char objective[G_ASCII_DTOSTR_BUF_SIZE];
  g_string_append_printf(page, "<p class=\"best\">The best is trial %zu, with an objective of <strong>%s</strong>, at",
                         best->number, g_ascii_formatd(objective, sizeof objective, "%.6g", best->objective));
  for (size_t input = 0; input < space->input_count; input++) {
    g_autofree char *value = td_input_text(&space->inputs[input], best->point[input]);
    g_autofree char *setting = g_strdup_printf("%s = %s", space->inputs[input].name, value);
    g_string_append(page, input ? ", " : " ");
    td_html_element(page, "code", setting);
  }
  g_string_append(page, ".</p>\n");
}

static void add_input_headings(GString *page, const TdSpace *space) {
  for (size_t input = 0; input < space->input_count; input++)
    td_html_element(page, "th", space->inputs[input].name);
}

static void add_input_cells(GString *page, const TdSpace *space, const TdTrial *trial) {
  for (size_t input = 0; input < space->input_count; input++)
    if (space->inputs[input].kind == TD_INPUT_REAL) {
      td_html_number_cell(page, trial->point[input]);
    } else {
      g_autofree char *text = td_input_text(&space->inputs[input], trial->point[input]);
      td_html_element(page, "td", text);
    }
}

static void add_best_trials(GString *page, const TdStudy *study) {
  const TdSpace *space = td_study_space(study);
  g_string_append(page, "<h2>Best trials</h2>\n<div class=\"table\"><table>\n<tr><th>trial</th>");
  if (!td_objective_is_output(space))
    td_html_element(page, "th", "objective");
  add_input_headings(page, space);
  for (size_t known = 0; known < space->known_count; known++)
    td_html_element(page, "th", space->known_names[known]);
  for (size_t cell = 0; cell < space->cell_count; cell++)
    td_html_element(page, "th", space->cell_names[cell]);
  g_autofree double *objectives = td_trials_objective(study);
  g_autofree size_t *order = td_numbers_rank(td_study_trial_count(study), objectives, space->maximize);
  for (size_t place = 0, rows = 0; place < td_study_trial_count(study) && rows < BEST_ROWS; place++) {
    const TdTrial *trial = td_study_trial(study, order[place] + 1);
    if (!trial->feasible || isnan(trial->objective))
      continue;
    g_string_append_printf(page, "</tr>\n<tr><td>%zu</td>", trial->number);
    if (!td_objective_is_output(space))
      td_html_number_cell(page, trial->objective);
    add_input_cells(page, space, trial);
    for (size_t known = 0; known < space->known_count; known++)
      td_html_number_cell(page, trial->knowns[known]);
    for (size_t cell = 0; cell < space->cell_count; cell++)
      td_html_number_cell(page, trial->outputs[cell]);
    rows++;
  }
  g_string_append(page, "</tr>\n</table></div>\n");
}

static void add_failures(GString *page, const TdStudy *study) {
  size_t failures = count_in_state(study, TD_TRIAL_FAILED);
  g_string_append(page, "<h2>Failed trials</h2>\n");
  if (failures > FAILURE_ROWS)
    g_string_append_printf(page, "<p class=\"note\">The latest %d of %zu.</p>\n", FAILURE_ROWS, failures);
  g_string_append(page, "<div class=\"table\"><table>\n<tr><th>trial</th>");
  add_input_headings(page, td_study_space(study));
  td_html_element(page, "th class=\"words\"", "reason");
  for (size_t number = td_study_trial_count(study), rows = 0; number > 0 && rows < FAILURE_ROWS; number--) {
    const TdTrial *trial = td_study_trial(study, number);
    if (trial->state != TD_TRIAL_FAILED)
      continue;
    g_string_append_printf(page, "</tr>\n<tr><td>%zu</td>", number);
    add_input_cells(page, td_study_space(study), trial);
    td_html_element(page, "td class=\"words\"", trial->reason ? trial->reason : "");
    rows++;
  }
  g_string_append(page, "</tr>\n</table></div>\n");
}

typedef struct {
  const char *heading;
  const char *explanation;
  TdPlot *(*draw)(TdStudy *study, GError **error);
} Section;

static const Section surrogate_sections[] = {
    {"Each input's effect",
     "Each curve is the surrogate's prediction as one input varies and the others stay as in the best trial. The dots "
     "are all the trials, whose other inputs differ, so they need not lie on it. The percentage is the input's share "
     "of the variation in the predicted objective, interactions included.",
     td_plot_effects},
    {"Predicted against observed",
     "Each trial is predicted from other trials, by cross-validation, with the hyperparameters that all of them gave. "
     "The nearer the dots lie to the line, the more the curves above can be trusted. The intervals leave out the noise "
     "of measurement.",
     td_plot_validation},
};

/* A surrogate that cannot be fitted costs the page a section, and the page says why. */
static bool add_section(GString *page, TdHost *host, TdStudy *study, const Section *section, GError **error) {
  g_autoptr(GError) cause = NULL;
  g_autoptr(TdPlot) plot = section->draw(study, &cause);
  g_autofree char *apology = plot ? NULL : g_strconcat("This cannot be shown: ", cause->message, NULL);
  td_html_element(page, "h2", section->heading);
  td_html_element(page, "p class=\"note\"", plot ? section->explanation : apology);
  return !plot || td_html_plot(page, host, plot, section->heading, error);
}

char *td_study_report(TdStudy *study, const char *title, GError **error) {
  TdHost *host = study->plan->host;
  g_autoptr(GString) page = td_html_begin(title);
  size_t done = count_in_state(study, TD_TRIAL_DONE);
  add_goal(page, study);
  add_best(page, study);
  if (done > 0) {
    g_autoptr(TdPlot) progress = td_plot_progress(study);
    td_html_element(page, "h2", "Progress");
    if (!td_html_plot(page, host, progress, "The objective of each trial, and the best so far", error))
      return NULL;
  }
  if (td_study_best(study))
    add_best_trials(page, study);
  if (done > 0 && done < LEAST_FOR_SURROGATE)
    g_string_append_printf(page, "<p class=\"note\">Effects and predictions are shown once %d trials are done.</p>\n",
                           LEAST_FOR_SURROGATE);
  for (size_t index = 0; done >= LEAST_FOR_SURROGATE && index < G_N_ELEMENTS(surrogate_sections); index++)
    if (!add_section(page, host, study, &surrogate_sections[index], error))
      return NULL;
  if (count_in_state(study, TD_TRIAL_FAILED) > 0)
    add_failures(page, study);
  return td_html_end(g_steal_pointer(&page));
}
