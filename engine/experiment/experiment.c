/* Reading an experiment, and drawing its pools. */
#include "experiment/experiment.h"

#define MOST_POOL_NUMBERS 20000000

static TdPlan *read_plan(const TdExperiment *experiment, const TdPool *pool, GError **error) {
  g_autoptr(TdScript) unused = td_script_new();
  TdStudyExtension extension = td_script_extension(unused);
  TdSource *source = td_source_new(experiment->source->name, experiment->source->text, -1, error);
  return td_plan_new(experiment->host, td_parser_new(source, error), pool, &extension, error);
}

double *td_space_sample(const TdSpace *space, size_t count, TdRandom *random) {
  double *points = g_new(double, count * space->input_count);
  for (size_t index = 0; index < count * space->input_count; index++)
    points[index] = td_input_sample(&space->inputs[index % space->input_count], td_random_uniform(random));
  return points;
}

static double *sample_standardised(size_t rows, size_t columns, TdRandom *random) {
  double *values = g_new(double, rows *columns);
  for (size_t cell = 0; cell < rows * columns; cell++)
    values[cell] = td_random_normal(random);
  td_standardise(rows, columns, values);
  return values;
}

TdPlan *td_experiment_plan(const TdExperiment *experiment, uint64_t seed, GError **error) {
  size_t rows = experiment->script->pool_size;
  if (rows == 0)
    return read_plan(experiment, NULL, error);
  g_autoptr(GPtrArray) names = g_ptr_array_new();
  for (guint index = 0; index < experiment->statements->len; index++) {
    const TdStudyStatement *statement = &g_array_index(experiment->statements, TdStudyStatement, index);
    if (statement->kind == TD_STATEMENT_INPUT)
      g_ptr_array_add(names, (char *)statement->name->text);
  }
  if (rows * names->len > MOST_POOL_NUMBERS) {
    const TdToken *word = g_hash_table_lookup(experiment->script->said, "pool");
    td_fail_at(error, word->span, "a drawn pool may have at most %d numbers", MOST_POOL_NUMBERS);
    return NULL;
  }
  TdRandom random = td_random_stream(seed, 0, "pool");
  g_autofree double *values = experiment->ranges ? td_space_sample(&experiment->ranges->space, rows, &random)
                                                 : sample_standardised(rows, names->len, &random);
  return read_plan(experiment, &(TdPool){rows, names->len, (const char *const *)names->pdata, values}, error);
}

static bool check_script(const TdExperiment *experiment, GError **error) {
  const TdScript *script = experiment->script;
  const TdStudyStatement *candidates = td_study_statement(experiment->statements, TD_STATEMENT_CANDIDATES);
  if (script->arms->len == 0)
    return td_fail_at(error, td_parser_peek(experiment->parser, 0)->span,
                      "the experiment has no arms\nAdd a line such as: arm \"default\"");
  if (candidates && script->pool_size)
    return td_fail_at(error, candidates->word->span, "an experiment has 'candidates' or a 'pool', not both");
  for (guint index = 0; script->normal_pool && index < experiment->statements->len; index++) {
    const TdStudyStatement *statement = &g_array_index(experiment->statements, TdStudyStatement, index);
    if (statement->kind == TD_STATEMENT_INPUT && statement->value)
      return td_fail_at(
          error, statement->value->span,
          "the inputs of a normal pool have no ranges\nMap them with 'known', or make the pool 'uniform'.");
  }
  return true;
}

static TdExperiment *experiment_new(TdHost *host, TdParser *parser, GError **error) {
  if (!parser)
    return NULL;
  g_autoptr(TdExperiment) experiment = g_new0(TdExperiment, 1);
  experiment->host = host;
  experiment->parser = parser;
  experiment->source = td_parser_peek(parser, 0)->span.source;
  experiment->script = td_script_new();
  TdStudyExtension extension = td_script_extension(experiment->script);
  if (!(experiment->statements = td_parse_study(parser, &extension, error)) || !check_script(experiment, error))
    return NULL;
  bool uniform_pool = experiment->script->pool_size && !experiment->script->normal_pool;
  if (uniform_pool && !(experiment->ranges = read_plan(experiment, NULL, error)))
    return NULL;
  experiment->plan = td_experiment_plan(experiment, 0, error);
  return experiment->plan ? g_steal_pointer(&experiment) : NULL;
}

TdExperiment *td_experiment_load(TdHost *host, const char *name, GError **error) {
  g_autofree char *path = td_shipped_path(name, ".experiment", error);
  return path ? experiment_new(host, td_parser_new(td_source_load(path, error), error), error) : NULL;
}

TdExperiment *td_experiment_parse(TdHost *host, const char *name, const char *text, GError **error) {
  return experiment_new(host, td_parser_new(td_source_new(name, text, -1, error), error), error);
}

char *td_experiment_describe(const TdExperiment *experiment) {
  const TdScript *script = experiment->script;
  const TdPlan *plan = experiment->plan;
  GString *text = g_string_new(NULL);
  g_string_printf(text, "Goal: %s %s\nSeeds: %zu\nFirst trials: %zu\nSteps: %zu\nArms:",
                  plan->space.maximize ? "maximize" : "minimize", plan->space.objective, script->seeds,
                  plan->method.initial, script->steps);
  for (guint index = 0; index < script->arms->len; index++)
    g_string_append_printf(text, "%s \"%s\"", index ? "," : "", g_array_index(script->arms, TdArm, index).name->text);
  return g_string_free(g_string_append_c(text, '\n'), false);
}

void td_experiment_free(TdExperiment *experiment) {
  if (!experiment)
    return;
  td_plan_free(experiment->plan);
  td_plan_free(experiment->ranges);
  td_script_free(experiment->script);
  g_clear_pointer(&experiment->statements, g_array_unref);
  td_parser_free(experiment->parser);
  g_free(experiment);
}
