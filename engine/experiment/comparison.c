/* Runs every arm on every seed, and sums up. */
#include "experiment/experiment.h"

#include <tidings/numerics/parallel.h>

typedef struct {
  TdComparison *comparison;
  const TdCompareOptions *options;
  GPtrArray *arms; /* TdArm */
  GMutex lock;
  size_t steps_done;
  size_t failed_job; /* The first that failed, so that the error does not depend on the threads; or SIZE_MAX. */
  GError *error;
} Race;

typedef struct {
  Race *race;
  size_t number;
} Job;

static bool is_wanted(const Job *job) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&job->race->lock);
  (void)locker;
  return job->number < job->race->failed_job;
}

static bool count_step(void *user) {
  Race *race = ((Job *)user)->race;
  const TdComparison *comparison = race->comparison;
  g_mutex_lock(&race->lock);
  if (race->options->progress)
    race->options->progress(++race->steps_done, comparison->arm_count * comparison->seeds * comparison->steps,
                            race->options->user);
  g_mutex_unlock(&race->lock);
  return is_wanted(user);
}

/* Jobs go seed by seed, so a fault in any arm shows early. */
static void run_job(size_t number, G_GNUC_UNUSED unsigned worker, void *user) {
  Race *race = user;
  const TdComparison *comparison = race->comparison;
  if (number == comparison->arm_count * comparison->seeds)
    return;
  size_t arm = number % comparison->arm_count;
  TdArmRun *run = &comparison->arms[arm].runs[number / comparison->arm_count];
  Job job = {race, number};
  g_autoptr(GError) error = NULL;
  if (!is_wanted(&job) ||
      td_arm_run(comparison->experiment, race->arms->pdata[arm], comparison->steps, run, count_step, &job, &error))
    return;
  if (error && error->code != TD_ERROR_LOCATED)
    g_prefix_error(&error, "arm \"%s\", seed %" G_GUINT64_FORMAT ": ", comparison->arms[arm].name, run->seed);
  g_mutex_lock(&race->lock);
  if (number < race->failed_job) {
    race->failed_job = number;
    g_clear_error(&race->error);
    race->error = g_steal_pointer(&error);
  }
  g_mutex_unlock(&race->lock);
}

/* One member of each run, by its offset. */
static double *gather(const TdArmResult *arm, size_t seeds, size_t member, double *values) {
  for (size_t seed = 0; seed < seeds; seed++)
    memcpy(&values[seed], (const char *)&arm->runs[seed] + member, sizeof(double));
  return values;
}

static void sum_up(TdArmResult *arm, size_t seeds, size_t steps) {
  g_autofree double *values = g_new(double, seeds);
  g_autofree double *totals = g_new0(double, seeds);
  for (size_t step = 0; step <= steps; step++) {
    for (size_t seed = 0; seed < seeds; seed++)
      values[seed] = arm->runs[seed].best[step];
    arm->best[step] = td_spread_of(seeds, values, 1);
  }
  for (size_t step = 0; step < steps; step++) {
    for (size_t seed = 0; seed < seeds; seed++)
      totals[seed] += fmax(values[seed] = arm->runs[seed].seconds[step], 0);
    arm->median_seconds[step] = td_median(seeds, values);
  }
  arm->seconds = td_spread_of(seeds, totals, 1);
  arm->rmse = td_spread_of(seeds, gather(arm, seeds, offsetof(TdArmRun, rmse), values), 1);
  arm->log_loss = td_spread_of(seeds, gather(arm, seeds, offsetof(TdArmRun, log_loss), values), 1);
  arm->median_found_at = td_median(seeds, gather(arm, seeds, offsetof(TdArmRun, found_at), values));
  for (size_t seed = 0; seed < seeds; seed++)
    arm->found += isfinite(arm->runs[seed].found_at) != 0;
}

static GPtrArray *choose_arms(const TdScript *script, const char *const *names, GError **error) {
  g_autoptr(GPtrArray) arms = g_ptr_array_new();
  g_autoptr(GPtrArray) all = g_ptr_array_new_null_terminated(1, NULL, TRUE);
  names = names && *names ? names : NULL;
  for (guint index = 0; index < script->arms->len; index++) {
    TdArm *arm = &g_array_index(script->arms, TdArm, index);
    g_ptr_array_add(all, (char *)arm->name->text);
    if (!names || g_strv_contains(names, arm->name->text))
      g_ptr_array_add(arms, arm);
  }
  for (const char *const *name = names; name && *name; name++)
    if (!g_strv_contains((const char *const *)all->pdata, *name)) {
      g_autofree char *list = g_strjoinv("\", \"", (char **)all->pdata);
      td_fail(error, TD_ERROR_USAGE, "there is no arm \"%s\"; there are: \"%s\"", *name, list);
      return NULL;
    }
  return g_steal_pointer(&arms);
}

static TdComparison *comparison_new(const TdExperiment *experiment, const GPtrArray *arms, size_t seeds, size_t steps) {
  TdComparison *comparison = g_new(TdComparison, 1);
  *comparison = (TdComparison){experiment, seeds, steps, arms->len, g_new(TdArmResult, arms->len)};
  for (guint index = 0; index < arms->len; index++) {
    TdArmResult *arm = &comparison->arms[index];
    *arm = (TdArmResult){((const TdArm *)arms->pdata[index])->name->text, .runs = g_new(TdArmRun, seeds),
                         .best = g_new(TdSpread, steps + 1), .median_seconds = g_new(double, steps)};
    for (size_t seed = 0; seed < seeds; seed++)
      arm->runs[seed] = (TdArmRun){experiment->plan->method.seed + seed, .best = g_new(double, steps + 1),
                                   .seconds = g_new(double, steps)};
  }
  return comparison;
}

static bool check_size(size_t arms, size_t seeds, size_t steps, GError **error) {
  return (seeds <= TD_MOST_SEEDS && steps <= TD_MOST_STEPS && arms * seeds * steps <= TD_MOST_STEPS_IN_ALL) ||
         td_fail(error, TD_ERROR_FAILED,
                 "an experiment may have at most %d seeds, %d steps, and %d steps in all its runs", TD_MOST_SEEDS,
                 TD_MOST_STEPS, TD_MOST_STEPS_IN_ALL);
}

bool td_experiment_check(const TdExperiment *experiment, GError **error) {
  const TdScript *script = experiment->script;
  if (!check_size(script->arms->len, script->seeds, script->steps, error))
    return false;
  g_autoptr(TdComparison) trial = td_experiment_run(experiment, &(TdCompareOptions){.seeds = 1, .steps = 1}, error);
  return trial != NULL;
}

TdComparison *td_experiment_run(const TdExperiment *experiment, const TdCompareOptions *options, GError **error) {
  static const TdCompareOptions usual = {0};
  options = options ? options : &usual;
  size_t seeds = options->seeds ? options->seeds : experiment->script->seeds;
  size_t steps = options->steps ? options->steps : experiment->script->steps;
  g_autoptr(GPtrArray) arms = choose_arms(experiment->script, options->arms, error);
  if (!arms || !check_size(arms->len, seeds, steps, error))
    return NULL;
  g_autoptr(TdComparison) comparison = comparison_new(experiment, arms, seeds, steps);
  Race race = {.comparison = comparison, .options = options, .arms = arms, .failed_job = SIZE_MAX};
  g_mutex_init(&race.lock);
  /* Inside a parallel loop a run keeps to one thread, as its timing needs. So even one job gets a loop of two. */
  td_parallel_for(td_host_threads(experiment->host), MAX(arms->len * seeds, 2), run_job, &race);
  g_mutex_clear(&race.lock);
  if (race.error) {
    g_propagate_error(error, race.error);
    return NULL;
  }
  for (size_t arm = 0; arm < comparison->arm_count; arm++)
    sum_up(&comparison->arms[arm], seeds, steps);
  return g_steal_pointer(&comparison);
}

void td_comparison_free(TdComparison *comparison) {
  if (!comparison)
    return;
  for (TdArmResult *arm = comparison->arms; arm < comparison->arms + comparison->arm_count; arm++) {
    for (size_t seed = 0; seed < comparison->seeds; seed++) {
      g_free(arm->runs[seed].best);
      g_free(arm->runs[seed].seconds);
    }
    g_free(arm->runs);
    g_free(arm->best);
    g_free(arm->median_seconds);
  }
  g_free(comparison->arms);
  g_free(comparison);
}
