#include "cli/problem.h"

void problem_clear(Problem *problem) {
  g_clear_pointer(&problem->inference, td_inference_free);
  g_clear_pointer(&problem->setup, td_setup_free);
  g_clear_pointer(&problem->dataset, td_dataset_free);
  g_clear_pointer(&problem->overrides, td_overrides_free);
  g_clear_pointer(&problem->model, td_model_unref);
  char **lists[] = {problem->sets,    problem->binds, problem->shows, problem->covariances,
                    problem->missing, problem->types, problem->shown};
  for (size_t index = 0; index < G_N_ELEMENTS(lists); index++)
    g_strfreev(lists[index]);
  g_free(problem->params);
}

bool problem_load(Problem *problem, Cli *cli, const char *model, GError **error) {
  problem->overrides = td_overrides_new();
  if (problem->params && !td_overrides_load(problem->overrides, problem->params, error))
    return false;
  for (char **set = problem->sets; set && *set; set++)
    if (!td_overrides_add(problem->overrides, *set, error))
      return false;
  cli_stage_done(cli, STAGE_READ);
  problem->model = td_model_load(cli->host, model, error);
  if (!problem->model)
    return false;
  problem->setup = td_setup_new(problem->model);
  bool applied = td_overrides_apply(problem->overrides, problem->setup, error);
  cli_stage_done(cli, STAGE_COMPILE);
  return applied;
}

static char **choose_shown(const Problem *problem, bool with_outputs) {
  GPtrArray *names = g_ptr_array_new();
  if (!problem->shows) {
    for (size_t index = 0; with_outputs && index < td_model_data_count(problem->model); index++)
      if (td_model_data(problem->model, index)->output)
        names_add(names, td_model_data(problem->model, index)->name);
    for (const char *const *name = td_model_unobserved(problem->model); *name; name++)
      g_ptr_array_add(names, g_strdup(*name));
  } else if (problem->shows[1] || !g_str_equal(problem->shows[0], "none")) {
    names_add_lists(names, problem->shows);
  }
  names_add_lists(names, problem->covariances);
  return names_end(names);
}

bool problem_show(Problem *problem, bool with_outputs, GError **error) {
  g_auto(GStrv) covariances = split_names(problem->covariances);
  problem->shown = choose_shown(problem, with_outputs);
  for (char **name = problem->shown; *name; name++)
    if (!td_setup_show(problem->setup, *name, g_strv_contains((const char *const *)covariances, *name), error))
      return false;
  return true;
}

bool problem_read(Problem *problem, Cli *cli, const char *path, TdDatasetOptions options, GError **error) {
  if (td_model_data_count(problem->model) == 0)
    return td_fail(error, TD_ERROR_FAILED, "the model has no 'data' statement, so it cannot use %s", path);
  options.binds = (const char *const *)problem->binds;
  options.missing = (const char *const *)problem->missing;
  options.types = (const char *const *)problem->types;
  problem->dataset = td_dataset_load(problem->model, path, &options, error);
  cli_stage_done(cli, STAGE_READ);
  return problem->dataset && td_dataset_apply(problem->dataset, problem->setup, error);
}

bool problem_plan(Problem *problem, Cli *cli, GError **error) {
  if (problem->dataset) {
    problem->inference = td_inference_new(problem->setup, error);
  } else {
    g_autoptr(TdLayout) layout = td_layout_new(problem->model, (const char *const *)problem->binds, error);
    problem->inference = layout ? td_layout_try_placeholders(layout, problem->setup, error) : NULL;
  }
  cli_stage_done(cli, STAGE_COMPILE);
  return problem->inference != NULL;
}
